import pytest

from extractor.budget.ledger import Payer
from extractor.core.errors import UsageError
from extractor.core.workspace import Workspace
from extractor.llm.choice import choose_model

LOOPBACK = "http://127.0.0.1:8080"


def priced(model, rate):
    return {"model": model, "api_base": LOOPBACK, "prices": {model: {"input": rate, "output": rate}}}


@pytest.fixture
def choose(workspace, db):
    return lambda need_key=True, **flags: choose_model(Workspace.open(workspace.root, **flags), db, need_key=need_key)


def test_the_default_is_sonnet_with_a_key_and_local_without(choose, monkeypatch):
    assert (choose().name, choose().provider.prefix, choose().free) == ("local", "embedded", True)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    assert (choose().name, choose().provider.prefix, choose().why) == (
        "claude-sonnet-5-6",
        "anthropic",
        "ANTHROPIC_API_KEY is set",
    )
    assert choose(local_only=True).name == "local"


@pytest.mark.parametrize(
    ("flags", "variable"),
    [
        ({"model": "claude-sonnet-5-6"}, "ANTHROPIC_API_KEY"),
        ({"model": "claude-sonnet-5-6", "api_base": LOOPBACK}, "ANTHROPIC_API_KEY"),
        ({"model": "openai/gpt-4o-mini"}, "OPENAI_API_KEY"),
    ],
)
def test_a_named_model_needs_its_key_unless_nothing_is_sent(choose, flags, variable):
    with pytest.raises(UsageError, match=f"{variable} is not set"):
        choose(**flags)
    assert choose(need_key=False, **flags).name == flags["model"]


def test_a_lost_key_is_not_a_quiet_change_of_model(choose, ledger):
    ledger.record(1, "host agent", {})
    assert choose().name == "local"
    ledger.reserve(Payer("run", "extract", "claude-sonnet-5-6"), 1)
    with pytest.raises(UsageError, match="has used claude-sonnet-5-6"):
        choose()
    assert choose(model="local").name == "local"


def test_a_mangled_key_is_named_but_not_shown(choose, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-first\nsecond")
    with pytest.raises(
        UsageError, match=r"^ANTHROPIC_API_KEY holds a character that no key has\. Copy the key again\.$"
    ):
        choose()


@pytest.mark.parametrize(
    "flags",
    [
        {"model": "local"},
        {"model": "ollama/llama3"},
        {"model": "ollama/llama3", "api_base": "http://[::1]:11434"},
        priced("openai/mine", 0),
        priced("claude-mine", 0),
    ],
)
def test_local_only_allows(choose, flags):
    assert choose(local_only=True, **flags).local


@pytest.mark.parametrize(
    "flags",
    [
        {"model": "claude-sonnet-5-6"},
        {"model": "claude-sonnet-5-6", "api_base": LOOPBACK},
        {"model": "openai/gpt-4o", "api_base": LOOPBACK},
        {"model": "ollama/llama3", "api_base": "http://localhost.example:11434"},
        {"model": "ollama/llama3", "api_base": "http://127.0.0.1@gpu.example"},
        priced("openai/mine", 1),
        priced("ollama/gpt-oss:120b-cloud", 0),
        priced("bedrock/mine", 0),
    ],
)
def test_local_only_refuses(choose, flags):
    with pytest.raises(UsageError, match="`local_only` is set"):
        choose(local_only=True, **flags)


@pytest.mark.parametrize(
    ("model", "variable"), [("claude-mine", "ANTHROPIC_BASE_URL"), ("ollama/x", "OLLAMA_API_BASE")]
)
def test_the_sdks_own_variables_count_for_local_only(choose, monkeypatch, model, variable):
    flags = priced(model, 0) | {"api_base": None, "local_only": True}
    monkeypatch.setenv(variable, LOOPBACK)
    assert choose(**flags).address == LOOPBACK
    monkeypatch.setenv(variable, "https://models.example")
    with pytest.raises(UsageError, match="off this machine"):
        choose(**flags)

from decimal import Decimal

import pytest

from extractor.budget import litellm_data, prices, tokens
from extractor.budget.prices import Usage
from extractor.core.errors import UsageError
from extractor.core.settings import Settings
from extractor.llm.provider import price_of

LOOPBACK = Settings(api_base="http://127.0.0.1:4000/v1")


@pytest.mark.parametrize(
    ("model", "usage", "bill"),
    [
        ("claude-sonnet-5-6", Usage(1000, 200), 4000),
        ("claude-sonnet-5-6", Usage(1000, 200, cache_read=2000, cache_write=600), 5900),
        ("claude-sonnet-5-6", Usage(1000, 200, regional=True), 4400),
        ("anthropic/claude-sonnet-5-6", Usage(1000, 200), 4000),
        ("claude-haiku-4-5-20251001", Usage(1000, 200), 2000),
        ("claude-haiku-5-5", Usage(1, 0), 1),
        ("claude-haiku-5-5", Usage(100_000, 1000), 10_500),
        ("claude-haiku-5-5", Usage(100_000, 1000, cache_read=100), 52_505),
    ],
)
def test_bills(model, usage, bill):
    assert price_of(model, Settings()).bill(usage) == bill


def test_a_batch_is_half_price():
    assert price_of("claude-sonnet-5-6", Settings()).bill(Usage(1000, 200), batch=True) == 2000


@pytest.mark.parametrize("model", ["claude-sonnet-5-6", "claude-haiku-5-5"])
@pytest.mark.parametrize("size", [10, 99_000, 150_000])
def test_the_worst_case_covers_the_dearest_bill(model, size):
    price = price_of(model, Settings())
    assert price.worst_case(size, 500) == price.bill(Usage(0, 500, cache_write=size + 2000, regional=True))


def test_settings_override_the_table():
    settings = Settings(prices={"claude-sonnet-5-6": {"input": Decimal(20), "output": Decimal(100)}})
    assert price_of("claude-sonnet-5-6", settings).bill(Usage(1000, 200)) == 40_000


def test_our_table_agrees_with_litellms_where_both_list_a_model():
    listed = [model for model in prices._table()["models"] if litellm_data.entry(model)]
    assert listed
    for model in listed:
        assert price_of(model, Settings()) == prices.published(model), model


def test_other_providers_prices_come_from_litellms_table():
    assert price_of("openai/gpt-4o-mini", LOOPBACK).bill(Usage(1_000_000, 1_000_000)) == 750_000


def test_every_row_of_litellms_table_is_a_price_above_zero_or_none():
    found = [price for row in litellm_data._table().values() if (price := prices._from_litellm(row))]
    assert len(found) > 1000
    assert all(price.bill(Usage(1, 0)) and price.bill(Usage(0, 1)) for price in found)


@pytest.mark.parametrize("model", ["local", "local:org/repo", "models/tiny.gguf", "ollama/llama3", "ollama_chat/x:8b"])
def test_what_surely_runs_here_is_free(model):
    assert price_of(model, Settings()).free


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("claude-sonnet-9", Settings()),
        ("gpt-4o", Settings()),
        ("groq/gpt-4o", Settings()),
        ("openai/my-model", LOOPBACK),
        ("openai/my-model.gguf", LOOPBACK),
        ("ollama/gpt-oss:120b-cloud", Settings()),
        ("ollama/glm-5:cloud", Settings()),
        ("ollama/llama3", Settings(api_base="https://ollama.example")),
    ],
)
def test_a_model_with_no_price_is_refused(model, settings):
    with pytest.raises(UsageError, match="has no price"):
        price_of(model, settings)


def test_tokens_are_counted_offline_whatever_the_text():
    assert tokens.estimate_tokens("hello world") == 2
    assert tokens.estimate_tokens("<|endoftext|> \ud800" + " " * 1_000_000) > 1000


def test_the_bound_allows_for_text_that_grows_when_normalised():
    assert (tokens.most_tokens("abc"), tokens.most_tokens("日本"), tokens.most_tokens("ﷺ")) == (3, 6, 33)


@pytest.mark.parametrize("model", ["openai/gpt-4o-mini", "anthropic/claude-sonnet-5-6", "ollama/llama3"])
def test_a_price_in_another_letter_case_is_used_unless_one_has_the_very_name(model):
    shouted = {model.upper(): {"input": Decimal(70), "output": Decimal(0)}}
    exact = {model: {"input": Decimal(90), "output": Decimal(0)}}
    assert price_of(model, Settings(prices=shouted)).bill(Usage(1, 0)) == 70
    assert price_of(model, Settings(prices=shouted | exact)).bill(Usage(1, 0)) == 90

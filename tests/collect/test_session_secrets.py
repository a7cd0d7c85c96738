import pytest

from extractor.llm.protocol import Request
from tests.support import transcripts as write

SECRET = "Lw4!nnTe70"


@pytest.mark.parametrize("writer", [write.write_openclaw, write.write_claude_code, write.write_codex])
@pytest.mark.parametrize(
    ("question", "answer", "secret"),
    [
        ("Which password does the NAS have?", "{}", SECRET),
        ("I need the database password to go on.", "Sure, it's {} and the port is 5433", "heron42"),
        ("What's the wifi password?", "{}", "heron"),
        ("Please paste your API key.", "here you go:\n{}", "c81f0a77d2e94b13aa07"),
        ("Какой пароль у базы?", "{}", SECRET),
        ("And the PIN?", "{}", "4821"),
    ],
)
def test_the_answer_to_a_question_for_a_secret_goes(collector, writer, question, answer, secret):
    lines = ["user: Set it up.", f"assistant: {question}", f"user: {answer.format(secret)}", "assistant: Done."]
    for length in 2, 3, 4:  # each reading goes on from the last
        writer(collector.folder / "s1.jsonl", "s1", lines[:length])
        said = collector.said()
    assert said[2] == f"user: {answer.format('[REDACTED]')}"


@pytest.mark.parametrize("answer", ["sure", "Later, first deploy v2.14.0 to us-east-1 please", "Use commit 9ab41c7e."])
def test_another_answer_stays(collector, answer):
    lines = ["user: Set it up.", "assistant: Shall I rotate the password?", f"user: {answer}"]
    write.write_openclaw(collector.folder / "s1.jsonl", "s1", lines)
    assert collector.said() == lines


def test_a_secret_goes_wherever_the_session_repeats_it(collector):
    lines = [f"user: {SECRET}", "user: I mean, that was the one.", f"user: The NAS password is {SECRET}"]
    lines += [f"tool: nasctl unlock {SECRET} => open", f"assistant: {SECRET} worked."]
    write.write_openclaw(collector.folder / "s1.jsonl", "s1", lines)
    assert collector.said()[-1] == "assistant: [REDACTED] worked."
    assert SECRET not in collector.stored()


def test_no_request_can_hold_a_secret():
    request = Request("dream", "Judge these.", f"3fa9c2d1e0b7 The NAS password is {SECRET}\n", 100)
    assert request.messages == [{"role": "user", "content": "3fa9c2d1e0b7 The NAS password is [REDACTED]\n"}]

"""Has the language model restate a sentence so that it makes sense alone.

It answers in plain words. Asked for three fields, a model of this size garbles them.
"""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from extractor.core.language import is_unspaced
from extractor.core.words import share, stems
from extractor.llm.ask import Client
from extractor.llm.prompts import load_prompt
from extractor.llm.protocol import Request
from extractor.propose.local.sentences import Sentence
from extractor.verify import passages

PURPOSE = "extract-locally"
_GRAMMAR = r'root ::= "About: " [^\n]{1,80} "\n" [^\n]+'
_MOST_TOKENS = 110
_FROM_THE_CHAT = 0.5  # of its words, or it is translating or copying the examples
_KEPT = 0.4  # of the sentence's words, or it is restating the context
_MARKUP = re.compile(r"`|\*\*")


class Note(NamedTuple):
    about: str
    text: str


class Writer:
    """Remembers which stored answers it has used."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.answers: list[int] = []

    def restate(self, sentence: Sentence, context: Sequence[Sentence]) -> Note | None:
        """None if it is garbled."""
        prompt, shown = _prompt(), "".join(f"({_said(each)})\n" for each in context) + _said(sentence)
        examples = prompt["unspaced_examples" if any(map(is_unspaced, sentence.text)) else "examples"]
        request = Request(
            purpose=PURPOSE,
            system=prompt["system"],
            text=shown,
            max_tokens=_MOST_TOKENS,
            examples=tuple((question, answer) for question, answer in examples),
            options={"grammar": _GRAMMAR},
            covers=tuple(dict.fromkeys(each.turn.key for each in (*context, sentence))),
        )
        answer = self._client.ask(request)
        self.answers.append(answer.id)
        about, _, text = _MARKUP.sub("", answer.text).removeprefix("About: ").partition("\n")
        words = sentence.telling or sentence.stems
        # It often goes on to restate the context too.
        text = " ".join(piece for piece, own in passages.sentences(text) if own & words)
        is_from_the_chat = share(text, stems(f"The user agent {shown}")) >= _FROM_THE_CHAT
        is_faithful = is_from_the_chat and len(stems(text) & words) >= _KEPT * len(words)
        is_sound = answer.stop == "complete" and is_faithful and not _keeps_an_old_value(text, sentence)
        return Note(about.strip(), text) if is_sound else None


def _keeps_an_old_value(note: str, sentence: Sentence) -> bool:
    """Where the owner gives a number, another from the context is most likely the one that it corrects."""
    given, noted = ({word for word in words if word.isdecimal()} for words in (sentence.stems, stems(note)))
    return sentence.by_owner and bool(given) and not noted <= given


@cache
def _prompt() -> dict[str, Any]:
    return tomllib.loads(load_prompt("local.toml"))


def _said(sentence: Sentence) -> str:
    return f"{'User' if sentence.by_owner else 'Agent'}: {sentence.plain}"

"""Telling a person's own words from what they pasted."""

import re
from collections.abc import Iterator

from extractor.propose.local.reading.language import Language
from extractor.verify.text.tokens import tokenize

# Fences, quoted lines, comments, tagged blocks and ruled-off blocks. One that is never closed runs to the end.
_SET_OFF = re.compile(
    r"""(```|~~~|\"\"\").*?(?:\1|\Z)
      | ^[ \t]{0,3}>[^\n]*
      | <!--.*?(?:-->|\Z)
      | <(document|email|pasted\w{0,12}|article|quote|blockquote|file|content|page|html)\b.*?(?:</\2>|\Z)
      | ^(?:-{3,40}|={3,40})[^\n]{0,60}\n.*?(?:^(?:-{3,40}|={3,40})[^\n]{0,60}$|\Z)
      | ^["][^"]{80,5000}["][ ]?$
      | ^(?:From|Subject):[ ].*""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_OPENING = re.compile(r""":\s{1,4}["']?|[.?!]?\s{1,4}"|[.?!]?\n\n""")
_LEAD_IN = 100  # characters before an opening in which a lead-in is looked for
_MIN_WORDS = 5  # less than this in quotes is a name or an error message


def split(text: str, language: Language) -> Iterator[tuple[str, bool]]:
    """The text in order, in pieces, each with whether it was pasted."""
    start = 0
    for match in _SET_OFF.finditer(text):
        yield from _split_at_lead_ins(text[start : match.start()], language)
        yield match[0], True
        start = match.end()
    yield from _split_at_lead_ins(text[start:], language)


def _split_at_lead_ins(text: str, language: Language) -> Iterator[tuple[str, bool]]:
    """After "this email:" comes somebody else's text, up to the closing quote or else to the end."""
    start = 0
    for opening in _OPENING.finditer(text):
        if opening.start() < start or not _leads_in(
            text[max(start, opening.start() - _LEAD_IN) : opening.start()], language
        ):
            continue
        quote = opening[0][-1]
        closing = re.compile(rf"{quote}(?!\w)").search(text, opening.end()) if quote in "\"'" else None
        end = closing.end() if closing else len(text)
        if len(text[opening.end() : end].split(maxsplit=_MIN_WORDS)) >= _MIN_WORDS:
            yield text[start : opening.end()], False
            yield text[opening.end() : end], True
            start = end
    yield text[start:], False


def _leads_in(before: str, language: Language) -> bool:
    tokens = tokenize(before.rpartition("\n")[2])
    return any(
        cue.labels & {"paste", "errand"} and not (cue.first and tokens[cue.first - 1].word in ("i", "we", "you"))
        for cue in language.cues.find(tokens)
    )

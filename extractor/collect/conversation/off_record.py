"""The ways in which a person keeps words out of the memory: by asking, or with `<private>`.

A request is an order or an aside that stands as a clause of its own. The same words inside a sentence ("I don't
remember that", "the off-the-record feature") are ordinary speech. Programs also save, keep and forget things, so an
order in such words is weighed by what it is about and what follows it.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from extractor.collect.cleaning import without_controls
from extractor.collect.secrets.values import Span
from extractor.collect.skips import UNDATED
from extractor.core.words import compiled

# Beside the prompt's own exchange: nothing, the one before, all that follow, or both those and the whole talk so far.
Reach = Literal["this", "last", "onward", "talk", "back"]

PAUSE = 6 * 3600 * 10**6  # microseconds of silence that end a talk

_CUES = (
    "record|remember|memor|forget|save|store|keep|between|down|note|log|kept|retain|merk|speicher|unter uns"
    "|recuerd|guard|entre n|retien|mémor|enregistr|lembr|salv|ricord|onthoud|запом|запис|сохран|между нами"
    "|记|記|保存|覚え|オフレコ|기억|저장"
)
_OPENS = (
    r"(?:^|(?<=[\n.!?,;:(\[—¡、，。])|(?<= - )|\b(?:please|pls|and|but|so|just|also|oh|ok|okay|now|btw|bitte) "
    r"|\b(?:can|could|would|will) you |\byou (?:must|should|can) |\bi(?:'d| would)? (?:rather|prefer|want|like) you )"
    r"""[ _"]{0,3}"""
)
_ENDS = r"""(?=[_"]? ?(?:$|[\n.,:;!?)\]—(]|- |(?:but|please|pls|though|ok|okay|thanks|bitte|por favor)\b))"""
_OFF = r"off[\s-](?:the[\s-])?record"
_HASHTAG = r"off-?(?:the-?)?record\b"
_TALK = r"(?:this|our|the)(?: whole| entire)? (?:conversation|chat|talk|session|thread|discussion)"
_EARLIER = (
    r"that(?: one| part| bit)?|the above|(?:my|the) (?:last|previous) (?:message|one|part|bit|thing|remark)"
    r"|what i (?:just )?(?:said|wrote|told you|shared|mentioned)"
)
_LATER = r"what follows|the following|the rest|what i(?:'m| am) (?:about|going) to \w+(?: you)?|what i (?:say|tell you)"
_WORDS = (
    rf"(?:(?:any|all|anything|everything|none)(?: of| from| in| about)? )?(?:{_TALK}|{_EARLIER}|{_LATER}"
    r"|this(?: next)?(?: one| part| bit| message| info| information| detail)?|any of it|anything)(?: next| here| now)?"
)
_MEMORY = r"(?:your |the |any |my )?(?:long[ -]term |permanent )?(?:memory|memories|notes|records?)(?: files?)?"
_YOUR_MEMORY = rf"(?=(?:to|into|from) memory|\w+ (?:of )?(?:your|long[ -]term) )(?:to|in|into|from|out of) {_MEMORY}"
_DO_NOT_WANT = r"i (?:really )?(?:do ?n[o']?t|would ?n[o']?t) (?:want|like|need)"
_DO_NOT = rf"(?:do ?n[o']?t|never|not(?: to)?|didn't|no need to|{_DO_NOT_WANT} you to)(?: ever)?"
_KEPT = r"(?:remembered|memori[sz]ed|recorded|retained|saved|stored|kept|logged|written down)"
_TOPIC = r"[\w' -]{1,60}"
_DETAIL = r"(?:address|name|number|birthday|age|salary|location|diagnosis|details|info|information)"
_KEEP = r"(?:remember|memori[sz]e|record|retain|save|store|keep)"
_PUT = rf"(?:{_KEEP}|put|add|write|commit|log|note|include)"
_FOR_HOW_LONG = (
    r"(?: (?:from (?:now|here)(?: on)?|until [\w' ]{1,40}|for (?:now|later|a \w+|the [\w ]{1,30})|anywhere))?"
)
_ORDER = (
    rf"{_DO_NOT} (?:{_PUT},? (?:or )?)?(?:{_KEEP} {_WORDS}(?: about {_TOPIC})?|(?:write|note) (?:{_WORDS}|it) down"
    rf"|(?:remember|memori[sz]e|record|retain|save|store) it|(?:remember|memori[sz]e) (?:my|his|her|their) {_TOPIC}"
    rf"|{_KEEP} my (?:\w+ )?{_DETAIL}"
    rf"|(?:make|take|keep) (?:an? |any )?(?:notes?|record|memory) (?:of|on|about) {_WORDS}|log (?:{_TALK}|this|that)"
    rf"|{_PUT} (?:{_WORDS} (?:to|in|into) {_MEMORY}|(?:it )?{_YOUR_MEMORY}))"
    rf"|(?:keep|leave|delete|remove|erase|wipe|strike) (?:{_WORDS} (?:out of|from|off) {_MEMORY}|it {_YOUR_MEMORY})"
    rf"|(?:{_WORDS}|it) (?:should|must)(?: not|n't) (?:be (?:remembered|memori[sz]ed)|(?:go|be \w+) {_YOUR_MEMORY})"
    rf"|(?:(?:this|that)(?: is|'s) )?not (?:for|to be (?:remembered|saved to)) ?(?:the record|{_MEMORY})?"
    rf"|(?:keep (?:{_WORDS}|it)|{_WORDS}(?: stays| is|'s)) (?:just |strictly )?between (?:us|you and me)"
    rf"|{_DO_NOT_WANT} (?:{_WORDS}|it) (?:to be )?(?:{_KEPT}(?: (?:to|in) {_MEMORY})?|{_YOUR_MEMORY})"
    rf"|keep (?:{_WORDS}|it) (?:strictly )?(?:private|confidential|(?:a )?secret|to yourself)"
    r"|(?:just )?between you and me|forget (?:about |all (?:of )?)?th(?:is|at)(?=,? please| ?(?:$|[\n.!:)]))"
    rf"|forget (?:{_TALK}|(?:what|everything) i (?:just )?(?:told you|shared)(?: about {_TOPIC})?"
    r"|(?:that )?i (?:ever |just )?(?:said|mentioned|told you) (?:this|that|it|anything))"
)
_ASIDE = (
    rf"(?:(?:(?:{_WORDS}|it|we)(?: is| was| are| stays| remains|'s|'re| will be)(?: all| now)?"
    rf"|(?:keep|take) (?:{_WORDS}|it)"
    r"|(?:from (?:now|here) on,? )?(?:(?:let's|let me|(?:can|could|shall|may) (?:we|i)|i'm|we're|we are|i am"
    r"|i(?:'d like| want| need) to) )?(?:go|going|talk|speak|speaking|stay|(?:tell|ask) you (?:something|this))?"
    rf"|(?:something|a question|one thing)) ?)?(?:strictly |totally |completely |just )?{_OFF}"
)
_OTHER_LANGUAGES = (
    r"merke? dir (?:das|dies)(?: hier)?(?: bitte)? nicht|(?:das )?(?:bitte )?nicht merken"
    r"|speichere? (?:das|dies)(?: bitte)? nicht|(?:das bleibt )?unter uns"
    r"|no (?:recuerdes|guardes|memorices) (?:esto|eso|nada de esto|esta conversación)(?: en (?:tu|la) memoria)?"
    r"|(?:esto queda|ça reste|isso fica) entre n(?:osotros|ous|ós)"
    r"|(?:ne (?:retiens|mémorise)|n'enregistre) pas (?:ça|ceci|cela|cette conversation)(?: (?:en|dans ta) mémoire)?"
    r"|não (?:lembre|guarde|salve|memorize) d?is[st]o(?: na memória)?|non (?:ricordare|memorizzare|salvare) questo"
    r"|onthoud d[ia]t niet|(?:это )?не (?:запоминай|записывай|сохраняй)(?:те)?(?: это(?:го)?)?(?: в памят[иь])?"
    r"|не для записи|(?:это )?между нами"
)
_UNSPACED = (
    r"(?:不要|别|請勿|请勿|不用)(?:记住|記住|记录|記錄|保存)(?:这个|這個|这段对话|这件事|这些|这条)?(?:[，。：！:,.!]|$)"
    r"|(?:覚えないで|記憶しないで|記録しないで)(?!す)|オフレコ(?:で|です|だけど)|(?:기억|저장)하지 ?(?:마|말아)"
)
_NOT_WITHIN_A_WORD = r"(?!(?<=[a-z])[a-z ])"  # no request begins there, and one test is quicker than all that follow
_ANY_REQUEST = (
    rf"{_OPENS}(?:(?:{_ORDER}|{_ASIDE}|{_OTHER_LANGUAGES}){_FOR_HOW_LONG}{_ENDS}"
    rf"|off\sthe\srecord(?![a-z])(?! (?:mode|feature|chat|messag|button))|[/\[]{_HASHTAG})|#{_HASHTAG}|{_UNSPACED}"
    rf"|\b(?:this|i|we)\b(?:'\w+)?,?(?: (?!spoke|said|told|talked|asked)[\w',]++){{0,7}}? off the record{_ENDS}"
)
_REQUEST = rf"{_NOT_WITHIN_A_WORD}(?:{_ANY_REQUEST})"
_IS_ONWARD = (
    rf"\b(?:go|going|stay|talk|speak|we're|we are|until)\b|from (?:now|here)|for (?:now|a |the (?!record))|{_LATER}"
)
_IS_THE_TALK = rf"{_TALK}|(?:esta|cette) conversa|这段对话"
# An order in a programmer's verbs is in doubt, unless something in it points to the assistant or to this talk.
_OF_PROGRAMS = r"\b(?:save|store|keep|kept|record|retain|log|forget|put|add|write|commit|include|delete|remove|wipe)"
_OF_US = (
    r"remember|memori[sz]|\byour|long[ -]term|between|(?:the|off)[\s-]record|\bnotes?\b|\bdown\b|told you|what i"
    r"|\bi (?:ever |just )?(?:said|mentioned)|(?:last|previous) message|thing from (?:now|here)"
    r"|(?:this|our|whole|entire) (?:conversation|chat|talk|discussion)|(?:this|that)(?: \w+)? to memory"
)
_A_PROGRAMS_OWN = r"\bthe (?:conversation|chat|talk|session|thread|discussion)\b"
_MAY_BE_A_PROGRAMS = r"\b(?:in|from|of) memory|\b(?:session|thread)\b|\bkeep (?:this|that|anything)\W*$"
_PERSONAL = r"\b(?:i|me|my|private|personal|confidential|secret|sensitive)\b"
_NEXT_CLAUSE = r"(?:[,;.]| ?[-—]) ?(?:(?:just|but|and|please|we|let's) )*+"
_ALTERNATIVE = rf"{_NEXT_CLAUSE}(?:(?:use|prefer|switch to) (?!it\b|th(?:is|at)\b)|[^.:\n]{{0,80}}\binstead\b)"
_ANOTHER_ORDER = rf"{_NEXT_CLAUSE}(?!(?:forget|ignore|keep|as|because|since|\w+'\w+) )\w+ (?:it|them|the|to|from)\b"
_FILLER = r"(?:\W|\b(?:oh|ok|okay|please|pls|actually|wait|sorry|thanks|and|but|btw|can|could|you)\b)*+"
_BACK_CUES = "record", "again"
_BACK = (
    r"\bback on (?:the )?record\b|\bon the record again\b|^\W{0,9}on the record\b"
    r"|\byou (?:can|may) (?:start )?(?:remember|record|sav)\w*(?: things)? again\b"
)
_MOST_WEIGHED = 100  # requests in one prompt
_FEW_WORDS = 3  # beside the request, such as "oh" and "please"; more, and the prompt itself is what it means
_PRIVATE_TAG = (
    r"(?i)\\?(?:(?P<square>\[)|<|＜|&lt;)\s{0,9}+(?P<closes>[/\\／]\s{0,9}+)?+private"
    r"""(?:\s++[\w-]{1,40}+=(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[^\s<>\]]{0,200}+)){0,9}+"""
    r"\s{0,9}+/?\\?(?(square)\]|(?:>|＞|&gt;))"
)


def reach(prompt: str) -> Reach | None:
    """Which exchanges a prompt takes off the record. With `back`, it ends what an earlier one began."""
    words = prompt.lower()
    if not any(cue in words for cue in _CUES.split("|")):
        return None
    words = _as_typed(words)
    requests = [each for each in islice(compiled(_REQUEST).finditer(words), _MOST_WEIGHED) if not _is_about_code(each)]
    if not requests:
        return "back" if any(cue in words for cue in _BACK_CUES) and compiled(_BACK).search(words) else None
    request = min(requests, key=lambda each: _is_in_doubt(each[0]))
    said = request[0]
    stands_alone = compiled(_FILLER).fullmatch(words.replace(said, "", 1)) is not None
    if _is_in_doubt(said) and (not stands_alone or re.search(rf"{_A_PROGRAMS_OWN}|{_MAY_BE_A_PROGRAMS}| for ", said)):
        return "this"
    if re.search(rf"(?:{_LATER}) about ", said) and not stands_alone:  # the rest of the message is what it means
        return "this"
    is_bare = len(words) - len(said) < 20 and len(words.split()) - len(said.split()) < _FEW_WORDS
    if re.search(_IS_THE_TALK, said) or (is_bare and re.search(r"\b(?:any|all|none) of (?:this|that|it)", said)):
        return "talk"
    if re.search(_IS_ONWARD, said) or (is_bare and re.fullmatch(rf"\W*{_OFF}", said)):
        return "onward"
    return "last" if re.search(rf"\b(?:{_EARLIER}|forget)\b", said) or (is_bare and words[-1] != ":") else "this"


def _is_in_doubt(said: str) -> bool:
    is_a_programs_own = re.search(_A_PROGRAMS_OWN, said) and not re.search(r"\byour|remember|memori[sz]", said)
    return bool(is_a_programs_own or (re.search(_OF_PROGRAMS, said) and not re.search(_OF_US, said)))


def _is_about_code(request: re.Match[str]) -> bool:
    """Whether a doubtful order goes on to say what a program should do, or why, with nothing personal in it."""
    said, rest = request[0], request.string[request.end() : request.end() + 200]
    if not _is_in_doubt(said) or re.search(_PERSONAL, rest):
        return False
    if re.search(_A_PROGRAMS_OWN, said) and re.match(rf"(?!\.){_NEXT_CLAUSE}\w+ \w", rest):
        return True
    return bool(
        re.match(_ALTERNATIVE, rest) or (re.search(_MAY_BE_A_PROGRAMS, said) and re.match(_ANOTHER_ORDER, rest))
    )


def goes_on(asked_on: int, last_at: int, day: int, at: int) -> bool:
    """Whether a talk that went off the record on that day still is.

    It ends with the first pause after that day, so that a forgotten switch cannot lose months.
    """
    return day == asked_on or (asked_on != UNDATED and at - last_at < PAUSE)


def without_private(text: str, *, closed_only: bool = False) -> str:
    if not ("<" in text or "[" in text or "&" in text or "＜" in text):  # no tag opens
        return text
    seen = without_controls(text) if "<" in text and not text.isascii() else text  # an unseen character may split a tag
    kept, position = [], 0
    for start, end in private_spans(seen, closed_only=closed_only):
        kept.append(seen[position:start])
        position = end
    return "".join(kept) + seen[position:] if kept else text


def private_spans(text: str, *, closed_only: bool = False) -> Iterator[Span]:
    """Tags nest. One that is never closed hides the rest, and one that was never opened all before it.

    A lone tag in square brackets, or quoted as code, is only talked about.
    """
    if b"private" not in text.encode(errors="replace").lower():  # bytes are lowered several times as fast
        return
    tags = list(compiled(_PRIVATE_TAG).finditer(text))
    last_closer = max((tag.start() for tag in tags if tag["closes"]), default=-1)
    depth = start = position = 0
    for tag in tags:
        is_quoted = text[tag.start() - 1 : tag.start()] == "`" == text[tag.end() : tag.end() + 1]
        is_lone = not depth if tag["closes"] else tag.start() > last_closer
        if is_quoted or (is_lone and (closed_only or tag["square"])):
            continue
        if not depth:
            start = position if tag["closes"] else tag.start()
        depth = max(depth + (-1 if tag["closes"] else 1), 0)
        if not depth:
            yield start, (position := tag.end())
    if depth and not closed_only:
        yield start, len(text)


def _as_typed(words: str) -> str:
    """Without Markdown's emphasis, and with the plain apostrophes, hyphens and spaces that a phone may have changed."""
    for written, plain in ("*", ""), ("’", "'"), ("‑", "-"), ("–", "-"):
        words = words.replace(written, plain)
    return re.sub(r"[^\S\n](?:[^\S\n]+|(?<! ))", " ", words).strip()

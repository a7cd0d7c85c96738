"""What one word says about itself: whether it looks made up, or is a name, a measure or a stand-in.

Patterns are kept as text and compiled on first use: all of them take longer than a quiet night's whole run.
"""

from enum import IntEnum

from extractor.core.words import compiled

Span = tuple[int, int]

OPENERS, CLOSERS = "\"'`“‘«", "\"'`”’».,;:)]}*\\"
QUOTED = r"""(?:"(?! )(?:\\.|[^"\n]){1,400}+"|'(?! )[^'\n]{1,400}+'|`[^`\n]{1,400}+`|“[^”\n]{1,400}+”)(?![^\W_])"""
_UNSPACED = "\u0e00-\u0eff\u2e80-\ud7af\uff00-\uffef"  # a value ends where a script without spaces goes on
# A quote or an angle bracket is part of a value unless it closes something.
BARE = rf"""(?![:,;])(?:[^\s"'`<{_UNSPACED}]++|["'`](?![\s,;:)\]}}>"'`]|\Z)|<(?!/[\w:.-]{{1,40}}>))++"""
VALUE = rf"(?P<secret>{QUOTED}|{BARE})"

_VARIABLE = r"[A-Z]+(?:_[A-Z0-9]+)+"
# It stands for a secret without being one: a variable, a path, a type, a placeholder, a call.
_STAND_IN = (
    r"\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$[{(].*|[{<\[(]++[A-Za-z_ .|-]*+[}>\])]*|%\w+%|[*x•.…_|>=-]+|.*\[REDACTED.*"
    r"|(?:~|\.{1,2})?/[a-z_.][a-z\d_./-]*|(?:process|os|self|this|env|settings|config|secrets|args|var)\.[\w.]+"
    r"""|(?=[\w.]{0,40}[a-z]{3})[A-Za-z_&][\w.:]*+[(\[<](?:[a-z]?["'{].*|[A-Za-z_.,()\[\]<>=]*+|\d{1,3}[)\]]?)"""
    r"|(?:op|vault|https?)://[^@]*|(?i:true|false|null|none|nil|undefined|str|string|int|bool|required|optional|yes|no"
    r"|boolean|number|await|new|n/a|(?:[a-z]+_)?your[_-][a-z_-]+|(?:[a-z]+[_.])*(?:password|token|secret|api_?key))"
)
_MEASURE = (
    r"(?i)\(?[~<>$€£]?\d+(?:[.,:/-]\d+)*+(?:-?[a-zμ]{1,10}(?:/[a-z]+)?|%|\+)|[v^~]?\d+(?:[.,:/-]\d+)++(?:[-+T][\w.:]+)?"
    r"|(?:sha|aes|rsa|[herp]s|base|argon|utf|pbkdf|oauth|ed|md|x|fido|wpa|tlsv?|u?int|rfc|iso)-?\d[\w.-]{0,9}"
)
_ADDRESS = rf"\w+://.*|[\w.+-]+@[\w-]+(?:\.[a-z\d-]+)*\.[a-z]{{2,}}|--?[a-z][a-z\d-]*|#\d+|1[Pp]assword\S*|{_VARIABLE}"
# A path, a file or a ticket, though a password can have the same shape.
_NAME = (
    r"[@~.]{0,2}/?(?:(?:[A-Z]?[a-z_.*-]++\d{0,4}+|[A-Z_]++|\d++)++[/\\])++[\w.*:#-]*|[A-Z]:\\.*"
    r"|[\w*-]+(?:\.[\w*-]+)*\.[a-z]{1,5}(?::\d[\d:-]*)?|[A-Z]{2,10}-\d{1,6}"
)
_FUNCTION_WORDS = (
    "a an the not no now in on at for to from of under only also still just too never always what that this it my your "
    "our their his her there here one with as by and or but very is are was be will has have had can should must me "
    "you him them us we i they if when so then anyone everyone use see please via per into"
)
# What people say about a password, as opposed to saying it.
_DESCRIPTION = (
    r"(?i)[a-z-]+(?:ed|ing|ly|able|ible)|wrong|right|correct|incorrect|invalid|valid|empty|blank|weak|strong|long|short"
    r"|same|different|set|unset|reset|kept|sent|read|held|shown|hidden|known|unknown|gone|lost|fine|ok|okay|good|bad"
    r"|old|new|safe|secure|secret|private|public|stale|due|out|done|broken|written|given|taken|forgotten|mandatory"
    r"|random|unique|case-sensitive|plaintext|default|flag|option"
)


class Look(IntEnum):
    ORDINARY = 0
    ODD = 1  # a word with a number, which may as well be a product or a host: `hunter22`, `us-east-1`
    MADE_UP = 2  # nobody would call anything that: `Summer2024`, `tea!pot`
    RANDOM = 3  # a machine's: long, and no piece of it is a word


def look_of(value: str) -> Look:
    value = value[:200]
    if len(value) < 6 or (value.isalpha() and value[1:].islower()):  # as most words are
        return Look.ORDINARY
    return _look_by_pattern(value)


def _look_by_pattern(value: str) -> Look:
    if is_stand_in(value) or is_measure(value) or compiled(_ADDRESS).fullmatch(value):
        return Look.ORDINARY
    letters, digits = sum(map(str.isalpha, value)), sum(map(str.isdigit, value))
    if compiled(_NAME).fullmatch(value):
        return Look.ODD if letters and digits else Look.ORDINARY
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(value)
    joints = len(pieces) - len(compiled(r"[A-Za-z\d]+").findall(value))  # where case or kind changes within a word
    is_scrambled = joints >= 3 and letters + digits < (3.5 if digits else 2.5) * len(pieces)
    if is_scrambled or compiled(r"(?i)(?=.*[a-f])(?=.*\d)[a-f\d]{16,}|(?:[a-f\d]{4,}-){4}[a-f\d]+").fullmatch(value):
        return Look.RANDOM if len(value) >= 12 else Look.MADE_UP
    has_symbol = compiled(r"[!@#$%^&*~?][^\W_]|[^\W_][!@#$%^&]$").search(value) is not None
    is_mixed = not (value.islower() or value.isupper())
    if letters and has_symbol and (digits or compiled(r"\w[!@#$%^]\w").search(value)):
        return Look.MADE_UP
    if letters and digits and (compiled(r"\d[^\W\d_]+\d").search(value) or (is_mixed and digits >= 3)):
        return Look.MADE_UP
    return Look.ODD if letters and digits else Look.ORDINARY


def is_stand_in(value: str) -> bool:
    return not value or compiled(_STAND_IN).fullmatch(value[:200]) is not None


def is_variable(value: str) -> bool:
    return compiled(_VARIABLE).fullmatch(value) is not None


def is_measure(value: str) -> bool:
    """Such as `30s`, `v1.2`, a date or `sha256`."""
    return compiled(_MEASURE).fullmatch(value[:40]) is not None


def is_function_word(word: str) -> bool:
    return f" {word.lower()} " in f" {_FUNCTION_WORDS} "


def is_description(word: str) -> bool:
    return is_function_word(word) or compiled(_DESCRIPTION).fullmatch(word[:40]) is not None


def unwrapped(text: str, start: int, end: int) -> Span:
    """Without the quotes and the punctuation around it."""
    written = text[start:end]
    if len(written) > 2 and written[0] in OPENERS and written[-1] in "\"'`”’»":
        return start + 1, end - 1 - (written[-2] == "\\")
    inner = written.lstrip(f"{OPENERS}*")
    return end - len(inner), end - len(inner) + len(inner.rstrip(CLOSERS))

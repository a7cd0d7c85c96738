"""The general rule: a value that looks made up, near a word for a secret, is one.

The closer the tie, the less the value has to look it. What is assigned to the word goes whatever it is. A word with a
number goes if `is`, a sign or a column ties it. Further off, only what nobody would call anything goes. Each search is
bounded, so the time stays linear. The words are those of the languages that have most speakers.
"""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Literal, NamedTuple

from extractor.collect.secrets import values
from extractor.collect.secrets.values import BARE, OPENERS, QUOTED, VALUE, Look, Span, look_of, unwrapped
from extractor.core.words import compiled

# A person chooses a password, so it may look like anything. A phrase is several words, and a code is digits. A token is
# issued by a machine. A hint is a word beside which secrets often stand, and much else too.
Kind = Literal["password", "phrase", "code", "token", "hint"]

# In lower case. Those that end in ~ are stems, and those that begin with ^ are words only by themselves.
_WORDS: dict[Kind, str] = {
    "password": "password|passwd|pass word|passcode|^pw|^pwd|^pass|^psk|wifi key|wi-fi key|network key|requirepass"
    "|passwort~|passwört~|kennwort~|zugangsdaten|contraseña~|contrasena~|^clave|mot de passe|mots de passe|^mdp|^senha"
    "|palavra-passe|parola d'ordine|^parola|wachtwoord~|lösenord~|passord~|adgangskode~|salasan~|hasło|hasła|haslo"
    "|^heslo|^hesla|jelsz~|lozink~|şifre~|kata sandi|mật khẩu|парол~|κωδικ~|סיסמ~|كلمة المرور|كلمة السر|كلمة مرور"
    "|رمز عبور|पासवर्ड|পাসওয়ার্ড|รหัสผ่าน|密码|密碼|口令|パスワード|비밀번호|비번|패스워드|암호",
    "phrase": "passphrase|pass phrase|seed phrase|recovery phrase|secret phrase|seed words|mnemonic|助记词",
    "code": "^pin|^cvv|^cvc|^otp|security code|access code|door code|gate code|alarm code|backup code|recovery code"
    "|verification code|2fa code|unlock code|geheimzahl|пин-код|暗証番号|验证码",
    "token": "token|secret|credential|apikey|^key|^creds|токен~|секрет~|^ключ~|schlüssel|^clé|^chave|^chiave|^jeton"
    "|^klucz~|密钥|密鑰|秘钥|令牌|トークン|apiキー|シークレット|토큰|api 키",
    "hint": "login|log in|logged in|sign in|^auth|логин~",
}
CUES = {word.strip("^~"): (kind, word) for kind, words in _WORDS.items() for word in words.split("|")}

_REST_OF_A_NAME = r"(?:[_-]?(?:[A-Z]?[a-z]{1,20}+|[A-Z]{1,20}+|\d{1,4}+)){0,4}+"
_SAME_THING = r"(?i)(?:[_-]?(?:s|\d+|prod|production|live|dev|staging|test|base|key|value|string|plain|new|old))*"
_ABOUT_IT = r"(?i)(?:id|url|uri|name|file|path|dir|count|type|limit|usage|length|ref|arn|env|var|field|label)s?$"
_SECRET_KEY = (
    r"(?i)(?:api|access|secret|private|signing|encryption|master|licen[sc]e|auth|account|app|client|service|product"
    r"|recovery|admin|subscription|my)[ _.-]?$"
)
_OTHER_KEY = r"(?i)(?:primary|foreign|cache|sort|partition|public|idempotency|unique|row|object|host|session)[ _.-]?$"

_REACH = 300  # characters
_WORDS_IN_REACH = 14
_LONGEST_VALUE = 4_000  # characters

_END_OF_NAME = r"""\\?["'`]?[\])]?[*_]{0,2}"""
_TYPE = r"(?:[ \t]?:[ \t]?&?[A-Za-z][\w\[\]<>?.]{0,30}+(?: \| None)?+(?= =)| string(?= =))?"
_ITS_VALUE = r"""[\s,]{1,40}+["']?(?i:value)["']?"""  # of a pair: `name: PASSWORD`, then `value: …`
_ASSIGNMENT = (
    rf"""{_END_OF_NAME}(?:(?:{_ITS_VALUE}|{_TYPE})(?P<gap>[ \t]{{0,80}}+)(?P<sign>=>|:=|:-(?=\w)|\?=|[:=：])(?![=:])"""
    rf"""|(?P<call>(?<=["']),(?= ?{QUOTED}\))|\((?=["'])))(?:\*\*|__)?[ \t]{{0,80}}+\\?{VALUE}"""
)
_OF_SOMETHING = r"(?: (?:for|of|on|to|für|del?|d[uoa]|от|для) \S{1,60}+(?: \S{1,40}+){0,3}?)?"
_SAID_TO_BE = (
    rf"(?i){_OF_SOMETHING}(?:(?:['’]s| is| was| ist| lautet| es| est| é| è| это| will be)"
    rf"(?: now| still| set to| changed to| reset to)?:?| to| [-–—]|(?<=\w):) {VALUE}"
)
_WORD = rf"</?[a-z]{{1,30}}>|(?P<secret>{BARE})|[\n。]"
_LINK = (
    r"(?i)(?:[:=|>：–—\u0e00-\uffef]|\s[-/]|['’]s|\b(?:is|was|are|be|to|now|use|try|ist|lautet|es|est|é|è|это))"
    r"""[\s"'`*“«]*$"""
)
# What follows these is something else's name, or where the secret is kept.
_THEN = r"""["'`*]*:?[\s"'`*(\[]*$"""
_PREPOSITION = rf"(?i)\b(?:for|of|on|in|at|by|via){_THEN}"
_OTHER_THING = (
    r"(?i)\b(?:commit|sha|hash|id|uuid|session|user(?:name)?|host|server|branch|version|model|checkpoint|run|port"
    rf"|fingerprint|tenant|project|source){_THEN}"
)
_NEXT_KEY = r""", ?\\?["'](?!value)[\w-]++\\?["']: ?\\?["']?$"""
_NEW_CLAUSE = r"[,;] (?!\w{1,2}['’])| (?:and|but) |\b(?:is|was) \S++ .*\b(?:is|was)\b"
_NAMED_VALUE = r"""[(\[{]*+\\?["']?-{0,2}(?P<name>[A-Za-z_][A-Za-z_.-]{1,40}+)\\?["']?(?:=|(?<=["']):)(?=[^=])"""
_GROUPS = r"(?P<secret>[A-Za-z\d]{4}(?: [A-Za-z\d]{4}(?![\w'])){2,15}+|[A-Z\d]{5}(?: [A-Z\d]{5}\b){2,15}+)"
_PHRASE = r"[^\W\d_]{2,20}+(?: [^\W\d_]{2,20}+){2,29}+"
_END_OF_CLAUSE = r"""["'`*]{0,2}(?:[.,;!)]?[ \t]*+(?:\n|\Z)|[.,;!] | and | but )"""
_SAID_BEFORE = r"(?i) (?:(?:is|was|as|ist|als|es|est|como|comme|это|как|[-–—]|<-+) |\()(?=(?:[\w'-]++ ){0,4}\Z)"
_NEXT_LINE = (
    r"[^\n]{0,300}+\n(?:[ \t]*+(?:```\w*+|[-=]{3,}+)?\n){0,3}+[ \t]*+(?:[-*>] |<\w{1,30}>)?"
    rf"(?P<line>(?P<secret>{BARE})[\"'`]?(?:</\w+>)?[ \t]*+(?:\n|\Z)|)"
)
_DEFAULT = rf"""["'] ?[{{:](?:[^{{}}\n]{{0,100}}+\n){{0,4}}?\s{{0,40}}+"?(?i:default|value)"? {{0,40}}+[:=] ?{VALUE}"""
_LIST = (
    r"""(?:["']? ?[:=] ?\[|[^\n.]{0,60}?:\**+(?=\n))"""
    r"(?P<items>(?<=\[)[^\]]{1,2000}+|\n?(?:\n[ \t]*+\S++(?: \S++){0,3}+(?=\n|\Z)){1,20}+)"
)
_ITEM = rf"""(?<![^\s\[])(?P<secret>{QUOTED}|{BARE})(?=,|\s*+\Z|\n)"""
_COLUMN_GAPS = (r"\|", r"\t", r",(?! )", r";(?! )", r"(?<=\S) {2,}+(?=\S)")


class Label(NamedTuple):
    kind: Kind
    start: int
    end: int  # of the whole name that it is part of
    is_exact: bool  # `password_hint` and a bare `key` name something that may not be the secret itself
    is_english: bool


def label_at(text: str, start: int, cue: str) -> Label | None:
    """None where the cue is only part of another word, or names something about a secret."""
    kind, written = CUES[cue]
    end, before = start + len(cue), text[max(start - 14, 0) : start]
    is_joined = before[-1:].isalnum() and before[-1] < "\u0e00" and not (text[start].isupper() and before[-1].islower())
    if written[0] == "^" and is_joined and not (cue == "key" and compiled(_SECRET_KEY).search(before)):
        return None
    if written[-1] == "~":
        end = _end_of(r"[^\W\d_]{0,8}", text, end)
    rest = text[end : _end_of(_REST_OF_A_NAME, text, end)] if cue.isascii() else ""
    is_exact = not rest or compiled(_SAME_THING).fullmatch(rest) is not None
    runs_on = rest[:1].isalpha() and rest[0].isupper() == text[end - 1].isupper()
    is_plural = rest == "s" and before.endswith(("_", "-"))
    if (runs_on and not is_plural and (written[0] == "^" or not is_exact)) or (
        rest and compiled(_ABOUT_IT).search(rest)
    ):
        return None
    end += len(rest)
    if cue.isascii() and compiled(r"[A-Za-z\d]").match(text, end):  # in the middle of an id
        return None
    in_a_name = before.endswith(("_", ".", "--")) or is_joined
    if cue == "key":
        if compiled(_OTHER_KEY).search(before):
            return None
        is_named = before.endswith(("?", "&")) or (before.endswith("_") and text[start:end].isupper())
        is_exact &= is_named or compiled(_SECRET_KEY).search(before) is not None
    elif cue in ("pass", "pin") and not (in_a_name or text[end : end + 1] == "=" or text[start:end] == "PIN"):
        is_exact = False  # both are verbs too
        kind = "hint" if cue == "pass" and text[end : end + 1] not in ":\"'" else kind
    elif (text[start:end] == "PWD" and not in_a_name) or (cue == "token" and rest.lower() == "s"):
        is_exact = False
    return Label(kind, start, end, is_exact, is_english=cue.startswith(("pass", "pw")) and "wort" not in cue)


def _end_of(pattern: str, text: str, start: int) -> int:
    match = compiled(pattern).match(text, start)
    return match.end() if match else start


def labelled_values(text: str, label: Label, next_alike: int) -> Iterator[Span]:
    """From `next_alike` on, another label of its kind takes over."""
    if label.kind != "hint":
        if assigned := _assigned(text, label):
            yield from [assigned] if assigned[0] < assigned[1] else []
            return
        yield from _said_in_words(text, label)
        yield from _said_before(text, label)
        yield from list(_in_its_column(text, label)) or _on_the_next_line(text, label)
        yield from _in_its_list(text, label)
    elif text[label.start : label.end].lower() == "pass":  # a test report has this column too, of counts and verdicts
        cells = _in_its_column(text, label._replace(kind="password", is_exact=True))
        yield from (span for span in cells if look_of(text[slice(*span)]) >= Look.ODD)
    yield from _nearby(text, label, min(next_alike, label.end + _REACH))


def answered_values(text: str, label: Label, *, may_be_a_word: bool) -> Iterator[Span]:
    """In the reply to a turn that asked for this secret."""
    label = label._replace(start=0, end=0)
    whole = text.strip()
    span = unwrapped(text, text.find(whole), text.find(whole) + len(whole))
    answer = text[slice(*span)]
    if compiled(_GROUPS).fullmatch(answer) and _are_groups(answer, is_tied=True):
        yield span
    elif label.kind == "phrase":
        yield from filter(None, [_phrase(text, span[0], label)])
    elif may_be_a_word and label.kind == "password" and answer.isalpha() and not values.is_stand_in(answer):
        yield from [span] if _is_a_plain_password(text, span) else []
    yield from _nearby(text, label, _REACH, is_answer=True)


def _assigned(text: str, label: Label) -> Span | None:
    """An empty span if what is assigned is no secret, and nothing further along the line can be the label's."""
    if not (match := compiled(_ASSIGNMENT).match(text, label.end, label.end + _LONGEST_VALUE)):
        return None
    if compiled(r"""\[(?:["']|\s)""").match(text, match.start("secret")):  # a list
        return None
    start, end = span = unwrapped(text, *match.span("secret"))
    value, is_quoted = text[start:end], match["secret"][0] in OPENERS
    is_code = match["gap"] and compiled(r"[a-z]++(?:[_.A-Z][A-Za-z]*+)++").fullmatch(value)  # `token = next_one`
    is_literal = is_quoted or (match["sign"] in ("=", ":=") and not (label.kind == "token" and is_code))
    if values.is_stand_in(value) or (values.is_variable(value) and text[label.start : label.end][:3].upper() in value):
        return (start, start) if is_literal else None
    if not is_quoted and (longer := _groups(text, start, is_tied=True) or _phrase(text, start, label)):
        return longer
    if not label.is_exact or label.kind == "code" or (match["call"] and label.kind == "token"):
        is_secret = _fits(value, label, is_tied=True)
    elif label.kind == "token":
        is_secret = (is_literal and len(value) >= (8 if value.isdigit() else 4)) or _fits(value, label, is_tied=True)
    else:
        is_secret = is_literal or _fits(value, label, is_tied=True) or _may_be_a_password(value)
    return span if is_secret else (start, start) if is_literal else None


def _said_in_words(text: str, label: Label) -> Iterator[Span]:
    """A password that looks like ordinary words is known only by the sentence around it."""
    if not label.is_exact or label.kind == "token":
        return
    match = compiled(_SAID_TO_BE).match(text, label.end, label.end + _REACH)
    if not (match := match or compiled(rf" (?P<secret>{QUOTED})").match(text, label.end)):
        return
    start, end = span = unwrapped(text, *match.span("secret"))
    value = text[start:end]
    if values.is_stand_in(value) or values.is_variable(value) or value.startswith("1Password"):
        return
    if match["secret"][0] in OPENERS:
        yield span
    elif phrase := _phrase(text, start, label):
        yield phrase
    elif label.kind != "code" and (value.isascii() or "—" in match[0]) and _is_a_plain_password(text, span):
        yield span


def _may_be_a_password(value: str) -> bool:
    return len(value) >= 4 and any(map(str.isalnum, value)) and not values.is_description(value)


def _is_a_plain_password(text: str, span: Span) -> bool:
    value = text[slice(*span)]
    if not _may_be_a_password(value):
        return False
    is_unwordlike = value.count("-") > 1 or not (value[1:].islower() or value.isupper() or values.is_measure(value))
    return is_unwordlike or _ends_clause(text, span[1])


def _nearby(text: str, label: Label, stop: int, *, is_answer: bool = False) -> Iterator[Span]:
    """In the rest of its sentence, and in the next one if something ties the value. No value begins past `stop`."""
    sentences, passed = 0, label.end
    pattern = compiled(_WORD)
    for word in islice(pattern.finditer(text, label.end, stop + 1), _WORDS_IN_REACH * (3 if is_answer else 1)):
        if word.end() > stop:  # the rest of the last one
            word = pattern.match(text, word.start(), stop + _LONGEST_VALUE) or word
        if _is_plain(word):
            continue
        written = word[0]
        if not is_answer and (written == "\n" or sentences > 1):
            return
        if word["secret"] and word.start() >= passed:
            span = _own_value(text, *word.span())
            if _is_worth_weighing(text, span) and (
                found := _near_value(text, span, label, is_later=sentences > 0 and not is_answer, is_answer=is_answer)
            ):
                passed = found[1]
                yield found
        sentences += written[-1] in ".?。"


def _is_plain(word: re.Match[str]) -> bool:
    """Only small letters, and not the first of several groups of four."""
    written = word[0]
    if not (written.isalpha() and written.islower()):
        return False
    return len(written) != 4 or not compiled(_GROUPS).match(word.string, word.start())


def _is_worth_weighing(text: str, span: Span) -> bool:
    """Whether it could be a secret of any kind, however closely it is tied."""
    value = text[span[0] : span[1]]
    return value.isdecimal() or look_of(value) > Look.ORDINARY or compiled(_GROUPS).match(text, span[0]) is not None


def _near_value(text: str, span: Span, label: Label, *, is_later: bool, is_answer: bool) -> Span | None:
    """`is_later` if it stands in the sentence after the label's."""
    start, end = span
    between = text[label.end : start]
    is_foreign = label.kind == "password" and not label.is_english  # then we may not know the word for "is"
    is_tied = (
        not (is_later or any(map(str.isalnum, between)))
        or compiled(_LINK).search(between[-30:]) is not None
        or ((is_foreign or is_answer) and _ends_clause(text, end))
    )
    if label.is_exact and label.kind != "hint" and (groups := _groups(text, start, is_tied=is_tied)):
        return groups
    is_close = is_tied and not is_later and not compiled(_NEW_CLAUSE).search(between)
    is_close = (
        is_close and (is_answer or is_foreign or not _is_about_more(between)) and text[label.end : end][:1] != "."
    )
    if not _fits(text[start:end], label, is_tied=is_close) or (is_later and not is_tied):
        return None
    return None if _is_something_elses(between, is_foreign=is_foreign) or _counts_something(text, span) else span


def _is_about_more(between: str) -> bool:
    """In `the password manager is …`, the label only describes another word."""
    compound = compiled(r" ([a-z]{3,}+)(?: [a-z]++)* (?:is|was|are|to) \Z").match(between)
    return compound is not None and not values.is_description(compound[1])


def _is_something_elses(between: str, *, is_foreign: bool = False) -> bool:
    """Told by what stands between the label and the value. An English preposition may be another language's verb."""
    patterns = (_OTHER_THING, _NEXT_KEY) if is_foreign else (_OTHER_THING, _NEXT_KEY, _PREPOSITION)
    return any(compiled(pattern).search(between[-60:]) for pattern in patterns)


def _own_value(text: str, start: int, end: int) -> Span:
    """Of `name=value` the value, if the name does not make it something else's."""
    if named := compiled(_NAMED_VALUE).match(text, start, end):
        return unwrapped(text, named.end(), end) if named["name"].lower() in ("value", "default") else (end, end)
    opening = compiled(r"""[(\[]*+(?=["'`])|>|\((?=[^()]*+\)[.,;]?\Z)""").match(text, start, end)
    return unwrapped(text, opening.end() if opening else start, end)


def _fits(value: str, label: Label, *, is_tied: bool) -> bool:
    """Whether the value looks enough like a secret of this kind."""
    if value.isdecimal():
        shortest = {"code": 3, "password": 4}.get(label.kind, 8)
        return is_tied and len(value) >= shortest and (label.is_exact or label.kind == "code")
    look = look_of(value)
    if label.kind == "hint":
        return look >= Look.MADE_UP and not compiled(r"[a-z\d-]+|[A-F\d]+|.*=.*").fullmatch(value)
    if label.kind != "token":
        return look >= (Look.ODD if is_tied and label.is_exact else Look.MADE_UP)
    if not label.is_exact:
        return is_tied and look == Look.RANDOM
    if is_tied:
        return len(value) >= 8 and look >= Look.ODD
    return look == Look.RANDOM or (look == Look.MADE_UP and not compiled(r"[\w-]+").fullmatch(value))


def _counts_something(text: str, span: Span) -> bool:
    """As in `is 4096 bits`."""
    unit = compiled(r" ([a-z]++)").match(text, span[1])
    return text[slice(*span)].isdecimal() and unit is not None and not values.is_function_word(unit[1])


def _groups(text: str, start: int, *, is_tied: bool) -> Span | None:
    """As applications' passwords and licence keys are written."""
    if not (match := compiled(_GROUPS).match(text, start)):
        return None
    written = " ".join(takewhile(lambda group: not values.is_function_word(group), match[0].split()))
    return (start, start + len(written)) if _are_groups(written, is_tied=is_tied) else None


def _are_groups(written: str, *, is_tied: bool) -> bool:
    groups = written.split()
    mixed = sum(not (group.isdigit() or (group.isalpha() and group[1:].islower())) for group in groups)
    unspeakable = any(compiled(r"[^aeiouy\d]{4}|q[^u]|[jvx][^aeiouy]").search(group) for group in groups)
    return len(groups) >= 3 and (2 * mixed > len(groups) or (len(groups) >= 4 and is_tied and unspeakable))


def _phrase(text: str, start: int, label: Label) -> Span | None:
    """Several words that make no sentence."""
    match = compiled(_PHRASE).match(text, start)
    if not match or not label.is_exact or label.kind not in ("password", "phrase"):
        return None
    words = match[0].split()
    if label.kind == "phrase" and len(words) >= 12 and sum(map(values.is_function_word, words)) < 3:
        return match.span()
    words = list(takewhile(lambda word: not values.is_function_word(word), words))
    end = start + len(" ".join(words))
    is_described = len(words) < 3 or (len(words) == 3 and any(map(values.is_description, words)))
    if is_described or (label.kind == "password" and not (label.is_english and _ends_clause(text, end))):
        return None
    return start, end


def _said_before(text: str, label: Label) -> Iterator[Span]:
    """As in `use … as the password`."""
    first = max(label.start - _REACH, 0)
    for verb in compiled(_SAID_BEFORE).finditer(text, max(label.start - 60, 0), label.start):
        start = max(text.rfind(" ", first, verb.start()), text.rfind("\n", first, verb.start()), first - 1) + 1
        span = _own_value(text, start, verb.start())
        value = text[slice(*span)]
        if _fits(value, label, is_tied=False) and not compiled(r"[a-f\d]{7,12}").fullmatch(value):  # a commit, an id
            yield span


def _on_the_next_line(text: str, label: Label) -> Iterator[Span]:
    if match := compiled(_DEFAULT).match(text, label.end, label.end + _LONGEST_VALUE):
        span = unwrapped(text, *match.span("secret"))
        yield from [span] if _fits(text[slice(*span)], label, is_tied=True) else []
    if not (match := compiled(_NEXT_LINE).match(text, label.end, label.end + _LONGEST_VALUE)):
        return
    start, rest = match.start("line"), match[0].partition("\n")[0].rstrip(" *")
    is_announced = rest.endswith((":", "：", "?", "？", "=", "|", ">")) or not rest
    words = _groups(text, start, is_tied=True) or (label.kind == "phrase" and _phrase(text, start, label))
    if is_announced and label.is_exact and words:
        yield words
    elif match["secret"]:
        span = _own_value(text, *match.span("secret"))
        value = text[slice(*span)]
        is_plain = rest == ":" and label.kind == "password" and label.is_exact and match["secret"].isalpha()
        if _fits(value, label, is_tied=is_announced) or (is_plain and _is_a_plain_password(text, span)):
            yield span


def _in_its_list(text: str, label: Label) -> Iterator[Span]:
    """The last word of each short line below `Passwords:`, or the items in `keys = […]`."""
    if label.is_exact and (listed := compiled(_LIST).match(text, label.end, label.end + _LONGEST_VALUE)):
        for item in compiled(_ITEM).finditer(text, *listed.span("items")):
            span = unwrapped(text, *item.span("secret"))
            is_its_own = not _is_something_elses(text[listed.start("items") : span[0]])
            if is_its_own and look_of(text[slice(*span)]) >= Look.MADE_UP:
                yield span


def _in_its_column(text: str, label: Label) -> Iterator[Span]:
    """Below a table's heading. Only the first row can be that, so each table is gone through once for each column."""
    start, end = _line_around(text, label.start)
    if end - start > _REACH or end == len(text) or "=" in text[start:end]:
        return
    above = text[slice(*_line_around(text, start - 1))] if start else ""
    for gap in map(compiled, _COLUMN_GAPS):
        headings = gap.split(text[start:end])
        if len(headings) < 2 or len(gap.split(above)) == len(headings) or any(h.count(" ") > 5 for h in headings):
            continue
        column = len(gap.findall(text, start, label.start + 1))
        for row in compiled(r"\n([^\n]*+)").finditer(text, end):
            edges = [row.start(1), *(at for each in gap.finditer(text, *row.span(1)) for at in each.span()), row.end()]
            if len(edges) == 2 * len(headings):
                yield from _cell(text, edges[2 * column], edges[2 * column + 1], label)
            elif row.start() > end or not compiled(r"[-+=| ]++").fullmatch(row[1]):
                break
        return


def _cell(text: str, start: int, end: int, label: Label) -> Iterator[Span]:
    written = text[start:end].strip()
    span = unwrapped(text, start := text.find(written, start), start + len(written))
    value = text[slice(*span)]
    is_any_word = label.kind == "password" and label.is_exact and value.isalnum() and len(value) > 3
    is_any_word = is_any_word and not (values.is_stand_in(value) or values.is_description(value))
    if " " not in value and (is_any_word or _fits(value, label, is_tied=True)):
        yield span


def _line_around(text: str, index: int) -> Span:
    """Cut off a little past the reach, on each side."""
    first, last = max(index - _REACH - 1, 0), min(index + _REACH + 1, len(text))
    end = text.find("\n", index, last)
    return text.rfind("\n", first, index) + 1 or first, last if end < 0 else end


def _ends_clause(text: str, index: int) -> bool:
    return compiled(_END_OF_CLAUSE).match(text, index) is not None

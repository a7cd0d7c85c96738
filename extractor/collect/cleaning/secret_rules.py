"""What a secret looks like: a vendor's prefix, or what stands before it. Looking random is not enough: hashes stay.

A rule's pattern is tried only where one of its cues begins, and each repetition in it is bounded or possessive.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

OPENERS, CLOSERS = "\"'`“", "\"'`”.,;:)]}*\\"
_QUOTED = r"""(?:"[^"\n]{1,400}"|'[^'\n]{1,400}'|`[^`\n]{1,400}`|“[^”\n]{1,400}”)"""
_VALUE = rf"""(?P<secret>{_QUOTED}|["']?[^\s"'`]++)"""
_OF_SOMETHING = r"(?: (?:for|of|on|to) \S{1,60}+(?: \S{1,40}+){0,3}?)?"
# Also after an escape that was left in the text (`\n`, `%20`), Markdown's underscore or a diff's minus.
_START_OF_A_WORD = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=(?<![\w-])[_-]))"
_FOREIGN_PASSWORD = "contraseña|mot de passe|senha|wachtwoord|пароль"
_PASSWORD = rf"pass(?:word|wd|phrase|code|wort)|\bpw\b|{_FOREIGN_PASSWORD}"

_SECRET_KEY = (
    r"(?i)(?:api|access|secret|private|signing|encryption|master|licen[sc]e|auth|account|app|client|service|my)[ _.-]?$"
)
_VARIABLE_NAME = r"[A-Z]+(?:_[A-Z0-9]+)+"
_MEASURE = r"(?i)\d+(?:[.,]\d+)*-?[a-z]{1,10}|v?\d+(?:[.-]\d+)+|(?:sha|aes|rsa|[her]s|base|argon|utf)-?\d+\w*"
# What people say about a password, as opposed to saying it.
_DESCRIPTION = (
    r"(?i)[a-z-]+(?:ed|ing|ly|able|ible)|a|an|the|not|no|now|in|on|at|for|to|from|of|under|only|also|still|just|too"
    r"|wrong|right|correct|incorrect|invalid|valid|empty|blank|weak|strong|long|short|same|different|set|unset|reset"
    r"|kept|sent|read|held|shown|hidden|known|unknown|gone|lost|fine|ok|okay|good|bad|old|new|never|always|what|that"
    r"|this|it|my|your|our|their|his|her|there|here|safe|secure|secret|private|public|stale|due|out|one|with|as|by"
    r"|done|broken|written|given|taken|forgotten|mandatory|random|unique|case-sensitive|plaintext|default|and|or"
    r"|very|is|flag|option|me|you|him|them|us|anyone|everyone|use|see"
)

Match = re.Match[str]


class Rule(NamedTuple):
    cues: str  # in lower case, with | between them
    pattern: str  # starts at a cue; its group `secret` is what goes
    confirms: Callable[[str, Match], bool] | None = None


def _looks_issued(value: str, _match: Match) -> bool:
    """Long, and with digits or mixed case, as a word is not."""
    if len(value) < 8 or re.fullmatch(_VARIABLE_NAME, value) or _is_a_measure(value):
        return False
    return any(map(str.isdigit, value)) or (len(value) >= 20 and sum(map(str.isupper, value)) >= 5)


def _is_not_a_description(value: str, _match: Match) -> bool:
    return not re.fullmatch(_DESCRIPTION, value)


def _names_a_secret(match: Match) -> bool:
    """Most keys are not secrets: what stands before the word tells."""
    if match[0][:3].lower() != "key":
        return True
    before = match.string[max(match.start() - 12, 0) : match.start()]
    in_variable = before.endswith("_") and match[0].startswith("KEY")
    return in_variable or before.endswith(("?", "&")) or re.search(_SECRET_KEY, before) is not None


def _is_assigned(value: str, match: Match) -> bool:
    """`NAME=value` and quoted values are secrets whatever they look like; after `name:` prose may follow."""
    name, literal = match["name"].lower(), match["sign"] == "=" or match["secret"][0] in OPENERS
    if not _names_a_secret(match) or (re.fullmatch(_VARIABLE_NAME, value) and name[:3].upper() in value):
        return False
    if name.startswith(("key", "token", "secret", "credential")):
        return (literal and len(value) >= (8 if value.isdigit() else 4)) or _looks_issued(value, match)
    return literal or _is_not_a_description(value, match)


def _is_spoken_password(value: str, match: Match) -> bool:
    if re.fullmatch(_VARIABLE_NAME, value) or value == "1Password":
        return False
    if match["secret"][0] in OPENERS:
        return True
    after = match.string[match.end() : match.end() + 6]
    ends_clause = match["secret"][-1] in ".,;" or after[:1] in ("", "\n") or after.startswith((" and ", " but "))
    if value.replace("-", "").isalpha():
        unwordlike = value.count("-") > 1 or not (value[1:].islower() or value.isupper())
        return (ends_clause or unwordlike) and _is_not_a_description(value, match)
    return len(value) >= 4 and (ends_clause or not _is_a_measure(value))


def _is_not_a_word(value: str, _match: Match) -> bool:
    return not (value.isalpha() and value.islower() and len(value) < 16)


def _is_password_with_digits(value: str, _match: Match) -> bool:
    """With no verb or sign before it, only digits tell a password from the sentence's next word."""
    return len(value) > 5 and any(map(str.isdigit, value)) and not _is_a_measure(value)


def _is_spoken_token(value: str, match: Match) -> bool:
    return _looks_issued(value, match) and _names_a_secret(match)


def _is_a_measure(value: str) -> bool:
    """Such as `30s`, `v1.2` or `sha256`."""
    return re.fullmatch(_MEASURE, value[:40]) is not None


def _is_card(value: str, _match: Match) -> bool:
    """Luhn's check."""
    digits = [int(digit) for digit in reversed(value) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _token(cues: str, pattern: str) -> Rule:
    """One whose prefix could also be the end of an ordinary word."""
    return Rule(cues, rf"(?a){_START_OF_A_WORD}(?P<secret>{pattern})")


def _unmistakable(cues: str, pattern: str) -> Rule:
    """A token that goes even when it is joined to what stands before it."""
    return Rule(cues, rf"(?a)(?P<secret>{pattern})")


RULES = (
    # Known by their own shape.
    Rule(
        "-----begin ",
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?:[^-]|-(?!----))*+"
        r"-----END [A-Z0-9 ]{0,40}-----|(?:(?:\s|\\n)*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info): .*+))*+))",
    ),
    _token("sk-", r"sk-(?:ant-|proj-|or-)[\w-]{8,}+|sk-(?=[\w-]{0,60}[A-Z\d])[\w-]{16,}+"),
    _token("sk_|rk_|whsec_", r"(?:[sr]k_(?:live|test)_|whsec_)\w{8,}+|sk_[a-f0-9]{32,}+"),
    _token("ghp_|gho_|ghu_|ghs_|ghr_", r"gh[pousr]_\w{16,}+"),
    _unmistakable("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"gh[pousr]_[A-Za-z0-9]{36}\w*+|github_pat_\w{16,}+"),
    _unmistakable("sk-ant-|sk-proj-", r"(?:sk-ant-[a-z]{3,5}\d\d-|sk-proj-(?=[\w-]{0,30}[A-Z]))[\w-]{20,}+"),
    _unmistakable("sk_live_|rk_live_|glpat-|xox", r"[sr]k_live_[A-Za-z0-9]{24,}+|(?:glpat-|xox[abpr]-\d)[\w-]{16,}+"),
    _unmistakable("akia|aiza", r"AKIA[A-Z0-9]{16}|AIza[\w-]{30,}+"),
    _token("glpat-|xox|xapp-|pypi-ag|tskey-|gocspx-", r"(?:glpat|xox[a-z]|xapp|pypi|tskey|GOCSPX)-[\w-]{10,}+"),
    _token("asia|ya29.", r"ASIA[A-Z0-9]{16}(?![A-Za-z0-9])|ya29\.[\w.-]{20,}+"),
    _token("hf_|npm_|gsk_|r8_|dop_v1_|shpat_|shpss_|lin_api_", r"(?:[a-z18]{2,5}_){1,2}[A-Za-z0-9]{28,}+"),
    _token("xai-|pplx-|ntn_|sbp_|hvs.|dckr_pat_|tvly-", r"[a-z]{3,4}(?:_pat)?[-_.]\w{20}[\w=-]*+"),
    _token("sg.|age-secret|atatt", r"SG\.[\w-]{16,}+\.[\w-]{16,}+|(?:AGE-SECRET-KEY-1|ATATT)[\w=-]{20,}+"),
    _token("eyj", r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"),
    Rule(":aa", r"(?<=\d{6}):(?P<secret>AA[\w-]{30,}+)"),  # Telegram's, after the bot's number
    Rule(
        "hooks.slack.com/|/api/webhooks/",
        r"(?:hooks\.slack\.com/\w{1,12}|/api/webhooks(?=/\d))/(?P<secret>[\w/-]{12,}+)",
    ),
    # In URLs and headers.
    Rule("://", r"://[^\s:/]{0,100}+:(?!\d{1,5}[/?])(?P<secret>[^\s@]{1,200}+(?:@[^\s@,]{1,100}+(?=@)){0,4})@"),
    Rule("://", r"://(?P<secret>[\w-]{20,200}+)@", _looks_issued),
    Rule("sig=|signature=", r"(?i)(?<=[?&-])(?:signature|sig)=(?P<secret>[\w%+/=-]{16,}+)"),
    Rule(
        "authorization",
        r"""(?i)authorization["']? ?[:=] ?["']?(?:bearer|basic|token|bot|apikey) (?P<secret>[\w.~+/=-]{6,}+)""",
        _is_not_a_word,
    ),
    Rule("bearer ", r"(?i)bearer (?P<secret>[\w.~+/=-]{8,}+)", _looks_issued),
    Rule("cookie:", r"(?i)cookie: ?(?P<secret>[\w.-]{1,60}=[^\n\"']{8,}+)"),
    # In commands, code and settings.
    Rule("curl ", r"""curl (?:[^\n]{0,200}? )?(?:-u|--user)[ =]?["']?[^\s:"']{1,100}+:(?P<secret>[^\s"']++)"""),
    Rule("mysql|mariadb", rf"(?:mysql|mariadb)[^\n]{{0,160}}? -p(?=\S){_VALUE}"),
    Rule(
        "sshpass|docker login|redis-cli",
        rf"(?:sshpass -p ?|(?:docker[^\n]{{0,100}}? -p|redis[^\n]{{0,100}}? -a) ){_VALUE}",
    ),
    Rule(
        "-pass|-token|-secret|-api",
        rf"(?:(?<=-)-(?:pass|token|secret)|-password|-api-?key) (?!-){_VALUE}",
        _is_not_a_description,
    ),
    Rule("password |identified by ", rf"(?i)(?:password|identified by) (?P<secret>{_QUOTED})"),
    Rule("<password>|<secret>|<token>|<apikey>", r"<\w++>(?P<secret>[^<\n]{1,400}+)</"),
    Rule(
        f"pass|pw|secret|token|key|credential|{_FOREIGN_PASSWORD}",
        rf"(?P<name>(?i:{_PASSWORD}|key(?:_base)?|secret|token|credentials?|(?<=[_.-])(?:pass|pwd)|\bpass(?==))|Pwd|pwd)"
        r"(?:_?\d|_(?:PROD|LIVE|DEV|STAGING|TEST))?"
        rf"""\\?["']?\*{{0,2}}[ \t]{{0,8}}(?P<sign>=>|:=|[:=])(?![=:])\*{{0,2}}[ \t]{{0,8}}\\?{_VALUE}""",
        _is_assigned,
    ),
    # In prose.
    Rule(
        f"passw|passp|passc|pw|pin |{_FOREIGN_PASSWORD}",
        rf"(?:(?i:{_PASSWORD})|\bPIN){_OF_SOMETHING}(?i:(?:'s| is| was| ist| lautet| es| est| é| will be)"
        rf"(?: now| still| set to| changed to| reset to)?| to):? {_VALUE}",
        _is_spoken_password,
    ),
    Rule(
        "password ",
        rf"(?i)password(?:{_OF_SOMETHING}:)? (?P<secret>[^\s\"'`]++)",
        _is_password_with_digits,
    ),
    Rule(
        "token |key |secret ",
        rf"(?i)(?:key|token|secret){_OF_SOMETHING}(?: is| was| to|:)(?: now)?:? {_VALUE}",
        _is_spoken_token,
    ),
    Rule("密码|密碼|パスワード", r"(?:密[码碼]|パスワード) ?(?:是|为|は|[:：]) ?(?P<secret>[!-~]{4,}+)"),
    Rule("card|visa|amex", r"[^\d\n]{4,40}+(?<![\w.-])(?P<secret>[3-6]\d{3}(?:[ -]?\d){11,12})(?![\w-])", _is_card),
)

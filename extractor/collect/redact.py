"""Takes secrets out of text.

Each rule names literal cues, and its pattern runs only on text that holds one, so most text meets no pattern at all.
Every repetition is bounded or cannot be entered twice on the same characters, which keeps the time linear.
Secrets are known by a vendor's prefix or by what stands before them, never by looking random: hashes and UUIDs stay.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from extractor.core.records import REDACTED

_TOKEN_START = r"(?<![A-Za-z0-9_-])"
_QUOTED = r"""(?:"[^"\n]{1,400}"|'[^'\n]{1,400}'|`[^`\n]{1,400}`|“[^”\n]{1,400}”)"""
_VALUE = rf"""(?P<secret>{_QUOTED}|["']?[^\s"'`]++)"""
_PASSWORD = r"pass(?:word|wd|phrase|code|wort)|contraseña|mot de passe|senha|wachtwoord|пароль"
_KEY = r"(?:api|access|secret|private|signing|encryption|master|licen[sc]e|auth|account|app|client|service)[ _.-]?key"
_NAME_CUES = ("pass", "pwd", "secret", "token", "key", "credential")
_FOREIGN_CUES = ("contraseña", "senha", "wachtwoord", "пароль")
_OPENERS, _CLOSERS = "\"'`“", "\"'`”.,;:)]}*"

# A value that stands for a secret without being one: a variable, a path, a type, a placeholder, a call.
_STAND_IN = re.compile(
    r"\$\{?[A-Z_][A-Z0-9_]*\}?|\$[{(].*|\{.*|<.*|%\w+%|[*x•.…_-]+|\[REDACTED.*|(?:~|\.{1,2})?/[a-z_.][a-z\d_./-]*"
    r"|[A-Za-z_][A-Za-z_.]*[(\[].*|(?:process|os|self|this|env|settings|config|secrets|args)\.[\w.]+"
    r"|(?:op|vault|https?)://[^@]*|(?i:true|false|null|none|nil|undefined|str|string|int|bool|required|optional|yes|no)"
)
_VARIABLE_NAME = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)+")
_MEASURE = re.compile(
    r"(?i)\d+(?:[.,]\d+)*-?[a-z]{1,10}|v?\d+(?:[.-]\d+)+|(?:sha|aes|rsa|[her]s|base|argon|utf)-?\d+\w*"
)
# What people say about a password, as opposed to saying it.
_DESCRIPTION = re.compile(
    r"(?i)[a-z-]+(?:ed|ing|ly|able|ible)|a|an|the|not|no|now|in|on|at|for|to|from|of|under|only|also|still|just|too|very"
    r"|wrong|right|correct|incorrect|invalid|valid|empty|blank|weak|strong|long|short|same|different|set|unset|reset"
    r"|kept|sent|read|held|shown|hidden|known|unknown|gone|lost|fine|ok|okay|good|bad|old|new|never|always|what|that"
    r"|this|it|my|your|our|their|his|her|there|here|safe|secure|secret|private|public|stale|due|out|one|with|as|by"
    r"|done|broken|written|given|taken|forgotten|mandatory|random|unique|case-sensitive|plaintext|default|and|or"
)


def _is_assigned_secret(value: str, match: re.Match[str]) -> bool:
    """`NAME=value` and quoted values are secrets whatever they look like; after `name:` prose may follow."""
    name = match["name"].lower()
    if _VARIABLE_NAME.fullmatch(value) and any(cue in value.lower() for cue in _NAME_CUES):
        return False
    if "pass" in name or "pwd" in name:
        return match["sign"] == "=" or match["secret"][0] in _OPENERS or not _DESCRIPTION.fullmatch(value)
    if value.isdigit() and len(value) < 8:
        return False
    literal = match["sign"] == "=" or match["secret"][0] in _OPENERS
    return (literal and len(value) >= 4 and name != "key") or _looks_issued(value)


def _is_spoken_password(value: str, match: re.Match[str]) -> bool:
    if _VARIABLE_NAME.fullmatch(value):
        return False
    if match["secret"][0] in _OPENERS:
        return True
    ends_clause = match["secret"][-1] in ".,;" or match.string[match.end() : match.end() + 1] in ("", "\n")
    if value.replace("-", "").isalpha():
        return ends_clause and not _DESCRIPTION.fullmatch(value)
    return len(value) >= 4 and (ends_clause or not _MEASURE.fullmatch(value)) and value != "1Password"


def _is_issued(value: str, _match: re.Match[str]) -> bool:
    return _looks_issued(value)


def _looks_issued(value: str) -> bool:
    """Long, and with digits or mixed case, as a word is not."""
    if len(value) < 8 or _VARIABLE_NAME.fullmatch(value) or (len(value) < 16 and _MEASURE.fullmatch(value)):
        return False
    return any(map(str.isdigit, value)) or (len(value) >= 20 and sum(map(str.isupper, value)) >= 5)


def _is_card(value: str, _match: re.Match[str]) -> bool:
    digits = [int(digit) for digit in reversed(value) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


class _Rule(NamedTuple):
    cues: tuple[str, ...]  # in lower case
    pattern: str  # its group `secret` is what goes
    confirms: Callable[[str, re.Match[str]], bool] | None = None


def _token(cues: str, pattern: str) -> _Rule:
    return _Rule(tuple(cues.split()), rf"{_TOKEN_START}(?P<secret>{pattern})")


_RULES = (
    _Rule(
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{0,40}-----|(?:(?:\s|\\n)*+(?:[\w+/=]{16,}+|[\w-]++: .*+))*+))",
    ),
    _Rule(("sk-",), rf"{_TOKEN_START}(?P<secret>sk-(?:ant-|proj-|or-)[\w-]{{8,}}+)"),
    _Rule(("sk-",), rf"{_TOKEN_START}(?P<secret>sk-[\w-]{{16,}}+)", _is_issued),
    _token("k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)_|whsec_)\w{8,}+"),
    _token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"(?:gh[pousr]_|github_pat_)\w{16,}+"),
    _token("glpat- xox xapp- pypi- tskey- gocspx-", r"(?:glpat|xox[a-z]|xapp|pypi(?=-Ag)|tskey|GOCSPX)-[\w-]{10,}+"),
    _token("akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    _token("aiza ya29.", r"AIza[\w-]{30,}+|ya29\.[\w.-]{20,}+"),
    _token("hf_ npm_ gsk_ r8_ _v1_ shp lin_api_", r"(?:hf|npm|gsk|r8|do[opr]_v1|shp[a-z]{2}|lin_api)_[A-Za-z0-9]{28,}+"),
    _token("xai- pplx- ntn_ sbp_ hvs. dckr_ atatt", r"(?:xai-|pplx-|ntn_|sbp_|hvs\.|dckr_pat_|ATATT)\w{20}[\w=-]*+"),
    _token("sg. age-secret", r"SG\.[\w-]{16,}+\.[\w-]{16,}+|AGE-SECRET-KEY-1\w{20,}+"),
    _token("eyj", r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"),
    _Rule((":aa",), r"(?<!\d)(?P<secret>\d{6,12}:AA[\w-]{30,}+)"),
    _Rule(("hooks",), r"(?:hooks\.slack\.com/\w{1,12}|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{12,}+)"),
    _Rule(("@",), r"://[^\s:/@]{0,100}+:(?!\d{1,5}[/?])(?P<secret>[^\s@]{1,200}+(?:@[^\s@/]{1,100}+(?=@)){0,4})@"),
    _Rule(("@",), r"://(?P<secret>[\w-]{20,200}+)@", _is_issued),
    _Rule(("sig=", "signature="), r"(?i)[?&](?:[\w-]{0,10}signature|sig)=(?P<secret>[\w%+/=-]{16,}+)"),
    _Rule(
        ("authorization",),
        r"""(?i)authorization["']?[ ]?[:=][ ]?["']?(?:bearer|basic|token|bot|apikey)[ ](?P<secret>[\w.~+/=-]{6,}+)""",
        lambda value, _match: not (value.isalpha() and value.islower() and len(value) < 16),
    ),
    _Rule(("bearer ",), r"(?i)bearer (?P<secret>[\w.~+/=-]{8,}+)", _is_issued),
    _Rule(("cookie:",), r"(?i)cookie: ?(?P<secret>[\w.-]{1,60}=[^\n\"']{8,}+)"),
    _Rule(("curl ",), r"""\s(?:-u|--user)[ =]?["']?[^\s:"']{1,100}+:(?!\d+\b)(?P<secret>[^\s"']++)"""),
    _Rule(("mysql", "mariadb"), rf"(?:mysql|mariadb)[^\n]{{0,160}}? -p(?=\S){_VALUE}"),
    _Rule(("sshpass", " login", "redis-cli"), rf"(?:sshpass -p ?| login [^\n]{{0,100}}?-p |redis-cli[^\n]{{0,100}}? -a ){_VALUE}"),
    _Rule(("--",), rf"--(?:[a-z]{{1,20}}-)?(?:password|passwd|pass|token|secret|api-?key) (?!-){_VALUE}",
          lambda value, _match: not _DESCRIPTION.fullmatch(value) and value not in ("flag", "option", "is")),
    _Rule(("password ", "identified by"), rf"(?i)(?:password|identified by) (?P<secret>{_QUOTED})"),
    _Rule(("</",), r"(?i)<(?:password|secret|token|api_?key)>(?P<secret>[^<\n]{1,400}+)</"),
    _Rule(
        _NAME_CUES + _FOREIGN_CUES,
        rf"(?P<name>(?i:{_PASSWORD}|{_KEY}(?:_base)?|secret|token|credentials?|[_.-](?:pass|pwd)|\bpwd)"
        r"|\bPASS(?==)|\bpass(?==)|_KEY(?==)|(?<=[?&])key)(?:_?\d|_(?:PROD|LIVE|DEV|STAGING|TEST))?"
        rf"""\\?["']?\*{{0,2}}[ \t]{{0,8}}(?P<sign>=>|:=|[:=])(?![=:])\*{{0,2}}[ \t]{{0,8}}\\?{_VALUE}""",
        _is_assigned_secret,
    ),
    _Rule(
        ("pass", "pin ", *_FOREIGN_CUES),
        rf"(?:(?i:{_PASSWORD})|\bPIN)(?: (?:for|of|on|to) [^\s]{{1,60}}(?: [^\s]{{1,40}}){{0,3}}?)?"
        rf"(?i:(?:'s| is| was| ist| lautet| es| est| é| will be)(?: now| still| set to| changed to| reset to)?| to):? {_VALUE}",
        _is_spoken_password,
    ),
    _Rule(("password ",), r"(?i)password (?P<secret>[^\s\"'`]++)",
          lambda value, _match: len(value) >= 6 and any(map(str.isdigit, value)) and not _MEASURE.fullmatch(value)),
    _Rule(
        ("token", "key", "secret"),
        rf"(?i)(?:{_KEY}|token|secret|(?<=[mM]y )key)(?: (?:for|of) [^\s]{{1,60}}(?: [^\s]{{1,40}}){{0,3}}?)?"
        rf"(?: is| was| to)(?: now)?:? {_VALUE}",
        _is_issued,
    ),
    _Rule(("密码", "密碼", "パスワード"), r"(?:密[码碼]|パスワード) ?(?:是|为|は|[:：]) ?(?P<secret>[!-~]{4,}+)"),
    _Rule(("card", "visa", "amex"), r"(?<![\w.-])(?P<secret>[3-6]\d{3}(?:[ -]?\d){11,12})(?![\w-])", _is_card),
)  # fmt: skip

_CUES = tuple(dict.fromkeys(cue for rule in _RULES for cue in rule.cues))
_compiled = cache(re.compile)  # on first use: compiling them all would take longer than a quiet night's whole run


def redact(text: str) -> str:
    """The text with each secret replaced by the mark. Redacting twice changes nothing more."""
    cues = set(filter(text.lower().__contains__, _CUES))
    if cues:
        for rule in _RULES:
            if not cues.isdisjoint(rule.cues):
                text = _apply(rule, text)
    return text


def holds_secret(text: str) -> bool:
    return redact(text) != text


def _apply(rule: _Rule, text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        found = match["secret"]
        value = found.lstrip(_OPENERS).rstrip(_CLOSERS + "\\")
        if not value or _STAND_IN.fullmatch(value) or (rule.confirms and not rule.confirms(value, match)):
            return match[0]
        start = match.start("secret") + len(found) - len(found.lstrip(_OPENERS))
        return text[match.start() : start] + REDACTED + text[start + len(value) : match.end()]

    return _compiled(rule.pattern).sub(replace, text)

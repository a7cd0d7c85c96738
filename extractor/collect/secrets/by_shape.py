"""The secrets that need no word for a secret beside them: a vendor's prefix, or a place in an address or a command.

A rule's pattern is tried only where one of its cues begins, and each repetition in it is bounded or possessive.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from extractor.collect.secrets.values import QUOTED, VALUE, Look, Span, is_description, is_variable, look_of
from extractor.core.words import compiled

# Also after an escape that was left in the text (`\n`, `%20`), Markdown's underscore or a diff's minus.
_START_OF_A_WORD = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=(?<![\w-])[_-]))"
_CARD = (
    r"[2-6](?<![\w./=#-].)(?:\d{3}(?P<gap>[ .\u00a0-]?)"
    r"(?:\d{4}(?P=gap)\d{4}(?P=gap)\d{4}|\d{6}(?P=gap)\d{4,5}))(?!\w|[.-]\d)"
)
# Every byte of UTF-8 that may belong to a digit becomes a zero.
_DIGITS_AS_ZEROS = bytes(ord("0") if byte > 127 or chr(byte).isdigit() else byte for byte in range(256))
_ISSUERS = r"4|5[1-5]|2[2-7]|3[04-8]|6[0245]"


class Rule(NamedTuple):
    cues: str  # in lower case, with | between them
    pattern: str  # starts at a cue; its group `secret` is what goes
    confirms: Callable[[str], bool] | None = None


def card_numbers(text: str) -> Iterator[Span]:
    """Known by their length, their issuer's prefix and Luhn's check."""
    if text.encode(errors="replace").translate(_DIGITS_AS_ZEROS).count(b"0000") < 3:  # far quicker than the pattern
        return
    for match in compiled(_CARD).finditer(text):
        digits = [int(digit) for digit in reversed(match[0]) if digit.isdigit()]
        checksum = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
        if checksum % 10 == 0 and re.match(_ISSUERS, match[0]):
            yield match.span()


def _looks_issued(value: str) -> bool:
    return len(value) >= 8 and look_of(value) > Look.ORDINARY


def _looks_made_up(value: str) -> bool:
    """And is neither a commit nor the next flag."""
    return look_of(value) >= Look.MADE_UP and not re.fullmatch(r"[a-f\d.^~]+|-.*", value)


def _is_not_a_description(value: str) -> bool:
    return not is_description(value) and not is_variable(value)


def _is_not_a_word(value: str) -> bool:
    return not (value.isalpha() and value.islower() and len(value) < 16)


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
    # In commands and markup.
    Rule("curl ", r"""curl (?:[^\n]{0,200}? )?(?:-u|--user)[ =]?["']?[^\s:"']{1,100}+:(?P<secret>[^\s"']++)"""),
    Rule("mysql|mariadb", rf"(?:mysql|mariadb)[^\n]{{0,160}}? -p(?=\S){VALUE}"),
    Rule(
        "sshpass|docker login|redis-cli",
        rf"(?:sshpass -p ?|(?:docker[^\n]{{0,100}}? -p|redis[^\n]{{0,100}}? -a) ){VALUE}",
    ),
    Rule(
        "-pass|-token|-secret|-api",
        rf"(?:(?<=-)-(?:pass|token|secret)|-password|-api-?key) (?!-){VALUE}",
        _is_not_a_description,
    ),
    Rule("login ", rf"login (?:[^\n]{{0,200}}? )?-p[ =](?!\d+\s){VALUE}", _is_not_a_description),
    Rule(" -p | -w | -u ", rf" -(?:[pPw] |[uU] [\w.@-]{{1,60}}+[:%]){VALUE}", _looks_made_up),
    Rule(
        "echo |printf ", rf"\w++ (?:-n )?{VALUE} ?\|[^\n]{{0,120}}?(?:passw|token|secret|login|sudo -S)", _looks_issued
    ),
    Rule("identified ", rf"(?i)identified (?:with \w{{1,40}} )?by (?P<secret>{QUOTED})"),
    Rule("<password>|<secret>|<token>|<apikey>", r"<\w++>(?P<secret>[^<\n]{1,400}+)</"),
)

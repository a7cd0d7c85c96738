"""Any text as part of one Markdown line, in which it can start no field, link, image or tag.

Only what would be misread is escaped, so that paths, globs and identifiers can still be found with grep.
"""

import re
import sys
import unicodedata

_UNSAFE = re.compile(
    r"""
      [\[\]|]
    | \\(?![^\W_])                      # before a letter or digit a backslash is plain text, as in C:\Users
    | <(?![ =])
    | &(?=\#?\w{1,32};)
    | [\x00-\x1f\x7f-\xa0\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]
    | \A\s | \s\Z
    """,
    re.VERBOSE,
)
# A backslash before a numbered entity stood before the letter that the entity has replaced.
_ESCAPED = re.compile(r"\\(?!&#\d)([!-/:-@\[-`{-~])|&#([0-9]{1,7});|&(lt|gt|amp);")
_SPELLINGS = {"[": r"\[", "]": r"\]", "|": r"\|", "\\": r"\\", "<": "&lt;", "&": "&amp;"}
_ENTITIES = {"lt": "<", "gt": ">", "amp": "&"}
_STRAY_BYTES = re.compile("[\udc80-\udcff]")
_SURROGATES = re.compile("[\ud800-\udfff]")


def escape(text: str) -> str:
    text = _UNSAFE.sub(lambda match: _SPELLINGS.get(match[0]) or f"&#{ord(match[0])};", text)
    # Lines are read in composed form, which would alter such text.
    return text if unicodedata.is_normalized("NFC", text) else text.encode("ascii", "xmlcharrefreplace").decode()


def unescape(text: str) -> str:
    if "\\" not in text and "&" not in text:
        return text
    return storable(_ESCAPED.sub(_unescaped, text))


def has_stray_bytes(text: str) -> bool:
    """Whether it was decoded from bytes that are not all UTF-8."""
    return not text.isascii() and _STRAY_BYTES.search(text) is not None


def storable(text: str) -> str:
    """Valid Unicode. A byte that was not UTF-8 is read as Windows-1252, which is what such files mostly are."""
    if text.isascii():
        return text
    text = _STRAY_BYTES.sub(lambda match: bytes([ord(match[0]) & 0xFF]).decode("cp1252", "replace"), text)
    return _SURROGATES.sub("\ufffd", text)


def _unescaped(match: re.Match[str]) -> str:
    punctuation, number, name = match.groups()
    if number:
        return chr(int(number)) if int(number) <= sys.maxunicode else match[0]
    return punctuation or _ENTITIES[name]

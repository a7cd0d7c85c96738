"""Any text as part of one Markdown line, in which it can start no field, link, image or tag.

Only what would be misread is escaped, so that paths, globs and identifiers can still be found with grep.
"""

import re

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
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])|&#([0-9]{1,6});|&(lt|gt|amp);")
_SPELLINGS = {"[": r"\[", "]": r"\]", "|": r"\|", "\\": r"\\", "<": "&lt;", "&": "&amp;"}
_ENTITIES = {"lt": "<", "gt": ">", "amp": "&"}
_STRAY_BYTES = re.compile("[\udc80-\udcff]")
_SURROGATES = re.compile("[\ud800-\udfff]")


def escape(text: str) -> str:
    return _UNSAFE.sub(lambda match: _SPELLINGS.get(match[0]) or f"&#{ord(match[0])};", text)


def unescape(text: str) -> str:
    if "\\" not in text and "&" not in text:
        return text
    return storable(_ESCAPED.sub(lambda match: match[1] or _ENTITIES.get(match[3]) or chr(int(match[2])), text))


def storable(text: str) -> str:
    """Valid Unicode. A byte that was not UTF-8 is read as Windows-1252, which is what such files mostly are."""
    if text.isascii():
        return text
    text = _STRAY_BYTES.sub(lambda match: bytes([ord(match[0]) & 0xFF]).decode("cp1252", "replace"), text)
    return _SURROGATES.sub("\ufffd", text)

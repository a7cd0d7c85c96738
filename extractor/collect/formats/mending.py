"""A second try at a line that the strict decoder refused.

Agents cut text in the middle of an emoji, editors save in a Windows code page, crashes leave zeros, and people write
records as the items of an array.
"""

import json

from extractor.collect.skips import BROKEN, OTHER_ENCODING

_AROUND_A_RECORD = "\ufeff\x00\x1a\x1e,[] \t\r\n"  # among them, DOS's end of file and the mark of a JSON sequence
# How a record begins if it was added to a file that is in the other of UTF-8 and UTF-16.
_MISREAD_OPENINGS = (*(b'{"'.decode(order).encode() for order in ("utf-16-le", "utf-16-be")), '{"'.encode("utf-16-le"))


def holds_nothing(line: bytes) -> bool:
    """It is blank, or only the bracket of an array that has a record on each line."""
    return line.strip(b"\x00\x1a \t\r\n") in (b"", b"[", b"]")


def mend(line: bytes) -> bytes | None:
    """The record as clean JSON; None if it is not a JSON object at all."""
    text = decode_leniently(line).strip(_AROUND_A_RECORD)
    if text.endswith("}"):
        text = text[:-1].rstrip(", ") + "}"  # a trailing comma
    try:
        record = json.loads(text, strict=False, parse_constant=lambda _: None)
        return json.dumps(record, ensure_ascii=False).encode(errors="replace") if isinstance(record, dict) else None
    except (ValueError, RecursionError):
        return None


def why_unreadable(line: bytes) -> str:
    """For a line that cannot be mended."""
    if line.lstrip(b"\x00\xfe\xff").startswith(_MISREAD_OPENINGS):
        return OTHER_ENCODING
    may_be_growing = line.lstrip().startswith(b"{") and not line.endswith(b"\n")
    return "unfinished last line" if may_be_growing else BROKEN


def decode_leniently(data: bytes) -> str:
    """As UTF-8, or as Windows-1252 if nothing in it but its ASCII is valid UTF-8."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        is_code_page = data.decode(errors="ignore").isascii()
        return data.decode("cp1252" if is_code_page else "utf-8", errors="replace")

"""Money is a whole number of micro-dollars everywhere but at the edges."""

import re
from decimal import ROUND_CEILING, Decimal

MICROS_PER_DOLLAR = 1_000_000
_MOST_DOLLARS = 10**9  # keeps every sum inside SQLite's integers
_WRITTEN = re.compile(
    r"""\A(?:usd\ ?|us)?\$?\s*+
        (?: (?P<grouped>[1-9]\d{0,2}(?:,\d{3})++\.\d++) | (?P<plain>(?:\d++[.,]?\d*+|[.,]\d++)(?:e[-+]?\d{1,3})?) )
        \s*+(?:usd|us\$|\$)?""",
    re.IGNORECASE | re.VERBOSE,
)
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2},\d{3}")


def read_dollars(value: object) -> Decimal:
    """Read an amount as people write it: 2, 2.5, "$2", "2,00", "2 USD". Raises ValueError."""
    if isinstance(value, bool) or not isinstance(value, int | float | str | Decimal):
        raise ValueError("it must be an amount in dollars, like 2.00")
    dollars = _read_written(value) if isinstance(value, str) else Decimal(str(value))
    if dollars is None or dollars.is_nan() or dollars.is_signed():
        raise ValueError("it must be an amount in dollars, zero or more, like 2.00")
    if dollars > _MOST_DOLLARS:
        raise ValueError(f"it must be an amount in dollars, at most {_MOST_DOLLARS}")
    return dollars


def _read_written(text: str) -> Decimal | None:
    if not (match := _WRITTEN.fullmatch(text.strip())):
        return None
    if match["grouped"]:
        return Decimal(match["grouped"].replace(",", ""))
    if _AMBIGUOUS.fullmatch(match["plain"]):
        raise ValueError("the comma could mark thousands or decimals; write it with a point or without the comma")
    return Decimal(match["plain"].replace(",", "."))


def to_micros(dollars: Decimal) -> int:
    return int((dollars * MICROS_PER_DOLLAR).to_integral_value(ROUND_CEILING))


def to_dollars(micros: int) -> float:
    """For JSON only."""
    return micros / MICROS_PER_DOLLAR


def show(micros: int, places: int = 2) -> str:
    return f"${Decimal(micros) / MICROS_PER_DOLLAR:.{places}f}"

"""Money is a whole number of micro-dollars everywhere but at the edges."""

import re
from decimal import ROUND_CEILING, Decimal

MICROS_PER_DOLLAR = 1_000_000
_MOST_DOLLARS = 10**9  # keeps every sum inside SQLite's integers


def read_dollars(value: object) -> Decimal:
    """Read an amount as people write it: 2, 2.5, "$2", "2,00", "2 USD". Raises ValueError."""
    if isinstance(value, bool) or not isinstance(value, int | float | str | Decimal):
        raise ValueError("it must be an amount in dollars, like 2.00")
    if isinstance(value, str):
        text = re.sub(r"(?i)usd|us\$|\$|\s", "", value)
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise ValueError("the comma could mark thousands or decimals; write it with a point or without the comma")
        text = text.replace(",", ".")
    else:
        text = format(Decimal(str(value)), "f")
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", text) or Decimal(text) > _MOST_DOLLARS:
        raise ValueError("it must be an amount in dollars, zero or more, like 2.00")
    return Decimal(text)


def to_micros(dollars: Decimal) -> int:
    return int((dollars * MICROS_PER_DOLLAR).to_integral_value(ROUND_CEILING))


def to_dollars(micros: int) -> float:
    """For JSON only."""
    return micros / MICROS_PER_DOLLAR


def show(micros: int, places: int = 2) -> str:
    return f"${Decimal(micros) / MICROS_PER_DOLLAR:.{places}f}"

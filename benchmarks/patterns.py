"""Looks for regular expressions of ours that take more than linear time.

python -m benchmarks.patterns

Each compiled pattern in the package is given long repeats of its own literals and of common characters, at two sizes.
Linear work grows as the text does. It exits 1 if any grows much faster.
"""

import ast
import pkgutil
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

import extractor

SMALL, LARGE = 2_000, 16_000  # characters
SUSPECT_GROWTH = 3 * LARGE / SMALL  # quadratic work grows 64 times
WORTH_A_LOOK_SECONDS = 0.02
GIVE_UP_SECONDS = 5
COMMON = [
    *"aA1 \t\n.,-_/:=\"'`<>[](){}|\\#*$@中",
    "a ",
    "1.",
    "1,",
    "1 ",
    "a.",
    "a-",
    "a/",
    "aA",
    "a=",
    "\n ",
    "- ",
    "a\n",
]
_LITERALS = re.compile(r"\\[^A-Za-z0-9]|[A-Za-z<>/=:\"'-]{2,}")
_MOST_LITERALS = 12


def patterns() -> Iterator[tuple[str, re.Pattern[str], str]]:
    """Each with its name, and the slowest way in which the source uses it."""
    modules = [
        import_module(found.name)
        for found in pkgutil.walk_packages(extractor.__path__, "extractor.")
        if not found.name.endswith("__main__")
    ]
    seen = set()
    for module in modules:
        source = Path(str(module.__file__)).read_text(encoding="utf-8")
        for name, pattern, method in (*_compiled(module, source), *_inline(source)):
            if isinstance(pattern.pattern, str) and (pattern, method) not in seen:
                seen.add((pattern, method))
                yield f"{module.__name__}: {name}", pattern, method


def _compiled(module: ModuleType, source: str) -> Iterator[tuple[str, re.Pattern[str], str]]:
    for name, value in vars(module).items():
        uses = set(re.findall(rf"\b{name}\.(\w+)", source))
        anchored = uses and uses <= {"match", "fullmatch", "pattern"}
        method = ("fullmatch" if "fullmatch" in uses else "match") if anchored else "findall"
        yield from ((name, pattern, method) for pattern in _within(value))


def _within(value: object) -> Iterator[re.Pattern[str]]:
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, dict | tuple | list) and len(value) < 500:
        for each in value.values() if isinstance(value, dict) else value:
            yield from _within(each)


def _inline(source: str) -> Iterator[tuple[str, re.Pattern[str], str]]:
    """Calls such as `re.sub("...", ...)`."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(ast.Attribute(ast.Name("re"), method), [ast.Constant(str(text)), _, *_]):
                if method != "compile":
                    yield f"line {node.lineno}", re.compile(text), method if "match" in method else "findall"


def pumps(pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """A start, and what is repeated after it."""
    literals = list(dict.fromkeys(each.removeprefix("\\") for each in _LITERALS.findall(pattern.pattern)))
    literals = literals[:: len(literals) // _MOST_LITERALS + 1]
    yield from (("", unit) for unit in (*COMMON, *literals, *(f"{each} " for each in literals)))
    yield from ((start, unit) for start in (*literals, "a", "1") for unit in " a1\n")


def seconds(use: Callable[[str], object], start: str, unit: str, size: int) -> float:
    text, began = start + unit * (size // len(unit)) + "\x00", time.process_time()
    signal.alarm(GIVE_UP_SECONDS)
    try:
        use(text)
    except TimeoutError:
        return float("inf")
    finally:
        signal.alarm(0)
    return time.process_time() - began


def _time_out(*_: object) -> None:
    raise TimeoutError


def main() -> int:
    signal.signal(signal.SIGALRM, _time_out)
    tried = suspects = 0
    for name, pattern, method in patterns():
        tried += 1
        use = getattr(pattern, method)
        for start, unit in pumps(pattern):
            large = seconds(use, start, unit, LARGE)
            if large > WORTH_A_LOOK_SECONDS and large >= SUSPECT_GROWTH * seconds(use, start, unit, SMALL):
                print(f"{name}: {large:.2f} s for {start!r} and {LARGE:,} characters of {unit!r} ({method})")
                suspects += 1
                break
    print(f"{tried} patterns, {suspects} with more than linear time")
    return 1 if suspects else 0


if __name__ == "__main__":
    sys.exit(main())

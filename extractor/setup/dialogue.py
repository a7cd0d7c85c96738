"""How `init` asks its questions."""

import getpass
import sys
from dataclasses import dataclass

from extractor.core.terminal import printable


@dataclass(frozen=True, slots=True)
class Dialogue:
    """Questions go to stderr. With nobody to ask, each gets its default."""

    live: bool

    def tell(self, text: str) -> None:
        if self.live:
            print(printable(text), file=sys.stderr)

    def confirm(self, question: str, *, default: bool = True) -> bool:
        while True:
            answer = self.ask(f"{question} [{'Y/n' if default else 'y/N'}]").lower()
            if answer in ("", "y", "yes", "n", "no"):
                return answer.startswith("y") if answer else default

    def ask(self, question: str) -> str:
        if not self.live:
            return ""
        print(printable(question), end=" ", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise KeyboardInterrupt  # the end of input is no consent
        return line.strip()

    def ask_secret(self, question: str) -> str:
        try:
            return getpass.getpass(f"{question} ", sys.stderr).strip() if self.live else ""
        except EOFError:
            raise KeyboardInterrupt from None

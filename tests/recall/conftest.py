import pytest


@pytest.fixture
def learn(nights):
    """`learn(line, ...)` makes the workspace's learned.md, under a heading for 2026-04-01."""

    def write(*lines):
        path = nights.root / "memory" / "learned.md"
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(["## Learned — 2026-04-01", *lines, ""]), encoding="utf-8")

    return write

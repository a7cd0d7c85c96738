import re
from dataclasses import fields
from pathlib import Path

import pytest

from extractor.cli.main import COMMANDS
from extractor.core.settings import Settings

ROOT = Path(__file__).parent.parent
README = (ROOT / "README.md").read_text(encoding="utf-8")
PAGES = sorted((ROOT / "docs").glob("*.md"))


def test_the_readme_leads_to_every_command_and_page():
    assert [command for command in COMMANDS if f"`{command}`" not in README] == []
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in README] == []


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert [each.name for each in fields(Settings) if not re.search(rf"`\[?{each.name}\]?`", page)] == []


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_links_between_pages_resolve(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

"""The page in a real browser. A second page holds it in a frame as narrow as a phone, and works it."""

import html
import json
import os
import re
import shutil
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from extractor.core import database, runs
from extractor.core.workspace import Workspace
from extractor.memory.memory import Memory
from tests.memory.support import evidence, fact

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = '</script><img src=x onerror="document.title=1"><!-- {{ 7*7 }} &amp;' + "w" * 200
DRIVER = """<iframe src="metrics.html" width="340" height="600" onload="work(this.contentDocument)"></iframe><pre></pre>
<script>
function work(page) {
  const one = (selector) => page.querySelector(selector), seen = {};
  const set = (field, value, event) => { one(field).value = value; one(field).dispatchEvent(new Event(event)); };
  const look = (name) => seen[name] = one("#count").textContent;
  look("at first"); one("#more").click(); look("after more");
  set("#view", "cited", "change"); look("cited"); set("#view", "all", "change");
  set("#search", "7013 SERVICE", "input"); look("two words");
  set("#search", "cafe onerror", "input"); look("word of a quote");
  seen.closed = !one("blockquote").checkVisibility();
  one("#facts summary").click();
  seen.open = one("blockquote").checkVisibility();
  seen.texts = [one("#facts summary bdi").textContent, one("blockquote bdi").textContent];
  seen.images = page.images.length;
  seen.overflow = page.documentElement.scrollWidth - page.documentElement.clientWidth;
  seen.background = page.defaultView.getComputedStyle(page.body).backgroundColor;
  document.querySelector("pre").textContent = JSON.stringify(seen);
}
</script>"""


@pytest.fixture
def page(nights):
    workspace, path = Workspace.open(nights.root), nights.root / "metrics.html"
    with closing(database.connect(workspace)) as db, Memory(workspace, db).change(runs.start(db, "extract")) as editor:
        for each in (fact(f"service {n}/listens on/port {7000 + n}", line=n) for n in range(1, 60)):
            editor.add(each, evidence(each))
        marked_up = replace(fact("the café/shows/it", line=60), object=MARKUP)
        editor.add(marked_up, [replace(evidence(marked_up)[0], quote=f"I typed {MARKUP}")])
    assert nights.json("metrics", "--html", path)["html"] == str(path)
    return path


def test_the_page_is_one_private_file_with_every_chart(page):
    text = page.read_text()
    assert not re.search(r"https?:|<link|<img|url\(|@import", text)
    assert re.findall(r"<h2>(.+)</h2>", text)[5:10] == [
        *("Spend against the cap", "Facts by day", "Confidence", "Citations by week", "Rejections by gate"),
    ]
    assert os.name == "nt" or page.stat().st_mode & 0o777 == 0o600


def test_an_empty_workspace_has_a_page_too(nights):
    assert nights.run("metrics", "--html", nights.root / "new" / "page.html").code == 0
    assert "Too early to tell" in (nights.root / "new" / "page.html").read_text()


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")
@pytest.mark.parametrize(("scheme", "background"), [(1, "rgb(245, 246, 248)"), (0, "rgb(17, 19, 25)")])
@pytest.mark.slow
def test_in_a_browser_facts_are_found_and_opened_and_markup_stays_text(page, scheme, background):
    driver = page.with_name("driver.html")
    driver.write_text(DRIVER)
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    flags += ["--no-first-run", "--allow-file-access-from-files", f"--user-data-dir={page.parent / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += [f"--blink-settings=preferredColorScheme={scheme}", "--dump-dom"]
    dom = subprocess.run([CHROMIUM, *flags, driver.as_uri()], capture_output=True, check=True, timeout=120).stdout
    assert json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", dom.decode())[1])) == {
        "at first": "Showing 25 of 60",
        "after more": "Showing 50 of 60",
        "cited": "No fact matches.",
        "two words": "Showing 1 of 1",
        "word of a quote": "Showing 1 of 1",
        "closed": True,
        "open": True,
        "texts": [f"the café shows {MARKUP}", f"I typed {MARKUP}"],
        "images": 0,
        "overflow": 0,
        "background": background,
    }

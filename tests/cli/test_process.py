"""Real processes, with streams that cannot be written and Ctrl-C at awkward moments."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import run, spawn
from tests.support.nights import DAY, told

needs_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
INTERRUPTED = "Interrupted. Finished work is kept; run it again to go on."
PRESSING = """
import os, signal, sys, time
from extractor.cli.main import main

def press():
    os.kill(os.getpid(), signal.SIGINT)

def twice():
    try:
        press()
    finally:
        press()

def wrapped():
    try:
        press()
    except KeyboardInterrupt as error:
        raise ImportError("initialization failed") from error

def in_a_finalizer():
    type("Dying", (), {"__del__": lambda self: press()})()
    time.sleep(60)

def impatiently():
    try:
        press()
    finally:
        while True:
            time.sleep(0.1)
            press()

how, when = globals()[sys.argv.pop(1)], [sys.argv.pop(1)]
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, details: event == "import" and details[0] in when and when.pop() and how())
main()
"""


@pytest.fixture(autouse=True)
def buffered(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)


def shell(nights, line):
    command = ["sh", "-c", f'exec "$0" -m extractor {line}', sys.executable]
    return subprocess.run(command, cwd=nights.root, capture_output=True, text=True)


def pressing(how, importing):
    command = [sys.executable, "-c", PRESSING, how, importing, "budget", "--format", "json"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("redirection", ["<&- >&- 2>&-", "2>&-", pytest.param("2>/dev/full", marks=needs_dev_full)])
def test_the_work_is_done_though_nothing_can_be_said(nights, redirection):
    path = nights.talk("s1", told("wiki", 7001))
    path.write_text(path.read_text() + "{a broken line, which is warned of\n")

    assert shell(nights, f"collect --date {DAY} {redirection}").returncode == 0
    assert "port 7001" in (nights.root / f"memory/.dreams/extraction-input/{DAY}.txt").read_text()


@needs_dev_full
@pytest.mark.parametrize(("cap", "code"), [(2, 1), (0, 3)])
def test_a_result_that_cannot_be_written_is_an_error(nights, cap, code):
    nights.configure(f"daily_budget_usd = {cap}", 'model = "claude-sonnet-5-6"')
    result = shell(nights, "budget --check >/dev/full")
    assert (result.returncode, result.stderr) == (
        code,
        "error: The command ran, but its output cannot be written: No space left on device. Send it elsewhere.\n",
    )


def test_a_reader_that_has_left_does_not_change_the_exit_code(nights):
    nights.configure("daily_budget_usd = 0", 'model = "claude-sonnet-5-6"')
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe:
        command = [sys.executable, "-m", "extractor", "budget", "--check"]
        result = subprocess.run(command, cwd=nights.root, stdout=pipe, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (3, b"")


@pytest.mark.parametrize(
    ("how", "importing"),
    [("press", "typing"), *((how, "extractor.budget.ledger") for how in ("twice", "wrapped", "in_a_finalizer"))],
)
def test_ctrl_c_gives_a_message_and_the_json(how, importing):
    result = pressing(how, importing)
    assert (result.returncode, result.stderr) == (130, f"error: {INTERRUPTED}\n")
    assert json.loads(result.stdout)["errors"] == [INTERRUPTED]


def test_a_later_ctrl_c_ends_a_command_that_does_not_stop():
    result = pressing("impatiently", "extractor.budget.ledger")
    assert (result.returncode, result.stderr) == (130, "")


def test_a_flag_before_the_command_is_explained(nights):
    result = shell(nights, "--workspace . budget")
    assert (result.returncode, result.stderr) == (
        2,
        "error: The command's name comes first, as in `extractor status --workspace DIR --format json`.\n",
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [('budget --workspace "$UNSET"', "--workspace is empty"), (f"budget --date {DAY}", "--date go with --log")],
)
def test_a_flag_that_would_do_nothing_is_refused(nights, line, words):
    result = shell(nights, line)
    assert (result.returncode, words in result.stderr) == (2, True)


def test_a_deleted_current_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    result = run("budget")
    assert result.code == 2
    assert result.err == "error: The current folder has been deleted. Change to another, or give --workspace.\n"


@pytest.mark.parametrize("encoding", ["ascii", "shift_jis"])
def test_redirected_output_is_utf_8_in_any_locale(nights, monkeypatch, encoding):
    monkeypatch.setenv("PYTHONIOENCODING", encoding)
    (nights.root / "memory").mkdir()
    (nights.root / "memory/learned.md").write_text("## Learned — 2026-04-14\n- Zoë 在杭州\n", encoding="utf-8")
    assert "Zoë 在杭州" in spawn("brief", "--workspace", nights.root, encoding="utf-8").communicate()[0]

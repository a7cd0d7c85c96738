import pytest

from extractor.core.workspace import Workspace
from extractor.jobs.same_day import read_finished_sessions
from tests.support.judge import judging
from tests.support.nights import DAY, Nights, port_facts, told

NEXT_NIGHT = "2026-04-15T03:03:00Z"
HOUR = 3600


@pytest.fixture(autouse=True)
def sent(port_model, model_judge, set_time):
    """The size of each request. It is half an hour after the talks."""
    set_time(f"{DAY}T09:30:00Z")
    port_model.script = judging(port_facts)
    return lambda: sum(len(str(request.body)) for request in port_model.requests)


def end(nights, *sessions, idle=HOUR):
    return read_finished_sessions(Workspace.open(nights.root), idle, sessions)


def test_a_session_that_has_ended_is_read_and_one_that_goes_on_is_not(nights):
    path = nights.talk("s1", told("wiki", 7001))
    nights.talk("s2", told("mailer", 7002))

    end(nights, str(path))
    assert nights.ports == [7001]


def test_quiet_sessions_are_read_and_the_night_pays_nothing_for_them(nights, sent, set_time):
    nights.talk("s1", told("wiki", 7001))
    end(nights, idle=600)
    paid = sent()

    assert end(nights, "s1") is None
    set_time(NEXT_NIGHT)
    assert nights.json("extract")["outcome"] == "nothing-new"
    assert (nights.ports, sent()) == ([7001], paid)


@pytest.mark.parametrize(("sessions", "filler", "fewest_readings"), [(25, 10, 1), (30, 70, 4)])
def test_small_sessions_cost_little_more_than_one_night(
    nights, tmp_path, sent, set_time, sessions, filler, fewest_readings
):
    at_night, readings = Nights(tmp_path / "at-night"), 0
    for number in range(sessions):
        chatter = " ".join(f"Step {number}.{step} of the build went as it was planned." for step in range(filler))
        for each in (nights, at_night):
            each.talk(f"s{number:02}", [*told(f"service{number}", 7000 + number), f"assistant: {chatter}"])
        readings += bool(end(nights, f"s{number:02}"))
    set_time(NEXT_NIGHT)
    nights.run("extract")
    by_day = sent()
    at_night.run("extract")

    assert readings >= fewest_readings and nights.ports == at_night.ports and len(nights.ports) == sessions
    assert by_day <= 1.3 * (sent() - by_day)


@pytest.mark.parametrize("setting", ["same_day = false", "daily_budget_usd = 0"])
def test_the_setting_and_the_cap_hold(nights, sent, setting):
    nights.configure(setting)
    nights.talk("s1", told("wiki", 7001))
    end(nights, "s1")
    assert (nights.ports, sent()) == ([], 0)


def test_a_hook_downloads_no_model(nights, monkeypatch, tmp_path):
    monkeypatch.setenv("EXTRACTOR_CACHE_DIR", str(tmp_path / "cache"))
    nights.configure('model = "local"')
    nights.talk("s1", told("wiki", 7001))
    assert end(nights, "s1") is None and not (tmp_path / "cache").exists()


def test_nor_does_it_download_the_local_judge(nights, monkeypatch, tmp_path, sent):
    monkeypatch.setenv("EXTRACTOR_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("EXTRACTOR_SMALL_MODELS", "true")
    nights.configure('judge = "local"')
    nights.talk("s1", told("wiki", 7001))
    assert (end(nights, "s1"), sent(), (tmp_path / "cache").exists()) == (None, 0, False)

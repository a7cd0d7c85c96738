from datetime import date

import pytest

from extractor.core.records import Fact
from extractor.jobs.forget.traces import Traces


def stating(statement):
    return Fact("id", *statement.split("/"), date(2026, 4, 14), date(2026, 4, 14), 0.9, "s1:2")


@pytest.mark.parametrize(
    ("statement", "text", "found"),
    [
        ("Dana/lives at/41 Quillfeather Lane, Leeds", "the flat on QUILLFEATHER  LANE", True),
        ("Dana/lives at/41 Quillfeather Lane, Leeds", "Dana likes the lane behind the park", False),
        ("Dana/is reached at/dana.k@example.org", "mail <dana.k@example.org>.", True),
        ("the office/has the number/+44 113 496 0000", "call +44 113 496 0000", True),
        ("the account/is/DE89370400440532013000", "pay DE89370400440532013000 today", True),
        ("staging API/listens on/port 8080", "Port 8080 is the staging API's.", True),
        ("staging API/listens on/port 8080", "The staging API listens on port 80801.", False),
        ("staging API/listens on/port 8080", "Grafana listens on port 8080.", False),
        ("staging API/listens on/port 8080", "The staging API is slow.\nGrafana has port 8080.", False),
        ("billing/runs on/PostgreSQL 16", "Analytics runs on PostgreSQL 16.", False),
        ("the release/is due/2026-05-01", "Rent is due 2026-05-01.", False),
        ("田中/の住所は/東京都港区芝公園", "荷物は東京都港区芝公園に送って", True),
        ("田中/の住所は/東京都港区芝公園", "東京は晴れです", False),
        ("Zoë/lives at/Große Bleiche 12", "ZOE\u0308 wohnt: GROSSE BLEICHE 12", True),
        ("the spare key is under the pot//", "- the spare key is under the pot", True),
    ],
)
def test_which_text_holds_a_fact(statement, text, found):
    assert Traces([stating(statement)]).are_in(text) is found


def test_a_name_that_another_fact_has_gives_nothing_away():
    forgotten, text = [stating("billing/deploys with/GitHub Actions")], "GitHub Actions is slow today"
    assert Traces(forgotten).are_in(text)
    assert not Traces(forgotten, [stating("docs/build on/GitHub Actions")]).are_in(text)


def test_json_escapes_hide_nothing():
    assert Traces([stating("Zoë/lives at/Große Bleiche")]).are_in('{"a": "at\\nGro\\u00dfe Bleiche"}')

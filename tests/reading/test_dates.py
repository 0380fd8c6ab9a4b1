"""Dates in words."""

from datetime import UTC, date, datetime
from unittest import mock

import pytest

from support.scripted import Scripted
from vibemem.base import dates
from vibemem_providers import Message

DAYS = ["2025-03-20", "2025-12-31", "2026-01-31", "2026-02-01", *(f"2026-03-{day:02}" for day in (1, 2, 4, 8, 9, 11))]


class Wednesday(date):
    @classmethod
    def today(cls):
        return date(2026, 3, 11)


@pytest.fixture(autouse=True)
def a_session_a_day(home, monkeypatch):
    agent = Scripted(home, monkeypatch)
    for day in DAYS:
        noon = int(datetime.fromisoformat(f"{day}T12:00").replace(tzinfo=UTC).timestamp() * 1000)
        agent.logs[day] = [Message(day, "1", "user", "Prune the quince", noon)]
    with mock.patch.object(dates, "date", Wednesday):
        yield


def days(sessions):
    return sorted(each["session"].removeprefix("scripted:") for each in sessions)


def test_words_name_the_latest_whole_period(home):
    for words, (first, last) in {
        "monday": ("2026-03-09", "2026-03-09"),
        "Wednesday": ("2026-03-11", "2026-03-11"),
        "last wednesday": ("2026-03-04", "2026-03-04"),
        "this week": ("2026-03-09", "2026-03-11"),
        "last  week": ("2026-03-02", "2026-03-08"),
        "last month": ("2026-02-01", "2026-02-28"),
        "last year": ("2025-01-01", "2025-12-31"),
        "march": ("2026-03-01", "2026-03-31"),
        "last march": ("2025-03-01", "2025-03-31"),
        "dec": ("2025-12-01", "2025-12-31"),
        "20 March": ("2025-03-20", "2025-03-20"),
        "March 4th, 2026": ("2026-03-04", "2026-03-04"),
        "3 days ago": ("2026-03-08", "2026-03-08"),
        "a week ago": ("2026-03-04", "2026-03-04"),
    }.items():
        found = home.json("sessions", "--since", words, "--until", words)["sessions"]
        assert days(found) == [day for day in DAYS if first <= day <= last], words


@pytest.mark.parametrize("since", ["since:last-week", 'since:"last week"'])
def test_a_query_takes_them_too(home, since):
    assert days(home.json("search", f"quince {since} until:sunday")["hits"]) == DAYS[5:8]


def test_vague_words_are_refused(home):
    for words in ("early march", "few days ago", "weeks ago", "31 june", "next week", "ago", "9999999999 days ago"):
        outcome = home.run("sessions", "--until", words)
        assert (outcome.status, "is not a date" in outcome.err) == (2, True), words
    assert "minutes or months" in home.run("sessions", "--until", "3m ago").err
    assert home.run("sessions", "--until", "2 hours ago").status == 0

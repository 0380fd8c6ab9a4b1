"""vibemem usage, and the tokens in stats."""

import os
from datetime import datetime

import pytest
from genai_prices import Usage, calc_price

from support.scripted import Scripted
from support.systems import WINDOWS, open_terminal, read_time_zone
from vibemem_providers import Message, Request, SessionInfo
from vibemem_providers import Usage as Totals

SONNET = "claude-sonnet-4-5-20250929"
MILLION = 1_000_000


def at(moment):
    return int(datetime.fromisoformat(f"{moment}Z").timestamp() * 1000)


NOON = at("2026-03-04T12:00")


@pytest.fixture
def agent(home, monkeypatch):
    return Scripted(home, monkeypatch)


def spend(agent, *requests, session="one", **facts):
    """Each request is its time, its model and its tokens."""
    events = [SessionInfo(session, **facts), Message(session, "first", "user", f"Prune {session}", NOON)]
    for when, model, tokens in requests:
        events.append(
            Request(session, f"{session} {len(agent.logs.get(session, ()))} {len(events)}", when, model, **tokens)
        )
    agent.say(*events)


def column(home, name, *flags):
    return {row["key"]: row[name] for row in home.json("usage", *flags)["rows"]}


@pytest.mark.skipif(WINDOWS, reason="needs the rules of POSIX in TZ")
def test_days_are_local_and_follow_daylight_saving(home, agent):
    moments = ("2026-03-08T04:59", "2026-03-08T05:00", "2026-03-09T03:59", "2026-03-09T04:00", "2026-04-01T03:59")
    spend(agent, *((at(moment), SONNET, {"input": 10**power}) for power, moment in enumerate(moments)))
    home.env["TZ"] = os.environ["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
    read_time_zone()

    days = {"2026-03-07": 1, "2026-03-08": 110, "2026-03-09": 1000, "2026-03-31": 10_000}
    assert list(column(home, "input_tokens").items()) == list(days.items())
    assert column(home, "tokens", "--by", "week") == {"2026-03-02": 111, "2026-03-09": 1000, "2026-03-30": 10_000}
    assert column(home, "tokens", "--by", "month") == {"2026-03": 11_111}
    for day, tokens in days.items():
        assert column(home, "tokens", "--since", day, "--until", day) == {day: tokens}
        assert home.json("stats", "--since", day, "--until", day)["input_tokens"] == tokens


def test_branches_and_models_are_each_requests_own(home, agent):
    spend(agent, (NOON, SONNET, {"input": 1}), branch="main")
    spend(agent, (NOON, SONNET, {"input": 20}), (NOON, "gpt-5", {"input": 300}), branch="fix")

    assert column(home, "tokens", "--by", "branch") == {"main": 1, "fix": 320}
    assert column(home, "tokens", "--by", "model", "--branch", "main") == {SONNET: 1}
    assert column(home, "tokens", "--by", "branch", "--model", "sonnet") == {"main": 1, "fix": 20}
    assert home.json("stats", "--branch", "fix")["input_tokens"] == 320


@pytest.mark.parametrize("model", [SONNET, "claude-opus-4-6", "gpt-5.4", "gemini-2.5-pro", "o3", "deepseek-chat"])
def test_the_cost_is_the_lists_for_each_request(home, agent, model):
    """Around changes of price, off-peak hours and the thresholds of long contexts."""
    moments = ("2025-06-09T23:59", "2025-06-10T00:00", "2025-06-10T00:30", "2025-06-10T16:30", "2026-03-13T00:00")
    requests, expected = [], 0
    for moment in moments:
        for size in (90_000, 90_000, 90_000, 200_000, 200_001, 300_000):
            tokens = {
                "input": size - 7000,
                "output": 500,
                "cache_read": 4000,
                "cache_write": 3000,
                "cache_write_1h": 900,
            }
            requests.append((at(moment), model, tokens))
            whole = Usage(**{f"{kind}_tokens": count for kind, count in {**tokens, "input": size}.items()})
            expected += calc_price(whole, model, genai_request_timestamp=datetime.fromisoformat(moment)).total_price
    spend(agent, *requests)

    for cache in ("empty", "filled", "damaged"):
        assert home.json("usage")["total"]["cost"] == pytest.approx(float(expected)), cache
        if cache == "filled":
            [file] = home.path.rglob("prices.json")
            assert model not in file.read_text()
            file.write_text("[1")


def test_an_unknown_model_is_not_priced_as_its_neighbour(home, agent):
    known = [SONNET, "claude-sonnet-4.5", "anthropic/claude-sonnet-4-5", "claude-sonnet-4-5[1m]"]
    unknown = ["claude-opus-4-10", "claude-sonnet-4-5-turbo", "gemini-2.5-pro-max", "my-gpt-5", "ollama/gpt-5", None]
    spend(agent, *((NOON, model, {"output": MILLION}) for model in known + unknown))

    usage = home.json("usage", "--by", "model")

    unpriced = [model or "unknown" for model in unknown]
    assert {row["key"]: row["cost"] for row in usage["rows"]} == dict.fromkeys(known, 15) | dict.fromkeys(unpriced)
    assert (usage["unpriced"], usage["total"]["cost"], usage["total"]["unpriced_tokens"]) == (unpriced, 60, 6 * MILLION)
    _, out, err = home.run("usage")
    assert "$60.00+" in out and "my-gpt-5" in err and "not what a subscription bills" in err


def test_the_config_sets_a_price(home, agent):
    tokens = {"input": MILLION, "output": MILLION, "cache_read": MILLION, "cache_write": MILLION}
    spend(agent, (NOON, "Local-1.5", tokens), (NOON, SONNET, tokens), cwd="/srv/orchard")
    prices = f"[prices.local-1.5]\ninput = 1\noutput = 20\ncache_read = 0.5\n[prices.{SONNET}]\ninput = 0\noutput = 0\n"
    home.configure(prices)
    assert column(home, "cost", "--by", "model") == {"Local-1.5": 22.5, SONNET: 0}

    home.configure(prices + 'exclude = ["orchard"]')
    assert home.run("usage").status == 1
    for wrong, remedy in (("input = 1", "need both"), ('input = "$3"', "a number"), ("input = -1", "a number")):
        home.configure(f"[prices.local]\n{wrong}")
        assert remedy in home.run("usage").err


def test_totals_alone_get_no_price_and_no_guessed_day(home, agent):
    for session, last, tokens in (("brief", NOON + 1000, 7), ("long", at("2026-03-06T12:00"), 500)):
        spend(agent, session=session, model=SONNET, usage=Totals(input=tokens), updated=last)
    spend(agent, session="silent")

    usage = home.json("usage")

    assert {row["key"]: row["tokens"] for row in usage["rows"]} == {"2026-03-04": 7, "unknown": 500}
    assert (usage["total"]["cost"], usage["unpriced"]) == (None, [])
    assert "507 tokens of 2 sessions are known only as totals" in usage["notices"][0]
    assert usage["notices"][1] == "No tokens are recorded for 1 session."
    assert column(home, "tokens", "--by", "week") == {"2026-03-02": 507}
    assert "500 tokens of 1 session are left out" in home.run("usage", "--since", "2026-03-05").err
    assert home.json("stats", "--until", "2026-03-05")["input_tokens"] == 7


def test_subagents_count_for_their_session_and_forks_once(home, agent):
    spend(agent, (NOON, SONNET, {"input": 1}), cwd="/srv/a/api")
    spend(agent, (NOON, SONNET, {"input": 20}), session="sub", parent="one", cwd="/srv/a/api")
    spend(agent, (NOON, SONNET, {"input": 300}), session="twig", copied_from="one", cwd="/srv/b/api")
    agent.say(agent.logs["one"][-1]._replace(session="twig"))

    assert column(home, "tokens", "--by", "session") == {"scripted:one": 21, "scripted:twig": 300}
    assert column(home, "tokens", "--by", "provider") == {"scripted": 321}
    rows = home.json("usage", "--by", "project")["rows"]
    assert [(row["key"], row["detail"]) for row in rows] == [("api", "/srv/b/api"), ("api", "/srv/a/api")]

    home.run("delete", "scripted:one", "--yes")
    assert column(home, "tokens", "--by", "session") == {"scripted:twig": 301}


def test_only_a_terminal_gets_bars(home, agent):
    spend(agent, (NOON, SONNET, {"output": MILLION}), (at("2026-03-05T12:00"), SONNET, {"output": MILLION // 2}))
    screen, terminal = open_terminal()

    home.spawn("usage", stdout=terminal, env={**home.env, "COLUMNS": "120", "NO_COLOR": "1"}).communicate()

    lines = os.read(screen, 10_000).decode().splitlines()
    os.close(screen), os.close(terminal)
    assert [line.count("█") for line in lines] == [0, 40, 20, 0]
    assert "█" not in home.run("usage").out

"""pi's logs."""

import json

from support.adapters import messages_of
from support.shown import endings, talk, tokens
from vibemem_providers import Edit, WholeFile
from vibemem_providers.pi import Pi

SESSION = "pi:00000000-0000-4000-8000-000000000901"


def test_a_session_with_an_abandoned_branch(home):
    home.install("pi/current")

    shown = home.everything()[SESSION]

    assert talk(shown) == [
        ("user", "Sow deeper"),
        ("thinking", "One line sets it."),
        ("assistant", "Reading it."),
        ("user", "Try the hoe"),
        ("assistant", "Hoed."),
        ("summary", "The hoe was tried."),
        ("user", "/skill:rake the north bed"),
    ]
    assert [each.text for each in shown.messages if each.rewound] == ["Try the hoe", "Hoed."]
    assert endings(shown) == [
        ("read", "ok", None),
        ("edit", "ok", None),
        ("bash", "failed", 1),
        ("bash", "cancelled", None),
    ]
    assert (shown.session.title, shown.session.model, tokens(shown)) == ("Deeper sowing", "gpt-5", (120, 40, 80))
    messages = messages_of(home, Pi())
    assert [edit for each in messages for edit in each.edits] == [
        Edit("sow.py", old="1", new="2"),
        Edit("sow.py", diff="@@ -1 +1 @@\n-depth = 1\n+depth = 2\n"),
    ]
    assert [each.whole_file for each in messages if each.whole_file] == [WholeFile("", final_newline=False)]


def test_a_fork_in_a_folder_of_the_users_choice_is_found_and_counted_once(home):
    home.install("pi/current")
    [log] = home.path.rglob("*.jsonl")
    fork = log.read_text().replace('901", ', f'999", "parentSession": "{log}", ', 1)
    home.write(f"kept/{log.name.replace('901', '999')}", fork)
    home.env["PI_CODING_AGENT_SESSION_DIR"] = str(home.path / "kept")

    assert len(home.everything()) == 2
    assert (len(home.found("hoed")), home.json("stats")["output_tokens"]) == (1, 40)


def test_arguments_of_any_depth_cost_nothing_else(home):
    home.install("pi/current")
    [log] = home.path.rglob("*.jsonl")
    log.write_text(log.read_text().replace('"pytest"', "[" * 1010 + "]" * 1010))

    assert home.json("reindex")["problems"] == []
    assert home.found("north bed") == [SESSION]


def test_an_id_that_the_person_chose_in_two_projects_is_two_sessions(home):
    for project, hour in (("kiln", "09"), ("loom", "10")):
        header = {"type": "session", "id": "main", "timestamp": f"2026-05-04T{hour}:00:00.000Z"}
        prompt = {"type": "message", "message": {"role": "user", "content": f"Mend the {project}"}}
        name = f".pi/agent/sessions/--{project}--/2026-05-04T{hour}-00-00-000Z_main.jsonl"
        home.write(name, f"{json.dumps(header)}\n{json.dumps(prompt)}\n")

    assert sorted(map(talk, home.everything().values())) == [[("user", "Mend the kiln")], [("user", "Mend the loom")]]

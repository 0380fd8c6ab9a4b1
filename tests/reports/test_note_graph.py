"""vibemem note graph"""

import re

import pytest


def add(home, **texts):
    with home.open() as memory:
        return {slug: memory.notes.add(text, slug=slug).id for slug, text in texts.items()}


def shape(out):
    """Without the text that follows each slug."""
    return [re.sub(r"(?<=[\w\]])  .*", "", line) for line in out.splitlines()]


@pytest.fixture
def ids(home):
    return add(
        home,
        top="See [[left]] and [[right|this]]",
        left="On to [[shared]]",
        right="Also [[shared]] and [[Never Written]]",
        shared="Back to [[left#part]]",
        hen="Lays an [[egg]]",
        egg="Hatches a [[hen]]",
        alone="Only `[[code]]` here",
    )


def test_the_tree_has_cycles_missing_targets_and_unlinked_notes(home, ids):
    assert shape(home.run("note", "graph").out) == [
        "top",
        "├→ left",
        "│  └→ shared",
        "│     └→ left (cycle)",
        "└→ right",
        "   ├→ [[never-written]] (missing)",
        "   └→ shared (see above)",
        "egg",
        "└→ hen",
        "   └→ egg (cycle)",
        "",
        "1 unlinked note",
        "  alone",
    ]


def test_an_id_gives_what_it_leads_to_and_what_leads_to_it(home, ids):
    assert shape(home.run("note", "graph", "right").out) == [
        "right",
        "├→ [[never-written]] (missing)",
        "└→ shared",
        "   └→ left",
        "      └→ shared (cycle)",
        "",
        "Linked from",
        "right",
        "└← top",
    ]
    assert shape(home.run("note", "graph", "alone").out) == ["alone"]


def test_json(home, ids):
    graph = home.json("note graph")

    assert graph == home.json("note graph", "--format", "json")
    assert [note["slug"] for note in graph["notes"]] == sorted(ids)
    assert (graph["center"], graph["unlinked"], len(graph["links"])) == (None, [ids["alone"]], 8)
    assert {"source": ids["right"], "target": None, "name": "never-written"} in graph["links"]


def test_links_survive_a_rename_and_an_archiving_but_not_a_delete(home):
    add(home, source="[[old]] [[new]] [[shelved]] [[deleted]]", old="One", shelved="Two", deleted="Three")
    home.run("note", "edit", "old", "--slug", "new")
    home.run("note", "archive", "shelved")
    home.run("note", "delete", "deleted")

    assert shape(home.run("note", "graph").out) == [
        "source",
        "├→ [[deleted]] (missing)",
        "├→ new",
        "└→ shelved [archived]",
    ]


def test_a_long_chain_starts_again_at_the_margin(home):
    add(home, **{f"step{number}": f"Then [[step{number + 1}]]" for number in range(20)})

    lines = shape(home.run("note", "graph", "step0").out)

    assert [line for line in lines if line.startswith("step")] == ["step0", "step8", "step16"]
    assert lines[-1].endswith("[[step20]] (missing)")


def test_a_mermaid_label_is_only_text(home):
    add(home, end='"] --> x\nclick n1 "https://example.com" [[a"; <b>%%{init}`की]] [[end]]')

    assert home.run("note", "graph", "--format", "mermaid").out.splitlines() == [
        "flowchart LR",
        '    n1["end"]',
        '    m1(["a-b-init-क#2368; (missing)"])',
        "    n1 -.-> m1",
        "    n1 --> n1",
    ]


@pytest.mark.parametrize(
    ("arguments", "told"),
    [(["nothing"], "no note 'nothing'"), (["--json", "--format", "mermaid"], "either"), (["x", "--all"], "either")],
)
def test_mistakes_are_explained(home, arguments, told):
    outcome = home.run("note", "graph", *arguments)

    assert outcome.status == 2
    assert told in outcome.err

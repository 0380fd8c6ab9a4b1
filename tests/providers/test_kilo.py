from support.databases import install_with_databases
from support.shown import said, tokens

TASK = "kilo:aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa"


def test_both_of_its_forms_are_read(home):
    install_with_databases(home, "kilo/both")
    sessions = home.everything()

    assert {id: said(shown) for id, shown in sessions.items()} == {
        "kilo:ses_kiln": [("user", "Why does the glaze crack?"), ("assistant", "It cools too fast.")],
        TASK: [("user", "List the firing logs"), ("assistant", "There is one.")],
    }
    assert {shown.session.cwd for shown in sessions.values()} == {"/home/dev/code/kiln"}
    assert tokens(sessions["kilo:ses_kiln"]) == (100, 20, 40)

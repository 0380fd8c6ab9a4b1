"""Correcting from the index's own vocabulary."""

import pytest

from support.transcripts import Chat


@pytest.mark.parametrize(
    ("typed", "word"),
    [
        ("kuberntes", "kubernetes"),
        ("ukbernetes", "kubernetes"),
        ("cubernetes", "kubernetes"),
        ("kubrenetis", "kubernetes"),
        ("configuraton", "configuration"),
        ("authetnicaton", "authentication"),
        ("reids", "redis"),
        ("dokcer", "docker"),
        ("dockr", "docker"),
    ],
)
def test_an_unknown_word_is_corrected_and_the_answer_says_so(home, say, marked, typed, word):
    say("The Kubernetes configuration for authentication", "Use redis in docker")
    results = home.json("search", typed)
    assert (results["match"], results["corrections"]) == ("corrected", {typed: word})
    assert [piece.lower() for piece in marked(typed)] == [word]


def test_the_word_that_was_meant_may_be_another_form_of_the_one_in_the_text(home, say):
    say("Configure it")
    assert home.json("search", "configuraton")["corrections"] == {"configuraton": "configure"}


def test_the_text_output_names_the_correction(home):
    Chat(home).user("Look").shell("ls", "kubernetes")
    outcome = home.run("search", "kuberntes")
    assert "[corrected]" in outcome.out
    assert "'kubernetes' was searched for" in outcome.err


@pytest.mark.parametrize(
    "arguments",
    [
        ['"kuberntes"'],
        ["kuberntes", "--strict"],
        ["kuberntes OR zebra"],
        ["kuberntes*"],
        ["cart"],
        ["recipe"],
        ["node17"],
    ],
)
def test_exact_queries_short_words_and_numbers_are_left_alone(home, say, arguments):
    say("Kubernetes card recap node18")
    assert home.run("search", *arguments).status == 1


def test_a_word_that_a_filter_hides_is_not_a_slip(home, say):
    say("A string", cwd="/home/dev/one"), say("A strong", cwd="/home/dev/two")
    results = home.json("search", "string", "--project", "two")
    assert (results["hits"], results["corrections"]) == ([], {})


def test_a_deleted_sessions_words_are_never_suggested(home, say):
    session, _ = say("The codename is zanzibar"), say("Other things")
    home.run("reindex")
    home.run("delete", "--yes", session)
    assert "zanzibar" not in home.run("search", "--json", "zanzibr").out


def test_a_name_remembered_nearly_finds_the_nearest_real_one(home, say):
    wanted = say("Why slow?", "`store.findUserById` lacks an index. See parseConfig, OAuthToken and ssh_docker_test.go")
    say("The user has an id", "findPostById and getUser are fine. So is the sessionTimeout")
    Chat(home, "output").user("Look").shell("cat a.go", "const staleSessionThreshold = 2")
    meant = {
        "getUserByID": "findUserById",
        "find_user_by_key()": "findUserById",
        "findUesrById": "findUserById",
        "parseConfiguration": "parseConfig",
        "oauth_tokens": "OAuthToken",
        "docker_ssh_test.go": "ssh_docker_test.go",
        "sessionStaleThreshold": "staleSessionThreshold",
        "staleThreshold": "staleSessionThreshold",
    }
    assert {typed: home.json("search", typed)["corrections"].get(typed) for typed in meant} == meant
    [hit] = home.json("search", "getUserByID")["hits"]
    assert (hit["session"], hit["index"], hit["match"]) == (wanted, 1, "corrected")


def test_a_name_is_not_taken_for_one_that_differs_in_half_or_in_a_number_or_is_deleted(home, say):
    say("loadConfig calls decode_v2_header")
    gone = say("findUserById")
    home.run("reindex")
    home.run("delete", gone, "--yes")
    for query in ("saveConfig", "decode_v3_header", "getUserByID", '"loadAppConfig"'):
        results = home.json("search", query)
        assert (results["hits"], results["corrections"]) == ([], {})

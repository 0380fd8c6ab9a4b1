"""What a query means. Any text is one."""

import re

import apsw
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from support.effort import examples
from support.transcripts import Chat
from vibemem.search.parser import parse
from vibemem.store.migrations.m1_sessions import TOKENIZER
from vibemem.text.words import indexed_words

SYNTAX = ['"', "“", "(", ")", "-", "--", "*", " ", " ", "OR", "AND", "NOT", "NEAR", ":", "^", "+", "C++", "c#", "\0"]
WORDS = [
    "jwt",
    "the",
    "refersh",
    "getUser",
    "用户身份验证",
    "é",
    "ß",
    "\ud83d",
    "in May",
    "31 June",
    "9" * 30,
    "weeks ago",
]
FILTERS = ["kind:", "user", "since:", "3d", "0001-01-01", "project:", "file:", "[", "~", "/"]
_FILTER = st.builds(
    "{}:{}".format,
    st.sampled_from(["since", "until", "project", "file", "kind", "provider", "host", "branch"]),
    st.sampled_from(
        ["user", "claude", "main", "shop-api", ".", "~x", "*.py", "[z-a]", "9999-12-31", "0001-01", '"a b"']
    )
    | st.builds("{}{}".format, st.integers(0), st.sampled_from(["min", "h", "d", "w", "mo", "y"]))
    | st.text(min_size=1, max_size=4),
)
_WELL_FORMED = st.recursive(
    st.sampled_from(WORDS) | _FILTER | st.text(st.characters(), max_size=4),
    lambda inner: (
        st.builds(str.format, st.sampled_from(["({})", "-{}", "NOT {}", '"{}"', "{}*"]), inner)
        | st.builds(str.join, st.sampled_from([" ", " OR ", " AND ", "-", "."]), st.tuples(inner, inner))
    ),
    max_leaves=6,
)
_PIECES = st.lists(st.sampled_from(SYNTAX + WORDS + FILTERS), max_size=14)
QUERIES = st.text() | st.builds(str.join, st.sampled_from(["", " "]), _PIECES) | _WELL_FORMED


@pytest.fixture
def searched(home, say):
    """An open memory with a little of everything that a query can match, and one of its sessions."""
    session = say("The JWT refresh of getUser in C++ failed", "用户身份验证 é ß")
    Chat(home, "other", cwd="/code/infra").user("the user in May").tool("Read", {"file_path": "/code/jwt.py"})
    with home.open() as memory:
        memory.reindex()
        memory.notes.add("The JWT of a user lasts an hour", is_global=True)
        yield memory, session


@examples(100)
@given(query=QUERIES, typing=st.booleans())
def test_any_text_is_a_valid_query(searched, query, typing):
    memory, session = searched
    assume(not re.search(r"(?i)(since|until):\W*\d+\s*m\b", query))  # minutes or months: that is asked back

    strict, relaxed = (memory.search(query, strict=strict, typing=typing, explain=True) for strict in (True, False))

    for results in (strict, relaxed):
        assert results.total == len(results.hits)
        assert results.hits or results.notes or results.notices
        for hit in results.hits:
            assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.highlights)
    assert {hit.session for hit in strict.hits} <= {hit.session for hit in relaxed.hits}
    assert set(memory.find(session, query, typing=typing)) <= {0, 1}


@pytest.mark.parametrize(
    "text",
    [
        *("a-b", "don't", "a.py", "a:b", "AND", "OR", "NOT", "example.com", "v1.2.3", "feat/login", "--force", "C++"),
        *("https://example.org/a?b=c#d", 'half "quote', "rm -rf", "call(arg)", "(open", "shut)", "*.tsx", "NEAR(a b)"),
        *("host:localhost", "file:///tmp/x", "kind:Deployment", "since:forever", "NOT NULL constraint", "to be or"),
    ],
)
def test_text_that_looks_like_syntax_just_searches(home, say, text):
    session = say(f"Here {text} stands")
    say("Unrelated words")
    assert home.found(text) == [session]


@pytest.mark.parametrize("query", ["", "*", '"', "\0", "()", "- -", "=>"])
def test_a_query_with_no_word_says_so(home, say, query):
    say("Anything => at all")
    outcome = home.run("search", "--", query)
    assert (outcome.status, outcome.out) == (1, "")
    assert "no word to look for" in outcome.err


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"apple pie"', "a"),
        ('"pie apple"', ""),
        ("“apple pie”", "a"),
        ('"apple p"*', "a"),
        ("pie OR tart", "abc"),
        ("apple AND tart", "b"),
        ("apple (pie OR crumble)", "a"),
        ("pear pie OR tart", "c"),
        ("(apple pie) OR (pear tart)", "ac"),
        ("apple NOT pie", "b"),
        ("apple -pie", "b"),
        ("tart -pear -plum", "b"),
        ('apple -"apple pie"', "b"),
        ("tart -(pear OR plum)", "b"),
        ("tart NOT pea*", "b"),
        ("NOT apple", "cd"),
        ("crumb*", "d"),
        ('"pear tart" apple', "c"),
        ("(" * 50 + "crumble" + ")" * 50, "d"),
    ],
)
def test_operators_are_never_relaxed(say, ranked, query, expected):
    texts = {"a": ["apple pie"], "b": ["an apple", "a tart"], "c": ["pear tart"], "d": ["plum crumble"]}
    sessions = {name: say(*turns) for name, turns in texts.items()}
    assert set(ranked(query)) == {sessions[name] for name in expected}


def test_an_exclusion_covers_the_whole_session_and_needs_no_separator(home, say):
    say("deploy the service", "with docker")
    bare = say("deploy the service", "with rsync")
    assert [hit["session"] for hit in home.json("search", "deploy", "-docker", "-n5")["hits"]] == [bare]


def test_an_unknown_option_points_to_the_separator(home):
    outcome = home.run("search", "git", "--force")
    assert outcome.status == 2
    assert "`--`" in outcome.err


@pytest.mark.parametrize(
    ("prefix", "word"),
    [("deploy", "deployment"), ("deploy", "deploys"), ("runni", "running"), ("authenticat", "authentication")],
)
def test_a_prefix_reaches_past_the_stem(say, marked, prefix, word):
    say(f"About {word} here")
    assert marked(f"{prefix}*") == [word]


def test_every_keystroke_of_a_query_finds_the_session(home, say):
    session = say("Generating the configuration for getUserById in os.path")
    query = "generating the configuration getUserById os.path"
    with home.open() as memory:
        memory.reindex()
        for typed in range(1, len(query) + 1):
            results = memory.search(query[:typed], typing=True)
            assert [(hit.session, hit.match) for hit in results.hits] == [(session, "all")], query[:typed]


def test_words_spread_over_a_session_are_all_and_a_missing_one_is_said(home, say):
    whole = say("The cache is stale", "Unrelated", "Is it the websocket?")
    partial = say("Only the cache")
    results = home.json("search", "why is the websocket cache stale")
    assert [(hit["session"], hit["match"]) for hit in results["hits"]] == [(whole, "all"), (partial, "some")]
    assert (results["match"], results["total"], results["hits"][0]["matches"]) == ("all", 2, 2)
    assert home.found("why is the websocket cache stale") == [whole]
    assert home.json("search", "stale zebra")["match"] == "some"


@pytest.mark.parametrize(
    ("query", "others"),
    [
        ("foo-bar", "foo bar"),
        ("os.path.join", "os path join"),
        ("--force", "force"),
        ("rm -rf", "rm rf"),
        ("getUser", "get user"),
    ],
)
def test_punctuation_as_typed_ranks_first(home, say, ranked, query, others):
    for day in range(1, 46):
        say(f"{others} {day}", day=day)
    exact = Chat(home).user("Look").shell("cat notes", f"Some {others} first").shell("cat more", f"then {query} too")
    hits = home.json("search", "--", query)
    assert (hits["hits"][0]["session"], hits["total"]) == (exact.id, 46)
    assert query in hits["hits"][0]["snippet"]


def test_a_pasted_id_finds_its_session_before_those_that_mention_it(say, ranked):
    session = say("Nothing special")
    native = session.partition(":")[2]
    mention = say(f"See {native} and {session}")
    for pasted in (session, native, native[:8]):
        assert ranked(pasted) == [session, mention]


def test_an_overlong_query_is_cut_and_says_so(home, say):
    session = say("needle")
    results = home.json("search", " ".join(["needle", *(f"word{number}" for number in range(900))]))
    assert results["hits"][0]["session"] == session
    assert "first 4,096 characters" in results["notices"][0]


@pytest.mark.parametrize("piece", ["w{} ", "w{} OR ", "(w{} NOT (v OR ", '"w{}" ', "-word{} ", "w{}.", "NOT ", "用{}"])
def test_the_longest_and_deepest_queries_are_valid(home, say, piece):
    session = say("needle w1")
    query = "needle " + "".join(map(piece.format, range(2000)))[:3000] + ")" * 1000
    with home.open() as memory:
        memory.reindex()
        assert memory.search(query).total <= 1
        assert memory.find(session, query) in ([], [0])


def test_a_parsed_query_serves_any_table_with_the_same_tokenizer():
    db = apsw.Connection(":memory:")
    db.execute(f'CREATE VIRTUAL TABLE notes USING fts5(words, tokenize="{TOKENIZER}")')
    db.executemany(
        "INSERT INTO notes VALUES (?)", [[indexed_words(text)] for text in ("getUser in C++", "a user in C")]
    )

    def rows(query, strict=False):
        expression = parse(query).expression(strict=strict)
        return expression and [row for (row,) in db.execute("SELECT rowid FROM notes(?)", [expression])]

    assert [rows("get user"), rows("get user", strict=True), rows("user -get"), rows("C++")] == [[1, 2], [1], [2], [1]]

    @given(QUERIES)
    def check(query):
        assert set(rows(query, strict=True) or ()) <= set(rows(query) or ())

    check()


@pytest.mark.parametrize("negation", ["-project:infra", "NOT project:infra", '-project:"infra"', "(-branch:tls)"])
def test_a_filter_can_be_negated(home, negation):
    kept = Chat(home, "kept").user("redis is down")
    Chat(home, "other", cwd="/code/infra", branch="tls").user("redis is up")

    assert home.found(f"redis {negation}") == [kept.id]
    assert home.found("redis -kind:user") == []
    assert "hidden by the filter: not provider claude" in home.run("search", "redis -provider:claude").err


def test_an_exclusion_that_hides_what_was_pasted_says_so(home):
    chat = Chat(home).shell("go test -race ./...")

    assert "put it in double quotes" in home.run("search", "go test -race").err
    assert home.found('"go test -race"') == [chat.id]
    assert "1 session was left out by -word" in home.run("search", "go -race").err


@pytest.mark.parametrize("query", ['"organization"', "organization*"])
def test_quoted_and_starred_words_rank_their_very_letters_first(home, query):
    exact = Chat(home, "exact").user("all about the organization and its many other settings")
    Chat(home, "stem").user("organ").assistant("organ")

    assert home.found(query)[0] == exact.id


@pytest.mark.parametrize(
    ("name", "word"),
    [("getOAuthToken", "oauth"), ("OAuth2Client", "oauth"), ("useSQLite", "sqlite"), ("toJSON2", "json")],
)
def test_names_that_case_does_not_mark_out_are_found_in_identifiers(home, name, word):
    chat = Chat(home).user(f"call {name} first")

    assert home.found(word) == [chat.id]


def test_a_copy_is_known_by_its_opening_when_its_ids_prove_nothing(home):
    def write(name, *texts):
        chat = Chat(home, name)
        for number, text in enumerate(texts):
            role = ("user", "assistant")[number % 2]
            chat.append(chat.record(role, text) | {"uuid": f"u{number}", "message": {"role": role, "content": text}})
        return chat

    original = write("original", "where is the ibis", "by the river")
    write("fork", "where is the ibis", "by the river", "and the heron").title("where is the ibis (Branch)")
    unrelated = write("unrelated", "where is the ibis", "in the zoo")

    assert sorted(home.found("ibis")) == sorted([original.id, unrelated.id])

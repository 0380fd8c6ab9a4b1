"""Secrets never reach the database, and what only resembles one is kept.

Fake keys are put together at run time, so that no scanner takes this file for a leak.
"""

import base64
import json
import random
import re
import string
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.effort import examples
from support.examples import FOLDER, read_examples
from support.home import Home
from support.transcripts import Chat
from vibemem.text import limits

KIB = 1024


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def hexadecimal(length):
    return noise(length, "0123456789abcdef")


def pem(*lines, kind="RSA "):
    begin, end = (f"-----{edge} {kind}PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    return "\n".join([begin, *lines, end])


GITHUB = "ghp_" + noise(36)
JWT = ".".join(["eyJ" + noise(20), "eyJ" + noise(40), noise(43)])
KEY_LINES = ["MII" + noise(61), noise(64), noise(64)[::-1], noise(10) + "=="]
KEY = pem(*KEY_LINES)
UUID = "8a1a837e-758a-4ba1-84f6-ca644edb661e"

TOKENS = [
    ("anthropic-key", "sk-ant-" + "api03-" + noise(90)),
    ("openai-key", "sk-" + "proj-" + noise(80)),
    ("openai-key", "sk-" + noise(48)),
    ("github-token", GITHUB),
    ("github-token", "github_" + "pat_" + noise(22) + "_" + noise(59)),
    ("gitlab-token", "glpat-" + noise(20)),
    ("aws-key", "AKIA" + noise(16, string.ascii_uppercase)),
    ("google-key", "AIza" + noise(35)),
    ("slack-token", "xoxb-" + "1234567890-" + noise(24)),
    ("stripe-key", "sk_" + "live_" + noise(24)),
    ("npm-token", "npm_" + noise(36)),
    ("pypi-token", "pypi-" + "AgE" + noise(80)),
    ("huggingface-token", "hf_" + noise(34)),
    ("sendgrid-key", f"SG.{noise(22)}.{noise(43)}"),
    ("telegram-token", "123456789:" + "AA" + noise(33)),
    ("jwt", JWT),
    ("private-key", KEY),
    ("private-key", base64.b64encode(KEY.encode()).decode()),
]

# Where the secret stands (at the §), what it is, and the name of its mark.
PLACES = [
    ("postgres://shop:§@db.example.com/shop", "hunter2", "password"),
    ("redis://:§@cache:6379", "p@ss:word", "password"),
    ("Authorization: Bearer §", noise(30), "authorization"),
    ("-H 'authorization: Basic §'", base64.b64encode(b"dev:swordfish").decode(), "authorization"),
    ('{"Authorization": "Bearer §"}', JWT, "jwt"),
    ("Cookie: theme=dark; sessionid=§; a=b", noise(32), "cookie"),
    ("https://hooks.slack.com/services/§", f"T0123/B0456/{noise(24)}", "webhook"),
    ("curl -s \\\n  -u dev:§ https://example.com", "swordfish", "password"),
    ("mysql -u root -p§ shop", "swordfish", "password"),
    ("deploy --password § --force", "hunter2", "password"),
    ("deploy --password=§", "swordfish", "password"),
    ("deploy --api-key §", hexadecimal(32), "secret"),
    ("export DB_PASSWORD=§", "correct-horse-battery", "password"),
    ("DB_PASSWORD=§\nDEBUG=1", "a(b&c;9!x", "password"),
    ("PGPASSWORD=§ psql", "swordfish", "password"),
    ("A=1\\nDB_PASSWORD=§\\nB=2", "swordfish", "password"),
    ("db:\n  password: §\n  port: 5432", "mysecretpassword", "password"),
    ("- name: DB_PASSWORD\n  value: §", "hunter2", "password"),
    ('{"password": "§"}', "supersecret", "password"),
    ('{\\"password\\": \\"§\\"}', "hunter2", "password"),
    ('passphrase = "§"', "correct horse battery", "password"),
    ("connect(user='dev', password='§')", "$ecret!9", "password"),
    ("Server=db;Password=§;Encrypt=true", "Tr0ub4dor", "password"),
    ("CREATE ROLE shop WITH PASSWORD '§';", "swordfish", "password"),
    ("aws_secret_access_key = §", f"{noise(19)}/{noise(20)}", "secret"),
    ("JWT_SECRET=§", "keyboardcat", "secret"),
    ('api_key: str = "§"', hexadecimal(32), "secret"),
    ("HEROKU_API_KEY=§", UUID, "secret"),
    ("//registry.example.com/:_authToken=§", noise(30), "secret"),
    ("https://example.com/a?access_token=§&page=2", noise(30), "secret"),
    ("GITHUB_TOKEN=§", GITHUB, "github-token"),
    ('"one\\n§\\ntwo"', GITHUB, "github-token"),
    ("密钥是§。", GITHUB, "github-token"),
]

ORDINARY = [
    "password = get_password()",
    "def login(password: str, token: str | None = None) -> Token:",
    "connect(password=password, api_key=settings.API_KEY_V2)",
    "if password == other and token != expected:",
    "private_key: Ed25519PrivateKey",
    'PASSWORD = "password"',
    '{"password": "Enter your password"}',
    '{"password": "密码"}',
    'url = "?password=" + value + "&x"',
    "SECRET=${SECRET} TOKEN=$GITHUB_TOKEN PASSWORD=$(cat file)",
    "token: ${{ secrets.DEPLOY_TOKEN }}",
    "API_KEY=<your-key-here> DB_PASSWORD=changeme",
    "max_tokens=4096 token_count=1234567890 PWD=/home/dev/app2",
    'token = "identifier"',
    f'"nextPageToken": "{noise(40)}", "ClientToken": "{UUID}"',
    f"commit {hexadecimal(40)} sha256:{hexadecimal(64)} {UUID}",
    f'"integrity": "sha512-{noise(86)}=="',
    "arn:aws:secretsmanager:eu-west-1:123456789012:secret:shop-a1b2c3",
    "postgres://user:${PASSWORD}@db http://localhost:8080/a@b git@example.com:shop/api.git",
    'Authorization: Bearer $TOKEN, f"Bearer {token}", Bearer authentication',
    "docker run --name mysql -p3306:3306 mysql",
    "the --password option, and the task-runner-with-a-very-long-name",
    f'if line == "{KEY.splitlines()[0]}":\n    read_until("{KEY.splitlines()[-1]}")',
    "dev@example.com 4111 1111 1111 1111 123-45-6789",
]


def stored(home, texts, name="chat"):
    """What the database holds for each text, given as a tool's output."""
    chat = Chat(home, name).user("look")
    for text in texts:
        chat.shell("cat", text)
    assert home.run("reindex").status == 0
    return [text for kind, text in home.turns(chat.id) if kind == "tool_result"]


def test_tokens_are_known_by_their_shape(home):
    assert stored(home, [f"use ({token})." for _, token in TOKENS]) == [
        f"use ([redacted:{label}])." for label, _ in TOKENS
    ]


def test_secrets_are_known_by_where_they_stand(home):
    assert stored(home, [place.replace("§", secret) for place, secret, _ in PLACES]) == [
        place.replace("§", f"[redacted:{label}]") for place, _, label in PLACES
    ]


@pytest.mark.parametrize("file", ["secrets.txt", "harmless.txt"])
def test_secrets_go_as_they_turn_up_and_nothing_else_does(home, file):
    texts, expected = zip(*read_examples(FOLDER / file), strict=True)
    once = stored(home, texts)
    assert [re.sub(r"\[redacted:[\w-]+\]", "§", text).strip() for text in once] == [text.strip() for text in expected]
    assert stored(home, once, name="again") == once


def test_the_rest_goes_of_a_key_that_earlier_rules_cut_short(home):
    assert stored(home, [f"SECRET_KEY=[redacted:secret]({noise(12)}&{noise(20)}"]) == [
        "SECRET_KEY=[redacted:secret][redacted:secret]"
    ]


def test_a_long_value_goes_to_its_end(home):
    places = ["API_TOKEN=§", "?api_key=§&page=2", '{"token": "§"}', "my token is §, thanks"]
    assert stored(home, [place.replace("§", noise(3000)) for place in places]) == [
        place.replace("§", "[redacted:secret]") for place in places
    ]


def test_a_colour_code_before_an_ordinary_word_leaves_nothing(home):
    assert stored(home, ["\x1b[33mcommit\x1b[0mnemonic \x1b[Key: \x1b[Hmac"]) == ["commitnemonic ey: mac"]


def test_ordinary_text_is_kept(home):
    assert stored(home, ORDINARY) == ORDINARY


@pytest.mark.parametrize(
    "key",
    [
        json.dumps({"private_key": KEY}),
        json.dumps(json.dumps(KEY)),
        KEY.replace("\n", " "),
        KEY.replace("\n", "\r\n+"),
        "\n".join(f"{number:6}→{line}" for number, line in enumerate(KEY.splitlines(), 1)),
        "\n".join(f"deploy.pem:{number}:{line}" for number, line in enumerate(KEY.splitlines(), 1)),
        pem("Proc-Type: 4,ENCRYPTED", f"DEK-Info: AES-128-CBC,{hexadecimal(32)}", "", *KEY_LINES),
        pem(*KEY_LINES, kind="OPENSSH "),
        KEY[:130],
        KEY[60:],
    ],
    ids=["json", "json twice", "one line", "diff", "numbered", "grep", "encrypted", "openssh", "head", "tail"],
)
def test_a_private_key_goes_in_any_form(home, key):
    [text] = stored(home, [f"before\n{key}\nand after"])
    assert text.startswith("before\n")
    assert text.endswith("\nand after")
    assert "[redacted:private-key]" in text
    assert not any(line[-10:] in text or line[:10] in text for line in KEY_LINES)


def test_no_field_carries_a_secret_into_the_database(home):
    chat = Chat(home, branch=f"fix_{GITHUB}")
    chat.cwd = f"/home/dev/{GITHUB}"  # in the records only: the transcript's own path is stored, to find it again
    chat.user(f"wombat {GITHUB}").thinking(GITHUB).assistant(GITHUB).title(f"Rotate {GITHUB}")
    chat.shell(f"echo {GITHUB}", GITHUB).tool("Write", {"file_path": f"/tmp/{GITHUB}", "content": GITHUB})
    assert home.found("wombat") == [chat.id]
    body = GITHUB.removeprefix("ghp_")
    assert home.found(body) == []
    assert body not in json.dumps(home.json("show", chat.id))
    assert body.lower().encode() not in home.stored_bytes().lower()
    [session] = home.json("sessions")["sessions"]
    assert (session["title"], session["branch"]) == ("Rotate [redacted:github-token]", "fix_[redacted:github-token]")


def test_a_title_shortened_from_the_prompt_holds_no_half_secret(home):
    for words in range(40):
        Chat(home, f"chat{words}").user(f"{'word ' * words}key={GITHUB}")
    home.run("reindex")
    assert b"ghp_" not in home.stored_bytes()


def test_colour_codes_do_not_hide_a_secret(home):
    assert stored(home, [f"\x1b[31mghp_\x1b[0m{GITHUB[4:]}"]) == ["[redacted:github-token]"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (f"deploy\0--with\0{GITHUB}\0{GITHUB}", "deploy--with [redacted:github-token] [redacted:github-token]"),
        (f"key\x1b[1m\x1b[K{GITHUB}\x1b[0m", "key [redacted:github-token]"),
        (f"key=\x1b[1m\x1b[K{GITHUB}\x1b[0m", "key=[redacted:github-token]"),
        (f"ID=AKIA{noise(16, string.ascii_uppercase)}\0NEXT=1", "ID=[redacted:aws-key] NEXT=1"),
        (f"cut \x1b[ {GITHUB}", "cut [ \n[redacted:github-token]"),
        (f"cut \x1b[\\n{GITHUB}", "cut n [redacted:github-token]"),
    ],
    ids=["NUL", "colour", "colour at an edge", "NUL after", "cut-off escape", "cut-off edge"],
)
def test_cleaning_does_not_take_the_edge_off_a_token(home, written, expected):
    Chat(home, "titled").user(written)
    assert stored(home, [written]) == [expected]
    assert GITHUB[-12:].encode() not in home.stored_bytes()


@pytest.mark.parametrize("cut", ["\x1b", "\x1b(", "\x1b[", "\x1b[ ", "\x1b[1;"])
def test_a_cut_escape_sequence_does_not_take_the_start_of_a_secret(home, cut):
    secrets = [KEY[:130], base64.b64encode(KEY.encode()).decode(), f"Bearer {noise(30)}", f"password={noise(14)}"]
    secrets += [f"cookie: session={noise(30)}", f"<password>{noise(14)}</password>"]

    kept = stored(home, [f"cut {cut}{secret}" for secret in secrets])

    assert all("[redacted:" in text and secret[-20:] not in text for text, secret in zip(kept, secrets, strict=True))


@pytest.mark.parametrize("code", ["\x1b[32m", "\0", "\x1b[1m\x1b[K"])
@pytest.mark.parametrize("name", ["task-admin-dashboard-permissions-fix", "ask-" + "0123456789abcdef" * 2])
def test_cleaning_makes_no_token_of_the_end_of_a_word(home, code, name):
    assert stored(home, [f"* {code}{name}\x1b[m"]) == [f"* {name}"]


def test_a_secret_across_the_cut_does_not_survive(home, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE", limits.Limit(64 * KIB))
    edge = "." * (64 * KIB - 20)
    [text] = stored(home, [f"{edge}{GITHUB}{'.' * 9000}{GITHUB}{edge}"])
    assert "bytes left out" in text
    assert not any(part in text for part in (GITHUB[:12], GITHUB[-12:], "[redacted:git\n"))


@pytest.mark.parametrize(
    ("pattern", "written", "expected"),
    [
        (r"ACME-\d+", "see ACME-123.", "see §."),
        (r"pin (?P<secret>\d+)", "é pin 1234 ok", "é pin § ok"),
        (r"(?<=badge )\w+", "é badge José ok", "é badge § ok"),
        (r"patient \w+", "patient José ok", "§ ok"),
        (r"(?i)\bzoë\b", "ZOË and zoëtrope", "§ and zoëtrope"),
        (r"\d+$", "é 12 and 34", "é 12 and §"),
        (r"(?m)\d+$", "12 34\n56 ok", "12 §\n56 ok"),
        (r"\w+(?=@corp)", "é zoë@corp al@home bo@corp", "é §@corp al@home §@corp"),
        (r"ACME-(?!0)\d+", "é ACME-01 ACME-12", "é ACME-01 §"),
        (r"([#%])\d+\1", "é #12% #12#", "é #12% §"),
        (r"pin [[:digit:]]{,4}", "pin 1234 ok", "§ ok"),
        (r"redacted|token", f"a {GITHUB} token", "a [redacted:github-token] §"),
    ],
)
def test_the_users_own_patterns(home, pattern, written, expected):
    home.configure(f"[redact]\npatterns = ['{pattern}']")
    assert stored(home, [written]) == [expected.replace("§", "[redacted:custom]")]


@pytest.mark.parametrize(
    ("category", "label", "personal", "harmless"),
    [
        ("email", "email", "dev.ops+ci@mail.example.com", "git@example.com logo@2x.png react@18.2.0"),
        ("card", "card", "4111 1111 1111 1111", "4111 1111 1111 1112"),
        ("card", "card", "378282246310005", "0.4111111111111111 1798168507540"),
        ("id", "iban", "GB82 WEST 1234 5698 7654 32", "GB83 WEST 1234 5698 7654 32"),
        ("id", "iban", "DE89370400440532013000", UUID),
        ("id", "id", "123-45-6789", "000-45-6789 2026-03-01"),
        ("id", "id", "AB 12 34 56 C", "QQ 12 34 56 C"),
        ("id", "id", "11010519491231002X", "110105194912310021"),
        ("id", "id", "12345678Z", "12345678A"),
        ("id", "id", "111.444.777-35", "111.444.777-36"),
    ],
)
def test_personal_data_goes_when_asked(home, category, label, personal, harmless):
    home.configure(f"[redact]\npersonal = ['{category}']")
    assert stored(home, [f"it is {personal}.", harmless]) == [f"it is [redacted:{label}].", harmless]


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("patterns = ['(open']", "'(open'"),
        ("personal = ['phone']", "email, card, id"),
        *((f"patterns = ['{each}']", f"'{each}' matches the empty string") for each in ("", ".*", "x*", "ACME|")),
        *((f"patterns = ['{each}']", f"'{each}' matches nearly any") for each in (".", r"\w+", "^.+$", "[a-z]{4,}")),
        (r"patterns = ['ACME-\\d+']", "doubled backslash"),
        (r"patterns = ['/acme-\d+/i']", "between slashes"),
        (r'patterns = ["corp\root"]', "control character"),
    ],
)
def test_a_bad_setting_stops_indexing_and_is_explained(home, setting, named):
    Chat(home).user("wombat")
    home.configure(f"[redact]\n{setting}")
    outcome = home.run("reindex")
    assert outcome.status == 2
    assert named in outcome.err
    assert b"wombat" not in home.stored_bytes()


def test_a_word_edge_in_double_quotes_is_not_a_backspace(home):
    home.configure('[redact]\npatterns = ["\\bACME-[0-9]+\\b"]')
    assert stored(home, ["é ACME-12 XACME-12"]) == ["é [redacted:custom] XACME-12"]


@pytest.mark.parametrize("pattern", [r"\S+!$", r"(a+)+b$", r"\b\w+@corp\b", r"\w+(?=@corp)", r"(?<!x)\w+-\d(?!\d)"])
def test_patterns_that_would_backtrack_get_through_a_long_word(home, pattern):
    home.configure(f"[redact]\npatterns = ['{pattern}']")
    texts = [f"{start} {'a' * 120_000} end" for start in ("e", "é")]
    assert stored(home, texts) == texts


def test_a_pattern_that_takes_too_long_is_named_and_its_text_is_not_stored(home):
    home.configure("[redact]\npatterns = ['(\\w{3,})\\s\\1']")
    Chat(home).user(f"wombat {noise(100_000)} end")
    outcome = home.run("reindex")
    assert outcome.status != 0
    assert r"'(\w{3,})\s\1' takes too long" in outcome.err
    assert b"wombat" not in home.stored_bytes()


def test_text_made_to_be_slow_is_indexed(home):
    """Each of these would take minutes if any step were quadratic."""
    home.configure("[redact]\npatterns = ['\\w+@corp', '\\b\\d{4}']\npersonal = ['email', 'card', 'id']")
    units = ["a", "1", "eyJ", "://a:", "\x1b]", KEY.splitlines()[0]]
    runs = [unit * (500_000 // len(unit)) for unit in units]
    runs += [unit * 5000 for unit in ("token=", "key ", "mysql ", "login(", "cookie: a=", "a,password\n")]
    runs += [f"password=1.2{'a' * 150}!", f'password" {{{" type = a" * 40} default = "a"']
    texts = stored(home, [f"é {run}\n. me@corp" for run in runs])
    assert [text.endswith("[redacted:custom]") for text in texts] == [True] * len(runs)


FRAGMENTS = [GITHUB, JWT, KEY, KEY[:130], "password=", "token: ", '"', "\\n", "\n", " ", "\x1b[", "31m", "hunter2"]
FRAGMENTS += ["[redacted:", "]", "[image]", "://dev:", "@example.com", "4111111111111111", "Bearer ", "é." * 30_000]
PATTERNS = [r"\d+", r"[a-z]{9,}", r"\[.*?\]", r"(?<=\])\w", r"\S{1,9}$", r"left (?P<secret>\w+)"]
AROUND = st.lists(st.sampled_from(FRAGMENTS) | st.text(st.characters(), max_size=5), max_size=6).map("".join)
# A text, and the secret in it. A token needs only the edge of a word; the others need a line of their own.
PLANTED = st.builds(
    lambda edge, token: (edge + token, token),
    st.sampled_from([" ", "\n", "=", '"', "\\n", "%3D", "是", "\ud83d", "\0", "\x1b[0m"]),
    st.sampled_from([token for _, token in TOKENS]),
) | st.sampled_from([(f"\n{place.replace('§', secret)}\n", secret) for place, secret, _ in PLACES])


def test_a_secret_goes_after_what_only_begins_like_a_mark(home):
    assert stored(home, [f"[redacted:{GITHUB} was it"]) == ["[redacted:[redacted:github-token] was it"]


@examples(20)
@given(
    st.lists(st.tuples(AROUND, PLANTED, AROUND), min_size=1, max_size=4),
    st.lists(st.sampled_from(PATTERNS), max_size=2),
)
def test_a_secret_goes_from_any_text_and_stored_text_is_stable(cases, patterns):
    cases = [(f"<{before}{text} {after}>", secret, before + after) for before, (text, secret), after in cases]
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        home.configure(f"[redact]\npatterns = {json.dumps(patterns)}\npersonal = ['email', 'card', 'id']")
        once = stored(home, [text for text, _, _ in cases])
        for kept, (_, secret, around) in zip(once, cases, strict=True):
            # A fragment may spell the same secret where nothing marks it as one.
            assert secret[-12:] not in kept or secret[-12:] in around
        assert stored(home, once, name="again") == once

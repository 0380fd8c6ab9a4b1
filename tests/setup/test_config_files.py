"""The agents' settings are the person's own: all that is not vibemem's entry stays as it is."""

import codecs
import json
import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.systems import is_private, make_link

GEMINI, CODEX = ".gemini/settings.json", ".codex/config.toml"
COMMENTED = """\
// Settings, with a "quote and a } brace
{
    /* servers */
    "mcpServers": {
        "docs": {"url": "https://example.com/a//b", "note": "/* no comment */ ,}"}, // mine
        // "old": {},
    },
    "ui": {"theme": "Café"} // last
}
"""
SECTIONS = """\
model = "gpt-5"   # mine

[mcp_servers.docs]
command = 'docs'

# About the screen
[tui]
note = '''
[mcp_servers.other]
'''
# the end
"""
JSON_FILES = [
    COMMENTED.encode(),
    codecs.BOM_UTF8 + COMMENTED.replace("\n", "\r\n").encode(),
    COMMENTED.replace("\n", "\r\n", 2).encode(),
    b'{"a":1,"mcpServers":{"b":{}},"hooks":{"SessionEnd":[{"hooks":[{"command":"x"}]}]}}',
    b'{\n\t"a": 1\n}',
    b'{\n  "mcpServers": {\n    // none yet\n  }\n}\n',
]
ONLY_A_BACKUP_RESTORES = [b"", b"{}", b"// nothing yet", b'{"mcpServers": {}, "hooks": {"SessionEnd": [ ]}}']
TOML_FILES = [
    SECTIONS.encode(),
    codecs.BOM_UTF8 + SECTIONS.replace("\n", "\r\n").encode(),
    b'mcp_servers.a.url = "x"\n',
]
ODD_TOML_FILES = [b"", b'model = "no last newline"', b'mcp_servers = { a = { url = "x" } } # inline\n']


def without_comments(content):
    text = re.sub(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', r"\1", content.decode("utf-8-sig"))
    return json.loads(re.sub(r'("(?:\\.|[^"\\])*")|,(?=\s*[\]}])', r"\1", text).strip() or "{}")


def install(home, name):
    outcome = home.run("install", "codex" if name == CODEX else "gemini", "--hooks", "--no-schedule", "--yes")
    assert outcome.status == 0, outcome.err


def only_adds(before, after):
    rest = iter(after)
    return all(byte in rest for byte in before)


@pytest.mark.parametrize(
    ("name", "content"),
    [(GEMINI, content) for content in JSON_FILES + ONLY_A_BACKUP_RESTORES]
    + [(CODEX, content) for content in TOML_FILES + ODD_TOML_FILES],
)
def test_install_only_adds_and_uninstall_gives_the_bytes_back(home, name, content):
    file = home.write(name, content)
    install(home, name)
    installed = file.read_bytes()
    if name == CODEX:
        assert tomllib.loads(installed.decode("utf-8-sig"))["mcp_servers"]["vibemem"]["args"].count("mcp") == 1
    else:
        assert without_comments(installed)["mcpServers"]["vibemem"]["args"].count("mcp") == 1
    assert only_adds(content, installed)
    if content.startswith(codecs.BOM_UTF8):
        assert installed.count(b"\n") == installed.count(b"\r\n")
    assert file.with_name(f"{file.name}.vibemem-backup").read_bytes() == content

    home.run("install", "--yes", "--db", "another.db")
    home.run("uninstall", "--yes")
    assert file.read_bytes() == content
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize(("name", "content"), [(GEMINI, c) for c in JSON_FILES] + [(CODEX, c) for c in TOML_FILES])
def test_later_edits_survive_an_uninstall(home, name, content):
    file, later = home.write(name, content), b"# later\r\n" if name == CODEX else b"/* later */"
    later = later if b"\r" in content else later.replace(b"\r", b"")
    install(home, name)
    edited = file.read_bytes() + later
    file.write_bytes(edited)
    home.run("uninstall", "--yes")
    assert file.read_bytes() == content + later
    assert file.with_name(f"{file.name}.vibemem-backup").read_bytes() == edited


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            GEMINI,
            '{"mcpServers": {\n  "vibemem": {},\n  // b\n  "b": {}\n}}',
            '{"mcpServers": {\n  // b\n  "b": {}\n}}',
        ),
        (GEMINI, '{"mcpServers": {"b": {}, // b\n  "vibemem": {} }}', '{"mcpServers": {"b": {} // b\n   }}'),
        (GEMINI, '{"mcpServers": {"vibemem": {}, "vibemem": {}}, "a": 1}', '{ "a": 1}'),
        (CODEX, '[mcp_servers."vibemem"]\nargs = [\n  "mcp",\n]\n\n# b\n[b]\n', "\n# b\n[b]\n"),
        (CODEX, '[mcp_servers]\nvibemem = { command = "x" }\n# b\nb = {}\n', "[mcp_servers]\n# b\nb = {}\n"),
    ],
)
def test_an_entry_that_was_written_by_hand_is_removed(home, name, content, expected):
    file = home.write(name, content)
    home.run("uninstall", "--yes")
    assert file.read_text() == expected


@given(data=st.data())
def test_comments_and_spaces_may_stand_anywhere(home, data):
    tokens = '{ "a" : [ 1 , ] , "mcpServers" : { "b" : { } } , "hooks" : { "SessionEnd" : [ { } , ] } }'
    gaps = st.sampled_from(["", " ", "\n", "\n  ", " // c,\n", "/* } */"])
    content = "".join(token + data.draw(gaps) for token in tokens.split()).encode()
    file = home.write(GEMINI, content)
    install(home, GEMINI)
    assert only_adds(content, file.read_bytes())
    assert len(without_comments(file.read_bytes())["hooks"]["SessionEnd"]) == 2

    file.with_name("settings.json.vibemem-backup").unlink()
    home.run("uninstall", "gemini", "--yes")
    assert file.read_bytes().translate(None, b" \n") == content.translate(None, b" \n")
    assert without_comments(file.read_bytes()) == without_comments(content)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (GEMINI, b'// a\n{"key": "hunter2" "b": 1}', "line 2"),
        (GEMINI, b'{"a": 1} /* never closed', "line 1"),
        (GEMINI, b"{,}", "line 1"),
        (GEMINI, b"[]", "keys and values"),
        (GEMINI, b'{"mcpServers": []}', "`mcpServers` should be"),
        (GEMINI, b'{"hooks": {"SessionEnd": {}}}', "`hooks.SessionEnd` should be a list"),
        (GEMINI, "{}".encode("utf-16"), "not UTF-8"),
        pytest.param(GEMINI, b"[" * 100_000, "left as it is", id="deep"),
        (CODEX, b'a = 1\nkey = "hunter2', "left as it is"),
    ],
)
def test_a_file_that_does_not_parse_is_refused_and_the_rest_are_done(home, name, content, cause):
    file = home.write(name, content)
    outcome = home.run("install", "gemini", "codex", "cursor", "--hooks", "--yes")
    assert outcome.status == 2
    assert str(file) in outcome.err and cause in outcome.err and "hunter2" not in outcome.err
    assert file.read_bytes() == content
    assert (home.path / ".cursor/mcp.json").exists()
    assert home.run("uninstall", "--yes").status == 0


def test_what_the_person_added_to_the_entry_is_backed_up_when_it_goes(home):
    install(home, CODEX)
    file = home.write(CODEX, (home.path / CODEX).read_text() + "tool_timeout_sec = 90\n")
    home.run("uninstall", "--yes")
    assert file.read_text() == ""
    assert "tool_timeout_sec" in file.with_name("config.toml.vibemem-backup").read_text()


def test_a_link_and_a_mode_stay_and_the_backup_is_private(home):
    target = home.write("dotfiles/claude.json", '{"a": 1}')
    target.chmod(0o640)
    mode = target.stat().st_mode
    make_link(home.path / ".claude.json", target)
    home.run("install", "claude", "--yes")
    assert (home.path / ".claude.json").is_symlink() and "vibemem" in target.read_text()
    assert target.stat().st_mode == mode
    assert is_private(home.path / ".claude.json.vibemem-backup")
    assert list(target.parent.iterdir()) == [target]


def test_a_read_only_file_is_left_and_its_entry_shown(home):
    file = home.write(GEMINI, "{}")
    file.chmod(0o444)
    outcome = home.run("install", "--yes")
    assert outcome.status == 2 and "read-only" in outcome.err and "+ mcpServers.vibemem" in outcome.out
    assert file.read_text() == "{}"

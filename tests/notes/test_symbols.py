"""`--cite PATH#symbol`."""
# ruff: noqa: E501 - one case a line

import pytest

from support.mcp_client import connected
from vibemem.notes import symbol_citations

# suffix, symbol, what starts the file, and code in which 41 is the symbol's and 7 another's
LANGUAGES = [
    ("py", "Auth.refresh", "", "class Auth:\n    @cached\n    async def refresh(self):\n        return 41\n\n    def b(self):\n        return self.refresh(7)\n"),
    ("py", "Größe", "", "class Größe:\n    size = 41\n\nx = Größe(7)\n"),
    ("js", "refresh", "", "export const refresh = memo(async () => <b>{41}</b>);\nconst n = refresh(7);\n"),
    ("cjs", "Auth.refresh", "", "Auth.prototype.refresh = function () {\n  return 41;\n};\nnew Auth().refresh(7);\n"),
    ("ts", "Auth#refresh", "", "class Auth {\n  refresh(a: string): number;\n  refresh(a) { return <number>41 }\n  b = () => this.refresh(7);\n}\n"),
    ("ts", "Token", "", "export interface Token { size: 41 }\nlet t: Token = 7;\n"),
    ("go", "Auth.Refresh", "package auth\n", "func (a *Auth[T]) Refresh() int {\n\treturn 41\n}\nfunc (o Other) Refresh() int { return 7 }\n"),
    ("rs", "Auth::refresh", "", "impl<T> Fresh for Auth<T> {\n    pub fn refresh(&self) -> u8 { 41 }\n}\nfn refresh() -> u8 { 7 }\n"),
    ("java", "refresh", "package auth;\n", "class Auth {\n  int refresh() { return 1; }\n  int b() { return refresh(7); }\n  int refresh(int a) { return 41; }\n}\n"),
    ("java", "Auth", "", "class Auth {\n  Auth() { size = 41; }\n}\nclass B { Auth a = new Auth(7); }\n"),
    ("kt", "Auth.refresh", "package auth\n", "class Auth {\n    fun refresh(): Int {\n        return 41\n    }\n}\nval n = Auth().refresh(7)\n"),
    ("swift", "Auth.refresh", "", "extension Auth {\n    func refresh() -> Int { return 41 }\n}\nlet n = Auth().refresh(7)\n"),
    ("cs", "Auth.Refresh", "using System;\n", "namespace Shop.Api {\n  class Auth {\n    int Refresh() => 41;\n    int B() => Refresh(7);\n  }\n}\n"),
    ("c", "refresh", "", "char *refresh(int a[7]);\nstatic char *refresh(int a[]) {\n  return 41;\n}\n"),
    ("cpp", "Auth::refresh", "", "int &Auth::refresh() const {\n  return 41;\n}\nint n = Auth::refresh(7);\n"),
    ("h", "token", "", "struct token { int a[41]; };\nstruct token all[7];\n"),
    ("rb", "Auth#fresh?", "", "module Shop\n  class Auth\n    def fresh?\n      41\n    end\n  end\nend\nAuth.new.fresh?(7)\n"),
    ("php", "Auth::refresh", "<?php\n", "class Auth {\n  public function refresh() { return 41; }\n}\n$refresh = Auth::refresh(7);\n"),
    ("sh", "refresh", "", "refresh() {\n  echo 41\n}\nrefresh 7\n"),
]  # fmt: skip
CODE = 'import os\n\ndef refresh(a, b):\n    return token("x")\n\nclass A:\n    def close(self): 1\nclass B:\n    def close(self): 2\n'


@pytest.fixture
def source(home):
    return home.write("code/shop-api/src/auth.py", CODE)


def state(home, note):
    [cited] = home.json("note show", note["id"])["evidence"]
    return cited["validity"], cited["path"]


@pytest.mark.parametrize(("suffix", "symbol", "head", "code"), LANGUAGES, ids=[f"{it[0]} {it[1]}" for it in LANGUAGES])
def test_it_is_followed_until_its_own_code_changes(home, suffix, symbol, head, code):
    old, new = f"src/auth.{suffix}", f"lib/deep/tokens.{suffix}"
    home.write(f"code/shop-api/{old}", head + code)
    note = home.json("note add", "Tokens refresh in one place", "--cite", f"{old}#{symbol}")

    def after(**texts):
        for path, text in zip((old, new), (texts["old"], texts.get("new", "")), strict=True):
            home.write(f"code/shop-api/{path}", head + text)
        return state(home, note)

    assert after(old=code.replace("7", "8")) == ("valid", old)
    assert after(old="\n\n" + code) == ("moved", old)
    assert after(old="", new=code) == ("moved", new)
    assert after(old=code.replace("41", "42")) == ("stale", old)
    assert after(old="", new=code.replace("41", "42")) == ("stale", old)
    assert after(old="") == ("stale", old)


@pytest.mark.parametrize(
    ("code", "validity"),
    [
        (CODE.replace("(a, b):", "(\n    a,\n    b,\n):  # why").replace('"', "'"), "valid"),
        ("\ufeff" + CODE.replace("\n", "\r\n").replace("    ", "\t"), "valid"),
        (CODE.replace('token("x")\n', 'token("x")\n    more()\n'), "stale"),
        (CODE.replace("refresh", "renew") + "refresh()\n'def refresh(a, b): pass'\n", "stale"),
        (CODE.replace("def refresh(a, b):", "de refresh(a, b:"), "unverifiable"),
    ],
)
def test_layout_and_comments_are_no_change_and_a_broken_file_tells_nothing(home, source, code, validity):
    note = home.json("note add", "Tokens refresh in one place", "--cite", "src/auth.py#refresh")
    source.write_bytes(code.encode())
    assert state(home, note)[0] == validity


def test_a_search_that_is_cut_short_does_not_make_it_stale(home, source, monkeypatch):
    note = home.json("note add", "Tokens refresh in one place", "--cite", "src/auth.py#refresh")
    monkeypatch.setattr(symbol_citations, "_FILES_PARSED", 1)
    for name in ("a", "b"):
        home.write(f"code/shop-api/src/{name}.py", "refresh()")
    source.unlink()
    assert state(home, note)[0] == "unverifiable"


@pytest.mark.parametrize(
    ("place", "advice"),
    [
        ("src/auth.py#token", "defines no function or class 'token'"),
        ("src/auth.py#close", "could be A.close, B.close"),
        ("src/auth.py#C.close", "defines no function"),
        ("src/auth.py#", "no file"),
        ("src/none.py#refresh", "no file 'src/none.py'"),
        ("README.md#install", "cannot be found in a file such as"),
        ("../../outside.py#refresh", "outside the project"),
    ],
)
def test_what_cannot_be_cited_is_explained(home, source, place, advice):
    home.write("code/shop-api/README.md", "# Install")
    home.write("outside.py", CODE)
    outcome = home.run("note", "add", "A fact", "--cite", place)
    assert outcome.status == 2 and advice in outcome.err


def test_a_file_with_a_hash_in_its_name_and_a_line_anchor_mean_what_they_did(home, notes, source):
    home.write("code/shop-api/a.py#b", "text")
    note = notes.add("A fact", cite=["a.py#b", "src/auth.py#L3-L4"])
    assert [(each.place, each.symbol) for each in note.evidence] == [("a.py#b", None), ("src/auth.py:3-4", None)]


def test_an_agent_cites_one_over_mcp(home, project, source):
    with connected(home, cwd=project) as agent:
        agent.ask("remember", text="Tokens refresh in one place", cite=["src/auth.py#refresh"])
        source.rename(project / "tokens.py")
        assert "tokens.py#refresh (moved)" in agent.ask("read_notes", note="tokens-refresh-in-one-place")


@pytest.mark.parametrize("way", ["sync", "export", "markdown", "lines"])
def test_it_travels(home, machine, checkout, source, tmp_path, monkeypatch, way):
    checkout(home, remote=(remote := "git@example.com:acme/shop-api.git"))
    note = home.json("note add", "Tokens renew in one place", "--cite", "src/auth.py#B.close")
    other, carrier = machine("desktop"), tmp_path / ("notes.jsonl" if way == "lines" else "carrier")
    send, take = {"sync": ("sync", "sync"), "export": ("export", "import")}.get(way, ("note export", "note import"))
    if way == "sync":
        carrier.mkdir()
    home.json(send, carrier)
    monkeypatch.chdir(checkout(other, "work/api", remote))
    other.json(take, carrier)

    other.write("work/api/moved.py", CODE)
    assert state(other, note) == ("moved", "moved.py")
    assert [hit["id"] for hit in other.json("note search", "close")["notes"]] == [note["id"]]
    assert not other.json("note history", note["id"])["revisions"][0]["redacted"]


def test_it_can_be_typed_into_a_notes_file(home, source):
    note = home.json("note add", "Tokens refresh in one place", "--slug", "tokens")
    home.run("note", "export", "out")
    file = source.parents[1] / "out/tokens.md"
    file.write_text(file.read_text().replace("kind:", "cites:\n- src/auth.py#refresh\nkind:"))

    assert home.json("note import", "out")["updated"] == 1
    home.run("note", "export", "out")

    assert "- src/auth.py#refresh:3-4 @" in file.read_text()
    assert (home.json("note import", "out")["unchanged"], state(home, note)) == (1, ("valid", "src/auth.py"))


def test_a_new_pattern_reaches_the_symbol(home, source):
    note = home.json("note add", "A fact", "--cite", "src/auth.py#refresh")
    home.configure('[redact]\npatterns = ["refres[h]"]')
    assert state(home, note)[0] == "unverifiable"
    assert b"refresh" not in home.stored_bytes()

"""Making things wrong in a file, in the terms of its format. Hypothesis draws every choice, so a failure shrinks."""

import json
import signal
import sys
from contextlib import ExitStack, closing, contextmanager, suppress

import apsw
import psutil
import pytest
import zstandard
from hypothesis import note
from hypothesis import strategies as st

SECRET = "ghp_" + "q7Zk2Vw9Xr4Tb8Nm" * 2 + "Hs3d"

# Values as JSON text, since `json.dumps` cannot write the deepest and the longest.
_ODD_VALUES = [
    *(None, True, 0, -1, 1.5, 2**31, 2**63, -(10**30), 10**400, 1e308, float("nan"), float("inf")),
    *("", " ", "\0", "\ud83d", "a\udcb2b", "../..", "/", "\x1b]0;x\x07", "a\nb", "9" * 5000, "é" * 400, "²"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "file://[", SECRET),
    *([], [None], [[]], ["\ud83d"], [{}], {}, {"type": []}, {"\ud83d": 2**64}),
]
_ANY_VALUE = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["type", "text", "id", ""]), inner),
    max_leaves=4,
)
_NESTED = st.builds(
    lambda brackets, depth: brackets[0] * depth + "0" + brackets[1] * depth,
    st.sampled_from([("[", "]"), ('{"content":', "}")]),
    st.sampled_from([300, 900, 1010, 100_000]),  # around the limits of orjson's writer, Python and orjson's reader
)
ODD_JSON = st.sampled_from([*map(json.dumps, _ODD_VALUES), "9" * 5000, "1e999"]) | _ANY_VALUE.map(json.dumps) | _NESTED
ODD_CELLS = st.sampled_from(
    [
        *(None, 0, -1, 1, 2**31, 2**63 - 1, -(2**63), 1.5, float("inf")),
        *("", " ", "\0", "x", "../..", "a\nb", "{", "[]", "é" * 5000, b"", b"\xff\xfe", b"\x28\xb5\x2f\xfd\0"),
    ]
) | st.one_of(st.integers(-(2**63), 2**63 - 1), st.text(max_size=12), st.binary(max_size=12))
_ENDINGS = st.sampled_from([f" {SECRET}", "\ud83d", "\0", "\n"])
_IDS = {"session.id", "message.id", "source.name", "tombstone.subject", "purge_or_restore.subject", "lineage.mark"}
_IDS |= {"source.stamp", "copy.parent", "copy.copied_from", "copy.lineage"}
_IDS |= {"checkpoint.state", "meta.value"}  # what adapters remember, which names sessions by id
_MOST_BYTES, _MOST_CPU_SECONDS = 1 << 30, 20
_HOLE = "the odd value goes here"


@contextmanager
def within_caps():
    """On the stack, and on Linux on time and memory. They are far above any need, and only stop a runaway."""
    with ExitStack() as undo:
        undo.callback(sys.setrecursionlimit, sys.getrecursionlimit())
        sys.setrecursionlimit(1000)  # Hypothesis raises it, which would hide what deep nesting does to a user
        if sys.platform == "linux":
            process = psutil.Process()
            undo.callback(process.rlimit, psutil.RLIMIT_AS, before := process.rlimit(psutil.RLIMIT_AS))
            cap = process.memory_info().vms + _MOST_BYTES
            process.rlimit(psutil.RLIMIT_AS, (cap if before[0] < 0 else min(cap, before[0]), before[1]))
            undo.callback(signal.signal, signal.SIGPROF, signal.signal(signal.SIGPROF, _ran_away))
            undo.callback(signal.setitimer, signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_PROF, _MOST_CPU_SECONDS)
        yield


def _ran_away(*_):
    pytest.fail("It does not come to an end.")


def assert_no_secret(home, shown):
    """Only an id may hold it: that is stored as it is, to know the thing again."""
    assert SECRET not in repr(shown)  # long text is stored compressed
    if SECRET.encode() in home.stored_bytes():
        with closing(apsw.Connection(str(home.db))) as db:
            holding = {
                f"{table}.{column}"
                for table, column in _columns(db)
                if db.execute(f'SELECT 1 FROM "{table}" WHERE instr("{column}", ?)', (SECRET,)).fetchall()
            }
        assert holding
        assert holding <= _IDS, holding - _IDS


class Mutator:
    def __init__(self, data):
        self._draw = data.draw

    def file(self, path):
        content = path.read_bytes()
        if content.startswith(b"SQLite format 3"):
            for _ in range(self._draw(st.integers(1, 2), label="cells")):
                self._cell(path)
        elif path.suffix == ".zst":  # within the frame: a damaged one costs all that follows
            lines = zstandard.ZstdDecompressor().decompressobj().decompress(content)
            path.write_bytes(zstandard.compress(self._lines(lines)))
        else:
            change = {".jsonl": self._lines, ".md": self._properties, ".yaml": self._properties}
            path.write_bytes(change.get(path.suffix, self._document)(content))

    def rot(self, path):
        """Overwrite a few bytes, or cut the file short."""
        content = bytearray(path.read_bytes())
        used = [at for at, byte in enumerate(content) if byte]  # most of a small database is empty space
        for at, byte in self._draw(st.lists(st.tuples(_index(used), st.integers(0, 255)), min_size=1, max_size=4)):
            content[used[at]] = byte
        if self._choose(*["whole"] * 5, "cut") == "cut":
            del content[self._draw(_index(content)) :]
        path.write_bytes(content)

    def _choose(self, *choices):
        return self._draw(st.sampled_from(choices))

    def _cell(self, path):
        with closing(apsw.Connection(str(path))) as db:
            table, column = self._choose(*_columns(db))
            # As bytes, since an earlier change may have left text that is not UTF-8.
            cell = f'CAST("{column}" AS BLOB)'
            select = f'SELECT DISTINCT typeof("{column}"), {cell} FROM "{table}" ORDER BY 1, 2 LIMIT 50'
            cells = db.execute(select).fetchall()
            kind, old = cells[self._draw(_index(cells), label="row")]
            hows = ["odd", "another row's"]
            if old and kind in ("text", "blob"):
                hows += ["inside"] * 8 if old.startswith((b"{", b"[", zstandard.FRAME_HEADER)) else ["inside", "secret"]
            form = f"CAST(? AS {'BLOB' if kind == 'null' else kind})"
            match self._choose(*hows):
                case "odd":
                    new, form = self._draw(ODD_CELLS), "?"
                case "another row's":
                    new = cells[self._draw(_index(cells))][1]
                case "inside":
                    new = self._document(old)
                case "secret":
                    new = old + b" " + SECRET.encode()
            with suppress(apsw.ConstraintError, apsw.MismatchError):
                db.execute(f'UPDATE "{table}" SET "{column}" = {form} WHERE {cell} IS ?', (new, old))

    def _lines(self, content):
        lines = content.splitlines(keepends=True)
        for _ in range(self._draw(st.integers(1, 3), label="lines")):
            if not lines:
                break
            at = self._draw(_index(lines), label="line")
            match self._choose(*["change"] * 7, "repeat", "move", "drop"):
                case "change":
                    lines[at] = self._document(lines[at].rstrip()) + b"\n"
                case "repeat":
                    lines.insert(self._draw(_index(lines)), lines[at])
                case "move":
                    lines.insert(self._draw(_index(lines)), lines.pop(at))
                case "drop":
                    del lines[at]
        return b"".join(lines)

    def _properties(self, content):
        """Lines of `name: value`. JSON is also YAML, and YAML has some oddities of its own."""
        if self._choose("value", "value", "bytes") == "bytes":
            return self._bytes(content)
        lines = content.splitlines(keepends=True)
        at = self._draw(_index(lines), label="line")
        name, colon, old = lines[at].rstrip().partition(b": " if b": " in lines[at] else b"- ")
        own = st.sampled_from(["&a [*a]", "*a", "!!binary x", "|", "? [a]", "2026-13-45", f"a {SECRET}"])
        new = self._draw(ODD_JSON | own).encode()
        lines[at] = name + colon + self._choose(b"", old) + new + b"\n"
        return b"".join(lines)

    def _document(self, content):
        if content.startswith(zstandard.FRAME_HEADER) and self._choose("inside", "inside", "frame") == "inside":
            with suppress(zstandard.ZstdError):
                unpacked = zstandard.ZstdDecompressor().decompressobj().decompress(content)
                return zstandard.compress(self._document(unpacked))
        try:
            value = json.loads(content)
        except (ValueError, RecursionError):
            return self._bytes(content)
        return self._bytes(content) if self._choose(*["value"] * 6, "bytes") == "bytes" else self._value(value).encode()

    def _bytes(self, content):
        at = self._draw(st.integers(0, len(content)), label="byte")
        put = self._draw(st.binary(max_size=3) | st.just(f" {SECRET} ".encode()))
        return content[:at] + put + content[at + self._choose(0, 1, len(content)) :]

    def _value(self, value):
        top = [value]
        places = _places(top)
        holder, key = places[self._draw(_index(places), label="place")]
        old, odd = holder[key], ""
        note(f"The field is {key!r}")
        hows = ["odd", "odd", "odd", "another field's", *["missing"] * (holder is not top)]
        if isinstance(old, str):
            hows += ["inside"] * 4 if old.startswith("{") else ["ending", "cut"]
        match self._choose(*hows):
            case "odd":
                holder[key], odd = _HOLE, self._draw(ODD_JSON)
            case "another field's":  # such as a record that is its own parent
                other, its_key = places[self._draw(_index(places))]
                holder[key], odd = _HOLE, json.dumps(other[its_key])
            case "missing":
                del holder[key]
            case "inside":  # such as a tool's arguments
                holder[key] = self._document(old.encode(errors="replace")).decode(errors="surrogateescape")
            case "ending":
                holder[key] += self._draw(_ENDINGS)
            case "cut":
                holder[key] = old[: self._draw(st.integers(0, len(old)))]
        return json.dumps(top[0]).replace(json.dumps(_HOLE), odd)


def _columns(db):
    """Of the tables that have rows."""
    tables = db.execute("SELECT name FROM pragma_table_list WHERE type NOT IN ('view', 'virtual') ORDER BY 1")
    return [
        (table, column)
        for (table,) in tables.fetchall()
        if not table.startswith("sqlite_") and db.execute(f'SELECT 1 FROM "{table}" LIMIT 1').fetchall()
        for (column,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,)).fetchall()
    ]


def _index(items):
    return st.sampled_from(range(len(items)))  # evenly, where `integers` would favour the small ones


def _places(holder, depth=12):
    places = []
    for key, item in holder.items() if isinstance(holder, dict) else enumerate(holder):
        places.append((holder, key))
        if isinstance(item, dict | list) and depth:
            places += _places(item, depth - 1)
    return places

"""Working out which table each tree of a damaged file belongs to, also when its schema is lost."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from vibemem.backup.integrity import SIGNS_OF_DAMAGE, ordinary_tables
from vibemem.backup.pages import SCHEMA_ROOT, Pages, Record
from vibemem.store.database import FILE_LAYOUT, Database
from vibemem.store.migrations import MIGRATIONS

_TYPES: dict[str, type | tuple[type, ...]] = {"INTEGER": int, "REAL": (int, float), "TEXT": str, "BLOB": bytes}
_ROOTS = "SELECT rootpage, name FROM sqlite_schema WHERE rootpage"
_SCHEMA_ROW = (str, str, str, int)


class _Column(NamedTuple):
    name: str
    type: type | tuple[type, ...]
    is_rowid: bool = False


class Shape(NamedTuple):
    """How the records of a table or an index are stored."""

    table: str
    columns: list[_Column]
    has_rowids: bool

    def row(self, record: Record) -> dict[str, Any] | None:
        """None if the record is of another shape. One that is older than the last columns lacks them."""
        width = len(self.columns)
        if self.has_rowids == (record.rowid is None) or not width * 3 / 4 <= len(record.fields) <= width:
            return None
        row: dict[str, Any] = {"rowid": record.rowid} if self.has_rowids else {}
        for column, value in zip(self.columns, record.fields, strict=False):
            if value is not None and (column.is_rowid or not isinstance(value, column.type)):
                return None
            if not column.is_rowid:
                row[column.name] = value
        return row


def shapes_of(db: Database) -> dict[str, Shape]:
    """By name: each table, and each index that leads to a rowid."""
    shapes = {}
    for table in ordinary_tables(db):
        declared = db.rows("SELECT name, type, pk FROM pragma_table_info(?)", table)
        types = {name: _TYPES.get(type, object) for name, type, _ in declared}
        stored_order = "SELECT name FROM pragma_index_xinfo(?)"
        if keyed := db.column(stored_order, table):
            shapes[table] = Shape(table, [_Column(name, types[name]) for name in keyed], False)
            continue
        key = [(name, type) for name, type, place in declared if place]
        shapes[table] = Shape(table, [_Column(*each, key == [(each[0], "INTEGER")]) for each in types.items()], True)
        for index in db.column("SELECT name FROM pragma_index_list(?)", table):
            columns = [_Column(name or "rowid", types.get(name, int)) for name in db.column(stored_order, index)]
            shapes[index] = Shape(table, columns, False)
    return shapes


def schema_version_of(pages: Pages) -> int:
    """By the header, or else the earliest schema that has all that is left of the file's."""
    if pages.version:
        return pages.version
    left = {row[4] for row in _schema_rows(pages)}
    with closing(_model()) as model:
        for version, step in enumerate(MIGRATIONS, 1):
            model.execute(step)
            if left and left <= {sql for (sql,) in model.execute("SELECT sql FROM sqlite_schema")}:
                return version
    return len(MIGRATIONS)


def name_trees(pages: Pages, shapes: dict[str, Shape], version: int, relatives: list[Path]) -> dict[int, str]:
    """Names by root: from the schema, else from a file that is laid out alike, else by the shape of the rows."""
    names = {root: name for _, name, _, root, _ in _schema_rows(pages) if root}
    firsts = {root: next(pages.records(root), None) for root in pages.trees.keys() - names.keys() - {SCHEMA_ROOT}}

    def fits(root: int, name: str) -> bool:
        first = firsts.get(root)
        return bool(first and name in shapes and shapes[name].row(first))

    def likeness(layout: dict[int, str]) -> int:
        return sum(names.get(root) == name or fits(root, name) for root, name in layout.items())

    if unnamed := shapes.keys() - set(names.values()):
        for root, name in max(_layouts(version, relatives), key=likeness).items():
            if name in unnamed and (fits(root, name) or not firsts.get(root)):
                names.setdefault(root, name)
    for root in firsts.keys() - names.keys():
        fitting = [name for name, shape in shapes.items() if shape.has_rowids and fits(root, name)]
        if len(fitting) == 1:
            names[root] = fitting[0]
    return {root: name for root, name in names.items() if name in shapes}


def _schema_rows(pages: Pages) -> Iterable[tuple[Any, ...]]:
    records = (record.fields for record in pages.records(SCHEMA_ROOT))
    return [row for row in records if len(row) == 5 and all(map(isinstance, row, _SCHEMA_ROW))]


def _layouts(version: int, relatives: list[Path]) -> Iterator[dict[int, str]]:
    """Tables get their roots in the order in which they are made, and a VACUUM puts them before the indexes."""
    for path in relatives:
        with suppress(*SIGNS_OF_DAMAGE, OSError, apsw.CantOpenError), closing(Database(path)) as db:
            yield dict(db.rows(_ROOTS))
    for compacted_at in range(version + 1):
        with closing(_model()) as model:
            for number, step in enumerate(MIGRATIONS[:version], 1):
                model.execute(step)
                if number == compacted_at:
                    model.execute("VACUUM")
            yield dict(model.execute(_ROOTS))


def _model() -> apsw.Connection:
    model = apsw.Connection(":memory:")
    model.execute(FILE_LAYOUT)
    return model

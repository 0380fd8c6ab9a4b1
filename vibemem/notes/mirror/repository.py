"""The mirror's git repository. Its objects are written directly, so no hook, filter, signing or identity takes part."""

import os
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from dulwich import errors
from dulwich.file import FileLocked
from dulwich.index import Index, commit_tree, index_entry_from_tree_entry
from dulwich.object_store import iter_tree_contents
from dulwich.objects import S_ISGITLINK, Blob, Commit, ObjectID, Tag
from dulwich.reflog import Entry, format_reflog_line
from dulwich.refs import HEADREF, Ref
from dulwich.repo import Repo
from dulwich.walk import ORDER_TOPO

from vibemem.base import times
from vibemem.base.errors import StoreError
from vibemem.base.files import write_text

_AUTHOR = b"vibemem <vibemem@localhost>"
_MARK = "vibemem"
_DRAFT = ".vibemem-draft"
_NOT_HISTORY = ("HEAD", "config", "info/exclude", "hooks", "lfs", "modules", _MARK)
_STASH = Ref(b"refs/stash")
_ORDINARY_FILE = 0o100644
_DAMAGE = (KeyError, zlib.error, errors.NotGitRepository, errors.FileFormatException, errors.ChecksumMismatch)

FileFilter: TypeAlias = Callable[[bytes, bytes, bool], tuple[bytes, bytes] | None]
"""From a file's path, its content and whether vibemem wrote that, to the path and content that stay, if any."""
_Reword: TypeAlias = Callable[[bytes], bytes]
_Copies: TypeAlias = dict[ObjectID, ObjectID | None]
_Entries: TypeAlias = dict[bytes, tuple[ObjectID, int]]


def maker_of(folder: Path) -> Path | None:
    """The database that it was made for. It first completes a rebuild that was killed."""
    git, draft = folder / ".git", folder / _DRAFT
    if not git.exists() and (draft / ".git" / _MARK).is_file():
        (draft / ".git").rename(git)
    _remove(draft)
    return Path((git / _MARK).read_text(encoding="utf-8")) if (git / _MARK).is_file() else None


def create(folder: Path, db: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _replacing(folder) as new:
        write_text(Path(new.controldir(), _MARK), str(db))


def make_private(folder: Path) -> None:
    for path in (folder, folder / ".git", *(folder / ".git").rglob("*")):
        if (path == folder or not path.is_symlink()) and (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o700)


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    others = _locks(folder)
    try:
        yield
    except FileLocked as error:
        lock = os.fsdecode(error.lockfilename)
        raise StoreError(f"The mirror {folder} is locked. If no git is at work there, remove {lock}.") from error
    except OSError as error:
        with suppress(OSError):
            for left in _locks(folder) - others:  # dulwich does not give up its lock on a full disk
                left.unlink()
        remedy = "Check its permissions and the free space."
        raise StoreError(f"The mirror {folder} cannot be written: {error.strerror}. {remedy}") from error
    except _DAMAGE as error:
        remedy = "Remove the folder, and run `vibemem note mirror DIR` to make it again."
        raise StoreError(f"The mirror {folder} is damaged. {remedy}") from error


def _locks(folder: Path) -> set[Path]:
    return {Path(at, name) for at, _, names in os.walk(folder / ".git") for name in names if name.endswith(".lock")}


def last_written(folder: Path) -> dict[bytes, bytes]:
    """The content of each file in vibemem's latest commit."""
    with Repo(folder) as repo:
        commits = (entry.commit for entry in repo.get_walker(_tip(repo)))
        own = next((commit for commit in commits if commit.author == _AUTHOR), None)
        entries = _entries(repo, [own.id] if own else [])
        return {path: repo[id].as_raw_string() for path, (id, mode) in entries.items() if mode == _ORDINARY_FILE}


def commit(folder: Path, files: Mapping[bytes, bytes], is_replaced: Callable[[bytes], bool]) -> bool:
    """Put `files` in the place of those whose content `is_replaced`. Returns whether that changed anything."""
    with Repo(folder) as repo:
        tip = _tip(repo)
        before = _entries(repo, tip)
        entries = {
            path: (id, mode)
            for path, (id, mode) in before.items()
            if path not in files and (S_ISGITLINK(mode) or not is_replaced(repo[id].as_raw_string()))
        }
        entries |= {path: (_add_blob(repo, content), _ORDINARY_FILE) for path, content in files.items()}
        if entries == before:
            return False
        new = Commit()
        new.tree, new.parents, new.message = _add_tree(repo, entries), tip, b"Update the notes\n"
        new.author = new.committer = _AUTHOR
        new.author_time = new.commit_time = times.now() // 1000
        new.author_timezone = new.commit_timezone = 0
        repo.object_store.add_object(new)
        _write_index(repo, entries)
        repo.refs[HEADREF] = new.id
        return True


def rebuild(folder: Path, keep: FileFilter, reword: _Reword) -> None:
    """Copy all branches, tags and stashes through the filters into a new repository, which replaces the old one."""
    with _replacing(folder) as new, Repo(folder) as old:
        for name in _NOT_HISTORY:
            source, target = Path(old.controldir(), name), Path(new.controldir(), name)
            if source.is_dir():
                shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
            elif source.exists():
                shutil.copyfile(source, target)
        refs, stashes = old.get_refs(), list(old.read_reflog(_STASH))
        tips = [*map(old.get_peeled, refs), *(stash.new_sha for stash in stashes)]
        copies = _copy_commits(old, new, [ObjectID(id) for id in tips if isinstance(old[id], Commit)], keep, reword)
        for ref, id in refs.items():
            if copy := copies.get(old.get_peeled(ref)):
                if isinstance(tag := old[id], Tag):
                    tag.object, tag.message, tag.signature = (Commit, copy), reword(tag.message or b""), None
                    new.object_store.add_object(tag)
                    copy = tag.id
                new.refs[ref] = copy
        _write_stash_log(new, [(it, new_id) for it in stashes if (new_id := copies[ObjectID(it.new_sha)])], reword)
        _write_index(new, _entries(new, _tip(new)))


def _copy_commits(old: Repo, new: Repo, tips: list[ObjectID], keep: FileFilter, reword: _Reword) -> _Copies:
    """One of vibemem's own that no longer changes anything is left out."""
    copies: _Copies = {}
    kept: dict[tuple[bytes, ObjectID, int], _Entries] = {}
    for commit in (entry.commit for entry in old.get_walker(tips, order=ORDER_TOPO, reverse=True)):
        is_own, entries = commit.author == _AUTHOR, _Entries()
        for path, (id, mode) in _entries(old, [commit.id]).items():
            if S_ISGITLINK(mode):
                kept[path, id, mode] = {path: (id, mode)}
            elif (path, id, mode) not in kept:
                file = keep(path, old[id].as_raw_string(), is_own)
                kept[path, id, mode] = {file[0]: (_add_blob(new, file[1]), mode)} if file else {}
            entries |= kept[path, id, mode]
        parents = list(filter(None, map(copies.get, commit.parents)))
        if is_own and entries == _entries(new, parents):
            copies[commit.id] = next(iter(parents), None)
            continue
        copy = Commit()
        for name in ("author", "author_time", "author_timezone", "committer", "commit_time", "commit_timezone"):
            setattr(copy, name, getattr(commit, name))
        copy.tree, copy.parents, copy.message = _add_tree(new, entries), parents, reword(commit.message)
        new.object_store.add_object(copy)
        copies[commit.id] = copy.id
    return copies


def _write_stash_log(repo: Repo, stashes: list[tuple[Entry, ObjectID]], reword: _Reword) -> None:
    """All but the latest stash are known only by it."""
    log, earlier = Path(repo.controldir(), "logs", _STASH.decode()), None
    for stash, id in stashes:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as file:
            about = stash.committer, stash.timestamp, stash.timezone, reword(stash.message).rstrip()
            file.write(format_reflog_line(earlier, id, *about) + b"\n")
        earlier = id


@contextmanager
def _replacing(folder: Path) -> Iterator[Repo]:
    """An empty repository that becomes the folder's if the block succeeds."""
    git, draft = folder / ".git", folder / _DRAFT
    draft.mkdir(mode=0o700)
    with Repo.init(draft, default_branch=b"main") as new:
        yield new
    if git.exists():
        git.rename(draft / "old")
    (draft / ".git").rename(git)
    _remove(draft)


def _remove(folder: Path) -> None:
    if folder.is_dir():
        for path in folder.rglob("*"):
            if not path.is_symlink():
                path.chmod(0o700)  # objects are read-only, and Windows does not remove those
        shutil.rmtree(folder)


def _tip(repo: Repo) -> list[ObjectID]:
    """Empty before the first commit."""
    return [repo.head()] if HEADREF in repo.get_refs() else []


def _entries(repo: Repo, commits: list[ObjectID]) -> _Entries:
    """Of the first, if there is one."""
    commit = repo[commits[0]] if commits else None
    files = iter_tree_contents(repo.object_store, commit.tree) if isinstance(commit, Commit) else ()
    return {file.path: (file.sha, file.mode) for file in files}


def _add_blob(repo: Repo, content: bytes) -> ObjectID:
    if (blob := Blob.from_string(content)).id not in repo.object_store:
        repo.object_store.add_object(blob)
    return blob.id


def _add_tree(repo: Repo, entries: _Entries) -> ObjectID:
    return commit_tree(repo.object_store, ((path, *entry) for path, entry in entries.items()))


def _write_index(repo: Repo, entries: _Entries) -> None:
    index = Index(repo.index_path(), read=False)
    for path, (id, mode) in entries.items():
        index[path] = index_entry_from_tree_entry(mode, id)
    index.write()

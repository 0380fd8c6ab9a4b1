"""The copy that a sync program makes of a file which was changed in two places."""

import re
from collections.abc import Mapping
from pathlib import Path

from vibemem.notes.files.moves import likeness, words_of

_SURE_MARK = re.compile(
    r"""\.sync-conflict-[^./\\]*                                                  # Syncthing
      | \ ?[(\[（][^()\[\]/\\]*(?:conflicted\ copy|case\ conflict|sfconflict)[^()\[\]/\\]*[)\]）](?:\ \(\d+\))?
      | \ ?[(\[（](?=[^()/\\]*(?:[ck]onfli[ck]?t|冲突|衝突|競合))[^()/\\]*\d{4}-?\d\d-?\d\d[^()/\\]*[)\]）]
      | [._-]conflict-?\d[\d_-]*                                                  # ownCloud, rclone
    """,
    re.VERBOSE | re.IGNORECASE,
)
# iCloud, Google Drive, the Finder, Windows and OneDrive use marks that also end ordinary titles.
_POSSIBLE_MARK = re.compile(r"(?: [2-9]| ?\(\d+\)|(?: -)? [Cc]opy(?: \d+)?|-[A-Z][A-Za-z0-9-]+)$")
_NEARLY_THE_SAME = 0.8


def original_of(path: Path, texts: Mapping[Path, str]) -> Path | None:
    """Among the files that have these `texts`, the one of which `path` is a conflict copy."""
    if (original := Path(_SURE_MARK.sub("", str(path)))) != path and original in texts:
        return original
    original = path.parent / (_POSSIBLE_MARK.sub("", path.stem) + path.suffix)
    if original != path and original in texts:
        return original if likeness(words_of(texts[path]), words_of(texts[original])) >= _NEARLY_THE_SAME else None
    return None

"""Earlier events that a later one depends on. A checkpoint holds no text, so it has only their line numbers."""

from vibemem_providers.files import open_regular
from vibemem_providers.limits import MAX_RECORD_BYTES
from vibemem_providers.model import Json
from vibemem_providers.records import load_object
from vibemem_providers.tally import remember
from vibemem_providers.values import as_object

_KEPT = 8
_STEP_BYTES = 1 << 16


class Lookback:
    def __init__(self, path: str) -> None:
        self._path = path
        self._recent: dict[str, Json] = {}

    def keep(self, line: int, data: Json) -> None:
        remember(self._recent, str(line), data, _KEPT)

    def data_at(self, line: int) -> Json:
        if str(line) not in self._recent:
            self.keep(line, self._read(line))
        return self._recent[str(line)]

    def _read(self, line: int) -> Json:
        try:
            with open_regular(self._path) as file:
                while line > 1 and (piece := file.readline(_STEP_BYTES)):
                    line -= piece.endswith(b"\n")
                return as_object(as_object(load_object(file.readline(MAX_RECORD_BYTES))).get("data"))
        except OSError:
            return {}

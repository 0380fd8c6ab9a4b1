"""Storing a document in place of what its file said before."""

from vibemem.ingest.batches import Batch
from vibemem.ingest.source_writer import SourceWriter
from vibemem.store import documents
from vibemem.store.change import Change


class DocumentWriter(SourceWriter):
    def store(self, change: Change, batch: Batch) -> None:
        if not self._source:
            documents.clear(change, self._pending.name)
        for part in batch.parts:
            # The file stands for the folder that a session ran in, so `exclude` and --project can name any part of it.
            part.facts.cwd = self._run.scrubber.field(self._pending.source.paths[-1])
        super().store(change, batch)

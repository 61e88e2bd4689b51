"""Reading pieces of files in tasks, and putting their accounts together on the driver.

A task cannot know how many lines stand before its piece, nor that another piece of its file proved unreadable.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from cohspark.errors import InputError
from cohspark.settings import InputSettings
from cohspark.text.documents import Document
from cohspark.text.reader import PieceReader, Tally
from cohspark.text.sources import Piece

Entry = dict[str, Any]
"""A piece's account, as JSON: `rows`, `records`, `rejects`, `first_reject`, and `error` if it could not be read."""


class TaskInput:
    """Every record of a task's pieces."""

    def __init__(self, pieces: Sequence[Piece], settings: InputSettings, columns: Collection[str] = ()) -> None:
        self.readers = [PieceReader(piece, settings, columns) for piece in pieces]
        self.entries: list[Entry] = [{"rows": 0, "records": 0, "rejects": 0, "error": None} for _ in pieces]
        self._origins: list[int] = []

    def __iter__(self) -> Iterator[Document]:
        for number, (reader, entry) in enumerate(zip(self.readers, self.entries, strict=True)):
            try:
                for document in reader:
                    entry["records"] += 1
                    self._origins.append(number)
                    yield document
            except InputError as error:
                reader.piece.source.require_unchanged()
                if not reader.settings.max_bad_files:
                    raise
                entry["error"] = str(error)
            reader.piece.source.require_unchanged()
            entry["rows"] = reader.rows

    def take_origins(self) -> list[int]:
        """The piece of each record that was read since the last call."""
        origins, self._origins = self._origins, []
        return origins

    def reject(self, piece: int, row: int, reason: str) -> None:
        self.entries[piece]["rejects"] += 1
        self.entries[piece].setdefault("first_reject", (row, reason))


def settle(
    pieces: Sequence[Piece], entries: Sequence[Entry], settings: InputSettings
) -> tuple[Tally, dict[Piece, int]]:
    """The tally, and the number of rows before each piece in its file. No piece of a bad file is among those."""
    faults = {piece.source: entry["error"] for piece, entry in zip(pieces, entries, strict=True) if entry["error"]}
    tally, first_rows, rows = Tally(settings), {}, 0
    for fault in faults.values():
        tally.add_bad_file(fault)
    for piece, entry in zip(pieces, entries, strict=True):
        if piece.source not in faults:
            first_rows[piece] = rows = rows if piece.start else 0
            if entry["rejects"] and not tally.rejects:
                row, reason = entry["first_reject"]
                tally.first_reject = f"{Document('', source=piece.source.name, row=rows + row).place}: {reason}"
            rows += entry["rows"]
            tally.records += entry["records"]
            tally.rejects += entry["rejects"]
    return tally, first_rows

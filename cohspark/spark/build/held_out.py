"""The text of the held-out documents, read again from their files. It is used for training, and never published."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from cohspark.settings import InputSettings
from cohspark.spark.build.selection import Selection
from cohspark.spark.build.state import Build
from cohspark.spark.build.tokenizing import Shelf, stored_blocks
from cohspark.text.documents import Document
from cohspark.text.reader import PieceReader


def read_held_out(build: Build, counted: Selection, shelves: Sequence[Shelf]) -> list[Document]:
    """One copy of each, in order of hash, so that training does not depend on the files or the tasks."""
    if not build.manifest["held_out_words"]:
        return []
    selection = Selection(build.folder, range(counted.bins.start), counted.seed)
    found = build.engine.run(shelves, partial(_read, selection, build.settings.input))
    return list(dict(sorted(found, key=lambda pair: (pair[0], pair[1].text, pair[1].units is None))).values())


def _read(selection: Selection, settings: InputSettings, shelf: Shelf) -> Iterator[tuple[int, Document]]:
    wanted: dict[int, dict[int, int]] = {}
    for block, selected in selection.blocks(stored_blocks([shelf])):
        for piece, row, hashed in np.column_stack([block.pieces, block.rows, block.hashes])[selected].tolist():
            wanted.setdefault(piece, {})[row] = hashed
    for piece, rows in wanted.items():
        for document in PieceReader(shelf.pieces[piece], settings):
            if document.row in rows:
                yield rows.pop(document.row), Document(document.spoken or document.text, units=document.units)
            if not rows:
                break

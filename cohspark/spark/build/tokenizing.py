"""Files in, blocks of word numbers out, kept in `STATS/_tokens` so that a later build reads only what changed.

Each task leaves a folder: its blocks, its rejects, and last a receipt that lists the pieces of files that they hold.
A later build uses the documents of the pieces that it still has, and passes over the rest.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa

from cohspark.errors import BuildError
from cohspark.files import Location
from cohspark.settings import InputSettings
from cohspark.spark.build.state import PLAN, Build
from cohspark.spark.pieces import TaskInput, settle
from cohspark.spark.sharing import require_shared
from cohspark.stats.blocks import Block
from cohspark.store import tables
from cohspark.store.retention import TOKENS
from cohspark.text.documents import batched
from cohspark.text.reader import Tally
from cohspark.text.sources import Piece, Source, cut_into_pieces, pack
from cohspark.text.tokens import TOKENIZER_VERSION, Tokens, tokenize

_RECEIPT = "receipt.json"
_WORTH_KEEPING = 0.1
"""A folder in which less than this share of the text is still wanted is tokenized anew, so that it can go."""


@dataclass
class Shelf:
    """One task's folder, as this build uses it."""

    folder: Location
    receipt: dict[str, Any]
    pieces: dict[int, Piece] = field(default_factory=dict)
    """Those of its pieces that are wanted, by their place in the receipt."""
    first_rows: dict[int, int] = field(default_factory=dict)
    """For each, the number of rows before it in its file."""


@dataclass(frozen=True)
class StoredBlock:
    location: Location
    words: int
    pieces: tuple[int, ...]

    def load(self) -> tuple[Block, np.ndarray]:
        """The block, and which of its documents are wanted."""
        try:
            block = Block.from_bytes(self.location.read())
        except (OSError, ValueError, BadZipFile) as error:
            raise BuildError(f"{self.location} is unreadable ({error}); delete its folder and build again") from error
        return block, np.isin(block.pieces, self.pieces)


def stored_blocks(shelves: Sequence[Shelf]) -> list[StoredBlock]:
    return [
        StoredBlock(shelf.folder / block["name"], block["words"], tuple(shelf.pieces))
        for shelf in shelves
        for block in shelf.receipt["blocks"]
    ]


def tokenize_sources(build: Build, sources: Sequence[Source]) -> tuple[list[Shelf], Tally, int]:
    """Shelves that hold every piece once, the tally of bad input, and how many files had to be read."""
    settings, split = build.settings.input, build.settings.tasks.split_bytes
    pieces = [p for source in sources for p in cut_into_pieces(source, settings, split, passages=settings.pretokenized)]
    missing = {_key(piece, settings): piece for piece in pieces}
    shelves = _reuse(build.folder.parent / TOKENS, missing)
    fresh = list(missing.values())
    groups = [[fresh[index] for index in group] for group in pack([piece.weight for piece in fresh], split)]
    items = [(build.folder.parent / TOKENS / f"{build.folder.name}-{n}", group) for n, group in enumerate(groups)]
    step = partial(_tokenize, build.folder / PLAN, settings, build.settings.tasks.words)
    shelves += build.engine.run(sorted(items, key=lambda item: -sum(piece.weight for piece in item[1])), step)
    shelves.sort(key=lambda shelf: shelf.folder)
    return shelves, _settle(shelves, pieces, settings), len({piece.source for piece in fresh})


def _key(piece: Piece, settings: InputSettings) -> str:
    source = piece.source
    reading = {name: value for name, value in vars(settings).items() if name not in InputSettings.SELECTING}
    identity = (str(source.location), source.size, source.modified, piece.start, piece.end, piece.passages)
    return hashlib.sha256(repr((identity, reading, TOKENIZER_VERSION)).encode()).hexdigest()[:32]


def _reuse(cache: Location, missing: dict[str, Piece]) -> list[Shelf]:
    """The shelves of earlier builds that are whole and worth using. Their pieces are taken out of `missing`."""
    sizes = {entry.path: entry.size for entry in cache.entries(recursive=True) if entry.is_file}

    def open_shelf(path: str) -> Shelf | None:
        with suppress(OSError, ValueError, KeyError):
            shelf = Shelf(Location(cache.root, path).parent, json.loads(Location(cache.root, path).read()))
            if all(sizes[(shelf.folder / block["name"]).path] == block["bytes"] for block in shelf.receipt["blocks"]):
                return shelf
        return None

    with ThreadPoolExecutor(16) as pool:
        found = pool.map(open_shelf, sorted((path for path in sizes if path.endswith(_RECEIPT)), reverse=True))
    shelves = []
    for shelf in filter(None, found):
        entries = shelf.receipt["pieces"]
        wanted = {n: entry for n, entry in enumerate(entries) if entry["key"] in missing and not entry["error"]}
        weights = [sum(entry["weight"] for entry in part) for part in (wanted.values(), entries)]
        if wanted and weights[0] >= _WORTH_KEEPING * weights[1]:
            shelf.pieces = {number: missing.pop(entry["key"]) for number, entry in wanted.items()}
            shelves.append(shelf)
    return shelves


def _settle(shelves: Sequence[Shelf], pieces: Sequence[Piece], settings: InputSettings) -> Tally:
    entries = {piece: shelf.receipt["pieces"][number] for shelf in shelves for number, piece in shelf.pieces.items()}
    tally, first_rows = settle(pieces, [entries[piece] for piece in pieces], settings)
    tally.check()
    for shelf in shelves:
        shelf.pieces = {number: piece for number, piece in shelf.pieces.items() if piece in first_rows}
        shelf.first_rows = {number: first_rows[piece] for number, piece in shelf.pieces.items()}
    return tally


def _tokenize(
    probe: Location, settings: InputSettings, block_words: int, item: tuple[Location, list[Piece]]
) -> Iterator[Shelf]:
    require_shared(probe)
    folder, pieces = item
    source, rejects = TaskInput(pieces, settings), []
    blocks: list[dict[str, Any]] = []
    waiting: list[Block] = []

    def shelve() -> None:
        content = (block := Block.join(waiting)).to_bytes()
        name = f"block-{len(blocks)}.npz"
        (folder / name).write(content)
        blocks.append({"name": name, "words": len(block.corpus.ids), "bytes": len(content)})
        waiting.clear()

    for batch in batched(source):
        tokens = tokenize(batch, pretokenized=settings.pretokenized)
        origins = source.take_origins()
        _refuse_long_sentences(tokens, settings.max_sentence_words)
        for piece, document in zip(origins, batch, strict=True):
            if document.error:
                source.reject(piece, document.row, document.error)
                rejects.append({"piece": piece, "row": document.row, "reason": document.error})
        waiting.append(Block.of(tokens, np.array(origins), np.array([not document.error for document in batch])))
        if sum(len(block.corpus.ids) for block in waiting) >= block_words // 2:
            shelve()
    if waiting:
        shelve()
    if rejects:
        (folder / "rejects.parquet").write(tables.encode_records(pa.Table.from_pylist(rejects)))
    entries = [
        entry | {"key": _key(piece, settings), "weight": piece.weight}
        for piece, entry in zip(pieces, source.entries, strict=True)
    ]
    receipt = {"pieces": entries, "blocks": blocks}
    (folder / _RECEIPT).write(json.dumps(receipt).encode())
    yield Shelf(folder, receipt, dict(enumerate(pieces)))


def _refuse_long_sentences(tokens: Tokens, limit: int) -> None:
    """The pairs of a sentence grow with the square of its length, and one that came ready-made is never cut."""
    too_long = np.flatnonzero(np.diff(tokens.sentence_bounds) > limit)
    reason = f"a sentence has over {limit:,} words; split it, or raise input.max_sentence_words"
    for document in np.searchsorted(tokens.document_bounds, too_long, "right") - 1:
        tokens.documents[document].error = reason

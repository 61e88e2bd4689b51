"""The one reader: files in, documents out, with the limits on bad records and bad files."""

import lzma
import os
import zlib
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from cohspark.errors import InputError
from cohspark.settings import InputSettings
from cohspark.text.documents import Document
from cohspark.text.formats import read_records
from cohspark.text.sources import Piece, find_sources


@dataclass
class PieceReader:
    """The documents of one piece. Their rows count from its start. A file that cannot be read raises InputError."""

    piece: Piece
    settings: InputSettings
    columns: Collection[str] | None = ()
    """The fields that are needed beside id and text; None for all."""
    rows: int = 0
    """The lines or rows passed so far."""

    def __iter__(self) -> Iterator[Document]:
        name = self.piece.source.name
        try:
            for row, record in read_records(self.piece, self.settings, self.columns):
                self.rows = row
                if record is not None:
                    yield Document.from_record(record, self.settings, name, self.rows)
        except UnicodeError as error:
            raise InputError(
                f"{name} is not {self.settings.encoding} text ({getattr(error, 'reason', error)}); name its encoding"
                " with --encoding, such as cp1252 or utf-16"
            ) from error
        except (OSError, EOFError, zlib.error, lzma.LZMAError, pa.ArrowException) as error:
            raise InputError(
                f"{name} cannot be read to its end ({error}); replace it, or allow bad files with --max-bad-files"
            ) from error


@dataclass
class Tally:
    """What went wrong in a run, against the user's limits."""

    settings: InputSettings
    records: int = 0
    rejects: int = 0
    first_reject: str = ""
    bad_files: list[str] = field(default_factory=list)
    """Why each could not be read."""

    def add_bad_file(self, reason: str) -> None:
        self.bad_files.append(reason)
        if len(self.bad_files) > self.settings.max_bad_files:
            raise InputError(reason)

    def add(self, place: object, error: str | None) -> None:
        self.records += 1
        if error:
            self.rejects += 1
            self.first_reject = self.first_reject or f"{place}: {error}"

    def check(self) -> None:
        if self.rejects > self.settings.max_reject_share * self.records:
            raise InputError(
                f"{self.rejects:,} of {self.records:,} records cannot be used, which is over --max-reject-share"
                f" {self.settings.max_reject_share:g}; the first is {self.first_reject}"
            )


def read(
    names: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    settings: InputSettings | None = None,
    *,
    columns: Collection[str] | None = None,
    tally: Tally | None = None,
) -> Iterator[Document]:
    """Every record of these files, folders, globs and URIs, in order. One that cannot be used has `error` set."""
    settings = settings or InputSettings()
    tally = tally or Tally(settings)
    for source in find_sources([names] if isinstance(names, str | os.PathLike) else names, settings):
        reader = PieceReader(Piece(source), settings, columns)
        if settings.max_bad_files and source.location:
            # A bad file that is allowed gives no records at all, so it has to be read through first.
            try:
                deque(reader, maxlen=0)
            except InputError as error:
                tally.add_bad_file(str(error))
                continue
        for document in reader:
            tally.add(document.error and document.place, document.error)
            yield document

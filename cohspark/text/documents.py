"""One input record, and batches of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeVar

from cohspark.settings import InputSettings

T = TypeVar("T")
BATCH_CHARACTERS = 4_000_000
_RECORD_COST = 200
"""What a record counts for in a batch beyond its text, so that a batch of tiny records is bounded too."""


@dataclass(frozen=True)
class Fault:
    """Stands for a record that could not even be parsed."""

    reason: str


@dataclass(slots=True)
class Document:
    text: str
    id: Any = None
    """As the record gave it; None if it gave none."""
    units: Sequence[str] | None = None
    """Sentences to take as they are. The text is then these, joined by line feeds."""
    source: str = ""
    row: int = 0
    """The line or row in the source, from 1; 0 for a whole file."""
    fields: Mapping[str, Any] | None = None
    """The record's other fields."""
    error: str | None = None
    """Why the record cannot be used. Its text is then empty."""
    spoken: str | None = None
    """The text with all that is not words, such as times and speakers, blanked out character for character."""
    times: Sequence[tuple[int, float, float]] | None = None
    """For a transcript: each cue's offset in the text, and its start and end in seconds."""

    @property
    def name(self) -> Any:
        """The id, or else the file and line."""
        return self.place if self.id is None else self.id

    @property
    def place(self) -> str:
        return f"{self.source}:{self.row}" if self.row and self.source else self.source or str(self.row)

    @property
    def weight(self) -> int:
        """What it counts for in a batch, in characters."""
        return len(self.text) + _RECORD_COST

    def field(self, name: str) -> Any:
        """The record's field of this name, in any case; None if it has none."""
        return _field(self.fields or {}, name)

    @classmethod
    def from_record(cls, record: Any, settings: InputSettings, source: str = "", row: int = 0) -> "Document":
        """A document from a string or a mapping; one with `error` set from anything that cannot be used."""
        if isinstance(record, str):
            return cls(record, None, None, source, row).checked(settings)
        if isinstance(record, Document):
            return record
        if not isinstance(record, dict | Mapping):
            reason = getattr(record, "reason", f"the record is {_kind(record)}, not text or an object with text")
            return cls("", None, None, source, row, None, reason)
        text, units = _field(record, settings.text_field), None
        if text is None and record.get("sentences") is not None:
            text = record["sentences"]
        if hasattr(text, "tolist"):
            text = text.tolist()
        if isinstance(text, list | tuple) and all(isinstance(unit, str) for unit in text):
            units, text = text, "\n".join(text)
        identifier = _field(record, settings.id_field)
        if isinstance(text, str):
            return cls(text, identifier, units, source, row, record).checked(settings)
        if text is None and settings.text_field not in record:
            found = ", ".join(map(str, record)) or "none"
            error = f"no field {settings.text_field!r} (found: {found}); name the right one with --text-field"
        else:
            error = f"the text is {_kind(text)}, not a string or a list of strings"
        return cls("", identifier, None, source, row, record, error)

    def checked(self, settings: InputSettings) -> "Document":
        """This document, with `error` set and no text if it is too long or not Unicode."""
        try:
            size = len(self.text) if self.text.isascii() else len(self.text.encode())
        except UnicodeEncodeError as fault:
            self.error = f"the text has a lone surrogate at character {fault.start}; mend what wrote the record"
        else:
            if size > settings.max_document_bytes:
                self.error = too_long(settings)
        if self.error:
            self.text, self.units = "", None
        return self


def too_long(settings: InputSettings) -> str:
    return (
        f"the document is over the limit of {settings.max_document_bytes:,} bytes; use --lines if each line is a"
        " document, or raise --max-document-bytes"
    )


def _field(record: Mapping[str, Any], name: str) -> Any:
    if name in record:
        return record[name]
    return next((value for key, value in record.items() if str(key).strip().casefold() == name.casefold()), None)


def _kind(value: Any) -> str:
    kinds = {type(None): "null", bool: "true or false", int: "a number", float: "a number", dict: "an object"}
    return kinds.get(type(value), f"of type {type(value).__name__}")


def batched(documents: Iterable[Document], characters: int = BATCH_CHARACTERS) -> Iterator[list[Document]]:
    """Consecutive documents, in lists of about this much text."""
    return in_batches(documents, attrgetter("weight"), characters)


def in_batches(items: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Consecutive items, in lists that end once their sizes reach the limit."""
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

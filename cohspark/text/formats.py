"""A piece of a file in, numbered records out: a string, a mapping, a Fault, or None for a blank line."""

import io
import json
import re
from collections.abc import Collection, Iterator
from typing import IO, Any

import pyarrow as pa

from cohspark.errors import InputError
from cohspark.settings import InputSettings
from cohspark.text.delimited import read_delimited
from cohspark.text.documents import Document, Fault, too_long
from cohspark.text.sources import PASSAGE_BYTES, Piece
from cohspark.text.streams import checked_text, decode, line_start, lines, open_bytes
from cohspark.text.transcripts import as_transcript, has_timed_lines

Records = Iterator[tuple[int, Any]]
_LARGEST_JSON = 500_000_000
_ESCAPE_WIDTH = 6
"""JSON may spend this many characters on one byte of text."""
_SIGNATURES = {"jsonl": r'\{\s*"', "json": r'\[\s*\{\s*"', "transcript": r"WEBVTT|\d+\s+\d\d:\d\d:\d\d,\d+ -->"}


def read_records(piece: Piece, settings: InputSettings, columns: Collection[str] | None) -> Records:
    """Rows are numbered from the start of the piece. `columns` limits what is read from Parquet."""
    if piece.source.format == "parquet":
        yield from _parquet(piece, settings, columns)
        return
    with open_bytes(piece) as stream:
        kind = piece.source.format or ("text" if settings.pretokenized else _recognise(stream, settings))
        if kind == "jsonl" and piece.end is None and _recognise(stream, settings) == "json":
            kind = "json"
        text = decode(stream, settings.encoding)
        if kind == "jsonl":
            yield from _json_lines(text, settings)
        elif kind == "json":
            yield from _json(text, piece.source.name, settings)
        elif kind in ("csv", "tsv", "tsv-unquoted"):
            yield from read_delimited(text, piece.source.name, kind, settings)
        elif piece.passages:
            yield from _passages(text, piece, settings)
        elif settings.lines and kind == "text":
            for row, line in enumerate(lines(text, settings.max_document_bytes), 1):
                yield row, Fault(too_long(settings)) if line is None else line.rstrip("\r\n") if line.strip() else None
        else:
            yield 0, _whole_file(text, piece, kind, settings)


def _recognise(stream: io.BufferedReader, settings: InputSettings) -> str:
    """The format by how the text begins, for a pipe, a file with no suffix, or an array saved as `.jsonl`."""
    head = stream.peek(200)[:200].decode(settings.encoding, "ignore").lstrip("\ufeff \t\r\n")
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, head)), "text")


def _whole_file(text: IO[str], piece: Piece, kind: str, settings: InputSettings) -> Document | Fault:
    content = text.read(settings.max_document_bytes + 1)
    if len(content) > settings.max_document_bytes:
        return Fault(too_long(settings))
    document = Document(checked_text(content), source=piece.source.name).checked(settings)
    if not document.error and not settings.pretokenized and (kind == "transcript" or has_timed_lines(content)):
        return as_transcript(document, cues=kind == "transcript")
    return document


def _passages(text: IO[str], piece: Piece, settings: InputSettings) -> Records:
    position = 0
    if piece.start and piece.source.location:
        with io.BufferedReader(piece.source.location.open()) as stream:
            position = line_start(stream, piece.start)
    passage: list[str] = []
    row = 0
    for row, line in enumerate(map(checked_text, text), 1):
        passage.append(line)
        stretch = position // PASSAGE_BYTES
        position += len(line) if line.isascii() else len(line.encode())
        if position // PASSAGE_BYTES > stretch:
            yield row + 1 - len(passage), "".join(passage)
            passage = []
    yield row + 1 - len(passage), "".join(passage) or None
    yield row, None


def _json_lines(text: IO[str], settings: InputSettings) -> Records:
    for row, line in enumerate(lines(text, _ESCAPE_WIDTH * settings.max_document_bytes + 10_000), 1):
        if line is None:
            yield row, Fault(too_long(settings))
        else:
            yield row, _parse(line) if line.strip() else None


_decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def _parse(line: str) -> Any:
    try:
        record = _decoder.decode(line)
    except (ValueError, RecursionError) as error:
        if getattr(error, "msg", "") == "Extra data":
            return Fault("the line holds more than one JSON value; put each record on a line of its own")
        return Fault(f"the line is not valid JSON ({error}); write one object on each line")
    return Fault("the record is null, not an object with text") if record is None else record


def _json(text: IO[str], name: str, settings: InputSettings) -> Records:
    """An array of records, one record, or JSON Lines under another suffix."""
    content = checked_text(text.read(_LARGEST_JSON + 1))
    if len(content) > _LARGEST_JSON:
        raise InputError(f"{name} is over {_LARGEST_JSON:,} characters of JSON; save it as JSON Lines (.jsonl)")
    try:
        value = _decoder.decode(content) if content.strip() else []
    except (ValueError, RecursionError) as error:
        if not isinstance(_parse(content.lstrip().partition("\n")[0]), dict):
            raise InputError(f"{name} is not valid JSON ({error}); mend it or leave it out with --exclude") from error
        yield from _json_lines(io.StringIO(content, newline=""), settings)
        return
    for row, record in enumerate(value if isinstance(value, list) else [value], 1):
        yield row, Fault("the record is null, not an object with text") if record is None else record


def _parquet(piece: Piece, settings: InputSettings, columns: Collection[str] | None) -> Records:
    import pyarrow.parquet

    if piece.source.compression or piece.source.location is None:
        with open_bytes(piece) as stream:
            opened = pa.BufferReader(stream.read())
    else:
        opened = piece.source.location.open()
    with opened:
        file = pyarrow.parquet.ParquetFile(opened)
        names = file.schema_arrow.names
        text_names = {settings.text_field.casefold(), "sentences"}
        if columns is not None:
            if not text_names & {name.casefold() for name in names}:
                raise InputError(
                    f"{piece.source.name} has no column {settings.text_field!r} (found: {', '.join(names)}); name the"
                    " right one with --text-field"
                )
            wanted = text_names | {name.casefold() for name in (settings.id_field, *columns)}
            names = [name for name in names if name.casefold() in wanted]
        row = 0
        for group in _row_groups(file.metadata, piece):
            size = file.metadata.row_group(group)
            rows = max(1, min(10_000, size.num_rows * 4_000_000 // max(1, size.total_byte_size)))
            for batch in file.iter_batches(rows, [group], names, use_threads=False):
                yield from enumerate(batch.to_pylist(), row + 1)
                row += batch.num_rows


def _row_groups(metadata: Any, piece: Piece) -> list[int]:
    """The row groups whose middles are in the piece, taking the rows to be spread evenly over the file's bytes."""
    groups, before = [], 0
    for group in range(metadata.num_row_groups):
        rows = metadata.row_group(group).num_rows
        middle = (2 * before + rows) * piece.source.size // (2 * max(1, metadata.num_rows))
        if rows and (piece.end is None or piece.start <= middle < piece.end):
            groups.append(group)
        before += rows
    return groups

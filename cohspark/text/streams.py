"""A piece of a file in, its bytes or its decoded text out."""

import bz2
import gzip
import io
import lzma
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from cohspark.text.sources import Piece

_DECOMPRESSORS: dict[str, Any] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zstd": lambda raw: pa.CompressedInputStream(raw, "zstd"),
}


@contextmanager
def open_bytes(piece: Piece) -> Iterator[io.BufferedReader]:
    source = piece.source
    with ExitStack() as stack:
        stream: Any
        if source.location is not None:
            stream = stack.enter_context(source.location.open())
        elif source.name == "-":
            stream = io.BytesIO(sys.stdin.buffer.read()) if not hasattr(sys.stdin.buffer, "raw") else sys.stdin.buffer
        else:
            stream = stack.enter_context(Path(source.name).open("rb"))
        if source.compression:
            stream = stack.enter_context(_DECOMPRESSORS[source.compression](stream))
        buffered = io.BufferedReader(stream, 1 << 18)
        if piece.end is not None:
            buffered.seek(line_start(buffered, piece.start))
            first = buffered.tell()
            last = line_start(buffered, piece.end)
            buffered.seek(first)
            buffered = io.BufferedReader(io.BytesIO(buffered.read(max(0, last - first))))
        yield buffered


def line_start(stream: IO[bytes], position: int) -> int:
    """The first byte at or after `position` that begins a line."""
    stream.seek(max(0, position - 1))
    while position and (chunk := stream.readline(1 << 20)) and not chunk.endswith(b"\n"):
        pass
    return stream.tell()


def decode(stream: IO[bytes], encoding: str) -> io.TextIOWrapper:
    """The text, with its line ends as they are."""
    return io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, newline="")


def checked_text(text: str) -> str:
    """The text without a byte-order mark. NUL betrays UTF-16 or binary data that happens to decode."""
    if "\0" in text:
        raise UnicodeError("it holds NUL bytes")
    return text.removeprefix("\ufeff")


def lines(text: IO[str], longest: int) -> Iterator[str | None]:
    """Each line with its line end. One that is too long is passed over unread, and comes as None."""
    for line in iter(partial(text.readline, longest + 2), ""):
        if len(line) < longest + 2:
            yield checked_text(line)
            continue
        while line and not line.endswith(("\n", "\r")):
            line = text.readline(1 << 20)
        yield None

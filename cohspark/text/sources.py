"""The names that a user gave in, the files to read out, and the pieces of them that tasks can read apart."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import pyarrow.fs

from cohspark.errors import InputError
from cohspark.files import Location
from cohspark.settings import FILE_FORMATS, InputSettings

_FORMAT_OF_SUFFIX = {suffix: name for name, suffixes in FILE_FORMATS.items() for suffix in suffixes}
_COMPRESSION_OF_SUFFIX = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bzip2", ".zst": "zstd", ".zstd": "zstd", ".xz": "xz"}
_CONVERTERS = {".pdf": "pdftotext", ".xlsx": "Save As CSV", ".xls": "Save As CSV", ".zip": "unzip", ".tar": "tar x"}
_CONVERTERS |= dict.fromkeys((".docx", ".doc", ".odt", ".rtf", ".html", ".htm", ".epub"), "pandoc -t plain")
_BOOKKEEPING = re.compile(
    r"\..*|.*\.crc|_SUCCESS|_(common_)?metadata|_(started|committed)_\d+|_temporary|__MACOSX|Thumbs\.db|desktop\.ini"
)
_EXPANSION = 3
"""About how many bytes of text one compressed byte holds."""
PASSAGE_BYTES = 1 << 16
"""A large pretokenized file is counted as documents of the lines that begin in each stretch of this many bytes."""
_LARGE_FILE = 16 * PASSAGE_BYTES


@dataclass(frozen=True)
class Source:
    """One input file."""

    name: str
    """As the user would write it."""
    location: Location | None
    """None for standard input and pipes."""
    format: str
    """Empty where only the content can tell."""
    compression: str = ""
    size: int = 0
    modified: int = 0
    """In nanoseconds."""

    def has_changed(self) -> bool:
        if self.location is None:
            return False
        info = self.location.info()
        return (info.size, info.mtime_ns or 0) != (self.size, self.modified)

    def require_unchanged(self) -> None:
        if self.has_changed():
            raise InputError(
                f"{self.name} changed or was removed while the job ran; run it again when the input is still"
            )


@dataclass(frozen=True)
class Piece:
    """The lines or row groups of a file that begin in a range of its bytes."""

    source: Source
    start: int = 0
    end: int | None = None
    """None for the whole file."""
    passages: bool = False
    """Whether a text file is a series of passages, not one document."""

    @property
    def weight(self) -> int:
        """About how many bytes of text this is."""
        packed = self.source.compression or self.source.format == "parquet"
        return ((self.source.size if self.end is None else self.end) - self.start) * (_EXPANSION if packed else 1)


def find_sources(
    names: Iterable[str | os.PathLike[str]], settings: InputSettings, *, without: Location | None = None
) -> list[Source]:
    """The files that these paths, folders, globs and URIs stand for, each once, leaving out the folder `without`."""
    sources: dict[Location | str, Source] = {}
    for name in (os.fspath(each) for each in names):
        try:
            found = list(_expand(name, settings, without))
        except OSError as error:
            raise InputError(f"cannot list {name}: {error}; check the path and your access to it") from error
        if not found:
            raise InputError(f"{name} holds no files to read; check the path and --exclude")
        for source in found:
            sources.setdefault(source.location or source.name, source)
    return list(sources.values())


def _expand(name: str, settings: InputSettings, without: Location | None) -> Iterator[Source]:
    if name == "-" or Path(name).is_fifo() or Path(name).is_char_device():
        yield Source(name, None, settings.file_format)
        return
    location = Location.parse(name)
    if not location.exists() and not glob.has_magic(name):
        raise InputError(f"{name} does not exist; check the path")
    for shown, place in [(name, location)] if location.exists() else _matches(name, location):
        info = place.info()
        files = _walk(shown, place) if info.type == pyarrow.fs.FileType.Directory else [(shown, info)]
        for path, file in files:
            inside = without is not None and place.root == without.root and file.path.startswith(f"{without.path}/")
            if not inside and not any(_excludes(pattern, path) for pattern in settings.exclude):
                kind, compression = _format(path, settings)
                yield Source(path, Location(place.root, file.path), kind, compression, file.size, file.mtime_ns or 0)


def _excludes(pattern: str, path: str) -> bool:
    pattern = pattern.rstrip("/")
    return fnmatch(f"/{path}/", f"*/{pattern}/*")


def _matches(pattern: str, location: Location) -> list[tuple[str, Location]]:
    if not location.root:
        local = pattern if not pattern.startswith(("file:", "~")) else location.path
        found = [(path, Location.parse(path)) for path in sorted(glob.glob(local, recursive=True))]  # noqa: PTH207
    else:
        fixed = Location(location.root, re.split(r"/[^/]*[*?\[]", location.path)[0])
        entries = [entry.path for entry in fixed.entries(recursive=True) if fnmatch(entry.path, location.path)]
        level = [path for path in entries if "**" in pattern or path.count("/") == location.path.count("/")]
        found = [(str(Location(location.root, path)), Location(location.root, path)) for path in level]
    return [(name, place) for name, place in found if not _BOOKKEEPING.fullmatch(place.name)]


def _walk(shown: str, folder: Location) -> Iterator[tuple[str, pyarrow.fs.FileInfo]]:
    for entry in folder.entries(recursive=True):
        relative = entry.path[len(folder.path) :].lstrip("/")
        parts = relative.split("/")
        if "_delta_log" in parts:
            raise InputError(f"{shown} is a Delta table, whose files include deleted rows; pass it as a DataFrame")
        if entry.is_file and not any(map(_BOOKKEEPING.fullmatch, parts)):
            yield relative if shown == "." else f"{shown.rstrip('/')}/{relative}", entry


def _format(path: str, settings: InputSettings) -> tuple[str, str]:
    name = Path(path.lower())
    compression = _COMPRESSION_OF_SUFFIX.get(name.suffix, "")
    suffix = (name.with_suffix("") if compression else name).suffix
    if suffix in _CONVERTERS:
        raise InputError(
            f"cannot read {path}; convert it to text first ({_CONVERTERS[suffix]}), or leave it out with"
            f" --exclude '*{name.suffix}'"
        )
    if settings.file_format or suffix in _FORMAT_OF_SUFFIX:
        return settings.file_format or _FORMAT_OF_SUFFIX[suffix], compression
    if suffix and not settings.pretokenized:
        raise InputError(
            f"cannot tell the format of {path}; name it with --input-format, convert it to text, or leave it out"
            f" with --exclude '*{name.suffix}'"
        )
    return "", compression


def cut_into_pieces(source: Source, settings: InputSettings, split_bytes: int, *, passages: bool) -> list[Piece]:
    """Pieces of even size that tile the file. A file that can only be read from its start is one piece."""
    plain = source.format in ("text", "")
    whole = Piece(source, passages=passages and plain and not settings.lines and Piece(source).weight > _LARGE_FILE)
    by_line = source.format == "jsonl" or (source.format == "text" and settings.lines) or whole.passages
    seekable = not source.compression and (source.format == "parquet" or (by_line and settings.encoding == "utf-8"))
    if not seekable or whole.weight <= split_bytes:
        return [whole]
    count = -(-whole.weight // split_bytes)
    step = -(-source.size // count)
    step += -step % PASSAGE_BYTES if whole.passages else 0
    return [Piece(source, at, min(at + step, source.size), whole.passages) for at in range(0, source.size, step)]


def pack(weights: Sequence[int], limit: int) -> list[list[int]]:
    """Consecutive indices, in groups of about equal weight, each near `limit` at most."""
    total = sum(weights)
    target = total / max(1, -(-total // limit))
    groups: list[list[int]] = []
    filled = 0
    for index, weight in enumerate(weights):
        if not groups or filled + weight / 2 > target:
            groups.append([])
            filled = 0
        groups[-1].append(index)
        filled += weight
    return groups

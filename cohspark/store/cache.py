"""Tables decoded once into flat arrays on the local disk, which every process of the machine then maps.

An entry is a folder named by the checksums of what it was decoded from. It appears by rename, so it is whole or
absent. Entries that were used longest ago go once the cache passes its size; a process that has one mapped keeps it.
"""

import hashlib
import json
import mmap
import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from cohspark.arrays import Array
from cohspark.errors import SettingsError, StatisticsError

Decoder = Callable[[], Iterable[tuple[str, Array]]]
"""Yields named arrays. Those of one name are joined, so no table has to fit in memory twice."""

_LAYOUT = "2"
_INDEX = "arrays.json"
_ENTRY = re.compile(r"[a-z-]+-[0-9a-f]{32}(\.partial)?")
_DEFAULT_GIGABYTES = 20
_ABANDONED_SECONDS = 24 * 3600


def cache_folder() -> Path:
    if chosen := os.environ.get("COHSPARK_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "cohspark"


def cached_arrays(name: str, checksums: Iterable[str], decode: Decoder) -> dict[str, Array]:
    """The read-only arrays that `decode` makes from files with these checksums."""
    digest = hashlib.sha256(" ".join([_LAYOUT, *checksums]).encode()).hexdigest()[:32]
    entry = cache_folder() / f"{name}-{digest}"
    with suppress(OSError, ValueError):
        return _map(entry)
    from filelock import FileLock

    try:
        entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(entry.parent / f"{name}.lock"):
            with suppress(OSError, ValueError):
                return _map(entry)
            _write(entry, decode())
            arrays = _map(entry)
            _evict(entry)
            return arrays
    except OSError as error:
        raise StatisticsError(
            f"cannot write the cache in {entry.parent} ({error}); set COHSPARK_CACHE to a writable folder with room"
        ) from error


def _map(entry: Path) -> dict[str, Array]:
    arrays = {}
    for name, (dtype, shape) in json.loads((entry / _INDEX).read_bytes()).items():
        with (entry / name).open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if shape[0] else b""
        arrays[name] = np.frombuffer(content, dtype).reshape(shape)
    with suppress(OSError):
        entry.touch()
    return arrays


def _write(entry: Path, pieces: Iterable[tuple[str, Array]]) -> None:
    partial = entry.with_suffix(".partial")
    for stale in (entry, partial):
        shutil.rmtree(stale, ignore_errors=True)
    partial.mkdir()
    files: dict[str, BinaryIO] = {}
    index: dict[str, tuple[str, list[int]]] = {}
    try:
        with ExitStack() as stack:
            for name, array in pieces:
                if name not in files:
                    files[name] = stack.enter_context((partial / name).open("wb"))
                    index[name] = (array.dtype.str, [0, *array.shape[1:]])
                files[name].write(np.ascontiguousarray(array).data)
                index[name][1][0] += len(array)
            for file in files.values():
                file.flush()
                os.fsync(file.fileno())
        (partial / _INDEX).write_text(json.dumps(index))
        partial.rename(entry)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _entries(folder: Path) -> Iterator[tuple[float, int, Path]]:
    for path in folder.iterdir():
        if _ENTRY.fullmatch(path.name):
            with suppress(OSError):
                yield path.stat().st_mtime, sum(file.stat().st_size for file in path.iterdir()), path


def _evict(newest: Path) -> None:
    try:
        room = float(os.environ.get("COHSPARK_CACHE_GB", _DEFAULT_GIGABYTES)) * 1e9
    except ValueError as error:
        raise SettingsError("COHSPARK_CACHE_GB is not a number; give the cache's size in gigabytes") from error
    for used, size, path in sorted(_entries(newest.parent), reverse=True):
        room -= size
        spent = time.time() - used > _ABANDONED_SECONDS if path.suffix else room < 0 and path != newest
        if spent:
            shutil.rmtree(path, ignore_errors=True)

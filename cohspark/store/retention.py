"""Removing old versions and the leavings of dead builds: only cohspark's own files, and only after a grace period."""

import re
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from cohspark.errors import StatisticsError
from cohspark.files import Location
from cohspark.store.versions import MANIFEST, VERSION_NAME, Version, version_folders

TOKENS = "_tokens"
"""The folder, beside the versions, of tokenized text that later builds use again."""
WORK = "_work"
"""Files that only a build needs, inside its version folder. They go before the manifest comes."""
READERS = "_readers"
"""The folder, beside the versions, in which a running scoring job renews a file named for the version that it uses."""

_RENEW_SECONDS = 60
_SHELF = re.compile(rf"{VERSION_NAME.pattern}-\d+")
_TABLE_FILE = r"[a-z]+/\.?(part-\d+\.parquet|[a-z-]+\.json)(\.[0-9a-f]{8}\.tmp)?"
_OWN_FILE = re.compile(rf"{WORK}/.*|{_TABLE_FILE}|\.{MANIFEST}\.[0-9a-f]{{8}}\.tmp")


def _idle_seconds(location: Location) -> float:
    entries = [location.info(), *(location.entries(recursive=True) if location.is_folder() else ())]
    return time.time() - max((entry.mtime_ns or 0) for entry in entries) / 1e9


@contextmanager
def in_use(version: Location) -> Iterator[None]:
    """Keep telling `remove_old_versions` that this version is being read. Read-only statistics need no telling."""
    done = threading.Event()

    def renew() -> None:
        with suppress(OSError):
            if VERSION_NAME.fullmatch(version.name):
                (version.parent / READERS / version.name).write(b"")

    def keep_renewing() -> None:
        while not done.wait(_RENEW_SECONDS):
            renew()

    renew()
    threading.Thread(target=keep_renewing, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def remove_old_versions(root: Location, keep: int, grace_seconds: float) -> list[str]:
    """Keep the newest `keep` published versions. Another goes once it has been superseded, and unused, that long."""
    folders = version_folders(root)
    published = [folder for folder in folders if (folder / MANIFEST).exists()]
    leases = {entry.base_name: _idle_seconds(root / READERS / entry.base_name) for entry in (root / READERS).entries()}
    removed = []
    for successor, folder in zip(published[keep - 1 :], published[keep:], strict=False):
        idle = min(_idle_seconds(successor / MANIFEST), leases.get(folder.name, grace_seconds))
        if idle >= grace_seconds and _remove_published(folder):
            (root / READERS / folder.name).remove()
            removed.append(folder.name)
    for folder in folders:
        if folder not in published and _idle_seconds(folder) >= grace_seconds and not (folder / MANIFEST).exists():
            files = (entry.path[len(folder.path) + 1 :] for entry in folder.entries(recursive=True) if entry.is_file)
            _remove_files(folder, [path for path in files if _OWN_FILE.fullmatch(path)])
            removed.append(folder.name)
    return removed


def _remove_published(folder: Location) -> bool:
    try:
        listed = [entry["path"] for entry in Version.open(folder).manifest["files"]]
    except StatisticsError:
        return False  # A newer format, or damage that someone may want to look at.
    _remove_files(folder, [MANIFEST, *listed])
    return True


def _remove_files(folder: Location, paths: list[str]) -> None:
    """Remove these files in order, and then the folders that this leaves empty."""
    for path in paths:
        (folder / path).remove()
    inner = [Location(folder.root, entry.path) for entry in folder.entries(recursive=True) if not entry.is_file]
    for empty in [*reversed(inner), folder]:
        if empty.is_folder() and not empty.entries():
            empty.remove()


def remove_unused_tokens(root: Location, used: Collection[Location], grace_seconds: float) -> None:
    """Remove the tokenized text of files that have changed or gone, unless another build may be running."""
    unfinished = (folder for folder in version_folders(root) if not (folder / MANIFEST).exists())
    if all(_idle_seconds(folder) >= grace_seconds for folder in unfinished):
        for entry in (root / TOKENS).entries():
            if _SHELF.fullmatch(entry.base_name) and root / TOKENS / entry.base_name not in used:
                (root / TOKENS / entry.base_name).remove()

"""A statistics folder holds versions. A version exists once its manifest does, and never changes."""

import json
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cohspark.errors import BuildError, StatisticsError
from cohspark.files import Location
from cohspark.parallel import ordered_map

if TYPE_CHECKING:
    import pyarrow as pa

    from cohspark.store.tables import FileEntry

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
VERSION_NAME = re.compile(r"\d{8}T\d{6}\.\d{6}Z-[0-9a-f]{6}")
_READ_AHEAD = 2


def new_version_name() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{secrets.token_hex(3)}"


def in_row_order(files: Iterable["FileEntry"]) -> list["FileEntry"]:
    """The parts of a table by their numbers, which can outgrow their padding."""
    return sorted(files, key=lambda entry: (len(entry["path"]), entry["path"]))


def version_folders(root: Location) -> list[Location]:
    """Every version, published or not, newest first."""
    return [root / entry.base_name for entry in reversed(root.entries()) if VERSION_NAME.fullmatch(entry.base_name)]


@dataclass(frozen=True)
class Version:
    """The files of one version, as its manifest lists them."""

    location: Location
    manifest: dict[str, Any]

    @classmethod
    def open(cls, name: "str | os.PathLike[str] | Location") -> "Version":
        """The version at this path, or the newest published one inside it."""
        location = Location.parse(name)
        try:
            if not location.is_folder():
                raise StatisticsError(f"there is no statistics folder at {name}; make one with `cohspark build`")
            inside = version_folders(location)
            published = next((folder for folder in [location, *inside] if (folder / MANIFEST).exists()), None)
            if published is None:
                unfinished = inside or VERSION_NAME.fullmatch(location.name)
                cause = "its build is running or did not finish" if unfinished else "it is not a statistics folder"
                raise StatisticsError(f"{name} has no {MANIFEST}: {cause}; run `cohspark build` to its end")
            version = cls(published, _read_manifest(published / MANIFEST))
            if faults := version.missing_files():
                raise StatisticsError(f"{published} is incomplete: {faults[0]}; copy it again whole, or build again")
        except OSError as error:
            raise StatisticsError(f"cannot open {name} ({error}); check the path and your access to it") from error
        return version

    def publish(self) -> None:
        """Write the manifest, once every file that it lists is seen to be there."""
        if faults := self.missing_files():
            raise BuildError(f"{faults[0]} in {self.location}; give an --out that the driver and all executors share")
        for entry in self.manifest["files"]:
            (self.location / entry["path"]).sync()
        (self.location / MANIFEST).write(json.dumps(self.manifest, indent=1).encode(), durable=True)

    def missing_files(self) -> list[str]:
        """What is wrong with each file that is absent or of the wrong size."""
        skip = len(self.location.path) + 1
        sizes = {entry.path[skip:]: entry.size for entry in self.location.entries(recursive=True)}
        return [
            f"{entry['path']} is {'missing' if entry['path'] not in sizes else 'of the wrong size'}"
            for entry in self.manifest["files"]
            if sizes.get(entry["path"]) != entry["bytes"]
        ]

    def verify(self) -> None:
        """Read every file, and raise StatisticsError at the first whose checksum is wrong."""
        from cohspark.store.tables import read_file

        for entry in self.manifest["files"]:
            read_file(self.location, entry)

    @cached_property
    def tables(self) -> dict[str, list["FileEntry"]]:
        """The files of each table, in the order of their rows."""
        tables: dict[str, list[FileEntry]] = {}
        for entry in in_row_order(self.manifest["files"]):
            tables.setdefault(entry["path"].rpartition("/")[0], []).append(entry)
        return tables

    def files(self, table: str) -> list["FileEntry"]:
        if table not in self.tables:
            raise StatisticsError(f"{self.location} has no {table} table; build again without --only")
        return self.tables[table]

    def checksums(self, *tables: str) -> list[str]:
        """Of the files of these tables, which identify whatever is worked out from them."""
        return [entry["sha256"] for table in tables for entry in self.files(table)]

    def rows(self, table: str) -> int:
        return sum(entry["rows"] for entry in self.files(table))

    def parts(self, table: str, columns: Sequence[str] | None = None) -> Iterator["pa.Table"]:
        """A table's files one by one, with the next few being decoded meanwhile."""
        from cohspark.store.tables import read_part

        return ordered_map(lambda entry: read_part(self.location, entry, columns), self.files(table), _READ_AHEAD)

    def table(self, table: str, columns: Sequence[str] | None = None) -> "pa.Table":
        import pyarrow as pa

        return pa.concat_tables(self.parts(table, columns))


def _read_manifest(location: Location) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads(location.read())
        if manifest["format_version"] > FORMAT_VERSION:
            raise StatisticsError(
                f"{location.parent} has format {manifest['format_version']}, newer than the {FORMAT_VERSION} that"
                " this cohspark reads; upgrade cohspark"
            )
        paths = [entry["path"] for entry in manifest["files"]]
        if not manifest["settings"] or any(".." in path.split("/") for path in paths):
            raise ValueError("it lists a file outside its folder")
    except (ValueError, KeyError, TypeError) as error:
        raise StatisticsError(
            f"{location} is damaged or not cohspark's ({error!r}); restore it, or build again"
        ) from error
    return manifest

"""One way to name, list, read and atomically write a file, on disk or in object storage."""

import os
import re
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

import pyarrow as pa
import pyarrow.fs

from cohspark.errors import InputError

_URI = re.compile(r"[a-z][a-z0-9+]+://")


@cache
def _connect(root: str) -> pa.fs.FileSystem:
    if not root:
        return pa.fs.LocalFileSystem()
    try:
        region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        if root.startswith("s3:") and endpoint:
            # From a bare URI, Arrow would ask Amazon for the bucket's region even where the store is another.
            return pa.fs.S3FileSystem(endpoint_override=endpoint, region=region or "us-east-1")
        return pa.fs.FileSystem.from_uri(root)[0]
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot open {root}: {error}; check the address and the credentials") from error


@dataclass(frozen=True, order=True)
class Location:
    """A file or folder. It holds only text, so a task on another machine connects with its own credentials."""

    root: str
    """The URI of the bucket or server; empty for the local disk."""
    path: str
    """The path as Arrow's file system takes it."""

    @classmethod
    def parse(cls, name: "str | os.PathLike[str] | Location") -> "Location":
        if isinstance(name, Location):
            return name
        text = os.fspath(name)
        if text.startswith("file:/"):
            return cls("", Path(unquote(urlsplit(text).path)).as_posix())
        if not _URI.match(text):
            return cls("", Path(os.path.normpath(Path(text).expanduser().absolute())).as_posix())
        scheme, rest = text.split("://", 1)
        scheme = "s3" if scheme in ("s3a", "s3n") else scheme
        host, _, path = rest.partition("/")
        prefix = "" if scheme in ("hdfs", "viewfs") else host
        return cls(f"{scheme}://{host}", f"{prefix}/{path}".rstrip("/"))

    def __str__(self) -> str:
        return f"{self.root}/{self.path.partition('/')[2]}" if self.root else self.path

    def __truediv__(self, name: str) -> Self:
        return type(self)(self.root, f"{self.path.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> Self:
        return type(self)(self.root, self.path.rpartition("/")[0] or "/")

    @property
    def system(self) -> pa.fs.FileSystem:
        return _connect(self.root)

    @property
    def _renames(self) -> bool:
        """Whether files appear by rename. In an object store they appear whole when their upload ends."""
        return not self.root or self.root.startswith(("hdfs:", "viewfs:"))

    def info(self) -> pa.fs.FileInfo:
        return self.system.get_file_info(self.path)

    def exists(self) -> bool:
        return bool(self.info().type != pa.fs.FileType.NotFound)

    def is_folder(self) -> bool:
        return bool(self.info().type == pa.fs.FileType.Directory)

    def entries(self, *, recursive: bool = False) -> list[pa.fs.FileInfo]:
        """What the folder holds, by path; nothing if it is missing."""
        selector = pa.fs.FileSelector(self.path, allow_not_found=True, recursive=recursive)
        return sorted(self.system.get_file_info(selector), key=lambda entry: entry.path)

    def open(self) -> pa.NativeFile:
        return self.system.open_input_file(self.path)

    def read(self) -> bytes:
        with self.open() as stream:
            return bytes(stream.read())

    def write(self, content: bytes | memoryview | pa.Buffer, *, durable: bool = False) -> None:
        """Replace the file in one step, so that nobody sees a part of it. A durable write survives a power cut."""
        target = self.parent / f".{self.name}.{secrets.token_hex(4)}.tmp" if self._renames else self
        if self._renames:
            self.system.create_dir(self.parent.path)
        try:
            with self.system.open_output_stream(target.path, compression=None) as stream:
                stream.write(content)
            if durable:
                target.sync()
            if self._renames:
                self.system.move(target.path, self.path)
        except BaseException:
            with suppress(OSError):
                target.remove()
            raise

    def sync(self) -> None:
        """Wait until a local file is on the disk itself."""
        if not self.root:
            with Path(self.path).open("rb") as file:
                os.fsync(file.fileno())

    def copy_to(self, target: "Location") -> None:
        """Copy a file that never changes, within one file system: by a hard link where the disk has them."""
        if self._renames:
            self.system.create_dir(target.parent.path)
        if not self.root:
            with suppress(OSError):
                return os.link(self.path, target.path)
        self.system.copy_file(self.path, target.path)

    def remove(self) -> None:
        """Delete the file, or the folder with all that it holds. A link is deleted, never followed."""
        with suppress(FileNotFoundError):
            if not self.root:
                path = Path(self.path)
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
            elif self.is_folder():
                self.system.delete_dir(self.path)
            else:
                self.system.delete_file(self.path)

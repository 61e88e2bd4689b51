"""A folder of models that `train` wrote, which take the place of those in the statistics."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from cohspark.errors import StatisticsError
from cohspark.files import Location
from cohspark.store.versions import FORMAT_VERSION, MANIFEST

if TYPE_CHECKING:
    from cohspark.stats.statistics import Statistics

T = TypeVar("T")
NAMES = ("boundaries", "sentences", "order")


def save_model(folder: str | os.PathLike[str], name: str, content: dict[str, Any]) -> str:
    """Write one model, leaving the folder's others as they are, and return its path."""
    place = Location.parse(folder)
    target = place / f"{name}.json"
    if any((above / MANIFEST).exists() for above in (place, place.parent)):
        raise StatisticsError(f"{folder} is in a version of the statistics, which never changes; give another --out")
    try:
        if target.exists():
            _read(target)
        target.write(json.dumps({"format_version": FORMAT_VERSION, **content}).encode(), durable=True)
    except OSError as error:
        raise StatisticsError(f"cannot write {target} ({error}); give another --out") from error
    return str(target)


def _read(location: Location) -> dict[str, Any]:
    try:
        stored: dict[str, Any] = json.loads(location.read())
        if stored["format_version"] > FORMAT_VERSION:
            raise StatisticsError(f"{location} has a newer format than this cohspark reads; upgrade cohspark")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StatisticsError(f"{location} is not a cohspark model ({error!r}); name another folder") from error
    return stored


@dataclass
class Models:
    """Finds each learned model: in the user's folder first, and then in the statistics."""

    statistics: "Statistics | None"
    folder: str | os.PathLike[str] | None = None
    own: dict[str, Any] = field(default_factory=dict)
    """The folder's models, as stored."""
    _parsed: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.folder is not None and not self.own:
            files = {name: Location.parse(self.folder) / f"{name}.json" for name in NAMES}
            self.own = {name: _read(file) for name, file in files.items() if file.exists()}
            if not self.own:
                raise StatisticsError(f"{self.folder} holds no model; make one with `cohspark train`")

    def get(self, name: str, parse: Callable[[Any], T]) -> T | None:
        if name not in self.own:
            return self.statistics.model(name, parse) if self.statistics else None
        if name not in self._parsed:
            try:
                self._parsed[name] = parse(self.own[name])
            except (ValueError, KeyError, TypeError) as error:
                raise StatisticsError(
                    f"the {name} model in {self.folder} is damaged ({error!r}); train it again"
                ) from error
        return self._parsed[name]

"""A build in progress: its folder, its finished stages, and the manifest that they add up to.

Each build writes a new version folder. It continues an interrupted build by copying that one's finished stages, so no
two builds ever write to one folder, and none needs a lock.
"""

import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from cohspark.files import Location
from cohspark.settings import Settings
from cohspark.spark.engine import Engine
from cohspark.spark.progress import Progress
from cohspark.store.retention import WORK
from cohspark.store.tables import FileEntry
from cohspark.store.versions import MANIFEST, Version, version_folders

PLAN = f"{WORK}/plan.json"


@dataclass
class Outcome:
    """What a stage leaves. All of it can be written as JSON."""

    files: list[FileEntry] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    """Entries for the manifest."""
    notes: list[str] = field(default_factory=list)
    carried: Any = None
    """For later stages only."""


@dataclass
class Build:
    folder: Location
    settings: Settings
    engine: Engine
    progress: Progress
    manifest: dict[str, Any]
    earlier: list[Location] = field(default_factory=list)
    """Unfinished builds of the same inputs and settings."""

    def begin(self) -> None:
        plan = json.dumps([self.manifest["fingerprint"], asdict(self.settings.tasks)]).encode()
        unfinished = (folder for folder in version_folders(self.folder.parent) if not (folder / MANIFEST).exists())
        self.earlier = [folder for folder in unfinished if _read(folder / PLAN) == plan]
        (self.folder / PLAN).write(plan)

    @property
    def version(self) -> Version:
        """The tables that are written so far."""
        return Version(self.folder, self.manifest)

    def stage(self, title: str, work: Callable[[], Outcome], *, resumable: bool = True) -> Outcome:
        record = f"{WORK}/stages/{title.replace(' ', '-')}.json"
        started = time.perf_counter()
        with self.progress.stage(title):
            adopted = self._adopt(record) if resumable else None
            outcome = adopted or work()
        if adopted:
            self.progress.note(f"{title}: taken over from an interrupted build")
        (self.folder / record).write(json.dumps(vars(outcome)).encode())
        self.manifest["files"] += [entry for entry in outcome.files if not entry["path"].startswith(WORK)]
        self.manifest |= outcome.facts
        self.manifest["seconds"][title] = round(time.perf_counter() - started, 2)
        for note in outcome.notes:
            self.manifest["notes"].append(note)
            self.progress.note(note)
        return outcome

    def _adopt(self, record: str) -> Outcome | None:
        for folder in self.earlier:
            copied = []
            try:
                outcome = Outcome(**json.loads((folder / record).read()))
                for entry in outcome.files:
                    copied.append(self.folder / entry["path"])
                    (folder / entry["path"]).copy_to(copied[-1])
                if [file.info().size for file in copied] == [entry["bytes"] for entry in outcome.files]:
                    return outcome
            except (OSError, ValueError):
                pass  # That build never got this far, or has since finished and cleared its work.
            for file in copied:
                file.remove()
        return None


def _read(location: Location) -> bytes | None:
    try:
        return location.read()
    except OSError:
        return None

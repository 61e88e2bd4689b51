"""What a run is asked to do, and the record of that in `_run.json`, by which a rerun knows the folder for its own."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from cohspark import __version__
from cohspark.errors import SettingsError
from cohspark.files import Location
from cohspark.settings import InputSettings, Settings
from cohspark.spark.frames import listing
from cohspark.text.sources import Source

RUN = "_run.json"
STAGED = "_dataframe"
_LISTED_INPUTS = 1000


@dataclass(frozen=True)
class Options:
    """All that decides the output, beside the input."""

    statistics: str
    models: str
    """The user's models as JSON, so that executors need not see their folder."""
    scores: tuple[str, ...]
    carry: tuple[str, ...]
    group_by: str | None
    parser: str
    method: str
    segments: int | None
    min_words: int | None
    max_words: int | None
    input: InputSettings

    @property
    def kept(self) -> list[str]:
        return list(dict.fromkeys([*self.carry, *filter(None, [self.group_by])]))


def refuse_other_files(out: Location) -> None:
    if not (out / RUN).exists() and (out.info().is_file or any(entry.base_name != STAGED for entry in out.entries())):
        raise SettingsError(f"{out} holds files that cohspark did not write; give a new or empty folder as --out")


def describe_run(sources: Sequence[Source], digest: str | None, options: Options, settings: Settings) -> dict[str, Any]:
    """`digest` is that of a DataFrame, whose staged files mean nothing to a later run."""
    identities = [(str(each.location), each.name, each.size, each.modified) for each in sources]
    inputs = {
        "digest": digest or hashlib.sha256(repr(identities).encode()).hexdigest(),
        "files": [] if digest else listing(sources[:_LISTED_INPUTS]),
    }
    chosen: dict[str, Any] = asdict(options) | {
        "models": hashlib.sha256(options.models.encode()).hexdigest(),
        "split_bytes": settings.tasks.split_bytes,
    }
    del chosen["input"]["max_reject_share"]
    run = {"cohspark_version": __version__, "statistics": chosen.pop("statistics"), "options": chosen, "inputs": inputs}
    return json.loads(json.dumps(run))


def claim(out: Location, run: dict[str, Any]) -> None:
    if not (out / RUN).exists():
        (out / RUN).write(json.dumps(run, indent=1).encode(), durable=True)
    try:
        earlier = json.loads((out / RUN).read())
        differing = [name for name in run if earlier[name] != run[name]]
    except (ValueError, KeyError, TypeError) as error:
        raise SettingsError(f"{out / RUN} is not cohspark's; give a new or empty folder as --out") from error
    if differing:
        remedy = f", or go on with --stats {earlier['statistics']}" if differing == ["statistics"] else ""
        raise SettingsError(f"{out} holds a run with other {' and '.join(differing)}; give another --out{remedy}")

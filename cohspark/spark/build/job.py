"""The build from end to end: find the input, run the stages, and publish the version."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from typing import Any

import pyarrow as pa

from cohspark import __version__
from cohspark.errors import BuildError, InputError, SettingsError, StatisticsError
from cohspark.files import Location
from cohspark.settings import Settings
from cohspark.spark.build import learning, pairs, triggers, trigrams
from cohspark.spark.build.parts import resolve_parts
from cohspark.spark.build.selection import Selection, choose_slices, group_blocks
from cohspark.spark.build.state import Build, Outcome
from cohspark.spark.build.tokenizing import Shelf, stored_blocks, tokenize_sources
from cohspark.spark.build.vocabulary import WordLists, count_vocabulary
from cohspark.spark.engine import Engine
from cohspark.spark.frames import is_frame, job_sources, listing, stage_frame
from cohspark.spark.progress import Progress
from cohspark.spark.session import spark_engine
from cohspark.store import retention, tables
from cohspark.store.retention import WORK
from cohspark.store.versions import FORMAT_VERSION, MANIFEST, Version, new_version_name
from cohspark.text.sources import Source
from cohspark.text.tokens import TOKENIZER_VERSION

_LISTED_INPUTS = 100
"""The manifest names this many input files. The `inputs` table has them all."""


def build(
    inputs: Any,
    out: str | os.PathLike[str],
    *,
    settings: Settings | None = None,
    only: Iterable[str] | None = None,
    master: str | None = None,
    spark_properties: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> str:
    """Count a corpus into a new version of the statistics folder `out`, and return that version's path.

    `inputs` is a file, folder, glob or URI, a list of them, or a Spark DataFrame. The active Spark session is used if
    there is one. If the newest version was built from the same files and settings, it is returned at once.
    """
    progress = progress or Progress()
    start_engine = partial(spark_engine, inputs, master, spark_properties, progress)
    return str(run_build(inputs, Location.parse(out), settings or Settings(), only, start_engine, progress).location)


def run_build(
    inputs: Any,
    root: Location,
    settings: Settings,
    only: Iterable[str] | None,
    start_engine: Callable[[], AbstractContextManager[Engine]],
    progress: Progress,
) -> Version:
    parts = resolve_parts(only)
    lists = WordLists.read(settings)
    folder = root / new_version_name()
    try:
        if (root / MANIFEST).exists():
            raise SettingsError(f"{root} is a version, which never changes; give the folder above it as --out")
        with ExitStack() as stack:
            if is_frame(inputs):
                inputs, _ = stack.enter_context(stage_frame(inputs, folder / WORK / "input", settings.input))
            sources = _find(inputs, settings, root, folder)
            fingerprint = _fingerprint(sources, settings, parts, lists)
            version = _unchanged(root, fingerprint)
            if version:
                progress.note(f"the inputs and settings are unchanged since {version.location.name}; nothing to do")
            else:
                manifest = _new_manifest(fingerprint, settings, parts)
                job = Build(folder, settings, stack.enter_context(start_engine()), progress, manifest)
                version = _build_version(job, sources, parts, lists)
        if settings.retention.keep:
            for name in retention.remove_old_versions(root, settings.retention.keep, settings.retention.grace_seconds):
                progress.note(f"removed {name}")
    except InputError:
        folder.remove()
        raise
    except OSError as error:
        raise BuildError(f"cannot write to {root} ({error}); check its free space and your access to it") from error
    return version


def _find(inputs: Any, settings: Settings, root: Location, folder: Location) -> list[Source]:
    names = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    is_staged = any(str(name).startswith(str(folder)) for name in names)
    sources = job_sources(names, settings.input, None if is_staged else root)
    return sorted(sources, key=lambda source: str(source.location))


def _fingerprint(sources: Sequence[Source], settings: Settings, parts: Collection[str], lists: WordLists) -> str:
    """A digest of all that the tables depend on."""
    deciding = {name: section for name, section in asdict(settings).items() if name not in ("tasks", "retention")}
    files = [(str(source.location), source.size, source.modified) for source in sources]
    everything = [
        files,
        deciding,
        sorted(parts),
        vars(lists),
        __version__,
        TOKENIZER_VERSION,
        learning.resources(parts),
    ]
    return hashlib.sha256(json.dumps(everything).encode()).hexdigest()


def _unchanged(root: Location, fingerprint: str) -> Version | None:
    with suppress(StatisticsError):
        newest = Version.open(root)
        if newest.manifest["fingerprint"] == fingerprint and not newest.manifest["bad_files"]:
            return newest
    return None


def _new_manifest(fingerprint: str, settings: Settings, parts: Sequence[str]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "cohspark_version": __version__,
        "tokenizer_version": TOKENIZER_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "fingerprint": fingerprint,
        "pretokenized": settings.input.pretokenized,
        "parts": list(parts),
        "settings": asdict(settings),
        "notes": [],
        "seconds": {},
        "files": [],
    }


def _build_version(job: Build, sources: Sequence[Source], parts: Sequence[str], lists: WordLists) -> Version:
    job.begin()
    shelves: list[Shelf] = []
    job.stage("tokenize", lambda: _tokenize(job, sources, shelves), resumable=False)
    groups = group_blocks(stored_blocks(shelves), job.settings.tasks.words)
    hold_out = not (job.settings.input.pretokenized and list(parts) == ["trigrams"])
    cut = job.stage("hold out", lambda: choose_slices(job, groups, shelves, hold_out=hold_out)).carried
    unnumbered = Selection(job.folder, range(cut["start"], cut["stop"]), job.settings.sample.seed)
    numbered = job.stage("vocabulary", lambda: count_vocabulary(job, unnumbered, groups, lists))
    selection = unnumbered.with_vocabulary(numbered.files[0])
    if "pairs" in parts:
        job.stage("pairs", lambda: pairs.build_pairs(job, selection, groups))
    if "trigrams" in parts:
        counted = job.stage("trigram counts", lambda: trigrams.count_ngrams(job, selection, groups)).carried
        job.stage("trigram model", lambda: trigrams.estimate_model(job, selection, counted))
    found = None
    if "triggers" in parts:
        found = job.stage("triggers", lambda: triggers.find_triggers(job, selection, groups, cut["histogram"])).files[0]
    learning.learn(job, parts, selection, shelves, found)
    started = time.perf_counter()
    with job.progress.stage("publish"):
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(Source.require_unchanged, sources))
        (job.folder / WORK).remove()
        job.manifest["seconds"]["publish"] = round(time.perf_counter() - started, 2)
        job.version.publish()
        used = {shelf.folder for shelf in shelves}
        retention.remove_unused_tokens(job.folder.parent, used, job.settings.retention.grace_seconds)
    return job.version


def _tokenize(job: Build, sources: Sequence[Source], shelves: list[Shelf]) -> Outcome:
    shelves[:], tally, read = tokenize_sources(job, sources)
    listed = listing(sources)
    facts = {"inputs": listed[:_LISTED_INPUTS], "input_files": len(sources), "tokenized_files": read}
    facts |= {"records": tally.records, "rejects": tally.rejects, "bad_files": tally.bad_files}
    notes = [f"left out: {reason}" for reason in tally.bad_files]
    if tally.rejects:
        share = f"{tally.rejects:,} of {tally.records:,}"
        notes.append(f"{share} records are in rejects/; the first is {tally.first_reject}")
    if read < len(sources):
        job.progress.note(f"{len(sources) - read:,} of {len(sources):,} files were tokenized already")
    return Outcome([tables.write_part(job.folder, "inputs", 0, pa.Table.from_pylist(listed))], facts, notes)

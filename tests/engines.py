"""The jobs without Spark: an engine that runs the same steps in this process."""

import pickle
from collections import defaultdict
from contextlib import nullcontext

from cohspark import Settings, Statistics
from cohspark.files import Location
from cohspark.spark.build.job import run_build
from cohspark.spark.engine import Send
from cohspark.spark.progress import Progress
from cohspark.store import tables

COUNTS = ("pairs", "trigrams", "triggers")


class LocalEngine:
    """Delivers each bucket's rows in reverse order, since no step may count on the order."""

    def run(self, items, step, *shuffles):
        outputs = [output for item in items for output in step(pickle.loads(pickle.dumps(item)))]
        for shuffle in shuffles:
            buckets = defaultdict(list)
            for sent in (output for output in outputs if isinstance(output, Send)):
                assert 0 <= sent.bucket < shuffle.buckets
                buckets[sent.bucket].append(tables.encode(tables.as_table(sent.rows)))
            outputs = [output for output in outputs if not isinstance(output, Send)]
            for bucket, payloads in buckets.items():
                outputs += shuffle.step(bucket, map(tables.decode, reversed(payloads)))
        return outputs[::-1]


class Notes(Progress):
    def __init__(self):
        self.notes = []

    def note(self, message):
        self.notes.append(message)


def settings(**changes):
    """`pairs__min_count=2` stands for `pairs.min_count`."""
    return Settings().change({name.replace("__", "."): value for name, value in changes.items()})


def build(inputs, out, only=COUNTS, progress=None, **changes):
    chosen = settings(**{"holdout__fraction": 0, **changes})
    return Statistics(
        run_build(inputs, Location.parse(out), chosen, only, lambda: nullcontext(LocalEngine()), progress or Progress())
    )


def rows(statistics, table):
    """A table's rows, with words for ids."""
    name, ids = statistics.vocabulary.word, ("a", "b", "w1", "w2", "w3", "trigger", "target")
    return [
        {key: name(value) if key in ids else value for key, value in row.items()}
        for row in statistics.version.table(table).to_pylist()
    ]


def contents(statistics):
    """Every table and model, in a form that compares equal whatever the files."""
    version = statistics.version
    whole = {name: repr(version.table(name).to_pydict()) for name in version.tables if name not in ("inputs", "models")}
    return whole | {entry["path"]: entry["sha256"] for entry in version.tables.get("models", ())}

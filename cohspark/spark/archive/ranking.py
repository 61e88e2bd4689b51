"""The last stages: count the scores, rank within groups, and write each work file out with its percentiles and ranks.

Scores have six decimals, so their counts fit one bounded table however large the archive is.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cohspark.arrays import Array
from cohspark.coherence.ranking import ranks_within
from cohspark.coherence.scorer import SCORE_DECIMALS
from cohspark.files import Location
from cohspark.spark.archive import columns
from cohspark.spark.engine import Send
from cohspark.stats.rows import concatenate, merge_rows, split_rows, sum_rows
from cohspark.store import tables
from cohspark.store.retention import WORK

COUNTS = f"{WORK}/score-counts.parquet"


@dataclass(frozen=True)
class Part:
    """One work file, and what only the driver knows of it."""

    number: int
    name: str
    first_rows: dict[int, int]
    """For each piece that is wanted, the rows before it in its file."""


def _read(out: Location, part: Part, names: list[str] | None = None) -> pa.Table:
    table = tables.decode((out / WORK / part.name).read(), names and ["_piece", *names])
    return table.filter(np.isin(table["_piece"].to_numpy(), list(part.first_rows)))


def _levels(table: pa.Table) -> Array:
    """Scores as whole numbers from 1, and 0 for none."""
    scores = table["score"].to_numpy().astype(np.float64)
    return np.nan_to_num(np.rint(scores * 10**SCORE_DECIMALS) + 1).astype(np.int64)


def count_scores(out: Location, part: Part) -> Iterator[Send]:
    yield Send(0, sum_rows({"level": _levels(_read(out, part, ["score"]))}, ["level"]))


def write_counts(out: Location, _: int, parts: Iterator[pa.Table]) -> Iterator[None]:
    (out / COUNTS).write(tables.encode(tables.as_table(merge_rows(map(tables.as_columns, parts), ["level"]))))
    yield None


@dataclass(frozen=True)
class Finisher:
    out: Location
    types: dict[str, pa.DataType]
    """Of the id and the carried columns."""
    parts: int

    def alone(self, part: Part) -> Iterator[tuple[str, int]]:
        yield self._write(part, None)

    def send_to_groups(self, part: Part) -> Iterator[Send]:
        table = _read(self.out, part, ["score", "_group"])
        rows = {"group": table["_group"].to_numpy(), "level": _levels(table), "row": np.arange(len(table))}
        rows["part"] = np.full(len(table), part.number)
        return map(Send._make, split_rows(rows, rows["group"] % self.parts))

    def rank_groups(self, _: int, parts: Iterator[pa.Table]) -> Iterator[Send]:
        rows = concatenate([tables.as_columns(part) for part in parts])
        ranked = {"row": rows["row"], "rank": ranks_within(rows["group"], rows["level"].astype(np.float64))}
        return map(Send._make, split_rows(ranked, rows["part"]))

    def with_ranks(self, parts: list[Part], number: int, ranked: Iterator[pa.Table]) -> Iterator[tuple[str, int]]:
        rows = concatenate([tables.as_columns(part) for part in ranked])
        yield self._write(parts[number], rows["rank"][np.argsort(rows["row"])])

    def _write(self, part: Part, ranks: Array | None) -> tuple[str, int]:
        table = _read(self.out, part)
        counts = tables.as_columns(tables.decode((self.out / COUNTS).read()))
        levels, at_most = _levels(table), np.cumsum(counts["count"])
        places = np.searchsorted(counts["level"], levels)
        unscored = counts["count"][counts["level"] == 0].sum()
        percentiles = 100 * (at_most[places] - unscored) / max(1, at_most[-1] - unscored)
        failed = table["error"].is_valid().to_numpy()
        first_rows = np.array([part.first_rows[piece] for piece in table["_piece"].to_pylist()], np.int64)
        rows = table["row"].to_numpy() + first_rows
        given = {name: columns.converted(table[name], kind) for name, kind in self.types.items()}
        if given["id"].null_count:
            named = zip(given["id"].to_pylist(), table["source"].to_pylist(), rows.tolist(), strict=True)
            given["id"] = columns.as_text(
                name if name is not None else f"{source}:{row}" if row else source for name, source, row in named
            )
        final = {"id": given.pop("id")}
        final |= {name: table[name] for name in table.column_names if name in columns.OWN - {"id"}}
        final["row"], final["percentile"] = pa.array(rows), pa.array(percentiles, mask=levels == 0)
        final["rank"] = pa.array(at_most[-1] - at_most[places] + 1 if ranks is None else ranks, mask=failed)
        name = f"part-{part.number:05d}.parquet"
        content = tables.encode_records(pa.table(final | given))
        (self.out / "scores" / name).write(content)
        return name, len(content)

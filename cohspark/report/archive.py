"""Plots of the output of `score-archive`. It is read one file at a time."""

import json
import os
from typing import Any

import numpy as np
import pyarrow as pa

from cohspark.errors import InputError
from cohspark.files import Location
from cohspark.report.figures import INK, Plot, new_plot
from cohspark.store import tables

_SHARES, _POWERS = np.linspace(0, 1, 41), np.geomspace(1, 1e7, 57)
_EDGES = dict.fromkeys(("score", "sentence_coherence", "order_coherence", "unknown_share"), _SHARES)
_EDGES |= dict.fromkeys(("perplexity", "words"), _POWERS)
WORST_COLUMNS = (
    "id", "score", "words", "sentence_coherence", "order_coherence", "fluency", "debris", "repetition", "source", "row",
)  # fmt: skip
_WORST = 50


class ArchivePlots:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.location = Location.parse(folder)
        if not (self.location / "_SUCCESS").exists():
            raise InputError(f"{folder} is not the output of a finished run; run `cohspark score-archive` to its end")
        self.summary: dict[str, Any] = json.loads((self.location / "_SUCCESS").read())
        self.counts = {name: np.zeros(len(edges) - 1) for name, edges in _EDGES.items()}
        worst: list[pa.Table] = []
        for entry in (self.location / "scores").entries():
            if entry.base_name.endswith(".parquet"):
                table = tables.decode(Location(self.location.root, entry.path).read(), list({*_EDGES, *WORST_COLUMNS}))
                for name, edges in _EDGES.items():
                    values = np.clip(table[name].drop_null().to_numpy(), edges[0], edges[-1])
                    self.counts[name] += np.histogram(values, edges)[0]
                worst = [pa.concat_tables([*worst, table.filter(table["score"].is_valid())]).sort_by("score")[:_WORST]]
        self.worst: list[dict[str, Any]] = worst[0].select(WORST_COLUMNS).to_pylist() if worst else []

    def distributions(self) -> Plot:
        figure, axes = new_plot(4.4, 2, 3)
        for each, (name, edges) in zip(axes, _EDGES.items(), strict=True):
            each.stairs(self.counts[name], edges, fill=True, color=INK)
            each.set_title(name, fontsize=9)
            each.set_xscale("log" if edges is _POWERS else "linear")
        axes[0].set_ylabel("documents")
        return figure

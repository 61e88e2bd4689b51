"""The entity grid of Barzilay and Lapata (2008), kept sparse, with its transitions; and the entity graph."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, owners
from cohspark.coherence.entities.coreference import NOBODY, Arrangement, Resolved
from cohspark.coherence.entities.mentions import Mentions
from cohspark.coherence.entities.tagging import ROLES, X
from cohspark.compiled import kernel
from cohspark.stats.rows import run_bounds, sort_order

_SALIENT_MENTIONS = 2
_GRAPH_REACH = 20


@dataclass(frozen=True)
class GridOptions:
    coreference: bool = True
    syntax: bool = True
    salience: bool = True
    lengths: tuple[int, ...] = (2, 3)

    def __str__(self) -> str:
        switches = {"Coreference": self.coreference, "Syntax": self.syntax, "Salience": self.salience}
        return "".join(f"{name}{'+' if on else '-'}" for name, on in switches.items())


class Cells(NamedTuple):
    """The filled cells of many grids, in order of entity and then of row."""

    entity: Array
    row: Array
    role: Array
    """The highest that the entity has in that sentence."""
    is_salient: Array
    text: Array


def fill_cells(mentions: Mentions, resolved: Resolved, arrangement: Arrangement) -> Cells:
    known = np.flatnonzero(resolved.entity != NOBODY)
    known = known[sort_order([resolved.entity[known]])]
    entity, row = resolved.entity[known], resolved.row[known]
    starts = run_bounds(entity, row)[:-1]
    roles = np.maximum.reduceat(mentions.role[resolved.mention[known]], starts) if len(starts) else mentions.role[:0]
    salient = np.bincount(entity)[entity[starts]] >= _SALIENT_MENTIONS
    return Cells(entity[starts], row[starts], roles, salient, owners(arrangement.bounds)[row[starts]])


def transition_counts(cells: Cells, bounds: Array, length: int, *, syntax: bool, salience: bool) -> Array:
    """For each text and class of entity, the count of each transition. Its roles are the digits of its column."""
    base, classes = 4 if syntax else 2, cells.is_salient.astype(np.int64) * salience
    counts = np.zeros((len(bounds) - 1, 1 + salience, base**length))
    _count(cells, cells.role if syntax else np.full_like(cells.role, X), classes, bounds, length, base, counts)
    firsts = run_bounds(cells.entity)[:-1]
    entities = np.bincount(cells.text[firsts] * counts.shape[1] + classes[firsts], minlength=counts[:, :, 0].size)
    windows = np.maximum(np.diff(bounds) - length + 1, 0)
    counts[:, :, 0] = entities.reshape(counts.shape[:2]) * windows[:, None] - counts.sum(axis=2)
    return counts


@kernel
def _count(cells: Cells, roles: Array, classes: Array, bounds: Array, length: int, base: int, counts: Array) -> None:
    """Count each window that holds a filled cell, at the first such cell."""
    for cell in range(len(roles)):
        text, row = cells.text[cell], cells.row[cell]
        lowest = cells.row[cell - 1] + 1 if cell and cells.entity[cell - 1] == cells.entity[cell] else bounds[text]
        for start in range(max(lowest, row - length + 1), min(row, bounds[text + 1] - length) + 1):
            code, other = 0, cell
            for place in range(start, start + length):
                filled = other < len(roles) and cells.entity[other] == cells.entity[cell] and cells.row[other] == place
                code, other = code * base + (roles[other] if filled else 0), other + filled
            counts[text, classes[cell], code] += 1


def transition_features(cells: Cells, bounds: Array, options: GridOptions) -> dict[str, Array]:
    """The probability of each transition, by name: `SO`, or with salience `salient SO` and `other SO`."""
    table: dict[str, Array] = {}
    for length in options.lengths:
        counts = transition_counts(cells, bounds, length, syntax=options.syntax, salience=options.salience)
        shares = counts / np.maximum(counts.sum(axis=(1, 2), keepdims=True), 1)
        for group, prefix in enumerate(("other ", "salient ") if options.salience else ("",)):
            names = map("".join, product(ROLES if options.syntax else ROLES[:2], repeat=length))
            table |= {prefix + name: shares[:, group, code] for code, name in enumerate(names)}
    return table


def entity_graph(cells: Cells, bounds: Array) -> Array:
    """Guinaudeau and Strube's (2013) mean out-degree. A link weighs the product of its roles, over its distance."""
    totals = np.zeros(len(bounds) - 1)
    _link(cells, totals)
    return totals / np.maximum(np.diff(bounds), 1)


@kernel
def _link(cells: Cells, totals: Array) -> None:
    for cell in range(len(cells.row)):
        for other in range(cell + 1, min(len(cells.row), cell + 1 + _GRAPH_REACH)):
            if cells.entity[other] != cells.entity[cell]:
                break
            totals[cells.text[cell]] += cells.role[cell] * cells.role[other] / (cells.row[other] - cells.row[cell])

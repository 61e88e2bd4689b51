"""The trigger table in memory, by falling mutual information."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from cohspark.arrays import Array, bounds_of
from cohspark.stats.search import ABSENT, find_in_groups
from cohspark.store.cache import cached_arrays
from cohspark.store.tables import as_columns
from cohspark.store.versions import Version


@dataclass(frozen=True)
class TriggerTable:
    trigger: Array
    target: Array
    count: Array
    mi: Array
    weight: Array
    """The natural logarithm of the boost."""
    active: Array

    @cached_property
    def by_trigger(self) -> tuple[Array, Array, Array]:
        """The bounds of each word's pairs, with one empty group for all higher ids; their targets; their weights."""
        order = np.lexsort((self.target, self.trigger))
        return bounds_of(np.append(np.bincount(self.trigger), 0)), self.target[order], self.weight[order]

    def holds(self, triggers: Array, targets: Array) -> Array:
        """Whether each pair of ids is in the table."""
        bounds, sorted_targets, _ = self.by_trigger
        return find_in_groups(sorted_targets, bounds, np.minimum(triggers, len(bounds) - 2), targets) != ABSENT

    @classmethod
    def load(cls, version: Version) -> "TriggerTable":
        def decode() -> Iterator[tuple[str, Array]]:
            yield from as_columns(version.table("triggers", [field.name for field in fields(cls)])).items()

        return cls(**cached_arrays("triggers", version.checksums("triggers"), decode))

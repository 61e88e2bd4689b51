"""The trigger table in memory, by falling mutual information."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from cohspark.arrays import Array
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
    def _keys(self) -> Array:
        return np.sort(np.append(self.trigger.astype(np.int64) << 32 | self.target, 2**62))

    def holds(self, triggers: Array, targets: Array) -> Array:
        """Whether each pair of ids is in the table."""
        wanted = triggers.astype(np.int64) << 32 | targets
        return self._keys[np.searchsorted(self._keys, wanted)] == wanted  # type: ignore[no-any-return]

    @classmethod
    def load(cls, version: Version) -> "TriggerTable":
        def decode() -> Iterator[tuple[str, Array]]:
            yield from as_columns(version.table("triggers", [field.name for field in fields(cls)])).items()

        return cls(**cached_arrays("triggers", [entry["sha256"] for entry in version.files("triggers")], decode))

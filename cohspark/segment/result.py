"""What every method gives."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cohspark.arrays import Array
from cohspark.results import Result


class Proposal(NamedTuple):
    """A method's verdict on each gap of a batch."""

    chosen: Array
    confidence: Array
    """From 0 to 1. It also says where to cut if the user's limits call for more cuts."""


@dataclass(frozen=True, slots=True)
class Segment:
    start: int
    end: int
    """`text[start:end]` is the segment."""
    words: int
    keywords: list[str]
    confidence: float | None
    """Of the boundary at its start; None for the first segment."""
    start_time: float | None = field(default=None, metadata={"sparse": True})
    end_time: float | None = field(default=None, metadata={"sparse": True})
    """In seconds, for a transcript."""


@dataclass(frozen=True, slots=True)
class Segmentation(Result):
    id: Any
    masses: list[int] = field(default_factory=list)
    """The sentences in each segment."""
    segments: list[Segment] = field(default_factory=list)
    method: str | None = None
    note: str | None = None
    """Why the default fell back on another method, or which limit could not be met."""
    error: str | None = field(default=None, metadata={"sparse": True})
    text: str = field(default="", repr=False, metadata={"record": False})

    @property
    def chunks(self) -> list[str]:
        """The text of each segment. Joined, they are the document."""
        return [self.text[segment.start : segment.end] for segment in self.segments]

"""A document's entity grid for people to read."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cohspark.coherence.entities import grid
from cohspark.coherence.entities.coreference import Arrangement, resolve
from cohspark.coherence.entities.mentions import find_mentions, is_english, tag_with
from cohspark.coherence.entities.tagging import ROLES, X
from cohspark.results import Result
from cohspark.stats.batch import Batch
from cohspark.stats.rows import run_bounds

NOT_ENGLISH = "the text does not look like English, so the entity grid has no syntax"


@dataclass(frozen=True, slots=True)
class Entity:
    name: str
    """As it is first mentioned."""
    sentences: list[int]
    roles: str
    """Its role in each of those sentences."""


@dataclass(frozen=True, slots=True)
class EntityGrid(Result):
    id: Any
    sentences: int
    entities: list[Entity]
    transitions: dict[str, float]
    """The probability of each transition that occurs."""
    entity_graph: float
    note: str | None = None
    error: str | None = field(default=None, metadata={"sparse": True})

    def column(self, entity: Entity) -> str:
        """The entity's role in every sentence."""
        roles = dict(zip(entity.sentences, entity.roles, strict=True))
        return "".join(roles.get(sentence, ROLES[0]) for sentence in range(self.sentences))

    def to_pandas(self) -> Any:
        """A row for each sentence and a column for each entity."""
        import pandas as pd

        return pd.DataFrame(
            [list(self.column(entity)) for entity in self.entities], [entity.name for entity in self.entities]
        ).T

    def __str__(self) -> str:
        width = min(30, max((len(entity.name) for entity in self.entities), default=0))
        return "\n".join(f"{entity.name[:width]:<{width}}  {' '.join(self.column(entity))}" for entity in self.entities)


def entity_grids(batch: Batch, options: grid.GridOptions, parser: str) -> list[EntityGrid]:
    tokens, bounds = batch.tokens, batch.tokens.document_bounds
    mentions = find_mentions(batch, tag_with(batch, parser))
    arrangement = Arrangement.as_given(bounds)
    resolved = resolve(mentions, arrangement, coreference=options.coreference)
    cells = grid.fill_cells(mentions, resolved, arrangement)
    starts, ends = tokens.token_offsets
    entities: list[list[Entity]] = [[] for _ in tokens.documents]
    rows, runs = (cells.row - bounds[cells.text]).tolist(), run_bounds(cells.entity)
    roles = "".join(ROLES[role if options.syntax else X] for role in cells.role.tolist())
    firsts = resolved.mention[cells.entity[runs[:-1]]]
    spans = np.column_stack(
        [runs[:-1], runs[1:], cells.text[runs[:-1]], starts[mentions.first[firsts]], ends[mentions.head[firsts]]]
    )
    for first, end, text, start, stop in spans.tolist():
        entities[text].append(
            Entity(" ".join(tokens.documents[text].text[start:stop].split()), rows[first:end], roles[first:end])
        )
    transitions = grid.transition_features(cells, bounds, options)
    graph = grid.entity_graph(cells, bounds).round(4).tolist()
    names = list(transitions)
    shares = np.round(list(transitions.values()), 5).T
    english = batch.derived(is_english)
    return [
        EntityGrid(
            document.name,
            int(bounds[index + 1] - bounds[index]),
            entities[index],
            {names[column]: float(shares[index, column]) for column in shares[index].nonzero()[0].tolist()},
            graph[index],
            None if english[index] else NOT_ENGLISH,
            document.error,
        )
        for index, document in enumerate(tokens.documents)
    ]

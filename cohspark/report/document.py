"""Plots of one document. Each has a bounded number of marks, so a book draws as fast as an article."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

import numpy as np

from cohspark.api import Scorer
from cohspark.arrays import Array, bounds_of, owners
from cohspark.coherence.entities import grid
from cohspark.coherence.entities.table import entity_grids
from cohspark.coherence.entities.tagging import ROLES
from cohspark.coherence.result import Score
from cohspark.errors import InputError
from cohspark.report.figures import ACCENT, FAINT, INK, Plot, label_rows, new_plot
from cohspark.segment.chains import chain_numbers, link_terms
from cohspark.segment.labelled import checked_masses
from cohspark.segment.texttiling import TextTiling, tile
from cohspark.text.inputs import Text, as_documents

_ROWS, _COLUMNS = 22, 300


class DocumentPlots:
    """`options` are those of `Scorer.segment`. A reference is given as masses, or by the record's `masses`."""

    def __init__(self, scorer: Scorer, text: Text, *, reference: Sequence[int] | None = None, **options: Any) -> None:
        (self.document,) = as_documents(text)
        if self.document.error:
            raise InputError(f"{self.document.name}: {self.document.error}")
        self.scorer, segmenter = scorer, scorer.segmenter(**options)
        self.batch = segmenter.prepare([self.document])
        (self.segmentation,) = segmenter.segment(self.batch)
        self.sentences = len(self.batch.lengths)
        masses = self.document.field("masses") if reference is None else list(reference)
        self.reference = None if masses is None else checked_masses(masses, self.sentences, "sentences", self.document)

    @cached_property
    def score(self) -> Score | None:
        return self.scorer.judge(sentences=True).score(self.batch)[0] if self.batch.statistics else None

    def _mark_boundaries(self, axes: Any) -> None:
        for masses, style in (
            (self.segmentation.masses, {"colors": ACCENT, "label": "boundary"}),
            (self.reference, {"colors": "black", "linestyles": "dotted", "label": "reference"}),
        ):
            if masses:
                axes.vlines(
                    bounds_of(masses)[1:-1],
                    0,
                    1,
                    transform=axes.get_xaxis_transform(),
                    linewidths=1.1 if len(masses) < 60 else 0.3,
                    **style,
                )
        axes.set_xlim(0, max(1, self.sentences))

    def curves(self) -> Plot:
        """TextTiling's cohesion and depth at each gap, with the boundaries."""
        words = len(self.batch.tokens.words)
        tiles = tile(self.batch, TextTiling(width=int(np.clip(words / 60, 5, max(20, words / 1000))), block=6))
        places = np.interp(tiles.starts[1:], self.batch.tokens.sentence_bounds, np.arange(self.sentences + 1))
        figure, (top, bottom) = new_plot(3.2, 2, sharex=True, height_ratios=[2, 1])
        top.plot(places, tiles.cohesion[1:], color=INK, linewidth=1.2)
        bottom.vlines(places, 0, tiles.depth[1:], colors=INK, linewidths=2)
        for axes, name in ((top, "cohesion"), (bottom, "depth")):
            self._mark_boundaries(axes)
            axes.set_ylabel(name)
        top.legend(fontsize=8, frameon=False, loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
        bottom.set_xlabel("sentence")
        return figure

    def _chart(self, labels: list[str], rows: Array, sentences: Array, values: Array | None = None) -> Plot:
        """A row of marks for each label, along the sentences."""
        figure, (axes,) = new_plot(0.7 + 0.19 * max(2, len(labels)))
        columns = max(1, min(self.sentences, _COLUMNS))
        cells = np.zeros((max(1, len(labels)), columns))
        places = (rows, sentences * columns // max(1, self.sentences))
        if values is None:
            np.add.at(cells, places, 1)
        else:
            np.maximum.at(cells, places, values)
        extent = (0, max(1, self.sentences), len(cells) - 0.5, -0.5)
        top = max(2, np.percentile(cells, 99)) if values is None else 3
        axes.imshow(
            np.ma.masked_equal(cells, 0),
            cmap="Blues",
            vmin=-top / 2,
            vmax=top,
            aspect="auto",
            extent=extent,
            interpolation="none",
        )
        if values is not None and self.sentences <= 70:
            for row, sentence, role in zip(rows, sentences, values, strict=True):
                axes.text(sentence + 0.5, row, ROLES[role], ha="center", va="center", color="white", fontsize=7)
        label_rows(axes, labels)
        self._mark_boundaries(axes)
        axes.set_xlabel("sentence")
        return figure

    def _grouped(self, groups: Array, words_shown: int) -> Plot:
        """The largest groups of term positions, in order of where they stand."""
        terms, tokens, sizes = self.batch.terms, self.batch.tokens, np.bincount(groups)
        largest = [group for group in np.argsort(-sizes, kind="stable")[:_ROWS] if sizes[group] > 1]
        members = sorted((np.flatnonzero(groups == group) for group in largest), key=np.median)
        words = (dict.fromkeys(tokens.words[terms.positions[each[:50]]].tolist()) for each in members)
        labels = [", ".join(tokens.lexicon[word] for word in islice(each, words_shown)) for each in words]
        rows = owners(bounds_of([len(each) for each in members]))
        return self._chart(labels, rows, terms.sentences[np.concatenate([np.zeros(0, int), *members])])

    def repetition(self) -> Plot:
        """Where the most repeated terms occur."""
        return self._grouped(self.batch.terms.numbers, 1)

    def chains(self) -> Plot:
        """The longest lexical chains."""
        return self._grouped(chain_numbers(link_terms(self.batch)), 3)

    def dotplot(self) -> Plot:
        """How many terms each two stretches of the text share, the rarer terms weighing more."""
        terms, size = self.batch.terms, max(1, min(self.sentences, _COLUMNS))
        repeated = np.flatnonzero(
            np.isin(terms.numbers, np.argsort(-terms.spread, kind="stable")[:20_000])
            & (terms.spread[terms.numbers] > 1)
        )
        kept, columns = np.unique(terms.numbers[repeated], return_inverse=True)
        counts = np.zeros((size, len(kept)), np.float32)
        counts[terms.sentences[repeated] * size // max(1, self.sentences), columns] = 1
        counts *= np.log((size + 1) / np.maximum(counts.sum(axis=0), 1))
        shared = counts @ counts.T
        figure, (axes,) = new_plot(4.6, width=5)
        top = max(np.percentile(shared[~np.eye(size, dtype=bool)], 99) if size > 1 else 1, 1e-6)
        axes.imshow(
            shared,
            cmap="Blues",
            vmin=0,
            vmax=top,
            extent=(0, max(1, self.sentences), max(1, self.sentences), 0),
            interpolation="none",
        )
        edges = bounds_of(self.segmentation.masses)
        for start, end in pairwise(edges):
            axes.plot([start, end, end, start, start], [start, start, end, end, start], color=ACCENT, linewidth=1)
        axes.set(xlabel="sentence", ylabel="sentence")
        axes.spines[:].set(visible=True, color=FAINT)
        return figure

    def grid(self) -> Plot:
        """The entity grid, for the entities in most sentences. Darker is a higher role: X, O, S."""
        (table,) = entity_grids(self.batch, grid.GridOptions(), self.scorer.parser)
        entities = sorted(
            sorted(table.entities, key=lambda entity: -len(entity.sentences))[:_ROWS],
            key=lambda entity: entity.sentences[0],
        )
        rows = owners(bounds_of([len(entity.sentences) for entity in entities]))
        sentences = np.array([sentence for entity in entities for sentence in entity.sentences], int)
        roles = np.array([ROLES.index(role) for entity in entities for role in entity.roles], int)
        return self._chart([entity.name for entity in entities], rows, sentences, roles)

"""The features of a join: a sentence, and the one that an arrangement puts before it."""

from dataclasses import dataclass

import numpy as np

from cohspark.arrays import Array, bounds_of, group_sums, owners, ranges, rolled
from cohspark.coherence.entities.coreference import NOBODY, Arrangement, Resolved, resolve
from cohspark.coherence.entities.grid import Cells, fill_cells
from cohspark.coherence.entities.mentions import NAME
from cohspark.coherence.entities.tagging import SUBJECT
from cohspark.coherence.order.profile import KEY_WORDS, Profile
from cohspark.coherence.sentences.word_pairs import row_products
from cohspark.compiled import kernel
from cohspark.lazy import lazy

Table = dict[str, Array]


@dataclass(frozen=True)
class Arranged:
    """Some orders of a profile's sentences. Tables have a row for each place in them."""

    profile: Profile
    arrangement: Arrangement

    @lazy
    def texts(self) -> Array:
        return owners(self.arrangement.bounds)

    @lazy
    def places(self) -> Array:
        """Each row's place in its text, from 0."""
        return np.arange(len(self.texts)) - self.arrangement.bounds[self.texts]

    def earlier(self, back: int) -> Array:
        """The sentence this many places before each, or its text's first."""
        return self.arrangement.sentences[np.arange(len(self.places)) - np.minimum(self.places, back)]

    @lazy
    def resolved(self) -> Resolved:
        return resolve(self.profile.mentions, self.arrangement)

    @lazy
    def cells(self) -> Cells:
        return fill_cells(self.profile.mentions, self.resolved, self.arrangement)

    @lazy
    def similarities(self) -> Table:
        """Of each sentence to each of the three before it."""
        profile, here, table = self.profile, self.arrangement.sentences, {}
        for back in (1, 2, 3):
            before, exists = self.earlier(back), self.places >= back
            table[f"terms_{back}"] = _overlap(profile.term_bags, before, here) * exists
            if profile.batch.has("vectors"):
                for name, vectors in zip(("vectors", "centred"), profile.vectors, strict=True):
                    products = np.empty(len(here))
                    row_products(vectors, before, here, products)
                    table[f"{name}_{back}"] = products * exists
        return table

    @lazy
    def givenness(self) -> Table:
        """Whether a sentence treats as known what the text has not yet brought in, or the reverse."""
        mentions, (mention, row, entity) = self.profile.mentions, self.resolved
        kind = mentions.kind[mention]
        role = mentions.role[mention]
        is_full = (mentions.first < mentions.head)[mention]
        is_new = (entity == np.arange(len(entity))) & (kind <= NAME)
        is_old = (entity != NOBODY) & (row[entity] < row)
        recurs = np.bincount(entity + 1, minlength=len(entity) + 1)[entity + 1] > 1
        has_full = np.bincount(entity + 1, is_full, len(entity) + 1)[entity + 1] > 0
        definite = mentions.is_definite[mention]
        marks = {
            "unresolved": entity == NOBODY,
            "resolved_back": is_old & (kind > NAME),
            "new": is_new,
            "old": is_old & (kind <= NAME),
            "new_subject": is_new & (role == SUBJECT),
            "new_definite": is_new & definite & recurs,
            "new_indefinite": is_new & ~definite & recurs & (kind < NAME),
            "old_indefinite": is_old & ~definite & (kind < NAME),
            "new_recurring": is_new & recurs & (role < SUBJECT),
            "new_recurring_subject": is_new & recurs & (role == SUBJECT),
            "new_definite_subject": is_new & recurs & definite & (role == SUBJECT),
            "old_subject": is_old & (role == SUBJECT) & (kind <= NAME),
            "short_name_first": is_new & ~is_full & has_full,
            "full_name_again": is_old & is_full & ~is_full[entity],
        }
        return {name: np.bincount(row[mark], minlength=len(self.places)) for name, mark in marks.items()}

    @lazy
    def spacing(self) -> Table:
        """How far back each sentence's terms were last used, and how many later-used terms it brings in."""
        bounds, terms, weights = self.profile.term_bags
        counts = np.diff(bounds)[self.arrangement.sentences]
        items = ranges(bounds[self.arrangement.sentences], counts)
        rows = owners(bounds_of(counts))
        gaps = np.zeros(len(items), np.int64)
        _gaps(
            terms[items], rows, self.arrangement.bounds[self.texts], np.full(self.profile.batch.terms.count, -1), gaps
        )
        size = len(counts)
        weights = weights[items]
        early = self.profile.edge_weights[0][items]
        recurs = self.profile.batch.terms.spread[terms[items]] > 1
        scale = np.sqrt(np.bincount(rows, weights * recurs, size) + 3)
        return {
            "term_distance": np.bincount(rows, weights * np.log(np.maximum(gaps, 1)), size) / scale,
            "brought_in": np.bincount(rows, weights * (recurs & (gaps == 0)), size) / scale,
            "brought_in_early": np.bincount(rows, early * (recurs & (gaps == 0)), size) / scale,
            "nothing_given": 1.0 * (np.bincount(rows, gaps > 0, size) == 0),
        }

    def _continuity(self) -> Table:
        cells, size = self.cells, len(self.places)
        steps = np.where(np.diff(cells.entity, prepend=-1) == 0, np.diff(cells.row, prepend=0), 0)
        before, kept = rolled(cells.role, 1), steps == 1
        marks = {
            "shared": kept,
            "shared_rare": kept & (np.bincount(cells.entity)[cells.entity] == 2),
            "subject_kept": kept & (before == SUBJECT) & (cells.role == SUBJECT),
            "made_subject": kept & (before < SUBJECT) & (cells.role == SUBJECT),
            "subject_demoted": kept & (before == SUBJECT) & (cells.role < SUBJECT),
            "resumed": steps > 1,
        }
        return {name: np.bincount(cells.row[mark], minlength=size) for name, mark in marks.items()}

    def _association(self) -> Table:
        """Between the key words of the two sentences: in the pair table, and as triggers."""
        batch, keys = self.profile.batch, self.profile.key_words
        first = np.repeat(keys[self.earlier(1)], KEY_WORDS, axis=1).ravel()
        second = np.tile(keys[self.arrangement.sentences], KEY_WORDS).ravel()
        ids = np.append(batch.reading.corpus.ids, -1)
        pairs = np.flatnonzero(
            (first >= 0) & (second >= 0) & (ids[first] != ids[second]) & np.repeat(self.places > 0, KEY_WORDS**2)
        )
        first = first[pairs]
        second = second[pairs]
        bounds = np.searchsorted(pairs, np.arange(len(self.places) + 1) * KEY_WORDS**2)
        cells = batch.reading.cells(first, second)
        expected = (cells.both + cells.first) * (cells.both + cells.second) / np.maximum(cells.total, 1)
        lift = np.log((cells.both + 0.5) / (expected + 0.5))
        table = {
            "association": group_sums(lift, bounds) / (np.diff(bounds) + 1),
            "associates": group_sums(lift > 1.5, bounds),
        }
        if batch.has("triggers"):
            table["triggers"] = group_sums(
                batch.reading.statistics.trigger_table.holds(ids[first], ids[second]), bounds
            )
        return table

    def join_features(self, cues: Table) -> Table:
        """`cues` are scores of each sentence's wording."""
        here = self.arrangement.sentences
        before = self.earlier(1)
        traits = dict(self.profile.traits)
        years, pronouns = traits.pop("year"), traits.pop("pronouns")
        table = self.similarities | self._continuity() | self._association()
        early, late = self.profile.edge_weights
        for name, weights in (
            ("topic_kept", (early, early)),
            ("comment_taken_up", (late, early)),
            ("topic_dropped", (early, late)),
        ):
            table[name] = _overlap(self.profile.term_bags, before, here, weights)
        table["phrases"] = _overlap(self.profile.phrase_bags, before, here)
        table["function_words"] = _overlap(self.profile.function_bags, before, here)
        is_dated = years[here] * years[before] > 0
        table["years_on"] = np.where(is_dated, np.clip(years[here] - years[before], -30, 30), -99)
        kept, fresh = pronouns[here] & pronouns[before], pronouns[here] & ~pronouns[before]
        table["same_pronouns"] = np.sign(kept) + 2 * np.sign(fresh)
        table["same_tense"] = traits["past"][here] * traits["past"][before]
        table |= {f"later_{name}": cues[name][here] - cues[name][before] for name in ("position", "depth")}
        table["longer"] = np.abs(np.log((traits["length"][here] + 1) / (traits["length"][before] + 1)))
        for name, column in (traits | cues).items():
            table |= {name: column[here], f"previous_{name}": column[before]}
        return table


def _overlap(
    bags: tuple[Array, Array, Array], first: Array, second: Array, leaning: tuple[Array, Array] | None = None
) -> Array:
    """The cosine of two sentences' weighted sets. `leaning` gives other weights for the first and for the second."""
    bounds, items, weights = bags
    shared, norms = np.zeros(len(first)), np.sqrt(group_sums(weights**2, bounds)) + 1e-6
    _intersect(bounds, items, *(leaning or (weights, weights)), first, second, shared)
    return shared / norms[first] / norms[second]


@kernel
def _gaps(terms: Array, rows: Array, first_rows: Array, latest: Array, gaps: Array) -> None:
    for item in range(len(terms)):
        if latest[terms[item]] >= first_rows[rows[item]]:
            gaps[item] = rows[item] - latest[terms[item]]
        latest[terms[item]] = rows[item]


@kernel
def _intersect(
    bounds: Array, items: Array, weights: Array, others: Array, first: Array, second: Array, shared: Array
) -> None:
    for pair in range(len(shared)):
        left, right = bounds[first[pair]], bounds[second[pair]]
        while left < bounds[first[pair] + 1] and right < bounds[second[pair] + 1]:
            one, other = items[left], items[right]
            shared[pair] += (one == other) * weights[left] * others[right]
            left, right = left + (one <= other), right + (other <= one)

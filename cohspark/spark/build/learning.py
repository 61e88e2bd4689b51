"""The stages that run on the driver, on the tables as scoring will see them: vectors, relations and learned models."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cohspark.errors import InputError
from cohspark.spark.build.held_out import read_held_out
from cohspark.spark.build.selection import Selection
from cohspark.spark.build.state import Build, Outcome
from cohspark.spark.build.tokenizing import Shelf
from cohspark.stats import relations
from cohspark.stats.statistics import Statistics
from cohspark.stats.triggers.count import SCHEMA
from cohspark.store import tables
from cohspark.store.tables import FileEntry
from cohspark.text.documents import Document, batched
from cohspark.text.tokens import Tokens

_SENTENCE_EXAMPLES = 45_000
_TRIGGER_WORDS, _FEWEST_TRIGGER_WORDS = 800_000, 1000
_SURELY_ENOUGH_WORDS = 500_000
"""With less held-out text than this, the boundary model has to beat the built-in one to become the default."""


def resources(parts: Collection[str]) -> list[str]:
    """What the result depends on beyond the input and the settings."""
    return ["wordnet"] if "relations" in parts and relations.find_wordnet() else []


def learn(
    build: Build, parts: Collection[str], selection: Selection, shelves: Sequence[Shelf], triggers: FileEntry | None
) -> None:
    trainer = _Trainer(build, lambda: read_held_out(build, selection, shelves))
    if triggers:
        build.stage("trigger weights", lambda: trainer.trigger_weights(triggers))
    for part, title in (
        ("vectors", "word vectors"),
        ("relations", "WordNet"),
        ("boundaries", "boundary models"),
        ("sentences", "sentence model"),
        ("order", "order model"),
    ):
        if part in parts:
            build.stage(title, getattr(trainer, part))


@dataclass
class _Trainer:
    build: Build
    read: Callable[[], list[Document]]

    @property
    def statistics(self) -> Statistics:
        return Statistics(self.build.version)

    @cached_property
    def documents(self) -> list[Document]:
        return self.read()

    @cached_property
    def texts(self) -> list[Tokens]:
        return [self.statistics.tokenize(batch) for batch in batched(self.documents)]

    def _too_little(self, what: str, consequence: str) -> Outcome:
        words = self.build.manifest["held_out_words"]
        return Outcome(notes=[f"{words:,} held-out words are too few for {what}; {consequence}"])

    def _model(self, name: str, model: Any) -> FileEntry:
        content = json.dumps(model.to_json(), separators=(",", ":")).encode()
        return tables.write_file(self.build.folder, f"models/{name}.json", content)

    def trigger_weights(self, found: FileEntry) -> Outcome:
        from cohspark.stats.corpus import Corpus
        from cohspark.stats.triggers.long_range import LongRangeModel
        from cohspark.stats.triggers.scaling import fit_weights

        statistics = self.statistics
        rows = tables.as_columns(tables.read_part(self.build.folder, found))
        outcome = Outcome()
        if not statistics.has("trigrams"):
            outcome.notes.append("trigger weights are 0, since fitting them needs the trigram model")
        elif found["rows"] and self.build.manifest["held_out_words"] < _FEWEST_TRIGGER_WORDS:
            outcome = self._too_little("trigger weights", "they are 0")
        elif found["rows"]:
            model = LongRangeModel.load(statistics.version, statistics.trigrams, rows["trigger"], rows["target"])
            lift = np.log(
                rows["count"]
                / rows["active"]
                * self.build.manifest["words"]
                / statistics.vocabulary.counts[rows["target"]]
            )
            text = Corpus.join(
                [statistics.vocabulary.encode(tokens) for tokens in self.texts]
            ).without_empty_sentences()
            rows["weight"] = fit_weights(model, lift, text.select(text.token_bounds[:-1] < _TRIGGER_WORDS))
        return replace(
            outcome, files=[tables.write_part(self.build.folder, "triggers", 0, tables.as_table(rows, SCHEMA))]
        )

    def vectors(self) -> Outcome:
        from cohspark.stats.vectors import derive_vectors

        statistics = self.statistics
        table = derive_vectors(
            statistics.vocabulary, statistics.pairs, self.build.manifest["sentences"], self.build.settings.vectors
        )
        if table is None:
            return Outcome(notes=["too few words are frequent enough for word vectors"])
        return Outcome([tables.write_part(self.build.folder, "vectors", 0, table)])

    def relations(self) -> Outcome:
        table = relations.compile_relations(self.statistics.vocabulary)
        if table is None:
            return Outcome(
                notes=[
                    f"WordNet is not installed, so lexical chains go without it; to get it, {relations.HOW_TO_INSTALL}"
                ]
            )
        return Outcome([tables.write_part(self.build.folder, "relations", 0, table)])

    def boundaries(self) -> Outcome:
        from cohspark.segment.training import fit_unlabelled

        statistics = self.statistics
        methods = ["learned"] * statistics.has("vectors")
        methods += ["beeferman"] * (statistics.has("triggers") and bool(statistics.trigger_table.weight.any()))
        models = fit_unlabelled(self.texts, statistics, methods) if methods else []
        if not models:
            return self._too_little("a boundary model", "segment will use the built-in one")
        outcome = Outcome()
        if (
            models[0].method == "learned"
            and self.build.manifest["held_out_words"] < _SURELY_ENOUGH_WORDS
            and not self._beats_built_in()
        ):
            models[0] = replace(models[0], is_default=False)
            outcome.notes.append("the built-in boundary model does better on this small corpus, and stays the default")
        outcome.files = [
            self._model("boundaries" if model.method == "learned" else model.method, model) for model in models
        ]
        return outcome

    def _beats_built_in(self) -> bool:
        """Whether a model from two thirds of the held-out documents has the lower Pk on excerpts of the rest."""
        from cohspark.evaluate.segmentation import mean_pk
        from cohspark.segment import glue
        from cohspark.segment.boundary_model import built_in
        from cohspark.segment.training import fit_unlabelled

        statistics, cut = self.statistics, len(self.documents) // 3
        trial = fit_unlabelled([statistics.tokenize(self.documents[cut:])], statistics, ["learned"])
        sources = list(glue.Source.all_of(statistics.tokenize(self.documents[:cut])))
        if not trial or len(sources) < 10:
            return False
        test = list(glue.training_documents(sources, 200_000))
        return mean_pk(trial[0], test, statistics) < mean_pk(built_in(), test, statistics)

    def sentences(self) -> Outcome:
        from cohspark.coherence.sentences.training import against_samples, fit_classifier, text_examples

        statistics = self.statistics
        lacking = self._too_little("the sentence model", "sentence_coherence will be null")
        real = text_examples(statistics, self.documents, limit=_SENTENCE_EXAMPLES)
        try:
            model = fit_classifier(against_samples(statistics, real)) if real else None
        except InputError:
            return lacking
        return Outcome([self._model("sentences", model)], {"sentence_model": model.summary}) if model else lacking

    def order(self) -> Outcome:
        from cohspark.coherence.order.training import fit_unlabelled

        model = fit_unlabelled(self.statistics, self.texts)
        if model is None:
            return self._too_little("the order model", "order_coherence will be null")
        return Outcome([self._model("order", model)], {"order_model": model.summary})

"""The accuracy of given statistics on the public sets.

Usage: python -m benchmarks.accuracy DATA STATS [SECTION...]
STATS is built from DATA/corpus.
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

import cohspark
from benchmarks import measures
from benchmarks.figures import table
from benchmarks.junk import KINDS
from benchmarks.peers import nltk_masses
from benchmarks.sets import LONG_SETS, Sets, of_sentences, passages
from cohspark import training
from cohspark.coherence.entities.mentions import find_mentions, tag_with
from cohspark.coherence.sentences.classifier import SentenceModel
from cohspark.evaluate.nbest import evaluate_nbest
from cohspark.evaluate.perplexity import evaluate_perplexity
from cohspark.evaluate.ratings import evaluate_ratings
from cohspark.evaluate.segmentation import SegmentationScores, evaluate_segmentation
from cohspark.evaluate.sentences import Accuracy, evaluate_sentences
from cohspark.segment.methods import METHODS
from cohspark.segment.metrics import pk

SETS = ("choi-3-11", "choi-3-5", "wiki50", *LONG_SETS, "dialseg711", "stargazer")
SECTIONS = ("segmentation", "trained_boundaries", "sentences", "junk", "rescoring", "order", "tagger")


def _cell(scores: SegmentationScores) -> str:
    return f"{100 * scores.pk:.1f} / {scores.f1:.2f} / {scores.segments / scores.true_segments:.2f}"


def _accuracies(row: Accuracy) -> list[object]:
    learners = ("tree", "adaboost", "boosting")
    cells = [f"{getattr(row, name):.1f} ± {getattr(row, name + '_deviation'):.1f}" for name in learners]
    return [row.features, row.stop_words, row.sentences, *cells]


@dataclass
class Benchmark:
    sets: Sets
    scorer: cohspark.Scorer
    scratch: Path

    @property
    def articles(self) -> list[list[str]]:
        return [list(each.units or []) for each in self.sets.articles]

    def with_model(self, name: str) -> cohspark.Scorer:
        return cohspark.Scorer(self.scorer.statistics, model=self.scratch / name)

    def segmentation(self) -> None:
        segmenters = [self.scorer.segmenter(method) for method in METHODS if method != "learned"]
        columns = [evaluate_segmentation(segmenters, self.sets.labelled(name)) for name in SETS]
        rows = (
            [row[0].method, *map(_cell, row), f"{25 * sum(each.pk for each in row[3:7]):.1f}"]
            for row in zip(*columns, strict=True)
        )
        table("Pk % / boundary F1 / segments over true segments", ["method", *SETS, "long sets"], rows)
        dotplot = measures.segmentation(self.scorer, self.sets.labelled("choi-3-11"), "dotplot", count_given=True)
        print("\ndotplot, count given, Choi 3-11:", dotplot.pk)
        by_length = (sorted(self.sets.labelled(name), key=lambda item: len(item.document.text)) for name in LONG_SETS)
        shortest = [item for labelled in by_length for item in labelled[:2]]
        theirs = np.mean([pk(item.masses, nltk_masses(item.document.units or [])) for item in shortest])
        ours = measures.segmentation(cohspark.Scorer(), shortest).pk
        print(f"The two shortest documents of each long set: NLTK {theirs:.3f}, lexical {ours:.3f}")

    def trained_boundaries(self) -> None:
        for files in ("*", "wikipedia-*"):
            summary = training.train_boundaries(self.scorer, self.sets.sections(files), self.scratch / "sections")
            scores = measures.segmentation(self.with_model("sections"), self.sets.labelled("wiki50"))
            print(f"\nWiki-50 after training on the sections of {files}:", _cell(scores), summary)

    def sentences(self) -> None:
        statistics, articles = self.scorer.statistics, self.sets.articles
        print("\nThe built classifier on unseen articles:", measures.sentence_accuracy(statistics, articles))
        rows = evaluate_perplexity(statistics, statistics.model("sentences", SentenceModel.from_json), articles)
        table("Perplexity on unseen articles", list(rows[0].to_dict()), (list(row.to_dict().values()) for row in rows))
        columns = ["features", "stop words", "sentences", "tree", "AdaBoost", "gradient boosting"]
        table("Table 2 on unseen articles", columns, map(_accuracies, evaluate_sentences(statistics, articles)))

    def junk(self) -> None:
        random, real = Random(0), [units[:40] for units in self.articles]
        pool = " ".join(map(" ".join, real)).split()
        good = self.scorer.score(map(" ".join, real))

        def row(kind: str) -> list[object]:
            bad = self.scorer.score(" ".join(KINDS[kind](each, pool, random)) for each in real)
            median = np.median([each.score for each in bad])
            return [kind, measures.auc(good, bad), measures.auc(good, bad, "perplexity"), f"{median:.3f}"]

        table("Real articles against junk", ["junk", "AUC", "AUC of perplexity", "median score"], map(row, KINDS))
        percentiles = np.percentile([each.score or 0 for each in good], [1, 5, 50])
        print("Real articles, percentiles 1, 5, 50:", percentiles.round(3))

    def rescoring(self) -> None:
        clean = self.scorer.nbest(self.sets.records("nbest/librispeech-dev-clean"))
        weights = {
            "default weights": None,
            "trigram alone, tuned": clean.tune(["score", "trigram", "length"]),
            "all parts, tuned": clean.tune(),
        }
        results = evaluate_nbest(self.scorer.nbest_batches(self.sets.records("nbest/librispeech-dev-other")), weights)
        rows = ([row.choice, row.word_error, row.fewer_errors] for row in results)
        table("LibriSpeech dev-other", ["choice", "word error", "fewer errors %"], rows)
        questions = self.sets.records("nbest/holmes")
        lists = self.scorer.nbest([{"hypotheses": each.field("candidates")} for each in questions])
        answers = [each.field("answer") for each in questions]
        for name, chosen in (("default weights", None), ("trigram alone", {"trigram": 1.0})):
            right = np.equal([choice.index or 0 for choice in lists.choose(chosen)], answers)
            print(f"Holmes, {name}: {right.mean():.3f}")

    def order(self) -> None:
        columns = []
        for name in ("earthquakes", "accidents"):
            records = self.sets.records(f"ordering/{name}")
            training.train_order(self.scorer, records, self.scratch / name)
            columns.append(measures.discrimination(self.with_model(name), records))
        columns.append(measures.discrimination(self.scorer, list(map(of_sentences, passages(self.articles)))))
        rows = (
            [row[0].model, *(f"{each.accuracy}{each.significance}" for each in row)]
            for row in zip(*columns, strict=True)
        )
        table("Discrimination %", ["model", "Earthquakes", "Accidents", "ten-sentence passages"], rows)
        random = Random(0)
        for name, texts in (("ten-sentence passages", passages(self.articles) * 5), ("whole articles", self.articles)):
            good = self.scorer.score(map(of_sentences, texts))
            bad = self.scorer.score(of_sentences(random.sample(units, len(units))) for units in texts)
            values = np.array([[each.order_coherence or 0 for each in side] for side in (good, bad)])
            area = measures.auc(good, bad, "order_coherence")
            medians = np.median(values, axis=1).round(2)
            print(f"order_coherence, {name}: wins {np.mean(values[0] > values[1]):.3f}, AUC {area}, medians {medians}")
        summaries = self.sets.records("judged/summeval")
        print("SummEval:", *evaluate_ratings(self.scorer, summaries, "coherence", "document"), sep="\n")

    def tagger(self) -> None:
        batch = self.scorer.batch([of_sentences(units[:20]) for units in self.articles])
        ours, theirs = (find_mentions(batch, tag_with(batch, parser)) for parser in ("builtin", "spacy"))
        spans = [mentions.first << 32 | mentions.head for mentions in (ours, theirs)]
        _, first, second = np.intersect1d(spans[0], spans[1], return_indices=True)
        f1 = 2 * len(first) / sum(map(len, spans))
        roles = np.mean(ours.role[first] == theirs.role[second])
        print(f"\nTagger against spaCy: F1 {f1:.3f}, roles {roles:.3f}")


def main(data: str, stats: str, *sections: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Sets(Path(data)), cohspark.Scorer(stats), Path(scratch))
        for section in sections or SECTIONS:
            getattr(benchmark, section)()


if __name__ == "__main__":
    main(*sys.argv[1:])

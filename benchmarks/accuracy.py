"""Every accuracy figure in the docs.

Usage: python -m benchmarks.accuracy DATA STATS [SECTION...]
DATA has the public sets, and STATS is built from DATA/corpus. Sets that served for development are measured on their
odd records. The sections `planted` and `pruned` each build statistics of their own.
"""

import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

import cohspark
from benchmarks.figures import table
from benchmarks.junk import KINDS, SHUFFLED_SENTENCES
from benchmarks.peers import nltk_masses
from cohspark import training
from cohspark.coherence.entities.mentions import find_mentions, tag_with
from cohspark.coherence.order.ranker import OrderModel
from cohspark.coherence.sentences.classifier import SentenceModel
from cohspark.evaluate import segmentation
from cohspark.evaluate.nbest import evaluate_nbest
from cohspark.evaluate.order import correlate, evaluate_order, ratings_of
from cohspark.evaluate.perplexity import evaluate_perplexity
from cohspark.evaluate.sentences import balanced_examples, evaluate_sentences
from cohspark.segment.labelled import Labelled, read_labels
from cohspark.segment.methods import METHODS
from cohspark.text.documents import Document

LONG_SETS = ("wiki300", "clinical", "lectures-physics", "qmsum-icsi")
SETS = ("choi-3-11", "choi-3-5", "wiki50", *LONG_SETS, "dialseg711", "stargazer")


def auc(good: Sequence[float | None], bad: Sequence[float | None]) -> float:
    """Among the texts that have the score."""
    labels, values = zip(
        *((label, value) for label, side in ((1, good), (0, bad)) for value in side if value is not None), strict=True
    )
    return round(float(roc_auc_score(labels, values)), 3)


@dataclass
class Benchmark:
    data: Path
    scorer: cohspark.Scorer
    scratch: Path

    def records(self, name: str) -> list[Document]:
        records = list(cohspark.read(self.data / f"{name}.jsonl.gz"))
        return records[1::2] if name.rpartition("/")[2] in (*LONG_SETS, "dialseg711") else records

    def labelled(self, name: str) -> list[Labelled]:
        return list(read_labels(self.records(f"segmentation/{name}"), None))

    @cached_property
    def unseen(self) -> list[Document]:
        """Wikipedia articles that share no run of 13 words with the corpus."""
        return self.records("segmentation/wiki300") + self.records("segmentation/wiki50")

    def pk(
        self, name: str, scorer: cohspark.Scorer, method: str = "auto", **options: Any
    ) -> segmentation.SegmentationScores:
        return segmentation.evaluate_segmentation([scorer.segmenter(method)], self.labelled(name), **options)[0]

    def segmentation(self) -> None:
        segmenters = [self.scorer.segmenter(method) for method in METHODS if method != "learned"]
        results = [segmentation.evaluate_segmentation(segmenters, self.labelled(name)) for name in SETS]
        rows = (
            [
                row[0].method,
                *(f"{100 * each.pk:.1f} / {each.f1:.2f} / {each.segments / each.true_segments:.2f}" for each in row),
                f"{25 * sum(each.pk for each in row[3:7]):.1f}",
            ]
            for row in zip(*results, strict=True)
        )
        table(
            "Pk % / boundary F1 / segments over true segments", ["method", *SETS, "mean Pk of the four long sets"], rows
        )
        print("\ndotplot, count given, Choi 3-11:", self.pk("choi-3-11", self.scorer, "dotplot", count_given=True).pk)
        shortest = [
            item
            for name in LONG_SETS
            for item in sorted(self.labelled(name), key=lambda item: len(item.document.text))[:2]
        ]
        references = [item.masses for item in shortest]
        ours = segmentation.segment_labelled(cohspark.Scorer().segmenter(), shortest)
        for name, found in (("NLTK", [nltk_masses(item.document.units or []) for item in shortest]), ("lexical", ours)):
            print(
                f"{name}, the two shortest documents of each long set:",
                segmentation.compare(name, references, found).pk,
            )

    def trained_boundaries(self) -> None:
        masses = {
            record.id: record.field("paragraph_masses") for record in self.records("segmentation/corpus-sections")
        }
        documents = [each for each in cohspark.read(self.data / "corpus/wikipedia-*") if each.id in masses][::3]
        records = [{"id": each.id, "text": each.text, "paragraph_masses": masses[each.id]} for each in documents]
        summary = training.train_boundaries(self.scorer, records, self.scratch / "sections")
        print(
            "\nWiki-50 after training on",
            summary,
            self.pk("wiki50", cohspark.Scorer(self.scorer.statistics, model=self.scratch / "sections")),
        )

    def classifier_accuracy(self, statistics: cohspark.Statistics) -> float:
        examples, model = (
            balanced_examples(statistics, self.unseen, 60_000, 0, None),
            statistics.model("sentences", SentenceModel.from_json),
        )
        assert model
        return round(100 * float(np.mean((model.log_odds(examples.described) > 0) == examples.labels)), 1)

    def sentences(self) -> None:
        statistics = self.scorer.statistics
        print("\nThe built classifier on unseen articles:", self.classifier_accuracy(statistics))
        rows = evaluate_perplexity(statistics, statistics.model("sentences", SentenceModel.from_json), self.unseen)
        table("Perplexity on unseen articles", list(rows[0].to_dict()), (list(row.to_dict().values()) for row in rows))
        accuracies = (
            [
                row.features,
                row.stop_words,
                row.sentences,
                *(
                    f"{getattr(row, name):.1f} ± {getattr(row, name + '_deviation'):.1f}"
                    for name in ("tree", "adaboost", "boosting")
                ),
            ]
            for row in evaluate_sentences(statistics, self.unseen)
        )
        table(
            "Table 2 on unseen articles",
            ["features", "stop words", "sentences", "tree", "AdaBoost", "gradient boosting"],
            accuracies,
        )

    def junk(self) -> None:
        random, real = Random(0), [list(each.units or [])[:40] for each in self.unseen]
        pool, good = " ".join(map(" ".join, real)).split(), self.scorer.score(map(" ".join, real))

        def row(kind: str) -> list[object]:
            bad = self.scorer.score(" ".join(KINDS[kind](each, pool, random)) for each in real)
            perplexities = ([-(each.perplexity or 0) for each in side] for side in (good, bad))
            return [
                kind,
                auc([each.score for each in good], [each.score for each in bad]),
                auc(*perplexities),
                f"{np.median([each.score for each in bad]):.3f}",
            ]

        table(
            "Real articles against junk", ["junk", "AUC of score", "AUC of perplexity", "median score"], map(row, KINDS)
        )
        print(
            "Real articles, percentiles 1, 5, 50:",
            np.percentile([each.score or 0 for each in good], [1, 5, 50]).round(3),
        )

    def rescoring(self) -> None:
        clean, other = (self.scorer.nbest(self.records(f"nbest/librispeech-dev-{name}")) for name in ("clean", "other"))
        weights = {
            "default weights": None,
            "trigram alone, tuned": clean.tune(["score", "trigram", "length"]),
            "all parts, tuned": clean.tune(),
        }
        table(
            "LibriSpeech dev-other",
            ["choice", "word error", "fewer errors %"],
            ([row.choice, row.word_error, row.fewer_errors] for row in evaluate_nbest(other, weights)),
        )
        questions = self.records("nbest/holmes")
        lists = self.scorer.nbest([{"hypotheses": each.field("candidates")} for each in questions])
        for name, chosen in (("default weights", None), ("trigram alone", {"trigram": 1.0})):
            print(
                f"Holmes, {name}:",
                np.mean(
                    [
                        choice.index == each.field("answer")
                        for choice, each in zip(lists.choose(chosen), questions, strict=True)
                    ]
                ).round(3),
            )
        print(
            self.scorer.rescore({"hypotheses": [f"I would like a {word} full of water" for word in ("class", "glass")]})
        )

    def order(self) -> None:
        statistics, columns = self.scorer.statistics, []
        for name in ("earthquakes", "accidents"):
            records = self.records(f"ordering/{name}")
            training.train_order(self.scorer, records, self.scratch / name)
            columns.append(
                evaluate_order(
                    records,
                    statistics,
                    cohspark.Scorer(statistics, model=self.scratch / name).models.get("order", OrderModel.from_json),
                )
            )
        random, articles = Random(0), [list(each.units or []) for each in self.unseen]
        passages = [units[start : start + 10] for units in articles for start in range(0, len(units) - 9, 10)]
        documents = [Document("\n".join(units), units=units) for units in passages]
        columns.append(evaluate_order(documents, statistics, statistics.model("order", OrderModel.from_json)))
        rows = (
            [row[0].model, *(f"{each.accuracy}{each.significance}" for each in row)]
            for row in zip(*columns, strict=True)
        )
        table("Discrimination %", ["model", "Earthquakes", "Accidents", "ten-sentence passages"], rows)
        for name, texts in (("ten-sentence passages", passages * 5), ("whole articles", articles)):
            sides = texts, [random.sample(units, len(units)) for units in texts]
            good, bad = (
                [each.order_coherence or 0 for each in self.scorer.score({"sentences": units} for units in side)]
                for side in sides
            )
            print(
                f"order_coherence, {name}: wins {np.mean(np.greater(good, bad)):.3f}, AUC {auc(good, bad)},"
                f" medians {np.median(good):.2f} and {np.median(bad):.2f}"
            )
        summaries = self.records("judged/summeval")
        scores, groups = self.scorer.score(summaries), [each.field("document") for each in summaries]
        for name in ("score", "order_coherence", "entity_graph"):
            print(
                "SummEval:",
                correlate(name, [getattr(each, name) for each in scores], ratings_of(summaries, "coherence"), groups),
            )

    def tagger(self) -> None:
        batch = self.scorer.batch(
            [Document("\n".join(units), units=units) for each in self.unseen for units in [list(each.units or [])[:20]]]
        )
        ours, theirs = (find_mentions(batch, tag_with(batch, parser)) for parser in ("builtin", "spacy"))
        _, first, second = np.intersect1d(
            ours.first << 32 | ours.head, theirs.first << 32 | theirs.head, return_indices=True
        )
        print(
            f"\nTagger against spaCy: F1 {2 * len(first) / (len(ours.head) + len(theirs.head)):.3f},"
            f" roles {np.mean(ours.role[first] == theirs.role[second]):.3f}"
        )

    def pruned(self) -> None:
        whole = self.scorer.statistics
        rows = {
            "pairs.max_rows": whole.version.rows("pairs") // 4,
            "trigrams.max_rows": (whole.version.rows("bigrams") + whole.version.rows("trigrams")) // 4,
        }
        small = cohspark.Statistics(
            cohspark.build(self.data / "corpus", self.scratch / "pruned", settings=cohspark.Settings().change(rows))
        )
        print("\n" + "\n".join(small.version.manifest["notes"]))

        def row(statistics: cohspark.Statistics) -> Iterator[object]:
            yield from (f"{statistics.version.rows(name):,}" for name in ("pairs", "bigrams", "trigrams"))
            yield from (
                evaluate_perplexity(statistics, None, self.unseen)[0].perplexity,
                self.classifier_accuracy(statistics),
            )
            pks = [100 * self.pk(name, cohspark.Scorer(statistics)).pk for name in ("choi-3-11", *LONG_SETS)]
            yield from (f"{pks[0]:.1f}", f"{np.mean(pks[1:]):.1f}")

        columns = ["pairs", "bigrams", "trigrams", "perplexity", "sentence accuracy", "Choi Pk", "long sets Pk"]
        table("The whole model, and a budget of a quarter", columns, (list(row(each)) for each in (whole, small)))

    def planted(self) -> None:
        """One document in a hundred is spoilt. As many again, and some good ones, are left out of the build."""
        random, documents = (
            Random(0),
            [{"id": each.id, "text": each.text} for each in cohspark.read(self.data / "corpus")],
        )
        random.shuffle(documents)
        count, kinds = len(documents) // 100, [*KINDS.values(), *[SHUFFLED_SENTENCES] * len(KINDS)]
        pool = " ".join(each["text"][:500] for each in documents).split()
        for number, document in enumerate(documents[: 2 * count]):
            spans = self.scorer.batch([Document(document["text"])]).tokens.sentence_spans(0)
            document["text"] = " ".join(
                kinds[number // 2 % len(kinds)]([document["text"][start:end] for start, end in spans], pool, random)
            )
        bad, good = documents[: 2 * count], documents[2 * count : 6 * count]
        (self.scratch / "planted.jsonl").write_text(
            "".join(json.dumps(each) + "\n" for each in bad[::2] + good[::2] + documents[6 * count :])
        )
        scorer = cohspark.Scorer(cohspark.build(self.scratch / "planted.jsonl", self.scratch / "planted"))
        sides = {
            "counted": (good[::2], bad[::2], True),
            "unseen": (good[1::2], bad[1::2], True),
            "counted, --as-counted": (good[::2], bad[::2], False),
        }
        names = ("score", "sentence_coherence", "order_coherence", "perplexity")

        def row(title: str) -> list[object]:
            real, spoilt = (scorer.score(texts, leave_out=sides[title][2]) for texts in sides[title][:2])
            junk, shuffled = (
                [each for n, each in enumerate(spoilt) if (n % len(kinds) < len(KINDS)) == wanted]
                for wanted in (True, False)
            )
            against = zip(names, (spoilt, junk, shuffled, junk), strict=True)
            areas = [
                auc(*([getattr(each, name) for each in side] for side in (real, others))) for name, others in against
            ]
            return [title, *areas[:3], round(1 - areas[3], 3)]

        table("AUC with junk planted in the corpus", ["documents", *names], map(row, sides))
        units = [
            [each["text"][start:end] for start, end in scorer.batch([Document(each["text"])]).tokens.sentence_spans(0)]
            for each in good[1::2]
        ]
        passages = [each[start : start + 10] for each in units for start in range(0, len(each) - 9, 10)]
        ordered = evaluate_order(
            [Document("\n".join(each), units=each) for each in passages],
            scorer.statistics,
            scorer.models.get("order", OrderModel.from_json),
        )
        print("Ten-sentence passages of the corpus's own unseen documents:", *ordered[-2:], sep="\n")
        counted, unseen = (each.score(good[1::2]) for each in (self.scorer, scorer))
        for name in names:
            values = np.array([[getattr(each, name) for each in side] for side in (counted, unseen)], float)
            print(
                f"The same good documents, median {name}: counted {np.nanmedian(values[0]):.3f},"
                f" unseen {np.nanmedian(values[1]):.3f}"
            )


SECTIONS = (
    "segmentation",
    "trained_boundaries",
    "sentences",
    "junk",
    "rescoring",
    "order",
    "tagger",
    "pruned",
    "planted",
)


def main(data: str, stats: str, *sections: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Path(data), cohspark.Scorer(stats), Path(scratch))
        for section in sections or SECTIONS:
            getattr(benchmark, section)()


if __name__ == "__main__":
    main(*sys.argv[1:])

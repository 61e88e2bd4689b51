"""Speed beside the peers, in one run. Run nothing else meanwhile.

Usage: python -m benchmarks.speed DATA [SECTION...]
KenLM's `lmplz` and `build_binary` must be on the PATH. The Python peers are kenlm, nltk, spacy with en_core_web_sm,
and langchain-experimental with onnxruntime, tokenizers<1 and huggingface-hub.
Numba's cache is warm unless it says cold.
Sections other than `builds` use the statistics in COHSPARK_STATS if that is set.
"""

import json
import os
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import cohspark
from benchmarks import peers
from benchmarks.figures import table
from benchmarks.processes import COHSPARK, kenlm_build, timed, tokenized
from cohspark.api import stream
from cohspark.coherence.entities.mentions import tag_with
from cohspark.segment.methods import METHODS
from cohspark.text.documents import Document


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


@contextmanager
def one_core() -> Iterator[None]:
    os.environ["COHSPARK_CORES"] = "1"
    yield
    del os.environ["COHSPARK_CORES"]


@dataclass
class Benchmark:
    data: Path
    scratch: Path

    @property
    def corpus(self) -> Path:
        return self.data / "corpus"

    @cached_property
    def stats(self) -> str:
        return os.environ.get("COHSPARK_STATS") or cohspark.build(self.corpus, self.scratch / "all")

    @cached_property
    def unseen(self) -> list[str]:
        """1.3 million words that the corpus lacks."""
        names = ("wiki300", "wiki50", "lectures-physics", "choi-3-5")
        return [
            " ".join(each.units or ())
            for name in names
            for each in cohspark.read(self.data / f"segmentation/{name}.jsonl.gz")
        ]

    def rate(self, work: Callable[[list[str]], object], texts: list[str], repeats: int = 3) -> float:
        """Words a second."""
        work(texts[:1])
        return len(cohspark.Scorer().batch(list(map(Document, texts))).tokens.words) / seconds(
            partial(work, texts), repeats
        )

    def builds(self) -> None:
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        baseline = timed(
            sys.executable, Path(__file__).with_name("spark_sql.py"), self.corpus, self.scratch / "sql"
        ).seconds
        rows = [["Spark SQL: raw pair and trigram counts", f"{baseline:.1f}", "", "", ""]]
        for name, only in (
            ("counts", "pairs,trigrams"),
            ("tables", "pairs,trigrams,triggers,vectors,relations"),
            ("all", ""),
        ):
            run = timed(
                COHSPARK, "build", self.corpus, "--out", self.scratch / name, *(["--only", only] if only else [])
            )
            rows.append(
                [
                    f"`build{f' --only {only}' * bool(only)}`",
                    f"{run.seconds:.1f}",
                    f"{baseline / run.seconds:.1f}x",
                    f"{run.worker_gb:.2f}",
                    f"{run.driver_gb:.2f}",
                ]
            )
        table("Builds", ["job", "seconds", "against Spark SQL", "worker GB", "driver GB"], rows)
        print(cohspark.Statistics(self.scratch / "all").version.manifest["seconds"])

    def kenlm(self) -> None:
        import kenlm

        text, short = tokenized(self.corpus, self.scratch / "corpus.txt"), self.scratch / "short.txt"
        short.write_text("A short text to load the model with.")
        theirs = kenlm_build(text, self.scratch)
        ours = timed(COHSPARK, "build", self.corpus, "--out", self.scratch / "trigrams", "--only", "trigrams").seconds
        load = timed(
            COHSPARK,
            "score",
            short,
            "--stats",
            self.scratch / "trigrams",
            env=os.environ | {"COHSPARK_CACHE": str(self.scratch / "cold")},
        ).seconds
        print(
            f"\nlmplz {theirs[0]:.1f} s + build_binary {theirs[1]:.1f} s;"
            f" ours {ours:.1f} s + first load {load:.1f} s; {sum(theirs) / (ours + load):.2f}x"
        )
        timed(COHSPARK, "build", text, "--out", self.scratch / "verbatim", "--only", "trigrams", "--pretokenized")
        model, statistics = kenlm.Model(str(self.scratch / "model.bin")), cohspark.Statistics(self.scratch / "trigrams")
        lines = cohspark.Scorer().batch(list(map(Document, self.unseen))).tokens.as_lines().decode().splitlines()
        events = sum(len(line.split()) + 1 for line in lines)
        logs = sum(map(model.score, lines)), cohspark.Statistics(self.scratch / "verbatim").sentence_log10(lines).sum()
        print("Perplexity of unseen text: KenLM {:.4f}, ours {:.4f}".format(*(10 ** (-log / events) for log in logs)))
        with one_core():
            speeds = (
                self.rate(lambda _: list(map(model.score, lines)), self.unseen),
                self.rate(statistics.perplexity, self.unseen),
            )
        print(
            f"Words a second on one core: kenlm on tokenized lines {speeds[0]:,.0f};"
            f" ours on raw text {speeds[1]:,.0f}; {speeds[1] / speeds[0]:.2f}x"
        )

    def methods(self) -> None:
        scorer, featured = (
            cohspark.Scorer(self.stats),
            [each.text for each in islice(cohspark.read(self.corpus / "wikifeatured-1.parquet"), 300)],
        )
        few = featured[:10]

        def tag(parser: str, texts: list[str]) -> object:
            return tag_with(scorer.batch(list(map(Document, texts))), parser)

        def everything(texts: str | list[str]) -> object:
            return scorer.segment(texts), scorer.score(texts)

        works: dict[str, tuple[Callable[[list[str]], object], list[str]]] = {
            "NLTK's TextTiling, ten featured articles": (lambda texts: list(map(peers.nltk_tiles, texts)), few),
            "`texttiling`, the same ten": (partial(cohspark.Scorer().segment, method="texttiling"), few),
            "LangChain's SemanticChunker with MiniLM, on all cores": (
                partial(lambda split, texts: list(map(split, texts)), peers.semantic_chunker()),
                self.unseen[:3],
            ),
            **{
                f"`segment --method {name}`": (partial(scorer.segment, method=name), self.unseen)
                for name in METHODS
                if name != "learned"
            },
            "spaCy's parser": (partial(tag, "spacy"), self.unseen[:6]),
            "the built-in tagger": (partial(tag, "builtin"), self.unseen[:100]),
            **{
                f"`score --scores {name}`": (partial(scorer.score, scores=[name]), self.unseen)
                for name in ("triggers", "sentences", "order")
            },
            "`segment` and `score`": (everything, self.unseen),
            "the same, on counted documents": (everything, featured),
            "the same, a call for each article": (lambda texts: [everything(text) for text in texts], self.unseen),
        }
        with one_core():
            table(
                "Words a second on one core",
                ["work", "words/s"],
                ([name, f"{self.rate(*work, 1):,.0f}"] for name, work in works.items()),
            )

    def interfaces(self) -> None:
        scorer, sentences = cohspark.Scorer(self.stats), [unit for text in self.unseen for unit in text.split(". ")]
        inputs = {
            "paragraph": [self.unseen[0][:600]],
            "article": [self.unseen[1]],
            "book": ["\n\n".join(self.unseen)[:3_000_000]],
            "100,000 records": [" ".join(sentences[n % len(sentences)].split()[:25]) for n in range(100_000)],
        }
        files = [self.scratch / f"{number}.jsonl" for number in range(len(inputs))]
        for file, texts in zip(files, inputs.values(), strict=True):
            file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))

        def command(name: str) -> list[str]:
            options: list[Any] = [
                *["--stats", self.stats] * (name != "grid"),
                *(
                    ["--out", self.scratch / f"out.{'html' if name == 'report' else 'parquet'}"]
                    if name in ("report", "features")
                    else ["--format", "jsonl"]
                ),
            ]
            cold = timed(
                COHSPARK, name, files[0], *options, env=os.environ | {"NUMBA_CACHE_DIR": str(self.scratch / name)}
            )
            wanted = [*files[: 3 if name == "report" else None], *[self.corpus] * (name in ("tokenize", "segment"))]
            timed(COHSPARK, name, files[1], *options)
            times = [
                f"{run.seconds:.2f}" for run in (cold, *(timed(COHSPARK, name, file, *options) for file in wanted))
            ]
            return [f"`{name}`", *times, *[""] * (6 - len(times))]

        def call(name: str, work: Callable[[list[str]], object]) -> list[str]:
            work(inputs["article"])
            return [
                f"`{name}`",
                *(
                    f"{seconds(partial(work, texts), 5 if len(texts[0]) < 10**5 and len(texts) == 1 else 1):.3f}"
                    for texts in inputs.values()
                ),
            ]

        table(
            "Commands, seconds",
            ["command", "paragraph, cold", *inputs, "corpus"],
            map(command, ("tokenize", "segment", "score", "rank", "chains", "grid", "features", "report")),
        )
        calls = {
            f"Scorer.{name}": getattr(scorer, name)
            for name in ("tokenize", "segment", "score", "rank", "chains", "grid", "features")
        }
        table(
            "Python calls, seconds",
            ["call", *inputs],
            (call(*item) for item in (calls | {"Statistics.perplexity": scorer.statistics.perplexity}).items()),
        )
        others: dict[str, list[Any]] = {
            "--help": ["--help"],
            "info": ["info", self.stats],
            "info --verify": ["info", self.stats, "--verify"],
            "query neighbours": ["query", self.stats, "neighbours", "glass"],
            "sample -n 100000": ["sample", self.stats, "-n", 100_000],
            "rescore, 2,864 ten-best lists": [
                "rescore",
                self.data / "nbest/librispeech-dev-other.jsonl.gz",
                "--stats",
                self.stats,
            ],
            "export-arpa": ["export-arpa", self.stats, "-"],
        }
        table(
            "Other commands, seconds",
            ["command", "seconds"],
            ([f"`{name}`", f"{timed(COHSPARK, *arguments).seconds:.2f}"] for name, arguments in others.items()),
        )

    def archive(self) -> None:
        """Once started: the start of Spark, which a run on one short file measures, is taken off."""
        (self.scratch / "one.txt").write_text(self.unseen[0][:600])
        parts, scorer = (
            [self.corpus / "wikifeatured-1.parquet", self.corpus / "gutenberg-1.parquet"],
            cohspark.Scorer(self.stats),
        )
        start, small, whole = (
            timed(
                COHSPARK, "score-archive", *inputs, "--stats", self.stats, "--out", self.scratch / f"archive-{number}"
            )
            for number, inputs in enumerate(([self.scratch / "one.txt"], parts, [self.corpus]))
        )
        local = sum(
            seconds(partial(deque, stream(work, cohspark.read(parts)), 0))
            for work in (scorer.segmenter(), scorer.judge())
        )
        print(
            f"\nscore-archive: start {start.seconds:.1f} s; two files {small.seconds:.1f} s,"
            f" local scorer {local:.1f} s, {local / (small.seconds - start.seconds):.0%}"
        )
        print(
            f"The whole corpus: {whole.seconds:.1f} s. Worker GB: {small.worker_gb:.2f} and {whole.worker_gb:.2f};"
            f" driver GB: {small.driver_gb:.2f} and {whole.driver_gb:.2f}"
        )


def main(data: str, *sections: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Path(data), Path(scratch))
        for section in sections or ("builds", "kenlm", "methods", "interfaces", "archive"):
            getattr(benchmark, section)()
            sys.stdout.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])

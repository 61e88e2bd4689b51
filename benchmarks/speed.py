"""Speed beside the peers, in one run. Run nothing else meanwhile.

Usage: python -m benchmarks.speed DATA [SECTION...]
KenLM's `lmplz` and `build_binary` must be on the PATH. The Python peers are kenlm, nltk, spacy with en_core_web_sm,
and langchain-experimental with onnxruntime, tokenizers<1 and huggingface-hub. Numba's cache should be warm.
Sections other than `builds` use the statistics in COHSPARK_STATS if that is set.
"""

import os
import sys
import tempfile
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
from benchmarks.processes import COHSPARK, Run, kenlm_build, seconds, timed, tokenized
from benchmarks.sets import Sets
from cohspark.api import stream
from cohspark.coherence.entities.mentions import tag_with
from cohspark.segment.methods import METHODS
from cohspark.text.documents import Document
from cohspark.text.tokens import Tokens, tokenize

Work = Callable[[list[str]], object]
BUILDS = {
    "counts": ["--only", "pairs,trigrams"],
    "tables": ["--only", "pairs,trigrams,triggers,vectors,relations"],
    "all": [],
}


@contextmanager
def one_core() -> Iterator[None]:
    os.environ["COHSPARK_CORES"] = "1"
    yield
    del os.environ["COHSPARK_CORES"]


def tokens_of(texts: list[str]) -> Tokens:
    return tokenize(list(map(Document, texts)))


def rate(work: Work, texts: list[str], repeats: int = 1) -> float:
    """Words a second, after a first call on one text."""
    work(texts[:1])
    return len(tokens_of(texts).words) / seconds(partial(work, texts), repeats)


def one_by_one(work: Callable[[str], object]) -> Work:
    return lambda texts: list(map(work, texts))


@dataclass
class Benchmark:
    sets: Sets
    scratch: Path

    @cached_property
    def stats(self) -> str:
        return os.environ.get("COHSPARK_STATS") or cohspark.build(self.sets.corpus, self.scratch / "all")

    def build(self, inputs: Path, name: str, *options: str) -> Run:
        return timed(COHSPARK, "build", inputs, "--out", self.scratch / name, *options)

    def builds(self) -> None:
        script = Path(__file__).with_name("spark_sql.py")
        baseline = timed(sys.executable, script, self.sets.corpus, self.scratch / "sql").seconds
        rows = [["Spark SQL: raw pair and trigram counts", f"{baseline:.1f}", "", "", ""]]
        for name, options in BUILDS.items():
            run = self.build(self.sets.corpus, name, *options)
            figures = f"{run.seconds:.1f} {baseline / run.seconds:.1f}x {run.worker_gb:.2f} {run.driver_gb:.2f}"
            rows.append([f"`{' '.join(['build', *options])}`", *figures.split()])
        table("Builds", ["job", "seconds", "against Spark SQL", "worker GB", "driver GB"], rows)
        print(cohspark.Statistics(self.scratch / "all").version.manifest["seconds"])

    def kenlm(self) -> None:
        import kenlm

        text = tokenized(self.sets.corpus, self.scratch / "corpus.txt")
        short = self.scratch / "short.txt"
        short.write_text("A short text to load the model with.")
        theirs = kenlm_build(text, self.scratch)
        ours = self.build(self.sets.corpus, "trigrams", "--only", "trigrams").seconds
        no_cache = os.environ | {"COHSPARK_CACHE": str(self.scratch / "cold")}
        load = timed(COHSPARK, "score", short, "--stats", self.scratch / "trigrams", env=no_cache).seconds
        print(f"\nlmplz {theirs[0]:.1f} s + build_binary {theirs[1]:.1f} s")
        print(f"ours {ours:.1f} s + first load {load:.1f} s; {sum(theirs) / (ours + load):.2f}x")
        self.build(text, "verbatim", "--only", "trigrams", "--pretokenized")
        model = kenlm.Model(str(self.scratch / "model.bin"))
        verbatim = cohspark.Statistics(self.scratch / "verbatim")
        lines = tokens_of(self.sets.texts).as_lines().decode().splitlines()
        events = sum(len(line.split()) + 1 for line in lines)
        logs = sum(map(model.score, lines)), verbatim.sentence_log10(lines).sum()
        print("Perplexity of unseen text: KenLM {:.4f}, ours {:.4f}".format(*(10 ** (-log / events) for log in logs)))
        works: dict[str, Work] = {
            "kenlm, from tokens": lambda _: list(map(model.score, lines)),
            "ours, from raw text": cohspark.Statistics(self.scratch / "trigrams").perplexity,
        }
        with one_core():
            rows = [[name, f"{rate(work, self.sets.texts, 3):,.0f}"] for name, work in works.items()]
        rows.append(["the same, on all cores", f"{rate(works['ours, from raw text'], self.sets.texts, 3):,.0f}"])
        table("Perplexity", ["work", "words/s"], rows)

    def methods(self) -> None:
        scorer, texts = cohspark.Scorer(self.stats), self.sets.texts
        featured = [each.text for each in islice(cohspark.read(self.sets.corpus / "wikifeatured-1.parquet"), 300)]
        tiles = partial(cohspark.Scorer().segment, method="texttiling")

        def tag(parser: str, texts: list[str]) -> object:
            return tag_with(scorer.batch(list(map(Document, texts))), parser)

        def everything(texts: list[str]) -> object:
            return scorer.segment(texts), scorer.score(texts)

        works: dict[str, tuple[Work, list[str]]] = {
            "`texttiling`, 290 featured articles": (tiles, featured[10:]),
            "`texttiling`, ten others": (tiles, featured[:10]),
            "NLTK's TextTiling, the same ten": (one_by_one(peers.nltk_tiles), featured[:10]),
            "LangChain's SemanticChunker with MiniLM, on all cores": (one_by_one(peers.semantic_chunker()), texts[:3]),
        }
        for name in (name for name in METHODS if name != "learned"):
            works[f"`segment --method {name}`"] = partial(scorer.segment, method=name), texts
        works["spaCy's parser"] = partial(tag, "spacy"), texts[:6]
        works["the built-in tagger"] = partial(tag, "builtin"), texts[:100]
        for name in ("triggers", "sentences", "order"):
            works[f"`score --scores {name}`"] = partial(scorer.score, scores=[name]), texts
        works["`segment` and `score`"] = everything, texts
        works["the same, on counted documents"] = everything, featured
        with one_core():
            rows = ([name, f"{rate(*work):,.0f}"] for name, work in works.items())
            table("Words a second on one core", ["work", "words/s"], rows)

    def loops(self) -> None:
        scorer, texts = cohspark.Scorer(self.stats), [" ".join(each.units or ()) for each in self.sets.articles]
        calls: dict[str, Callable[[Any], object]] = {
            "`segment`": scorer.segment,
            "`segment`, without statistics": cohspark.Scorer().segment,
            "`segment`, by `texttiling`": partial(scorer.segment, method="texttiling"),
            **{f"`{name}`": getattr(scorer, name) for name in ("score", "chains", "grid", "features", "tokenize")},
        }

        def row(name: str) -> list[str]:
            loop, shared = rate(one_by_one(calls[name]), texts, 5), rate(calls[name], texts, 5)
            with one_core():
                batch = rate(calls[name], texts, 5)
            return [name, f"{loop:,.0f}", f"{batch / loop:.1f}x", f"{shared / loop:.1f}x"]

        columns = ["call", "words/s in a loop", "a batch on one core", "a batch on all cores"]
        table(
            f"A call for each article, of {len(tokens_of(texts).words) // len(texts)} words", columns, map(row, calls)
        )

    def archive(self) -> None:
        """Once started: the start of Spark, which a run on one short file measures, is taken off."""
        (self.scratch / "one.txt").write_text(self.sets.texts[0][:600])
        parts = [self.sets.corpus / "wikifeatured-1.parquet", self.sets.corpus / "gutenberg-1.parquet"]
        runs = {}
        for name, inputs in {"start": [self.scratch / "one.txt"], "part": parts, "whole": [self.sets.corpus]}.items():
            runs[name] = timed(COHSPARK, "score-archive", *inputs, "--stats", self.stats, "--out", self.scratch / name)
        scorer = cohspark.Scorer(self.stats)
        works = scorer.segmenter(), scorer.judge()
        local = sum(seconds(partial(deque, stream(work, cohspark.read(parts)), 0)) for work in works)
        rows = (
            [name, f"{run.seconds:.1f}", f"{run.worker_gb:.2f}", f"{run.driver_gb:.2f}"] for name, run in runs.items()
        )
        table("score-archive", ["input", "seconds", "worker GB", "driver GB"], rows)
        print(
            f"The local scorer on the part: {local:.1f} s, {local / (runs['part'].seconds - runs['start'].seconds):.0%}"
        )


def main(data: str, *sections: str) -> None:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Sets(Path(data)), Path(scratch))
        for section in sections or ("builds", "kenlm", "methods", "loops", "archive"):
            getattr(benchmark, section)()
            sys.stdout.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])

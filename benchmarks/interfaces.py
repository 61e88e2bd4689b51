"""The time of every local command and Python call, cold and warm, from a paragraph to the corpus. Run nothing else.

Usage: python -m benchmarks.interfaces DATA STATS [SECTION...]
"""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import cohspark
from benchmarks.figures import table
from benchmarks.processes import COHSPARK, Run, seconds, timed
from benchmarks.sets import Sets
from cohspark.text.documents import batched

COMMANDS = ("tokenize", "segment", "score", "rank", "chains", "grid", "features", "report")
TEXT_CALLS = (
    *(f"scorer.{name}(texts)" for name in ("tokenize", "segment", "score", "rank", "chains", "grid", "features")),
    "statistics.perplexity(texts)",
    "statistics.sentence_log10(texts)",
)
OTHER_CALLS = (
    "statistics.association('glass', 'water')",
    "statistics.neighbours('glass')",
    "statistics.triggers('glass')",
    "list(statistics.sample(10))",
    "scorer.rescore({'hypotheses': ['a class full of water', 'a glass full of water']})",
)
_START = (
    "import sys, cohspark; scorer = cohspark.Scorer(sys.argv[1]); statistics = scorer.statistics; texts = sys.argv[2:]"
)


def _largest(run: Run) -> list[str]:
    return [f"{run.seconds:.1f}", f"{run.cores:.1f}", f"{run.driver_gb:.1f}"]


@dataclass
class Benchmark:
    sets: Sets
    stats: str
    scratch: Path

    @cached_property
    def inputs(self) -> dict[str, list[str]]:
        texts = self.sets.texts
        sentences = [" ".join(unit.split()[:25]) for text in texts for unit in text.split(". ")]
        return {
            "paragraph": [texts[0][:600]],
            "article": [texts[1]],
            "book": ["\n\n".join(texts)[:3_000_000]],
            "100,000 records": [sentences[number % len(sentences)] for number in range(100_000)],
        }

    def write(self, name: str, records: Iterable[Any]) -> Path:
        file = self.scratch / f"{name}.jsonl"
        with file.open("w") as stream:
            stream.writelines(json.dumps(record) + "\n" for record in records)
        return file

    def cold(self, *command: object) -> str:
        """With no compiled kernels, as after installing."""
        with tempfile.TemporaryDirectory() as empty:
            return f"{timed(*command, env=os.environ | {'NUMBA_CACHE_DIR': empty}).seconds:.1f}"

    def commands(self) -> None:
        files = [self.write(name, ({"text": text} for text in texts)) for name, texts in self.inputs.items()]
        outputs = {"report": ["--out", self.scratch / "out.html"], "features": ["--out", self.scratch / "out.parquet"]}

        def row(name: str) -> list[str]:
            stats = [] if name == "grid" else ["--stats", self.stats]
            command = [COHSPARK, name, *stats, *outputs.get(name, ["--format", "jsonl"])]
            timed(*command, files[1])
            times = [f"{timed(*command, file).seconds:.2f}" for file in files]
            return [f"`{name}`", self.cold(*command, files[0]), *times, *_largest(timed(*command, self.sets.corpus))]

        table("Commands", ["command", "cold", *self.inputs, "corpus", "cores", "GB"], map(row, COMMANDS))

    def experiments(self) -> None:
        articles = self.sets.file("segmentation/wiki50")
        sections = self.write("sections", self.sets.sections())
        lists = self.sets.file("nbest/librispeech-dev-other")
        many = self.write("lists", [each.fields for each in cohspark.read(lists)] * 35)
        inputs = {
            "train boundaries": (articles, sections),
            "train sentences": (articles, self.sets.corpus),
            "train order": (articles, self.sets.corpus),
            "evaluate segmentation": (articles, sections),
            "evaluate sentences": (articles, self.sets.corpus),
            "evaluate order": (articles, self.sets.corpus),
            "evaluate perplexity": (articles, self.sets.corpus),
            "evaluate nbest": (lists, many),
            "rescore": (lists, many),
        }

        def row(name: str) -> list[str]:
            command: list[object] = [COHSPARK, *name.split(), "--stats", self.stats]
            command += ["--out", self.scratch / "model"] if name.startswith("train") else []
            small, large = inputs[name]
            warm = min(timed(*command, small).seconds for _ in range(2))
            return [f"`{name}`", self.cold(*command, small), f"{warm:.1f}", *_largest(timed(*command, large))]

        table("Training and measuring", ["command", "cold", "small", "large", "cores", "GB"], map(row, inputs))

    def others(self) -> None:
        commands = (
            "--help", "info STATS", "info STATS --verify", "query STATS pair glass water",
            "query STATS neighbours glass", "query STATS triggers glass", "sample STATS -n 100000",
            "export-arpa STATS -",
        )  # fmt: skip

        def row(line: str) -> list[str]:
            command = [COHSPARK, *(self.stats if word == "STATS" else word for word in line.split())]
            return [f"`{line}`", self.cold(*command), f"{min(timed(*command).seconds for _ in range(2)):.2f}"]

        table("Other commands", ["command", "cold", "warm"], map(row, commands))

    def calls(self) -> None:
        scorer = cohspark.Scorer(self.stats)

        def call(code: str, texts: list[str]) -> object:
            return eval(code, {"scorer": scorer, "statistics": scorer.statistics, "texts": texts})

        def start(code: str) -> list[str]:
            command = [sys.executable, "-c", f"{_START}; {code}", self.stats, *self.inputs["paragraph"]]
            return [f"`{code}`", self.cold(*command), f"{min(timed(*command).seconds for _ in range(2)):.2f}"]

        def row(code: str) -> list[str]:
            work: Callable[[list[str]], object] = partial(call, code)
            repeats = (5, 5, 1, 1)
            times = [seconds(partial(work, texts), n) for texts, n in zip(self.inputs.values(), repeats, strict=True)]
            parts = ([each.text for each in part] for part in batched(cohspark.read(self.sets.corpus), 30_000_000))
            whole = sum(seconds(partial(work, texts)) for texts in parts)
            return [*start(code), *(f"{time:.2g}" for time in times), f"{whole:.0f}"]

        table("Calls", ["call", "cold", "new process", *self.inputs, "corpus"], map(row, TEXT_CALLS))
        rows = ([*start(code), f"{seconds(partial(call, code, []), 5):.2g}"] for code in OTHER_CALLS)
        table("Other calls", ["call", "cold", "new process", "warm"], rows)


def main(data: str, stats: str, *sections: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Sets(Path(data)), stats, Path(scratch))
        for section in sections or ("commands", "experiments", "others", "calls"):
            getattr(benchmark, section)()


if __name__ == "__main__":
    main(*sys.argv[1:])

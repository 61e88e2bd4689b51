"""Whether a counted document vouches for itself.

Usage: python -m benchmarks.planted DATA
Two builds each count the corpus with 1% of it spoilt, and each leaves out the spoilt documents, and some good ones,
that the other counts. So the same documents are scored once as counted and once as unseen.
"""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np

import cohspark
from benchmarks import measures
from benchmarks.figures import table
from benchmarks.junk import KINDS, SHUFFLED_SENTENCES
from benchmarks.sets import Sets, of_sentences, passages
from cohspark.coherence.result import Score
from cohspark.text.documents import Document
from cohspark.text.tokens import tokenize

AGAINST = {
    "score": ("junk", "shuffled"),
    "sentence_coherence": ("junk",),
    "order_coherence": ("shuffled",),
    "perplexity": ("junk",),
}
"""The spoilt documents that each score should tell from good ones."""
WAYS = ("counted", "unseen", "counted, with `--as-counted`")


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in tokenize([Document(text)]).sentence_spans(0)]


def half(texts: list[str], pool: list[str], random: Random) -> dict[str, list[str]]:
    """Of six parts, one becomes junk, one is shuffled, and the rest stay good."""
    size, kinds = len(texts) // 6, list(KINDS.values())
    junk = [kinds[number % len(kinds)](sentences(text), pool, random) for number, text in enumerate(texts[:size])]
    shuffled = [SHUFFLED_SENTENCES(sentences(text), pool, random) for text in texts[size : 2 * size]]
    return {"junk": list(map(" ".join, junk)), "shuffled": list(map(" ".join, shuffled)), "good": texts[2 * size :]}


def built(texts: list[str], folder: Path) -> cohspark.Scorer:
    file = folder.with_suffix(".jsonl")
    file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return cohspark.Scorer(cohspark.build(file, folder))


def main(data: str) -> None:
    random = Random(0)
    texts = [each.text for each in cohspark.read(Sets(Path(data)).corpus)]
    random.shuffle(texts)
    size, pool = 3 * len(texts) // 100, " ".join(text[:500] for text in texts).split()
    halves = [half(texts[start : start + size], pool, random) for start in (0, size)]
    scores: dict[tuple[str, str], list[Score]] = defaultdict(list)
    for inside, outside in (halves, halves[::-1]):
        with tempfile.TemporaryDirectory() as scratch:
            planted = [text for part in inside.values() for text in part]
            scorer = built(planted + texts[2 * size :], Path(scratch) / "stats")
            for way, side, leave_out in zip(WAYS, (inside, outside, inside), (True, True, False), strict=True):
                for kind, part in side.items():
                    scores[way, kind] += scorer.score(part, leave_out=leave_out)
            unseen = list(map(of_sentences, passages(list(map(sentences, outside["good"])))))
            print("Ten-sentence passages of unseen documents:", *measures.discrimination(scorer, unseen)[-2:])

    def row(way: str) -> list[object]:
        spoilt = {name: [each for kind in kinds for each in scores[way, kind]] for name, kinds in AGAINST.items()}
        areas = [measures.auc(scores[way, "good"], bad, name) for name, bad in spoilt.items()]
        good = np.array([[getattr(each, name) for name in AGAINST] for each in scores[way, "good"]], np.float64)
        return [way, *(f"{area:.3f} / {median:.3f}" for area, median in zip(areas, np.nanmedian(good, 0), strict=True))]

    table("AUC / the median of the good documents", ["documents", *AGAINST], map(row, WAYS))
    print({kind: len(scores["unseen", kind]) for kind in halves[0]})


if __name__ == "__main__":
    main(*sys.argv[1:])

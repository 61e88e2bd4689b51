"""Train the default tagger on text that spaCy's en_core_web_sm labels, and write its weights into the package.

Usage: python scripts/train_tagger.py CORPUS [LABELS.npz]
It uses documents whose hashes divide by 8; `benchmarks/accuracy.py` measures on others. The labels are model-made, and
are kept in LABELS.npz, if given, for another run.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import SGDClassifier

from cohspark.arrays import Array
from cohspark.coherence.entities import tagger, tagging
from cohspark.coherence.entities.spacy_parser import parse
from cohspark.stats.batch import Batch
from cohspark.text.documents import Document, batched
from cohspark.text.reader import read
from cohspark.text.tokens import tokenize

WORDS, SENTENCES_PER_DOCUMENT = 1_500_000, 25


def excerpts(corpus: str) -> list[list[str]]:
    """A few sentences from each of many documents, in order of hash."""
    found = []
    for batch in batched(read(corpus)):
        tokens = tokenize(batch)
        for index in np.flatnonzero((tokens.document_hashes % 8 == 0) & (np.diff(tokens.token_bounds) > 300)).tolist():
            spans = tokens.sentence_spans(index)
            spans = spans[:: max(1, len(spans) // SENTENCES_PER_DOCUMENT)]
            found.append((tokens.document_hashes[index], [batch[index].text[start:end] for start, end in spans]))
    chosen = [sentences for _, sentences in sorted(found)]
    return chosen[: np.searchsorted(np.cumsum([len(" ".join(part).split()) for part in chosen]), WORDS)]


def as_batch(documents: list[list[str]]) -> Batch:
    return Batch(tokenize([Document("\n".join(units), units=units) for units in documents]))


def recase(number: int, sentence: str) -> str:
    """One sentence in five loses its case, so that the tagger can do without it."""
    return sentence.lower() if number % 5 == 0 and sentence.isascii() else sentence


def fit(features: Iterator[Array], labels: Array, bits: int, alpha: float) -> Array:
    """Weights in 8 bits."""
    columns = np.column_stack([tagger.slots(feature, kind, bits) for kind, feature in enumerate(features)])
    bounds = np.arange(len(columns) + 1) * columns.shape[1]
    table = csr_matrix(
        (np.ones(columns.size, np.float32), columns.ravel().astype(np.int32), bounds), (len(columns), 1 << bits)
    )
    model = SGDClassifier(
        loss="modified_huber", alpha=alpha, learning_rate="constant", eta0=0.01, max_iter=4, tol=None, average=True,
        fit_intercept=False, random_state=0,
    ).fit(table, labels)  # fmt: skip
    return np.ascontiguousarray(np.clip(np.round(model.coef_.T * 50), -127, 127), np.int8)


def main(corpus: str, kept: str | None = None) -> None:
    documents = excerpts(corpus)
    if kept and Path(kept).exists():
        tags, roles = np.load(kept).values()
    else:
        tags, roles = parse(as_batch(documents).tokens)
        if kept:
            np.savez(kept, tags, roles)
    context = tagger.Context(as_batch([[recase(*item) for item in enumerate(units)] for units in documents]))
    tag_weights = fit(context.tag_features(), tags, tagger.TAG_BITS, 1e-6)
    guessed = tagger.classify(context.tag_features(), tag_weights, len(tags))
    heads = np.intersect1d(tagger.nominals(guessed), tagger.nominals(tags))
    role_weights = fit(context.role_features(guessed, heads), roles[heads] - tagging.X, tagger.ROLE_BITS, 1e-6)
    target = Path(tagger.__file__).with_suffix(".npz")
    np.savez_compressed(target, tags=tag_weights, roles=role_weights)
    print(f"{len(tags):,} tokens; {target.stat().st_size:,} bytes in {target}")


if __name__ == "__main__":
    main(*sys.argv[1:])

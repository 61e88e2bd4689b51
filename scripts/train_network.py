"""Train the network of `cohspark/segment/network.py`, and write its weights into the package. It needs PyTorch.

Usage: python scripts/train_network.py DATA STATS
It learns where sections begin from DATA/segmentation/corpus-sections, where excerpts were spliced from glued passages
of DATA/corpus, and where paragraphs begin from all of these. Its topic vectors start from those of STATS. Every twelfth
document of each source is left out, for development.
"""

import codecs
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from cohspark import Statistics
from cohspark.arrays import Array, owners
from cohspark.parallel import ordered_map
from cohspark.segment import curves, features, glue, network
from cohspark.segment.glue import Source
from cohspark.segment.labelled import Labelled, labelled_batch, with_some_paragraphs
from cohspark.segment.network import CUE_ROWS, CUE_WORDS, HEADS, REACHES, WIDTH
from cohspark.text.documents import Document, batched
from cohspark.text.lexicon import Lexicon
from cohspark.text.reader import read
from cohspark.text.tokens import tokenize

WORDS, TOPIC_AXES, CUE_AXES = 20_000, 32, 16
GLUED_WORDS, EPOCHS, SENTENCES_PER_STEP, RATE, DROPOUT = 30_000_000, 3, 2400, 3e-3, 0.1
CIPHERED_SHARE = 0.05
"""These documents have their letters rotated, so that the network can do without knowing the language."""


class Step(NamedTuple):
    """The documents of one update."""

    plain: Array
    words: network.Words
    sentence_bounds: Array
    document_bounds: Array
    windows: Array
    targets: Array
    weights: Array
    """For each gap and head."""


def sources(files: Path, sections: dict[str, list[int]]) -> list[Source]:
    found = []
    for tokens in ordered_map(tokenize, batched(read(files))):
        for index, (first, end) in enumerate(pairwise(tokens.document_bounds.tolist())):
            document, paragraphs = tokens.documents[index], tokens.opens_paragraph[first:end]
            masses = sections.get(document.id, [paragraphs.sum()])
            if sum(masses) == paragraphs.sum() and end - first >= 3:
                sentences = [" ".join(document.text[slice(*span)].split()) for span in tokens.sentence_spans(index)]
                words = tokens.sentence_bounds[first : end + 1] - tokens.sentence_bounds[first]
                found.append(Source(sentences, words, paragraphs, np.flatnonzero(paragraphs)[np.cumsum(masses)[:-1]]))
    return [source for index, source in enumerate(found) if index % 12]


def is_prose(source: Source) -> bool:
    """The heuristic that found the sections is often wrong among the short lines of a list."""
    lengths = np.diff(source.words[np.append(np.flatnonzero(source.paragraphs), len(source.sentences))])
    return len(source.sentences) > 5 and bool(np.mean(lengths < 10) < 0.15)


def examples(data: Path, random: np.random.Generator) -> Iterator[list[tuple[Labelled, str]]]:
    """For each epoch, documents with the head that their segments are for."""
    sections = {each.id: each.field("paragraph_masses") for each in read(data / "segmentation/corpus-sections.*")}
    articles = sources(data / "corpus/wikipedia-*", sections)
    featured, books = (sources(data / f"corpus/{name}-*", {}) for name in ("wikifeatured", "gutenberg"))
    plain = [replace(source, sections=source.sections[:0]) for source in articles + featured + books]
    for epoch in range(EPOCHS):
        made = [
            (glue.by_sections(each, skip=int(random.random() < 0.6)), "section") for each in filter(is_prose, articles)
        ]
        made += [(each, "splice") for each in glue.training_documents(plain, GLUED_WORDS, epoch)]
        made += [(glue.by_sections(each), "paragraph") for each in featured + books[epoch::3]]
        yield [made[index] for index in random.permutation(len(made))]


def ciphered(item: Labelled) -> Labelled:
    units = [codecs.encode(unit, "rot13") for unit in item.document.units or []]
    return replace(item, document=Document("\n".join(units), units=units))


def as_step(group: Sequence[tuple[Labelled, str]], known: Lexicon) -> Step:
    random = np.random.default_rng(len(group[0][0].document.text))
    whole, labels = labelled_batch(
        [ciphered(item) if random.random() < CIPHERED_SHARE else item for item, _ in group], None
    )
    batch = with_some_paragraphs(whole)
    tokens, heads = batch.tokens, np.array([head for _, head in group])[batch.documents]
    hidden = features.layout(batch)["paragraph"] < 0
    weights = np.column_stack([heads == "section", heads == "splice", 0.5 * hidden])
    return Step(
        network.plain_inputs(batch),
        network.Words.of(batch, known),
        tokens.sentence_bounds,
        tokens.document_bounds,
        np.array([features.windows(batch, size) for size in network.WINDOW_WORDS]),
        np.column_stack([labels, labels, whole.tokens.opens_paragraph]).astype(np.float32),
        (weights * curves.inner_gaps(tokens.document_bounds)[:, None]).astype(np.float32),
    )


def steps(documents: list[tuple[Labelled, str]], known: Lexicon) -> list[Step]:
    numbers = np.cumsum([sum(item.masses) for item, _ in documents]) // SENTENCES_PER_STEP
    edges = [*np.unique(numbers, return_index=True)[1], len(documents)]
    return list(ordered_map(lambda edge: as_step(documents[slice(*edge)], known), pairwise(edges)))


class Twin(nn.Module):
    """`Network.log_odds`, in a form that has gradients."""

    def __init__(self, topics: Array, plain: Array) -> None:
        super().__init__()
        self.means, self.deviations = plain.mean(axis=0), plain.std(axis=0) + 1e-3
        self.topics = nn.EmbeddingBag.from_pretrained(torch.tensor(topics), freeze=False, mode="sum")
        self.cues = nn.EmbeddingBag(network.PLACES * CUE_ROWS, CUE_AXES, mode="sum")
        nn.init.normal_(self.cues.weight, 0, 0.03)
        self.entry = nn.Linear(plain.shape[1] + TOPIC_AXES + CUE_AXES + 2 * len(network.WINDOW_WORDS), WIDTH)
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in REACHES)
        self.heads = nn.Linear(WIDTH, len(HEADS))

    def embed(self, step: Step) -> tuple[torch.Tensor, torch.Tensor]:
        (rows, kinds, places), starts = step.words, torch.tensor(step.sentence_bounds[:-1])
        scales = np.diff(step.sentence_bounds)[owners(step.sentence_bounds)] ** -0.5
        scales = functional.dropout(torch.tensor(scales).float(), DROPOUT, self.training)
        cues = np.column_stack([rows * (rows <= CUE_WORDS), kinds.astype(int) + CUE_WORDS + 1])
        cues += CUE_ROWS * places[:, None].astype(int)
        weights = torch.tensor(np.where(places == network.MIDDLE, network.MIDDLE_WEIGHT, 1).repeat(2)).float()
        return self.topics(torch.tensor(rows).long(), starts, scales), self.cues(
            torch.tensor(cues.ravel()), 2 * starts, weights
        )

    def cosines(self, topics: torch.Tensor, step: Step) -> Iterator[torch.Tensor]:
        documents = torch.tensor(owners(step.document_bounds)).long()
        sizes = torch.tensor(np.diff(step.document_bounds))
        means = torch.zeros(len(sizes), TOPIC_AXES).index_add(0, documents, topics) / (sizes[:, None] + 2)
        for vectors in (topics, topics - means.index_select(0, documents)):
            sums = functional.pad(vectors.cumsum(0), (0, 0, 1, 0))
            for low, high in torch.tensor(step.windows):
                left = sums[:-1] - sums.index_select(0, low)
                right = sums.index_select(0, high) - sums[:-1]
                lengths = ((left**2).sum(1) + network.SOFTENING) * ((right**2).sum(1) + network.SOFTENING)
                yield (3 * (left * right).sum(1) / lengths.sqrt())[:, None]

    def forward(self, step: Step) -> torch.Tensor:
        topics, cues = self.embed(step)
        plain = torch.tensor((step.plain - self.means) / self.deviations).clip(-network.LIMIT, network.LIMIT)
        thinned = functional.dropout(topics, DROPOUT, self.training)
        states = self.entry(torch.cat([plain, thinned, cues, *self.cosines(topics, step)], 1))
        documents, sentences = owners(step.document_bounds), np.arange(len(states))
        before = sentences - step.document_bounds[documents]
        after = step.document_bounds[documents + 1] - sentences - 1
        for reach, layer in zip(REACHES, self.layers, strict=True):
            here = states.relu()
            back = here.roll(reach, 0) * torch.tensor(before >= reach)[:, None]
            on = here.roll(-reach, 0) * torch.tensor(after >= reach)[:, None]
            states = states + layer(torch.cat([back, here, on], 1)) / 2
        return self.heads(states.relu())

    def stored(self) -> dict[str, Array]:
        weights = {name: values.numpy() for name, values in self.state_dict().items()}
        layers = [f"layers.{number}" for number in range(len(REACHES))]
        dense = {
            "entry": weights["entry.weight"],
            "layers": np.array([weights[f"{name}.weight"] / 2 for name in layers]),
            "biases": np.array([weights["entry.bias"], *(weights[f"{name}.bias"] / 2 for name in layers)]),
            "heads": weights["heads.weight"],
            "head_biases": weights["heads.bias"],
        }
        stored = {name: np.ascontiguousarray(values, np.float16) for name, values in dense.items()}
        for name in ("topics", "cues"):
            scale = np.abs(weights[f"{name}.weight"]).max() / 127
            stored |= {name: np.round(weights[f"{name}.weight"] / scale).astype(np.int8), f"{name}_scale": scale}
        return stored | {"means": self.means, "deviations": self.deviations}


def first_topics(statistics: Statistics) -> Array:
    """The main axes of the corpus's word vectors, with the rarer words longer."""
    vectors = statistics.vectors.matrix[statistics.vectors.rows[:WORDS]]
    counts = statistics.vocabulary.counts
    vectors = vectors @ np.linalg.svd(vectors, full_matrices=False)[2][:TOPIC_AXES].T
    lengths = np.clip(np.log(counts.sum() / counts[:WORDS]) / 5 - 1, 0, 1) / (np.linalg.norm(vectors, axis=1) + 1e-6)
    return np.vstack([np.zeros(TOPIC_AXES), vectors * lengths[:, None]]).astype(np.float32)


def main(data: str, stats: str) -> None:
    statistics = Statistics(stats)
    known = statistics.vocabulary.lexicon.take(np.arange(WORDS))
    updates = [step for documents in examples(Path(data), np.random.default_rng(0)) for step in steps(documents, known)]
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    torch.set_num_threads(1)
    twin = Twin(first_topics(statistics), np.concatenate([step.plain for step in updates[:50]]))
    optimiser = torch.optim.AdamW(twin.parameters(), RATE, weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=len(updates), pct_start=0.1)
    for step in updates:
        optimiser.zero_grad()
        targets, weights = torch.tensor(step.targets), torch.tensor(step.weights)
        functional.binary_cross_entropy_with_logits(twin(step), targets, weights).backward()
        optimiser.step()
        schedule.step()
    target = Path(network.__file__).with_suffix(".npz")
    np.savez_compressed(target, word_bytes=known.data, word_bounds=known.bounds.astype(np.int32), **twin.stored())  # type: ignore[arg-type]
    trial = [(glue.by_sections(source), "section") for source in sources(Path(data) / "corpus/wikifeatured-*", {})[:5]]
    trial = [(replace(item, paragraphs=None), head) for item, head in trial]
    ours = network.opinions(labelled_batch([item for item, _ in trial], None)[0])["section"]
    error = np.abs(twin.eval()(as_step(trial, known)).detach().numpy()[:, 0] - ours)
    print(f"{len(updates):,} updates; {target.stat().st_size:,} bytes in {target}; median error {np.median(error):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Documents with known boundaries, made without labels: excerpts glued together, and texts cut at their headings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cohspark.arrays import Array, bounds_of, rolled
from cohspark.segment.labelled import Labelled
from cohspark.text.documents import Document
from cohspark.text.headings import is_heading
from cohspark.text.tokens import Tokens


@dataclass(frozen=True)
class Source:
    """A document to take excerpts from, without its headings."""

    sentences: list[str]
    words: Array
    """The number of words before each sentence, and in all."""
    paragraphs: Array
    sections: Array
    """The sentences that stood first after a heading."""

    @classmethod
    def all_of(cls, tokens: Tokens) -> Iterator["Source"]:
        headings, lengths = is_heading(tokens), np.diff(tokens.sentence_bounds)
        for index, (first, end) in enumerate(pairwise(tokens.document_bounds.tolist())):
            text = tokens.documents[index].text
            kept = ~headings[first:end] & (lengths[first:end] > 0)
            spans = [span for span, keep in zip(tokens.sentence_spans(index), kept, strict=True) if keep]
            if len(spans) >= 3:
                sections = np.flatnonzero(rolled(headings[first:end], 1)[kept][1:]) + 1
                sentences = [" ".join(text[start:stop].split()) for start, stop in spans]
                yield cls(
                    sentences, bounds_of(lengths[first:end][kept]), tokens.opens_paragraph[first:end][kept], sections
                )

    def excerpt(self, start: int, words: float) -> slice:
        """About this many words from a sentence on, to the end of a paragraph if one is near."""
        end = int(np.clip(np.searchsorted(self.words, self.words[start] + words), start + 2, len(self.sentences)))
        near = np.flatnonzero(self.paragraphs[end : end + 1 + (end - start) // 3])
        return slice(start, end + (int(near[0]) if len(near) else 0))

    def opening_near(self, word: float) -> int:
        """The first sentence of the paragraph with this word, or the sentence itself where paragraphs are long."""
        sentence = int(np.clip(np.searchsorted(self.words, word, "right") - 1, 0, len(self.sentences) - 2))
        openings = np.flatnonzero(self.paragraphs[max(0, sentence - 12) : sentence + 1])
        return max(0, sentence - 12) + int(openings[-1]) if len(openings) else sentence


def _join(
    excerpts: Sequence[tuple[Source, slice]],
) -> Labelled:
    units = [sentence for source, span in excerpts for sentence in source.sentences[span]]
    paragraphs = [flag for source, span in excerpts for flag in (True, *source.paragraphs[span][1:].tolist())]
    masses = [len(source.sentences[span]) for source, span in excerpts]
    return Labelled(Document("\n".join(units), units=units), masses, paragraphs)


def by_sections(source: Source, skip: int = 0) -> Labelled:
    """The whole document, less its first `skip` sections if it has more."""
    edges = [0, *source.sections.tolist(), len(source.sentences)]
    return _join([(source, slice(*edge)) for edge in pairwise(edges[min(skip, len(edges) - 2) :])])


def glue_unrelated(sources: Sequence[Source], random: np.random.Generator, parts: int, words: float) -> Labelled:
    """Excerpts of different documents, of this many words on average."""
    excerpts, sizes = [], np.array([source.words[-1] for source in sources])
    fitting = np.flatnonzero(sizes >= min(words, np.quantile(sizes, 0.8)))
    for index in random.choice(fitting, min(parts, len(fitting)), replace=False):
        source, size = sources[index], words * random.lognormal(-0.1, 0.45)
        start = 0 if random.random() < 0.25 else source.opening_near(random.uniform(0, max(0, source.words[-1] - size)))
        excerpts.append((source, source.excerpt(start, size)))
    return _join(excerpts)


def glue_distant(source: Source, random: np.random.Generator, parts: int) -> Labelled:
    """Passages of one document with the text between them left out: a change of subtopic, as between sections."""
    shares = random.lognormal(0, 0.6, parts)
    edges = np.append(0, np.cumsum(shares / shares.sum())) * source.words[-1]
    excerpts: list[tuple[Source, slice]] = []
    done, kept = 0, random.uniform(0.3, 0.65)
    for low, high in pairwise(edges):
        start = source.opening_near(low)
        if start > done or not excerpts:
            excerpts.append((source, source.excerpt(start, kept * (high - low))))
            done = excerpts[-1][1].stop
    if random.random() < 0.5:
        excerpts[1:] = [excerpts[1 + index] for index in random.permutation(len(excerpts) - 1)]
    return _join(excerpts)


def training_documents(sources: Sequence[Source], words: int, seed: int = 0) -> Iterator[Labelled]:
    """About this many words, of all kinds and at all scales."""
    random = np.random.default_rng(seed)
    sizes = np.array([source.words[-1] for source in sources], np.float64)
    long = np.minimum(sizes, 6000) * (sizes >= min(600, sizes.max()))
    headed = [source for source in sources if len(source.sections) and source.words[-1] <= 20_000]
    headed_share = 0.5 * sum(source.words[-1] for source in headed) / sizes.sum()
    while words > 0:
        if random.random() < headed_share:
            made = by_sections(headed[random.integers(len(headed))])
        elif random.random() < 0.35:
            size = float(np.exp(random.uniform(np.log(50), np.log(500 if random.random() < 0.9 else 2500))))
            made = glue_unrelated(sources, random, int(random.integers(1, 13)), size)
        else:
            source = sources[random.choice(len(sources), p=long / long.sum())]
            most = 2 + np.sqrt(source.words[-1]) / 12
            made = glue_distant(source, random, int(random.uniform(2, most + 1)))
        words -= len(made.document.text) // 6 + 1
        yield made

"""The public data sets. Those that served for development are measured on their odd records."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cohspark
from cohspark.segment.labelled import Labelled, read_labels
from cohspark.text.documents import Document

LONG_SETS = ("wiki300", "clinical", "lectures-physics", "qmsum-icsi")


@dataclass
class Sets:
    folder: Path

    @property
    def corpus(self) -> Path:
        return self.folder / "corpus"

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.jsonl.gz"

    def records(self, name: str) -> list[Document]:
        records = list(cohspark.read(self.file(name)))
        return records[1::2] if name.rpartition("/")[2] in (*LONG_SETS, "dialseg711") else records

    def labelled(self, name: str) -> list[Labelled]:
        return list(read_labels(self.records(f"segmentation/{name}"), None))

    def sections(self, files: str = "*") -> Iterator[dict[str, Any]]:
        """The Wikipedia articles of the corpus, with `paragraph_masses`."""
        masses = {each.id: each.field("paragraph_masses") for each in self.records("segmentation/corpus-sections")}
        for document in cohspark.read(self.corpus / files):
            if document.id in masses:
                yield {"id": document.id, "text": document.text, "paragraph_masses": masses[document.id]}

    @cached_property
    def articles(self) -> list[Document]:
        """Wikipedia articles that share no run of 13 words with the corpus."""
        return self.records("segmentation/wiki300") + self.records("segmentation/wiki50")

    @cached_property
    def texts(self) -> list[str]:
        """1.3 million words that the corpus lacks, for timing."""
        files = [self.file(f"segmentation/{name}") for name in ("wiki300", "wiki50", "lectures-physics", "choi-3-5")]
        return [" ".join(each.units or ()) for each in cohspark.read(files)]


def of_sentences(units: list[str]) -> Document:
    return Document("\n".join(units), units=units)


def passages(texts: list[list[str]]) -> list[list[str]]:
    """Consecutive runs of ten sentences."""
    return [units[start : start + 10] for units in texts for start in range(0, len(units) - 9, 10)]

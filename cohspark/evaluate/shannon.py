"""The paper's Shannon-style test: a blind sheet of real and sampled sentences with their stop words dashed out."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cohspark.coherence.sentences.classifier import SentenceModel
from cohspark.coherence.sentences.features import describe
from cohspark.errors import InputError
from cohspark.evaluate.sentences import balanced_examples, function_word_ids
from cohspark.results import Result
from cohspark.settings import InputSettings
from cohspark.stats.statistics import Statistics
from cohspark.stats.vocabulary import STOP
from cohspark.text.documents import Document
from cohspark.text.reader import read

_ANSWERS = {"real": True, "r": True, "fake": False, "f": False, "sampled": False, "s": False}
_DASH = "—"
"""Not a hyphen, with which a spreadsheet would take the cell for a formula."""


@dataclass(frozen=True)
class Marks(Result):
    answered: int
    blank: int
    accuracy: float
    classifier_accuracy: float | None
    """On the same sentences, with their stop words in place."""


def key_file(sheet: Path) -> Path:
    return sheet.with_suffix(".key.json")


def write_sheet(
    statistics: Statistics,
    model: SentenceModel | None,
    documents: Sequence[Document],
    sheet: Path,
    size: int,
    seed: int,
) -> None:
    """Write the sheet as CSV, and its key beside it. Neither replaces a file, which may hold someone's answers."""
    if existing := [path for path in (sheet, key_file(sheet)) if path.exists()]:
        raise InputError(f"{existing[0]} exists; give another name for the sheet")
    stop_ids, random = function_word_ids(statistics), np.random.default_rng(seed)
    examples = balanced_examples(statistics, documents, 200 * size, seed, stop_ids)
    half = len(examples.labels) // 2
    if half < size // 2:
        raise InputError(f"the input has only {half} usable sentences; give more text, or a smaller --sheet-size")
    pairs = random.permutation(half)[: size // 2]
    examples = examples.take(random.permutation(np.append(pairs, pairs + half)))
    corpus = examples.sentences
    hidden = (np.isin(corpus.ids, stop_ids) | (statistics.vocabulary.kinds[corpus.ids] == STOP)).tolist()[::-1]
    lines = [" ".join(_DASH if hidden.pop() else word for word in words) for words in statistics.spell(corpus)]
    guesses = (model.log_odds(describe(statistics.read_ids(corpus))) > 0).tolist() if model else None
    with sheet.open("w", encoding="utf-8-sig", newline="") as file:
        safe = [f"'{line}" if line[0] in "=+-@" else line for line in lines]
        csv.writer(file).writerows(
            [("id", "text", "answer"), *((number, line, "") for number, line in enumerate(safe, 1))]
        )
    key_file(sheet).write_text(json.dumps({"real": examples.labels.tolist(), "classifier": guesses}))


def mark_sheet(sheet: Path, key: Path | None, settings: InputSettings) -> Marks:
    try:
        truth = json.loads((key or key_file(sheet)).read_bytes())
        real, guesses = truth["real"], truth["classifier"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"cannot read the key {key or key_file(sheet)} ({error}); name it with --key") from error
    given = {}
    for row in read(sheet, replace(settings, text_field="text", id_field="id")):
        answer, number = str(row.field("answer") or "").strip().lower(), str(row.id)
        if (
            row.error
            or not number.isdigit()
            or not 1 <= int(number) <= len(real)
            or (answer and answer not in _ANSWERS)
        ):
            raise InputError(f"{row.place} is not a row of this sheet with the answer real or fake; mend it")
        if answer:
            given[int(number) - 1] = _ANSWERS[answer]
    if not given:
        raise InputError(f"{sheet} has no answers; write real or fake in its answer column")
    person = round(float(np.mean([real[row] == answer for row, answer in given.items()])), 4)
    machine = round(float(np.mean([real[row] == guesses[row] for row in given])), 4) if guesses else None
    return Marks(len(given), len(real) - len(given), person, machine)

"""Every setting and its default. TOML files and `--set section.key=value` change them."""

import codecs
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar

from cohspark.errors import SettingsError

FILE_FORMATS = {
    "text": (".txt", ".text", ".md", ".markdown", ".rst"),
    "jsonl": (".jsonl", ".ndjson"),
    "json": (".json",),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "tsv-unquoted": (),
    "transcript": (".vtt", ".srt"),
    "parquet": (".parquet", ".pq"),
}
"""Each format that the reader knows, with the suffixes that stand for it."""
SAMPLE_WORDS = {"boundaries": 8_000_000, "sentences": 10_000_000, "order": 1_500_000}
"""About how much text training or measuring each model holds. Of a larger input, it takes a sample."""


def _number(default: float, low: float, high: float = float("inf")) -> Any:
    return field(default=default, metadata={"range": (low, high)})


class _Section:
    """Checks the type and the range of each field."""

    def __post_init__(self) -> None:
        section = type(self).__name__.removesuffix("Settings").lower()
        for spec in fields(self):  # type: ignore[arg-type]
            name = f"{section}.{spec.name}"
            value = getattr(self, spec.name)
            kind = type(spec.default)
            if kind is tuple and isinstance(value, list | str):
                value = (value,) if isinstance(value, str) else tuple(value)
            elif type(value) in (int, float) and (kind is float or (kind is int and value % 1 == 0)):
                value = kind(value)
            if type(value) is not kind:
                raise SettingsError(f"{name} is {value!r}; give a value like its default, {spec.default!r}")
            if "range" in spec.metadata and not spec.metadata["range"][0] <= value <= spec.metadata["range"][1]:
                raise SettingsError("{} is {}; give a value from {} to {}".format(name, value, *spec.metadata["range"]))
            object.__setattr__(self, spec.name, value)


@dataclass(frozen=True)
class InputSettings(_Section):
    """How files become documents."""

    SELECTING: ClassVar = ("exclude", "max_reject_share", "max_bad_files")
    """The settings that do not change what a given file yields."""

    text_field: str = "text"
    id_field: str = "id"
    lines: bool = False
    encoding: str = "utf-8"
    file_format: str = ""
    exclude: tuple[str, ...] = ()
    pretokenized: bool = False
    max_document_bytes: int = _number(20_000_000, 1, 500_000_000)
    max_sentence_words: int = _number(10_000, 200)
    max_reject_share: float = _number(0.01, 0, 1)
    max_bad_files: int = _number(0, 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.file_format and self.file_format not in FILE_FORMATS:
            raise SettingsError(f"unknown input format {self.file_format!r}; choose from {', '.join(FILE_FORMATS)}")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise SettingsError(f"unknown encoding {self.encoding!r}; try utf-8, utf-16 or cp1252") from None
        object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name.removesuffix("-sig"))


@dataclass(frozen=True)
class HoldoutSettings(_Section):
    """The slice of documents that is kept uncounted, to train the learned parts."""

    fraction: float = _number(0.05, 0, 0.5)
    max_words: int = _number(1_500_000, 0)


@dataclass(frozen=True)
class SampleSettings(_Section):
    """Build from a part of the corpus. With 0 words, all of it is used."""

    words: int = _number(0, 0)
    seed: int = _number(0, 0, 2**63 - 1)


@dataclass(frozen=True)
class VocabularySettings(_Section):
    max_words: int = _number(8_000_000, 1, 2**27)
    file: str = ""
    stop_words: int = _number(50, 0)
    stop_list: str = ""


@dataclass(frozen=True)
class PairsSettings(_Section):
    min_word_count: int = _number(5, 1)
    min_count: int = _number(1, 1)
    max_rows: int = _number(200_000_000, 1)


@dataclass(frozen=True)
class TrigramsSettings(_Section):
    min_bigram_count: int = _number(1, 1)
    min_count: int = _number(1, 1)
    max_rows: int = _number(100_000_000, 1, 2**31 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_bigram_count > self.min_count:
            raise SettingsError(
                "trigrams.min_bigram_count is above trigrams.min_count, which would leave trigrams without their"
                " context; raise trigrams.min_count"
            )


@dataclass(frozen=True)
class TriggersSettings(_Section):
    window: int = _number(500, 1)
    pairs: int = _number(60_000, 1)
    vocabulary: int = _number(20_000, 1, 2**16 - 1)
    min_documents: int = _number(3, 1)
    sample_words: int = _number(64_000_000, 1, 2**30)


@dataclass(frozen=True)
class VectorsSettings(_Section):
    dimensions: int = _number(128, 2, 1024)
    min_count: int = _number(10, 1)
    words: int = _number(100_000, 1)
    contexts: int = _number(8_000, 1, 30_000)


@dataclass(frozen=True)
class TasksSettings(_Section):
    """The size of one Spark task. These change memory and speed, never the rows of a table."""

    split_bytes: int = _number(40_000_000, 1)
    words: int = _number(7_000_000, 1, 2**28)
    pair_rows: int = _number(12_000_000, 1)


@dataclass(frozen=True)
class RetentionSettings(_Section):
    """How many published versions stay. With 0, all do."""

    keep: int = _number(0, 0)
    grace_hours: float = _number(24.0, 0)

    @property
    def grace_seconds(self) -> float:
        return 3600 * self.grace_hours


@dataclass(frozen=True)
class Settings:
    input: InputSettings = InputSettings()
    holdout: HoldoutSettings = HoldoutSettings()
    sample: SampleSettings = SampleSettings()
    vocabulary: VocabularySettings = VocabularySettings()
    pairs: PairsSettings = PairsSettings()
    trigrams: TrigramsSettings = TrigramsSettings()
    triggers: TriggersSettings = TriggersSettings()
    vectors: VectorsSettings = VectorsSettings()
    tasks: TasksSettings = TasksSettings()
    retention: RetentionSettings = RetentionSettings()

    @classmethod
    def load(cls, file: str | Path | None = None, assignments: Iterable[str] = ()) -> "Settings":
        """The defaults, changed by a TOML file and then by `section.key=value` assignments."""
        changes = _read_toml(Path(file)) if file else {}
        for assignment in assignments:
            name, equals, text = assignment.partition("=")
            if not equals:
                raise SettingsError(f"--set {assignment} has no value; write it as section.key=value")
            changes[name.strip()] = _parse_value(name.strip(), text.strip())
        return cls().change(changes)

    def change(self, changes: Mapping[str, Any]) -> "Settings":
        """A copy with new values, given as `{"pairs.min_count": 2}`."""
        sections: dict[str, dict[str, Any]] = {}
        for name, value in changes.items():
            _default(name)
            section, _, key = name.partition(".")
            sections.setdefault(section, {})[key] = value
        return replace(self, **{name: replace(getattr(self, name), **values) for name, values in sections.items()})


def _default(name: str) -> Any:
    known = {f"{part.name}.{spec.name}": spec.default for part in fields(Settings) for spec in fields(part.default)}  # type: ignore[arg-type]
    if name not in known:
        from difflib import get_close_matches

        nearest = get_close_matches(name, known, n=3, cutoff=0)
        raise SettingsError(f"unknown setting {name}; the nearest are {', '.join(nearest)}")
    return known[name]


def _parse_value(name: str, text: str) -> Any:
    try:
        value = tomllib.loads(f"value = {'0' * text.startswith('.')}{text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
    return text if isinstance(_default(name), str) and not isinstance(value, str) else value


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        sections = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"cannot read the settings in {file}: {error}; give a TOML file in UTF-8") from error
    flat: dict[str, Any] = {}
    for section, values in sections.items():
        flat |= {f"{section}.{k}": v for k, v in values.items()} if isinstance(values, dict) else {section: values}
    return flat

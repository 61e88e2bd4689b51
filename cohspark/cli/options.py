"""Options that several commands share."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from cohspark.cli.terminal import announce_compiling, counted, say
from cohspark.segment.methods import METHODS
from cohspark.settings import FILE_FORMATS, SAMPLE_WORDS, InputSettings

if TYPE_CHECKING:
    from cohspark.api import Scorer
    from cohspark.text.documents import Document

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


@dataclass(frozen=True)
class Input:
    """The INPUT arguments, and those reading options that were given."""

    names: tuple[str, ...]
    options: dict[str, Any]

    @property
    def settings(self) -> InputSettings:
        return InputSettings(**self.options)

    @contextmanager
    def documents(self, columns: Collection[str] | None = ()) -> Iterator[Iterator["Document"]]:
        """The records. Once the block has dealt with them all, too many bad ones fail the command."""
        from cohspark.text.reader import Tally, read

        announce_compiling()
        tally = Tally(self.settings)
        yield counted(read(self.names, self.settings, columns=columns, tally=tally))
        for reason in tally.bad_files:
            say(f"left out: {reason}")
        tally.check()
        if tally.rejects:
            say(f"{tally.rejects:,} of {tally.records:,} records could not be used; the first is {tally.first_reject}")

    def records(self) -> Iterator["Document"]:
        """Whole records, which need not have text."""
        from cohspark.text.reader import read

        announce_compiling()
        return counted(read(self.names, self.settings, columns=None))


def reads_input(function: Callable[..., Any], *, required: bool = True) -> Callable[..., Any]:
    """Adds INPUT and the reading options, and passes them on as `source`."""

    @wraps(function)
    def gathered(inputs: tuple[str, ...], **options: Any) -> Any:
        given = {spec.name: options.pop(spec.name, None) for spec in fields(InputSettings)}
        return function(
            source=Input(inputs, {name: value for name, value in given.items() if value not in (None, ())}), **options
        )

    usual = InputSettings()
    return together(
        click.argument(
            "inputs", nargs=-1, required=required, metavar="INPUT...", type=click.Path(allow_dash=True, readable=False)
        ),
        click.option("--lines", is_flag=True, default=None, help="Each line of a text file is a document."),
        click.option(
            "--text-field", metavar="NAME", help=f"The field or column with the text.  [default: {usual.text_field}]"
        ),
        click.option(
            "--id-field", metavar="NAME", help=f"The field or column with the id.  [default: {usual.id_field}]"
        ),
        click.option("--encoding", metavar="NAME", help=f"Such as cp1252 or utf-16.  [default: {usual.encoding}]"),
        click.option(
            "--input-format",
            "file_format",
            type=click.Choice(list(FILE_FORMATS)),
            help="Instead of what the suffix says.",
        ),
        click.option("--exclude", multiple=True, metavar="GLOB", help="Leave out matching files and folders."),
        click.option(
            "--pretokenized", is_flag=True, default=None, help="A line is a sentence, and tokens are verbatim."
        ),
        click.option(
            "--max-reject-share",
            type=float,
            help=f"Fail above this share of bad records.  [default: {usual.max_reject_share}]",
        ),
        click.option(
            "--max-bad-files",
            type=int,
            help=f"Leave out up to this many unreadable files.  [default: {usual.max_bad_files}]",
        ),
        click.option(
            "--max-document-bytes", type=int, help=f"Refuse a longer document.  [default: {usual.max_document_bytes}]"
        ),
    )(gathered)


def stats_option(*, required: bool) -> Decorator:
    return click.option(
        "--stats",
        required=required,
        metavar="STATS",
        type=click.Path(readable=False),
        help="A statistics folder, or one version in it.",
    )


def output_format(*others: str) -> Decorator:
    return click.option(
        "--format",
        "form",
        type=click.Choice(["text", "jsonl", *others]),
        default="text",
        help="How to print the results.",
    )


def sample_option(model: str) -> Decorator:
    return click.option(
        "--sample-words",
        type=click.IntRange(0),
        default=SAMPLE_WORDS[model],
        metavar="N",
        help="Of a larger input, take a random sample of about this size. With 0, take all.",
    )


def names_list(_context: click.Context, _option: click.Parameter, value: str | None) -> list[str] | None:
    return None if value is None else [name.strip() for name in value.split(",") if name.strip()]


model_option = click.option(
    "--model", metavar="DIR", type=click.Path(readable=False), help="A folder of models that `train` wrote."
)
parser_option = click.option(
    "--parser", type=click.Choice(["builtin", "spacy"]), default="builtin", help="The source of syntactic roles."
)
seed_option = click.option("--seed", type=click.IntRange(0), default=0, help="For whatever is drawn at random.")
limit_options = together(
    click.option("--segments", type=int, metavar="K", help="Make exactly this many segments."),
    click.option("--min-words", type=int, metavar="N", help="No segment is shorter."),
    click.option("--max-words", type=int, metavar="N", help="No segment is longer."),
)
method_option = click.option("--method", type=click.Choice(METHODS), default="auto", help="How to find the boundaries.")
spark_options = together(
    click.option(
        "--master", metavar="URL", help="A Spark master, or sc:// for Spark Connect.  [default: local, on all cores]"
    ),
    click.option(
        "--spark-properties",
        metavar="FILE",
        type=click.Path(exists=True, dir_okay=False),
        help="Spark properties for a session started here.",
    ),
    click.option("--config", metavar="FILE", type=click.Path(dir_okay=False), help="Settings in TOML."),
    click.option(
        "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="One setting, such as holdout.fraction=0."
    ),
)


def open_scorer(source: Input, stats: str | None, model: str | None = None, parser: str = "builtin") -> "Scorer":
    from cohspark.api import Scorer

    return Scorer(stats, model=model, parser=parser, pretokenized=source.settings.pretokenized)

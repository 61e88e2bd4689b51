from typing import Any

import click

from cohspark.cli import options, terminal
from cohspark.results import cell

_out = click.option("--out", required=True, metavar="DIR", help="The folder for the model, to give as --model.")


@click.group("train")
def command() -> None:
    """Refit a learned model on your own data."""


def _show(summary: dict[str, Any]) -> None:
    rules = summary.pop("rules", ())
    for name, value in summary.items():
        terminal.show(f"{name}: {cell(value)}")
    for rule in rules:
        terminal.show(f"  {rule}")


@command.command()
@options.reads_input
@options.stats_option(required=False)
@_out
@options.sample_option("boundaries")
def boundaries(source: options.Input, stats: str | None, out: str, sample_words: int) -> None:
    """From records with `masses` or `paragraph_masses`, or texts with headings."""
    from cohspark.training import train_boundaries

    _show(train_boundaries(options.open_scorer(source, stats), source.records(), out, sample_words=sample_words))


@command.command()
@options.reads_input
@options.stats_option(required=True)
@_out
@click.option(
    "--learner",
    type=click.Choice(["boosting", "adaboost", "tree"]),
    default="boosting",
    help="A tree prints its rules.",
)
@click.option("--label-field", default="label", metavar="NAME", help="1 for coherent and 0 for not.")
@options.sample_option("sentences")
def sentences(source: options.Input, stats: str, out: str, **choices: Any) -> None:
    """From labelled texts, or from good text alone, against samples."""
    from cohspark.training import train_sentences

    _show(train_sentences(options.open_scorer(source, stats), source.records(), out, **choices))


@command.command()
@options.reads_input
@options.stats_option(required=True)
@_out
@options.parser_option
@options.sample_option("order")
def order(source: options.Input, stats: str, out: str, parser: str, sample_words: int) -> None:
    """From documents in their right order, or records with a `better` and a `worse` text."""
    from cohspark.training import train_order

    scorer = options.open_scorer(source, stats, None, parser)
    _show(train_order(scorer, source.records(), out, sample_words=sample_words))

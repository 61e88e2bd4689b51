import math
from typing import TYPE_CHECKING

import click

from cohspark.cli import options, terminal

if TYPE_CHECKING:
    from cohspark.stats.statistics import Statistics

_MEASURES = ("q", "smoothed_q", "pmi", "npmi", "llr", "chi_square")
_WHY_NO_PAIRS = {"stop": "is a stop word", "rare": "is too rare for the pair table", "unknown": "is not in the corpus"}
_limit = click.option("-n", "--limit", type=click.IntRange(1), default=20, help="How many to show.")


@click.group("query")
@click.argument("stats", type=click.Path(readable=False))
@click.pass_context
def command(context: click.Context, stats: str) -> None:
    """Look up pairs, neighbours and triggers."""
    context.obj = stats


def _open(stats: str, *words: str | None) -> "Statistics":
    from cohspark.stats.statistics import Statistics

    terminal.announce_compiling()
    statistics = Statistics(stats)
    for word in filter(None, words):
        if why := _WHY_NO_PAIRS.get(statistics.kind(word)):
            terminal.say(f"{word!r} {why}")
    return statistics


@command.command()
@click.argument("first")
@click.argument("second")
@options.output_format()
@click.pass_obj
def pair(stats: str, first: str, second: str, form: str) -> None:
    """Every measure of association between two words."""
    statistics = _open(stats, first, second)
    values = {name: statistics.association(first, second, name) for name in ("count", *_MEASURES)}
    record = {"a": first, "b": second} | {
        name: value if math.isfinite(value) else None for name, value in values.items()
    }
    record["count"] = None if record["count"] is None else int(values["count"])
    terminal.show_json(record) if form == "jsonl" else terminal.show_table([record])


@command.command()
@click.argument("word")
@click.option("--measure", type=click.Choice([*_MEASURES, "count"]), default="llr", help="What to rank by.")
@_limit
@options.output_format()
@click.pass_obj
def neighbours(stats: str, word: str, measure: str, limit: int, form: str) -> None:
    """The words most associated with this one."""
    terminal.show_records(_open(stats, word).neighbours(word, limit=limit, measure=measure), form)


@command.command()
@click.argument("word", required=False)
@click.option("--self/--no-self", "with_self", default=True, help="Whether to show words that trigger themselves.")
@_limit
@options.output_format()
@click.pass_obj
def triggers(stats: str, word: str | None, with_self: bool, limit: int, form: str) -> None:
    """What this word triggers, or the strongest pairs of all, with their boosts."""
    terminal.show_records(_open(stats, word).triggers(word, limit=limit, with_self=with_self), form)

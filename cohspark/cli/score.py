from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from cohspark.cli import options
from cohspark.cli.terminal import excerpt, plain, say, show, show_records, show_table
from cohspark.coherence.measures import MEASURES
from cohspark.results import cell

if TYPE_CHECKING:
    from cohspark.coherence.result import Score

_COLUMNS = {
    "score": "score",
    "sentences": "sentence_coherence",
    "order": "order_coherence",
    "perplexity": "perplexity",
    "triggers": "trigger_perplexity",
}


@click.command("score")
@options.reads_input
@options.stats_option(required=True)
@click.option("--sentences", is_flag=True, help="Also score each sentence, with its weakest word pairs.")
@click.option(
    "--scores",
    metavar="NAMES",
    callback=options.names_list,
    help=f"Some of {','.join(MEASURES)}.  [default: all but triggers]",
)
@click.option(
    "--leave-out/--as-counted", default=True, help="Whether a counted document is scored without its own counts."
)
@options.model_option
@options.parser_option
@options.output_format()
def command(source: options.Input, stats: str, model: str | None, parser: str, form: str, **choices: Any) -> None:
    """Say how well each document holds together."""
    from cohspark.api import stream

    judge = options.open_scorer(source, stats, model, parser).judge(**choices)
    columns = ["id", "words", *(column for name, column in _COLUMNS.items() if name in judge.measures), "unknown_share"]
    with source.documents() as documents:
        results = stream(judge, documents)
        if form == "jsonl":
            show_records(results, form)
        elif choices["sentences"]:
            for result in results:
                show_table(_with_reasons([result]), columns)
                _show_sentences(result)
        else:
            show_table(_with_reasons(results), columns)


def _with_reasons(results: Iterable["Score"]) -> Iterator[dict[str, Any]]:
    """The records. Each reason for a missing score is said once."""
    said = set()
    for result in results:
        for message in (*(f"no {name} where {reason}" for name, reason in result.reasons.items()), result.note):
            if message and message not in said:
                said.add(message)
                say(message)
        yield result.to_dict()


def _show_sentences(result: "Score") -> None:
    show("  coherence   join  sentence")
    for sentence in result.sentences or ():
        show(f"  {cell(sentence.coherence):>9}  {cell(sentence.join):>5}  {excerpt(sentence.text)}")
        if sentence.coherence is not None and sentence.coherence < 0.5:
            pairs = ", ".join(f"{pair.first} + {pair.second} (Q {pair.q:.2f})" for pair in sentence.weakest_pairs)
            show(f"{'':20}weakest: {plain(pairs)}")
    show()

from typing import TYPE_CHECKING, Any

import click

from cohspark.cli import options, terminal

if TYPE_CHECKING:
    from cohspark.text.documents import Document


@click.command("tokenize")
@options.reads_input
@options.stats_option(required=False)
@options.output_format()
def command(source: options.Input, stats: str | None, form: str) -> None:
    """Print a sentence a line, with the tokens as the model sees them."""
    import sys

    from cohspark.api import stream

    scorer = options.open_scorer(source, stats)

    def records(batch: list["Document"]) -> list[dict[str, Any]]:
        tokens = scorer.batch(batch).tokens
        return [
            {"id": document.name, "error": document.error} if document.error else
            {"id": document.name, "tokens": tokens.sentences(index), "spans": tokens.sentence_spans(index)}
            for index, document in enumerate(batch)
        ]  # fmt: skip

    with source.documents() as documents:
        if form == "jsonl":
            for record in stream(records, documents):
                terminal.show_json(record)
        else:
            sys.stdout.buffer.writelines(stream(lambda batch: [scorer.batch(batch).tokens.as_lines()], documents))

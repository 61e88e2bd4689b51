from typing import TYPE_CHECKING, Any

import click

from cohspark.cli import options
from cohspark.cli.terminal import excerpt, plain, show, show_json

if TYPE_CHECKING:
    from cohspark.text.documents import Document


@click.command("chains")
@options.reads_input
@options.stats_option(required=False)
@click.option("--min-words", type=click.IntRange(1), default=3, help="Leave out shorter chains.")
@options.output_format()
def command(source: options.Input, stats: str | None, min_words: int, form: str) -> None:
    """List each document's lexical chains. Without statistics, they link by identity only."""
    from cohspark.api import stream
    from cohspark.results import as_record
    from cohspark.segment.chains import find_chains

    scorer = options.open_scorer(source, stats)

    def work(batch: list["Document"]) -> list[tuple["Document", Any]]:
        return list(zip(batch, find_chains(scorer.batch(batch), min_words), strict=True))

    with source.documents() as documents:
        for document, chains in stream(work, documents):
            if form == "jsonl":
                show_json(
                    {"id": document.name, "chains": list(map(as_record, chains))}
                    | ({"error": document.error} if document.error else {})
                )
                continue
            show(f"{plain(document.name)}: {plain(document.error or f'{len(chains)} chains')}")
            for chain in chains:
                words = dict.fromkeys(each.word.lower() for each in chain.words)
                span = f"{chain.words[0].sentence + 1}-{chain.words[-1].sentence + 1}"
                show(f"  {len(chain.words):>4} words, sentences {span:<9} {excerpt(', '.join(words), 80)}")

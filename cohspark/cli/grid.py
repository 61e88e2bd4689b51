import click

from cohspark.cli import options
from cohspark.cli.terminal import plain, show, show_json


@click.command("grid")
@options.reads_input
@click.option("--coreference/--no-coreference", default=True, help="Link names, stems and pronouns.")
@click.option("--syntax/--no-syntax", default=True, help="Tell S, O and X apart.")
@click.option("--salience/--no-salience", default=True, help="Count the transitions of repeated entities apart.")
@options.parser_option
@options.output_format()
def command(source: options.Input, parser: str, form: str, coreference: bool, syntax: bool, salience: bool) -> None:
    """Print each document's entity grid: a line for each entity, and a column for each sentence."""
    from cohspark.api import stream
    from cohspark.coherence.entities.grid import GridOptions
    from cohspark.coherence.entities.table import entity_grids

    scorer = options.open_scorer(source, None, None, parser)
    switches = GridOptions(coreference, syntax, salience)
    with source.documents() as documents:
        for grid in stream(lambda batch: entity_grids(scorer.batch(batch), switches, parser), documents):
            if form == "jsonl":
                show_json(grid.to_dict())
                continue
            show(
                plain(f"{grid.id}: {grid.error or f'entity graph {grid.entity_graph:.2f}'}")
                + (f" ({grid.note})" if grid.note else "")
            )
            for line in str(grid).splitlines():
                show(f"  {plain(line)}")

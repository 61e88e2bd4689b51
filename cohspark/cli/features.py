import click

from cohspark.cli import options, terminal


@click.command("features")
@options.reads_input
@options.stats_option(required=True)
@options.model_option
@click.option("--out", metavar="FILE.parquet", help="Write Parquet instead of printing JSON Lines.")
def command(source: options.Input, stats: str, model: str | None, out: str | None) -> None:
    """Give the coherence features of every sentence, a row each."""
    import pyarrow.parquet as pq

    from cohspark.api import stream
    from cohspark.cli.output_file import output_file

    scorer = options.open_scorer(source, stats, model)
    with source.documents() as documents:
        tables = stream(
            lambda batch: [scorer.features(batch)], (document for document in documents if not document.error)
        )
        if out is None:
            for record in (record for table in tables for record in table.to_pylist()):
                terminal.show_json(record)
            return
        with output_file(out) as file, pq.ParquetWriter(file, scorer.features([]).schema, compression="zstd") as writer:
            for table in tables:
                writer.write_table(table)

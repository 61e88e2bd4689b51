from typing import Any

import click

from cohspark.cli import options, terminal
from cohspark.coherence.measures import MEASURES


@click.command("score-archive")
@options.reads_input
@options.stats_option(required=True)
@click.option("--out", required=True, metavar="DIR", help="A new folder, or that of an interrupted run.")
@click.option(
    "--scores",
    metavar="NAMES",
    callback=options.names_list,
    help=f"Some of segments,{','.join(MEASURES)}.  [default: all but triggers]",
)
@click.option("--carry", metavar="COLUMNS", callback=options.names_list, help="Input columns to copy to the output.")
@click.option("--group-by", metavar="FIELD", help="Rank within the records that share this field.")
@options.method_option
@options.limit_options
@options.model_option
@options.parser_option
@options.spark_options
def command(
    source: options.Input,
    stats: str,
    out: str,
    carry: list[str] | None,
    master: str | None,
    spark_properties: str | None,
    config: str | None,
    assignments: tuple[str, ...],
    **choices: Any,
) -> None:
    """Segment, score and rank an archive on Spark."""
    from cohspark.cli.jobs import job_options
    from cohspark.spark.archive.job import score_archive

    arguments = job_options(source, config, assignments, master, spark_properties, {})
    summary = score_archive(source.names, stats, out, carry=carry or (), **choices, **arguments)
    terminal.show(
        f"{summary['records']:,} records, {summary['errors']:,} with an error, in {terminal.plain(summary['scores'])}"
    )

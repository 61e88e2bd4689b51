from typing import Any

import click

from cohspark.cli import options
from cohspark.spark.build.parts import NEEDS


@click.command("build")
@options.reads_input
@click.option("--out", required=True, metavar="STATS", help="The statistics folder, which gets a new version.")
@click.option("--only", metavar="PARTS", callback=options.names_list, help=f"Some of {','.join(NEEDS)}.")
@click.option("--sample-words", type=int, metavar="N", help="Build from a seeded sample of at most this many words.")
@click.option(
    "--keep", type=click.IntRange(1), metavar="N", help="Remove all but the newest N versions, after a grace period."
)
@options.spark_options
def command(
    source: options.Input, out: str, only: list[str] | None, sample_words: int | None, keep: int | None, **spark: Any
) -> None:
    """Count a corpus on Spark, and train the models."""
    from cohspark.cli.info import show_summary
    from cohspark.cli.jobs import job_options
    from cohspark.spark.build.job import build
    from cohspark.store.versions import Version

    arguments = job_options(source, changes={"sample.words": sample_words, "retention.keep": keep}, **spark)
    show_summary(Version.open(build(source.names, out, only=only, **arguments)))

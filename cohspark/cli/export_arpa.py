import sys

import click


@click.command("export-arpa")
@click.argument("stats", type=click.Path(readable=False))
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
def command(stats: str, file: str) -> None:
    """Write the trigram model for KenLM, Kaldi and CTC decoders.

    FILE is compressed if it ends in .gz, and is standard output if it is a dash.
    """
    import gzip

    from cohspark.cli.output_file import output_file
    from cohspark.stats.ngrams.arpa import arpa_chunks
    from cohspark.store.versions import Version

    version = Version.open(stats)
    version.files("trigrams")
    if file == "-":
        sys.stdout.buffer.writelines(arpa_chunks(version))
        return
    with output_file(file) as stream:
        stream.writelines(gzip.compress(chunk, 1) if file.endswith(".gz") else chunk for chunk in arpa_chunks(version))

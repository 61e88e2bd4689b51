import click

from cohspark.cli import options, terminal


@click.command("sample")
@click.argument("stats", type=click.Path(readable=False))
@click.option("-n", "--count", type=click.IntRange(0), default=10, help="How many sentences.")
@options.seed_option
@options.output_format()
def command(stats: str, count: int, seed: int, form: str) -> None:
    """Draw sentences from the trigram model."""
    from cohspark.stats.statistics import Statistics

    terminal.announce_compiling()
    for number, sentence in enumerate(Statistics(stats).sample(count, seed=seed)):
        terminal.show_json({"id": number, "text": sentence}) if form == "jsonl" else terminal.show(sentence)

import click

from cohspark.cli import options, terminal


@click.command("rank")
@options.reads_input
@options.stats_option(required=True)
@click.option("--group-by", metavar="FIELD", help="Rank within the records that share this field.")
@options.model_option
@options.parser_option
@options.output_format()
def command(source: options.Input, stats: str, group_by: str | None, model: str | None, parser: str, form: str) -> None:
    """Order candidate texts, most coherent first."""
    from cohspark.coherence.ranking import group_key

    scorer = options.open_scorer(source, stats, model, parser)
    with source.documents([group_by] if group_by else ()) as documents:
        ranked = scorer.rank(documents, group_by=group_by)
        if form == "jsonl":
            terminal.show_records(ranked, form)
        else:
            ranked.sort(key=lambda row: (group_key(row.group), row.rank is None, row.rank))
            terminal.show_table((row.to_dict() for row in ranked), [*["group"] * bool(group_by), "rank", "score", "id"])

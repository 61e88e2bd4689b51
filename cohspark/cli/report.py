from functools import partial
from itertools import islice
from typing import Any

import click

from cohspark.cli import options, terminal


@click.command("report")
@partial(options.reads_input, required=False)
@options.stats_option(required=False)
@click.option("--out", required=True, metavar="FILE.html", type=click.Path(dir_okay=False), help="The page to write.")
@click.option("--max-documents", type=click.IntRange(1), default=20, help="How many documents one page shows.")
@options.method_option
@options.limit_options
@options.model_option
@options.parser_option
def command(
    source: options.Input,
    stats: str | None,
    out: str,
    max_documents: int,
    model: str | None,
    parser: str,
    **choices: Any,
) -> None:
    """Write one self-contained HTML page.

    INPUT is documents, the output folder of score-archive, or a statistics folder.
    """
    from cohspark.cli.output_file import output_file
    from cohspark.files import Location
    from cohspark.report import page
    from cohspark.report.archive import ArchivePlots
    from cohspark.report.document import DocumentPlots
    from cohspark.stats.statistics import Statistics
    from cohspark.store.versions import MANIFEST, version_folders

    name = source.names[0] if source.names else stats
    if name is None or not out.lower().endswith((".html", ".htm")):
        raise click.UsageError("give INPUT or --stats, and an --out that ends in .html")
    folder = Location.parse(name) if len(source.names) <= 1 and Location.parse(name).is_folder() else None
    if folder and (folder / "_run.json").exists():
        body = list(page.archive_section(ArchivePlots(name)))
    elif not source.names or (folder and ((folder / MANIFEST).exists() or version_folders(folder))):
        body = list(page.statistics_section(Statistics(name)))
    else:
        scorer, body = options.open_scorer(source, stats, model, parser), []
        with source.documents(["masses"]) as documents:
            usable = (document for document in documents if not document.error)
            for document in islice(usable, max_documents):
                body += page.document_section(DocumentPlots(scorer, document, **choices))
            if next(usable, None):
                terminal.say(f"the page has the first {max_documents} documents only; raise --max-documents for more")
    with output_file(out) as file:
        file.write(page.page(f"cohspark: {Location.parse(name).name}", body).encode(errors="replace"))
    terminal.say(f"wrote {out}")

from typing import TYPE_CHECKING

import click

from cohspark.cli import options
from cohspark.cli.terminal import plain, say, show, show_json, show_table

if TYPE_CHECKING:
    from cohspark.store.versions import Version


def show_summary(version: "Version") -> None:
    manifest = version.manifest
    show(
        f"{plain(version.location)}  (format {manifest['format_version']}{', pretokenized' * manifest['pretokenized']})"
    )
    show("Counted {words:,} words in {sentences:,} sentences and {documents:,} documents.".format(**manifest))
    show(
        "Held out {held_out_words:,} words. Input files: {input_files:,}. Rejected records: {rejects:,}.".format(
            **manifest
        )
    )
    show_table(
        {"table": name, "rows": version.rows(name), "bytes": sum(entry["bytes"] for entry in files)}
        for name, files in sorted(version.tables.items())
        if name != "models"
    )
    models = [entry["path"].removeprefix("models/").removesuffix(".json") for entry in version.tables.get("models", ())]
    show(f"Models: {', '.join(sorted(models)) or 'none'}.")


@click.command("info")
@click.argument("stats", type=click.Path(readable=False))
@click.option("--verify", is_flag=True, help="Read every file and check its checksum.")
@options.output_format()
def command(stats: str, verify: bool, form: str) -> None:
    """Show what a statistics folder holds."""
    from cohspark.store.versions import Version

    version = Version.open(stats)
    if verify:
        version.verify()
        say(f"all {len(version.manifest['files']):,} files match their checksums")
    if form == "jsonl":
        show_json({"path": str(version.location), "version": version.location.name, **version.manifest})
        return
    show_summary(version)
    for note in version.manifest["notes"]:
        show(f"Note: {plain(note)}.")

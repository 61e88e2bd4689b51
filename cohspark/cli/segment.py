from typing import TYPE_CHECKING, Any

import click

from cohspark.cli import options
from cohspark.cli.terminal import excerpt, plain, say, show, show_json

if TYPE_CHECKING:
    from cohspark.segment.result import Segmentation


@click.command("segment")
@options.reads_input
@options.stats_option(required=False)
@options.method_option
@options.limit_options
@options.model_option
@click.option(
    "--tiling-score",
    type=click.Choice(["block", "product", "vocabulary", "chains"]),
    help="TextTiling's score.  [default: block]",
)
@click.option("--tiling-cutoff", type=click.Choice(["high", "low"]), help="Low gives more boundaries.  [default: high]")
@click.option("--tiling-width", type=int, help="Words in a pseudo-sentence.  [default: 20]")
@click.option("--tiling-block", type=int, help="Pseudo-sentences in a block.  [default: 10]")
@click.option("--tiling-smoothing", type=int, help="Neighbours to average with, on each side.  [default: 1]")
@click.option("--tiling-spacing", type=int, help="Pseudo-sentences between boundaries.  [default: 3]")
@options.output_format("chunks")
def command(source: options.Input, stats: str | None, model: str | None, form: str, **choices: Any) -> None:
    """Split documents where the topic changes.

    Works without statistics. With --format chunks, each line is one segment with its text, ready for a search index.
    """
    from cohspark.api import stream
    from cohspark.segment.texttiling import TextTiling

    given = {name: choices.pop(name) for name in list(choices) if name.startswith("tiling_")}
    tiling = {name.removeprefix("tiling_"): value for name, value in given.items() if value is not None}
    if tiling and choices["method"] != "texttiling":
        raise click.UsageError("the --tiling options need --method texttiling")
    segmenter = options.open_scorer(source, stats, model).segmenter(tiling=TextTiling(**tiling), **choices)
    said = set()
    with source.documents() as documents:
        for result in stream(segmenter, documents):
            if result.note and result.note not in said:
                said.add(result.note)
                say(result.note if "so the built-in" in result.note else f"{result.id}: {result.note}")
            {"text": _show_text, "jsonl": _show_record, "chunks": _show_chunks}[form](result)


def _show_record(result: "Segmentation") -> None:
    show_json(result.to_dict())


def _show_chunks(result: "Segmentation") -> None:
    if result.error:
        show_json({"id": result.id, "error": result.error})
    for number, (segment, text) in enumerate(zip(result.to_dict()["segments"], result.chunks, strict=True)):
        show_json({"id": result.id, "segment": number, **segment, "text": text})


def _show_text(result: "Segmentation") -> None:
    count = len(result.segments)
    show(f"{plain(result.id)}: {plain(result.error) if result.error else f'{count} segment' + 's' * (count != 1)}")
    for number, segment in enumerate(result.segments, 1):
        where = f"{segment.start}-{segment.end}" if segment.start_time is None else _clock(segment.start_time)
        sure = "" if segment.confidence is None else f", confidence {segment.confidence:.2f}"
        show(f"{number:>4}. {plain(', '.join(segment.keywords))}  [{where}, {segment.words} words{sure}]")
        show(f"      {excerpt(result.text[segment.start : min(segment.end, segment.start + 500)])}")


def _clock(seconds: float) -> str:
    return f"{int(seconds) // 3600}:{int(seconds) // 60 % 60:02d}:{int(seconds) % 60:02d}"

"""The HTML pages. Every piece of a user's text goes through `escape`, and the page allows no script and no request."""

import base64
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import Any

from cohspark.coherence.result import Score, SentenceScore
from cohspark.coherence.sentences.classifier import SentenceModel
from cohspark.report.archive import ArchivePlots
from cohspark.report.document import DocumentPlots
from cohspark.report.figures import Plot
from cohspark.report.statistics import StatisticsPlots
from cohspark.results import as_record, cell
from cohspark.segment.result import Segment
from cohspark.stats.pairs.strongest import strongest_pairs
from cohspark.stats.statistics import Statistics

_WEAK_SENTENCE, _WEAK_JOIN = 0.2, 0.2
_OPEN_UP_TO = 200_000
"""A longer text has its segments folded shut."""
_STYLE = """
body{font:16px/1.55 system-ui,sans-serif;color:#1d262d;background:#fff;max-width:60rem;margin:2rem auto;padding:0 1rem}
h1{font-size:1.6rem;margin-bottom:.3rem;overflow-wrap:anywhere} h2{font-size:1.15rem;margin:1.8rem 0 .2rem}
p{margin:.2rem 0 .5rem;color:#56636d} img{max-width:100%} .wide{overflow-x:auto}
table{border-collapse:collapse;font-size:.9rem;margin:.5rem 0} th{color:#56636d;font-weight:500}
td,th{padding:.15rem 1.1rem .15rem 0;text-align:left;border-bottom:1px solid #e3e8eb}
details{border-left:3px solid #d1571d;padding-left:.9rem;margin:.9rem 0} summary{cursor:pointer;color:#56636d}
summary b{color:#24557a} .text{white-space:pre-line;overflow-wrap:anywhere;font-family:Georgia,serif}
mark{background:#fde3cf} .why{font:12px system-ui,sans-serif;color:#a8420f}
"""


def page(title: str, body: Iterable[str]) -> str:
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<meta name="viewport" content="width=device-width">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>"
        f"<body>{''.join(body)}</body></html>\n"
    )


def _table(records: Sequence[Mapping[str, Any]]) -> str:
    head = "".join(f"<th>{escape(name.replace('_', ' '))}</th>" for name in (records[0] if records else ()))
    rows = (
        "".join(f"<td>{escape(str(value) if name == 'id' else cell(value))}</td>" for name, value in record.items())
        for record in records
    )
    return (
        f'<div class="wide"><table><tr>{head}</tr>{"".join(f"<tr>{row}</tr>" for row in rows)}</table></div>'
        if records
        else "<p>None.</p>"
    )


def _figure(title: str, draw: Callable[[], Plot]) -> str:
    figure = draw()
    picture = base64.b64encode(figure._repr_png_()).decode()
    image = f'<img alt="{title}" width="{figure.get_figwidth() * 104:.0f}" src="data:image/png;base64,{picture}">'
    return f"<h2>{title}</h2><p>{escape(draw.__doc__ or '')}</p>{image}"


def document_section(plots: DocumentPlots) -> Iterator[str]:
    result, score = plots.segmentation, plots.score
    figures = {"words": len(plots.batch.tokens.words), "segments": len(result.segments), "method": result.method}
    figures |= {
        name: getattr(score, name) for name in ("score", "sentence_coherence", "order_coherence", "perplexity") if score
    }
    yield f"<h1>{escape(str(result.id))}</h1>{_table([figures])}"
    notes = [
        result.note,
        *([score.note, *(f"no {name}: {why}" for name, why in score.reasons.items())] if score else []),
    ]
    yield from (f"<p>Note: {escape(note)}.</p>" for note in notes if note)
    if len(plots.batch.tokens.words):
        yield _figure("Cohesion", plots.curves) + _figure("Term repetition", plots.repetition)
    yield "<h2>Text</h2>"
    weak = _weak_sentences(score)
    for number, segment in enumerate(result.segments, 1):
        sure = "" if segment.confidence is None else f", confidence {segment.confidence:.2f}"
        yield f"<details{' open' * (len(result.text) <= _OPEN_UP_TO)}><summary>"
        yield f"<b>{number}. {escape(', '.join(segment.keywords))}</b>"
        yield f" · {segment.words:,} words{sure}</summary>"
        yield f'<div class="text">{"".join(_marked(result.text, segment, weak)).strip()}</div></details>'
    if len(plots.batch.tokens.words):
        yield (
            _figure("Dotplot", plots.dotplot)
            + _figure("Lexical chains", plots.chains)
            + _figure("Entity grid", plots.grid)
        )


def _weak_sentences(score: Score | None) -> list[SentenceScore]:
    return [
        each
        for each in (score and score.sentences) or ()
        if _is_weak(each.coherence, _WEAK_SENTENCE) or _is_weak(each.join, _WEAK_JOIN)
    ]


def _is_weak(probability: float | None, limit: float) -> bool:
    return probability is not None and probability < limit


def _marked(text: str, segment: Segment, weak: Sequence[SentenceScore]) -> Iterator[str]:
    position = segment.start
    first, last = (bisect_left(weak, edge, key=lambda each: each.start) for edge in (segment.start, segment.end))
    for sentence in weak[first:last]:
        yield escape(text[position : sentence.start])
        if _is_weak(sentence.join, _WEAK_JOIN) and sentence.start > segment.start:
            yield f'<span class="why">[weak join, {sentence.join:.2f}: little links this to what precedes] </span>'
        position = min(sentence.end, segment.end)
        words = escape(text[sentence.start : min(sentence.end, segment.end)])
        if _is_weak(sentence.coherence, _WEAK_SENTENCE):
            pairs = ", ".join(f"{pair.first} + {pair.second}" for pair in sentence.weakest_pairs)
            reason = f"[{sentence.coherence:.2f}: seldom together are {escape(pairs)}]"
            words = f'<mark>{words}</mark><span class="why"> {reason}</span>'
        yield words
    yield escape(text[position : segment.end])


def archive_section(plots: ArchivePlots) -> Iterator[str]:
    yield f"<h1>{escape(plots.location.name)}</h1>"
    yield _table([{name: plots.summary[name] for name in ("records", "errors")}])
    yield _figure("Distributions", plots.distributions) + f"<h2>The worst documents</h2>{_table(plots.worst)}"


def statistics_section(statistics: Statistics) -> Iterator[str]:
    version = statistics.version
    totals = ("words", "sentences", "documents", "held_out_words", "rejects")
    yield f"<h1>Statistics {escape(version.location.name)}</h1>"
    yield _table([{name: version.manifest[name] for name in totals}])
    yield _table([{name: version.rows(name) for name in version.tables if name != "models"}])
    yield from (f"<p>Note: {escape(note)}.</p>" for note in version.manifest["notes"])
    if statistics.model("sentences", SentenceModel.from_json):
        plots = StatisticsPlots(statistics)
        yield _figure("Q by distance", plots.q_by_distance)
        yield _figure("Features of real and sampled sentences", plots.features)
    if statistics.has("pairs"):
        pairs = strongest_pairs(statistics.pairs, statistics.vocabulary, version.manifest["sentences"], 25)
        yield f"<h2>The strongest pairs</h2><p>By log-likelihood ratio.</p>{_table(pairs)}"
    if statistics.has("triggers"):
        triggers = [as_record(trigger) for trigger in statistics.triggers(limit=25, with_self=False)]
        yield f"<h2>The strongest triggers</h2><p>By mutual information, without self-triggers.</p>{_table(triggers)}"

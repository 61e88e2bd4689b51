from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cohspark.cli import options, rescore, terminal
from cohspark.segment.methods import METHODS

if TYPE_CHECKING:
    from cohspark.text.documents import Document


@click.group("evaluate")
def command() -> None:
    """Measure the methods, beside trivial baselines."""


def _sampled(documents: Iterable["Document"], words: int, seed: int) -> list["Document"]:
    from cohspark.text.sampling import sample_documents

    kept, left_out = sample_documents(documents, words, seed)
    if left_out:
        terminal.say(f"using a sample of {len(kept):,} of the {len(kept) + left_out:,} records; see --sample-words")
    return kept


@command.command()
@options.reads_input
@options.stats_option(required=False)
@click.option(
    "--method",
    "methods",
    multiple=True,
    type=click.Choice(METHODS),
    default=["auto"],
    help="May be given several times.",
)
@click.option("--count-given", is_flag=True, help="Tell the methods the true number of segments.")
@click.option("--tolerance", type=click.IntRange(0), default=1, help="How many sentences off a near boundary may be.")
@click.option(
    "--agree", type=click.IntRange(1), metavar="N", help="A boundary needs N of a record's `judges`.  [default: 3 in 7]"
)
@click.option(
    "--glue", type=click.IntRange(1), metavar="N", help="Test on N documents glued from excerpts of unlabelled input."
)
@options.sample_option("boundaries")
@options.limit_options
@options.model_option
@options.seed_option
@options.output_format()
def segmentation(
    source: options.Input,
    stats: str | None,
    methods: tuple[str, ...],
    count_given: bool,
    tolerance: int,
    agree: int | None,
    glue: int | None,
    sample_words: int,
    model: str | None,
    seed: int,
    form: str,
    **limits: Any,
) -> None:
    """Pk, WindowDiff, precision, recall and F1 against `masses`, `paragraph_masses`, `judges` or headings."""
    from cohspark.evaluate.segmentation import evaluate_segmentation, glued_test, with_group_opinion
    from cohspark.segment.labelled import Labelled, read_labels
    from cohspark.training import usable

    scorer, records = options.open_scorer(source, stats, model), source.records()
    segmenters = [scorer.segmenter(method, **limits) for method in methods]
    labelled: Iterable[Labelled]
    if glue:
        labelled = glued_test(_sampled(usable(records), sample_words, seed), glue, seed=seed)
    else:
        labelled = read_labels(with_group_opinion(records, agree), scorer.models.statistics)
    rows = evaluate_segmentation(segmenters, labelled, tolerance=tolerance, count_given=count_given)
    terminal.show_records(rows, form)


@command.command()
@partial(options.reads_input, required=False)
@options.stats_option(required=False)
@click.option("--max-sentences", type=click.IntRange(2), default=60_000, help="Real and sampled together.")
@click.option(
    "--sheet",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a blind CSV sheet for people instead, and its key.",
)
@click.option("--sheet-size", type=click.IntRange(2), default=50, help="The sentences on the sheet.")
@click.option(
    "--mark", type=click.Path(dir_okay=False, path_type=Path), help="Mark a sheet whose answers are `real` or `fake`."
)
@click.option("--key", type=click.Path(dir_okay=False, path_type=Path), help="Its key.  [default: beside the sheet]")
@options.sample_option("sentences")
@options.seed_option
@options.output_format()
def sentences(
    source: options.Input,
    stats: str | None,
    max_sentences: int,
    sheet: Path | None,
    sheet_size: int,
    mark: Path | None,
    key: Path | None,
    sample_words: int,
    seed: int,
    form: str,
) -> None:
    """The paper's Table 2: real against sampled sentences, by 5-fold cross-validation."""
    from cohspark.coherence.sentences.classifier import SentenceModel
    from cohspark.evaluate import shannon
    from cohspark.evaluate.sentences import evaluate_sentences

    if mark:
        return terminal.show_records([shannon.mark_sheet(mark, key, source.settings)], form)
    if not source.names or not stats:
        raise click.UsageError("give INPUT and --stats, or a sheet to --mark")
    scorer = options.open_scorer(source, stats)
    with source.documents() as documents:
        texts = _sampled(documents, sample_words, seed)
    if not sheet:
        return terminal.show_records(evaluate_sentences(scorer.statistics, texts, limit=max_sentences, seed=seed), form)
    shannon.write_sheet(
        scorer.statistics, scorer.models.get("sentences", SentenceModel.from_json), texts, sheet, sheet_size, seed
    )
    return terminal.say(f"wrote {sheet}; keep {shannon.key_file(sheet)} from whoever fills it in")


@command.command()
@options.reads_input
@options.stats_option(required=False)
@click.option("--permutations", type=click.IntRange(1), default=20, help="For each record that brings none.")
@click.option(
    "--ratings", metavar="FIELD", help="Instead, give rank correlations with the human ratings in this field."
)
@click.option("--group-by", metavar="FIELD", help="Correlate within the records that share this field.")
@options.sample_option("order")
@options.model_option
@options.parser_option
@options.seed_option
@options.output_format()
def order(
    source: options.Input,
    stats: str | None,
    ratings: str | None,
    group_by: str | None,
    sample_words: int,
    model: str | None,
    parser: str,
    form: str,
    **choices: Any,
) -> None:
    """The lecture's table: how often an original beats its permutations. A tie is wrong."""
    from cohspark.coherence.order.ranker import OrderModel
    from cohspark.evaluate.order import evaluate_order
    from cohspark.evaluate.ratings import evaluate_ratings
    from cohspark.training import usable

    scorer = options.open_scorer(source, stats, model, parser)
    records = usable(source.records())
    if ratings:
        return terminal.show_records(evaluate_ratings(scorer, records, ratings, group_by), form)
    ranker = scorer.models.get("order", OrderModel.from_json) if stats else None
    documents = _sampled(records, sample_words, choices["seed"])
    rows = evaluate_order(documents, scorer.models.statistics, ranker, parser=parser, **choices)
    return terminal.show_records(rows, form)


@command.command()
@options.reads_input
@options.stats_option(required=True)
@rescore.weight_options
@options.model_option
@options.output_format()
def nbest(
    source: options.Input,
    stats: str,
    tune: str | None,
    weights: str | None,
    save_weights: str | None,
    costs: bool | None,
    model: str | None,
    form: str,
) -> None:
    """Word error after rescoring, beside the first hypothesis and the best possible."""
    from cohspark.evaluate.nbest import evaluate_nbest

    scorer = options.open_scorer(source, stats, model)
    tuning = rescore.tuning_lists(scorer, source, tune, costs)
    rows = {"trigram alone": tuning.tune(["score", "trigram", "length"])} if tuning else {}
    fitted = rescore.chosen_weights(tuning, weights, save_weights)
    batches = scorer.nbest_batches(source.records(), costs=costs)
    terminal.show_records(evaluate_nbest(batches, {**rows, "rescored": fitted}), form)


@command.command()
@options.reads_input
@options.stats_option(required=True)
@click.option("--samples", type=click.IntRange(1), default=200_000, help="Sentences drawn to estimate the normaliser.")
@options.model_option
@options.seed_option
@options.output_format()
def perplexity(source: options.Input, stats: str, model: str | None, form: str, **choices: Any) -> None:
    """How much triggers and coherence lower the trigram's perplexity, with 95% intervals."""
    from cohspark.coherence.sentences.classifier import SentenceModel
    from cohspark.evaluate.perplexity import evaluate_perplexity

    scorer = options.open_scorer(source, stats, model)
    with source.documents() as documents:
        classifier = scorer.models.get("sentences", SentenceModel.from_json)
        terminal.show_records(evaluate_perplexity(scorer.statistics, classifier, documents, **choices), form)

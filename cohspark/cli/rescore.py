from dataclasses import replace
from typing import TYPE_CHECKING

import click

from cohspark.cli import options, terminal

if TYPE_CHECKING:
    from cohspark.api import Scorer
    from cohspark.coherence.rescoring.rescorer import Choice, ScoredLists

weight_options = options.together(
    click.option("--tune", metavar="DEV", help="Fit the weights on these lists, which have references."),
    click.option("--weights", metavar="FILE", help="Use weights that were saved."),
    click.option("--save-weights", metavar="FILE", help="Save the fitted weights."),
    click.option(
        "--costs/--no-costs", default=None, help="Whether a lower score is better.  [default: higher is better]"
    ),
)


def tuning_lists(scorer: "Scorer", source: options.Input, tune: str | None, costs: bool | None) -> "ScoredLists | None":
    return scorer.nbest(replace(source, names=(tune,)).records(), costs=costs) if tune else None


def chosen_weights(
    tuning: "ScoredLists | None", weights: str | None, save_weights: str | None
) -> dict[str, float] | None:
    from cohspark.coherence.rescoring import weights as stored

    if (tuning and weights) or (save_weights and not tuning):
        raise click.UsageError("give either --tune, with or without --save-weights, or --weights")
    if not tuning:
        return stored.load_weights(weights) if weights else None
    fitted = tuning.tune()
    terminal.say("weights: " + ", ".join(f"{name} {weight:g}" for name, weight in fitted.items()))
    if save_weights:
        stored.save_weights(fitted, save_weights)
    return fitted


@click.command("rescore")
@options.reads_input
@options.stats_option(required=True)
@weight_options
@click.option("--all", "explain", is_flag=True, help="Show every hypothesis with its parts.")
@options.model_option
@options.output_format()
def command(
    source: options.Input,
    stats: str,
    tune: str | None,
    weights: str | None,
    save_weights: str | None,
    costs: bool | None,
    explain: bool,
    model: str | None,
    form: str,
) -> None:
    """Choose among a recogniser's hypotheses.

    A record is {"id", "hypotheses": [{"text", "score"?, "scores"?}], "document"?, "reference"?}.
    """
    from cohspark.text.reader import Tally

    scorer = options.open_scorer(source, stats, model)
    fitted = chosen_weights(tuning_lists(scorer, source, tune, costs), weights, save_weights)
    tally = Tally(source.settings)
    for batch in scorer.nbest_batches(source.records(), costs=costs):
        for choice in batch.choose(fitted, explain=explain):
            tally.add(choice.id, choice.error)
            if form == "jsonl":
                terminal.show_json(choice.to_dict())
            else:
                _show_text(choice)
    tally.check()


def _show_text(choice: "Choice") -> None:
    terminal.show(f"{terminal.plain(choice.id)}\t{terminal.plain(choice.error or choice.text)}")
    terminal.show_table({"total": each.total, **each.parts, "text": each.text} for each in choice.hypotheses or ())

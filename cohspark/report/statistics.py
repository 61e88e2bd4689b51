"""Plots of a statistics folder: real against sampled sentences, as in the figures of Eneva, Hoberman and Lita."""

import numpy as np

from cohspark.coherence.sentences.classifier import SentenceModel
from cohspark.coherence.sentences.densities import DISTANCES, Q_BINS
from cohspark.errors import StatisticsError
from cohspark.report.figures import ACCENT, INK, Plot, new_plot
from cohspark.stats.statistics import Statistics

_KINDS = (("real", INK), ("sampled", ACCENT))


class StatisticsPlots:
    def __init__(self, statistics: Statistics) -> None:
        model = statistics.model("sentences", SentenceModel.from_json)
        if model is None:
            raise StatisticsError("these plots need the sentence model; build from more text, without --only")
        self.model = model

    def q_by_distance(self) -> Plot:
        """The density of Q at several distances, and its mean at each."""
        figure, axes = new_plot(2.5, 1, 4)
        grid = np.linspace(-1, 1, Q_BINS)
        for kind, colour in _KINDS:
            density = getattr(self.model.densities, kind)
            for each, distance in zip(axes, (1, 3, DISTANCES), strict=False):
                each.plot(grid, density[distance - 1], color=colour, label=kind)
                each.set(xlabel="Q", yscale="log")
                each.set_title(f"distance {distance}{'+' * (distance == DISTANCES)}", fontsize=9)
            axes[3].plot(np.arange(1, DISTANCES + 1), density @ grid / density.sum(axis=1), color=colour, marker=".")
        axes[3].set(xlabel="distance", ylabel="mean Q")
        axes[0].legend(fontsize=8, frameon=False)
        return figure

    def features(self) -> Plot:
        """The likelihood ratio and other features, on the sentences that the classifier was trained on."""
        figure, axes = new_plot(4.4, 2, 4)
        for each, (name, histogram) in zip(axes, self.model.histograms.items(), strict=True):
            for kind, colour in _KINDS:
                each.stairs(histogram[kind], histogram["edges"], color=colour, label=kind, linewidth=1.3)
            each.set_title(name, fontsize=9)
            each.set_yticks([])
        axes[0].legend(fontsize=8, frameon=False)
        return figure

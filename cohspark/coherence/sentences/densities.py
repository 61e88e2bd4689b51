"""The paper's likelihood ratio: kernel density estimates of Q at each distance, for real and for sampled sentences."""

from dataclasses import dataclass

import numpy as np

from cohspark.arrays import Array

Q_BINS, DISTANCES = 81, 10
"""Q is taken on a grid from -1 to 1. The last distance stands for all from there on."""
_BANDWIDTH = 0.04


def cell_of(q: Array, distance: Array) -> Array:
    return ((np.minimum(distance, DISTANCES) - 1) * Q_BINS + np.rint((q + 1) * (Q_BINS // 2))).astype(np.int16)


def density(cells: Array) -> Array:
    """For each distance, the density of Q. The Gaussian kernel is cut off at -1 and 1 and scaled up to make good."""
    grid = np.linspace(-1, 1, Q_BINS)
    kernel = np.exp(-0.5 * ((grid[:, None] - grid) / _BANDWIDTH) ** 2)
    counts = np.bincount(cells, minlength=DISTANCES * Q_BINS).reshape(DISTANCES, Q_BINS)
    smoothed = counts @ (kernel / kernel.sum(axis=1, keepdims=True)) + 1
    return smoothed / smoothed.sum(axis=1, keepdims=True) * (Q_BINS // 2)


@dataclass(frozen=True)
class Densities:
    real: Array
    sampled: Array

    @classmethod
    def fit(cls, real_cells: Array, sampled_cells: Array) -> "Densities":
        return cls(np.round(density(real_cells), 5), np.round(density(sampled_cells), 5))

    def log_ratios(self, cells: Array) -> Array:
        return np.log((self.real + 1e-5) / (self.sampled + 1e-5)).ravel().take(cells)

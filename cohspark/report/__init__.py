"""Plots for notebooks, and the same plots in one self-contained HTML page. Needs the [report] extra."""

from importlib.util import find_spec

from cohspark.errors import SettingsError

if find_spec("matplotlib") is None:
    raise SettingsError("plots need matplotlib; install cohspark with its [report] extra")

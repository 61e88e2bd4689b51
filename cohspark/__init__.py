"""Find where documents change topic, and which texts hold together.

Names are imported when first used, so that scoring never loads Spark and `cohspark --help` loads almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

_HOMES = {
    "CohsparkError": "errors",
    "Scorer": "api",
    "Settings": "settings",
    "Statistics": "stats.statistics",
    "build": "spark.build.job",
    "read": "text.reader",
    "score_archive": "spark.archive.job",
    "to_table": "results",
}
__all__ = ["CohsparkError", "Scorer", "Settings", "Statistics", "build", "read", "score_archive", "to_table"]

if TYPE_CHECKING:
    from cohspark.api import Scorer
    from cohspark.errors import CohsparkError
    from cohspark.results import to_table
    from cohspark.settings import Settings
    from cohspark.spark.archive.job import score_archive
    from cohspark.spark.build.job import build
    from cohspark.stats.statistics import Statistics
    from cohspark.text.reader import read


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cohspark' has no attribute {name!r}")
    return getattr(import_module(f"cohspark.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

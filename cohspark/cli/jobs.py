"""What the two Spark commands share: their settings, and the display of their stages."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cohspark.cli.options import Input
from cohspark.cli.terminal import say
from cohspark.settings import Settings
from cohspark.spark.progress import Progress


class StageDisplay(Progress):
    @contextmanager
    def stage(self, title: str) -> Iterator[None]:
        from rich.console import Console

        console = Console(stderr=True, highlight=False, markup=False)
        started = time.perf_counter()
        with console.status(f"{title} ..."):
            yield
        console.print(f"  {title:<18}{time.perf_counter() - started:7.1f} s")

    def note(self, message: str) -> None:
        say(message)


def job_options(
    source: Input, config: str | None, assignments: Sequence[str], master: str | None, spark_properties: str | None,
    changes: Mapping[str, Any],
) -> dict[str, Any]:  # fmt: skip
    """The keyword arguments of a job. An option wins over `--set`, and that over the file."""
    given = {f"input.{name}": value for name, value in source.options.items()} | dict(changes)
    settings = Settings.load(config, assignments).change(
        {name: value for name, value in given.items() if value is not None}
    )
    lines = Path(spark_properties).read_text(encoding="utf-8-sig").splitlines() if spark_properties else []
    pairs = [
        line.replace("=", " ", "=" in line.split()[0]).split(None, 1)
        for line in lines
        if line.strip() and not line.lstrip().startswith("#")
    ]
    properties = {pair[0]: pair[-1].strip().removeprefix("=").strip() for pair in pairs}
    return {"settings": settings, "master": master, "spark_properties": properties, "progress": StageDisplay()}

"""The `cohspark` command."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from cohspark import __version__
from cohspark.errors import CohsparkError

_COMMANDS = (
    "segment", "score", "rank", "rescore", "report", "build", "score-archive", "train", "evaluate", "info", "query",
    "tokenize", "sample", "chains", "grid", "features", "export-arpa",
)  # fmt: skip
_BUILD_EXTRA = ("pandas", "scipy", "sklearn")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"cohspark.cli.{cmd_name.replace('-', '_')}").command if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except CohsparkError as error:
            raise click.ClickException(click.unstyle(" ".join(str(error).split()))) from error
        except ModuleNotFoundError as error:
            if (library := str(error.name).partition(".")[0]) not in _BUILD_EXTRA:
                raise
            message = f"this command needs {library}; install cohspark with its [build] extra"
            raise click.ClickException(message) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error}; check the path, your access to it, and the free space") from error


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110},
)
@click.version_option(__version__, prog_name="cohspark")
def cli() -> None:
    """Find where documents change topic, and which texts hold together."""


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # Spinning threads make training crawl on a busy machine.
    gc.set_threshold(100_000, 50, 100)  # Imports and results make many objects and few cycles.
    try:
        cli.main(arguments, prog_name="cohspark")
    finally:
        gc.freeze()

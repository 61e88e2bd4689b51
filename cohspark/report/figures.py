"""One look for all plots. Figures are made without pyplot, so none is kept alive and no window opens."""

import io
import warnings
from typing import Any

from matplotlib.figure import Figure

INK, ACCENT, FAINT = "#24557a", "#d1571d", "#9aa5ad"


class Plot(Figure):
    """A figure that shows itself in a notebook."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.savefig(file, format="png", dpi=130)
        return file.getvalue()


def new_plot(
    height: float, rows: int = 1, columns: int = 1, *, width: float = 9.0, **options: Any
) -> tuple[Plot, list[Any]]:
    figure = Plot((width, height), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).ravel())
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.tick_params(labelsize=8)
    return figure, axes


def label_rows(axes: Any, labels: list[str]) -> None:
    """Users' words down the side, never read as formulas."""
    axes.set_yticks(
        range(len(labels)), [label if len(label) < 32 else f"{label[:30]}…" for label in labels], parse_math=False
    )
    axes.set_ylim(max(1, len(labels)) - 0.5, -0.5)

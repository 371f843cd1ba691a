"""Plots and diagrams, drawn once for each language."""

import base64
import html
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from torch2rust.cells.display import T, label_html, show_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Draw = Callable[["Figure"], object]

COLORS = {"PyTorch": "#d55e00", "candle": "#0072b2", "burn": "#009e73", "reference": "#555555"}

# Text stays text, so the browser supplies Chinese glyphs and the build needs no font.
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "torch2rust",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def plot(caption: T, size: tuple[float, float] = (6, 3)) -> Callable[[Draw], None]:
    """Decorates a function that draws on a Figure, and shows the result."""
    return lambda draw: show_html(lambda: _render(caption, size, draw))


def _render(caption: T, size: tuple[float, float], draw: Draw) -> str:
    import matplotlib
    from matplotlib.figure import Figure

    svg = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=size, layout="constrained")
        draw(figure)
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    return (
        f'<figure class="result-plot"><img src="{source}" alt="{html.escape(str(caption))}">'
        f"<figcaption>{label_html(caption)}</figcaption></figure>"
    )


def flow(caption: T, lanes: Mapping[str, Sequence[T | str]]) -> None:
    """A diagram: for each framework, a column of steps joined by arrows."""
    depth = max(map(len, lanes.values()))

    @plot(caption, size=(2.9 * len(lanes), 0.4 + 0.78 * depth))
    def _(figure: "Figure") -> None:
        axes = figure.subplots()
        axes.set(xlim=(-0.5, len(lanes) - 0.5), ylim=(depth - 0.55, -0.85))
        axes.set_axis_off()
        for x, (name, steps) in enumerate(lanes.items()):
            color = COLORS.get(name, COLORS["reference"])
            axes.text(x, -0.65, name, ha="center", va="center", color=color, weight="bold", size=12)
            for y, step in enumerate(steps):
                axes.bar(x, 0.68, 0.94, y - 0.34, facecolor=(color, 0.08), edgecolor=color)
                axes.text(x, y, str(step), ha="center", va="center", linespacing=1.4)
                if y:
                    arrow = {"arrowstyle": "->", "color": color, "shrinkA": 0, "shrinkB": 0}
                    axes.annotate("", (x, y - 0.34), (x, y - 0.66), arrowprops=arrow)

"""The one look of our plots. It uses no pyplot, so a caller's own figures are left alone."""

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unbubble.errors import UnbubbleError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, less the yellow, which is faint on white.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MUTED = "#666666"
_MARKERS = "osD^vPX*"
# Without a date, the same plot is the same file.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


def new_figure(columns: int = 1, rows: int = 1, **sharing: Any) -> tuple["Figure", list["Axes"]]:
    """Return a figure and its panels, row by row. `sharing` is `sharex` or `sharey`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(2.6 + 4.4 * columns, 1 + 3.5 * rows), dpi=150, layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for axes in panels:
        axes.set_prop_cycle(color=COLORS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(MUTED)
        axes.tick_params(color=MUTED)
        axes.grid(color="#e6e6e6", linewidth=0.8)
        axes.set_axisbelow(True)
    return figure, panels


def series(index: int) -> dict[str, Any]:
    """Return the `color` and `marker` of a series, so that colour is never the only cue."""
    return {"color": COLORS[index % len(COLORS)], "marker": _MARKERS[index % len(_MARKERS)]}


def plot_format(path: Path | str) -> str:
    """Return the format that a path's ending names. Call it before long work, to fail early."""
    ending = Path(path).suffix.lower().removeprefix(".")
    if ending not in _METADATA:
        raise UnbubbleError(f"Cannot draw a plot as {path}. End its name in .png, .svg or .pdf.")
    return ending


def save(figure: "Figure", path: Path | str) -> None:
    """Write the figure whole or not at all. No text in it is read as mathematics."""
    from matplotlib import rc_context
    from matplotlib.text import Text

    from unbubble.connector.files.output import write_bytes

    form, content = plot_format(path), BytesIO()
    for text in figure.findobj(Text):
        text.set(parse_math=False, usetex=False)
    with rc_context({"svg.hashsalt": "unbubble"}):
        figure.savefig(content, format=form, metadata=_METADATA[form])
    write_bytes(Path(path), content.getvalue())

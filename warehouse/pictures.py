"""Drawing charts into files. Vega draws only in the report: its renderer aborts under `ulimit -v`."""

import io
import threading
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
GUIDE = "#8a919c"
_STYLE: dict[str, Any] = {
    "font.size": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GUIDE,
    "grid.color": "#e6e8ec",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    # Users' names stay text: no $ starts a formula, and they can be searched for in the file.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "kernelhouse",
}
_styling = threading.Lock()  # Matplotlib's style is global.


def render(draw: Callable[["Figure"], None], format: str, dpi: int) -> bytes:
    """What `draw` puts on a figure, as `svg`, `pdf` or `png`. The same data gives the same bytes."""
    import matplotlib.style  # Slow to import.
    from matplotlib.figure import Figure

    picture, undated = io.BytesIO(), {"CreationDate" if format == "pdf" else "Date": None}
    with _styling, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        if format == "svg":  # Its viewer brings the fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing")
        draw(figure := Figure())
        figure.savefig(picture, format=format, dpi=dpi, metadata=undated, bbox_inches="tight")
    return picture.getvalue()

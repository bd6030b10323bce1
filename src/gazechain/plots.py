"""The book's look, and drawings of fixations, scanpaths and chains. Needs the book extra."""

import os
from collections.abc import Sequence

import numpy as np
import seaborn as sns
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from PIL import Image

from gazechain.datasets import CONDITIONS, photograph, window
from gazechain.fitting import Chain

# From the colour-blind-safe schemes of Okabe and Ito, and of Paul Tol.
PALETTE = dict(zip(CONDITIONS, ["#0072B2", "#D55E00", "#595959"]))
ACCENTS = ["#009E73", "#AA4499", "#E69F00", "#332288", "#56B4E9", "#882255"]
REGION_COLOURS = np.array(
    ["#EE6677", "#44BB99", "#66CCEE", "#CC77BB", "#EECC33"]
    + ["#7799DD", "#EE8833", "#99AA33", "#FFAABB", "#BBBBBB"]
)
_OUTLINE = [patheffects.withStroke(linewidth=3, foreground="black")]


def use_style() -> None:
    """Set the book's style. Default colours are ``ACCENTS``: ``PALETTE`` is for conditions."""
    settings = {
        "figure.figsize": (7.2, 3.4),
        "figure.dpi": 150,
        "figure.constrained_layout.use": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "font.family": "DejaVu Sans",
    }
    sns.set_theme("paper", "ticks", ACCENTS, font_scale=1.05, rc=settings)
    np.set_printoptions(legacy="1.25")  # a notebook's prose shows 8, not np.int64(8)


def shown_photograph(image: int, condition: str) -> Image.Image | None:
    """A photograph, unless the source has none or ``GAZECHAIN_PHOTOGRAPHS`` is ``off``."""
    hidden = os.environ.get("GAZECHAIN_PHOTOGRAPHS") == "off"
    path = None if hidden else photograph(image, condition)
    return Image.open(path).convert("RGB") if path else None


def draw_image(ax: Axes, image: int, condition: str, *, alpha: float = 1.0) -> None:
    """Draw a photograph of the colour data, or an empty frame where it would be."""
    x0, x1, y0, y1 = extent = window("colour", image)
    if picture := shown_photograph(image, condition):
        ax.imshow(picture, extent=extent, alpha=alpha)
    else:
        ax.fill([x0, x1, x1, x0], [y0, y0, y1, y1], color="0.88", linewidth=0, zorder=0)
    ax.set(xlim=(x0, x1), ylim=(y0, y1), aspect="equal")
    ax.set_axis_off()


def draw_fixations(
    ax: Axes, points: np.ndarray, states: np.ndarray | None = None, *, size: float = 16
) -> None:
    """Draw fixations as dots, coloured by their region if ``states`` is given."""
    colours = "white" if states is None else REGION_COLOURS[states % len(REGION_COLOURS)]
    x, y = np.transpose(np.asarray(points))
    ax.scatter(x, y, s=size, c=colours, edgecolors="black", linewidths=0.5, zorder=3)


def _draw_number(ax: Axes, at: Sequence[float], number: int, colour: str, size: int) -> None:
    disc = {"boxstyle": "circle", "facecolor": colour, "edgecolor": "black"}
    look: dict = {"ha": "center", "va": "center", "color": "black", "zorder": 5}
    ax.text(at[0], at[1], str(number), bbox=disc, fontsize=size, **look)


def draw_scanpath(ax: Axes, points: np.ndarray) -> None:
    """Draw one scanpath as numbered fixations joined by lines."""
    x, y = np.transpose(np.asarray(points))
    ax.plot(x, y, color="white", linewidth=1.2, path_effects=_OUTLINE)
    for number, position in enumerate(zip(x, y), start=1):
        _draw_number(ax, position, number, "white", size=7)


def draw_transitions(ax: Axes, chain: Chain, *, least: float = 0.1) -> None:
    """Number a chain's regions, with an arrow for each move of probability ``least`` or more."""
    for (i, j), probability in np.ndenumerate(chain.transitions):
        if i != j and probability >= least:
            arrow = FancyArrowPatch(
                chain.centres[i],
                chain.centres[j],
                arrowstyle=f"simple,tail_width={1.5 * probability},head_width=1,head_length=0.9",
                connectionstyle="arc3,rad=0.25",
                mutation_scale=9,
                shrinkA=11,
                shrinkB=11,
                facecolor="white",
                edgecolor="black",
                linewidth=0.6,
                zorder=4,
            )
            ax.add_patch(arrow)
    for i, centre in enumerate(chain.centres):
        _draw_number(ax, centre, i + 1, REGION_COLOURS[i % len(REGION_COLOURS)], size=9)

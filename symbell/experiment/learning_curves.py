"""The picture of an experiment."""

from __future__ import annotations

from typing import Any

import numpy as np

from symbell.experiment.figures import COLOURS, add_fonts, canvas, caption, fit_scale
from symbell.experiment.forms import OBJECTIVES, Floats
from symbell.experiment.results import Experiment
from symbell.model.labels import shown

_POINTS = 400
_HIGHEST = 1e100


def plot(experiment: Experiment, axes: Any = None) -> Any:
    """Five panels: the four exact errors and the sampled loss. Takes and returns six axes.

    A line is the median over runs, and its band the middle 80%. The sixth axes hold the legend.

    >>> from symbell.experiment import run
    >>> plot(run(examples.load("a_split"), "td", steps=50, alpha=0.1)).shape
    (2, 3)
    """
    axes = canvas(axes, 2, 3, (11, 6.4))
    *panels, legend = np.ravel(axes)
    titles = OBJECTIVES | {"sampled_loss": "sampled loss ρδ², mean over runs and nearby steps"}
    for ax, (column, title) in zip(panels, titles.items(), strict=True):
        levels = []
        for i, (name, record) in enumerate(experiment.learners.items()):
            colour = COLOURS[i % len(COLOURS)]
            steps, low, middle, high = _thinned(
                experiment.steps, record[column], column not in OBJECTIVES
            )
            label = shown(name).replace("$", r"\$") + " (diverges)" * (
                False in (record.stable, record.converges)
            )
            ax.plot(steps, middle, color=colour, linewidth=1.4, label=label)
            ax.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
            levels += [middle[middle > 0]]
            if column in record.limits:
                ax.axhline(
                    record.limits[column], color=colour, linestyle=(3 * i, (4, 4)), linewidth=1
                )
        if column in experiment.least:
            ax.axhline(experiment.least[column], color="0.3", linestyle=":", linewidth=1)
        fit_scale(ax, np.concatenate(levels))
        ax.set_title(title, fontsize=10)
        ax.set_xlabel("step")
    legend.plot([], [], color="0.3", linestyle="--", linewidth=1, label="a learner's exact limit")
    legend.plot([], [], color="0.3", linestyle=":", linewidth=1, label="least possible")
    if len(next(iter(experiment.learners.values())).theta) > 1:
        legend.fill_between([], [], color="0.3", alpha=0.2, label="middle 80% of runs")
    handles = panels[0].get_legend_handles_labels()[0] + legend.get_legend_handles_labels()[0]
    legend.legend(handles=handles, loc="center", frameon=False)
    legend.set_axis_off()
    text = caption(experiment.policy, experiment.weighting, experiment.method)
    legend.figure.suptitle(text, fontsize=9, parse_math=False)
    add_fonts(legend.figure)
    return axes


def _thinned(steps: Any, curve: Floats, average: bool) -> tuple[Any, Floats, Floats, Floats]:
    """Steps, and the low, middle and high curves over runs. Overflow leaves a gap."""
    spaced = np.linspace(0, len(steps) - 1, _POINTS // 4 if average else _POINTS, not average)
    places = np.unique(spaced.astype(int))
    with np.errstate(all="ignore"):
        widths = np.diff([*places, len(steps)])
        values = np.add.reduceat(curve, places, axis=1) / widths if average else curve[:, places]
        low, middle, high = np.quantile(values, [0.1, 0.5, 0.9], axis=0, method="nearest")
        middle = values.mean(axis=0) if average else middle
    low, middle, high = (np.where(x < _HIGHEST, x, np.nan) for x in (low, middle, high))
    return steps[places], low, middle, high

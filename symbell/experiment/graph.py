"""The transition graph."""

from __future__ import annotations

import cmath
import math
from collections import defaultdict
from typing import Any

from symbell import limits
from symbell.errors import TooLarge
from symbell.exact import graphs
from symbell.exact.scalar import ONE
from symbell.experiment.figures import COLOURS, add_title, canvas
from symbell.model.labels import shown
from symbell.model.mdp import MDP
from symbell.model.problem import Problem, as_problem
from symbell.model.reader import brief

_LABELLED_ARROWS = 40
_NODE_POINTS = 20


def transition_graph(problem: Problem | MDP, ax: Any = None) -> Any:
    """Draw the states on a circle, with an arrow for each action and successor.

    Actions have colours. An arrow shows its probability and reward, unless there are too many.

    >>> transition_graph(examples.load("a_split")).get_title().splitlines()[0]
    'policy: the only one (no state has a choice)'
    """
    problem = as_problem(problem)
    table = problem.mdp.table
    if len(table.labels) > limits.DRAWN_STATES:
        raise TooLarge(f"A graph is drawn for at most {limits.DRAWN_STATES} states.")
    arrows: dict[tuple[int, int], dict[Any, list[str]]] = defaultdict(lambda: defaultdict(list))
    for s, choices in enumerate(table.outcomes):
        for action, outcomes in choices.items():
            for p, t, r in (outcome for outcome in outcomes if outcome.probability):
                words = [brief(p)] * (p != ONE) + [f"reward {brief(r)}"] * bool(r)
                arrows[s, t][action].append(("\n" if s == t else ", ").join(words))
    successors = [[t for (u, t) in arrows if u == s] for s in range(len(table.labels))]
    order = graphs.reachable(successors, [0])
    order += [s for s in range(len(successors)) if s not in order]
    places = {s: -cmath.exp(-2j * math.pi * i / len(order)) for i, s in enumerate(order)}

    ax = canvas(ax, 1, 1, (7.5, 7.5))
    labelled = sum(map(len, arrows.values())) <= _LABELLED_ARROWS
    colours = {a: COLOURS[i % len(COLOURS)] for i, a in enumerate(table.actions)}
    for (s, t), by_action in arrows.items():
        for rank, (action, words) in enumerate(by_action.items()):
            draw = _loop if s == t else _arc
            spot = draw(ax, places[s], places[t], rank, colours[action])
            if labelled and any(words):
                box = {"facecolor": "white", "edgecolor": "none", "pad": 0.8, "alpha": 0.85}
                _write(ax, spot, "\n".join(words), color=colours[action], fontsize=8, bbox=box)
    for s, place in places.items():
        shape, fill = ("o", "white") if s < len(table.states) else ("s", "0.85")
        ax.plot(
            place.real,
            place.imag,
            shape,
            color=fill,
            markeredgecolor="black",
            markersize=2 * _NODE_POINTS * min(1, 24 / len(order)),
            zorder=4,
        )
        name = shown(table.labels[s])
        _write(ax, place, name, fontsize=9 if len(order) < 20 and len(name) < 8 else 6)
    named = [(a, ax.plot([], [], color=c)[0]) for a, c in colours.items() if a is not None]
    if named:
        legend = ax.legend(
            [line for _, line in named],
            [f" {shown(a)}" for a, _ in named],
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            ncols=min(6, len(named)),
            frameon=False,
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
    heights = [place.imag for place in places.values()]
    ax.set(xlim=(-1.75, 1.75), ylim=(min(heights) - 0.6, max(heights) + 0.6), aspect="equal")
    ax.set_axis_off()
    add_title(ax, problem)
    return ax


def _write(ax: Any, place: complex, text: str, **style: Any) -> None:
    ax.text(
        place.real, place.imag, text, ha="center", va="center", parse_math=False, zorder=5, **style
    )


def _arrow(ax: Any, start: complex, end: complex, **style: Any) -> None:
    ax.annotate(
        "",
        (end.real, end.imag),
        (start.real, start.imag),
        arrowprops={"arrowstyle": "-|>", **style},
    )


def _arc(ax: Any, start: complex, end: complex, rank: int, colour: str) -> complex:
    """Returns the place for its label, which is off centre so that crossing arcs keep apart."""
    bend = 0.14 + 0.2 * rank
    gap = _NODE_POINTS + 1
    _arrow(
        ax, start, end, connectionstyle=f"arc3,rad={bend}", color=colour, shrinkA=gap, shrinkB=gap
    )
    control = (start + end) / 2 - 1j * bend * (end - start)
    return 0.36 * start + 0.48 * control + 0.16 * end


def _loop(ax: Any, place: complex, _: complex, rank: int, colour: str) -> complex:
    """A circle outside the ring; each further action's is turned aside."""
    outward = place * cmath.exp(1j * (0, 1.2, -1.2, 2.2, -2.2)[rank % 5])
    centre = place + 0.22 * outward
    ring = [centre - 0.13 * outward * cmath.exp(2j * math.pi * i / 40) for i in range(41)]
    ax.plot([z.real for z in ring], [z.imag for z in ring], color=colour, linewidth=1)
    _arrow(ax, ring[29], ring[33], color=colour, shrinkA=0, shrinkB=0)
    return place + 0.5 * outward

"""The sets of inputs that go together, and what makes a case of each valid.

A case maps names to NumPy arrays and Python numbers. Axes are named by letters: B for the batch,
T for time, S for states, A for actions and k for features.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from symbell.exact import graphs
from symbell.search.draws import Kind

Case: TypeAlias = dict[str, Any]
Sizes: TypeAlias = Mapping[str, int]

# Past these condition numbers, float32 code could not be told from wrong code.
_GRAM_CONDITION = 1e3
_TD_CONDITION = 1e5


class Input(NamedTuple):
    """`neutral` is the value at which the input has no effect, if there is one."""

    axes: str
    kind: Kind
    neutral: Any = None


@dataclass(frozen=True, eq=False)
class Family:
    """`shapes` are few, because JAX compiles each. `large` ones come up now and then.

    `repair` makes a case consistent in place without changing the named inputs, and `obstacle`
    says why a case is not valid, if it is not.
    """

    inputs: Mapping[str, Input]
    shapes: tuple[Sizes, ...]
    large: tuple[Sizes, Sizes]
    magnitudes: tuple[float, ...] = (1, 1, 1, 1, 1, 1, 1, 30, 1e3, 1e6, 1e-4)
    one_sign: bool = False
    repair: Callable[[Case, Collection[str]], None] = lambda case, held: None
    obstacle: Callable[[Case], str | None] = lambda case: None

    def sizes(self, case: Case) -> dict[str, int]:
        return {
            axis: size
            for name, x in case.items()
            for axis, size in zip(self.inputs[name].axes, np.shape(x), strict=True)
        }


def _shapes(axes: str, *sizes: tuple[int, ...]) -> Any:
    return tuple(dict(zip(axes, shape, strict=True)) for shape in sizes)


def done(case: Case) -> Any:
    return case["terminated"] | case["truncated"]


def links(case: Case) -> list[tuple[int, int, int]]:
    """Each (b, t, u) where step u is the true successor of step t in sequence b."""
    ended = done(case).tolist()
    found = []
    for b, kept in enumerate(case["mask"].tolist()):
        steps = [t for t, keep in enumerate(kept) if keep]
        found += [(b, t, u) for t, u in pairwise(steps) if not ended[b][t]]
    return found


def _repair_trajectory(case: Case, held: Collection[str]) -> None:
    mask = case["mask"]
    holes = [] if mask.all() else np.argwhere(~mask).tolist()
    for name in ("terminated", "truncated"):
        if holes and name not in held:
            case[name] = case[name] & mask
    if "next_values" not in case:
        return
    later = case["next_values"] = case["next_values"].copy()
    if "values" in case and not ("values" in held and "next_values" in held):
        values = case["values"] = case["values"].copy()
        for b, t, u in links(case):
            if "next_values" in held:
                values[b, u] = later[b, t]
            else:
                later[b, t] = values[b, u]
    for b, t in holes:  # so that the last entry is the last bootstrap, even after padding
        if t and "next_values" not in held:
            later[b, t] = later[b, t - 1]


def _trajectory_obstacle(case: Case) -> str | None:
    if not case["mask"].any(axis=1).all():
        return "mask leaves a sequence with no step"
    if "values" in case and "next_values" in case:
        values, later = case["values"].tolist(), case["next_values"].tolist()
        for b, t, u in links(case):
            if later[b][t] != values[b][u]:
                return f"step {t} ends no episode, so next_values[{t}] must equal values[{u}]"
    return None


TRAJECTORY = Family(
    {
        "rewards": Input("BT", Kind.REWARD),
        "values": Input("BT", Kind.VALUE),
        "q_values": Input("BT", Kind.VALUE),
        "next_values": Input("BT", Kind.VALUE),
        "terminated": Input("BT", Kind.FLAG, False),
        "truncated": Input("BT", Kind.FLAG, False),
        "rho": Input("BT", Kind.RATIO, 1.0),
        "mask": Input("BT", Kind.MASK, True),
        "gamma": Input("", Kind.UNIT),
        "lam": Input("", Kind.UNIT),
        "n": Input("", Kind.COUNT),
        "rho_bar": Input("", Kind.RATIO, 1.0),
        "c_bar": Input("", Kind.RATIO, 1.0),
    },
    _shapes("BT", (1, 1), (2, 2), (2, 3), (1, 3), (3, 2), (2, 4), (3, 6), (2, 1), (2, 4), (2, 12)),
    _shapes("BT", (2, 70), (1, 300)),
    repair=_repair_trajectory,
    obstacle=_trajectory_obstacle,
)


def _tied_choice(case: Case) -> str | None:
    if "next_q_online" in case:
        online = case["next_q_online"].astype(np.float32)
        if (online == online.max(axis=1, keepdims=True)).sum() > len(online):
            return "next_q_online has two best actions, so the target is not unique"
    return None


TRANSITIONS = Family(
    {
        "rewards": Input("B", Kind.REWARD),
        "next_q": Input("BA", Kind.VALUE),
        "next_q_online": Input("BA", Kind.VALUE),
        "next_policy": Input("BA", Kind.DISTRIBUTION),
        "terminated": Input("B", Kind.FLAG, False),
        "truncated": Input("B", Kind.FLAG, False),
        "gamma": Input("", Kind.UNIT),
    },
    _shapes("BA", (1, 1), (1, 2), (2, 2), (2, 3), (3, 2), (4, 4), (3, 1)),
    _shapes("BA", (16, 6), (40, 3)),
    obstacle=_tied_choice,
)

REGRESSION = Family(
    {"predictions": Input("B", Kind.VALUE), "targets": Input("B", Kind.VALUE)},
    _shapes("B", (1,), (2,), (3,), (4,), (9,)),
    _shapes("B", (70,), (300,)),
)

SAMPLE = Family(
    {
        "phi": Input("k", Kind.FEATURE),
        "next_phi": Input("k", Kind.FEATURE),
        "theta": Input("k", Kind.VALUE),
        "w": Input("k", Kind.VALUE),
        "reward": Input("", Kind.REWARD),
        "gamma": Input("", Kind.UNIT),
        "rho": Input("", Kind.RATIO, 1.0),
    },
    _shapes("k", (1,), (2,), (3,), (5,)),
    _shapes("k", (16,), (70,)),
)


def policy_matrix(case: Case) -> Any:
    """P^π in floats."""
    return case["P_pi"] if "P_pi" in case else np.einsum("sa,sat->st", case["policy"], case["P"])


def conditioning(case: Case, *, of_td_system: bool = False, on_range: bool = False) -> float:
    """The largest ‖φ‖², over the least singular value of C = ΦᵀDΦ or of A = ΦᵀD(I − γP)Φ.

    With `on_range`, singular values that are zero but for rounding do not count.
    """
    phi = later = case["features"]
    if of_td_system:
        later = phi - case["gamma"] * policy_matrix(case) @ phi
    singular = np.linalg.svd((phi.T * case["weighting"]) @ later, compute_uv=False)
    least = singular[singular >= 1e-14 * singular[0]][-1] if on_range else singular[-1]
    return float((phi * phi).sum(axis=1).max() / least) if least > 1e-150 else float("inf")


def _degenerate_features(case: Case) -> str | None:
    if "features" not in case or "weighting" not in case:
        return None
    if conditioning(case) > _GRAM_CONDITION:
        return "the weighted features are dependent, or nearly so"
    known = "gamma" in case and ("P_pi" in case or "policy" in case)
    if known and conditioning(case, of_td_system=True) > _TD_CONDITION:
        return "the TD system is singular, or nearly so"
    return None


def _several_classes(case: Case) -> str | None:
    successors = [row.nonzero()[0].tolist() for row in case["P_pi"]]
    if len(graphs.components(successors)) > 1:
        return "not every state of P_pi leads to every other"
    return None


_APPROXIMATION = {
    "gamma": Input("", Kind.DISCOUNT),
    "features": Input("Sk", Kind.FEATURE),
    "weighting": Input("S", Kind.WEIGHTS),
    "theta": Input("k", Kind.VALUE),
}
_P_PI = {"P_pi": Input("SS", Kind.DISTRIBUTION)}
_ACTIONS = {"P": Input("SAS", Kind.DISTRIBUTION), "policy": Input("SA", Kind.DISTRIBUTION)}

PROCESS = Family(
    {**_P_PI, "r_pi": Input("S", Kind.REWARD), **_APPROXIMATION},
    _shapes(
        "SAk",
        *[(1, 1, 1), (1, 2, 1), (2, 1, 1), (2, 2, 1), (2, 2, 2), (2, 2, 1), (2, 3, 1)],
        *[(3, 2, 2), (3, 2, 2), (3, 3, 1), (4, 2, 3), (5, 3, 2)],
    ),
    _shapes("SAk", (8, 4, 4), (16, 2, 3)),
    magnitudes=(*[1] * 12, 30, 1e3, -1e3),
    # Value iteration is then monotone. With large rewards of both signs, rounding can keep it
    # swinging by more than a fixed threshold, and correct code would never return.
    one_sign=True,
    obstacle=_degenerate_features,
)
NOISY_PROCESS = replace(
    PROCESS, inputs={**_P_PI, "r_next": Input("SS", Kind.REWARD), **_APPROXIMATION}
)
DECISION = replace(PROCESS, inputs={**_ACTIONS, "R": Input("SA", Kind.REWARD), **_APPROXIMATION})
CHAIN = replace(PROCESS, inputs=_P_PI, obstacle=_several_classes)

# Every outcome of these is enumerated, so they stay small.
OFF_POLICY = replace(
    PROCESS,
    inputs={
        **_ACTIONS,
        "behavior": Input("SA", Kind.WEIGHTS),
        "R_next": Input("SAS", Kind.VALUE),
        **_APPROXIMATION,
    },
    shapes=_shapes("SAk", (1, 1, 1), (1, 2, 1), (2, 1, 1), (2, 2, 1), (2, 2, 2), (3, 1, 2)),
    large=_shapes("SAk", (3, 2, 2), (4, 2, 3)),
)

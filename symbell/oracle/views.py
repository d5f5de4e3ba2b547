"""Other forms of the inputs, as libraries take them. A function asks for one by its name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from symbell.search.families import Case, Family, done, policy_matrix


class View(NamedTuple):
    """`axes` are given where the layout applies. `hides` are sources that it does not convey."""

    sources: tuple[str, ...]
    make: Callable[[Case], Any]
    axes: str = ""
    hides: tuple[str, ...] = ()


_FLAGS = ("terminated", "truncated")


def _episode_starts(case: Case) -> Any:
    starts = np.roll(done(case), 1, axis=1)
    starts[:, 0] = True
    return starts


def _discounts(case: Case) -> Any:
    return np.where(case["terminated"], 0.0, case["gamma"])


def _rewards_with_bootstrap(case: Case) -> Any:
    timed_out = case["truncated"] & ~case["terminated"]
    return case["rewards"] + case["gamma"] * case["next_values"] * timed_out


def _environment(case: Case) -> Any:
    scripted = import_module("symbell.oracle.environments").ScriptedEnvironment
    return [scripted(*row) for row in zip(*[case[name] for name in _SCRIPT], strict=True)]


def _table(case: Case) -> Any:
    return {
        s: {
            a: [(p, t, reward, False) for t, p in enumerate(row) if p]
            for a, (row, reward) in enumerate(zip(rows, rewards, strict=True))
        }
        for s, (rows, rewards) in enumerate(
            zip(case["P"].tolist(), case["R"].tolist(), strict=True)
        )
    }


_SCRIPT = ("rewards", "values", "next_values", *_FLAGS)
_VALUES = ("values", "next_values")

_TRAJECTORY = {
    "done": View(_FLAGS, done, "BT", hides=("truncated",)),
    "episode_starts": View(_FLAGS, _episode_starts, "BT", hides=("truncated",)),
    "last_done": View(_FLAGS, lambda case: done(case)[:, -1], "B_", hides=_FLAGS),
    "discounts": View(("terminated", "gamma"), _discounts, "BT"),
    "values_plus_last": View(
        _VALUES, lambda case: np.hstack([case["values"], case["next_values"][:, -1:]]), "BT"
    ),
    "last_value": View(("next_values",), lambda case: case["next_values"][:, -1], "B_"),
    "rewards_with_bootstrap": View(
        ("rewards", "next_values", "gamma", *_FLAGS),
        _rewards_with_bootstrap,
        "BT",
        hides=("gamma",),
    ),
    "log_rho": View(("rho",), lambda case: np.log(case["rho"]), "BT"),
    "envs": View(_SCRIPT, _environment),
}
_TRANSITIONS = {
    "done": View(_FLAGS, done),
    "discounts": View(("terminated", "gamma"), _discounts),
}
_PROCESS = {
    "P": View(("P_pi",), lambda case: case["P_pi"][:, None]),
    "R": View(("r_pi",), lambda case: case["r_pi"][:, None]),
    "policy": View(("r_pi",), lambda case: np.ones((len(case["r_pi"]), 1))),
    "r_next": View(("r_pi",), lambda case: np.tile(case["r_pi"], (len(case["r_pi"]), 1)).T),
    "P_by_action": View(("P_pi",), lambda case: case["P_pi"][None]),
    "P_table": View(
        ("P_pi", "r_pi"),
        lambda case: _table({"P": case["P_pi"][:, None], "R": case["r_pi"][:, None]}),
    ),
}
_DECISION = {
    "P_by_action": View(("P",), lambda case: case["P"].swapaxes(0, 1)),
    "P_table": View(("P", "R"), _table),
    "P_pi": View(("P", "policy"), policy_matrix),
    "r_pi": View(("R", "policy"), lambda case: (case["policy"] * case["R"]).sum(axis=1)),
}
_NOISY = {
    "r_pi": View(("P_pi", "r_next"), lambda case: (case["P_pi"] * case["r_next"]).sum(axis=1))
}

# Asking for one of these turns a specification on P_pi and r_pi into one on a full MDP.
NEED_ACTIONS = frozenset(_PROCESS) - {"r_next"}

_BY_INPUT = {
    "lam": _TRAJECTORY,
    "next_q": _TRANSITIONS,
    "r_pi": _PROCESS,
    "R": _DECISION,
    "r_next": _NOISY,
}


def views_of(family: Family) -> Mapping[str, View]:
    return next((views for name, views in _BY_INPUT.items() if name in family.inputs), {})

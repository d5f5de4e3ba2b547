"""Known mistakes at the ends of episodes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from symbell.oracle.mistakes.forms import (
    Catalogue,
    Form,
    either_successor,
    given,
    next_in_array,
    shifted,
)
from symbell.search.families import Case, done

MISTAKES = Catalogue()
known = MISTAKES.add


def _moved_flags(by: int, names: tuple[str, ...], fill: Callable[[Any], Any]) -> Form:
    return lambda right, case: right(
        case | {name: shifted(case[name], by, fill(case[name])) for name in names}
    )


def _every_move(by: int) -> tuple[Form, ...]:
    """Either flag or both, with false at the edge, or the first flag, or the last."""
    choices = (("terminated", "truncated"), ("terminated",), ("truncated",))
    fills = (lambda x: x[:, :1] & False, lambda x: x[:, :1], lambda x: x[:, -1:])
    return either_successor(*[_moved_flags(by, names, fill) for names in choices for fill in fills])


def _at_time_limits(successor: Callable[[Case], Any]) -> Form:
    return given(next_values=lambda c: np.where(c["truncated"], successor(c), c["next_values"]))


def _last_step(case: Case) -> Any:
    return np.arange(case["terminated"].shape[1]) == case["terminated"].shape[1] - 1


def _no_value_after_termination(case: Case) -> Any:
    return case["next_values"] * ~case["terminated"]


known(
    "truncation_is_termination",
    "next_values next_q",
    "A time limit drops the bootstrap: truncation is treated as termination.",
    given(terminated=done),
)
known(
    "truncation_bootstraps_from_own_value",
    "next_values",
    "A time limit (truncation) bootstraps from V(s), the step's own value, not from V(s′).",
    _at_time_limits(lambda case: case["values"]),
)
known(
    "truncation_bootstraps_from_next_episode",
    "next_values",
    "A time limit (truncation) bootstraps from values[t + 1], the next episode's first state.",
    _at_time_limits(next_in_array),
    _at_time_limits(lambda case: shifted(case["values"], 1, 0 * case["values"][:, :1])),
)
known(
    "truncation_ignored",
    "truncated",
    "It runs through a truncation (time limit) into the next episode.",
    *either_successor(given(truncated=False)),
)
known(
    "truncation_wins",
    "next_values next_q",
    "Where a step is both terminated and truncated it bootstraps; termination should win.",
    given(terminated=lambda case: case["terminated"] & ~case["truncated"]),
)
known(
    "bootstraps_after_termination",
    "next_values next_q",
    "It bootstraps after termination: the next value is not masked where a step is terminated.",
    *either_successor(given(terminated=False, truncated=done)),
)
known(
    "ends_ignored",
    "terminated",
    "It ignores termination, and runs on into the next episode.",
    *either_successor(given(terminated=False), given(terminated=False, truncated=False)),
)
known(
    "trace_crosses_ends",
    "lam",
    "The bootstrap stops at termination, but the trace runs on into the next episode.",
    given(next_values=_no_value_after_termination, terminated=False, truncated=False),
    given(
        next_values=_no_value_after_termination,
        terminated=False,
        truncated=lambda case: case["truncated"] & ~case["terminated"],
    ),
    given(next_values=_no_value_after_termination, terminated=False),
)
known(
    "no_final_bootstrap",
    "next_values",
    "The last step of the arrays is treated as terminal: an unfinished rollout has no bootstrap.",
    given(terminated=lambda case: case["terminated"] | _last_step(case)),
)
known(
    "final_bootstrap_from_own_value",
    "next_values",
    "The last step of the arrays bootstraps from its own value, not from its successor's.",
    given(next_values=lambda c: np.where(_last_step(c), c["values"], c["next_values"])),
)
known(
    "flags_of_next_step",
    "mask",
    "Step t is masked with the end flag of step t + 1: the flags are off by one.",
    *_every_move(1),
)
known(
    "flags_of_previous_step",
    "mask",
    "Step t is masked with the end flag of step t − 1: the flags are off by one.",
    *_every_move(-1),
)
known(
    "flags_inverted",
    "terminated",
    "It takes `terminated` to mean that the episode goes on, as a mask of 1 − done would.",
    given(terminated=lambda case: ~case["terminated"]),
    given(terminated=lambda case: ~done(case), truncated=False),
)

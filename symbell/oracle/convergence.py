"""Tells an iteration that stops early from a wrong formula."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from symbell.oracle.arrays import Floats
from symbell.oracle.judging import Bench, Verdict
from symbell.search.draws import Kind
from symbell.search.families import Case, policy_matrix

_MOST_SWEEPS = 20_000
_REMEDY = "Iterate longer, or allow for it with atol=."


def early_stopping(bench: Bench | None, name: str, failing: Sequence[Verdict]) -> str | None:
    """Without a bench, only the answers at hand are looked at."""
    sample = sorted(failing[:60], key=lambda verdict: verdict.case.get("gamma", 0))
    sample = sample[:: max(1, len(sample) // 8)]
    if name in ("value", "optimal_value"):
        if _off_by_a_constant(failing):
            return (
                "It stops early, with V off by the same constant in every state. That is what "
                f"stopping on the span of the change leaves: the policy is right, V is not. {_REMEDY}"
            )
        sweeps = [_sweeps_to(verdict, name) for verdict in sample]
        if len(found := [n for n in sweeps if n]) >= max(1, 0.75 * len(sweeps)):
            count = f"{min(found):,}" + f" to {max(found):,}" * (max(found) > min(found))
            return (
                "It stops early: the formula is right, but the answer is that of value iteration "
                f"after {count} sweep{'s' * (max(found) > 1)}, before it has converged. {_REMEDY}"
            )
    if bench is not None and bench.spec.score is None and _right_when_easy(bench, sample):
        return (
            "It seems to stop early: it is right where an iteration would converge at once, with "
            f"a small γ and large rewards, and drifts off otherwise. {_REMEDY}"
        )
    return None


def _off_by_a_constant(failing: Sequence[Verdict]) -> bool:
    """A threshold on the size of the change leaves errors that differ as much as they are large."""
    errors = [v.theirs - v.exact for v in failing if v.theirs is not None and v.exact.size > 1]
    large = [(v.theirs, v.exact) for v in failing if v.gaps().max() > 0.2 * abs(v.exact).max()]
    level = [np.ptp(error) <= 0.02 * abs(error).max() for error in errors]
    one_state = [v for v in failing if v.exact.size == 1 and v.case["gamma"] <= 0.5]
    at_once = all(v.gaps().max() > 0.05 * abs(v.exact).max() for v in one_state)
    return len(level) >= 3 and np.mean(level) > 0.5 and bool(large and one_state) and at_once


def _sweeps_to(verdict: Verdict, name: str) -> int | None:
    """How many sweeps from zero give the function's answer, updating all at once or in place."""
    error = verdict.gaps().max()
    for in_place in (False, True):
        iterates = islice(_iterates(verdict.case, name, in_place), _MOST_SWEEPS)
        for count, values in enumerate(iterates, 1):
            if verdict.gaps(values).max() <= 1e-4 * error + verdict.allowed / 16:
                return count
            if abs(values - verdict.exact).max() < error / 2:
                break
    return None


def _iterates(case: Case, name: str, in_place: bool) -> Iterator[Floats]:
    if name == "optimal_value":
        P, R = case["P"], case["R"]
    else:
        reward = case["r_pi"] if "r_pi" in case else (case["policy"] * case["R"]).sum(axis=1)
        P, R = policy_matrix(case)[:, None], reward[:, None]
    values, discounted = np.zeros(len(P)), case["gamma"] * P
    while True:
        for states in range(len(P)) if in_place else [slice(None)]:
            values[states] = (R[states] + discounted[states] @ values).max(axis=-1)
        yield values


def _right_when_easy(bench: Bench, failing: Sequence[Verdict]) -> bool:
    inputs, free = bench.space.family.inputs, bench.space.free
    if "gamma" not in free or inputs["gamma"].kind is not Kind.DISCOUNT:
        return False
    for verdict in failing:
        easy = verdict.case | {"gamma": 0.1}
        for name in free:
            if inputs[name].kind in (Kind.REWARD, Kind.VALUE):
                easy[name] = easy[name] * 2.0**40
        easy = bench.space.settled(easy)
        if bench.space.obstacle(easy):
            continue
        again = bench.attempt(easy)
        if again.theirs is None or not again.gaps().max() <= max(
            again.allowed, 1e-9 * again.scale.magnitude
        ):
            return False
    return True

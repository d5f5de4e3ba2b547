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
_SOLVED = ("value", "q", "optimal_value", "optimal_policy", "msve", "td_fixed_point")


def early_stopping(bench: Bench | None, name: str, failing: Sequence[Verdict]) -> str | None:
    """Without a bench, only the answers at hand are looked at."""
    sample = sorted(failing[:60], key=lambda verdict: verdict.case.get("gamma", 0))
    sample = sample[:: max(1, len(sample) // 8)]
    if name in ("value", "optimal_value"):
        if _off_by_a_constant(failing):
            return (
                "V is off by about the same constant in every state. An iteration leaves that when "
                "it stops early, on the span of the change: the policy is right, V is not. "
                + _REMEDY
            )
        sweeps = [_sweeps_to(verdict, name) for verdict in sample]
        found = [n for n in sweeps if n]
        if len(found) >= 0.75 * len(sweeps) and max(found, default=0) > 1:
            count = f"{min(found):,}" + f" to {max(found):,}" * (max(found) > min(found))
            return (
                "It stops early: the formula is right, but the answer is that of value iteration "
                f"after {count} sweeps, before it has converged. {_REMEDY}"
            )
    if bench is not None and name in _SOLVED and _right_when_easy(bench, sample):
        return (
            "It seems to stop early: it is right on the same models once the rewards are large"
            f"{' and γ is small' * (bench.spec.score is None)}, where an iteration gets much "
            f"nearer its limit before it stops. {_REMEDY}"
        )
    return None


def _off_by_a_constant(failing: Sequence[Verdict]) -> bool:
    """With one state the span is 0 at once, so the error is large even where γ is small.

    That tells it from a threshold on the change, whose errors are nearly level too.
    """
    errors = [v.theirs - v.exact for v in failing if v.theirs is not None and v.exact.size > 1]
    level = [np.ptp(error) <= 0.05 * abs(error).max() for error in errors]
    at_once = any(
        v.exact.size == 1
        and v.case["gamma"] <= 0.5
        and v.gaps().max() > max(0.2, abs(v.exact[0]) / 5)
        for v in failing
    )
    without_reward = any(not verdict.scale.magnitude for verdict in failing)
    return at_once and not without_reward and len(level) >= 3 and bool(np.mean(level) > 0.8)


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
    """A small γ would also hide a wrong choice of action, so a policy keeps its own."""
    inputs, free = bench.space.family.inputs, bench.space.free
    takes_gamma = "gamma" in free or "gamma" in bench.subject.asked
    smaller = {"gamma": 0.1} if takes_gamma and bench.spec.score is None else {}
    amounts = [name for name in free if inputs[name].kind in (Kind.REWARD, Kind.VALUE)]
    tried = 0
    for verdict in failing:
        # Of one sign, as in the search, so that an iteration in floats does come to rest.
        raised = {name: verdict.case[name] - verdict.case[name].min(initial=0) for name in amounts}
        larger = {name: x * 2.0**20 for name, x in raised.items()}
        control = bench.space.settled(verdict.case | raised)
        easy = bench.space.settled(verdict.case | smaller | larger)
        if bench.space.obstacle(easy) or not bench.attempt(control).faults:
            continue
        again, tried = bench.attempt(easy), tried + 1
        close = max(again.allowed, 3e-9 * again.scale.magnitude)
        if again.theirs is None or not again.gaps().max() <= close:
            return False
    return tried >= len(failing) / 2

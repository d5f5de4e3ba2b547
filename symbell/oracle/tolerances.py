"""How far rounding may move an answer, for the size and conditioning of one case.

The allowed error is ε × growth × magnitude. The magnitude bounds the terms that any sensible order
of evaluation adds up, so cancellation raises no alarm. The growth counts the roundings, times the
condition number where a system is solved. One bound serves every entry of an answer, because
correct code may mix them, as a cumulative sum or an FFT does.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from symbell.oracle.arrays import Precision
from symbell.search.families import Case, conditioning

# Roundings that even the smallest case may take, those of its inputs included.
_ROUNDINGS = 8


class Scale(NamedTuple):
    magnitude: float
    growth: float

    def allowed(self, precision: Precision) -> float:
        """Infinite where the float type cannot be expected to get a digit right."""
        relative = precision.epsilon * self.growth
        if relative > 0.25 or 16 * self.magnitude > precision.largest:
            return float("inf")
        return relative * (self.magnitude + precision.tiny)


def _largest(x: Any) -> float:
    return float(np.abs(x).max())


def of_trajectory(case: Case) -> Scale:
    terms = np.abs(case["rewards"])
    for name in ("values", "q_values", "next_values"):
        if name in case:
            terms = terms + np.abs(case[name])
    steps = terms.shape[1]
    horizon = 1 / max(1 - case["gamma"], 1 / steps)
    magnitude = min(horizon * float(terms.max()), float(terms.sum(axis=1).max()))
    return Scale(magnitude, _ROUNDINGS + steps)


def of_vtrace(case: Case) -> Scale:
    """Clipping above 1 lets ratios amplify a term."""
    magnitude, growth = of_trajectory(case)
    gains = np.clip(case["rho"], 1, max(1, case["c_bar"])).prod(axis=1).max()
    weight = max(1, min(case["rho_bar"], case["rho"].max()))
    return Scale(magnitude * float(gains) * weight**2, growth)


def of_target(case: Case) -> Scale:
    magnitude = _largest(case["rewards"]) + _largest(case["next_q"])
    return Scale(magnitude, _ROUNDINGS + case["next_q"].shape[1])


def of_regression(case: Case) -> Scale:
    magnitude = _largest(case["predictions"]) + _largest(case["targets"])
    return Scale(magnitude**2, _ROUNDINGS + len(case["targets"]))


def of_update(case: Case) -> Scale:
    features = np.abs(case["phi"]) + np.abs(case["next_phi"])
    error = abs(case["reward"]) + features @ (np.abs(case["theta"]) + np.abs(case.get("w", 0)))
    return Scale(float(max(1, case["rho"]) * error * features.max()), _ROUNDINGS + len(features))


def _reward(case: Case) -> float:
    return next(_largest(case[name]) for name in ("r_pi", "R", "r_next", "R_next") if name in case)


def _estimate(case: Case) -> float:
    return float((np.abs(case["features"]) @ np.abs(case["theta"])).max())


def _roundings(case: Case) -> int:
    return _ROUNDINGS + sum(case["features"].shape)


def of_value(case: Case) -> Scale:
    """The condition number of I − γP is at most 2/(1 − γ)."""
    horizon = 1 / (1 - case["gamma"])
    terms = sum(case["P"].shape[1:]) if "P" in case else len(case["P_pi"])
    return Scale(_reward(case) * horizon, (_ROUNDINGS + terms) * horizon)


def of_policy(case: Case) -> Scale:
    """An action that rounding made look best may lose that little on every step."""
    magnitude, growth = of_value(case)
    return Scale(magnitude, growth / (1 - case["gamma"]))


def of_value_error(case: Case) -> Scale:
    magnitude, growth = of_value(case)
    return Scale((magnitude + _estimate(case)) ** 2, growth + _roundings(case))


def of_loss(case: Case) -> Scale:
    return Scale((_reward(case) + 2 * _estimate(case)) ** 2, 2 * _roundings(case))


def of_gradient(case: Case) -> Scale:
    error = _reward(case) + 2 * _estimate(case)
    return Scale(4 * error * _largest(case["features"]), 2 * _roundings(case))


def of_projected_loss(case: Case) -> Scale:
    magnitude, growth = of_loss(case)
    return Scale(magnitude, growth * conditioning(case, on_range=True))


def of_projected_gradient(case: Case) -> Scale:
    magnitude, growth = of_gradient(case)
    return Scale(magnitude, growth * conditioning(case, on_range=True))


def of_projection(case: Case) -> Scale:
    return Scale(1.0, 2 * _roundings(case) * conditioning(case))


def of_fixed_point(case: Case) -> Scale:
    condition = conditioning(case, of_td_system=True) + conditioning(case)
    return Scale(
        _reward(case) / (_largest(case["features"]) or 1), 2 * _roundings(case) * condition
    )


def of_stationary(case: Case) -> Scale:
    size = len(case["P_pi"])
    least = np.linalg.svd(np.eye(size) - case["P_pi"] + 1 / size, compute_uv=False)[-1]
    return Scale(1.0, 4 * (_ROUNDINGS + size) / min(1.0, float(least)))

"""Known mistakes in the quantities of a whole model."""

from __future__ import annotations

from typing import Any

import numpy as np

from symbell.oracle.mistakes.forms import (
    Catalogue,
    given,
    instead,
)
from symbell.oracle.specs import SPECS, Formula
from symbell.search.families import Case, policy_matrix

MISTAKES = Catalogue()
known = MISTAKES.add


def _uniform(case: Case) -> Any:
    return 1 / len(case["weighting"])


def _unweighted_projection(case: Case) -> Any:
    return given(weighting=_uniform)(SPECS["projection"].answer, case)


def _residual_projected_without_weights(right: Formula, case: Case) -> Any:
    projected = _unweighted_projection(case) @ instead("bellman_residual")(right, case)
    return case["weighting"] @ projected**2


def _gradient_projected_without_weights(right: Formula, case: Case) -> Any:
    project, phi = _unweighted_projection(case), case["features"]
    slope = project @ (case["gamma"] * policy_matrix(case) @ phi - phi)
    return 2 * (case["weighting"] * (project @ instead("bellman_residual")(right, case))) @ slope


def _myopic(right: Formula, case: Case) -> Any:
    return SPECS["value"].answer(case | {"policy": np.eye(len(case["R"][0]))[case["R"].argmax(1)]})


known(
    "sampled_loss",
    "=msbe",
    "It is E[δ²] (mstde), not MSBE: it squares before it averages over successors, and so adds "
    "their variance.",
    instead("mstde"),
)
known(
    "mean_before_square",
    "=mstde",
    "It is MSBE, not E[δ²]: it averages over successors before it squares.",
    instead("msbe"),
)
known(
    "mean_reward",
    "r_next",
    "It uses each state's mean reward, not the reward of each successor.",
    given(r_next=lambda case: (case["P_pi"] * case["r_next"]).sum(axis=1, keepdims=True)),
)
_UNPROJECTED = "It uses MSBE for MSPBE: the projection is missing."
known("unprojected", "=mspbe", _UNPROJECTED, instead("msbe"))
known("unprojected", "=mspbe_gradient", _UNPROJECTED, instead("msbe_gradient"))
_UNWEIGHTED = "The projection is unweighted: Φ(ΦᵀΦ)⁻¹Φᵀ, not Φ(ΦᵀDΦ)⁻¹ΦᵀD."
known("unweighted_projection", "=mspbe", _UNWEIGHTED, _residual_projected_without_weights)
known("unweighted_projection", "=mspbe_gradient", _UNWEIGHTED, _gradient_projected_without_weights)
known(
    "unweighted_projection", "=projection =td_fixed_point", _UNWEIGHTED, given(weighting=_uniform)
)
known(
    "unweighted",
    "weighting",
    "The weighting is ignored: every state counts alike.",
    given(weighting=_uniform),
    lambda right, case: len(case["weighting"]) * given(weighting=_uniform)(right, case),
)
_SEMI = "It is the semi-gradient, which holds the target constant, and not the gradient."
known("semi_gradient", "=msbe_gradient =mspbe_gradient", _SEMI, instead("expected_semi_gradient"))
known("semi_gradient", "=residual_gradient_update", _SEMI, instead("td_update"))
DOUBLE_SAMPLING = (
    "It is biased by exactly the double-sampling term, E[∇δ²] − ∇MSBE: one successor serves for "
    "both factors. Draw a second, independent one."
)
known("one_successor", "=msbe_gradient", DOUBLE_SAMPLING, instead("mstde_gradient"))
known(
    "msbe_minimizer",
    "=td_fixed_point",
    "It is the minimiser of MSBE, not the TD fixed point.",
    instead("msbe_minimizer"),
)
known(
    "msve_minimizer",
    "=td_fixed_point",
    "It is the best fit to the true values, not the TD fixed point.",
    instead("msve_minimizer"),
)
known(
    "reward_discounted",
    "=value =q =optimal_value =discounted_return",
    "The first reward is discounted too: it is γ times the answer.",
    lambda right, case: case["gamma"] * right(case),
)
known(
    "uniform_policy",
    "policy next_policy",
    "The policy is ignored: every action counts alike.",
    given(policy=lambda case: 1 / case["policy"].shape[1]),
    given(next_policy=lambda case: 1 / case["next_policy"].shape[1]),
)
known(
    "minimizes",
    "=optimal_value =optimal_policy",
    "It minimises the return, as if rewards were costs.",
    lambda right, case: -right(case | {"R": -case["R"]}),
)
known("myopic", "=optimal_policy", "It is greedy for the next reward alone.", _myopic)
known(
    "optimal_q",
    "=q",
    "It is Q*, not the policy's Q: it takes the best action.",
    instead("optimal_q"),
)
known(
    "unit_length",
    "=stationary_distribution",
    "It is scaled to length 1, as eigenvectors come, and does not sum to 1.",
    lambda right, case: right(case) / np.linalg.norm(right(case)),
)
known(
    "right_eigenvector",
    "=stationary_distribution",
    "It is uniform whatever the chain, as the right eigenvector is: P_pi needs a transpose.",
    lambda right, case: np.full(len(case["P_pi"]), 1 / len(case["P_pi"])),
)

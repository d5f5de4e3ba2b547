"""Known mistakes in losses, targets and sampled updates, and swapped arguments."""

from __future__ import annotations

from typing import Any

import numpy as np

from symbell.oracle.mistakes.forms import (
    Catalogue,
    Form,
    given,
    instead,
    swapped,
)
from symbell.oracle.specs import SPECS, Formula
from symbell.search.families import Case

MISTAKES = Catalogue()
known = MISTAKES.add


def _all_pairs(right: Formula, case: Case) -> Any:
    predictions, targets = np.meshgrid(case["predictions"], case["targets"])
    return right({"predictions": predictions.ravel(), "targets": targets.ravel()})


def _w_negated_in(*parts: int) -> Form:
    def form(right: Formula, case: Case) -> Any:
        pair, flipped = right(case), right(case | {"w": -case["w"]})
        return np.array([(flipped if i in parts else pair)[i] for i in range(2)])

    return form


def _rho_on_whole(right: Formula, case: Case) -> Any:
    return np.array([right(case)[0], case["rho"] * right(case | {"rho": 1.0})[1]])


known(
    "all_pairs",
    "=value_loss",
    "It compares every pair: shape (B, 1) minus shape (B,) broadcasts to (B, B).",
    _all_pairs,
)
known(
    "summed",
    "=value_loss",
    "It is the sum over the batch, not the mean.",
    lambda right, case: right(case) * len(case["targets"]),
)
known(
    "root",
    "=value_loss =msve =msbe =mspbe =mstde",
    "It is the square root: a norm, not a squared norm.",
    lambda right, case: np.sqrt(right(case)),
)
known(
    "absolute_error",
    "=value_loss",
    "It is the mean absolute error, not the mean squared error.",
    lambda right, case: np.abs(case["predictions"] - case["targets"]).mean(),
)
known(
    "worst_action",
    "=q_learning_target",
    "It takes the minimum over actions, not the maximum.",
    given(next_q=lambda case: case["next_q"].min(axis=1, keepdims=True)),
)
known(
    "best_of_whole_batch",
    "=q_learning_target",
    "It takes one maximum over the whole batch, not one over the actions of each sample.",
    given(next_q=lambda case: case["next_q"].max()),
)
_NOT_CONSTANT = (
    "The target is not held constant (a stop-gradient or detach is missing), so this is the full "
    "gradient of δ²/2, the residual gradient, and not the semi-gradient."
)
known("target_not_constant", "=td_update", _NOT_CONSTANT, instead("residual_gradient_update"))
known(
    "target_not_constant",
    "=td_gradient",
    _NOT_CONSTANT,
    lambda right, case: -SPECS["residual_gradient_update"].answer(case),
)
known(
    "corrections_negated",
    "=tdc_update =gtd2_update",
    "Both correction terms, those in φᵀw, have the wrong sign.",
    _w_negated_in(0, 1),
)
known(
    "correction_negated",
    "=tdc_update =gtd2_update",
    "In the update of θ, the correction term in φᵀw has the wrong sign.",
    _w_negated_in(0),
)
known(
    "rho_on_whole_w_update",
    "=tdc_update =gtd2_update",
    "w's update is ρ(δ − φᵀw)φ, which has the same mean as (ρδ − φᵀw)φ.",
    _rho_on_whole,
)
known(
    "pair_reversed",
    "=tdc_update =gtd2_update",
    "It returns the update of w first, and that of θ second.",
    lambda right, case: right(case)[::-1],
)


for _one, _other in (
    ("gamma", "lam"),
    ("values", "next_values"),
    ("rewards", "values"),
    ("terminated", "truncated"),
    ("rho_bar", "c_bar"),
    ("next_q", "next_q_online"),
    ("phi", "next_phi"),
    ("theta", "w"),
):
    known(
        f"{_one}_and_{_other}_swapped",
        _other,
        f"{_one} and {_other} are swapped, perhaps in the adapter.",
        swapped(_one, _other),
    )

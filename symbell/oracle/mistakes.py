"""The catalogue of known mistakes. A user who means one can declare it as a convention.

A form takes the right formula and a case, and gives what mistaken code would. Most change the
inputs and reuse the formula. A mistake has several forms where code makes it in several ways.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from symbell.errors import InvalidInput
from symbell.model.labels import quoted, suggestion
from symbell.oracle.specs import SPECS, Formula, Spec, quantity_formula
from symbell.search.families import Case, policy_matrix

Form = Callable[[Formula, Case], Any]


class Mistake(NamedTuple):
    """It applies to the specifications in `scope`, named or picked by an input that they need."""

    name: str
    text: str
    scope: frozenset[str]
    forms: tuple[Form, ...]

    def applies(self, spec: Spec) -> bool:
        return not self.scope or not self.scope.isdisjoint({f"={spec.name}", *spec.needs})


MISTAKES: list[Mistake] = []


def _known(name: str, scope: str, text: str, *forms: Form) -> None:
    MISTAKES.append(Mistake(name, text, frozenset(scope.split()), forms))


def _with(**changes: Any) -> Form:
    """The right formula on changed inputs. Each change is a value or a function of the case."""

    def form(right: Formula, case: Case) -> Any:
        made = {name: x(case) if callable(x) else x for name, x in changes.items()}
        for name, x in made.items():
            if isinstance(case.get(name), np.ndarray):
                made[name] = np.broadcast_to(x, case[name].shape)
        return right(case | made)

    return form


def _swapped(one: str, other: str) -> Form:
    return lambda right, case: right(case | {one: case[other], other: case[one]})


def _instead(name: str) -> Form:
    return _computing(SPECS[name].exact if name in SPECS else quantity_formula(name))


def _computing(formula: Formula) -> Form:
    return lambda right, case: np.array(formula(case), dtype=float)


def _done(case: Case) -> Any:
    return case["terminated"] | case["truncated"]


def _shifted(x: Any, by: int, fill: Any) -> Any:
    """x[t + by], with `fill` past the end."""
    return np.hstack([x[:, 1:], fill]) if by > 0 else np.hstack([fill, x[:, :-1]])


def _following(case: Case) -> Any:
    """values[t + 1], whatever episode it belongs to."""
    return _shifted(case["values"], 1, case["next_values"][:, -1:])


def _either_successor(*forms: Form) -> tuple[Form, ...]:
    """Code that crosses the end of an episode may read next_values[t] there, or values[t + 1]."""

    def following(form: Form) -> Form:
        return lambda right, case: form(right, case | {"next_values": _following(case)})

    return (*forms, *map(following, forms))


def _moved_flags(by: int, names: tuple[str, ...], repeat: bool) -> Form:
    def moved(name: str) -> Callable[[Case], Any]:
        edge = slice(-1, None) if by > 0 else slice(0, 1)
        return lambda case: _shifted(case[name], by, case[name][:, edge] & repeat)

    return _with(**{name: moved(name) for name in names})


def _every_move(by: int) -> tuple[Form, ...]:
    choices = (("terminated", "truncated"), ("terminated",), ("truncated",))
    return _either_successor(
        *[_moved_flags(by, c, keep) for c in choices for keep in (False, True)]
    )


def _at_time_limits(successor: Callable[[Case], Any]) -> Form:
    return _with(next_values=lambda c: np.where(c["truncated"], successor(c), c["next_values"]))


def _last_step(case: Case) -> Any:
    return np.arange(case["terminated"].shape[1]) == case["terminated"].shape[1] - 1


def _no_value_after_termination(case: Case) -> Any:
    return case["next_values"] * ~case["terminated"]


# Ends of episodes.
_known(
    "truncation_is_termination",
    "next_values next_q",
    "A time limit drops the bootstrap: truncation is treated as termination.",
    _with(terminated=_done),
)
_known(
    "truncation_bootstraps_from_own_value",
    "next_values",
    "A time limit (truncation) bootstraps from V(s), the step's own value, not from V(s′).",
    _at_time_limits(lambda case: case["values"]),
)
_known(
    "truncation_bootstraps_from_next_episode",
    "next_values",
    "A time limit (truncation) bootstraps from values[t + 1], the next episode's first state.",
    _at_time_limits(_following),
    _at_time_limits(lambda case: _shifted(case["values"], 1, 0 * case["values"][:, :1])),
)
_known(
    "truncation_ignored",
    "truncated",
    "It runs through a truncation (time limit) into the next episode.",
    *_either_successor(_with(truncated=False)),
)
_known(
    "truncation_wins",
    "next_values next_q",
    "Where a step is both terminated and truncated it bootstraps; termination should win.",
    _with(terminated=lambda case: case["terminated"] & ~case["truncated"]),
)
_known(
    "bootstraps_after_termination",
    "next_values next_q",
    "It bootstraps after termination: the next value is not masked where a step is terminated.",
    *_either_successor(_with(terminated=False, truncated=_done)),
)
_known(
    "ends_ignored",
    "terminated",
    "It ignores termination, and runs on into the next episode.",
    *_either_successor(_with(terminated=False), _with(terminated=False, truncated=False)),
)
_known(
    "trace_crosses_ends",
    "lam",
    "The bootstrap stops at termination, but the trace runs on into the next episode.",
    _with(next_values=_no_value_after_termination, terminated=False, truncated=False),
    _with(
        next_values=_no_value_after_termination,
        terminated=False,
        truncated=lambda case: case["truncated"] & ~case["terminated"],
    ),
    _with(next_values=_no_value_after_termination, terminated=False),
)
_known(
    "no_final_bootstrap",
    "next_values",
    "The last step of the arrays is treated as terminal, so an unfinished rollout has no bootstrap.",
    _with(terminated=lambda case: case["terminated"] | _last_step(case)),
)
_known(
    "final_bootstrap_from_own_value",
    "next_values",
    "The last step of the arrays bootstraps from its own value, not from its successor's.",
    _with(next_values=lambda c: np.where(_last_step(c), c["values"], c["next_values"])),
)
_known(
    "flags_of_next_step",
    "mask",
    "Step t is masked with the end flag of step t + 1: the flags are off by one.",
    *_every_move(1),
)
_known(
    "flags_of_previous_step",
    "mask",
    "Step t is masked with the end flag of step t − 1: the flags are off by one.",
    *_every_move(-1),
)
_known(
    "flags_inverted",
    "terminated",
    "It takes `terminated` to mean that the episode goes on, as a mask of 1 − done would.",
    _with(terminated=lambda case: ~case["terminated"]),
    _with(terminated=lambda case: ~_done(case), truncated=False),
)


# Returns.
def _bootstrapped(right: Formula, case: Case) -> Any:
    return SPECS["lambda_return"].answer(case | {"lam": 1.0})


def _split_window(case: Case, right: Formula) -> tuple[Any, Any]:
    """An n-step return's rewards, and its bootstrap before any discount."""
    rewards = _with(next_values=0.0)(right, case)
    return rewards, _with(rewards=0.0, gamma=1.0)(right, case)


def _bootstrap_discount(power: Callable[[Case], int]) -> Form:
    def form(right: Formula, case: Case) -> Any:
        rewards, bootstrap = _split_window(case, right)
        return rewards + case["gamma"] ** power(case) * bootstrap

    return form


def _advantage_from(successor: Callable[[Case, Any], Any]) -> Form:
    """V-trace's advantage, with another choice of what follows each step."""

    def form(right: Formula, case: Case) -> Any:
        later = _shifted(SPECS["vtrace_target"].answer(case), 1, case["next_values"][:, -1:])
        return _with(next_values=successor(case, later), truncated=True)(right, case)

    return form


def _lambda_mixture(case: Case, later: Any) -> Any:
    mixed = case["lam"] * later + (1 - case["lam"]) * case["next_values"]
    return np.where(case["truncated"], case["next_values"], mixed)


_known(
    "bootstrapped",
    "=discounted_return",
    "It bootstraps from next_values at a truncation and at the end of the arrays.",
    _bootstrapped,
)
_known(
    "values_returned",
    "=lambda_return =vtrace_target =n_step_return",
    "It returns the values, as when returns are built from advantages that are still zero.",
    lambda right, case: case["values"],
)
_known(
    "bootstrap_discounted_once",
    "=n_step_return",
    "The bootstrap is discounted by γ, not by γ^n (gamma^n).",
    _bootstrap_discount(lambda case: 1),
)
_known(
    "bootstrap_always_discounted_n_times",
    "=n_step_return",
    "The bootstrap is discounted by γ^n even where the window is shorter than n steps.",
    _bootstrap_discount(lambda case: case["n"]),
)
_known("one_step_more", "n", "The window has n + 1 steps.", _with(n=lambda case: case["n"] + 1))
_known(
    "one_step_fewer",
    "n",
    "The window has n − 1 steps.",
    _with(n=lambda case: max(1, case["n"] - 1)),
)
_known(
    "advantage_reads_next_episode",
    "=vtrace_advantage",
    "At a truncation the advantage reads the next episode's target, not V(s′).",
    _advantage_from(lambda case, later: later),
)
_known(
    "lambda_bootstrap",
    "=vtrace_advantage",
    "The advantage bootstraps from λ·v(s′) + (1 − λ)·V(s′), as rlax's does.",
    _advantage_from(_lambda_mixture),
)
_known(
    "advantage_from_values",
    "=vtrace_advantage",
    "The advantage bootstraps from V(s′), not from the next V-trace target.",
    _with(truncated=True),
)
_known(
    "ratios_unclipped",
    "rho_bar",
    "An importance ratio (rho) is not clipped.",
    _with(rho_bar=1e9, c_bar=1e9),
    _with(rho_bar=1e9),
    _with(c_bar=1e9),
)
_known("ratios_ignored", "rho", "The importance ratio (rho) is left out.", _with(rho=1.0))
_known(
    "ratio_of_same_step",
    "=retrace",
    "The trace into step t + 1 is cut with rho[t], not with rho[t + 1].",
    _with(rho=lambda case: np.roll(case["rho"], 1, axis=1)),
)
_known("lambda_is_one", "lam", "λ has no effect: it acts as 1.", _with(lam=1.0))
_known("lambda_is_zero", "lam", "Nothing is carried between steps: λ acts as 0.", _with(lam=0.0))
_known("undiscounted", "rewards reward", "γ has no effect: it acts as 1.", _with(gamma=1.0))
_known(
    "rewards_clipped",
    "rewards",
    "Rewards are clipped to [−1, 1].",
    _with(rewards=lambda case: case["rewards"].clip(-1, 1)),
)


# Masks and batches.
def _emptied(name: str) -> Callable[[Case], Any]:
    return lambda case: case[name] * case["mask"] if name in case else None


def _before_hole(case: Case) -> Any:
    return ~_shifted(case["mask"], 1, np.ones_like(case["mask"][:, :1]))


def _each_array(case: Case, change: Callable[[Any], Any]) -> Case:
    return {name: change(x) if isinstance(x, np.ndarray) else x for name, x in case.items()}


def _reshape_for_transpose(x: Any) -> Any:
    return x.reshape(x.shape[::-1]).T


def _transpose_by_reshape(x: Any) -> Any:
    return x.T.reshape(x.shape)


def _scrambled(scramble: Callable[[Any], Any]) -> tuple[Form, ...]:
    return (
        lambda right, case: scramble(right(case)),
        lambda right, case: right(_each_array(case, scramble)),
    )


_known(
    "mask_resets",
    "mask",
    "A masked step inside a sequence resets the return, instead of being skipped.",
    _with(mask=True, truncated=lambda case: case["truncated"] | _before_hole(case)),
    _with(mask=True, terminated=lambda case: case["terminated"] | _before_hole(case)),
)
_known("mask_ignored", "mask", "Masked steps count like any other.", _with(mask=True))
_known(
    "masked_steps_discount",
    "mask",
    "A masked step earns nothing, but still discounts what follows; it should be skipped.",
    _with(mask=True, rewards=_emptied("rewards")),
)
_known(
    "reshape_for_transpose",
    "mask",
    "A reshape stands where a transpose should, so time and batch entries are mixed up.",
    *_scrambled(_reshape_for_transpose),
    *_scrambled(_transpose_by_reshape),
)
_known(
    "batch_flattened",
    "mask",
    "The batch is treated as one long sequence, so each runs on into the next.",
    lambda right, c: right(_each_array(c, lambda x: x.reshape(1, -1))).reshape(c["mask"].shape),
)
_known(
    "output_reversed",
    "mask",
    "The result is in reverse order of time.",
    lambda right, case: right(case)[:, ::-1],
)
_known(
    "forward_in_time",
    "mask",
    "It accumulates forwards in time, over earlier steps instead of later ones.",
    lambda right, case: right(_each_array(case, lambda x: x[:, ::-1]))[:, ::-1],
)


# Losses and sampled updates.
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


_known(
    "all_pairs",
    "=value_loss",
    "It compares every pair: shape (B, 1) minus shape (B,) broadcasts to (B, B).",
    _all_pairs,
)
_known(
    "summed",
    "=value_loss",
    "It is the sum over the batch, not the mean.",
    lambda right, case: right(case) * len(case["targets"]),
)
_known(
    "root",
    "=value_loss =msve =msbe =mspbe =mstde",
    "It is the square root: a norm, not a squared norm.",
    lambda right, case: np.sqrt(right(case)),
)
_known(
    "absolute_error",
    "=value_loss",
    "It is the mean absolute error, not the mean squared error.",
    lambda right, case: np.abs(case["predictions"] - case["targets"]).mean(),
)
_known(
    "worst_action",
    "=q_learning_target",
    "It takes the minimum over actions, not the maximum.",
    _with(next_q=lambda case: case["next_q"].min(axis=1, keepdims=True)),
)
_known(
    "best_of_whole_batch",
    "=q_learning_target",
    "It takes one maximum over the whole batch, not one over the actions of each sample.",
    _with(next_q=lambda case: case["next_q"].max()),
)
_NOT_CONSTANT = (
    "The target is not held constant (a stop-gradient or detach is missing), so this is the full "
    "gradient of δ²/2, the residual gradient, and not the semi-gradient."
)
_known("target_not_constant", "=td_update", _NOT_CONSTANT, _instead("residual_gradient_update"))
_known(
    "target_not_constant",
    "=td_gradient",
    _NOT_CONSTANT,
    lambda right, case: -SPECS["residual_gradient_update"].answer(case),
)
_known(
    "corrections_negated",
    "=tdc_update =gtd2_update",
    "Both correction terms, those in φᵀw, have the wrong sign.",
    _w_negated_in(0, 1),
)
_known(
    "correction_negated",
    "=tdc_update =gtd2_update",
    "In the update of θ, the correction term in φᵀw has the wrong sign.",
    _w_negated_in(0),
)
_known(
    "rho_on_whole_w_update",
    "=tdc_update =gtd2_update",
    "w's update is ρ(δ − φᵀw)φ, which has the same mean as (ρδ − φᵀw)φ.",
    _rho_on_whole,
)
_known(
    "pair_reversed",
    "=tdc_update =gtd2_update",
    "It returns the update of w first, and that of θ second.",
    lambda right, case: right(case)[::-1],
)


# Models.
def _uniform(case: Case) -> Any:
    return 1 / len(case["weighting"])


def _unweighted_projection(case: Case) -> Any:
    return _with(weighting=_uniform)(SPECS["projection"].answer, case)


def _residual_projected_without_weights(right: Formula, case: Case) -> Any:
    projected = _unweighted_projection(case) @ _instead("bellman_residual")(right, case)
    return case["weighting"] @ projected**2


def _gradient_projected_without_weights(right: Formula, case: Case) -> Any:
    project, phi = _unweighted_projection(case), case["features"]
    slope = project @ (case["gamma"] * policy_matrix(case) @ phi - phi)
    return 2 * (case["weighting"] * (project @ _instead("bellman_residual")(right, case))) @ slope


def _myopic(right: Formula, case: Case) -> Any:
    return SPECS["value"].answer(case | {"policy": np.eye(len(case["R"][0]))[case["R"].argmax(1)]})


_known(
    "sampled_loss",
    "=msbe",
    "It is E[δ²] (mstde), not MSBE: it squares before it averages over successors, and so adds "
    "their variance.",
    _instead("mstde"),
)
_known(
    "mean_before_square",
    "=mstde",
    "It is MSBE, not E[δ²]: it averages over successors before it squares.",
    _instead("msbe"),
)
_known(
    "mean_reward",
    "r_next",
    "It uses each state's mean reward, not the reward of each successor.",
    _with(r_next=lambda case: (case["P_pi"] * case["r_next"]).sum(axis=1, keepdims=True)),
)
_UNPROJECTED = "It uses MSBE for MSPBE: the projection is missing."
_known("unprojected", "=mspbe", _UNPROJECTED, _instead("msbe"))
_known("unprojected", "=mspbe_gradient", _UNPROJECTED, _instead("msbe_gradient"))
_UNWEIGHTED = "The projection is unweighted: Φ(ΦᵀΦ)⁻¹Φᵀ, not Φ(ΦᵀDΦ)⁻¹ΦᵀD."
_known("unweighted_projection", "=mspbe", _UNWEIGHTED, _residual_projected_without_weights)
_known("unweighted_projection", "=mspbe_gradient", _UNWEIGHTED, _gradient_projected_without_weights)
_known(
    "unweighted_projection", "=projection =td_fixed_point", _UNWEIGHTED, _with(weighting=_uniform)
)
_known(
    "unweighted",
    "weighting",
    "The weighting is ignored: every state counts alike.",
    _with(weighting=_uniform),
    lambda right, case: len(case["weighting"]) * _with(weighting=_uniform)(right, case),
)
_SEMI = "It is the semi-gradient, which holds the target constant, and not the gradient."
_known("semi_gradient", "=msbe_gradient =mspbe_gradient", _SEMI, _instead("expected_semi_gradient"))
_known("semi_gradient", "=residual_gradient_update", _SEMI, _instead("td_update"))
DOUBLE_SAMPLING = (
    "It is biased by exactly the double-sampling term, E[∇δ²] − ∇MSBE: one successor serves for "
    "both factors. Draw a second, independent one."
)
_known("one_successor", "=msbe_gradient", DOUBLE_SAMPLING, _instead("mstde_gradient"))
_known(
    "msbe_minimizer",
    "=td_fixed_point",
    "It is the minimiser of MSBE, not the TD fixed point.",
    _instead("msbe_minimizer"),
)
_known(
    "msve_minimizer",
    "=td_fixed_point",
    "It is the best fit to the true values, not the TD fixed point.",
    _instead("msve_minimizer"),
)
_known(
    "reward_discounted",
    "=value =q =optimal_value =discounted_return",
    "The first reward is discounted too: it is γ times the answer.",
    lambda right, case: case["gamma"] * right(case),
)
_known(
    "uniform_policy",
    "policy next_policy",
    "The policy is ignored: every action counts alike.",
    _with(policy=lambda case: 1 / case["policy"].shape[1]),
    _with(next_policy=lambda case: 1 / case["next_policy"].shape[1]),
)
_known(
    "minimizes",
    "=optimal_value =optimal_policy",
    "It minimises the return, as if rewards were costs.",
    lambda right, case: -right(case | {"R": -case["R"]}),
)
_known("myopic", "=optimal_policy", "It is greedy for the next reward alone.", _myopic)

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
    _known(
        f"{_one}_and_{_other}_swapped",
        _other,
        f"{_one} and {_other} are swapped, perhaps in the adapter.",
        _swapped(_one, _other),
    )

FACTORS = {"half": 0.5, "double": 2.0, "negated": -1.0, "minus_half": -0.5, "minus_double": -2.0}


def _scaled(name: str) -> Mistake:
    text = f"It is {FACTORS[name]:g} times the specification."
    return Mistake(name, text, frozenset(), (lambda right, case: FACTORS[name] * right(case),))


def mistakes_for(spec: Spec) -> Iterator[Mistake]:
    """The specific ones first, then computing another specification altogether."""
    for name, text, formula in spec.rivals:
        yield Mistake(name, text, frozenset(), (_computing(formula),))
    yield from (mistake for mistake in MISTAKES if mistake.applies(spec))
    for other in SPECS.values():
        related = other.family.shapes is spec.family.shapes and other.axes == spec.axes
        if related and other.name != spec.name and other.score is None:
            text = f"It computes {other.name}, not {spec.name}."
            yield Mistake(other.name, text, frozenset(), (_instead(other.name),))


def convention_named(spec: Spec, name: object) -> Mistake:
    known = {m.name: m for m in reversed([*mistakes_for(spec), *map(_scaled, FACTORS)])}
    if not isinstance(name, str) or name not in known:
        raise InvalidInput(
            f"{spec.name} has no convention {quoted(name)}. {suggestion(name, known)}"
        )
    return known[name]


def following(spec: Spec, convention: Mistake) -> Spec:
    """The specification of code that follows a convention."""
    return replace(spec, exact=lambda case: convention.forms[0](spec.answer, case))

"""One experiment for each combination of some settings."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from itertools import product
from typing import Any

from symbell.errors import InvalidInput
from symbell.experiment.results import Experiment
from symbell.experiment.running import run
from symbell.model.mdp import MDP
from symbell.model.problem import Problem, as_problem
from symbell.model.symbols import name_of
from symbell.progress import progress

_OPTIONS = set(inspect.signature(run).parameters) - {"problem"}


def sweep(
    problems: Problem | MDP | Mapping[Any, Problem],
    learners: Any,
    *,
    over: Mapping[Any, Iterable[Any]] | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> list[tuple[dict[str, Any], Experiment]]:
    """Call `run` for each problem and each combination of the values in `over`.

    A key of `over` is an option of `run`, a symbol of the model, or "discount". A SymPy symbol
    as a key always means the model's. The results are in order, and the same on any executor.

    >>> results = sweep(examples.load("w_to_2w"), "td", over={"gamma": [0.4, 0.6]},
    ...                 steps=10, alpha=0.1)
    >>> [(settings, found["td"].stable) for settings, found in results]
    [({'gamma': 0.4}, True), ({'gamma': 0.6}, False)]
    """
    named = problems if isinstance(problems, Mapping) else {None: problems}
    axes = {name: list(values) for name, values in (over or {}).items()}
    jobs = []
    for (label, model), values in product(named.items(), product(*axes.values())):
        chosen = dict(zip(axes, values, strict=True))
        problem, own = _applied(as_problem(model), chosen)
        settings = ({} if label is None else {"problem": label}) | chosen
        jobs.append((settings, problem, {"learners": learners} | options | own))
    if executor is None:
        return [(name, run(problem, **own)) for name, problem, own in progress(jobs, "sweep")]
    futures = [(settings, executor.submit(run, problem, **own)) for settings, problem, own in jobs]
    return [(settings, future.result()) for settings, future in progress(futures, "sweep")]


def _applied(problem: Problem, chosen: Mapping[Any, Any]) -> tuple[Problem, dict[str, Any]]:
    """The problem at the chosen values of its symbols, and the chosen options of `run`."""
    options = {name: x for name, x in chosen.items() if isinstance(name, str) and name in _OPTIONS}
    symbols = {name: x for name, x in chosen.items() if name not in options}
    still_open = set(map(name_of, problem.symbols)) - set(map(str, symbols))
    if both := still_open.intersection(options):
        raise InvalidInput(
            f"{min(both)} is both a symbol of the model and an option. "
            "Name the model's by its SymPy symbol."
        )
    return problem.subs(symbols) if symbols else problem, options

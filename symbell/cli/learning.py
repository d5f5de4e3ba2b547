"""symbell guarantees, symbell experiment and symbell plot"""

from __future__ import annotations

import json
import os
from argparse import Namespace
from importlib import import_module
from pathlib import Path
from typing import Any

from symbell.cli.models import entries, heading, problem_from
from symbell.errors import InvalidInput
from symbell.model.labels import shown
from symbell.theory.guarantees import study


def guarantees(options: Namespace) -> int:
    problem = problem_from(options)
    sizes = {name: getattr(options, name) for name in ("alpha", "beta", "ratio")}
    found = study.guarantees(problem, _learners(options), theta=entries(options, "theta"), **sizes)
    if options.json:
        used = {"policy": found.policy, "weighting": found.weighting}
        print(json.dumps({name: each.to_json() | used for name, each in found.items()}, indent=2))
    else:
        print("\n".join([*heading(options, problem), "", found.body()]))
    return 0


def experiment(options: Namespace) -> int:
    tools, problem = _tools(options.plot, options.csv), problem_from(options)
    if options.csv and Path(options.csv).resolve() == Path(options.model).resolve():
        raise InvalidInput("--csv names the model's own file. Choose another name.")
    names = ("steps", "alpha", "beta", "runs", "seed", "expected", "trajectories", "every")
    settings = {name: getattr(options, name) for name in names}
    found = tools.run(problem, _learners(options), theta=entries(options, "theta"), **settings)
    if options.csv:
        found.write_csv(options.csv)
    if options.plot:
        tools.save(tools.plot(found), options.plot)
    print("\n".join([*heading(options, problem), found.summary()]))
    return 0


def plot(options: Namespace) -> int:
    tools, problem = _tools(options.file), problem_from(options)
    if options.picture == "transition-graph":
        if options.theta is not None:
            raise InvalidInput("The transition graph does not depend on --theta. Leave it out.")
        axes = tools.transition_graph(problem)
    else:
        axes = getattr(tools, options.picture)(problem, entries(options, "theta"))
    tools.save(axes, options.file)
    return 0


def _learners(options: Namespace) -> list[str] | None:
    return options.learner and [name for word in options.learner for name in word.split(",")]


def _tools(picture: str | None, table: str | None = None) -> Any:
    """The experiment package, once it is clear that a long run's files could be written."""
    os.environ["MPLBACKEND"] = "agg"
    if picture:
        import_module("symbell.experiment.figures").check_format(picture)
    for path in filter(None, (picture, table)):
        if not Path(path).parent.is_dir():
            raise InvalidInput(f"Cannot write {shown(path)}: its folder does not exist.")
    return import_module("symbell.experiment")

"""Reasons not to accuse a step that fails: it may rest on something that was not read."""

from __future__ import annotations

from dataclasses import dataclass, field

from symbell.derivations import worked
from symbell.derivations.meaning import algebra, ranges
from symbell.derivations.meaning.readings import Claim, Link, Reading
from symbell.derivations.meaning.tree import (
    TARGET,
)
from symbell.derivations.text.syntax import Group, Item

RESUMED = "it may continue another formula than the one before it"


@dataclass(frozen=True)
class Circumstances:
    """What the text around a step contributes.

    `assumed` hypotheses were declared, and `stated` ones seen in the prose. A failing step is not
    accused if there are `doubts`, or if it has a symbol among the `constrained`, unless one slip
    explains it. Nothing lifts an `excuse`. A `quiet` step is only ever confirmed.
    """

    assumed: frozenset[str] = frozenset()
    stated: tuple[str, ...] = ()
    premises: tuple[Claim, ...] = ()
    doubts: tuple[str, ...] = ()
    excuse: str = ""
    constrained: dict[str, int] = field(default_factory=dict)
    has_prose: bool = False
    resumed: bool = False
    quiet: bool = False


def doubt_about(failed: list[Reading], around: Circumstances) -> str:
    """The first reason not to accuse a step whose readings fail, if there is one."""
    doubts = [doubt for reading in failed for doubt in reading.reader.doubts]
    doubts += [*around.doubts, *[RESUMED] * around.resumed]
    if around.has_prose:
        doubts += [hunch for reading in failed for hunch in reading.reader.hunches]
    if around.has_prose and not any(reading.reader.anchored for reading in failed):
        doubts.append("nothing in it is clearly about an MDP")
    numbers = [n.data for r in failed for side in r.sides for n in side.walk() if n.op == "number"]
    if around.has_prose and any(number > 2 for number in numbers):
        doubts.append("its numbers may be those of a particular model")
    nodes = [node for reading in failed for side in reading.sides for node in side.walk()]
    in_policy = any(node.op == "gradient" and node.args[1] == TARGET for node in nodes)
    if around.has_prose and in_policy and failed[0].reader.survey.letters & {*"dμρνJη"}:
        doubts.append("a policy gradient depends on which law over states the text means")
    if around.has_prose and len(failed[0].reader.survey.weights) > 1:
        doubts.append("it depends on what the text says of the second weights")
    for side in (side for reading in failed for side in reading.sides):
        names = {n.data for n in side.walk() if n.op in ("given", "standard")}
        for name in sorted(names & around.constrained.keys()):
            doubts.append(f"line {around.constrained[name]} may restrict {name}")
    return doubts[0] if doubts else ""


def sets_number(link: Link, reading: Reading, around: Circumstances) -> bool:
    """Whether the step gives a quantity a value that only a particular model could have."""
    assert reading.claim is not None
    for side, other in zip(reading.sides, (link.right, link.left), strict=True):
        run = other.run
        is_named = 0 < len(run) < 3 and run[0].letter not in ("", *ranges.LETTERS, "γ")
        is_named = is_named and all(map(_is_arguments, run[1:]))
        if any(n.op == "decimal" and n.data[0] * 2 != 1 for n in side.walk()):
            return True
        if worked.is_closed_form(side) and side.has("decimal"):
            return True
        if worked.is_closed_form(side) and is_named and link.relation == "=":
            return bool(
                reading.reader.notation.model or around.has_prose or not algebra.is_zero(side)
            )
    return False


def _is_arguments(item: Item) -> bool:
    clauses = item.base.clauses + item.base.given if isinstance(item.base, Group) else ()
    return bool(clauses) and all(len(clause.sides[0].terms) == 1 for clause in clauses)

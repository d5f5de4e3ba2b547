"""Every way to read a step, from the most usual on."""

from __future__ import annotations

import contextlib
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from symbell import limits
from symbell.derivations.meaning import algebra, chance
from symbell.derivations.meaning.context import Choices, Frame, Notation, Survey
from symbell.derivations.meaning.reader import Reader
from symbell.derivations.meaning.scripts import integer
from symbell.derivations.meaning.tree import (
    ACTION,
    FEATURE,
    PAIRS,
    POLICY,
    SCALAR,
    STATE,
    VALUES,
    WEIGHTS,
    Node,
    described,
)
from symbell.derivations.obstacles import IllFormed, Unread
from symbell.derivations.text.parsing import formula
from symbell.derivations.text.syntax import Terms, spell


class Link(NamedTuple):
    """left relation right. `head` is the first side of the chain that it belongs to."""

    left: Terms
    relation: str
    right: Terms
    head: Terms | None = None


@dataclass(frozen=True)
class Claim:
    """A typed relation, for all values of its free variables, in worlds that meet its `needs`."""

    left: Node
    relation: str
    right: Node
    needs: frozenset[str] = frozenset()
    premises: tuple[Claim, ...] = ()

    def walk(self) -> Iterator[Node]:
        yield from self.left.walk()
        yield from self.right.walk()
        for premise in self.premises:
            yield from premise.walk()


@dataclass
class Reading:
    """A claim, or the obstacle to it, with the reader that got that far."""

    reader: Reader
    claim: Claim | None = None
    obstacle: Unread | IllFormed | None = None
    sides: list[Node] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    misplaced: str = ""

    @property
    def notes(self) -> list[str]:
        return self.reader.choices.notes() + self.remarks

    @property
    def assumptions(self) -> list[str]:
        choices = self.reader.choices
        pinned = self.reader.notation.pins
        return [
            c.options[c.taken]
            for k, c in choices.made.items()
            if c.taken >= c.admissible and k not in pinned
        ]


def readings(link: Link, notation: Notation, *, update: bool = False) -> Iterator[Reading]:
    """Raises `Unread` at the end if there are more than can be tried."""
    survey = Survey([link.left, link.right], link.head)
    pending = deque([dict(notation.pins)])
    for _ in range(limits.READINGS):
        if not pending:
            return
        reading = _read(link, notation, survey, pending.popleft(), update)
        pending += reading.reader.choices.alternatives()
        yield reading
    if pending:
        raise Unread(f"it can be read in more than {limits.READINGS} ways")


def _read(
    link: Link, notation: Notation, survey: Survey, fixed: Mapping[str, int], update: bool
) -> Reading:
    """An expectation depends on what is free outside it, which is known only after one pass."""
    outside: dict[str, Node] = {}
    if link.head is not None and survey.letters & {"E", "Var", "Cov", "P", "p", "Pr"}:
        scout = Reader(notation, Choices(fixed), survey, {})
        with contextlib.suppress(Unread, IllFormed):
            scout.expression(link.head)
        outside = scout.outside
    for _ in range(2):
        reader = Reader(notation, Choices(fixed), survey, outside)
        reader.is_equation, reader.is_update = link.relation == "=", update
        if update:
            reader.frame = Frame(integer(reader, formula("t")))
        reading = Reading(reader)
        try:
            reading.claim = _claim(reading, link)
        except (Unread, IllFormed) as obstacle:
            reading.obstacle = obstacle
        if not reader.has_expectation or reader.outside.keys() == outside.keys():
            break
        outside = reader.outside
    return reading


def _claim(reading: Reading, link: Link) -> Claim:
    reader, bound = reading.reader, []
    for terms in (link.left, link.right):
        reader.bound = set()
        reading.sides.append(reader.expression(terms))
        bound.append(reader.bound)
    left, right = reading.sides
    for side, other, names in ((right, left, bound[1]), (left, right, bound[0])):
        alone = set(_samples(side)) - set(_samples(other))
        for name in sorted(n for n in names if reader.outside.get(n) in alone):
            reading.misplaced = (
                reading.misplaced or f"{name} is used outside the sum or mean that binds it"
            )
    if link.relation == "=" and not reader.is_update:
        left, right = _in_expectation(reader, link, left, right)
    if left.type in (VALUES, PAIRS) and right.type == SCALAR and link.left.item:
        left = _at_free_arguments(reading, link.left, left, right)
    model = reader.notation.model
    if model and model.width == 1 and (left.type, right.type) == (WEIGHTS, SCALAR):
        left = algebra.index(left, [Node("element", FEATURE, data=0)])
    if left.type == right.type == POLICY or left.type == right.type == "operator":
        raise Unread(f"it compares {described(left.type)} with another")
    if ACTION not in (left.type, right.type):
        algebra.shape(left), algebra.shape(right)
    elif link.relation != "=":
        raise Unread("it orders actions")
    verb = "set equal to" if link.relation == "=" else "compared with"
    left, right = algebra.alike(left, right, verb)
    if algebra.is_matrix(left.type) and link.relation != "=":
        raise Unread("an order between matrices is ambiguous")
    _check_names(reader)
    for node in (*left.walk(), *right.walk()):
        if node.op == "unread":
            raise Unread(node.data)
    return Claim(left, link.relation, right, frozenset(reader.needs))


def _check_names(reader: Reader) -> None:
    """Letters that are spellings of one object mean different ones when they stand together."""
    if {"stationary", "behavior-stationary"} <= reader.needs:
        raise Unread("it weights states by two policies")
    for spellings in reader.spellings.values():
        if len(spellings) > 1 and spellings != {"d", "μ"}:
            raise Unread(f"{' and '.join(sorted(spellings))} may be different things")


def _samples(node: Node) -> list[Node]:
    """The free states, actions and rewards of a side, and the draws outside its expectations."""
    if node.op == "draw":
        return [node]
    if not node.random:
        return [v for v in node.free if v.type in (STATE, ACTION) or v.domain == "reward"]
    found = [sample for arg in node.visible for sample in _samples(arg)]
    return [sample for sample in found if sample.op == "draw" or sample in node.free]


def _in_expectation(reader: Reader, link: Link, left: Node, right: Node) -> Sequence[Node]:
    """The reading in which a sample on the right, such as r + γV(s′), stands for its mean."""
    known, others = set(_samples(left)), set(_samples(right))
    extra = [node for node in others - known if node.op == "draw" or node.name in ("s'", "r", "a'")]
    is_start = all(
        n.type in (STATE, ACTION) and (n.op == "draw" or n.name in ("s", "a")) for n in known
    )
    wording = "the right side is averaged over what follows: it is true only in expectation"
    if known and extra and is_start and reader.choose("averaged", "", assuming=[wording]):
        return left, chance.averaged(reader, link.right, sorted(known, key=repr))
    return left, right


def _at_free_arguments(reading: Reading, side: Terms, vector: Node, other: Node) -> Node:
    """A left side that was written without its (s)."""
    names = ["s", "a"][: 1 + (vector.type == PAIRS)]
    found = {v.name: v for v in other.free}
    if not all(name in found for name in names):
        return vector
    reading.remarks.append(f"{spell(side)} stands for {spell(side)}({', '.join(names)})")
    return algebra.index(vector, [found[name] for name in names])

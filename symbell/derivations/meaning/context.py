"""What a formula is read against: the document's notation, and the choices that make a reading."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from symbell.derivations.meaning.tree import Node
from symbell.derivations.text.syntax import Group, Item, Terms, items_in, lone
from symbell.model.problem import Problem

VALUE_LETTERS = frozenset("VvQq")
WEIGHT_LETTERS = frozenset("θwω")
OBJECTIVES = {
    **dict.fromkeys(["MSBE", "BE"], "msbe"),
    **dict.fromkeys(["MSPBE", "PBE"], "mspbe"),
    **dict.fromkeys(["MSVE", "VE"], "msve"),
    **dict.fromkeys(["MSTDE", "TDE"], "mstde"),
}


class Definition(NamedTuple):
    """head(parameters) = body.

    A `soft` one lasts for a section, and the symbol's usual meaning is tried after it. An `unusual`
    one gives a standard letter another meaning, or a policy one that may depend on the moment.
    """

    head: Item
    parameters: tuple[Group, ...]
    body: Terms | None
    line: int
    soft: bool = False
    unusual: bool = False


@dataclass
class Notation:
    """What the document has said so far. `pins` are choices that it has settled."""

    model: Problem | None = None
    definitions: list[Definition] = field(default_factory=list)
    pins: dict[str, int] = field(default_factory=dict)


class Choice(NamedTuple):
    """One ambiguity, and the option taken. Options from `admissible` on add a hypothesis."""

    options: tuple[str, ...]
    admissible: int
    taken: int


class Choices:
    """The ambiguities met in reading a formula once. Those not `fixed` take their first option."""

    def __init__(self, fixed: Mapping[str, int]) -> None:
        self.fixed = fixed
        self.made: dict[str, Choice] = {}

    def choose(self, key: str, *options: str, assuming: Sequence[str] = ()) -> int:
        """Each option describes itself; an empty one goes without saying."""
        if key not in self.made:
            every = (*options, *assuming)
            self.made[key] = Choice(
                every, len(options), min(self.fixed.get(key, 0), len(every) - 1)
            )
        return self.made[key].taken

    def alternatives(self) -> Iterator[dict[str, int]]:
        """The readings that differ from this one in one open choice, and fix all before it."""
        settled = dict(self.fixed)
        for key, choice in self.made.items():
            if key not in self.fixed:
                yield from (settled | {key: other} for other in range(1, len(choice.options)))
                settled[key] = 0

    def notes(self) -> list[str]:
        made = self.made.values()
        return [c.options[c.taken] for c in made if c.taken < c.admissible and c.options[c.taken]]


class Frame(NamedTuple):
    """The inside of an expectation, where s, a, r and s′ are drawn at step `now`."""

    now: Node
    hidden: frozenset[str] = frozenset()


class Survey:
    """What a step mentions anywhere, which decides the symbols that lean on their neighbours."""

    def __init__(self, sides: Sequence[Terms], head: Terms | None = None) -> None:
        own = [item for side in sides for item in items_in(side)]
        self.items = items = own + list(items_in(head) if head else ())
        self.letters = letters = {item.letter for item in items}
        self.weights = [letter for letter in "θwω" if letter in letters]
        self.has_norm = any(isinstance(i.base, Group) and i.base.bracket in "|‖" for i in items)
        runs = [run for side in _all_terms(sides, items) for _, run in side.terms]
        self.has_operator = any(item.letter in ("T", "B") for run in runs for item in run[:-1])
        values = [item for item in own if item.letter in VALUE_LETTERS]
        marks = {inner.letter for item in values for inner in _script_items(item)}
        self.has_true_value = bool(marks & {"π", "*"})
        self.has_bare_value = any(item.is_plain for item in values)
        self.has_features = bool(
            letters & {"Φ", "φ", "Π", *OBJECTIVES}
            or marks & WEIGHT_LETTERS
            or any(item.accent == "hat" for item in values)
        )
        self.policy_weights = {
            inner.letter for item in items if item.letter == "π" for inner in _script_items(item)
        } & WEIGHT_LETTERS
        self.behaviour_letters = {
            item.letter
            for run in runs
            for item, after in itertools.pairwise(run)
            if isinstance(after.base, Group) and after.base.given and item.letter in ("μ", "β")
        }


def _script_items(item: Item) -> Iterator[Item]:
    return filter(None, map(lone, item.subs + item.sups))


def _all_terms(sides: Sequence[Terms], items: Sequence[Item]) -> Iterator[Terms]:
    yield from sides
    for item in items:
        if isinstance(item.base, Group):
            yield from (s for clause in item.base.clauses + item.base.given for s in clause.sides)
        else:
            yield from (cell for row in getattr(item.base, "rows", ()) for cell in row)

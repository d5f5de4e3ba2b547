"""Subscripts and superscripts: a policy, a time, weights, an index, a power or a transpose."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from symbell.derivations.meaning import algebra
from symbell.derivations.meaning.tree import (
    FEATURE,
    INTEGER,
    SCALAR,
    STATE,
    Node,
    affine,
    combined,
)
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.syntax import Group, Item, Number, Run, Terms, spell

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader

T = TypeVar("T")
Tail: TypeAlias = list[tuple[int, Run]]

COUNTERS = frozenset("tknmijlℓ")
_HORIZONS = frozenset("THNKhτ")


class Cursor:
    """The items of a run that are still to be read, and the terms after the run."""

    def __init__(self, run: Run, tail: Tail | None = None) -> None:
        self.items = list(run)
        self.tail = [] if tail is None else tail

    def __bool__(self) -> bool:
        return bool(self.items)

    def peek(self) -> Item:
        return self.items[0]

    def take(self) -> Item:
        if not self.items:
            raise Unread("an operator has nothing to act on")
        return self.items.pop(0)

    def rest(self) -> Run:
        rest, self.items = tuple(self.items), []
        return rest

    def group(self, brackets: str = "(") -> Group | None:
        """The next item's content, if it is in one of these brackets. It is not taken."""
        base = self.items[0].base if self.items else None
        return base if isinstance(base, Group) and base.bracket in brackets else None


class Scripts:
    """An item's scripts, from which a symbol takes those that it understands."""

    def __init__(self, item: Item) -> None:
        self.item = item
        self.subs, self.sups = list(item.subs), list(item.sups)

    def take(self, read: Callable[[Group], T | None], where: str = "_^") -> T | None:
        """What `read` makes of the first script that it accepts."""
        for groups in [{"_": self.subs, "^": self.sups}[mark] for mark in where]:
            for at, group in enumerate(groups):
                if (found := read(group)) is not None:
                    del groups[at]
                    return found
        return None

    def word(self, *words: str, where: str = "_^") -> str | None:
        return self.take(lambda group: spell(group) if spell(group) in words else None, where)

    @property
    def left(self) -> Item:
        return replace(self.item, subs=tuple(self.subs), sups=tuple(self.sups))

    def label(self) -> str:
        """Take every script that is no transpose or square, and spell the name with them."""
        kept = [group for group in self.sups if is_operation(group)]
        name = spell(replace(self.item, sups=tuple(g for g in self.item.sups if g not in kept)))
        self.subs, self.sups = [], kept
        return name

    @property
    def has_label(self) -> bool:
        return bool(self.subs) or not all(map(is_operation, self.sups))


def is_operation(group: Group) -> bool:
    return spell(group) in ("⊤", "T", "-1", "2")


def is_integer(reader: Reader, terms: Terms | None) -> bool:
    """Whether `integer` can read an expression."""
    return terms is not None and all(_monomial(reader, run) for _, run in terms.terms)


def _monomial(reader: Reader, run: Run) -> bool:
    if len(run) == 2 and _whole(run[0]) is not None:
        run = run[1:]
    item = run[0]
    if len(run) > 1 or item.subs or item.sups:
        return False
    if isinstance(item.base, Group):
        return item.base.bracket == "(" and is_integer(reader, item.base.only)
    if (known := reader.scope.get(spell(item))) is not None:
        return known.op == "affine" or (known.op == "variable" and known.domain == INTEGER)
    return _whole(item) is not None or item.letter in COUNTERS | _HORIZONS


def _whole(item: Item) -> int | None:
    is_whole = isinstance(item.base, Number) and item.base.text.isdigit() and item.is_plain
    return int(spell(item)) if is_whole and len(spell(item)) < 10 else None


def integer(reader: Reader, terms: Terms | None) -> Node:
    """A time, an exponent or the end of a range."""
    if terms is None or not is_integer(reader, terms):
        raise Unread(f"{spell(terms) if terms else 'a list'} is not understood as a whole number")
    parts = []
    for sign, run in terms.terms:
        item, name = run[-1], spell(run[-1])
        if isinstance(item.base, Group):
            part = integer(reader, item.base.only)
        elif (value := _whole(item)) is not None:
            part = affine(value)
        else:
            part = reader.scope.get(name) or reader.free(name, INTEGER)
            if item.letter in _HORIZONS and name not in reader.scope:
                reader.doubts.append(f"{name} may be a horizon, and only endless sums are modelled")
        parts.append((sign * (_whole(run[0]) or 0 if len(run) == 2 else 1), part))
    return combined(*parts)


def with_scripts(reader: Reader, node: Node, item: Item) -> Node:
    """`node` with the scripts of `item` read as indices, transposes and powers."""
    for sub in item.subs:
        node = algebra.index(node, _indices(reader, node, sub))
    if item.primes and not item.letter:
        if not (algebra.is_vector(node.type) or algebra.is_matrix(node.type)) or item.primes > 1:
            raise Unread("a prime after a bracket is not understood")
        node = algebra.transpose(node)
    for sup in item.sups:
        text = spell(sup)
        if text == "⊤" or (text in ("T", "t", "'") and node.type != SCALAR and _turns(node, text)):
            node = algebra.transpose(node)
        elif text in ("1/2", "fraction(1,2)", "0.5"):
            node = algebra.root(node)
        elif text != "T" or node.op != "index":
            node = algebra.power(node, integer(reader, sup.only))
    return node


def _turns(node: Node, mark: str) -> bool:
    """Whether a superscript T or t transposes. On a square matrix, t is a power."""
    return not isinstance(node.type, str) and (mark == "T" or algebra.is_vector(node.type))


def _indices(reader: Reader, node: Node, sub: Group) -> list[Node]:
    found = []
    for clause in sub.clauses:
        for item in clause.sides[0].run if not clause.relations else ():
            known = reader.known(spell(item))
            if known is None and item.letter == "s" and not reader.frame:
                known = reader.free(spell(item), STATE)
            if known is None or known.type not in (STATE, FEATURE, "action"):
                break
            found.append(known)
        else:
            continue
        found = []
        break
    if not found or node.type == SCALAR or sub.given:
        raise Unread(f"the subscript {spell(sub)} is not understood")
    return found

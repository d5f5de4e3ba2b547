"""Series written with dots. The pattern is found in the meaning of the terms beside the dots."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from symbell.derivations.meaning import algebra
from symbell.derivations.meaning.tree import INFINITY, Node, affine, combined, later, number
from symbell.derivations.text.syntax import Run, Terms

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader

# Given the two values of a whole number in two terms, what stands there in the general term.
Slot = Callable[[Node, Node], Node]


class _NoPattern(Exception):
    pass


def is_dots(run: Run) -> bool:
    return len(run) == 1 and run[0].letter == "…"


def separated(terms: Terms) -> Iterator[tuple[int, Run]]:
    """The terms, with dots that lack their plus sign as a term of their own."""
    for sign, run in terms.terms:
        if len(run) > 1 and run[-1].letter == "…" and len(terms.terms) > 1:
            yield from [(sign, run[:-1]), (1, run[-1:])]
        else:
            yield sign, run


def filled(reader: Reader, parts: list[Node | None]) -> list[Node]:
    """The terms, with a series for each None. One that has no pattern is marked unread."""
    done: list[Node] = []
    for at, part in enumerate(parts):
        try:
            following = parts[at + 1] if at + 1 < len(parts) else None
            index = algebra.counter(reader.level)
            if (
                not (part or following)
                and at > 2
                and parts[at - 2] is None
                and done[-2].op == "range"
            ):
                name, low, _, term = done[-2].args  # a + … + (the general term) + …
                done[-2:] = [algebra.series(name, low, INFINITY, term)]
            elif part or following or len(done) < 3 or not reader.choose("pattern", "", ""):
                done.append(part or _series(index, done, following))
            else:  # the last term may be the odd one out
                rest = _series(index, done[:-1], None)
                done.append(rest.with_args(index, affine(2), *rest.args[2:]))
        except _NoPattern:
            shape = done[-1].type if done else ("1", "1")
            done.append(Node("unread", shape, data="the pattern behind the dots is not clear"))
    return done


def _series(index: Node, before: list[Node], after: Node | None) -> Node:
    if not before or (after is None and len(before) < 2):
        raise _NoPattern
    if after is None:

        def onward(first: Node, second: Node) -> Node:
            step = combined((1, second), (-1, first))
            if step.args:
                raise _NoPattern
            return combined((1, second), (step.data[0], index))

        return algebra.series(index, affine(1), INFINITY, _general(before[-2], before[-1], onward))
    gaps = set()

    def between(first: Node, last: Node) -> Node:
        gap = combined((1, last), (-1, first))
        direction = 1 if gap.data[len(gap.args) > 0] > 0 else -1
        gaps.add(combined((direction, gap)))
        return combined((1, first), (direction, index))

    term = _general(before[-1], after, between)
    if len(gaps) != 1 or not _steps_by_one(before):
        raise _NoPattern
    return algebra.series(index, affine(1), later(gaps.pop(), -1), term)


def _steps_by_one(before: list[Node]) -> bool:
    steps = set()

    def record(first: Node, second: Node) -> Node:
        steps.add(combined((1, second), (-1, first)))
        return first

    try:
        if len(before) > 1:
            _general(before[-2], before[-1], record)
    except _NoPattern:
        return True
    return steps <= {affine(1), affine(-1)}


def _general(first: Node, second: Node, slot: Slot) -> Node:
    """The term of which both are cases. A factor that the first lacks has power 0 there."""
    earlier, factors = _powers(first), []
    for base, exponent in _powers(second):
        before = affine(0)
        for at, (candidate, its_exponent) in enumerate(earlier):
            if _same_form(candidate, base):
                base, before = _merged(candidate, base, slot), its_exponent
                del earlier[at]
                break
        else:
            if base.op in ("draw", "index", "expect", "sum", "number") or algebra.is_vector(
                base.type
            ):
                raise _NoPattern
        exponent = _merged(before, exponent, slot)
        factors.append(base if exponent == affine(1) else algebra.power(base, exponent))
    if any(base.op != "identity" and base != number(1) for base, _ in earlier):
        raise _NoPattern
    return algebra.product(*factors)


def _powers(node: Node) -> list[tuple[Node, Node]]:
    if node.op in ("scale", "dot"):
        return _powers(node.args[0]) + _powers(node.args[1])
    if node.op == "power":
        return [(base, _times(exponent, node.args[1])) for base, exponent in _powers(node.args[0])]
    return [(node, affine(1))]


def _times(a: Node, b: Node) -> Node:
    if a.args:
        raise _NoPattern
    return combined((a.data[0], b))


def _same_form(a: Node, b: Node) -> bool:
    if a.op == b.op == "affine":
        return True
    alike = (a.op, a.type, a.data, len(a.args)) == (b.op, b.type, b.data, len(b.args))
    return alike and all(map(_same_form, a.args, b.args))


def _merged(a: Node, b: Node, slot: Slot) -> Node:
    if a == b:
        return a
    if a.op == "affine":
        return slot(a, b)
    return a.with_args(*(_merged(x, y, slot) for x, y in zip(a.args, b.args, strict=True)))

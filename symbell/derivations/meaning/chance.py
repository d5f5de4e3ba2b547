"""Expectations, variances, probabilities of events, and indicators."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbell.derivations.meaning import algebra, elements, marks, means, ranges
from symbell.derivations.meaning.context import Frame
from symbell.derivations.meaning.laws import Law, Mean, drawn, equal, flattened, value_of
from symbell.derivations.meaning.scripts import Cursor, Scripts, with_scripts
from symbell.derivations.meaning.tree import (
    ACTION,
    SCALAR,
    WEIGHTING,
    Node,
    draw,
    number,
)
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.syntax import (
    Group,
    Item,
    Terms,
    spell,
)

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader


def read(reader: Reader, item: Item, cursor: Cursor) -> Node:
    group = cursor.group("([{")
    if group is not None and group.bracket == "(" and not group.given and len(cursor.items) > 1:
        # E (x − y) z: round brackets may only be the first factor.
        continues = item.letter == "E" and cursor.items[1].letter not in ranges.LETTERS
        if continues and reader.choose(f"reach of E {spell(group)}", "", ""):
            group = None
    conditions = group.given if group else ()
    if group is None:
        run = cursor.rest()
        names = [spell(c.sides[0]) for sub in item.subs for c in sub.clauses if c.relations]
        parts, after = [ranges.reach(reader, names, run, cursor)], item.bare()
    else:
        parts, after = elements.listed(group), cursor.take()
    if len(parts) != 1 + (item.letter == "Cov"):
        raise Unread(f"{item.letter} is given {spell(group or item)}")
    squared = item.letter == "E" and [spell(sup) for sup in after.sups] == ["2"] and not conditions
    inside = "E[x]² is the mean of the square"
    if squared and group and group.bracket == "(":
        squared = bool(reader.choose("square", "", inside))
    elif squared:
        squared = bool(reader.choose("square in brackets", "", assuming=[inside]))

    def moment(mean: Mean) -> Node:
        x, y = (reader.expression(part) for part in (parts[0], parts[-1]))
        if item.letter == "E":
            return mean(algebra.power(x, 2) if squared else x)
        if x.type != SCALAR and y.type != SCALAR:
            y = algebra.transpose(y)
        both = mean(algebra.multiply(x, y))
        return algebra.subtract(both, algebra.multiply(mean(x), mean(y)))

    node = Law(reader, Scripts(item), conditions, parts).average(moment)
    return node if squared else with_scripts(reader, node, after)


def probability(reader: Reader, scripts: Scripts, group: Group) -> Node:
    """Pr(S_{t+1} = s′ | S_t = s) is the mean of an indicator."""
    events = list(flattened(group.clauses))
    values = [value_of(reader, event) for event in events]
    law = Law(reader, scripts, group.given, [event.sides[0] for event in events])
    scripts.subs, scripts.sups = [], []

    def chance(mean: Mean) -> Node:
        places = [drawn(reader, event.sides[0]) for event in events]
        return mean(algebra.product(*map(equal, places, values)))

    return law.average(chance)


def indicator(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node | None:
    """The event in a subscript or in the brackets that follow, as 1 or 0."""
    group = scripts.subs[0] if scripts.subs else cursor.group("([{")
    if group is not None and len(group.clauses) == 1 and not group.clauses[0].relations:
        inner = group.only.item if group.only else None
        group = inner.base if inner and isinstance(inner.base, Group) and scripts.subs else group
    if group is None or group.given:
        return None
    terminal = (
        "terminal" in spell(group) and "non" not in spell(group) and "not" not in spell(group)
    )
    if not terminal and any(clause.relations != ("=",) for clause in group.clauses):
        return None
    del (scripts.subs or cursor.items)[0]
    if terminal:
        if not reader.is_update:
            raise Unread("terminal states are not modelled")
        return number(0)
    pairs = [elements.elements(reader, clause.sides) for clause in group.clauses]
    if None in pairs:
        raise Unread(f"the event {spell(group)} is not understood")
    return algebra.product(*(equal(*pair) for pair in pairs if pair))


def averaged(reader: Reader, side: Terms, known: Sequence[Node]) -> Node:
    """A side in expectation over the draws and successors that are not among `known`."""
    now = elements.now(reader)
    conditions = []
    for node in known:
        place = node if node.op == "draw" else draw("SA"[node.type == ACTION], now)
        conditions.append(Node("condition", SCALAR, place, node))
    kept = {node.name for node in known if node.op == "variable"}
    with reader.inside(frame=Frame(now, frozenset(reader.outside) - kept - {"t"})):
        body = reader.expression(side)
    return means.expectation(body, [marks.default_policy(reader), now, WEIGHTING, *conditions])

"""Policies as probabilities, importance ratios, and laws over states."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from symbell.derivations.meaning import algebra, elements, marks
from symbell.derivations.meaning.algebra import probability_of
from symbell.derivations.meaning.context import WEIGHT_LETTERS
from symbell.derivations.meaning.elements import arguments, of_type
from symbell.derivations.meaning.scripts import Cursor, Scripts, integer, is_integer, with_scripts
from symbell.derivations.meaning.tree import (
    ACTION,
    BEHAVIOR,
    GAMMA,
    INTEGER,
    SCALAR,
    START,
    STATE,
    TARGET,
    VALUES,
    WEIGHTING,
    Node,
    combined,
    draw,
    number,
    standard,
    variable,
)
from symbell.derivations.obstacles import IllFormed, Unread
from symbell.derivations.text.syntax import Clause, Group, Terms, lone, spell

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader


def _unweighted(clauses: tuple[Clause, ...]) -> list[Terms]:
    """The arguments, without a trailing θ."""
    return [c.sides[0] for c in clauses if spell(c) not in (*WEIGHT_LETTERS, "θ_t")]


def policy(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """π(a | s) is a probability, and π(s) the action of a deterministic policy."""
    group = cursor.group("([")
    node = marks.policy_named(reader, scripts)
    if group is None:
        return node
    first, second = _unweighted(group.clauses), _unweighted(group.given)
    kinds = (ACTION, STATE) if second else (STATE, ACTION)
    found = elements.elements(reader, first + second, kinds)
    types = [element.type for element in found or []]
    if found and types == [STATE] and not second:
        if node.op == "given":
            reader.needs.add(f"deterministic {node.data}")
        return with_scripts(reader, Node("act", ACTION, node, found[0]), cursor.take())
    if not found or set(types) != {STATE, ACTION} or len(types) != 2:
        raise Unread(f"the arguments {spell(group)} of a policy are not understood")
    if second and types == [STATE, ACTION]:
        name = spell(scripts.item)
        raise IllFormed(
            f"{name}{spell(group)} has its arguments swapped: a policy is {name}(a|s)", certain=True
        )
    probability = probability_of(node, *of_type(ACTION, found), *of_type(STATE, found))
    return with_scripts(reader, probability, cursor.take())


def ratio(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """ρ_t = π(A_t | S_t) / b(A_t | S_t), and its products. ρ(s) is a law over states instead."""

    def at(state: Node, action: Node) -> Node:
        return algebra.divide(*(probability_of(p, action, state) for p in (TARGET, BEHAVIOR)))

    def at_time(time: Node) -> Node:
        return at(draw("S", time), draw("A", time))

    found = arguments(reader, cursor, STATE, ACTION)
    sub = scripts.subs[0] if scripts.subs else None
    reader.anchored = True
    if [node.type for node in found] == [STATE, ACTION] and not scripts.has_label:
        return with_scripts(reader, at(*found), cursor.take())
    if not found and sub and sub.clauses[0].relations == (":",) and len(sub.clauses) == 1:
        low, high = (integer(reader, side) for side in scripts.subs.pop(0).clauses[0].sides)
        step = variable("", INTEGER, reader.level + 1)
        return Node("product", SCALAR, step, low, high, at_time(combined((1, step))))
    if not found and sub and is_integer(reader, sub.only) and (spell(sub) != "0" or reader.frame):
        return at_time(integer(reader, scripts.subs.pop(0).only))
    if not found and not scripts.has_label and not reader.choose("ρ", "", ""):
        return at(elements.sample(reader, "s"), elements.sample(reader, "a"))
    return distribution(reader, scripts, cursor)


def distribution(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """d, μ or ρ: the weighting, the start, or one of the three laws that d^π may mean."""
    item, group = scripts.item, cursor.group()
    if item.is_decorated:
        raise Unread(f"{spell(item)} is not understood")
    if scripts.word("0", where="_"):
        reader.spelled("first state", f"{item.letter}_0")
        return START
    origin = scripts.take(lambda sub: _origin(reader, sub), "_")
    followed = marks.policy_of(reader, scripts)
    scripts.word("γ")
    if group and len(group.clauses) == 1 and len(group.given) == 1 and followed:
        origin = _origin(reader, Group("", group.given))
        cursor.items[0] = replace(cursor.peek(), base=replace(group, given=()))
    if followed is None:
        if origin is not None:
            raise Unread(f"{spell(item)} is not understood")
        may_start = item.letter in "μρν" and reader.choose(
            item.letter, "", f"{item.letter} is the start"
        )
        node = START if may_start else WEIGHTING
        reader.spelled(node, item.letter)
        return node
    name = spell(item)
    meanings = {
        "stationary": f"{name} is the stationary distribution",
        "discounted": f"{name} is the discounted occupancy, which sums to 1",
        "visits": f"{name} counts discounted visits, without the factor 1 − γ",
    }
    if origin is not None:
        del meanings["stationary"]
    meaning = list(meanings)[reader.choose(f"occupancy {len(meanings)}", *meanings.values())]
    if meaning == "stationary":
        reader.needs.add("stationary" if followed != BEHAVIOR else "behavior-stationary")
        node = (
            WEIGHTING
            if followed in (TARGET, BEHAVIOR)
            else standard("stationary", VALUES, followed)
        )
    else:
        node = standard("visits", VALUES, followed, origin or START)
        if meaning == "discounted":
            node = algebra.multiply(algebra.subtract(number(1), GAMMA), node)
    found = arguments(reader, cursor, STATE, ACTION)
    if [element.type for element in found] == [STATE, ACTION]:
        pair = algebra.multiply(
            algebra.index(node, found[:1]), probability_of(followed, *found[::-1])
        )
        return with_scripts(reader, pair, cursor.take())
    return node


def _origin(reader: Reader, sub: Group) -> Node | None:
    """Where an occupancy starts: a law, or one state."""
    item = lone(sub)
    if item is None or item.letter not in ("μ", "ρ", "ν", "s"):
        return None
    if item.letter != "s":
        return reader.expression(sub.clauses[0].sides[0])
    state = elements.named_element(reader, item, STATE)
    return state and Node("unit", VALUES, state)

"""A name alone on the left of an equation: a new name, an update, or a claim about a known one."""

from __future__ import annotations

import re
from contextlib import suppress
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from symbell.derivations.meaning import definitions
from symbell.derivations.meaning.context import OBJECTIVES, Choices, Notation, Survey
from symbell.derivations.meaning.reader import Reader
from symbell.derivations.meaning.readings import Link, readings
from symbell.derivations.meaning.scripts import Scripts
from symbell.derivations.meaning.tree import ACTION, STATE, Node
from symbell.derivations.obstacles import IllFormed, Unread
from symbell.derivations.text.syntax import Group, Item, Terms, items_in, spell


class Standing(Enum):
    NEW = auto()  # it has no meaning yet
    LABEL = auto()  # it is known only as something arbitrary, and its scripts make it a name
    FREE = auto()  # a letter for something arbitrary, such as V or w
    INDEX = auto()  # a state, an action or a counter, which an equation only sets for a moment
    DEFINED = auto()  # the document has defined it
    SHARED = auto()  # it has a usual meaning, and authors use the letter for other things too
    FIXED = auto()  # it has one meaning


class Head(NamedTuple):
    item: Item
    parameters: tuple[Group, ...]
    standing: Standing


_SHARED = frozenset("AbCδDdμνξρφxXJηΠΞIBTγSsaRrPp")
_UPDATED = frozenset("VvQqθwωUuπ")


def is_update(left: Terms, right: Terms) -> bool:
    """Whether an equation gives the next iterate, or is an assignment with a step size."""
    item = next(iter(left.run), None)
    if item is None or item.letter == "Δ":
        return item is not None and len(left.run) == 2
    if item.letter not in _UPDATED:
        return False
    marks = [spell(group).strip("()") for group in item.subs + item.sups]
    others = [other for other in items_in(right) if other.letter.upper() == item.letter.upper()]
    is_stepped = any(other.letter in "αη" for other in items_in(right) if other.letter)
    if any(re.fullmatch(r"[tknijmh]\+[1n]|new", mark) for mark in marks):
        return True
    if any(re.fullmatch(r"[tknijm]|\d", mark) for mark in marks):
        return any(
            re.fullmatch(r".-1|\d", spell(g).strip("()")) for o in others for g in o.subs + o.sups
        )
    return is_stepped and spell(item) in map(spell, others) and len(left.run) <= 2


def head_of(left: Terms, right: Terms, notation: Notation) -> Head | None:
    """None if the left side is no lone name, or if the right side mentions it too."""
    found = definitions.head_of(left)
    if found is None:
        return None
    item, parameters = found
    reader = Reader(notation, Choices(notation.pins), Survey([left, right]), {})
    try:
        node = reader.expression(left)
    except (Unread, IllFormed):
        is_known = reader.used_definitions and not reader.is_defined(item)
        is_known = is_known or (item.letter in "πVvQqPprsaSγ" and _has_meaning(item, parameters))
        return None if is_known else Head(item, parameters, Standing.NEW)
    if spell(item) in (Scripts(other).label() for other in items_in(right)):
        return None
    return Head(item, parameters, _standing(reader, item, node))


def _has_meaning(item: Item, parameters: tuple[Group, ...]) -> bool:
    """Whether a name is one of the theory's own, whatever arguments it was given."""
    return item.is_plain or (
        item.letter != "π"
        and bool(parameters)
        and not item.accent
        and all(spell(g) in "π*" for g in item.subs + item.sups)
    )


def has_usual_parts(head: Head, body: Terms) -> bool:
    """Whether a definition is made of just the parts of the standard one, so that it means that."""
    letters = {item.letter for item in items_in(body)} - set("sSaAt/·") - {""}
    usual = {"δ": ("Rγv", "RγV", "rγv", "rγV"), "ρ": ("πb", "πμ")}.get(head.item.letter, ())
    is_one_step = not head.parameters and ":" not in spell(head.item)
    return head.item.letter == "Π" or (is_one_step and letters in map(set, usual))


def is_readable(body: Terms, notation: Notation) -> bool:
    """Whether a definition's body has a meaning, taking its parameters as they stand."""
    with suppress(Unread):
        return any(
            reading.sides and not reading.sides[0].has("unread")
            for reading in islice(readings(Link(body, "=", body), notation), 8)
        )
    return False


def _standing(reader: Reader, item: Item, node: Node) -> Standing:
    if reader.used_definitions and reader.is_defined(item):
        return Standing.DEFINED
    while node.op in ("index", "act", "table"):
        node = node.args[0]
    if node.op in ("variable", "affine") or node.type in (STATE, ACTION):
        return Standing.INDEX
    if node.op == "given":
        return Standing.LABEL if reader.doubts else Standing.FREE
    if reader.doubts or (item.letter == "G" and (item.sups or ":" in spell(item))):
        return Standing.SHARED
    marked = any(spell(group)[0] in "π*" for group in item.subs + item.sups)
    if (
        item.letter in OBJECTIVES
        or item.letter not in _SHARED
        or (marked and item.letter in "ATBPpRr")
    ):
        return Standing.FIXED
    if item.letter in "TB" and (item.subs or item.sups):
        return Standing.FIXED
    takes_pair = reader.outside.keys() >= {"s", "a"}
    return Standing.FIXED if takes_pair and item.letter in "APpRr" else Standing.SHARED

"""States, actions and rewards as arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbell.derivations.meaning.scripts import Cursor, integer, is_integer
from symbell.derivations.meaning.tree import (
    ACTION,
    FEATURE,
    REWARD,
    SCALAR,
    STATE,
    Node,
    Type,
    affine,
    draw,
    later,
)
from symbell.derivations.text.syntax import Group, Item, Name, Terms, spell, terms_of
from symbell.model.labels import key

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader

# The letters that always name an element, and those that do where one is expected.
DOMAINS = {"s": STATE, "a": ACTION, "r": REWARD}
BORROWED = {**dict.fromkeys("xyzij", STATE), **dict.fromkeys("ub", ACTION)}
DRAWN = {"s": "S", "S": "S", "X": "S", "a": "A", "A": "A", "r": "R", "R": "R"}


def now(reader: Reader) -> Node:
    """The step that a symbol without a time belongs to."""
    if reader.frame:
        return reader.frame.now
    return integer(reader, terms_of(Item(Name("t")))) if "t" in reader.survey.letters else affine(0)


def time_of(reader: Reader, item: Item) -> Node | None:
    """The time in the subscript of S_t or r_{t+1}."""
    if len(item.subs) != 1 or not is_integer(reader, item.subs[0].only) or item.style == "script":
        return None
    return integer(reader, item.subs[0].only)


def reward_at(reader: Reader, letter: str, time: Node) -> Node:
    after, during = f"{letter}_{{t+1}} follows step t", f"{letter}_t follows step t"
    options = ("", during) if letter == "R" else ("", after)
    is_later = reader.choose(f"timing of {letter}", *options) == (letter == "r")
    return draw("R", later(time, -is_later))


def place(reader: Reader, item: Item) -> Node | None:
    """The draw that a name stands for inside an expectation."""
    kind = DRAWN.get(item.letter)
    sample = len(item.sups) == 1 and spell(item.sups[0]) in ("i", "(i)", "j", "(j)")
    if kind is None or item.accent or item.style == "script" or (item.sups and not sample):
        return None
    if item.sups:
        reader.doubts.append(f"{spell(item)} is one of several samples")
        reader.spelled("sample", f"sample {spell(item.sups[0]).strip('()')}")
    if not item.subs:
        return None if item.letter == "X" else draw(kind, later(now(reader), item.primes))
    time = time_of(reader, item)
    if time is None:
        return None
    time = later(time, item.primes)
    return reward_at(reader, item.letter, time) if kind == "R" else draw(kind, time)


def sample(reader: Reader, letter: str, primes: int = 0) -> Node:
    """The s, a, r or s′ that δ and φ refer to without writing it."""
    if reader.frame:
        return draw(DRAWN[letter], later(reader.frame.now, primes))
    name = letter + "'" * primes
    return reader.known(name) or reader.free(name, DOMAINS[letter])


def named_element(reader: Reader, item: Item, expected: str = "") -> Node | None:
    name = spell(item)
    if name in reader.scope:
        bound = reader.scope[name]
        is_reward = item.letter in "rR" and bound.type == SCALAR
        return bound if is_reward or bound.type in (STATE, ACTION, FEATURE) else None
    if constant := _of_model(reader, item, expected):
        return constant
    is_timed = bool(item.subs)
    if not is_timed and (known := reader.known(name)) is not None:
        return known if known.type in (STATE, ACTION) or known.data[1] == REWARD else None
    if (is_timed or reader.frame) and (drawn := place(reader, item)):
        if not reader.frame and drawn.data != "R":
            reader.outside.setdefault(name, drawn)
        return drawn
    if item.sups or item.style == "script" or (item.subs and item.letter not in "sa"):
        return None
    domain = DOMAINS.get(item.letter)
    if domain is None and item.letter in ("S", "A", "R") and expected:
        domain = DOMAINS[item.letter.lower()]
        reader.doubts += [f"{name} may be a particular state or action"] * (not reader.is_update)
    if domain is None and expected and BORROWED.get(item.letter) == expected:
        domain = expected
        reader.doubts += [f"{name} may be drawn by the expectation"] * bool(reader.frame)
    if domain and item.subs:
        reader.doubts.append(f"{name} may be a particular {domain}")
    return reader.free(name, domain) if domain else None


def _of_model(reader: Reader, item: Item, expected: str) -> Node | None:
    """A state or action of the model that was given, by its name."""
    model = reader.notation.model
    if model is None or spell(item) in ("s", "a", "s'", "a'", "r"):
        return None
    names = {_squeezed(label) for label in (spell(item), spell(item).replace("_", ""))}
    tables = {STATE: model.mdp.table.labels, ACTION: model.mdp.table.actions}
    for kind in sorted(tables, key=lambda kind: kind != expected):
        for at, label in enumerate(tables[kind]):
            if _squeezed(key(label)) in names and (expected or item.style == "text"):
                reader.about_model = True
                return Node("element", kind, data=at)
    return None


def _squeezed(name: str) -> str:
    return "".join(c for c in name if c not in " {}\\")


def element(reader: Reader, terms: Terms, expected: str = "") -> Node | None:
    """A state, an action or a reward, if that is what the expression is."""
    run = terms.run
    if not run:
        return None
    if len(run) == 1 and (found := named_element(reader, run[0], expected)):
        return found
    if len(run) > 1 and (found := _of_model(reader, Item(Name(spell(terms))), expected)):
        return found
    cursor = Cursor(run[1:])
    if run[0].letter in ("argmax", "argmin") or (
        (cursor.group() or len(run) == 1) and _may_act(reader, run[0])
    ):
        node = reader.expression(terms)
        return node if node.type in (STATE, ACTION) else None
    return None


def _may_act(reader: Reader, item: Item) -> bool:
    return item.letter in ("π", "μ") or reader.is_defined(item)


def elements(
    reader: Reader, parts: Sequence[Terms], expected: Sequence[str] = ()
) -> list[Node] | None:
    kinds = [*expected, *[""] * len(parts)]
    found = []
    for part, kind in zip(parts, kinds, strict=False):
        if (node := element(reader, part, kind)) is None:
            return None
        found.append(node)
    return found


def listed(group: Group) -> list[Terms]:
    """The expressions before the bar."""
    return [] if any(c.relations for c in group.clauses) else [c.sides[0] for c in group.clauses]


def elements_after(reader: Reader, expected: Sequence[str], cursor: Cursor) -> list[Node] | None:
    """The states and actions in the brackets that come next. The brackets are not taken."""
    group = cursor.group("([")
    if not expected or group is None or group.given:
        return None
    parts = listed(group)
    borrowing = len(parts) == len(expected)
    found = elements(reader, parts, expected if borrowing else ())
    return None if found and any(node.type == SCALAR for node in found) else found


def script_elements(reader: Reader, group: Group) -> list[Node] | None:
    """The states and actions of a script such as ss′ or s,a."""
    items = [item for part in listed(group) for item in part.run]
    usual = all(
        item.letter in ("s", "a", "S", "A") or spell(item) in reader.scope for item in items
    )
    if not items or group.given or not usual or spell(group) in ("S", "A"):
        return None
    return elements(reader, [terms_of(item) for item in items])


def of_type(kind: Type, nodes: list[Node]) -> list[Node]:
    return [node for node in nodes if node.type == kind]


def arguments(reader: Reader, cursor: Cursor, *kinds: str) -> list[Node]:
    """The elements in the brackets that come next, or none. The brackets are not taken."""
    group = cursor.group("([")
    parts = listed(group) if group and not group.given else []
    return elements(reader, parts, kinds if len(parts) > 1 else kinds[:1]) or []

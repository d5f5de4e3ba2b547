"""What a binder runs over, and how far to the right it reaches."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from symbell.derivations.meaning.context import WEIGHT_LETTERS
from symbell.derivations.meaning.elements import BORROWED, DOMAINS, listed
from symbell.derivations.meaning.scripts import COUNTERS, Cursor, integer
from symbell.derivations.meaning.tree import (
    ACTION,
    FEATURE,
    INFINITY,
    INTEGER,
    POLICY,
    REWARD,
    STATE,
    WEIGHT_VECTOR,
    Node,
    affine,
    later,
)
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.syntax import (
    Clause,
    Group,
    Item,
    Run,
    Terms,
    items_in,
    spell,
    terms_of,
)

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader

EXTREMES = ("max", "min", "argmax", "argmin")
LETTERS = frozenset([*EXTREMES, "sum", "prod", "int", "lim", "log", "diag", "∇", "E", "Var", "Cov"])
SETS = {
    **dict.fromkeys("SNX", STATE),
    **dict.fromkeys("AU", ACTION),
    **dict.fromkeys("RD", REWARD),
}


# All weights, or a class of policies that holds the deterministic stationary ones.
_WHOLE_SPACE = re.compile(
    r"R(\^\{?[a-zA-Z]\}?)?|Θ|ML|Π([_^]\{?([HMS]?[DR]|S|ML|(?i:det|sta)\w*)\}?)?"
)


class Index(NamedTuple):
    name: str
    domain: str
    low: Node | None = None
    high: Node | None = None


def reach(reader: Reader, names: list[str], run: Run, cursor: Cursor) -> Terms:
    """The body of a binder: its own term, and later ones up to the last that needs its index."""
    open_names = [name for name in names if name not in reader.scope]
    last = max((at + 1 for at, (_, r) in enumerate(cursor.tail) if _uses(r, open_names)), default=0)
    if not run:
        raise Unread("an operator has nothing to act on")
    if last and reader.choose(f"reach of {spell(terms_of(*run))}", "", ""):
        last = 0
    taken, cursor.tail[:] = cursor.tail[:last], cursor.tail[last:]
    return Terms(((1, run), *taken))


def _uses(run: Run, names: list[str]) -> bool:
    items = list(items_in(terms_of(*run)))
    binding = [
        c for item in items if item.letter in LETTERS for sub in item.subs for c in sub.clauses
    ]
    rebound = {spell(item) for clause in binding for item in items_in(clause.sides[0])}
    return any(spell(item) in names and spell(item) not in rebound for item in items)


def indices_of(reader: Reader, item: Item, body: Run) -> list[Index]:
    if len(item.subs) != 1 or len(item.sups) > 1 or item.subs[0].given:
        raise Unread(f"the range of {spell(item)} is not understood")
    clauses, upper = item.subs[0].clauses, item.sups[0].only if item.sups else None
    if len(clauses) == 1 and (found := _counting(reader, clauses[0], upper, body)):
        return [found]
    if item.sups or any(clause.relations not in ((), ("∈",)) for clause in clauses):
        raise Unread(f"the range of {spell(item)} is not understood")
    return [index for clause in clauses for index in _members(reader, clause)]


def _counting(reader: Reader, clause: Clause, upper: Terms | None, body: Run) -> Index | None:
    """A whole-number index, as in k = 0, k ≥ 0 or k → ∞. It may number the states or features."""
    item = clause.sides[0].item
    if item is None or item.letter not in COUNTERS | {"τ", "h", "T", "N", "H"} or item.subs:
        return None
    name, relation = spell(item), "".join(clause.relations)
    marked = {i.letter for i in items_in(terms_of(*body)) if name in map(spell, i.subs)}
    to_size = upper is not None and spell(upper) in ("n", "m", "d", "k", "K", "N", "|S|")
    if item.letter in "ij" and (not relation or (to_size and spell(clause) == f"{name}=1")):
        if "s" in marked and upper is not None:
            return Index(f"s_{name}", STATE)
        if marked & {"φ", *WEIGHT_LETTERS}:
            return Index(name, FEATURE)
        if not relation:
            return None
    endless = upper is None or spell(upper) == "∞"
    high = INFINITY if endless else integer(reader, upper)
    if not relation and item.letter in "tk":
        reader.doubts.append(f"the range of {name} is not written")
        return Index(name, INTEGER, affine(0), high)
    if relation == "→" and spell(clause.sides[1]) == "∞":
        return Index(name, INTEGER, affine(0), INFINITY)
    if relation not in ("=", "≥", ">"):
        return None
    if relation == "=" and upper is None:
        reader.doubts.append(f"the range of {name} is not written")
    return Index(name, INTEGER, later(integer(reader, clause.sides[1]), relation == ">"), high)


def _members(reader: Reader, clause: Clause) -> list[Index]:
    """The variables of s′ ∈ S, or of (s, a) ∈ S × A."""
    run = clause.sides[0].run
    if len(run) == 1 and isinstance(run[0].base, Group):
        run = tuple(item for part in listed(run[0].base) for item in part.run)
    sets = [item for item in clause.sides[1].run if item.letter != "×"] if clause.relations else []
    # A(s) is all the actions of a state, but S(s) or N(s) may be only some states.
    is_partial = any(
        isinstance(item.base, Group) and before.letter not in ("A", "U", "R", "Π")
        for before, item in pairwise(sets)
    )
    sets = [item for item in sets if not isinstance(item.base, Group)]
    if not run or is_partial or (clause.relations and len(sets) != len(run)):
        raise Unread(f"the range {spell(clause)} is not understood")
    found = []
    for item in run:
        named = SETS.get(sets[0].letter) if len(sets) == len(run) == 1 else None
        domain = DOMAINS.get(item.letter.lower()) or named or BORROWED.get(item.letter)
        if item.letter == "π" or item.letter in WEIGHT_LETTERS:
            domain = POLICY if item.letter == "π" else WEIGHT_VECTOR
            if sets and not _WHOLE_SPACE.fullmatch(spell(sets[0])):
                raise Unread(f"the set {spell(clause.sides[1])} may leave some out")
        elif not all(map(_is_whole_set, sets)) or (named and named != domain):
            domain = None
        if domain is None or not item.letter:
            raise Unread(f"the range {spell(clause)} is not understood")
        found.append(Index(spell(item), domain))
    return found


def _is_whole_set(item: Item) -> bool:
    """A_s is all the actions of a state, but S_s may be only some states."""
    marks = {spell(group) for group in item.subs + item.sups}
    allowed = {"+"} if SETS.get(item.letter) == STATE else {"+", "s", "s'", "x"}
    return item.letter in SETS and marks <= allowed and not item.is_decorated

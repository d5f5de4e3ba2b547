"""The syntax tree of one side of a relation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

CLOSERS = dict(zip("([{⟨|‖", ")]}⟩|‖", strict=True))


class Name(NamedTuple):
    text: str
    style: str = ""
    accent: str = ""


@dataclass(frozen=True)
class Number:
    text: str
    style: str = ""


@dataclass(frozen=True)
class Clause:
    """An expression, or several with relations between them, as in S_t = s."""

    sides: tuple[Terms, ...]
    relations: tuple[str, ...] = ()


@dataclass(frozen=True)
class Group:
    """What stands in brackets or in a script: a list, and perhaps a second one after a bar."""

    bracket: str
    clauses: tuple[Clause, ...]
    given: tuple[Clause, ...] = ()

    @property
    def only(self) -> Terms | None:
        """The content, if it is one expression."""
        plain = len(self.clauses) == 1 and not self.given and not self.clauses[0].relations
        return self.clauses[0].sides[0] if plain else None


@dataclass(frozen=True)
class Layout:
    """A "fraction", a "root" or a "matrix", with its parts row by row."""

    form: str
    rows: tuple[tuple[Terms, ...], ...]


@dataclass(frozen=True)
class Item:
    base: Name | Number | Group | Layout
    primes: int = 0
    subs: tuple[Group, ...] = ()
    sups: tuple[Group, ...] = ()

    @property
    def letter(self) -> str:
        return self.base.text if isinstance(self.base, Name) else ""

    @property
    def accent(self) -> str:
        return self.base.accent if isinstance(self.base, Name) else ""

    @property
    def style(self) -> str:
        return self.base.style if isinstance(self.base, Name | Number) else ""

    @property
    def is_bold(self) -> bool:
        """On a blackboard, underlining stands for it."""
        return self.style in ("bold", "underlined")

    @property
    def is_decorated(self) -> bool:
        return bool(self.primes or self.accent)

    @property
    def is_plain(self) -> bool:
        return not (self.subs or self.sups or self.is_decorated)

    def bare(self) -> Item:
        return replace(self, subs=(), sups=())


Run: TypeAlias = tuple[Item, ...]


@dataclass(frozen=True)
class Terms:
    """A sum. Each term is a sign and a run of items that stand side by side."""

    terms: tuple[tuple[int, Run], ...]

    @property
    def run(self) -> Run:
        """The items, if there is one term and no minus."""
        return self.terms[0][1] if len(self.terms) == 1 and self.terms[0][0] == 1 else ()

    @property
    def item(self) -> Item | None:
        return self.run[0] if len(self.run) == 1 else None


Syntax: TypeAlias = Terms | Item | Group | Clause


def terms_of(*items: Item) -> Terms:
    return Terms(((1, items),))


def script(terms: Terms) -> Group:
    return Group("", (Clause((terms,)),))


def lone(group: Group) -> Item | None:
    """The single item that a group or a script holds."""
    return group.only.item if group.only else None


def items_in(node: Syntax) -> Iterator[Item]:
    """Every item at any depth."""
    parts: Sequence[Syntax]
    if isinstance(node, Terms):
        parts = [item for _, run in node.terms for item in run]
    elif isinstance(node, Group):
        parts = node.clauses + node.given
    elif isinstance(node, Clause):
        parts = node.sides
    else:
        yield node
        cells = node.base.rows if isinstance(node.base, Layout) else ()
        inner = [node.base] if isinstance(node.base, Group) else []
        parts = [*inner, *(cell for row in cells for cell in row), *node.subs, *node.sups]
    for part in parts:
        yield from items_in(part)


def spell(node: Syntax) -> str:
    """A short plain spelling, the same for all ways to typeset it."""
    known = vars(node)
    if "spelling" not in known:
        known["spelling"] = _spelling(node)
    spelling: str = known["spelling"]
    return spelling


def _spelling(node: Syntax) -> str:
    if isinstance(node, Terms):
        text = "".join("+-"[sign < 0] + "".join(map(spell, run)) for sign, run in node.terms)
        return text.removeprefix("+")
    if isinstance(node, Clause):
        pairs = zip(("", *node.relations), node.sides, strict=True)
        return "".join(relation + spell(side) for relation, side in pairs)
    if isinstance(node, Group):
        lists = [",".join(map(spell, part)) for part in (node.clauses, node.given) if part]
        return node.bracket + "|".join(lists) + CLOSERS.get(node.bracket, "")
    base = node.base
    if isinstance(base, Layout):
        text = f"{base.form}({';'.join(','.join(map(spell, row)) for row in base.rows)})"
    else:
        text = spell(base) if isinstance(base, Group) else base.text
    text += {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303", "dot": "\u0307"}.get(
        node.accent, ""
    )
    scripts = [("_", spell(s)) for s in node.subs] + [("^", spell(s)) for s in node.sups]
    return (
        text
        + "'" * node.primes
        + "".join(m + (s if len(s) < 2 else f"{{{s}}}") for m, s in scripts)
    )

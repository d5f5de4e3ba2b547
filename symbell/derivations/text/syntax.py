"""The syntax tree of one side of a relation, and the parser that builds it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, TypeAlias

import lark

from symbell import limits
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.bars import resolve_bars
from symbell.derivations.text.cleaning import clean
from symbell.derivations.text.macros import CUSTOMARY, expand
from symbell.derivations.text.tokens import Token

_PAIRS = dict(zip("([{⟨|‖", ")]}⟩|‖", strict=True))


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
    def is_plain(self) -> bool:
        return not (self.primes or self.subs or self.sups or self.accent)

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
        return node.bracket + "|".join(lists) + _PAIRS.get(node.bracket, "")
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


def parse(tokens: Sequence[Token]) -> Terms:
    if not tokens:
        raise Unread("a side is empty")
    if len(tokens) > limits.SIDE_TOKENS:
        raise Unread(f"a side has more than {limits.SIDE_TOKENS:,} symbols")
    for token in tokens:
        if token.kind == "UNKNOWN":
            is_macro = token.text[0] == "\\" and token.text[1:].isalpha()
            hint = "; if it is your macro, give its file with --macros" * is_macro
            raise Unread(f"{token.text} is not understood{hint}")
    try:
        tree: Terms = _parser().parse(resolve_bars(list(tokens)))  # type: ignore[assignment]
    except lark.UnexpectedToken as error:
        found = error.token.value
        place = f"at {found.text}" if isinstance(found, Token) else "at its end"
        raise Unread(f"its brackets or signs do not parse, {place}") from None
    return tree


@cache
def formula(latex: str) -> Terms:
    """An expression that the checker itself writes in TeX."""
    return parse(clean(expand(latex, CUSTOMARY)))


class _Lexer(lark.lexer.Lexer):
    def __init__(self, _: object) -> None:
        pass

    def lex(self, tokens: list[Token]) -> Iterator[lark.Token]:  # type: ignore[override]
        for token in tokens:
            made = lark.Token("MATRIX" if token.text == "⟦" else token.kind, token.text)
            made.value = token
            yield made


def _parts(children: list[Any]) -> tuple[Any, ...]:
    return tuple(child for child in children if not isinstance(child, lark.Token))


class _Builder(lark.Transformer[lark.Token, Terms]):
    run = row = clauses = staticmethod(_parts)

    def terms(self, children: list[Any]) -> Terms:
        terms, sign = [], 1
        for child in children:
            if isinstance(child, lark.Token):
                sign *= -1 if child == "-" else 1
            else:
                terms.append((sign, child))
                sign = 1
        return Terms(tuple(terms))

    def item(self, children: list[Any]) -> Item:
        scripts = _parts(children[1:])
        subs, sups = (tuple(group for mark, group in scripts if mark == m) for m in "_^")
        return Item(children[0], len(children) - 1 - len(scripts), subs, sups)

    def sub(self, children: list[Any]) -> tuple[str, Group]:
        return "_", children[1]

    def sup(self, children: list[Any]) -> tuple[str, Group]:
        return "^", children[1]

    def name(self, children: list[Any]) -> Name:
        token = children[0].value
        return Name(token.text, token.style, token.accent)

    def number(self, children: list[Any]) -> Number:
        return Number(children[0].value.text, children[0].value.style)

    def group(self, children: list[Any]) -> Group:
        opener, contents, closer = children
        if _PAIRS[opener] != closer:
            raise Unread(f"a {opener} is closed by {closer}")
        return Group(str(opener), contents.clauses, contents.given)

    def matrix(self, children: list[Any]) -> Layout | Group:
        rows = _parts(children)
        if len(rows) == len(rows[0]) == 1:
            return Group("[", (Clause(rows[0]),))
        return Layout("matrix", rows)

    def fraction(self, children: list[Any]) -> Layout:
        return Layout("fraction", (_parts(children),))

    def root(self, children: list[Any]) -> Layout:
        return Layout("root", (_parts(children),))

    def argument(self, children: list[Any]) -> Any:
        return children[1]

    def contents(self, children: list[Any]) -> Group:
        return Group("", *_parts(children))

    def clause(self, children: list[Any]) -> Clause:
        return Clause(_parts(children), tuple(map(str, children[1::2])))


@cache
def _parser() -> lark.Lark:
    grammar = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", lexer=_Lexer, transformer=_Builder())

"""Everything that is not a name: numbers, brackets, norms, fractions and written-out vectors."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from symbell import limits
from symbell.derivations.meaning import algebra, binders, chance
from symbell.derivations.meaning.elements import listed
from symbell.derivations.meaning.scripts import Cursor, Scripts, with_scripts
from symbell.derivations.meaning.tree import (
    SCALAR,
    VALUES,
    WEIGHTING,
    Node,
    number,
    standard,
)
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.syntax import Group, Item, Layout, Name, Number, Terms, script, spell
from symbell.exact.scalar import Rational

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader


def read(reader: Reader, item: Item, cursor: Cursor) -> Node:
    base, scripts = item.base, Scripts(item)
    if isinstance(base, Number):
        node = _number(reader, base, scripts, cursor)
    elif isinstance(base, Layout):
        if (gradient := _derivative(base)) is not None:
            cursor.items[:0] = gradient
            return with_scripts(reader, binders.read(reader, cursor.take(), cursor), item)
        node = _layout(reader, base)
    else:
        assert isinstance(base, Group)
        node = _group(reader, base, scripts)
    return with_scripts(reader, node, scripts.left)


def _number(reader: Reader, base: Number, scripts: Scripts, cursor: Cursor) -> Node:
    if base.text == "1" and (base.style or scripts.subs or cursor.group("([{")):
        if (event := chance.indicator(reader, scripts, cursor)) is not None:
            return event
        if base.style:
            scripts.word("n", "S", "|S|")
            return Node("ones", (("S", "X")[reader.choose("ones", "", "")], "1"))
    if len(base.text) > limits.FORMULA_EXPONENT:
        raise Unread("a number is too long")
    whole, _, decimals = base.text.partition(".")
    value = Rational(int(whole + decimals), 10 ** len(decimals))
    if decimals:
        return Node("decimal", SCALAR, data=(value, Rational(1, 10 ** len(decimals))))
    return number(value)


def _derivative(layout: Layout) -> list[Item] | None:
    """∂f/∂θ as ∇_θ f."""
    if layout.form != "fraction":
        return None
    top, bottom = (part.run for part in layout.rows[0])
    if not top or len(bottom) != 2 or spell(top[0]) != "∂" or spell(bottom[0]) != "∂":
        return None
    nabla = Item(Name("∇"), subs=(script(Terms(((1, bottom[1:]),))),))
    operand = replace(script(Terms(((1, top[1:]),))), bracket="(")
    return [nabla, Item(operand)] if top[1:] else [nabla]


def _layout(reader: Reader, layout: Layout) -> Node:
    rows = [[reader.expression(cell) for cell in row] for row in layout.rows]
    if layout.form == "fraction":
        return algebra.divide(*rows[0])
    if layout.form == "root":
        return algebra.root(rows[0][0])
    return _written_out(reader, rows)


def _written_out(reader: Reader, rows: list[list[Node]]) -> Node:
    """A vector or matrix of the given model. Its size tells states from features."""
    model, cells = reader.notation.model, [cell for row in rows for cell in row]
    if model is None:
        raise Unread("a vector or matrix is written out; give its model with --model")
    if any(cell.type != SCALAR for cell in cells) or len(cells) != len(rows) * len(rows[0]):
        raise Unread("a matrix is made of blocks, or its rows differ in length")
    reader.about_model = True
    sizes, shape = {"S": len(model.mdp.states), "F": model.width}, []
    for side, count in (("rows", len(rows)), ("columns", len(rows[0]))):
        axes = ["1"] if count == 1 else [axis for axis, size in sizes.items() if size == count]
        if not axes:
            raise Unread(f"the model has neither {count} states nor {count} features")
        shape.append(axes[reader.choose(f"{count} {side}", *[""] * len(axes))])
    return Node("literal", (shape[0], shape[1]), *cells)


def _group(reader: Reader, group: Group, scripts: Scripts) -> Node:
    parts = listed(group)
    if not parts or group.given:
        raise Unread(f"{spell(group)} is not an expression")
    if group.bracket == "|" and spell(group) in ("|S|", "|A|", "|A(s)|"):
        return standard(f"count_{spell(group)[1]}", SCALAR)
    nodes = [reader.expression(part) for part in parts]
    if group.bracket == "⟨" and len(nodes) == 2:
        weight = _weight(reader, scripts, nodes[1]) if scripts.subs else None
        right = algebra.column(nodes[1])
        return algebra.inner(nodes[0], algebra.multiply(weight, right) if weight else right)
    if len(nodes) > 1 and group.bracket in "([":
        turned = any(spell(sup) in ("T", "⊤") for sup in scripts.sups)
        return _written_out(reader, [nodes] if turned else [[node] for node in nodes])
    if len(nodes) > 1 or group.bracket == "⟨":
        raise Unread(f"{spell(group)} is not an expression")
    if group.bracket == "‖" or (group.bracket == "|" and scripts.subs):
        return _norm(reader, nodes[0], scripts)
    if group.bracket == "|" and algebra.is_vector(nodes[0].type):
        as_norm = reader.choose("bars", "", "|·| of a vector is a norm")
        return _norm(reader, nodes[0], scripts) if as_norm else algebra.absolute(nodes[0])
    return algebra.absolute(nodes[0]) if group.bracket == "|" else nodes[0]


def _norm(reader: Reader, node: Node, scripts: Scripts) -> Node:
    if node.type == SCALAR:
        if scripts.subs and (node.free or node.random):
            raise Unread("a norm is taken of one entry")
        scripts.word("∞", "1", "2", where="_")
        return algebra.absolute(node)
    kind = scripts.word("∞", "1", "2", "max", where="_")
    if kind is None and not scripts.subs:
        kinds = ["∞", "2", "D"][: 2 + (node.type == VALUES)]
        notes = [f"‖·‖ is the {kind}-norm" for kind in kinds]
        kind = kinds[min(reader.choose("norm", *notes), len(kinds) - 1)]
    if kind in ("∞", "max"):
        if algebra.is_matrix(node.type):
            ones = Node("ones", (node.type[1], "1"))
            return Node("largest", SCALAR, algebra.multiply(Node("abs", node.type, node), ones))
        return Node("largest", SCALAR, algebra.absolute(node))
    if algebra.is_matrix(node.type):
        raise Unread("of the norms of a matrix, only ‖·‖_∞ is known")
    node = algebra.column(node)
    if kind == "1":
        return algebra.inner(Node("ones", node.type), algebra.absolute(node))
    if kind == "2":
        return algebra.root(algebra.inner(node, node))
    weight = algebra.diagonal(WEIGHTING) if kind == "D" else _weight(reader, scripts, node)
    return algebra.root(algebra.inner(node, algebra.multiply(weight, node)))


def _weight(reader: Reader, scripts: Scripts, vector: Node) -> Node:
    """The matrix of a weighted norm, from a subscript such as D, μ, C^{-1} or 2,d."""
    sub = scripts.subs.pop()
    parts = [part for part in listed(sub) if spell(part) != "2"]
    if len(parts) != 1:
        raise Unread(f"the norm with subscript {spell(sub)} is not known")
    if spell(parts[0]) == "π":
        reader.needs.add("stationary")
        return algebra.diagonal(WEIGHTING)
    weight = reader.expression(parts[0])
    if not algebra.is_matrix(weight.type) and weight.type != algebra.column(vector).type:
        raise Unread(f"the norm with subscript {spell(sub)} is not known")
    return weight if algebra.is_matrix(weight.type) else algebra.diagonal(weight)

"""The gradient: in which parameters it is taken, what it acts on, and how it is laid out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symbell.derivations.meaning import algebra
from symbell.derivations.meaning.context import WEIGHT_LETTERS
from symbell.derivations.meaning.marks import default_weights
from symbell.derivations.meaning.scripts import Cursor
from symbell.derivations.meaning.tree import (
    SCALAR,
    TARGET,
    WEIGHTS,
    Node,
    given,
)
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.syntax import (
    Item,
    Number,
    lone,
    spell,
)

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader


def gradient(reader: Reader, item: Item, cursor: Cursor) -> Node:
    mark = lone(item.subs[0]) if len(item.subs) == 1 else None
    if item.sups or (item.subs and (mark is None or mark.letter not in WEIGHT_LETTERS)):
        raise Unread(f"{spell(item)} is not a gradient in the weights")
    if mark and (mark.primes or mark.sups or any(spell(s) not in "tkn" for s in mark.subs)):
        raise Unread(f"{spell(item)} is not a gradient in the weights")
    survey, letter = reader.survey, mark.letter if mark else ""
    weighted = survey.has_features or survey.letters & {"δ", "x", "X", "C"}
    unmarked = not weighted and "π" in survey.letters and letter != "w"
    of_policy = unmarked or (bool(survey.policy_weights) and letter in ("", *survey.policy_weights))
    target = TARGET if of_policy else given(letter, WEIGHTS) if letter else default_weights(reader)
    if target.op != "given" or letter in reader.scope:
        raise Unread("a gradient is taken at weights that are fixed")
    with reader.inside(differentiating=True):
        operand = _operand(reader, cursor)
    if operand.has("gradient"):
        raise Unread("second derivatives are not known")
    if not of_policy and target not in operand.walk():
        reader.doubts.append(f"the text may make something under ∇ depend on {target.data}")
    return _laid_out(reader, operand, target, "K" if of_policy else "F")


def _operand(reader: Reader, cursor: Cursor) -> Node:
    """∇ acts on the next factor. After a constant or a vector it may act on the whole product."""
    if not cursor:
        raise Unread("an operator has nothing to act on")
    start, operand = cursor.peek(), reader.factor(cursor)
    is_constant = isinstance(start.base, Number) or getattr(start.base, "form", "") == "fraction"
    is_constant = is_constant and not operand.has("given", "standard")
    if cursor and (is_constant or operand.type != SCALAR):
        key = f"reach of ∇ {spell(start)}"
        if is_constant or not reader.choose(key, "", ""):
            cursor.items[: cursor.peek().letter == "·"] = []
            operand = algebra.multiply(operand, reader.product(cursor.rest(), []))
    return operand


def _laid_out(reader: Reader, operand: Node, target: Node, axis: str) -> Node:
    if algebra.is_matrix(algebra.shape(operand)):
        raise Unread("the gradient of a matrix is not known")
    node = _derivative(algebra.column(operand), target, axis)
    if operand.type == SCALAR:
        turned = reader.choose("gradient", "", "a gradient is a row")
    else:
        turned = operand.type[1] == "1" and not reader.choose(
            "Jacobian", "", "∇ of a vector is turned"
        )
    return algebra.transpose(node) if turned else node


def _derivative(node: Node, target: Node, axis: str) -> Node:
    """A row for each parameter. Series are differentiated term by term, and ∇ log f is ∇f / f."""
    shape = (axis, algebra.shape(node)[0])
    if node.op == "log":
        return algebra.divide(_derivative(node.args[0], target, axis), node.args[0])
    if node.has("log", "range"):
        if node.op == "add":
            return algebra.add(*(_derivative(term, target, axis) for term in node.args))
        if node.op in ("sum", "range"):
            return Node(node.op, shape, *node.args[:-1], _derivative(node.args[-1], target, axis))
        if node.op == "scale" and node.type == SCALAR:
            a, b = node.args
            terms = [
                algebra.multiply(x, _derivative(y, target, axis))
                for x, y in ((a, b), (b, a))
                if y.has("given", "standard")
            ]
            if terms:
                return terms[0] if len(terms) == 1 else algebra.add(*terms)
    return Node("gradient", shape, node, target)

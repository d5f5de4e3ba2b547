"""Building typed trees. Each function checks that its operands fit together."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from symbell.derivations.meaning.tree import (
    ACTION,
    FEATURE,
    INTEGER,
    OPERATOR,
    PAIR,
    PAIRS,
    SCALAR,
    STATE,
    VALUES,
    Node,
    Type,
    affine,
    described,
    number,
    variable,
)
from symbell.derivations.obstacles import IllFormed, Unread

_INDEXED_BY = {"S": (STATE,), "X": (STATE, ACTION), "F": (FEATURE,)}


def shape(node: Node) -> tuple[str, str]:
    if node.type == OPERATOR:
        raise Unread("an operator is applied to nothing")
    if isinstance(node.type, str):
        raise Unread(f"{described(node.type)} is used as a number")
    return node.type


def is_vector(type: Type) -> bool:
    return not isinstance(type, str) and type.count("1") == 1


def is_matrix(type: Type) -> bool:
    return not isinstance(type, str) and "1" not in type


def is_zero(node: Node) -> bool:
    return node.op == "number" and not node.data


def alike(a: Node, b: Node, verb: str) -> tuple[Node, Node]:
    """Two operands in one shape. A constant stands for a multiple of 1 or of I."""
    if a.type == b.type:
        return a, b
    if SCALAR in (a.type, b.type):
        constant, other = (a, b) if a.type == SCALAR else (b, a)
        varies = constant.random or any(v.type in (STATE, ACTION) for v in constant.free)
        varies = varies or constant.has("expect", "transpose")
        if not isinstance(other.type, str):
            rows, columns = other.type
            if is_zero(constant) or (
                not varies and (rows == columns or other.type in (VALUES, PAIRS))
            ):
                unit = Node("eye" if rows == columns else "ones", other.type)
                lifted = multiply(constant, unit)
                return (lifted, b) if a.type == SCALAR else (a, lifted)
    raise _mismatch(a, verb, b)


def _mismatch(a: Node, verb: str, b: Node) -> Exception:
    """Whether a policy has as many parameters as there are features is for the text to say."""
    axes = {axis for node in (a, b) if not isinstance(node.type, str) for axis in node.type}
    fault = Unread if axes >= {"K", "F"} else IllFormed
    return fault(f"{described(a.type)} is {verb} {described(b.type)}")


def add(a: Node, b: Node) -> Node:
    shape(a), shape(b)
    a, b = alike(a, b, "added to")
    return Node("add", a.type, a, b)


def negative(a: Node) -> Node:
    return multiply(number(-1), a)


def subtract(a: Node, b: Node) -> Node:
    return add(a, negative(b))


def multiply(a: Node, b: Node) -> Node:
    left, right = shape(a), shape(b)
    if SCALAR in (left, right):
        return Node("scale", right, a, b) if left == SCALAR else Node("scale", left, b, a)
    if left[1] != right[0]:
        raise _mismatch(a, "multiplied by", b)
    return Node("outer" if left[1] == "1" else "dot", (left[0], right[1]), a, b)


def product(*factors: Node) -> Node:
    return reduce(multiply, factors)


def transpose(a: Node) -> Node:
    rows, columns = shape(a)
    return a if a.type == SCALAR else Node("transpose", (columns, rows), a)


def column(a: Node) -> Node:
    return transpose(a) if shape(a)[0] == "1" else a


def inner(a: Node, b: Node) -> Node:
    return multiply(transpose(column(a)), column(b))


def power(a: Node, exponent: Node | int) -> Node:
    exponent = affine(exponent) if isinstance(exponent, int) else exponent
    if a.type == OPERATOR:
        return Node("iterate", OPERATOR, a, exponent)
    rows, columns = shape(a)
    if is_vector(a.type):
        raise Unread("a vector is raised to a power")
    if rows != columns:
        raise IllFormed(f"{described(a.type)} is not square, so it has no inverse and no powers")
    if a.op == "root" and exponent == affine(2):
        return a.args[0]
    return Node("power", a.type, a, exponent)


def divide(a: Node, b: Node) -> Node:
    if b.type != SCALAR:
        raise Unread(f"it divides by {described(b.type)}")
    return multiply(power(b, -1), a)


def root(a: Node) -> Node:
    if a.type != SCALAR:
        raise Unread(f"it takes the root of {described(a.type)}")
    return Node("root", SCALAR, a)


def absolute(a: Node) -> Node:
    if is_matrix(shape(a)):
        raise Unread("bars around a matrix are ambiguous")
    return Node("abs", a.type, a)


def diagonal(a: Node) -> Node:
    if not is_vector(a.type):
        raise Unread(f"diag is applied to {described(a.type)}")
    return Node("diagonal", (shape(column(a))[0],) * 2, column(a))


def arguments_of(type: Type) -> list[str]:
    """The kinds of element that pick one entry."""
    axes = () if isinstance(type, str) else type
    return [kind for axis in axes if axis != "1" for kind in _INDEXED_BY.get(axis, ("parameter",))]


def index(a: Node, elements: Sequence[Node]) -> Node:
    """An entry of a vector or matrix, or one row of a matrix as a vector."""
    rows, columns = shape(column(a))
    kinds = list(_INDEXED_BY.get(rows, ()))
    own, rest = elements[: len(kinds)], elements[len(kinds) :]
    found = [element.type for element in own]
    if not kinds or found != kinds or (rest and columns == "1"):
        wanted = ", ".join(arguments_of(a.type)) or "nothing"
        written = ", ".join(str(element.type) for element in elements)
        problem = f"{described(a.type)} takes ({wanted}), and is given ({written})"
        swapped = sorted(map(str, found)) == sorted(kinds) or len(elements) == len(kinds) == 1
        raise (IllFormed if kinds and swapped and not rest else Unread)(problem)
    place = Node("pair", PAIR, *own) if rows == "X" else own[0]
    entry = Node("index", (columns, "1"), column(a), place)
    return index(entry, rest) if rest else entry


def apply(operator: Node, operand: Node) -> Node:
    """A Bellman operator, or a product or power of operators and matrices, at a vector."""
    if operator.type != OPERATOR:
        return multiply(operator, operand)
    if is_zero(operand):
        operand = multiply(operand, Node("ones", VALUES))
    if operand.type not in (VALUES, PAIRS):
        raise Unread(f"a Bellman operator is applied to {described(operand.type)}")
    if operator.op == "compose":
        return apply(operator.args[0], apply(operator.args[1], operand))
    if operator.op == "operator_sum":
        return add(*(apply(part, operand) for part in operator.args))
    if operator.op == "bellman":
        return Node("backup", operand.type, operand, *operator.args)
    inside, count = operator.args
    if not count.args and 0 <= count.data[0] <= 4:
        return reduce(lambda vector, _: apply(inside, vector), range(count.data[0]), operand)
    hole = Node("variable", operand.type, data=("", "vector", operator.depth))
    step = apply(inside, hole)
    if step.type != operand.type:
        raise Unread("an operator that changes the shape is repeated")
    return Node("repeat", operand.type, hole, step, operand, count)


def series(name: Node, low: Node, high: Node, body: Node) -> Node:
    return Node("range", shape(body), name, low, high, body)


def counter(level: int) -> Node:
    """An index for a sum that the formula implies without writing it."""
    return variable("", INTEGER, level + 1)


def probability_of(policy: Node, action: Node, state: Node) -> Node:
    return index(Node("table", PAIRS, policy), [state, action])

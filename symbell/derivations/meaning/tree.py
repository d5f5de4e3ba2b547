"""The typed tree: what a formula means, free of how it was written.

A number, vector or matrix has a shape (rows, columns), each an axis: "1", "S" (states), "X"
(state-action pairs), "F" (features) or "K" (a policy's parameters). Other types are named.
A draw is a state, action, reward or return at some step of a trajectory.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from symbell import limits
from symbell.derivations.obstacles import Unread
from symbell.exact.scalar import Rational

Type: TypeAlias = tuple[str, str] | str

SCALAR, VALUES, PAIRS, WEIGHTS = ("1", "1"), ("S", "1"), ("X", "1"), ("F", "1")
STATE, ACTION, PAIR, FEATURE = "state", "action", "pair", "feature"
POLICY, OPERATOR = "policy", "operator"
# Domains of variables whose type is a shape.
REWARD, INTEGER, WEIGHT_VECTOR = "reward", "integer", "weights"

# Each of these binds its first argument.
BINDERS = frozenset(
    [
        "sum",
        "max",
        "argmax",
        "range",
        "product",
        "limit",
        "tabulate",
        "repeat",
        "least",
        "minimiser",
    ]
)
_AXES = {"S": "states", "X": "state-action pairs", "F": "features", "K": "policy parameters"}


class Node:
    """An operation on typed arguments. Nodes are immutable, and equal if their structure is."""

    __slots__ = ("_hash", "args", "data", "depth", "free", "op", "random", "size", "type")

    def __init__(self, op: str, type: Type, *args: Node, data: Any = None) -> None:
        self.op, self.type, self.args, self.data = op, type, args, data
        self._hash = hash((op, type, args, data))
        self.size: int = 1 + sum(arg.size for arg in args)
        self.depth: int = 1 + max((arg.depth for arg in args), default=0)
        if self.size > limits.TREE_NODES or self.depth > limits.TREE_DEPTH:
            raise Unread("it is too large once its definitions are written out")
        free = frozenset[Node]().union(*(arg.free for arg in args))
        if op in BINDERS:
            free -= {args[0]}
        self.free: frozenset[Node] = frozenset([self]) if op == "variable" else free
        self.random: bool = op == "draw" or any(arg.random for arg in self.visible)

    @property
    def visible(self) -> tuple[Node, ...]:
        """An expectation hides the draws of its body, but not those that it is conditioned on."""
        return self.args[1:] if self.op in ("expect", "condition") else self.args

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node) or self._hash != other._hash:
            return False
        mine = self.op, self.type, self.data, self.args
        return mine == (other.op, other.type, other.data, other.args)

    def __repr__(self) -> str:
        parts = [*map(repr, self.args), *([] if self.data is None else [str(self.data)])]
        return f"{self.op}({', '.join(parts)})"

    @property
    def name(self) -> str:
        """A variable's name as it was written."""
        return str(self.data[0])

    @property
    def domain(self) -> str:
        return str(self.data[1])

    def with_args(self, *args: Node) -> Node:
        return Node(self.op, self.type, *args, data=self.data)

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += node.args

    def has(self, *ops: str) -> bool:
        return any(node.op in ops for node in self.walk())

    def rewritten(self, change: Callable[[Node], Node | None]) -> Node:
        """The tree with each outermost node that `change` answers for replaced."""
        return change(self) or self.with_args(*(arg.rewritten(change) for arg in self.args))


def number(value: int | Rational) -> Node:
    return Node("number", SCALAR, data=Rational(value))


def variable(name: str, domain: str, level: int = 0) -> Node:
    """`level` is 0 for a free variable, and counts the binders around a bound one."""
    shape = {REWARD: SCALAR, INTEGER: SCALAR, WEIGHT_VECTOR: WEIGHTS}.get(domain)
    return Node("variable", shape or domain, data=(name, domain, level))


def given(name: str, type: Type) -> Node:
    """Something arbitrary: the claim is about every value of it."""
    return Node("given", type, data=name)


def standard(name: str, type: Type, *args: Node) -> Node:
    """A quantity of the problem, by its name in evidence/quantities.py."""
    return Node("standard", type, *args, data=name)


def affine(constant: int, terms: dict[Node, int] | None = None) -> Node:
    """A whole number such as t + k + 1, in one canonical form."""
    kept = sorted(((v, c) for v, c in (terms or {}).items() if c), key=lambda pair: pair[0].data)
    return Node("affine", SCALAR, *(v for v, _ in kept), data=(constant, *(c for _, c in kept)))


def combined(*parts: tuple[int, Node], constant: int = 0) -> Node:
    """Σ coefficient · part + constant, for whole-number variables and affine nodes."""
    terms: dict[Node, int] = {}
    for factor, part in parts:
        own, *coefficients = part.data if part.op == "affine" else (0, 1)
        constant += factor * own
        for v, c in zip(part.args if part.op == "affine" else [part], coefficients, strict=True):
            terms[v] = terms.get(v, 0) + factor * c
    return affine(constant, terms)


def later(time: Node, steps: int) -> Node:
    return combined((1, time), constant=steps)


def draw(kind: str, time: Node) -> Node:
    """S, A, R or G of a step. R is the reward that follows the step's action."""
    return Node("draw", {"S": STATE, "A": ACTION}.get(kind, SCALAR), time, data=kind)


def described(type: Type) -> str:
    if isinstance(type, str):
        return f"{'an' if type[0] in 'ao' else 'a'} {type}"
    rows, columns = type
    if "1" not in type:
        return f"a matrix of {_AXES[rows]} by {_AXES[columns]}"
    if type == SCALAR:
        return "a number"
    return f"a vector over {_AXES[rows]}" if columns == "1" else f"a row over {_AXES[columns]}"


GAMMA = Node("discount", SCALAR)
IDENTITY = Node("identity", SCALAR)
INFINITY = Node("infinity", SCALAR)
TARGET = given("π", POLICY)
BEHAVIOR = given("b", POLICY)
OPTIMAL = standard("optimal_policy", POLICY)
FEATURES = standard("features", ("S", "F"))
WEIGHTING = standard("weighting", VALUES)
START = standard("start", VALUES)

"""The typed tree of an expectation, with its sums and constants taken outside."""

from __future__ import annotations

from collections.abc import Sequence

from symbell.derivations.meaning.algebra import add, series, shape
from symbell.derivations.meaning.tree import (
    INFINITY,
    Node,
    affine,
)
from symbell.derivations.obstacles import Unread


def expectation(body: Node, setting: Sequence[Node]) -> Node:
    """The mean of `body`. `setting` is the policy, the first step, its law, and the conditions.

    Sums are taken outside, so that each term needs only the few steps that it mentions.
    """
    if not body.random:
        return body
    if body.op == "add":
        return add(*(expectation(term, setting) for term in body.args))
    if body.op == "range" and not any(end.random for end in body.args[1:3]):
        return body.with_args(*body.args[:3], expectation(body.args[3], setting))
    if body.op in ("scale", "dot", "outer"):
        a, b = body.args
        if not (a.random and b.random):
            return body.with_args(expectation(a, setting), expectation(b, setting))
        if (spread := _distributed(body)) is not None:
            return expectation(spread, setting)
    if any(_is_endless(node) for node in body.walk()):
        raise Unread("an infinite sum stands inside a nonlinear function of the trajectory")
    return Node("expect", shape(body), body, *setting, data=_degree(body))


def _is_endless(node: Node) -> bool:
    return node.op == "range" and node.random and node.args[2] == INFINITY


def _distributed(body: Node) -> Node | None:
    """A product with one infinite series among its factors, as a sum or a series of products."""
    endless = [any(map(_is_endless, arg.walk())) for arg in body.args]
    if sum(endless) != 1 or body.op not in ("scale", "dot", "outer"):
        return None
    at = endless.index(True)
    part = _distributed(body.args[at]) or body.args[at]

    def times(factor: Node) -> Node:
        return body.with_args(*body.args[:at], factor, *body.args[at + 1 :])

    if part.op == "add":
        return add(*map(times, part.args))
    if part.op == "range" and part.args[0] not in body.args[1 - at].free:
        return series(part.args[0], part.args[1], part.args[2], times(part.args[3]))
    return None


def _degree(node: Node) -> int:
    """The degree of a polynomial in the return. Two moments of the return are known exactly."""
    if not node.random or node.op == "expect":
        return 0
    degrees = [_degree(arg) for arg in node.args]
    if node.op == "draw" or not any(degrees):
        return int(node.op == "draw" and node.data == "G")
    degree = 3
    if node.op in ("add", "sum", "range", "transpose", "gradient"):
        degree = max(degrees)
    elif node.op in ("scale", "dot", "outer"):
        degree = sum(degrees)
    elif node.op == "power" and node.args[1] in (affine(1), affine(2)):
        degree = degrees[0] * node.args[1].data[0]
    if degree > 2:
        raise Unread("it needs more of the return's law than its mean and variance")
    return degree

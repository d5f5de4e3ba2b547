"""Symbols that act on what follows them: sums, maxima, limits, gradients and expectations."""

from __future__ import annotations

import re
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from symbell.derivations.meaning import algebra, chance
from symbell.derivations.meaning.elements import DOMAINS, listed
from symbell.derivations.meaning.gradients import gradient
from symbell.derivations.meaning.ranges import EXTREMES, SETS, Index, indices_of, reach
from symbell.derivations.meaning.scripts import Cursor, with_scripts
from symbell.derivations.meaning.tree import (
    ACTION,
    INFINITY,
    INTEGER,
    POLICY,
    SCALAR,
    STATE,
    WEIGHT_VECTOR,
    WEIGHTS,
    Node,
    affine,
    standard,
)
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.syntax import (
    Clause,
    Group,
    Item,
    Name,
    script,
    spell,
    terms_of,
)

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader


def read(reader: Reader, item: Item, cursor: Cursor) -> Node:
    if item.is_decorated:
        raise Unread(f"{spell(item.bare())} is not understood")
    if item.letter in ("E", "Var", "Cov"):
        return reader.applied(chance.read(reader, item, cursor), cursor)
    if item.letter == "∇":
        return gradient(reader, item, cursor)
    if item.letter in ("log", "diag"):
        if not item.is_plain:
            raise Unread(f"{spell(item)} is not understood")
        operand = reader.factor(cursor)
        if item.letter == "diag":
            return algebra.diagonal(operand)
        if operand.type != SCALAR:
            raise Unread("it takes the logarithm of a vector")
        return Node("log", SCALAR, operand)
    if item.letter == "int":
        return _integral(reader, item, cursor)
    if item.letter in EXTREMES and not item.subs:
        return _largest_of(reader, item, cursor)
    return _bound(reader, item, cursor)


def _bound(reader: Reader, item: Item, cursor: Cursor) -> Node:
    run = cursor.rest()
    indices = indices_of(reader, item, run)
    body = reach(reader, [index.name for index in indices], run, cursor)
    with ExitStack() as stack:
        names = [stack.enter_context(reader.binding(i.name, i.domain)) for i in indices]
        node = reader.expression(body, cursor.tail)
    if item.letter.startswith("arg") and len(indices) > 1:
        raise Unread(f"{item.letter} runs over several variables")
    for name, index in reversed(list(zip(names, indices, strict=True))):
        if name not in node.free and index.domain != INTEGER:
            reader.unused.append(f"{item.letter} runs over {name.name}, which its body never uses")
        node = _binder(reader, item.letter, name, index, node)
    return node


def _binder(reader: Reader, letter: str, name: Node, index: Index, body: Node) -> Node:
    shape = algebra.shape(body)
    if index.domain == INTEGER:
        assert index.low is not None
        assert index.high is not None
        if letter == "lim":
            return _limit(name, body)
        if letter == "sum":
            return algebra.series(name, index.low, index.high, body)
        if letter == "prod" and shape == SCALAR and index.high != INFINITY:
            return Node("product", SCALAR, name, index.low, index.high, body)
    elif letter == "sum" and index.domain not in (POLICY, WEIGHT_VECTOR):
        return Node("sum", shape, name, body)
    elif letter in EXTREMES and index.domain == WEIGHT_VECTOR:
        if letter.endswith("min") and shape == SCALAR:
            return _least(letter, name, body)
    elif letter in EXTREMES:
        return _extreme(reader, letter, name, body)
    raise Unread(f"{letter} over {name.name} is not understood")


def _extreme(reader: Reader, letter: str, name: Node, body: Node) -> Node:
    if name.type == POLICY:
        uses = sum(node == name for node in body.walk())
        if letter.startswith("arg"):
            raise Unread("several policies may attain the maximum")
        if (uses > 1 and not body.has("expect")) or body.has("abs", "root", "log"):
            reader.doubts.append("the maximum over policies may lie at a stochastic one")
    signed = algebra.negative(body) if letter.endswith("min") else body
    if letter.startswith("arg"):
        if body.type != SCALAR or name.type not in (STATE, ACTION):
            raise Unread(f"{letter} over {name.name} is not understood")
        return Node("argmax", name.type, name, signed)
    largest = Node("max", body.type, name, signed)
    return algebra.negative(largest) if letter == "min" else largest


def _least(letter: str, name: Node, body: Node) -> Node:
    """Over weights. A norm is least where its square is."""
    square = body.args[0] if body.op == "root" else body
    if any(name in n.free for n in square.walk() if n.op in ("max", "largest", "abs", "root")):
        raise Unread("only a quadratic function of the weights can be minimised")
    best = Node("minimiser", WEIGHTS, name, square)
    return best if letter == "argmin" else Node("least", SCALAR, name, body, best)


def _limit(name: Node, body: Node) -> Node:
    if body.op == "index" and name not in body.args[1].free:
        return body.with_args(_limit(name, body.args[0]), body.args[1])
    if body.op == "repeat" and body.args[3] == affine(0, {name: 1}):
        hole, step, start, _ = body.args
        if step == Node("backup", body.type, hole) and name not in start.free:
            # T* is a contraction, so its iterates tend to its fixed point.
            return standard("optimal_value" if body.type[0] == "S" else "optimal_q", body.type)
    return Node("limit", body.type, name, body)


def _integral(reader: Reader, item: Item, cursor: Cursor) -> Node:
    """In a finite MDP, ∫ f(s) ds and ∫ P(ds′ | s, a) f(s′) are sums."""
    run = list(cursor.rest())
    ranges = {SETS.get(spell(sub)) or DOMAINS.get(spell(sub)[0]) for sub in item.subs}
    if None not in ranges and not item.sups:
        for at in reversed(range(len(run))):
            group, name = run[at].base, None
            if spell(run[at]) == "d" and run[at + 1 :] and run[at + 1].letter in DOMAINS:
                name = run[at + 1]
                del run[at : at + 2]
            elif isinstance(group, Group) and re.fullmatch("d[sar]'*", spell(group.clauses[0])):
                name = group.clauses[0].sides[0].run[-1]
                clauses = (Clause((terms_of(name),)), *group.clauses[1:])
                run[at] = replace(run[at], base=replace(group, clauses=clauses))
            if name and ranges <= {DOMAINS[name.letter]}:
                total = Item(Name("sum"), subs=(script(terms_of(name)),))
                return _bound(reader, total, Cursor(tuple(run), cursor.tail))
            if name:
                break
    raise Unread("an integral is not over states, actions or rewards")


def _largest_of(reader: Reader, item: Item, cursor: Cursor) -> Node:
    """max(x, y)."""
    group = cursor.group("([{")
    parts = listed(group) if group and not group.given else []
    if len(parts) < 2 or item.letter.startswith("arg") or item.sups:
        raise Unread(f"{item.letter} does not say what it runs over")
    sign = algebra.negative if item.letter == "min" else lambda node: node
    node = sign(reader.expression(parts[0]))
    for part in parts[1:]:
        pair = algebra.alike(node, sign(reader.expression(part)), "compared with")
        node = Node("larger", algebra.shape(pair[0]), *pair)
    return with_scripts(reader, sign(node), cursor.take())

"""Symbols that act on what follows them: sums, maxima, limits, gradients and expectations."""

from __future__ import annotations

import re
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from symbell.derivations.meaning import algebra, chance
from symbell.derivations.meaning.context import WEIGHT_LETTERS
from symbell.derivations.meaning.elements import BORROWED, DOMAINS, default_weights, listed
from symbell.derivations.meaning.scripts import COUNTERS, Cursor, integer, with_scripts
from symbell.derivations.meaning.tree import (
    ACTION,
    FEATURE,
    INFINITY,
    INTEGER,
    POLICY,
    REWARD,
    SCALAR,
    STATE,
    TARGET,
    WEIGHT_VECTOR,
    WEIGHTS,
    Node,
    affine,
    given,
    later,
    standard,
)
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.syntax import (
    Clause,
    Group,
    Item,
    Name,
    Number,
    Run,
    Terms,
    items_in,
    lone,
    script,
    spell,
    terms_of,
)

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader

_EXTREMES = ("max", "min", "argmax", "argmin")
LETTERS = frozenset(
    [*_EXTREMES, "sum", "prod", "int", "lim", "log", "diag", "∇", "E", "Var", "Cov"]
)
_SETS = {
    **dict.fromkeys("SNX", STATE),
    **dict.fromkeys("AU", ACTION),
    **dict.fromkeys("RD", REWARD),
}


class _Index(NamedTuple):
    name: str
    domain: str
    low: Node | None = None
    high: Node | None = None


def read(reader: Reader, item: Item, cursor: Cursor) -> Node:
    if item.accent or item.primes:
        raise Unread(f"{spell(item.bare())} is not understood")
    if item.letter in ("E", "Var", "Cov"):
        return reader.applied(chance.read(reader, item, cursor), cursor)
    if item.letter == "∇":
        return _gradient(reader, item, cursor)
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
    if item.letter in _EXTREMES and not item.subs:
        return _largest_of(reader, item, cursor)
    return _bound(reader, item, cursor)


def _bound(reader: Reader, item: Item, cursor: Cursor) -> Node:
    run = cursor.rest()
    indices = _indices(reader, item, run)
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


def _binder(reader: Reader, letter: str, name: Node, index: _Index, body: Node) -> Node:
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
    elif letter in _EXTREMES and index.domain == WEIGHT_VECTOR:
        if letter.endswith("min") and shape == SCALAR:
            return _least(letter, name, body)
    elif letter in _EXTREMES:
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


def _indices(reader: Reader, item: Item, body: Run) -> list[_Index]:
    if len(item.subs) != 1 or len(item.sups) > 1 or item.subs[0].given:
        raise Unread(f"the range of {spell(item)} is not understood")
    clauses, upper = item.subs[0].clauses, item.sups[0].only if item.sups else None
    if len(clauses) == 1 and (found := _counting(reader, clauses[0], upper, body)):
        return [found]
    if item.sups or any(clause.relations not in ((), ("∈",)) for clause in clauses):
        raise Unread(f"the range of {spell(item)} is not understood")
    return [index for clause in clauses for index in _members(reader, clause)]


def _counting(reader: Reader, clause: Clause, upper: Terms | None, body: Run) -> _Index | None:
    """A whole-number index, as in k = 0, k ≥ 0 or k → ∞. It may number the states or features."""
    item = clause.sides[0].item
    if item is None or item.letter not in COUNTERS | {"τ", "h", "T", "N", "H"} or item.subs:
        return None
    name, relation = spell(item), "".join(clause.relations)
    marked = {i.letter for i in items_in(terms_of(*body)) if name in map(spell, i.subs)}
    to_size = upper is not None and spell(upper) in ("n", "m", "d", "k", "K", "N", "|S|")
    if item.letter in "ij" and (not relation or (to_size and spell(clause) == f"{name}=1")):
        if "s" in marked and upper is not None:
            return _Index(f"s_{name}", STATE)
        if marked & {"φ", *WEIGHT_LETTERS}:
            return _Index(name, FEATURE)
        if not relation:
            return None
    endless = upper is None or spell(upper) == "∞"
    high = INFINITY if endless else integer(reader, upper)
    if not relation and item.letter in "tk":
        reader.doubts.append(f"the range of {name} is not written")
        return _Index(name, INTEGER, affine(0), high)
    if relation == "→" and spell(clause.sides[1]) == "∞":
        return _Index(name, INTEGER, affine(0), INFINITY)
    if relation not in ("=", "≥", ">"):
        return None
    if relation == "=" and upper is None:
        reader.doubts.append(f"the range of {name} is not written")
    return _Index(name, INTEGER, later(integer(reader, clause.sides[1]), relation == ">"), high)


def _members(reader: Reader, clause: Clause) -> list[_Index]:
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
        named = _SETS.get(sets[0].letter) if len(sets) == len(run) == 1 else None
        domain = DOMAINS.get(item.letter.lower()) or named or BORROWED.get(item.letter)
        if item.letter == "π" or item.letter in WEIGHT_LETTERS:
            domain = POLICY if item.letter == "π" else WEIGHT_VECTOR
            if sets and sets[0].letter not in "ΠRΘ":
                reader.doubts.append(f"the set {spell(clause.sides[1])} may leave some out")
        elif not all(map(_is_whole_set, sets)) or (named and named != domain):
            domain = None
        if domain is None or not item.letter:
            raise Unread(f"the range {spell(clause)} is not understood")
        found.append(_Index(spell(item), domain))
    return found


def _is_whole_set(item: Item) -> bool:
    marks = {spell(group) for group in item.subs + item.sups}
    return (
        item.letter in _SETS
        and not item.accent
        and marks <= {"+", "s", "s'", "x"}
        and not item.primes
    )


def _integral(reader: Reader, item: Item, cursor: Cursor) -> Node:
    """In a finite MDP, ∫ f(s) ds and ∫ P(ds′ | s, a) f(s′) are sums."""
    run = list(cursor.rest())
    ranges = {_SETS.get(spell(sub)) or DOMAINS.get(spell(sub)[0]) for sub in item.subs}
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


def _gradient(reader: Reader, item: Item, cursor: Cursor) -> Node:
    """∇ acts on the next factor. After a constant or a vector it may act on the whole product."""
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
    start = cursor.peek() if cursor else item
    operand = reader.factor(cursor)
    is_constant = isinstance(start.base, Number) or getattr(start.base, "form", "") == "fraction"
    is_constant = is_constant and not operand.has("given", "standard")
    if cursor and (is_constant or operand.type != SCALAR):
        key = f"reach of ∇ {spell(start)}"
        if is_constant or not reader.choose(key, "", ""):
            cursor.items[: cursor.peek().letter == "·"] = []
            operand = algebra.multiply(operand, reader.product(cursor.rest(), []))
    if operand.has("gradient"):
        raise Unread("second derivatives are not known")
    if not of_policy and target not in operand.walk():
        reader.doubts.append(f"the text may make something under ∇ depend on {target.data}")
    return _laid_out(reader, operand, target, "K" if of_policy else "F")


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

"""The one evaluator: the exact value of a typed tree in a world."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import product
from typing import TypeAlias

import numpy as np

from symbell import limits
from symbell.derivations.evidence import numbers
from symbell.derivations.evidence.meter import Meter
from symbell.derivations.evidence.paths import (
    FREE_STEPS,
    Draw,
    Lasso,
    Missing,
    Trajectory,
    joint_law,
)
from symbell.derivations.evidence.quantities import quantity
from symbell.derivations.evidence.worlds import Value, World, array, filled
from symbell.derivations.meaning.tree import (
    ACTION,
    FEATURE,
    INFINITY,
    POLICY,
    SCALAR,
    STATE,
    TARGET,
    VALUES,
    WEIGHTS,
    Node,
)
from symbell.derivations.obstacles import Impossible, Undefined, Unread
from symbell.exact import functions
from symbell.exact.scalar import ONE, ZERO, Ratio, Rational, total
from symbell.exact.slopes import slope

Bindings: TypeAlias = Mapping[Node, Value]
# Worth remembering for each value of their free variables.
_COSTLY = frozenset(["expect", "gradient", "range", "limit", "sum", "max", "backup", "repeat"])


def domain_of(world: World, name: Node) -> Sequence[Value]:
    if name.type == STATE:
        return range(len(world.mdp.table.labels))
    if name.type == ACTION:
        return range(len(world.mdp.table.actions))
    if name.type == FEATURE:
        return range(world.size("F"))
    if name.type != POLICY:
        return world.rewards
    if world.states > 4:
        raise Undefined
    actions = product(*([a for a, _ in row] for row in world.choices))
    stochastic = [] if world.is_given else [world.arbitrary(TARGET)]
    return world.remembered("policies", lambda: list(map(world.policy_of, actions))) + stochastic


class Evaluator:
    """A method for each operation of the tree. `path` is the trajectory that draws refer to."""

    def __init__(self, world: World, meter: Meter) -> None:
        self.world, self.meter = world, meter
        self.path: Trajectory | None = None
        self._known: dict[Hashable, Value] = {}
        self._nudged: dict[tuple[Node, int], Evaluator] = {}

    def value(self, node: Node, at: Bindings) -> Value:
        op = node.op
        if op == "variable":
            return at[node]
        self.meter.work += 1
        if node.random or (node.free and op not in _COSTLY):
            return _METHODS[op](self, node, at)
        key = (node, *[_hashable(at[v]) for v in node.free]) if node.free else node
        found = self._known.get(key)
        if found is None:
            self.meter.spend(1)
            found = self._known[key] = _METHODS[op](self, node, at)
        return found

    def _values(self, node: Node, at: Bindings) -> list[Value]:
        return [self.value(arg, at) for arg in node.args]

    def _whole(self, node: Node, at: Bindings) -> int:
        constant, *coefficients = node.data
        return int(constant + sum(c * at[v] for c, v in zip(coefficients, node.args, strict=True)))

    def op_number(self, node: Node, at: Bindings) -> Value:
        return node.data

    def _require_model(self) -> None:
        if not self.world.is_given:
            raise Unread("it mixes the given model with a claim about every MDP")

    def op_element(self, node: Node, at: Bindings) -> Value:
        self._require_model()
        return node.data

    def op_decimal(self, node: Node, at: Bindings) -> Value:
        return node.data[0]

    def op_affine(self, node: Node, at: Bindings) -> Value:
        return Rational(self._whole(node, at))

    def op_symbol(self, node: Node, at: Bindings) -> Value:
        self._require_model()
        return functions.symbol(node.data)

    def op_discount(self, node: Node, at: Bindings) -> Value:
        return self.world.mdp.gamma

    def op_identity(self, node: Node, at: Bindings) -> Value:
        return ONE

    def op_eye(self, node: Node, at: Bindings) -> Value:
        return numbers.identity(self.world.size(node.type[0]))

    def op_ones(self, node: Node, at: Bindings) -> Value:
        return filled(self.world, node, lambda: ONE)

    def op_unit(self, node: Node, at: Bindings) -> Value:
        state = self.value(node.args[0], at)
        return array(ONE if s == state else ZERO for s in range(self.world.states))

    def op_literal(self, node: Node, at: Bindings) -> Value:
        self._require_model()
        sizes = [self.world.size(axis) for axis in node.type if axis != "1"]
        return array(self._values(node, at)).reshape(sizes)

    def op_given(self, node: Node, at: Bindings) -> Value:
        return self.world.arbitrary(node)

    def op_standard(self, node: Node, at: Bindings) -> Value:
        self.meter.spend(20)
        return quantity(self.world, node.data, *self._values(node, at))

    def op_add(self, node: Node, at: Bindings) -> Value:
        return self.value(node.args[0], at) + self.value(node.args[1], at)

    def op_scale(self, node: Node, at: Bindings) -> Value:
        """A term with weight zero is zero, even if the rest of it is about the impossible."""
        factor = self.value(node.args[0], at)
        try:
            other = self.value(node.args[1], at)
        except (Impossible, ZeroDivisionError):
            if factor:
                raise
            return self._zero(node)
        return other * factor

    def _zero(self, node: Node) -> Value:
        return filled(self.world, node, lambda: ZERO)

    def op_dot(self, node: Node, at: Bindings) -> Value:
        a, b = self._values(node, at)
        self.meter.work += a.size
        return a.dot(b)

    def op_outer(self, node: Node, at: Bindings) -> Value:
        return np.outer(*self._values(node, at))

    def op_transpose(self, node: Node, at: Bindings) -> Value:
        return self.value(node.args[0], at).T

    def op_diagonal(self, node: Node, at: Bindings) -> Value:
        vector = self.value(node.args[0], at)
        return numbers.identity(len(vector)) * vector

    def op_power(self, node: Node, at: Bindings) -> Value:
        return numbers.power(self.value(node.args[0], at), self._whole(node.args[1], at))

    def op_root(self, node: Node, at: Bindings) -> Value:
        x = self.value(node.args[0], at)
        if not isinstance(x, Ratio) and x < 0:
            raise Undefined
        if isinstance(x, Ratio) and not self.world.is_given:
            numbers.sign_of(x)
        self.meter.spend(200)
        return functions.power(numbers.bounded(x, 100), Rational(1, 2))

    def op_log(self, node: Node, at: Bindings) -> Value:
        raise Unread("a logarithm is understood only directly under ∇")

    def op_abs(self, node: Node, at: Bindings) -> Value:
        return numbers.entrywise(lambda x: x * numbers.sign_of(x), self.value(node.args[0], at))

    def op_larger(self, node: Node, at: Bindings) -> Value:
        return numbers.larger(*self._values(node, at))

    def op_largest(self, node: Node, at: Bindings) -> Value:
        return reduce(numbers.larger, self.value(node.args[0], at))

    def op_equal(self, node: Node, at: Bindings) -> Value:
        a, b = self._values(node, at)
        return ONE if a == b else ZERO

    def op_pair(self, node: Node, at: Bindings) -> Value:
        state, action = self.value(node.args[0], at), self.value(node.args[1], at)
        found = self.world.pairs.get((state, action))
        if found is None and state < self.world.states:
            raise Impossible
        return len(self.world.pairs) if found is None else found

    def op_index(self, node: Node, at: Bindings) -> Value:
        """Terminal states come after all entries, and everything is 0 there."""
        table, place = self.value(node.args[0], at), self.value(node.args[1], at)
        return table[place] if place < len(table) else self._zero(node)

    def op_spread(self, node: Node, at: Bindings) -> Value:
        values = self.value(node.args[0], at)
        return array(values[s] for s, _ in self.world.pairs)

    def op_table(self, node: Node, at: Bindings) -> Value:
        return array(self.value(node.args[0], at))

    def op_always(self, node: Node, at: Bindings) -> Value:
        action = self.value(node.args[0], at)
        if any((s, action) not in self.world.pairs for s in range(self.world.states)):
            raise Impossible
        return self.world.policy_of([action] * self.world.states)

    def op_act(self, node: Node, at: Bindings) -> Value:
        policy, state = self._values(node, at)
        choices = self.world.choices[state] if state < self.world.states else []
        for action, pair in choices:
            if policy[pair] == 1:
                return action
        raise Impossible

    def op_chance(self, node: Node, at: Bindings) -> Value:
        state, action, successor = self._values(node, at)
        return total(p for p, t, _ in self.world.outcomes(state, action) if t == successor)

    def op_law(self, node: Node, at: Bindings) -> Value:
        state, action, reward, *successor = self._values(node, at)
        outcomes = self.world.outcomes(state, action)
        return total(p for p, t, r in outcomes if r == reward and successor in ([], [t]))

    def op_backup(self, node: Node, at: Bindings) -> Value:
        vector, *policy = self._values(node, at)
        world = self.world
        self.meter.spend(30)
        if node.type == VALUES and policy:
            return quantity(world, "bellman_operator", *policy, vector, remember=False)
        if node.type == VALUES:
            return quantity(world, "optimality_operator", None, vector, remember=False)
        if policy:
            values = quantity(world, "averaging", *policy).dot(vector)
        else:
            values = [reduce(numbers.larger, (vector[x] for _, x in row)) for row in world.choices]
        return quantity(world, "lookahead", values, remember=False)

    def _each(self, node: Node, at: Bindings) -> Iterator[tuple[Value, Value]]:
        name, body = node.args
        choices = domain_of(self.world, name)
        self.meter.spend(len(choices))
        for choice in choices:
            try:
                yield choice, self.value(body, {**at, name: choice})
            except Impossible:
                continue

    def op_sum(self, node: Node, at: Bindings) -> Value:
        terms = [term for _, term in self._each(node, at)]
        return total(terms) if node.type == SCALAR else sum(terms, self._zero(node))

    def op_max(self, node: Node, at: Bindings) -> Value:
        terms = [term for _, term in self._each(node, at)]
        if not terms:
            raise Impossible
        return reduce(numbers.larger, terms)

    def op_argmax(self, node: Node, at: Bindings) -> Value:
        """Ties have no one answer, so such cases are passed over."""
        terms = dict(self._each(node, at))
        best = reduce(numbers.larger, terms.values()) if terms else None
        winners = [choice for choice, term in terms.items() if term == best]
        if len(winners) != 1:
            raise Undefined
        return winners[0]

    def op_tabulate(self, node: Node, at: Bindings) -> Value:
        name, body = node.args
        states = [{**at, name: s} for s in range(self.world.states)]
        if body.op == "tabulate":
            action, entry = body.args
            return array(self.value(entry, {**states[s], action: a}) for s, a in self.world.pairs)
        entries = [self.value(body, bindings) for bindings in states]
        return self.world.policy_of(entries) if node.type == POLICY else array(entries)

    def _terms(self, node: Node, at: Bindings) -> list[Value]:
        name, low, high, body = node.args
        start, stop = self._whole(low, at), self._whole(high, at) + 1
        if stop < start:
            raise Undefined
        if stop - start > limits.SUM_TERMS:
            raise Unread(f"a sum or product has more than {limits.SUM_TERMS} terms")
        self.meter.spend(stop - start)
        return [self.value(body, {**at, name: Rational(k)}) for k in range(start, stop)]

    def op_product(self, node: Node, at: Bindings) -> Value:
        return reduce(lambda x, y: numbers.bounded(x * y), self._terms(node, at), ONE)

    def op_range(self, node: Node, at: Bindings) -> Value:
        name, low, high, body = node.args
        if high != INFINITY:
            return sum(self._terms(node, at), self._zero(node))
        start = self._whole(low, at)
        term = self._sequence(name, body, at)
        return numbers.endless_sum(lambda k: term(start + k), self._order(body))

    def op_limit(self, node: Node, at: Bindings) -> Value:
        name, body = node.args
        term = self._sequence(name, body, at)
        return term(1) + numbers.endless_sum(lambda k: term(k + 2) - term(k + 1), self._order(body))

    def _sequence(self, name: Node, body: Node, at: Bindings) -> Callable[[int], Value]:
        for part in body.walk():
            bends = part.op in ("max", "larger", "largest", "abs", "argmax", "root")
            if part.op == "repeat":
                bends = any(step.op == "backup" and len(step.args) == 1 for step in part.walk())
            if bends and name in part.free and not _is_read_along_path(part, name):
                raise Unread("an infinite sum or limit has terms that are not linear in a power")
        self.meter.spend(300)
        return lambda k: self.value(body, {**at, name: Rational(k)})

    def _order(self, body: Node) -> int:
        on_lasso = body.random and isinstance(self.path, Lasso)
        return self.world.states + 2 + FREE_STEPS * on_lasso

    def op_repeat(self, node: Node, at: Bindings) -> Value:
        hole, step, start, count = node.args
        times, vector = self._whole(count, at), self.value(start, at)
        if times < 0:
            raise Undefined
        if times > limits.SUM_TERMS:
            raise Unread(f"an operator is applied more than {limits.SUM_TERMS} times")
        for _ in range(times):
            vector = numbers.bounded(self.value(step, {**at, hole: vector}))
        return vector

    def op_minimiser(self, node: Node, at: Bindings) -> Value:
        name, body = node.args
        return numbers.minimiser(lambda x: self.value(body, {**at, name: x}), self.world.size("F"))

    def op_least(self, node: Node, at: Bindings) -> Value:
        name, body, best = node.args
        return self.value(body, {**at, name: self.value(best, at)})

    def op_gradient(self, node: Node, at: Bindings) -> Value:
        body, target = node.args
        rows = []
        for j in range(self.world.size("F" if target.type == WEIGHTS else "K")):
            if (target, j) not in self._nudged:
                self._nudged[target, j] = Evaluator(self.world.nudged(target, j), self.meter)
            moved, before = self._nudged[target, j], self.meter.work
            moved.path = self.path
            rows.append(numbers.entrywise(slope, moved.value(body, at)))
            self.meter.spend(5 * (self.meter.work - before))
        return array(rows)

    def op_draw(self, node: Node, at: Bindings) -> Value:
        assert self.path is not None
        return self.path[node.data, self._whole(node.args[0], at)]

    def op_expect(self, node: Node, at: Bindings) -> Value:
        body, followed, now, law, *given = node.args
        conditions: dict[Draw, Value] = {}
        for place, wanted in (condition.args for condition in given):
            value = self.value(wanted, at)
            if conditions.setdefault((place.data, self._whole(place.args[0], at)), value) != value:
                raise Impossible
        policy, outer = self.value(followed, at), self.path
        start = self._whole(now, at), lambda: self.value(law, at)
        needed = frozenset(self._draws(body, at))
        try:
            while True:
                paths = joint_law(self.world, policy, start, conditions, needed, node.data)
                self.meter.spend(10 + 3 * len(paths))
                try:
                    terms = []
                    for p, self.path in paths:
                        terms.append(self.value(body, at) * p)
                    return total(terms) if node.type == SCALAR else sum(terms[1:], terms[0])
                except Missing as missing:
                    needed |= {missing.args[0]}
        finally:
            self.path = outer

    def _draws(self, node: Node, at: Bindings) -> Iterator[Draw]:
        """The draws that can be seen in advance. Those under a sum over time turn up later."""
        if node.op == "draw":
            if all(v in at for v in node.free):
                yield node.data, self._whole(node.args[0], at)
        elif node.random and node.op not in ("range", "product"):
            for arg in node.visible:
                yield from self._draws(arg, at)


def _hashable(value: Value) -> Hashable:
    return tuple(value) if isinstance(value, np.ndarray) else value


def _is_read_along_path(node: Node, name: Node) -> bool:
    """Whether an index enters only as the time of draws, as in max_a Q(S_t, a)."""
    if node.op == "draw" or name not in node.free:
        return True
    is_plain = node.op not in ("affine", "variable", "expect")
    return is_plain and all(_is_read_along_path(arg, name) for arg in node.args)


_METHODS: dict[str, Callable[[Evaluator, Node, Bindings], Value]] = {
    name.removeprefix("op_"): method
    for name, method in vars(Evaluator).items()
    if name[:3] == "op_"
}

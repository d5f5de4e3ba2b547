"""Looking for a counterexample, and making it small."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from random import Random
from typing import NamedTuple

from symbell.derivations.evidence import changes, samples
from symbell.derivations.evidence.evaluation import Bindings, Evaluator, domain_of
from symbell.derivations.evidence.hypotheses import imposed
from symbell.derivations.evidence.meter import Meter
from symbell.derivations.evidence.numbers import sign_of
from symbell.derivations.evidence.paths import Lasso
from symbell.derivations.evidence.worlds import Value, World, as_vector, is_null
from symbell.derivations.meaning import algebra
from symbell.derivations.meaning.readings import Claim
from symbell.derivations.meaning.tree import INFINITY, INTEGER, SCALAR, STATE, TARGET, Node
from symbell.derivations.obstacles import Divergent, Undefined, Unread
from symbell.exact.scalar import Rational, Scalar, is_zero
from symbell.exact.signs import to_float

# Worlds for an identity of rational functions, for one with maxima, and for an inequality.
_SMOOTH, _KINKED, _INEQUALITY = 9, 24, 90
_CLIMBS = 40
_TINY = 48
_REDRAWS = 8
# A search may stop early after this much work, but not before this many worlds gave a value.
_ENOUGH_WORK, _ENOUGH_WORLDS = 60_000, 4
_CASES_PER_WORLD = 12
_OF_A_PROBLEM = ("given", "standard", "draw", "chance", "law", "ones")
_KINKS = ("max", "larger", "largest", "abs", "argmax", "act", "equal")


class Case(NamedTuple):
    """The two sides at one place. `base` is the world before any hypothesis was imposed."""

    base: World
    world: World
    bindings: Bindings
    path: Lasso | None
    left: Value
    right: Value


@dataclass
class Result:
    """A `tie` meets a strict inequality with equality. `moved` says that a side was not 0.

    A claim does not hold if one of its series or limits `diverged` in some case.
    """

    counterexample: Case | None = None
    cases: int = 0
    worlds: int = 0
    tie: Case | None = None
    moved: bool = False
    diverged: bool = False
    tightest: list[tuple[float, World]] = field(default_factory=list)

    @property
    def holds(self) -> bool:
        return not (self.counterexample or self.diverged) and self.worlds >= _ENOUGH_WORLDS


def excess(relation: str, left: Value, right: Value) -> list[Scalar]:
    """For each entry, what must be zero, or for an inequality not positive."""
    if isinstance(left, int):
        return [Rational(left - right)]
    return as_vector(right - left if relation in "≥>" else left - right)


def fails(relation: str, left: Value, right: Value) -> bool:
    gaps = excess(relation, left, right)
    return not all(map(is_zero, gaps)) if relation == "=" else any(sign_of(x) > 0 for x in gaps)


class Search:
    """One claim under some hypotheses."""

    def __init__(self, claim: Claim, meter: Meter, hypotheses: Iterable[str] = ()) -> None:
        self.claim, self.meter = claim, meter
        self.hypotheses = claim.needs.union(hypotheses, *(p.needs for p in claim.premises))
        self.diverged = False
        self.nodes = nodes = set(claim.walk())
        self.givens = sorted(
            (n for n in nodes if n.op == "given"), key=lambda n: (n.data, str(n.type))
        )

    def cases(self, base: World, *, every: bool = False) -> Iterator[Case]:
        """What is arbitrary is drawn again, a few times, until the premises hold."""
        for attempt in range(_REDRAWS if self.claim.premises else 1):
            if attempt:
                random = base.random(attempt)
                base = base.with_values({n: base.source(random, n, base) for n in self.givens})
            try:
                evaluator = Evaluator(imposed(base, self.hypotheses, self.givens), self.meter)
            except (Undefined, ZeroDivisionError):
                return
            if all(_is_true(premise, base, evaluator) for premise in self.claim.premises):
                try:
                    most = None if every else _CASES_PER_WORLD
                    yield from _cases(self.claim, base, evaluator, most)
                except Divergent:
                    self.diverged = True
                return

    def failure_in(self, world: World) -> Case | None:
        relation = self.claim.relation
        return next((c for c in self.cases(world) if fails(relation, c.left, c.right)), None)

    def run(self, worlds: int | None = None) -> Result:
        if (squared := _without_roots(self.claim)) is not None:
            result = Search(squared, self.meter, self.hypotheses).run(worlds)
            found = result.counterexample and self.failure_in(result.counterexample.base)
            if not result.tie and bool(found) == bool(result.counterexample):
                return replace(result, counterexample=found)
        relation, result, start = self.claim.relation, Result(), self.meter.work
        kinked = any(
            node.op in _KINKS
            or "optimal" in str(node.data)
            or (node.op == "backup" and not node.args[1:])
            for node in self.nodes
        )
        count = worlds or (_INEQUALITY if relation != "=" else _KINKED if kinked else _SMOOTH)
        allowance = _ENOUGH_WORK * (1 if relation == "=" else 3)
        for seed in range(count * (2 if count > _KINKED else 5)):
            self._try(samples.varied(seed), result)
            tired = self.meter.work - start > allowance and result.worlds >= _ENOUGH_WORLDS
            is_barren = seed > _SMOOTH and not (result.worlds or self.claim.premises)
            if result.counterexample or result.worlds >= count or tired or is_barren:
                break
        if relation != "=" and result.holds and not worlds:
            self._climb(result)
            self._try_apart(samples.extremes(), result)
            if self.counters:
                self._try_apart(samples.long_runs(), result)
            for world in samples.wide() if self.constant > 1 else ():
                self._try_apart([world], result)
        if relation in "<>" and result.holds:
            self._try_apart([*samples.degenerate(), samples.null()], result)
        if result.holds and not worlds and any(map(_may_diverge, self.nodes)):
            self._try_apart(samples.unstable(), result)
        return result

    @property
    def counters(self) -> list[str]:
        """The whole numbers that the claim leaves free."""
        free = self.claim.left.free | self.claim.right.free
        return sorted(name.name for name in free if name.domain == INTEGER)

    def fails_at_zero(self) -> bool:
        """Whether it needs its counts to start at 1, as a search takes them to."""
        result = Result()
        self._try_apart(samples.from_zero(), result)
        return result.counterexample is not None

    @property
    def constant(self) -> int:
        """The largest in a bound. As c it may stand for √(a size), and fail only past c²."""
        is_sized = any(node.op in _OF_A_PROBLEM for node in self.nodes)
        return max(map(_constant, self.nodes)) if is_sized and self.claim.relation != "=" else 1

    @property
    def is_within_reach(self) -> bool:
        """Whether the widest problems are wide enough to test its constants."""
        return self.constant**2 < samples.WIDTH

    def _try_apart(self, worlds: Iterable[World], result: Result) -> None:
        """On a meter of their own: a step too costly for the larger ones is not left unread."""
        search = Search(self.claim, Meter(_ENOUGH_WORK), self.hypotheses)
        with suppress(Unread):
            for world in worlds:
                if not result.counterexample:
                    search._try(world, result)

    def _try(self, world: World, result: Result) -> float | None:
        """Add a world's cases to the result. For an inequality, say how near it came to failing."""
        relation, margins, before = self.claim.relation, [], result.cases
        for case in self.cases(world):
            result.cases += 1
            if fails(relation, case.left, case.right):
                result.counterexample = case
                return None
            result.moved = result.moved or isinstance(case.left, int) or not is_null(case.left)
            if relation != "=":
                gaps = excess(relation, case.left, case.right)
                if relation in "<>" and any(map(is_zero, gaps)):
                    result.tie = result.tie or case
                margins.append(_margin(gaps, case))
        result.worlds += result.cases > before
        result.diverged = result.diverged or self.diverged
        result.tightest += [(max(margins), world)] if margins else []
        return max(margins, default=None)

    def _climb(self, result: Result) -> None:
        """From the worlds where an inequality is tightest, keep changes that tighten it."""
        random, start = Random(0), self.meter.work
        ranked = sorted(result.tightest, key=lambda pair: -pair[0])
        # A margin of exactly zero is usually a plateau, so the best of the others climbs too.
        for best, world in [
            ranked[0],
            next((pair for pair in ranked[1:] if pair[0] < 0), ranked[1]),
        ]:
            for _ in range(_CLIMBS // 2):
                changed = changes.mutated(world, self.givens, random)
                margin = self._try(changed, result)
                if result.counterexample or self.meter.work - start > _ENOUGH_WORK:
                    return
                if margin is not None and margin >= best:
                    best, world = margin, changed

    def smallest(self, found: Case) -> Case:
        """A counterexample that is easy to work by hand."""
        search = Search(self.claim, Meter(3 * _ENOUGH_WORK), self.hypotheses)
        with suppress(Unread):
            small = (w for w in map(samples.tiny, range(_TINY)) if w.states <= found.world.states)
            found = next(filter(None, map(search.failure_in, small)), found)
            for simplify in changes.simplifications(found.base, self.givens):
                if (simpler := simplify(found.base)) is not found.base:
                    found = search.failure_in(simpler) or found
        return found


def _without_roots(claim: Claim) -> Claim | None:
    """A relation between multiples of norms, with x·|x| for each side x. Roots are slow."""

    def squared(node: Node) -> Node:
        if node.op == "scale":
            return algebra.multiply(*map(squared, node.args))
        if node.op == "root" and node.args[0].op == "dot":
            return node.args[0]
        return algebra.multiply(node, algebra.absolute(node))

    if claim.left.type != SCALAR or not (claim.left.has("root") or claim.right.has("root")):
        return None
    left, right = squared(claim.left), squared(claim.right)
    return None if left.has("root") or right.has("root") else replace(claim, left=left, right=right)


def _constant(node: Node) -> int:
    """The larger of the numerator and denominator of a written number, or of a power of one."""
    if node.op == "power" and not node.args[1].args:
        return int(_constant(node.args[0]) ** min(abs(node.args[1].data[0]), 8))
    if node.op not in ("number", "decimal"):
        return 1
    x = node.data if node.op == "number" else node.data[0]
    return int(max(abs(x.p), x.q))


def _may_diverge(node: Node) -> bool:
    """Series along a trajectory are left out: they are slow, and γ keeps them finite."""
    is_endless = node.op == "limit" or (node.op == "range" and node.args[2] == INFINITY)
    return is_endless and not node.has("draw")


def _is_true(premise: Claim, base: World, evaluator: Evaluator) -> bool:
    found = []
    with suppress(Divergent):
        found = list(_cases(premise, base, evaluator, None))
    return bool(found) and not any(fails(premise.relation, c.left, c.right) for c in found)


def _margin(gaps: list[Scalar], case: Case) -> float:
    sizes = zip(as_vector(case.left), as_vector(case.right), strict=True)
    scales = [abs(to_float(x)) + abs(to_float(y)) for x, y in sizes]
    return max(
        to_float(gap) / scale if scale else -1.0 for gap, scale in zip(gaps, scales, strict=True)
    )


def _cases(claim: Claim, base: World, evaluator: Evaluator, most: int | None) -> Iterator[Case]:
    world, is_random = evaluator.world, claim.left.random or claim.right.random
    names = sorted(claim.left.free | claim.right.free, key=lambda name: name.data)
    for number, bindings in enumerate(_bindings(world, names, most, 3 if is_random else 1)):
        path = evaluator.path = Lasso(world, world.arbitrary(TARGET), number) if is_random else None
        evaluator.meter.spend(5)
        try:
            left, right = (evaluator.value(side, bindings) for side in (claim.left, claim.right))
        except Divergent:
            raise
        except (Undefined, ZeroDivisionError):
            continue
        yield Case(base, world, bindings, path, left, right)


def _bindings(world: World, names: list[Node], most: int | None, least: int) -> Iterator[Bindings]:
    """States and actions are run through. Whole numbers are drawn afresh for each case."""
    random = world.random("bindings")
    counted = [name for name in names if name.domain == INTEGER]
    listed = [name for name in names if name.domain != INTEGER]
    domains = [range(world.states) if n.type == STATE else domain_of(world, n) for n in listed]
    most = most or 5_000
    if prod(map(len, domains)) > most:
        rows = [tuple(map(random.choice, domains)) for _ in range(most)]
    else:
        rows = list(product(*domains))
    least = max(least, 2 if any(name.name != "t" for name in counted) else 1)
    least = max(least, 2 * len(world.counts))
    for row in rows * -(-least // len(rows)):
        numbers = {
            n: Rational(
                random.choice(world.counts or ((0, 1, 2) if n.name == "t" else (1, 2, 3, 4)))
            )
            for n in counted
        }
        yield dict(zip(listed, row, strict=True)) | numbers

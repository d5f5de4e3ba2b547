"""The verdict on one link: try each reading and hypothesis, and accuse only without doubt."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations, islice
from typing import NamedTuple

from symbell.derivations import limits, worked
from symbell.derivations.counterexamples import counterexample, written
from symbell.derivations.edits import Edit, edits
from symbell.derivations.evidence import hypotheses, symbolic
from symbell.derivations.evidence.evaluation import Evaluator, Meter
from symbell.derivations.evidence.prover import proves
from symbell.derivations.evidence.search import Case, Result, Search
from symbell.derivations.evidence.worlds import as_vector
from symbell.derivations.meaning import algebra, binders
from symbell.derivations.meaning.context import Notation
from symbell.derivations.meaning.readings import Claim, Link, Reading, readings
from symbell.derivations.meaning.tree import (
    SCALAR,
    START,
    TARGET,
    WEIGHTING,
    WEIGHTS,
    number,
    standard,
)
from symbell.derivations.obstacles import IllFormed, Unread
from symbell.derivations.results import Repair, Step
from symbell.derivations.text.statements import Side
from symbell.derivations.text.syntax import parse
from symbell.derivations.text.tokens import Token, latex
from symbell.errors import SymbellError
from symbell.exact.scalar import Ratio, Rational
from symbell.model.problem import Problem

_MOST_EDITS, _MOST_EDITED_READINGS, _REPAIR_WORK = 160, 8, 200_000
_RESUMED = "it may continue another formula than the one before it"
_GAPS = {
    "td_variance": (SCALAR, "the variance E[Var(δ | s)]"),
    "double_sampling_bias": (WEIGHTS, "the double-sampling bias 2·E[Cov(δ, ∇δ | s)]"),
}


@dataclass(frozen=True)
class Circumstances:
    """What the text around a step contributes.

    `assumed` hypotheses were declared, and `stated` ones seen in the prose. A failing step is not
    accused if there are `doubts`, or if it has a symbol among the `constrained`, unless one slip
    explains it. Nothing lifts an `excuse`. A `quiet` step is only ever confirmed.
    """

    assumed: frozenset[str] = frozenset()
    stated: tuple[str, ...] = ()
    premises: tuple[Claim, ...] = ()
    doubts: tuple[str, ...] = ()
    excuse: str = ""
    constrained: dict[str, int] = field(default_factory=dict)
    has_prose: bool = False
    resumed: bool = False
    quiet: bool = False


class _Failure(NamedTuple):
    reading: Reading
    search: Search
    case: Case


class Judge:
    """After `verdict`, `reading` is the one that held, if any did."""

    def __init__(
        self, link: Link, tokens: tuple[Side, Side], notation: Notation, around: Circumstances
    ) -> None:
        self.link, self.tokens, self.notation, self.around = link, tokens, notation, around
        self.meter = Meter()
        self.reading: Reading | None = None
        self.all: list[Reading] = []
        self.is_slip = self.is_scaled = self.is_worked = False

    def verdict(self) -> Step:
        try:
            return self._decide()
        except (Unread, SymbellError) as obstacle:
            return Step("unread", str(obstacle))

    def settled(self, topic: str) -> dict[str, int]:
        """The choices on a topic that the step decides, because it holds with no other option."""
        made = self.reading.reader.choices.made if self.reading else {}
        taken, found = {key: choice.taken for key, choice in made.items()}, {}
        for key in (key for key in made if key.startswith(topic)):
            other = replace(self.notation, pins=taken | {key: int(not taken[key])})
            claim = next(readings(self.link, other)).claim
            self.meter = Meter()
            with suppress(Unread, SymbellError):
                if claim is None or not self._search(claim).run(4).holds:
                    found[key] = taken[key]
        return found

    def _search(self, claim: Claim, more: Iterable[str] = ()) -> Search:
        symbols = {node for node in claim.walk() if node.op == "given" and node != TARGET}
        premises = [p for p in self.around.premises if symbols & set(p.walk())]
        claim = replace(claim, premises=tuple(premises))
        return Search(claim, self.meter, self.around.assumed | set(more))

    def _typed(self, *, assuming: bool = False) -> list[Reading]:
        """The readings that make sense. One that makes a step trivial rescues nothing."""
        return [r for r in self.all if self._counts(r) and bool(r.assumptions) == assuming]

    def _counts(self, reading: Reading) -> bool:
        claim = reading.claim
        return claim is not None and (reading is self.all[0] or claim.left != claim.right)

    def _decide(self) -> Step:
        failures: list[_Failure] = []
        tie, blocked, model = None, None, self.notation.model
        for reading in readings(self.link, self.notation):
            self.all.append(reading)
            claim = reading.claim
            if claim is None or reading.assumptions or not self._counts(reading):
                continue
            if reading.reader.about_model or self._is_arithmetic(claim):
                continue
            try:
                search = self._search(claim)
                is_proved = proves(claim)
                result = search.run(4 if is_proved else None)
            except Unread as obstacle:
                blocked = blocked or obstacle
                continue
            if result.holds and not result.tie:
                return self._holds(reading, search, result, is_proved=is_proved)
            if result.counterexample:
                failures.append(_Failure(reading, search, result.counterexample))
            elif result.tie:
                tie = tie or _Failure(reading, search, result.tie)
            elif result.worlds:
                blocked = Unread("too few of the small problems give it a value")
        typed = self._typed()
        if not typed:
            return self._untyped()
        if typed[0].reader.about_model or self._is_arithmetic(typed[0].claim):
            return self._worked(typed, model if typed[0].reader.about_model else None)
        if model and (
            self._sets_number(typed[0]) or any(map(worked.is_formula_of_model, typed[0].sides))
        ):
            return self._worked(typed, model)
        if blocked or isinstance(self.all[0].obstacle, Unread):
            raise blocked or self.all[0].obstacle  # type: ignore[misc]
        if not failures and not tie:
            raise Unread(
                "it has no value on any small problem: a series diverges, or it divides by 0"
            )
        return self._failed(failures, tie)

    def _is_arithmetic(self, claim: Claim | None) -> bool:
        return claim is not None and all(map(worked.is_arithmetic, (claim.left, claim.right)))

    def _sets_number(self, reading: Reading) -> bool:
        """Whether the step gives a quantity a value that only a particular model could have."""
        assert reading.claim is not None
        for side, other in zip(reading.sides, (self.link.right, self.link.left), strict=True):
            run = other.run
            is_named = 0 < len(run) < 3 and run[0].letter not in ("", *binders.LETTERS, "γ")
            is_named = is_named and all(not item.letter for item in run[1:])
            if any(n.op == "decimal" and n.data[0] * 2 != 1 for n in side.walk()):
                return True
            if worked.is_closed_form(side) and side.has("decimal"):
                return True
            if worked.is_closed_form(side) and is_named and self.link.relation == "=":
                return bool(
                    self.notation.model or self.around.has_prose or not algebra.is_zero(side)
                )
        return False

    def _worked(self, typed: list[Reading], model: Problem | None) -> Step:
        self.is_worked = True
        step = worked.judge_worked(typed, model, self.meter)
        if step.is_finding and not model and self.around.doubts:
            raise Unread(f"its arithmetic is wrong, but {self.around.doubts[0]}")
        return step

    def _holds(
        self, reading: Reading, search: Search, result: Result, *, is_proved: bool = False
    ) -> Step:
        self.reading = reading
        notes = tuple(reading.notes)
        if is_proved:
            inverses = any(n.op == "power" and n.args[1].data[0] < 0 for n in search.nodes)
            reason = "proved for every finite MDP" + " in which its inverses exist" * inverses
            return Step("holds", reason, "proof", readings=notes)
        assumed = search.hypotheses
        if assumed - search.claim.needs:  # a declared hypothesis is named only if it was needed
            plain = Search(search.claim, self.meter, assumed - self.around.assumed)
            if (without := plain.run()).holds:
                search, result, assumed = plain, without, plain.hypotheses
        assumptions = [*map(hypotheses.statement, sorted(assumed))]
        assumptions += ["the stated premise holds"] * bool(search.claim.premises)
        identity = None if assumed or self.around.quiet else symbolic.is_identity(search.claim)
        if identity is False:
            raise Unread("no counterexample was found, but it is not an identity")
        if identity:
            reason = f"an identity in every MDP with {symbolic.SIZE}"
            return Step("holds", reason, "symbolic", readings=notes)
        reason = f"no counterexample in {result.cases} exact cases"
        return Step("holds", reason, "search", tuple(assumptions), notes)

    def _untyped(self) -> Step:
        first = self.all[0]
        faults = [r.obstacle for r in self.all if not r.assumptions and r.obstacle]
        if first.misplaced and not first.reader.doubts:
            return Step("ill-formed", first.misplaced)
        unread = next((fault for fault in faults if isinstance(fault, Unread)), None)
        fault = first.obstacle
        if not isinstance(fault, IllFormed):
            raise unread or Unread("each reading makes it trivial")
        repair = None if self.around.quiet else self._repair()
        doubts = first.reader.doubts
        if self.around.has_prose and (first.reader.guessed or not first.reader.anchored):
            doubts = [*doubts, "its letters may have other meanings here"]
        if self.around.resumed:
            doubts = [*doubts, _RESUMED]
        if doubts and not (fault.certain or self.is_slip):
            raise Unread(f"{fault}, but {doubts[0]}")
        return Step("ill-formed", str(fault), repair=repair)

    def _doubt(self, failed: list[Reading]) -> str:
        around = self.around
        doubts = [doubt for reading in failed for doubt in reading.reader.doubts]
        doubts += [*around.doubts, *[_RESUMED] * around.resumed]
        if around.has_prose and not any(reading.reader.anchored for reading in failed):
            doubts.append("nothing in it is clearly about an MDP")
        numbers = [
            n.data for r in failed for side in r.sides for n in side.walk() if n.op == "number"
        ]
        if around.has_prose and any(number > 2 for number in numbers):
            doubts.append("its numbers may be those of a particular model")
        nodes = [node for reading in failed for side in reading.sides for node in side.walk()]
        in_policy = any(node.op == "gradient" and node.args[1] == TARGET for node in nodes)
        if around.has_prose and in_policy and {WEIGHTING, START} & set(nodes):
            doubts.append("a policy gradient depends on which law over states the text means")
        if around.has_prose and len(failed[0].reader.survey.weights) > 1:
            doubts.append("it depends on what the text says of the second weights")
        for side in (side for reading in failed for side in reading.sides):
            names = {n.data for n in side.walk() if n.op in ("given", "standard")}
            for name in sorted(names & around.constrained.keys()):
                doubts.append(f"line {around.constrained[name]} may restrict {name}")
        return doubts[0] if doubts else ""

    def _failed(self, failures: list[_Failure], tie: _Failure | None) -> Step:
        stated = self.around.stated
        for names in [*combinations(stated, 1), *combinations(stated, 2)]:
            for reading, search, _ in failures:
                if found := self._holds_if(search.claim, names):
                    return self._holds(reading, *found)
        if self.around.quiet:
            raise Unread("it does not hold in general")
        first = tie or failures[0]
        if self.around.excuse or self._sets_number(first.reading):
            raise Unread(
                self.around.excuse or "it is about a particular model; give that with --model"
            )
        doubt = self._doubt([failure.reading for failure in failures] or [first.reading])
        is_hopeless = tie or (doubt and self.link.relation != "=")
        repair = None if is_hopeless else self._repair(first.case, only_slips=bool(doubt))
        if doubt and not self.is_slip:
            raise Unread(f"it is not true in general, but {doubt}")
        self.meter = Meter(limits.WORK // 2)
        case = first.case if tie else first.search.smallest(first.case)
        step = Step(
            "refuted",
            "false" if len(failures) == 1 else f"false in each of its {len(failures)} readings",
            readings=tuple(first.reading.notes),
            counterexample=counterexample(first.search, case),
            repair=repair,
        )
        if tie:
            return replace(
                step, verdict="conditional", reason="it holds unless its sides are equal"
            )
        return self._explained(step, failures, case)

    def _explained(self, step: Step, failures: list[_Failure], case: Case) -> Step:
        """A failing step, with the most telling account of why it fails."""
        reading, search, _ = failures[0]
        if all(f.reading.misplaced or f.reading.reader.unused for f in failures):
            reason = reading.misplaced or reading.reader.unused[0]
            return replace(step, verdict="ill-formed", reason=reason)
        factor = self._factor(search.claim, case)
        if factor in (2, Rational(1, 2)):
            self.is_scaled = True
            reason = f"the left side is {factor} times the right, on every problem tried"
            return replace(step, verdict="conditional", reason=reason)
        gap = self._gap(search.claim, case)
        if factor is not None:
            gap = f"; the left side is {factor} times the right"
        # Where the two sides differ by a slip of the pen, a hypothesis would only hide that.
        if condition := None if self.is_slip else self._condition(failures):
            reason = f"false in general, true if {condition}{gap}"
            return replace(step, verdict="conditional", reason=reason)
        return replace(step, reason=step.reason + gap)

    def _holds_if(self, claim: Claim, names: Iterable[str]) -> tuple[Search, Result] | None:
        search = self._search(claim, names)
        try:
            result = search.run()
        except Unread:
            return None
        about_zero = (
            any(map(worked.is_closed_form, (claim.left, claim.right))) or claim.relation != "="
        )
        return (search, result) if result.holds and (result.moved or about_zero) else None

    def _condition(self, failures: list[_Failure]) -> str | None:
        for reading in self._typed(assuming=True):
            assert reading.claim is not None
            if self._holds_if(reading.claim, ()):
                return " and ".join(reading.assumptions)
        for name in hypotheses.RESCUES:
            for _, search, _ in failures[:4]:
                if self._holds_if(search.claim, [name]):
                    return hypotheses.statement(name)
        return None

    def _factor(self, claim: Claim, case: Case) -> Rational | None:
        if claim.relation != "=" or isinstance(case.left, int) or worked.is_arithmetic(claim.right):
            return None
        pairs = zip(as_vector(case.left), as_vector(case.right), strict=True)
        factor = next((x / y for x, y in pairs if x and y), None)
        if factor is None or isinstance(factor, Ratio):
            return None
        scaled = replace(claim, right=algebra.multiply(number(factor), claim.right))
        return factor if self._holds_if(scaled, ()) else None

    def _gap(self, claim: Claim, case: Case) -> str:
        """The name and value of left − right, if it is a quantity that has a name."""
        weights = [node for node in claim.walk() if node.op == "given" and node.type == WEIGHTS]
        for name, (shape, title) in _GAPS.items():
            if claim.relation == "=" and weights and claim.left.type == shape:
                gap = standard(name, shape, TARGET, weights[0])
                for left, right in ((claim.left, claim.right), (claim.right, claim.left)):
                    if self._holds_if(replace(claim, left=left, right=algebra.add(right, gap)), ()):
                        value = Evaluator(case.world, Meter()).value(gap, {})
                        return f"; the sides differ by {title}, here {written(value)}"
        return ""

    def _candidates(self) -> Iterator[tuple[str, Side, str, Side, bool]]:
        (left, right), relation = self.tokens, self.link.relation
        turned = {"≤": "≥", "≥": "≤", "<": ">", ">": "<"}
        if relation in turned:
            yield "turning the inequality", left, turned[relation], right, False
            for a, b in zip(_norm_edits(left), _norm_edits(right), strict=False):
                yield a.wording, a.tokens, relation, b.tokens, False
        # Most edits only loosen an inequality, which would explain nothing.
        for is_right, side in ((True, right), (False, left)):
            for edit in edits(side):
                if relation == "=" or "γ" in edit.wording:
                    pair = (left, edit.tokens) if is_right else (edit.tokens, right)
                    yield edit.wording, pair[0], relation, pair[1], edit.slip and relation == "="
        if relation == "=":
            for other in "≤≥":
                yield f"writing {other} for =", left, other, right, False

    def _repair(self, case: Case | None = None, *, only_slips: bool = False) -> Repair | None:
        self.meter = Meter(_REPAIR_WORK // (3 if only_slips else 1))
        for wording, left, relation, right, slip in islice(self._candidates(), _MOST_EDITS):
            if self.meter.is_spent:
                break
            if only_slips and not slip:
                continue
            try:
                link = self.link._replace(left=parse(left), relation=relation, right=parse(right))
                if self._edit_holds(link, case):
                    # An edit that only copies one side to the other shows no slip in a hypothesis.
                    self.is_slip = slip and link.left != link.right
                    return Repair(wording, latex([*left, Token("RELATION", relation), *right]))
            except (Unread, SymbellError):
                continue
        return None

    def _edit_holds(self, link: Link, case: Case | None) -> bool:
        for reading in islice(readings(link, self.notation), _MOST_EDITED_READINGS):
            self.meter.spend(10 * reading.reader.work)
            if reading.claim and not reading.assumptions and not reading.reader.about_model:
                search = self._search(reading.claim)
                if not (case and search.failure_in(case.base)) and search.run().holds:
                    return True
        return False


def _norm_edits(side: Side) -> Iterator[Edit]:
    return (edit for edit in edits(side) if "norm" in edit.wording)

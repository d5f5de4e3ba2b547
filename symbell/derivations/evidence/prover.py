"""Proofs for every finite MDP: both sides are written in matrices, and must reduce to one form.

The letters are the kernel K (pairs by states), the mean reward r (by pair), for each policy the
matrix M that averages over its actions, Φ, D, and what the claim leaves arbitrary. So P^π = MK and
r^π = Mr. An entry v(s) is eᵀv for the unit vector e of s.
The only facts used are K1 = 1, M1 = 1 and 1ᵀD1 = 1.
"""

from __future__ import annotations

from collections.abc import Callable

import sympy

from symbell.derivations.evidence.words import (
    NoProof,
    Polynomial,
    Word,
    Words,
    combination,
    constant,
    minus,
    plus,
)
from symbell.derivations.meaning.algebra import shape
from symbell.derivations.meaning.readings import Claim
from symbell.derivations.meaning.tree import (
    ACTION,
    PAIRS,
    SCALAR,
    STATE,
    TARGET,
    VALUES,
    WEIGHTING,
    WEIGHTS,
    Node,
)
from symbell.exact.functions import symbol
from symbell.exact.scalar import ONE, Scalar

_LARGEST_POWER = 6


def proves(claim: Claim) -> bool:
    if claim.relation in "<>":
        return False
    prover = _Prover()
    try:
        sides = prover.form(claim.left), prover.form(claim.right)
        return not prover.words.reduced(minus(*sides))
    except NoProof:
        return False


def _name(node: Node) -> str:
    return f"{node!r} {node.type}"


class _Prover:
    def __init__(self) -> None:
        words = self.words = Words()
        self.times, self.turn = words.times, words.transpose
        self.gamma = constant(symbol(sympy.Symbol("gamma")))
        self.kernel, self.reward = words.letter("K", ("X", "S")), words.letter("r", PAIRS)
        self.features = words.letter("Φ", ("S", "F"))
        self.weighting = words.letter("D", ("S", "S"), symmetric=True)
        self.ones = {axis: words.letter(f"1{axis}", (axis, "1")) for axis in "SXFK"}
        words.rule(("K", "1S"), self.ones["X"])
        words.rule(("1Sᵀ", "D", "1S"), constant(ONE))
        self.policies: dict[str, Node] = {}
        self.units: dict[str, Node] = {}

    def form(self, node: Node) -> Polynomial:
        method: Callable[[Node], Polynomial] | None = getattr(self, f"_{node.op}", None)
        if method is None or isinstance(node.type, str):
            raise NoProof
        return method(node)

    def _forms(self, node: Node) -> list[Polynomial]:
        return [self.form(arg) for arg in node.args]

    def _number(self, node: Node) -> Polynomial:
        return constant(node.data)

    def _discount(self, node: Node) -> Polynomial:
        return self.gamma

    def _identity(self, node: Node) -> Polynomial:
        return constant(ONE)

    _eye = _identity

    def _ones(self, node: Node) -> Polynomial:
        return (
            self.ones[node.type[0]] if node.type[1] == "1" else self.turn(self.ones[node.type[1]])
        )

    def _given(self, node: Node) -> Polynomial:
        if node.type == SCALAR:
            return constant(symbol(sympy.Symbol(f"given {node.data}")))
        return self.words.letter(_name(node), shape(node))

    def _add(self, node: Node) -> Polynomial:
        return plus(*self._forms(node))

    def _scale(self, node: Node) -> Polynomial:
        return self.times(*self._forms(node))

    _dot = _outer = _scale

    def _transpose(self, node: Node) -> Polynomial:
        return self.turn(self.form(node.args[0]))

    def _diagonal(self, node: Node) -> Polynomial:
        if node.args[0] != WEIGHTING:
            raise NoProof
        return self.weighting

    def _power(self, node: Node) -> Polynomial:
        base, exponent = self.form(node.args[0]), node.args[1]
        if exponent.args or abs(exponent.data[0]) > _LARGEST_POWER:
            raise NoProof
        if exponent.data[0] < 0:
            base = self.inverse(base, shape(node))
        return self.times(constant(ONE), *[base] * abs(exponent.data[0]))

    def inverse(self, matrix: Polynomial, sides: tuple[str, str]) -> Polynomial:
        inverse = self.words.inverse(matrix, sides)
        if sides[0] in "SX" and len(inverse) == 1:  # if M1 = c1, then M⁻¹1 = 1/c
            (((_, word), x),), ones = inverse.items(), self.ones[sides[0]]
            image = self.times(matrix, ones)
            if len(word) == 1 and image and image.keys() == ones.keys():
                (c,) = image.values()
                self.words.rule((*word, f"1{sides[0]}"), combination([(ONE / (c * x), ones)]))
        return inverse

    def averaging(self, policy: Node) -> Polynomial:
        if policy.free or policy.random or policy.op != "given":
            raise NoProof
        letter = self.words.letter(name := f"M {policy.data}", ("S", "X"))
        self.words.rule((name, "1X"), self.ones["S"])
        return letter

    def backup(self, policy: Node, vector: Polynomial, axis: str) -> Polynomial:
        average = self.averaging(policy)
        values = vector if axis == "S" else self.times(average, vector)
        lookahead = plus(self.reward, self.times(self.gamma, self.kernel, values))
        return self.times(average, lookahead) if axis == "S" else lookahead

    def _backup(self, node: Node) -> Polynomial:
        if len(node.args) == 1:
            raise NoProof
        return self.backup(node.args[1], self.form(node.args[0]), node.type[0])

    def _standard(self, node: Node) -> Polynomial:
        times, name = self.times, node.data
        plain = {"kernel": self.kernel, "mean_reward": self.reward, "features": self.features}
        if name in plain:
            return plain[name]
        if name == "weighting":
            return times(self.weighting, self.ones["S"])
        if name == "start":
            return self.words.letter("start", VALUES)
        weighted = times(self.turn(self.features), self.weighting)
        if name in ("gram_matrix", "projection"):
            gram = times(weighted, self.features)
            if name == "gram_matrix":
                return gram
            return times(self.features, self.inverse(gram, ("F", "F")), weighted)
        if not node.args:
            raise NoProof
        return self._of_policy(node, weighted)

    def _of_policy(self, node: Node, weighted: Polynomial) -> Polynomial:
        times, average = self.times, self.averaging(node.args[0])
        transition, reward = times(average, self.kernel), times(average, self.reward)
        gap = minus(constant(ONE), times(self.gamma, transition))

        def value() -> Polynomial:
            return times(self.inverse(gap, ("S", "S")), reward)

        def estimate() -> Polynomial:
            return times(self.features, self.form(node.args[1]))

        def residual() -> Polynomial:
            return minus(reward, times(gap, estimate()))

        def square(x: Polynomial) -> Polynomial:
            return times(self.turn(x), self.weighting, x)

        def td_matrix() -> Polynomial:
            return times(weighted, gap, self.features)

        projection = Node("standard", ("S", "S"), data="projection")
        formulas: dict[str, Callable[[], Polynomial]] = {
            "transition": lambda: transition,
            "pair_transition": lambda: times(self.kernel, average),
            "expected_reward": lambda: reward,
            "value": value,
            "q": lambda: plus(self.reward, times(self.gamma, self.kernel, value())),
            "td_matrix": td_matrix,
            "td_vector": lambda: times(weighted, reward),
            "td_fixed_point": lambda: times(
                self.inverse(td_matrix(), ("F", "F")), weighted, reward
            ),
            "msve": lambda: square(minus(estimate(), value())),
            "msbe": lambda: square(residual()),
            "mspbe": lambda: square(times(self.form(projection), residual())),
            "visits": lambda: times(
                self.turn(self.inverse(gap, ("S", "S"))), self.form(node.args[1])
            ),
        }
        if node.data not in formulas:
            raise NoProof
        return formulas[node.data]()

    def unit(self, place: Node) -> Polynomial:
        """The row that picks the entry of a state or a pair."""
        parts = place.args if place.op == "pair" else (place,)
        if any(part.op != "variable" for part in parts) or parts[0].type != STATE:
            raise NoProof
        axis, name = "SX"[len(parts) - 1], f"e {place!r}"
        letter = self.words.letter(name, ("1", axis))
        self.words.rule((name, f"1{axis}"), constant(ONE))
        self.units[name] = place
        return letter

    def _index(self, node: Node) -> Polynomial:
        entry = self.times(self.unit(node.args[1]), self.form(node.args[0]))
        return self.turn(entry)

    def _table(self, node: Node) -> Polynomial:
        self.averaging(node.args[0])
        self.policies[name := f"π {node.args[0].data}"] = node.args[0]
        return self.words.letter(name, PAIRS)

    def _chance(self, node: Node) -> Polynomial:
        state, action, successor = node.args
        row = self.unit(Node("pair", "pair", state, action))
        return self.times(row, self.kernel, self.turn(self.unit(successor)))

    def _sum(self, node: Node) -> Polynomial:
        name, body = node.args
        if name.type not in (STATE, ACTION) or node.type != SCALAR:
            raise NoProof
        parts = []
        for (numbers, _), x in self.words.reduced(self.form(body)).items():
            own = {letter for letter, place in self.units.items() if name in place.free}
            inside = [self._led_by(w, own) for w in numbers]
            rest = tuple(w for w, led in zip(numbers, inside, strict=True) if led is None)
            total = self._summed(name, [led for led in inside if led])
            parts.append((x, self.times({(rest, ()): ONE}, total)))
        return combination(parts)

    def _led_by(self, number: Word, units: set[str]) -> Word | None:
        """A number as eᵀ…, if it holds one of the unit vectors."""
        found = [w for w in (number, self.words.flipped(number)) if w[0] in units]
        if len(found) > 1 or any(
            letter.startswith("inverse") and self._hides(letter, units) for letter in number
        ):
            raise NoProof
        return found[0] if found else None

    def _hides(self, inverse: str, letters: set[str]) -> bool:
        """Whether an inverse was taken of something that holds one of the letters."""
        both = letters | {self.words.turned[letter] for letter in letters}
        matrix = next(m for m, name in self.words.inverses if name == inverse.removesuffix("ᵀ"))
        inside = {letter for _, word in matrix for letter in word}
        deeper = (letter for letter in inside if letter.startswith("inverse"))
        return bool(inside & both) or any(self._hides(letter, letters) for letter in deeper)

    def _summed(self, name: Node, entries: list[Word]) -> Polynomial:
        """Σ_s x(s)y(s) = xᵀy, Σ_s d(s)x(s)y(s) = xᵀDy and Σ_a π(a|s)x(s,a) = (Mx)(s)."""
        places = {self.units[word[0]] for word in entries}
        vectors: list[Polynomial] = [{((), word[1:]): ONE} for word in entries]
        if len(places) != 1:
            raise NoProof
        (place,) = places
        if place == name:
            weights = self.times(self.weighting, self.ones["S"])
            middle = constant(ONE)
            if len(vectors) == 3 and weights in vectors:
                vectors.remove(weights)
                middle = self.weighting
            if len(vectors) <= 2:
                x, y = [*vectors, self.ones["S"]][:2]
                return self.times(self.turn(x), middle, y)
        elif name.type == ACTION and len(entries) <= 2:
            for at, word in enumerate(entries):
                if len(word) == 2 and word[1] in self.policies:
                    other = [*vectors[:at], *vectors[at + 1 :], self.ones["X"]][0]
                    average = self.averaging(self.policies[word[1]])
                    return self.times(self.unit(place.args[0]), average, other)
        raise NoProof

    def _gradient(self, node: Node) -> Polynomial:
        """The product rule, with ∇(θᵀx) = x for each place where θ stands."""
        body, target = node.args
        if target == TARGET or target.type != WEIGHTS:
            raise NoProof
        self._given(target)
        theta, parts = _name(target), list[tuple[Scalar, Polynomial]]()
        row = self.words.turned[theta]
        for (numbers, word), x in self.words.reduced(self.form(body)).items():
            letters = {letter for w in (*numbers, word) for letter in w}
            if any(n.startswith("inverse") and self._hides(n, {theta}) for n in letters):
                raise NoProof
            turned = self.words.flipped(word)
            if turned[:1] == (row,):
                parts.append((x, {(numbers, turned[1:]): ONE}))
            for at, number in enumerate(numbers):
                rest = numbers[:at] + numbers[at + 1 :]
                for form in (number, self.words.flipped(number)):
                    if form[0] == row:
                        parts.append((x, {(rest, form[1:] + turned): ONE}))
        return self.words.reduced(combination(parts))

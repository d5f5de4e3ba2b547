"""Reading syntax as a typed tree: sums, products, brackets, and the state that all parts share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce

from symbell import limits
from symbell.derivations.meaning import (
    algebra,
    binders,
    brackets,
    definitions,
    dots,
    ranges,
    vocabulary,
)
from symbell.derivations.meaning.context import Choices, Frame, Notation, Survey
from symbell.derivations.meaning.elements import elements_after
from symbell.derivations.meaning.scripts import Cursor, Tail, with_scripts
from symbell.derivations.meaning.tree import (
    OPERATOR,
    PAIRS,
    SCALAR,
    VALUES,
    Node,
    described,
    number,
    variable,
)
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.syntax import Item, Name, Run, Terms, spell

_TIMES = ("·", "×", "*", "∘")


class Reader:
    """One reading of one step.

    `scope` holds what binders and definitions have bound, and `outside` the names that occur
    free outside every expectation. `doubts` are reasons not to accuse the step if it fails, and
    `hunches` reasons that count only where there is prose to give a letter another meaning.
    `needs` are hypotheses that its notation implies, as π(s) implies a deterministic policy.
    `spellings` are the different ways of writing that were taken for one object.
    """

    def __init__(
        self, notation: Notation, choices: Choices, survey: Survey, outside: Mapping[str, Node]
    ) -> None:
        self.notation, self.choices, self.survey = notation, choices, survey
        self.choose = choices.choose
        self.outside = dict(outside)
        self.scope: dict[str, Node] = {}
        self.frame: Frame | None = None
        self.expanding: tuple[int, ...] = ()
        self.level = 0
        self.doubts: list[str] = []
        self.hunches: list[str] = []
        self.needs: set[str] = set()
        self.spellings: defaultdict[Hashable, set[str]] = defaultdict(set)
        self.unused: list[str] = []
        self.bound: set[str] = set()
        self.used_definitions = self.guessed = self.differentiating = False
        self.anchored = self.about_model = self.is_update = self.has_expectation = False
        self.is_equation = True
        self.work = self.nesting = 0

    @contextmanager
    def inside(self, **changes: object) -> Iterator[None]:
        """Read with some attributes changed."""
        before = {name: getattr(self, name) for name in changes}
        vars(self).update(changes)
        try:
            yield
        finally:
            vars(self).update(before)

    @contextmanager
    def binding(self, name: str, domain: str) -> Iterator[Node]:
        bound = variable(name, domain, self.level + 1)
        self.bound.add(name)
        with self.inside(scope=self.scope | {name: bound}, level=self.level + 1):
            yield bound

    def known(self, name: str) -> Node | None:
        """What a name stands for here, unless the expectation around it draws it afresh."""
        if name in self.scope or (self.frame and name in self.frame.hidden):
            return self.scope.get(name)
        return self.outside.get(name)

    def spelled(self, meaning: Hashable, spelling: str) -> None:
        """Note how the step writes an object. One that writes it in two ways may mean two."""
        if not self.expanding:
            self.spellings[meaning].add(spelling)

    def is_defined(self, item: Item) -> bool:
        return bool(item.letter and definitions.candidates(self, item))

    def defined(self, item: Item, cursor: Cursor) -> Node | None:
        """What the document's own definitions make of a name and its arguments."""
        return definitions.use(self, item, cursor)

    def free(self, name: str, domain: str) -> Node:
        found = self.outside.setdefault(name, variable(name, domain))
        if found.op != "variable" or found.domain != domain:
            raise Unread(f"{name} is used for two kinds of thing")
        return found

    def expression(self, terms: Terms, beyond: Tail | None = None) -> Node:
        """`beyond` holds later terms, which a sum or a max in the last term may reach."""
        tail = list(dots.separated(terms))
        parts: list[Node | None] = []
        while tail:
            sign, run = tail.pop(0)
            if dots.is_dots(run):
                parts.append(None)
                continue
            node = self.product(run, tail or beyond or [])
            parts.append(node if sign > 0 else _negated(node))
        return reduce(_sum, dots.filled(self, parts))

    def product(self, run: Run, tail: Tail) -> Node:
        if not run:
            raise Unread("an operator has nothing to act on")
        cursor, factors, mark = Cursor(run, tail), list[tuple[str, Node]](), ""
        while cursor:
            if cursor.peek().letter in (*_TIMES, "/") and cursor.peek().is_plain:
                if mark or not factors:
                    raise Unread("a product lacks a factor")
                mark = cursor.take().letter
                continue
            node = self.factor(cursor)
            if mark == "/":
                node = algebra.divide(factors.pop()[1], node)
            factors.append((mark, node))
            mark = ""
        if mark:
            raise Unread("a product lacks a factor")
        return _multiplied(factors)

    def factor(self, cursor: Cursor) -> Node:
        """The next item, with its scripts and the arguments that follow it."""
        self.work += 1
        if self.work > limits.TREE_NODES:
            raise Unread("it is too large once its definitions are written out")
        if self.nesting > 2 * limits.FORMULA_NESTING:
            raise Unread("its operators are nested too deeply")
        self.nesting += 1
        try:
            return self._factor(cursor.take(), cursor)
        finally:
            self.nesting -= 1

    def _factor(self, item: Item, cursor: Cursor) -> Node:
        if not isinstance(item.base, Name):
            node = brackets.read(self, item, cursor)
        elif item.letter in ranges.LETTERS and not self.is_defined(item):
            return binders.read(self, item, cursor)
        else:
            node = self._name(item, cursor)
        return self.applied(node, cursor)

    def applied(self, node: Node, cursor: Cursor) -> Node:
        """`node` at the states and actions that follow it, if any do."""
        while found := elements_after(self, algebra.arguments_of(node.type), cursor):
            node = with_scripts(self, algebra.index(node, found), cursor.take())
        group = cursor.group("([")
        if group and algebra.is_vector(node.type) and spell(group)[1:-1].isdigit():
            raise Unread(f"{spell(group)} may be a particular state; give its model with --model")
        return node

    def _name(self, item: Item, cursor: Cursor) -> Node:
        for split in (len(item.sups), 0):
            name = spell(Item(item.base, item.primes, item.subs, item.sups[:split]))
            if name in self.scope:
                return with_scripts(self, self.scope[name], Item(item.base, sups=item.sups[split:]))
        return self.defined(item, cursor) or vocabulary.read(self, item, cursor)


def _negated(node: Node) -> Node:
    if node.type == OPERATOR:
        return Node("compose", OPERATOR, number(-1), node)
    return algebra.negative(node)


def _sum(a: Node, b: Node) -> Node:
    if OPERATOR in (a.type, b.type):
        return Node("operator_sum", OPERATOR, a, b)
    return algebra.add(a, b)


def _multiplied(factors: list[tuple[str, Node]]) -> Node:
    """The product, in which each operator takes the shortest run after it that makes a vector."""
    for at in reversed(range(len(factors) - 1)):
        mark, node = factors[at]
        if node.type == OPERATOR:
            factors[at:] = _operated(mark, node, factors[at + 1 :])
    if factors[-1][1].type == OPERATOR:
        return reduce(lambda a, b: Node("compose", OPERATOR, a, b), [node for _, node in factors])
    result = factors[0][1]
    for mark, node in factors[1:]:
        if mark == "·" and algebra.is_vector(result.type) and result.type == node.type:
            result = algebra.inner(result, node)
        elif algebra.is_matrix(result.type) and _is_entry(node, (result.type[1], "1")):
            whole = algebra.multiply(result, node.args[0])  # P V(s) is (P V)(s)
            result = algebra.index(whole, _place(node))
        else:
            result = algebra.multiply(result, node)
    return result


def _operated(mark: str, operator: Node, rest: list[tuple[str, Node]]) -> list[tuple[str, Node]]:
    for count in range(1, len(rest) + 1):
        if rest[count - 1][1].type == OPERATOR:
            return [(mark, operator), *rest]
        operand = _multiplied(rest[:count])
        if _is_entry(operand, VALUES) or _is_entry(operand, PAIRS):
            entry = algebra.index(algebra.apply(operator, operand.args[0]), _place(operand))
            return [(mark, entry), *rest[count:]]
        if operand.type in (VALUES, PAIRS) or algebra.is_zero(operand):
            return [(mark, algebra.apply(operator, operand)), *rest[count:]]
    if algebra.is_matrix(operand.type) and operand.type[0] == operand.type[1]:
        return [(mark, Node("compose", OPERATOR, operator, operand))]
    raise Unread(f"a Bellman operator is applied to {described(operand.type)}")


def _is_entry(node: Node, of: tuple[str, str]) -> bool:
    return node.op == "index" and node.type == SCALAR and node.args[0].type == of


def _place(entry: Node) -> tuple[Node, ...]:
    return entry.args[1].args if entry.args[1].op == "pair" else entry.args[1:]

"""What an expectation averages over.

A variable that a subscript samples, as in a ~ π(·|s), becomes a weighted sum. Whatever is still
random after that is averaged over trajectories, given those variables and the written conditions.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from symbell.derivations.meaning import algebra, elements, marks, means
from symbell.derivations.meaning.context import WEIGHT_LETTERS, Frame
from symbell.derivations.meaning.scripts import Scripts, integer
from symbell.derivations.meaning.tree import (
    ACTION,
    BEHAVIOR,
    SCALAR,
    START,
    STATE,
    VALUES,
    WEIGHTING,
    Node,
    affine,
    described,
)
from symbell.derivations.obstacles import IllFormed, Unread
from symbell.derivations.text.parsing import formula
from symbell.derivations.text.syntax import (
    Clause,
    Group,
    Item,
    Name,
    Terms,
    items_in,
    script,
    spell,
    terms_of,
)

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader

Mean = Callable[[Node], Node]
_KERNELS = ("P", "p", "T", "E")
_LAWS = ("d", "μ", "ρ", "ν", "D", "ξ")


def _is_other_kernel(item: Item) -> bool:
    """Whether it is P̂, P′ or P_2, and so not the kernel of this MDP."""
    is_numbered = any(spell(sub) in ("1", "2") for sub in item.subs)
    return item.letter in _KERNELS and bool(item.is_decorated or is_numbered)


def equal(a: Node, b: Node) -> Node:
    if a.type != b.type:
        raise IllFormed(f"{described(a.type)} is set equal to {described(b.type)}")
    return Node("equal", SCALAR, a, b)


def flattened(clauses: Sequence[Clause]) -> Iterator[Clause]:
    for clause in clauses:
        item = None if clause.relations else clause.sides[0].item
        if item and isinstance(item.base, Group) and item.is_plain and not item.base.given:
            yield from flattened(item.base.clauses)
        else:
            yield clause


def drawn(reader: Reader, terms: Terms) -> Node:
    found = elements.place(reader, terms.item) if terms.item else None
    if found is None:
        raise Unread(f"{spell(terms)} is not a state, action or reward of the trajectory")
    return found


def value_of(reader: Reader, event: Clause) -> Node:
    """The value that S_t = s gives, or that a lone s has outside the expectation."""
    kind = elements.DRAWN.get(event.sides[0].run[0].letter if event.sides[0].run else "")
    expected = {"S": STATE, "A": ACTION}.get(kind or "", "")
    found = elements.element(reader, event.sides[-1], expected) if kind else None
    if found is None or event.relations not in ((), ("=",)):
        raise Unread(f"the event {spell(event)} is not understood")
    return found


class Law:
    """What one expectation averages over, from its scripts and what stands after its bar."""

    def __init__(
        self, reader: Reader, scripts: Scripts, given: Sequence[Clause], body: Sequence[Terms]
    ) -> None:
        self.reader = reader
        self.items = [item for part in body for item in items_in(part)]
        self.policy: Node | None = None
        self.start: Node | None = None
        self.hidden: set[str] = set()
        self.sampled: list[Clause] = []
        self.events: list[Clause] = []
        self.over_trajectories = False
        self.summed = {
            spell(clause.sides[0])
            for item in self.items
            if item.letter in ("sum", "prod")
            for sub in item.subs
            for clause in sub.clauses
        }
        self.summed |= {"t"} if self._has("τ") else set()
        reader.has_expectation = True
        for group in scripts.sups + scripts.subs:
            for clause in group.clauses:
                self._subscript(clause, after_policy=bool(scripts.sups))
            given = [*given, *group.given]
        for clause in flattened(given):
            self._condition(clause)

    def _has(self, letter: str) -> bool:
        return any(item.letter == letter for item in self.items)

    def _follow(self, terms: Terms) -> bool:
        """Take the policy that an expression starts with, if it does."""
        head = terms.run[:1]
        is_used_as_policy = "μ" in self.reader.survey.behaviour_letters or self._has("ρ")
        if head and head[0].letter == "μ" and not is_used_as_policy:
            return False
        policy = marks.policy_in(self.reader, script(terms_of(*head))) if head else None
        if spell(terms) == "*":
            policy = marks.policy_of(self.reader, Scripts(Item(Name("E"), subs=(script(terms),))))
        if policy and self.policy not in (None, policy):
            raise Unread("an expectation follows two policies")
        self.policy = policy or self.policy
        return policy is not None

    def _subscript(self, clause: Clause, after_policy: bool) -> None:
        reader, terms = self.reader, clause.sides[0]
        item = terms.item
        if clause.relations:
            self._condition(clause)
        elif item is None or _is_other_kernel(item):
            raise Unread(f"the subscript {spell(clause)} of an expectation is not understood")
        elif self._follow(terms) or item.letter in (*_KERNELS, *WEIGHT_LETTERS):
            pass
        elif item.letter == "τ":
            self.over_trajectories = True
        elif item.letter in _LAWS:
            self.start = self._distribution(terms)
        elif item.letter == "s" and after_policy and not item.subs:
            self.events.append(Clause((terms_of(_timed("S", "0")), terms), ("=",)))
        elif isinstance(item.base, Group):
            for part in item.base.clauses:
                self._subscript(part, after_policy)
        elif item.letter in elements.DRAWN:
            stays = spell(item) in ("s", "a") and reader.known(spell(item)) is not None
            if not stays or reader.choose(f"subscript {spell(item)}", "", ""):
                self.hidden.add(spell(item))
            else:
                self.events.append(clause)
        else:
            raise Unread(f"the subscript {spell(clause)} of an expectation is not understood")

    def _distribution(self, terms: Terms) -> Node:
        if spell(terms) == "D":
            return WEIGHTING
        node = self.reader.expression(terms)
        if node.type != VALUES:
            raise Unread(f"{spell(terms)} is not a distribution over states")
        return node

    def _condition(self, clause: Clause) -> None:
        item = clause.sides[0].item
        if item and not clause.relations and _is_other_kernel(item):
            raise Unread(f"the condition {spell(clause)} is not understood")
        if clause.relations == ("~",):
            self._sampling(clause)
        elif clause.relations == ("=",) and self._is_process(item) and item and item.letter in "aA":
            if not self._follow(clause.sides[1]):  # a_t = π(s_t), at every step
                raise Unread(f"the condition {spell(clause)} is not understood")
        elif clause.relations or not (
            self._follow(clause.sides[0]) or (item and item.letter in (*WEIGHT_LETTERS, *_KERNELS))
        ):
            self.events.append(clause)

    def _is_process(self, item: Item | None) -> bool:
        """Whether a variable stands for every step, as a_t does when the body sums over t."""
        subs = item.subs if item else ()
        inside = {spell(part) for sub in subs for part in items_in(sub)}
        return bool(inside & self.summed) or any(c.relations for sub in subs for c in sub.clauses)

    def _sampling(self, clause: Clause) -> None:
        left, right = clause.sides
        item, law = left.item, right.run[0] if right.run else None
        if item is None or law is None or _is_other_kernel(law):
            raise Unread(f"{spell(clause)} is not understood")
        is_kernel = law.letter in _KERNELS
        members = (
            [item] if item.letter else [i for i in items_in(left) if i.letter in "sar" and i.letter]
        )
        if item.letter == "τ":
            self.over_trajectories = True
            marks = [mark.only for mark in law.subs + law.sups if mark.only]
            named = [terms_of(i) for i in items_in(right) if i.letter == "π"]
            if not any(map(self._follow, [right, *marks, *named])):
                if not is_kernel:
                    raise Unread(f"{spell(clause)} is not understood")
                self.reader.doubts.append(f"the policy behind {spell(right)} is not written")
        elif self._is_process(item) or (
            is_kernel and len(right.run) == 1 and spell(law)[1:] in ("", "^π", "_π")
        ):
            if not (is_kernel or self._follow(right)):
                raise Unread(f"{spell(clause)} is not understood")
            self.hidden.update(map(spell, members))
        elif is_kernel and (not item.letter or item.letter in "rR") and len(right.run) == 2:
            self.hidden.update(map(spell, members))  # (s′, r) ~ p(·, · | s, a)
            arguments = right.run[1].base
            assert isinstance(arguments, Group)
            self.events += arguments.given or arguments.clauses
        elif item.letter in (*"saSAxy",):
            self.sampled.append(clause)
        else:
            raise Unread(f"{spell(clause)} is not understood")

    def _weight(self, clause: Clause) -> Terms:
        """The probability of a sampled value, with the arguments that were left out filled in."""
        item, (law, *rest) = clause.sides[0].run[0], clause.sides[1].run
        value = Clause((terms_of(item),))
        group = rest[0].base if len(rest) == 1 and isinstance(rest[0].base, Group) else None
        if rest and group is None:
            raise Unread(f"{spell(clause)} is not understood")
        if group is None:
            state = replace(item, base=Name("s" if item.letter == "a" else "S"))
            source = (Clause((terms_of(state),)),) if item.letter in "aA" else ()
            if law.letter in _KERNELS and not any(i.letter == "s" for i in items_in(law)):
                source = (Clause((terms_of(replace(item, primes=max(item.primes - 1, 0))),)),)
            group = Group("(", (value,), source)
        elif any(spell(c) == "·" for c in group.clauses):
            filled = tuple(value if spell(c) == "·" else c for c in group.clauses)
            group = replace(group, clauses=filled)
        elif value not in group.clauses:
            group = Group("(", (value,), group.clauses + group.given)
        return terms_of(law, Item(group))

    def _now(self) -> Node:
        reader = self.reader
        for event in self.events:
            item = event.sides[0].item
            if item and item.letter in "sSXaA" and (time := elements.time_of(reader, item)):
                return time
        if reader.frame and not self.over_trajectories:
            return reader.frame.now
        is_free = "t" not in self.summed and "t" not in reader.scope
        if is_free and not self.over_trajectories and any(spell(i) == "t" for i in self.items):
            return integer(reader, terms_of(Item(Name("t"))))
        return affine(0)

    def average(self, body: Callable[[Mean], Node]) -> Node:
        """What `body` builds, given the function that takes means under this law."""
        reader, now = self.reader, self._now()
        values = [value_of(reader, event) for event in self.events]
        order = sorted(self.sampled, key=lambda c: (spell(c.sides[0]).count("'"), _is_action(c)))
        timed = any(clause.sides[0].run[0].subs for clause in self.sampled)
        known: list[tuple[Item, Node]] = []
        sums: list[tuple[Node, Node]] = []
        with ExitStack() as stack:
            for clause in self.sampled if timed else order:
                item = clause.sides[0].run[0]
                name = stack.enter_context(
                    reader.binding(spell(item), ACTION if _is_action(clause) else STATE)
                )
                weight = self._weight(clause)
                sums.append((name, reader.expression(weight)))
                known += [(item, name), *self._sources(weight)]
            transparent = not timed and any(item.subs and node.random for item, node in known)
            if not transparent:
                known += self._implied(known)
                scope = {k: v for k, v in reader.scope.items() if k not in self.hidden}
                kept = {name.name: name for name, _ in sums}
                frame = Frame(now, frozenset(self.hidden))
                stack.enter_context(reader.inside(scope=scope | kept, frame=frame))
            events = [drawn(reader, event.sides[0]) for event in self.events]
            pairs = [*zip(events, values, strict=True)]
            pairs += [(place, v) for item, v in known if (place := elements.place(reader, item))]
            setting = self._setting(now, dict(reversed(pairs)))

            def mean(node: Node) -> Node:
                node = node if transparent else means.expectation(node, setting)
                for name, weight in reversed(sums):
                    node = Node("sum", algebra.shape(node), name, algebra.multiply(weight, node))
                return node

            return body(mean)

    def _sources(self, weight: Terms) -> Iterator[tuple[Item, Node]]:
        """The states and actions that a sampled value depends on."""
        for item in items_in(weight.run[1]):
            is_element = item.letter in ("s", "a", "S", "A")
            if is_element and (node := elements.named_element(self.reader, item)):
                yield item, node

    def _implied(self, known: list[tuple[Item, Node]]) -> Iterator[tuple[Item, Node]]:
        """Conditions that go without saying: on a state and action that are named outside."""
        reader, written = self.reader, {spell(item) for item in self.items}
        on_state = any(e.sides[0].run[0].letter in "sSX" for e in self.events if e.sides[0].run)
        if on_state:
            return
        names = {**reader.outside, **reader.scope}
        names = {
            k: v for k, v in names.items() if k not in self.hidden and v.type in (STATE, ACTION)
        }
        for name, node in names.items():
            if timed := re.fullmatch(r"([sa])_\{?(\d+|t|t\+1)\}?", name):
                yield _timed(timed[1], timed[2]), node
        present = [(Item(Name(k)), names[k]) for k in ("s", "a") if k in names]
        present += [(_timed(k[0], k[2:]), v) for k, v in names.items() if k in ("S_t", "A_t")]
        wording = "the expectation is conditioned on the state"
        is_spoken = written & {"s", "a", "r", "s'", "a'"} or self.hidden or known
        if present and (is_spoken or reader.choose("conditioned", "", assuming=[wording])):
            yield from present

    def _setting(self, now: Node, conditions: dict[Node, Node]) -> list[Node]:
        reader = self.reader
        policy = self.policy or (BEHAVIOR if self._has("ρ") else marks.default_policy(reader))
        from_start = self.over_trajectories or (
            now == affine(0) and any(item.letter in "sarSARG" and item.subs for item in self.items)
        )
        start = self.start or (START if from_start else WEIGHTING)
        checked = [Node("condition", SCALAR, *equal(*pair).args) for pair in conditions.items()]
        return [policy, now, start, *checked]


def _is_action(clause: Clause) -> bool:
    return clause.sides[0].run[0].letter in "aA"


def _timed(letter: str, time: str) -> Item:
    return formula(f"{letter}_{{{time}}}").run[0]

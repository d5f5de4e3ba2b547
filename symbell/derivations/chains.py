"""One chain of relations, judged link by link, and what its links add to the document."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from symbell.derivations.blocks import Block
from symbell.derivations.doubts import Circumstances
from symbell.derivations.heads import (
    Head,
    Standing,
    has_usual_parts,
    head_of,
    is_readable,
    is_update,
)
from symbell.derivations.judge import Judge
from symbell.derivations.meaning.context import OBJECTIVES, VALUE_LETTERS, Definition, Notation
from symbell.derivations.meaning.readings import Claim, Link, readings
from symbell.derivations.obstacles import Unread
from symbell.derivations.prose import Prose
from symbell.derivations.results import Step
from symbell.derivations.text.statements import Side, Statement
from symbell.derivations.text.syntax import Terms, formula, items_in, parse, spell
from symbell.derivations.text.tokens import latex
from symbell.derivations.updates import judge_update
from symbell.errors import SymbellError
from symbell.model.problem import Problem

_JUDGED = ("=", "≐", "=:", "≤", "≥", "<", ">")
# How many lines a relation that is not true in general may go on restricting its symbols.
_REACH, _BRIEFLY = 80, 15


@dataclass
class Knowledge:
    """What a document has established so far.

    `assumed` hypotheses and `premises` were declared in comments, and `lasting` ones by formulas.
    `constrained` gives, for a symbol, the line that may restrict it and for how many lines.
    """

    model: Problem | None
    notation: Notation
    assumed: frozenset[str] = frozenset()
    lasting: frozenset[str] = frozenset()
    premises: tuple[Claim, ...] = ()
    constrained: dict[str, tuple[int, int]] = field(default_factory=dict)


def premise(link: Link, notation: Notation) -> Claim | None:
    """An inequality that cases can be tested against."""
    with suppress(Unread):
        if link.relation in "≤≥<>":
            return next(filter(None, (r.claim for r in readings(link, notation))), None)
    return None


def _is_update(left: Terms | Unread, right: Terms | Unread) -> bool:
    return isinstance(left, Terms) and isinstance(right, Terms) and is_update(left, right)


def placed(step: Step, block: Block, offset: int, text: str) -> Step:
    source, line = block.source, block.source.line(offset)
    step = replace(step, latex=" ".join(text.split()), inline=block.kind == "inline")
    return replace(step, file=source.name, line=line, cell=source.cell(line))


class Chain:
    """One statement, judged link by link."""

    def __init__(
        self,
        known: Knowledge,
        block: Block,
        prose: Prose,
        statement: Statement,
        before: Chain | None,
    ) -> None:
        self.known, self.block, self.prose, self.statement = known, block, prose, statement
        self.before, self.quiet = before, block.kind == "inline"
        self.sides = [_parsed(side) for side in statement.sides]
        self.verdicts: list[Step] = []
        self.pins: dict[str, int] = {}
        if statement.universal & VALUE_LETTERS:  # "for all V" leaves V arbitrary
            self.pins = {"bare value": 0, "solution": 0}
        self.line = 0
        self.resumed = self.updating = self.twice_named = self.is_about_mdps = False
        self.premise = self._as_premise()

    @property
    def notation(self) -> Notation:
        return replace(self.known.notation, pins=self.known.notation.pins | self.pins)

    def steps(self) -> Iterator[tuple[int, Step]]:
        for at, relation in enumerate([] if self.premise else self.statement.relations):
            self.line = self.block.source.line(relation.start)
            before = self.statement.sides[at][-1:]
            self.resumed = any(
                t.start < p <= relation.start for t in before for p in self.block.resumed
            )
            step = self._reconsidered(at, self._link(at))
            if self.quiet and step.verdict == "holds" and not self.is_about_mdps:
                step = Step("definition")
            self.verdicts.append(step)
            if step.verdict == "unread" or (self.quiet and step.is_finding):
                self._constrain(at)
            left, right = map(self._source, self.statement.sides[at : at + 2])
            text = f"{left} {self._source([relation])} {right}"
            yield relation.start, placed(step, self.block, relation.start, text)

    def _source(self, tokens: Side) -> str:
        """A side as the author wrote it, if that can be cut out whole."""
        placed = [token for token in tokens if token.end]
        if not placed:
            return ""
        text = self.block.source.text[placed[0].start : max(token.end for token in placed)]
        text = re.sub(
            r"(?<!\\)%.*|\$\$|\\\\(\[[^\]]*\])?(?=\s*[&\n])|(?<!\\)&(?![lg]t;)", " ", text
        )
        bare = re.sub(r"\\.", "", text)
        return text if bare.count("{") == bare.count("}") else latex(tokens)

    def _constrain(self, at: int) -> None:
        """Remember the arbitrary things that a relation may be a hypothesis about."""
        if self.statement.relations[at].text in _JUDGED:
            tokens = [token for side in self.statement.sides[at : at + 2] for token in side]
            names = {token.text for token in tokens if token.kind == "NAME"} - {"π"}
            names |= {f"{a.text}'" for a, b in itertools.pairwise(tokens) if b.kind == "PRIME"}
            names |= {
                f"{a.text}_{c.text}"
                for a, b, c in zip(tokens, tokens[1:], tokens[2:], strict=False)
                if b.kind == "SUB"
            }
            self.known.constrained.update(dict.fromkeys(names, (self.line, _REACH)))

    def _relation(self, at: int) -> str:
        """The relation, or = for what means it: lim → x, ∈ argmax, and ≈ 0.33 in a model."""
        relation, (left, right) = (
            self.statement.relations[at].text,
            self.statement.sides[at : at + 2],
        )
        first, second = (side[0].text if side else "" for side in (left, right))
        is_decimal = re.fullmatch(r"-?\d*\.\d+", "".join(token.text for token in right))
        is_equation = {
            "→": first == "lim",
            "∈": second in ("argmax", "argmin"),
            "≈": bool(self.known.model and is_decimal),
        }
        return "=" if is_equation.get(relation) else relation

    def _link(self, at: int) -> Step:
        relation, (left, right) = self._relation(at), self.sides[at : at + 2]
        tokens = self.statement.sides[at], self.statement.sides[at + 1]
        if relation == "=:":
            left, right, tokens = right, left, (tokens[1], tokens[0])
        if at == 0 and (relation == "←" or (relation in "=≐" and _is_update(left, right))):
            self.updating = True
            return Step("definition") if self.quiet else self._update(tokens[1])
        if relation not in _JUDGED:
            return Step("unread", f"the relation {relation} is not judged")
        if not tokens[0]:
            return Step("unread", "it continues a formula that was not found")
        opens = at == 0 or self._names_again(at)
        defining = relation == "=:" or (opens and relation in "=≐")
        if at == 0 and defining and self._names_again(1):
            right = self.sides[2]
        if isinstance(left, Unread):
            return Step("unread", str(left))
        if isinstance(right, Unread):
            head = head_of(left, formula("0"), self.notation) if defining else None
            if head and head.standing in (Standing.NEW, Standing.LABEL, Standing.FREE):
                self._define(head, None)
            return Step("unread", str(right))
        first = self.sides[0] if at and isinstance(self.sides[0], Terms) else None
        link = Link(left, "=" if relation in "≐=:" else relation, right, first)
        if head := head_of(left, right, self.notation) if defining else None:
            return self._named(head, link, tokens, marked=relation != "=")
        return self._judge(link, tokens).verdict

    def _reconsidered(self, at: int, step: Step) -> Step:
        """A chain that starts as an update ends in one. A side is called ill-formed only once."""
        if step.verdict == "unread" and self.updating and at == len(self.sides) - 2:
            last = self._update(self.statement.sides[-1])
            return last if last.is_finding else step
        if step.verdict == "ill-formed" and step.reason in (s.reason for s in self.verdicts[-1:]):
            return Step("unread", "its left side is ill-formed")
        return step

    def _names_again(self, at: int) -> bool:
        """Whether this is the second of two new names for one thing, as in f = g = ..."""
        sides = [side for side in self.sides[:3] if isinstance(side, Terms)]
        if at != 1 or len(sides) < 3 or self.statement.relations[1].text not in "=≐":
            return False
        if self.verdicts:
            return self.twice_named
        heads = [head_of(side, sides[2], self.notation) for side in sides[:2]]
        self.twice_named = all(h and h.standing in (Standing.NEW, Standing.LABEL) for h in heads)
        return self.twice_named

    def _update(self, side: Side) -> Step:
        return judge_update(side, self.notation, undiscounted=bool(self.prose.other_setting()))

    def _circumstances(self, link: Link) -> Circumstances:
        known, statement, prose = self.known, self.statement, self.prose
        letters = {item.letter for side in (link.left, link.right) for item in items_in(side)}
        doubts, premises = prose.doubts(has_policy="π" in letters), known.premises
        if statement.proviso:
            doubts.insert(0, f'"{statement.proviso}" may restrict it')
        if self.before and self.before.premise:
            premises += (self.before.premise,)
        elif self.before and statement.follows and not self.before.holds:
            doubts.insert(0, "it rests on the formula before it")
        if statement.leads:
            doubts.insert(0, "it is the premise of what follows")
        setting = "" if "γ" in letters else prose.other_setting()
        return Circumstances(
            known.assumed,
            tuple(dict.fromkeys([*prose.stated(), *known.lasting])),
            premises,
            tuple(doubts),
            setting and f'it has no discount, and the text says "{setting}"',
            {
                name: line
                for name, (line, reach) in known.constrained.items()
                if self.line - line < reach
            },
            prose.exists,
            self.resumed,
            self.quiet,
        )

    @property
    def holds(self) -> bool:
        return all(step.verdict == "holds" for step in self.verdicts)

    def _as_premise(self) -> Claim | None:
        """The inequality before an arrow. It is no step: it limits the cases of what follows."""
        left, right = self.sides[0], self.sides[-1]
        if self.statement.leads != "⇒" or self.statement.follows or len(self.sides) > 2:
            return None
        if isinstance(left, Unread) or isinstance(right, Unread):
            return None
        claim = premise(Link(left, self.statement.relations[0].text, right), self.notation)
        return claim if claim and not (claim.left.free or claim.right.free) else None

    def _judge(
        self, link: Link, tokens: tuple[Side, Side], *, is_usual: bool = False, **pins: int
    ) -> _Judged:
        """Nothing that was said of V or π changes a definition that `is_usual` in its parts."""
        notation = replace(self.notation, pins=self.notation.pins | pins)
        around = self._circumstances(link)
        judge = Judge(
            link, tokens, notation, replace(around, constrained={}) if is_usual else around
        )
        step = judge.verdict()
        sides = judge.reading.sides if judge.reading else []
        self.is_about_mdps = any(
            side.has("standard", "draw", "backup", "chance", "law") for side in sides
        )
        self.pins |= judge.settled("timing")
        return _Judged(judge, step)

    def _define(self, head: Head, body: Terms | None, *, soft: bool = False) -> Step:
        """A letter that has a meaning already is taken over only by a display that can be read."""
        name = spell(head.item)
        if head.standing is not Standing.NEW:
            soft = soft or self.quiet
            if body is None or not is_readable(body, self.notation):
                body, soft = None, True
            if body is None and (self.quiet or head.item.letter in "PprRVvQqΦφXDΠ"):
                self.known.constrained[name] = self.line, _REACH
                return Step("definition", f"it defines {name}")
        unusual = head.standing is Standing.SHARED or head.item.letter == "π"
        definition = Definition(head.item, head.parameters, body, self.line, soft, unusual)
        self.known.notation.definitions.append(definition)
        return Step("definition", f"it defines {name}")

    def _named(self, head: Head, link: Link, tokens: tuple[Side, Side], *, marked: bool) -> Step:
        """A link whose left side is a lone name."""
        letter, standing, known = head.item.letter, head.standing, self.known
        if (step := self._setting(head, link)) is not None:
            return step
        if standing is Standing.INDEX:
            return Step("definition", f"it sets {spell(head.item)}")
        if standing in (Standing.NEW, Standing.LABEL):
            return self._define(head, link.right)
        if standing is Standing.FREE and letter not in "VvQq":
            return self._define_free(head, link)
        if letter == "G" and all(item.letter != "G" for item in items_in(link.right)):
            # A definition of the return says afresh when rewards come.
            known.notation.pins = {
                k: v for k, v in known.notation.pins.items() if "timing" not in k
            }
        is_usual = letter == "δ" and has_usual_parts(head, link.right)
        judge, step = self._judge(link, tokens, is_usual=is_usual)
        may_define = standing is Standing.SHARED and (marked or self.prose.exists)
        if step.verdict != "holds" and letter in "TB" and may_define:
            other = self._judge(link, tokens, operator=1)
            judge, step = other if other.verdict.verdict == "holds" else (judge, step)
        if step.verdict == "holds":
            lasting = {"G": "timing", "T": "operator", "B": "operator", "d": "occupancy"}
            known.notation.pins |= judge.settled(lasting[letter]) if letter in lasting else {}
            return step
        return self._differing(head, link, judge, step, marked)

    def _differing(self, head: Head, link: Link, judge: Judge, step: Step, marked: bool) -> Step:
        """A known name was set equal to something else: a slip, or a new meaning."""
        letter, standing = head.item.letter, head.standing
        if step.verdict == "conditional" and letter in "TB":
            return step
        if judge.is_worked and standing is not Standing.DEFINED:
            return step
        unusual = replace(step, verdict="nonstandard") if step.verdict == "refuted" else step
        if standing is Standing.FIXED:
            is_redefined = judge.is_scaled or (marked and step.is_finding)
            if letter in OBJECTIVES and is_redefined and self.prose.exists:
                self._define(head, link.right)
            return unusual if marked else step
        if standing is Standing.FREE:
            return unusual if judge.is_slip else self._define_free(head, link)
        if standing is Standing.DEFINED:
            if not marked and (judge.is_slip or not self.prose.exists):
                return step
            if step.verdict == "unread" and not marked:
                return step
            defined = self._define(head, link.right)
            if marked or self.prose.defines():
                return defined
            return Step(
                "unread", f"it differs from the earlier {spell(head.item)}, and may redefine it"
            )
        is_typed = any(reading.claim for reading in judge.all)
        is_meant = has_usual_parts(head, link.right) and not judge.holds_otherwise
        is_wrong = judge.is_slip or (is_typed and (is_meant or not self.prose.exists))
        # With prose, the TD error's opposite sign is a convention, which later steps follow.
        is_convention = letter == "δ" and judge.factor == -1 and self.prose.exists
        if step.is_finding and is_wrong and not is_convention:
            return unusual
        if letter in "dμνξD" and not head.item.sups:
            names = ["weighting", "start", "projection"]
            self.known.constrained |= dict.fromkeys(names, (self.line, _REACH))
            defined = Step("definition", "it says which weighting is used")
        else:
            defined = self._define(head, link.right)
        if step.verdict == "unread" and is_typed and is_meant and letter == "δ":
            return step
        if is_readable(link.right, self.notation):
            return defined
        return step if step.verdict == "unread" else Step("unread", "its right side was not read")

    def _define_free(self, head: Head, link: Link) -> Step:
        if head.item.letter == "π" and (
            head.item.is_plain or (head.parameters and head.parameters[0].given)
        ):
            if not head.item.is_plain:
                self.known.constrained[spell(head.item)] = self.line, _REACH
            elif "arg" in spell(link.right):  # π is greedy for the next few lines
                self.known.constrained["π"] = self.line, _BRIEFLY
            return Step("definition", f"it defines {spell(head.item)}")
        return self._define(head, link.right, soft=True)

    def _setting(self, head: Head, link: Link) -> Step | None:
        """Equations that say what the problem is: γ = 0.9, or r_t = r(s_t, a_t)."""
        name, value, known = spell(head.item), spell(link.right), self.known
        if re.fullmatch(r"[rR]_\{?t(\+1)?\}?", name) and re.match(r"[rR]\([sS]_t,[aA]_t", value):
            known.lasting |= {"mean-rewards" if value.count(",") == 1 else "transition-rewards"}
            known.notation.pins[f"timing of {name[0]}"] = int(("+" in name) == (name[0] == "r"))
            return Step("definition", "it says what the reward depends on")
        number = re.fullmatch(r"(-?[\d.]+(?:/\d+)?)|fraction\((\d+),(\d+)\)", value)
        if number and known.model and not head.parameters:
            with suppress(SymbellError):
                given = {
                    "discount" if name == "γ" else name: number[1] or f"{number[2]}/{number[3]}"
                }
                known.notation.model = (known.notation.model or known.model).subs(given)
                return Step("definition", f"it sets {name} in the model")
        return Step("definition", "it sets the discount") if name == "γ" else None


class _Judged(NamedTuple):
    judge: Judge
    verdict: Step


def _parsed(side: Side) -> Terms | Unread:
    try:
        return parse(side)
    except Unread as obstacle:
        return obstacle

"""Checking a document from top to bottom, and keeping what it has defined and assumed so far."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from symbell.derivations.blocks import Block
from symbell.derivations.evidence.hypotheses import HYPOTHESES
from symbell.derivations.heads import Head, Standing, head_of, is_readable, is_update
from symbell.derivations.judge import Circumstances, Judge
from symbell.derivations.meaning import definitions
from symbell.derivations.meaning.context import OBJECTIVES, Definition, Notation
from symbell.derivations.meaning.readings import Claim, Link, readings
from symbell.derivations.obstacles import Unread
from symbell.derivations.prose import Prose
from symbell.derivations.results import Step
from symbell.derivations.text.statements import Side, Statement, statements
from symbell.derivations.text.syntax import Terms, formula, items_in, parse, spell
from symbell.derivations.text.tokens import Token, latex
from symbell.derivations.updates import judge_update
from symbell.errors import InvalidInput, SymbellError
from symbell.model.labels import quoted, shown, suggestion
from symbell.model.problem import Problem

_JUDGED = ("=", "≐", "=:", "≤", "≥", "<", ">")
# How many lines a relation that is not true in general may go on restricting its symbols.
_REACH, _BRIEFLY = 80, 15


class Checker:
    def __init__(self, model: Problem | None) -> None:
        self.model = model
        self.notation = Notation(model)
        self.aliases: dict[str, str] = {}
        self.assumed: frozenset[str] = frozenset()
        self.lasting: frozenset[str] = frozenset()
        self.premises: tuple[Claim, ...] = ()
        self.constrained: dict[str, tuple[int, int]] = {}
        self.skipping = self.silenced = False
        self.skipped: list[Block] = []

    def steps(self, blocks: list[Block]) -> Iterator[Step]:
        for block in blocks:
            if block.kind == "heading":
                self._new_section()
            elif block.kind == "comment":
                self._obey(block)
            elif block.kind == "display" and (self.skipping or self.silenced):
                self.skipping = False
                self.skipped.append(block)
            elif not self.silenced:
                yield from self._formula(block)

    def _new_section(self) -> None:
        kept = [d for d in self.notation.definitions if not d.soft]
        self.notation = Notation(self.model, kept, self.notation.pins)
        self.assumed, self.premises = frozenset(), ()

    def _obey(self, block: Block) -> None:
        """Carry out a comment: skip, off, on, assume or let."""
        word, _, rest = " ".join(block.passage.text.split()).partition(" ")
        line = block.source.line(block.passage.start)
        try:
            if word in ("skip", "off", "on"):
                self.skipping, self.silenced = word == "skip", word == "off"
            elif word == "assume" and not re.search(r"[=<>\\≤≥]", rest):
                self._assume_named(re.split(r"[ ,]+", rest))
            elif word in ("assume", "let"):
                found = statements(self._renamed(block.tokens) if word == "assume" else block.tokens)
                if len(found) != 1 or len(found[0].relations) != 1:
                    raise Unread(block.fault or f"{word} takes one relation")
                left, right = map(parse, found[0].sides)
                link = Link(left, found[0].relations[0].text, right)
                self._assume(link) if word == "assume" else self._let(link, line)
            else:
                raise Unread(suggestion(word, ["assume", "let", "skip", "off", "on"]))
        except Unread as fault:
            comment = quoted(block.passage.text)
            place = f"{shown(block.source.name) or 'line'}:{line}"
            raise InvalidInput(f"{place}: the comment {comment} is not understood: {fault}") from None

    def _assume_named(self, names: list[str]) -> None:
        if names == ["nothing"]:
            self.assumed, self.premises = frozenset(), ()
            return
        for name in names:
            if name not in HYPOTHESES:
                raise Unread(f"{quoted(name)} is no hypothesis. {suggestion(name, HYPOTHESES)}")
        self.assumed |= frozenset(names)

    def _assume(self, link: Link) -> None:
        claim = self._premise(link)
        if claim is None:
            raise Unread("only an inequality between known things can be assumed; name the hypothesis, or use let")
        self.premises += (claim,)

    def _premise(self, link: Link) -> Claim | None:
        with suppress(Unread):
            if link.relation in "≤≥<>":
                return next(filter(None, (r.claim for r in readings(link, self.notation))), None)
        return None

    def _let(self, link: Link, line: int) -> None:
        name, meaning, head = link.left.item, link.right.item, definitions.head_of(link.left)
        if head is None or link.relation not in "=≐":
            raise Unread("let takes a name, an equals sign and its meaning")
        if name and meaning and name.is_plain and meaning.is_plain and meaning.letter:
            self.aliases[name.letter] = meaning.letter
        else:
            self.notation.definitions.append(Definition(*head, link.right, line))

    def _renamed(self, tokens: list[Token]) -> list[Token]:
        return [t._replace(text=self.aliases.get(t.text, t.text)) if t.kind == "NAME" else t for t in tokens]

    def _formula(self, block: Block) -> Iterator[Step]:
        is_inline = block.kind == "inline"
        found = [s for s in statements(self._renamed(block.tokens)) if s.relations]
        if not found and not is_inline:
            step = Step("unread", block.fault or "it states no equation or inequality")
            text = block.passage.text
            yield _placed(step, block, block.passage.start + len(text) - len(text.lstrip()), text)
        steps: list[tuple[int, Step]] = []
        before: _Chain | None = None
        prose = block.prose if found else Prose()
        for statement in sorted(found, key=lambda statement: not statement.explains):
            before = _Chain(self, block, prose, statement, before)
            steps += before.steps()
        for _, step in sorted(steps, key=lambda pair: pair[0]):
            if not is_inline or step.verdict == "holds":
                yield step


def _placed(step: Step, block: Block, offset: int, text: str) -> Step:
    source, line = block.source, block.source.line(offset)
    place = {"file": source.name, "line": line, "cell": source.cell(line)}
    return replace(step, latex=" ".join(text.split()), inline=block.kind == "inline", **place)  # type: ignore[arg-type]


class _Chain:
    """One statement, judged link by link."""

    def __init__(
        self, checker: Checker, block: Block, prose: Prose, statement: Statement, before: _Chain | None
    ) -> None:
        self.checker, self.block, self.prose, self.statement = checker, block, prose, statement
        self.before, self.quiet = before, block.kind == "inline"
        self.sides = [_parsed(side) for side in statement.sides]
        self.verdicts: list[Step] = []
        self.pins: dict[str, int] = {}
        self.line = 0
        self.updating = self.twice_named = self.is_about_mdps = False
        self.premise = self._as_premise()

    @property
    def notation(self) -> Notation:
        return replace(self.checker.notation, pins=self.checker.notation.pins | self.pins)

    def steps(self) -> Iterator[tuple[int, Step]]:
        for at, relation in enumerate([] if self.premise else self.statement.relations):
            self.line = self.block.source.line(relation.start)
            step = self._link(at, relation.text)
            if self.quiet and step.verdict == "holds" and not self.is_about_mdps:
                step = Step("definition")
            self.verdicts.append(step)
            if step.verdict == "unread" or (self.quiet and step.is_finding):
                self._constrain(at)
            left, right = map(self._source, self.statement.sides[at : at + 2])
            text = f"{left} {self._source([relation])} {right}"
            yield relation.start, _placed(step, self.block, relation.start, text)

    def _source(self, tokens: Side) -> str:
        """A side as the author wrote it, if that can be cut out whole."""
        placed = [token for token in tokens if token.end]
        if not placed:
            return ""
        text = self.block.source.text[placed[0].start : max(token.end for token in placed)]
        text = re.sub(r"(?<!\\)%.*|\$\$|\\\\(\[[^\]]*\])?(?=\s*[&\n])|(?<!\\)&(?![lg]t;)", " ", text)
        bare = re.sub(r"\\.", "", text)
        return text if bare.count("{") == bare.count("}") else latex(tokens)

    def _constrain(self, at: int) -> None:
        """Remember the arbitrary things that a relation may be a hypothesis about."""
        if self.statement.relations[at].text in _JUDGED:
            tokens = [token for side in self.statement.sides[at : at + 2] for token in side]
            names = {token.text for token in tokens if token.kind == "NAME"} - {"π"}
            names |= {f"{a.text}'" for a, b in zip(tokens, tokens[1:], strict=False) if b.kind == "PRIME"}
            names |= {f"{a.text}_{c.text}" for a, b, c in zip(tokens, tokens[1:], tokens[2:], strict=False) if b.kind == "SUB"}
            self.checker.constrained.update(dict.fromkeys(names, (self.line, _REACH)))

    def _link(self, at: int, relation: str) -> Step:
        left, right = self.sides[at : at + 2]
        tokens = self.statement.sides[at], self.statement.sides[at + 1]
        if relation == "=:":
            left, right, tokens = right, left, tokens[::-1]
        both = isinstance(left, Terms) and isinstance(right, Terms)
        if at == 0 and (relation == "←" or (both and relation in "=≐" and is_update(left, right))):  # type: ignore[arg-type]
            return self._update(left, right, tokens[1])
        if relation == "≈" and self.checker.notation.model and both and re.fullmatch(r"-?[\d.]+", spell(right)):  # type: ignore[arg-type]
            relation = "="
        if (relation, tokens[0][:1] and tokens[0][0].text) == ("→", "lim") or (
            relation == "∈" and tokens[1][:1] and tokens[1][0].text in ("argmax", "argmin")
        ):
            relation = "="
        if relation not in _JUDGED:
            return Step("unread", f"the relation {relation} is not judged")
        if not tokens[0]:
            return Step("unread", "it continues a formula that was not found")
        opens = at == 0 or self._names_again(at)
        defining = isinstance(left, Terms) and (relation == "=:" or (opens and relation in "=≐"))
        if at == 0 and defining and self._names_again(1):
            right = self.sides[2]
            both = isinstance(right, Terms)
        if not both:
            fault = left if isinstance(left, Unread) else right
            if defining and (head := head_of(left, formula("0"), self.notation)):  # type: ignore[arg-type]
                if head.standing in (Standing.NEW, Standing.LABEL, Standing.FREE):
                    self._define(head, None)
            step = Step("unread", str(fault))
        else:
            assert isinstance(left, Terms) and isinstance(right, Terms)
            first = self.sides[0] if at and isinstance(self.sides[0], Terms) else None
            link = Link(left, "=" if relation in "≐=:" else relation, right, first)
            head = head_of(left, right, self.notation) if defining else None
            step = self._named(head, link, tokens, relation != "=") if head else self._judge(link, tokens).verdict
        if step.verdict == "unread" and self.updating and at == len(self.statement.relations) - 1:
            last = judge_update(tokens[1], self.notation, undiscounted=bool(self.prose.other_setting()))
            step = last if last.is_finding else step
        repeated = self.verdicts and self.verdicts[-1].verdict == step.verdict == "ill-formed"
        if repeated and self.verdicts[-1].reason == step.reason:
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

    def _update(self, left: Terms | Unread, right: Terms | Unread, tokens: Side) -> Step:
        self.updating = True
        if self.quiet:
            return Step("definition")
        return judge_update(tokens, self.notation, undiscounted=bool(self.prose.other_setting()))

    def _circumstances(self, link: Link) -> Circumstances:
        checker, statement, prose = self.checker, self.statement, self.prose
        letters = {item.letter for side in (link.left, link.right) for item in items_in(side)}
        doubts, premises = prose.doubts(has_policy="π" in letters), checker.premises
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
            checker.assumed,
            tuple(dict.fromkeys([*prose.stated(), *checker.lasting])),
            premises,
            tuple(doubts),
            setting and f'it has no discount, and the text says "{setting}"',
            {name: line for name, (line, reach) in checker.constrained.items() if self.line - line < reach},
            prose.exists,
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
        claim = self.checker._premise(Link(left, self.statement.relations[0].text, right))
        return claim if claim and not (claim.left.free or claim.right.free) else None

    def _judge(self, link: Link, tokens: tuple[Side, Side], **pins: int) -> _Judged:
        notation = replace(self.notation, pins=self.notation.pins | pins)
        judge = Judge(link, tokens, notation, self._circumstances(link))
        step = judge.verdict()
        sides = judge.reading.sides if judge.reading else []
        self.is_about_mdps = any(side.has("standard", "draw", "backup", "chance", "law") for side in sides)
        self.pins |= judge.settled("timing")
        return _Judged(judge, step)

    def _define(self, head: Head, body: Terms | None, *, soft: bool = False) -> Step:
        """A letter that has a meaning already is taken over only by a display that can be read."""
        name = spell(head.item)
        if head.standing is not Standing.NEW:
            soft = soft or self.quiet
            if body is None or not is_readable(body, self.notation):
                body, soft = None, True
            if body is None and (self.quiet or head.item.letter in "PprRVvQq"):
                self.checker.constrained[name] = self.line, _REACH
                return Step("definition", f"it defines {name}")
        definition = Definition(head.item, head.parameters, body, self.line, soft)
        self.checker.notation.definitions.append(definition)
        return Step("definition", f"it defines {name}")

    def _named(self, head: Head, link: Link, tokens: tuple[Side, Side], marked: bool) -> Step:
        """A link whose left side is a lone name."""
        letter, standing, checker = head.item.letter, head.standing, self.checker
        if (step := self._setting(head, link)) is not None:
            return step
        if standing is Standing.INDEX:
            return Step("definition", f"it sets {spell(head.item)}")
        if standing in (Standing.NEW, Standing.LABEL):
            return self._define(head, link.right)
        if standing is Standing.FREE and letter not in "VvQq":
            return self._define_free(head, link)
        if letter == "G":  # a definition of the return says afresh when rewards come
            checker.notation.pins = {k: v for k, v in checker.notation.pins.items() if "timing" not in k}
        judge, step = self._judge(link, tokens)
        if step.verdict != "holds" and letter in "TB" and standing is Standing.SHARED:
            other = self._judge(link, tokens, operator=1)
            judge, step = other if other.verdict.verdict == "holds" else (judge, step)
        if step.verdict == "holds":
            lasting = {"G": "timing", "T": "operator", "B": "operator", "d": "occupancy"}
            checker.notation.pins |= judge.settled(lasting[letter]) if letter in lasting else {}
            if letter == "δ" or (letter == "G" and standing is Standing.SHARED):
                self._define(head, link.right)
            return step
        return self._differing(head, link, judge, step, marked)

    def _differing(self, head: Head, link: Link, judge: Judge, step: Step, marked: bool) -> Step:
        """A known name was set equal to something else: a slip, or a new meaning."""
        letter, standing = head.item.letter, head.standing
        unusual = replace(step, verdict="nonstandard") if step.verdict == "refuted" else step
        if standing is Standing.FIXED:
            if letter in OBJECTIVES and (judge.is_scaled or (marked and step.is_finding)):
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
            return Step("unread", f"it differs from the earlier {spell(head.item)}, and may redefine it")
        if letter in "dμνξD" and not head.item.sups:
            self.checker.constrained |= dict.fromkeys(["weighting", "start", "projection"], (self.line, _REACH))
            defined = Step("definition", "it says which weighting is used")
        else:
            defined = self._define(head, link.right)
        is_typed = any(reading.claim for reading in judge.all)
        if step.is_finding and (judge.is_slip or (is_typed and not self.prose.exists)):
            return unusual
        return defined if is_readable(link.right, self.notation) else step

    def _define_free(self, head: Head, link: Link) -> Step:
        if head.item.letter == "π" and (head.item.is_plain or head.parameters and head.parameters[0].given):
            if not head.item.is_plain:
                self.checker.constrained[spell(head.item)] = self.line, _REACH
            elif "arg" in spell(link.right):  # π is greedy for the next few lines
                self.checker.constrained["π"] = self.line, _BRIEFLY
            return Step("definition", f"it defines {spell(head.item)}")
        return self._define(head, link.right, soft=True)

    def _setting(self, head: Head, link: Link) -> Step | None:
        """Equations that say what the problem is: γ = 0.9, or r_t = r(s_t, a_t)."""
        name, value, checker = spell(head.item), spell(link.right), self.checker
        if re.fullmatch(r"[rR]_\{?t(\+1)?\}?", name) and re.match(r"[rR]\([sS]_t,[aA]_t", value):
            checker.lasting |= {"mean-rewards" if value.count(",") == 1 else "transition-rewards"}
            checker.notation.pins[f"timing of {name[0]}"] = int(("+" in name) == (name[0] == "r"))
            return Step("definition", "it says what the reward depends on")
        number = re.fullmatch(r"(-?[\d.]+(?:/\d+)?)|fraction\((\d+),(\d+)\)", value)
        if number and checker.model and not head.parameters:
            with suppress(SymbellError):
                given = {"discount" if name == "γ" else name: number[1] or f"{number[2]}/{number[3]}"}
                checker.notation.model = (checker.notation.model or checker.model).subs(given)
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

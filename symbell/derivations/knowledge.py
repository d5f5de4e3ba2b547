"""What a document has established so far."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from symbell.derivations.meaning.context import Notation
from symbell.derivations.meaning.readings import Claim, Link, readings
from symbell.derivations.obstacles import Unread
from symbell.model.problem import Problem

# How many lines a relation that is not true in general may go on restricting its symbols.
REACH, BRIEFLY = 80, 15


@dataclass
class Knowledge:
    """`assumed` hypotheses and `premises` come from comments, and `lasting` ones from formulas.

    `constrained` gives, for a symbol, the line that may restrict it and for how many lines.
    """

    model: Problem | None
    notation: Notation
    assumed: frozenset[str] = frozenset()
    lasting: frozenset[str] = frozenset()
    premises: tuple[Claim, ...] = ()
    constrained: dict[str, tuple[int, int]] = field(default_factory=dict)

    def scratch(self) -> Knowledge:
        """A copy, to which a step can add without effect on later ones."""
        notation = Notation(
            self.notation.model, [*self.notation.definitions], {**self.notation.pins}
        )
        return replace(self, notation=notation, constrained={**self.constrained})

    def constrain(self, names: Iterable[str], line: int, reach: int = REACH) -> None:
        self.constrained.update(dict.fromkeys(names, (line, reach)))

    def constraints_at(self, line: int) -> dict[str, int]:
        """The symbols that may still be restricted, each with the line that does it."""
        return {name: at for name, (at, reach) in self.constrained.items() if line - at < reach}


def premise(link: Link, notation: Notation) -> Claim | None:
    """An inequality that cases can be tested against."""
    with suppress(Unread):
        if link.relation in "≤≥<>":
            return next(filter(None, (r.claim for r in readings(link, notation))), None)
    return None

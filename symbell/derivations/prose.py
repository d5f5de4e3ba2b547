"""What the words around a formula say about it. They can only ever excuse a step, or name a
hypothesis that is then tested; they never make a formula mean something else.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from symbell.derivations.evidence.hypotheses import HYPOTHESES

NEAR = 700
_MARKUP = re.compile(
    r"\\(?:begin|end|label|index|eqref|ref|cite)\s*\{[^}]*\}|<[^<>\n]{1,80}>|\\item"
)
_SUPPOSING = re.compile(
    r"(?i)\b(if|iff|such that|suppos\w+|assum\w+|satisf\w+|solv\w+|solutions?|when(ever)?|provided"
    r"|hypothesis|conditions?|constraints?|subject to|setting|want|would|until|whether|requires?"
    r"|wrong|incorrect|false|tempting|mistake|naive|not|contradiction)\b"
)
_DEFINING = re.compile(
    r"(?i)\b(defin\w+|denot\w+|let|call\w*|write|alternativ\w+|instead|similarly|case)\b"
)
_OTHER_SETTING = re.compile(
    r"(?i)undiscounted|average.reward|finite.horizon|differential (value|return)|no discount"
    r"|without (a )?discount|(\\gamma|γ) ?= ?1(?![.\d/])|episodic|shortest.path|total.reward"
)
_OTHER_MODEL = re.compile(
    r"(?i)semi-markov|\bPOMDP|continuous.time|entropy|regulari[sz]ed|\bsoft\b|robust|\bgame\b|distributional"
)


class Prose(NamedTuple):
    """The text before a formula: back to the display before, to the heading, and to the top."""

    since_display: str = ""
    since_heading: str = ""
    since_top: str = ""
    after: str = ""

    @property
    def sentence(self) -> str:
        """The words that lead into the formula."""
        words = _MARKUP.sub(" ", self.since_display[-NEAR:]).strip(" \n$\\[")
        return re.split(r"(?<=[.?!])\s+(?=[A-Z*])|\n\s*\n(?=.)", words)[-1]

    @property
    def exists(self) -> bool:
        return bool(
            re.search(
                r"(?<![\\a-z])[a-z]{2,} [a-z]{2,} [a-z]{2,}",
                self.since_top[-4 * NEAR :] + self.after,
            )
        )

    def stated(self) -> tuple[str, ...]:
        near = self.since_heading[-NEAR:] + re.split(r"[.\n$]", self.after.lstrip("$\\] \n"))[0]
        return tuple(
            name
            for name, hypothesis in HYPOTHESES.items()
            if hypothesis.is_stated_in(self.since_top + self.after if hypothesis.lasting else near)
        )

    def doubts(self, *, has_policy: bool) -> list[str]:
        found = []
        if word := _SUPPOSING.search(self.sentence):
            found.append(f'the "{word[0]}" before it may make it a hypothesis, or rest it on one')
        if has_policy and re.search(r"(?i)greed", self.since_heading[-2 * NEAR :]):
            found.append("the text speaks of a greedy policy, which it may be about")
        if word := _OTHER_MODEL.search(self.since_heading[-4 * NEAR :]):
            found.append(f'the text says "{word[0]}", so it may be about another kind of problem')
        return found

    def other_setting(self) -> str:
        """The words, if any, that put the section outside the discounted setting."""
        word = _OTHER_SETTING.search(self.since_heading[-6 * NEAR :] + self.after)
        return word[0] if word else ""

    def defines(self) -> bool:
        return bool(_DEFINING.search(self.sentence))

"""Small edits of a formula: the slips that people really make, undone."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from symbell.derivations.text.tokens import Side, Token, ends_operand

_GAMMA, _PRIME = Token("NAME", "γ"), Token("PRIME", "'")
_MATRICES = frozenset("PpΦXACφxθwΠ")


class Edit(NamedTuple):
    """A `slip` is an edit that no hypothesis in the text could make unnecessary."""

    wording: str
    tokens: Side
    slip: bool = True


Change = tuple[str, int, int, list[Token]]


def edits(side: Side) -> Iterator[Edit]:
    """The likeliest first."""
    places = list(_places(side))
    kinds = _discounts, _signs, _transposes, _missing_transposes, _primes, _inverses, _omissions
    for changes in (*kinds, _times):
        for at, depth in places:
            for wording, start, stop, new in changes(side, at, depth):
                yield Edit(wording, [*side[:start], *new, *side[stop:]])
    yield from _moved_maxima(side, places)
    for at, depth in places:
        for wording, start, stop, new in _meanings(side, at, depth):
            yield Edit(wording, [*side[:start], *new, *side[stop:]], slip=False)


def _places(side: Side) -> Iterator[tuple[int, int]]:
    """Each position, and how deep in scripts it is."""
    scripts: list[bool] = []
    for at, token in enumerate(side):
        yield at, sum(scripts)
        if token.kind in ("SUB", "SUP", "BEGIN"):
            scripts.append(token.kind != "BEGIN")
        elif token.kind == "END" and scripts:
            scripts.pop()


def _past_scripts(side: Side, at: int) -> int:
    """Where the item that starts at a name or ends at a bracket has all its scripts."""
    at, depth = at + 1, 0
    while at < len(side) and (depth or side[at].kind in ("SUB", "SUP", "PRIME")):
        depth += (side[at].kind in ("SUB", "SUP", "BEGIN")) - (side[at].kind == "END")
        at += 1
    return at


def _raised(*texts: str) -> list[Token]:
    kinds = {"-": "SIGN", "1": "NUMBER", "2": "NUMBER"}
    inside = [Token(kinds.get(text, "NAME"), text) for text in texts]
    return [Token("SUP", "SUP"), *inside, Token("END", "script")]


def _reads(side: Side, at: int, *texts: str) -> bool:
    return [token.text for token in side[at : at + len(texts)]] == list(texts)


def _discounts(side: Side, at: int, depth: int) -> Iterator[Change]:
    token, before = side[at], side[at - 1] if at else Token("", "")
    if depth:
        return
    if token.text == "γ":
        end = _past_scripts(side, at)
        yield "removing γ", at, end + _reads(side, end, "·"), []
        if end == at + 1:
            yield "squaring γ", end, end, _raised("2")
        elif _reads(side, at + 1, "SUP", "2", "script"):
            yield "writing γ for γ²", at + 1, end, []
    elif token.kind not in ("SIGN", "CLOSE", "END") and (before.kind == "SIGN" or at == 0):
        yield "inserting γ", at, at, [_GAMMA]


def _signs(side: Side, at: int, depth: int) -> Iterator[Change]:
    if side[at].kind == "SIGN" and not depth:
        other = side[at]._replace(text="+" if side[at].text == "-" else "-")
        yield (
            "changing a sign",
            at,
            at + 1,
            [other] * (other.text == "-" or ends_operand(side[:at])),
        )
    elif at == 0:
        yield "changing a sign", 0, 0, [Token("SIGN", "-")]


def _transposes(side: Side, at: int, depth: int) -> Iterator[Change]:
    is_horizon = any(
        t.text in ("sum", "prod") and _past_scripts(side, i) > at for i, t in enumerate(side[:at])
    )
    is_horizon = is_horizon or side[at - 1].text == "γ"
    if _reads(side, at, "SUP", "⊤", "script") or (
        _reads(side, at, "SUP", "T", "script") and not is_horizon
    ):
        yield "removing a transpose", at, at + 3, []


def _missing_transposes(side: Side, at: int, depth: int) -> Iterator[Change]:
    if not depth and (side[at].text in _MATRICES or side[at].text in ")]"):
        end = _past_scripts(side, at)
        yield "adding a transpose", end, end, _raised("⊤")


def _primes(side: Side, at: int, depth: int) -> Iterator[Change]:
    if side[at].text in ("s", "a", "φ") and not depth:
        if _reads(side, at + 1, "'"):
            yield f"writing {side[at].text} for {side[at].text}′", at + 1, at + 2, []
        else:
            yield f"writing {side[at].text}′ for {side[at].text}", at + 1, at + 1, [_PRIME]


def _inverses(side: Side, at: int, depth: int) -> Iterator[Change]:
    if _reads(side, at, "SUP", "-", "1", "script"):
        yield "removing an inverse", at, at + 4, []
    elif not depth and side[at].text in (")", "]", "A", "C"):
        yield "adding an inverse", at + 1, at + 1, _raised("-", "1")


def _omissions(side: Side, at: int, depth: int) -> Iterator[Change]:
    end = _past_scripts(side, at)
    if side[at].text in ("Φ", "X") and end > at + 1 and not depth:
        yield "inserting D", end, end, [Token("NAME", "D")]
    elif side[at].text == "∇" and _reads(side, end, "π"):
        yield "inserting log", end, end, [Token("NAME", "log")]
    elif side[at].text == "argmax":
        yield "writing max for argmax", at, at + 1, [Token("NAME", "max")]


def _times(side: Side, at: int, depth: int) -> Iterator[Change]:
    if depth and _reads(side, at, "t", "script") and side[at - 1].kind == "SUB":
        yield "writing t + 1 for t", at + 1, at + 1, [Token("SIGN", "+"), Token("NUMBER", "1")]
    elif depth and side[at].kind == "NUMBER" and side[at].text in ("0", "1", "2", "3"):
        for step in (1, -1):
            value = int(side[at].text) + step
            if value == 0 and side[at - 1].kind == "SIGN":
                yield "shifting an index by one", at - 1, at + 1, []
            elif value >= 0:
                yield "shifting an index by one", at, at + 1, [Token("NUMBER", str(value))]


def _meanings(side: Side, at: int, depth: int) -> Iterator[Change]:
    """Edits that change which object is meant."""
    text, is_script = side[at].text, depth and _reads(side, at + 1, "script")
    if is_script and text in "π*":
        other = "π" if text == "*" else "*"
        yield f"writing {other} for {text}", at, at + 1, [Token("NAME", other)]
    elif is_script and at > 1 and side[at - 2].text == "‖" and side[at - 1].kind == "SUB":
        norms = [place + 2 for place in range(len(side)) if _reads(side, place, "‖", "SUB", text)]
        if at == norms[0] and text != "∞":
            new = [Token("NAME", "∞") if i in norms else token for i, token in enumerate(side)]
            yield "using the maximum norm", 0, len(side), new


def _moved_maxima(side: Side, places: list[tuple[int, int]]) -> Iterator[Edit]:
    def find(test: Callable[[str], bool]) -> list[int]:
        return [at for at, depth in places if not depth and test(side[at].text)]

    for at in find(lambda text: text == "max"):
        end = _past_scripts(side, at)
        binder, rest = side[at:end], side[:at] + side[end:]
        for to in find(lambda text: text in "Qq"):
            if to > end:
                place = to - len(binder)
                yield Edit("moving max inside", [*rest[:place], *binder, *rest[place:]])
        for to in find(lambda text: text in ("sum", "E")):
            if to < at:
                yield Edit("moving max outside", [*rest[:to], *binder, *rest[to:]])

"""Cutting a display into statements: chains of sides, apart from quantifiers and remarks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from symbell.derivations.text.tokens import Token, ends_operand, latex

_OPENS = ("OPEN", "SUB", "SUP", "BEGIN")
_CLOSES = ("CLOSE", "END")
_QUANTIFIER = re.compile(r"(?i)\W*(and )?(for ?(all|any|each|every)|\$?\\forall)\b")
_CONDITION = re.compile(
    r"(?i)\b(if|iff|when|whenever|for|given|provided|unless|otherwise|assum\w+|suppos\w+"
    r"|such that|subject to|with prob\w*|at|under|on)\b|\bs\.t\.|\bw\.p\."
)
_CONNECTIVE = re.compile(r"(?i)\W*(and|then|so|hence|thus|therefore|where|with|or|i\.e|since)?\W*")
_REASON = re.compile(r"(?i)^\W*(by|from|using|since|because|def|as)\b|^[(\[;]")

_ARITHMETIC = re.compile(r"(?i)(plus|minus|times|over|divided|multiplied|squared|up to)\b")

Side = list[Token]


@dataclass
class Statement:
    """sides[0] relations[0] sides[1] ... An empty first side continues the chain before.

    `follows` is "⇒" or "⇔" if such an arrow leads to it. `proviso` holds words or formulas that
    restrict it and were not read. One that `explains` comes after "where".
    """

    sides: list[Side] = field(default_factory=lambda: [[]])
    relations: list[Token] = field(default_factory=list)
    follows: str = ""
    proviso: str = ""
    explains: bool = False
    leads: str = ""


def statements(tokens: list[Token]) -> list[Statement]:
    found: list[Statement] = []
    follows = proviso = ""
    quantified = conditional = False
    for lead, clause in _clauses(tokens):
        words = lead.text if lead.kind == "TEXT" else ""
        if lead.kind == "ROW" or (words and _CONNECTIVE.fullmatch(words) and words != "and"):
            quantified = conditional = False
        if lead.kind == "IMPLIES" or words.lower().strip(", ") == "then":
            follows, quantified = lead.text if lead.kind == "IMPLIES" else "⇒", False
        if lead.kind == "ALL" or _QUANTIFIER.match(words):
            quantified = True
            if re.search(r"(?i)such that|optimal|greedy|with|terminal", words):
                proviso = words
        elif words and not _CONNECTIVE.fullmatch(words):
            opens_premise = not found and words.lower() == "if"
            conditional = bool(_CONDITION.search(words)) and not _REASON.search(words)
            conditional = conditional and not opens_premise
            proviso = words if conditional else proviso
            if found and _REASON.search(words):
                quantified = True
        statement = _chain(clause)
        if found and _ARITHMETIC.match(words):
            found[-1].sides[-1].append(Token("UNKNOWN", f'"{words}"'))
        adds = (
            bool(clause)
            and clause[0].kind == "SIGN"
            and not (follows or (statement.relations and clause[0].text == "-"))
        )
        if found and clause and (adds or not statement.sides[0]):
            found[-1].sides[-1] += statement.sides[0]
            found[-1].sides += statement.sides[1:]
            found[-1].relations += statement.relations
        elif clause and _is_range(statement, bool(found), quantified):
            pass
        elif clause and found and quantified and statement.relations and lead.kind != "COMMA":
            proviso = latex(clause)
        elif clause and found and (conditional or not statement.relations):
            if not (_is_remark(clause) or quantified):
                proviso = proviso or "what follows it"
                found[-1].sides[-1] += [] if conditional else [Token("UNKNOWN", "a loose part")]
        elif clause:
            if follows and found:
                found[-1].leads = follows
            statement.follows, follows = follows, ""
            statement.explains = bool(re.search(r"(?i)\b(where|with)\b", words))
            found.append(statement)
        if proviso and found:
            found[-1].proviso, proviso = proviso, ""
    return found


def _is_range(statement: Statement, after_claim: bool, quantified: bool) -> bool:
    """Whether a clause only says where variables live, as s ∈ S or k = 0, 1, … do."""
    relations = {token.text for token in statement.relations}
    tokens = [token for side in statement.sides for token in side]
    plain = all(t.kind in ("NAME", "NUMBER", "PRIME", "SIGN") for t in tokens)
    if relations == {"∈"} and not any(t.text.startswith("arg") for t in tokens):
        return after_claim or quantified
    if not plain or not (after_claim or quantified):
        return quantified and not relations
    letters = {t.text for t in tokens if t.kind == "NAME"}
    return letters <= set("tknijmsaγ…") or (quantified and not relations)


def _is_remark(clause: Side) -> bool:
    """Whether a clause is a reason in brackets, or an equation's number."""
    return clause[0].kind == "OPEN" and any(t.style == "text" for t in clause)


def _chain(clause: Side) -> Statement:
    statement, depth = Statement(), 0
    for token in clause:
        depth += (token.kind in _OPENS) - (token.kind in _CLOSES)
        if token.kind == "RELATION" and depth == 0:
            statement.relations.append(token)
            statement.sides.append([])
        else:
            statement.sides[-1].append(token)
    return statement


def _clauses(tokens: list[Token]) -> Iterator[tuple[Token, Side]]:
    """Each run of mathematics at the top level, with the mark or the words that lead to it."""
    lead, clause = Token("ROW", ""), list[Token]()
    brackets: list[str] = []
    tokens = _without_labels(tokens)
    for at, token in enumerate(tokens):
        if token.kind in _OPENS:
            brackets.append(token.text)
        elif token.kind in _CLOSES and brackets:
            brackets.pop()
        if token.kind == "TEXT" and (brackets or _is_name(token, clause, tokens[at + 1 : at + 2])):
            clause.append(token._replace(kind="NAME", style="text"))
        elif brackets[-1:] == ["⟦"] or token.kind not in _BREAKS:
            clause.append(token)
        elif brackets:
            clause += [token] * (token.kind not in ("ROW", "CELL", "GAP"))
        elif _breaks(tokens, at, clause, lead):
            yield lead, clause
            lead, clause = token, []
    yield lead, clause


_BREAKS = ("ROW", "CELL", "GAP", "COMMA", "STOP", "TEXT", "ALL", "IMPLIES")


def _without_labels(tokens: list[Token]) -> list[Token]:
    """Drop (3) or (by linearity) at the end of a row, and the colon after ∀s ∈ S."""
    done: list[Token] = []
    quantified = False
    for token in [*tokens, Token("ROW", "")]:
        kinds = [t.kind for t in done[-4:]]
        is_note = kinds[-3:] == ["OPEN", "TEXT", "CLOSE"] and " " in done[-2].text
        is_number = kinds[1:] == ["OPEN", "NUMBER", "CLOSE"] and kinds[0] in ("GAP", "CELL")
        if token.kind == "ROW" and (is_note or is_number):
            del done[-3:]
        if quantified and token.text == ":":
            token = token._replace(kind="COMMA")
        quantified = token.kind == "ALL" or (quantified and token.kind != "ROW")
        done.append(token)
    return done


def _is_name(text: Token, clause: Side, following: list[Token]) -> bool:
    """Whether words stand for a quantity, as in "+ bias" or "Regret(T) ="."""
    if _CONNECTIVE.fullmatch(text.text) or _QUANTIFIER.match(text.text):
        return False
    if clause:
        return not ends_operand(clause) and clause[-1].kind not in ("BAR", "UNKNOWN")
    is_word = re.fullmatch(r"\w+", text.text) and not _CONDITION.search(text.text)
    attached = following and following[0].kind in ("RELATION", "SUB", "SUP", "OPEN", "SIGN")
    return bool(attached and (is_word or following[0].kind == "RELATION"))


def _breaks(tokens: list[Token], at: int, clause: Side, lead: Token) -> bool:
    """Whether a mark ends the clause. A new row or a wide space may only continue a long side."""
    kind = tokens[at].kind
    if kind not in ("ROW", "CELL", "GAP"):
        return True
    if not clause:
        return kind == "ROW"
    if at == len(tokens) - 1:
        return True
    if not ends_operand(clause) and clause[-1].kind not in ("BAR", "UNKNOWN"):
        return False
    rest = (t for t in tokens[at : at + 20] if t.kind not in ("ROW", "CELL", "GAP"))
    following = next(rest, None)
    if following is None or following.kind in ("TEXT", "ALL", "IMPLIES"):
        return True
    if following.kind == "RELATION" or following.text in ("·", "×"):
        return False
    ahead = _to_end_of_row(tokens, tokens.index(following, at))
    starts_anew = bool(_chain(ahead).relations) and bool(_chain(clause).relations)
    if following.kind == "SIGN":  # "−x = y" starts anew; "+ x = y" and "&− x" go on
        before = tokens[at : tokens.index(following, at)]
        return starts_anew and following.text == "-" and before[-1].kind == "ROW"
    if kind == "CELL" and not starts_anew:
        return _is_remark(ahead)
    return starts_anew or lead.kind in ("ALL", "TEXT") or _is_remark(ahead)


def _to_end_of_row(tokens: list[Token], start: int) -> Side:
    row: Side = []
    for token in tokens[start : start + 400]:
        if token.kind in ("ROW", "ALL") or (token.kind == "TEXT" and row and row[-1].kind == "GAP"):
            break
        row.append(token._replace(style="text") if token.kind == "TEXT" else token)
    return row

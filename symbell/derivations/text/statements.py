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
_CONNECTIVE = re.compile(
    r"(?i)\W*(and|then|so|hence|thus|therefore|where|with|or|i\.e|since|because)?\W*"
)
_CITATION = r"|\b(definition|linearity|property|law|rule|equation|theorem|lemma)s? (of|for)$"
_REASON = re.compile(r"(?i)^\W*(by|from|using|since|because|def|as)\b|^[(\[;]" + _CITATION)

_ASIDE = re.compile(r"(?i)\b(where|with|since|because|as|using)\b")
_CONCLUSION = re.compile(r"(?i)\b(hence|thus|therefore|so that|so|we (get|have|obtain))\W*$")
_ARITHMETIC = re.compile(
    r"(?i)(plus|minus|times|over|divided|multiplied|squared|up to)\b|[+*/×]|-\s*\w+$"
)
_DENIAL = re.compile(
    r"(?i)^\W*(not|never|for no|only (if|when|for)|iff|if and only if|false|wrong|incorrect)\W*$"
    r"|\b(is (false|wrong|incorrect|not true)|does not hold|only (if|when)|there (is|exists?) no)\b"
)
_LOGIC = (r"\exists", r"\nexists", r"\neg", r"\lnot", "∃", "∄", "¬")
# The sets that leave nothing out, and the ranges of γ that are those of a discounted problem.
_WHOLE_SET = re.compile(r"([SAXU](\([sx]'?\)|[sx+])?×?)+|[RNZΠΘ].*|[\[({][-\d].*")
_DISCOUNTS = re.compile(r"γ∈[\[(]0,1[)\[]|(0[<≤])?γ<1")

Side = list[Token]


@dataclass
class Statement:
    """sides[0] relations[0] sides[1] ... An empty first side continues the chain before.

    `follows` is "⇒" or "⇔" if such an arrow leads to it. `proviso` holds words or formulas that
    restrict it and were not read. One that `explains` comes after "where". The next row does not
    continue an `aside`. The `universal` letters stand after a "for all".
    """

    sides: list[Side] = field(default_factory=lambda: [[]])
    relations: list[Token] = field(default_factory=list)
    follows: str = ""
    proviso: str = ""
    explains: bool = False
    leads: str = ""
    aside: bool = False
    universal: frozenset[str] = frozenset()


def statements(tokens: list[Token]) -> list[Statement]:
    found: list[Statement] = []
    follows = proviso = denial = ""
    quantified = conditional = False
    universal: set[str] = set()
    after_range = opens_row = False
    for lead, clause in _clauses(tokens):
        words = lead.text if lead.kind == "TEXT" else ""
        statement = _chain(clause)
        is_joined = words.startswith("and") or (after_range and lead.kind in ("GAP", "CELL"))
        is_next = bool(_CONCLUSION.search(words)) or (
            is_joined and not conditional and _is_claim(statement)
        )
        after_range = lead.kind == "ALL" or (after_range and lead.kind == "COMMA")
        after_range = after_range or bool(_QUANTIFIER.match(words))
        if is_next or lead.kind == "ROW" or (_is_connective(words) and words != "and"):
            quantified = conditional = False
        denial = words if _DENIAL.search(words) else denial
        if lead.kind == "IMPLIES" or words.lower().strip(", ") == "then":
            follows, quantified = lead.text if lead.kind == "IMPLIES" else "⇒", False
        if lead.kind == "ALL" or _QUANTIFIER.match(words):
            quantified = True
            is_next = False
            if re.search(r"(?i)such that|optimal|greedy|with|terminal", words):
                proviso = words
        elif words and not _CONNECTIVE.fullmatch(words) and not is_next:
            opens_premise = not found and words.lower() == "if"
            conditional = bool(_CONDITION.search(words)) and not _REASON.search(words)
            conditional = conditional and not opens_premise
            proviso = words if conditional else proviso
            if found and _REASON.search(words):
                quantified = True
        names_one = len(statement.sides[0]) == 1 and all(t.text == "∈" for t in statement.relations)
        if quantified and names_one and (not words or _QUANTIFIER.match(words)):
            universal.add(statement.sides[0][0].text)
        if found and _ARITHMETIC.match(words):
            found[-1].sides[-1].append(Token("UNKNOWN", f'"{words}"'))
        splits_number = bool(found) and _is_decimal_comma(found[-1].sides[-1], lead, clause)
        if splits_number:
            found[-1].sides[-1].append(Token("UNKNOWN", "a comma inside a number"))
        adds = (
            bool(clause)
            and clause[0].kind == "SIGN"
            and not (follows or (statement.relations and clause[0].text == "-"))
        )
        if found and clause and (adds or splits_number or not statement.sides[0]):
            main = next((s for s in reversed(found) if not s.aside), found[-1])
            main = found[-1] if lead.kind != "ROW" or (adds and found[-1].explains) else main
            main.sides[-1] += statement.sides[0]
            main.sides += statement.sides[1:]
            main.relations += statement.relations
        elif clause and _is_range(statement, bool(found), quantified):
            proviso = latex(clause) if _narrows(statement) else proviso
            if quantified and _widens_discount(clause):
                denial = latex(clause)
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
            is_apart = is_next or (opens_row and statement.explains)
            statement.aside = bool(found and _ASIDE.search(words)) and not is_apart
            if is_next and _CONDITION.search(words):
                proviso = words
            if found and not statement.follows and _sets_index(statement):
                found[-1].proviso = latex(clause)
            found.append(statement)
        if proviso and found:
            found[-1].proviso, proviso = proviso, ""
        opens_row = lead.kind == "ROW" and not clause
    denial = next((token.text for token in tokens if token.text in _LOGIC), denial)
    for statement in found:
        statement.universal = frozenset(universal)
        for side in statement.sides if denial else []:
            side.append(Token("UNKNOWN", f'"{denial}"'))
    return found


def _is_connective(words: str) -> bool:
    return bool(words and _CONNECTIVE.fullmatch(words))


def _is_decimal_comma(before: Side, mark: Token, after: Side) -> bool:
    """Whether a comma touches digits on both sides, as in 0,9 or 1,000."""
    if not (before and after and before[-1].kind == after[0].kind == "NUMBER"):
        return False
    return mark.kind == "COMMA" and before[-1].end == mark.start and mark.end == after[0].start


def _is_claim(statement: Statement) -> bool:
    """Whether a clause relates two formulas, and does not just limit one letter."""
    is_judged = any(token.text in "=≤≥" for token in statement.relations)
    return is_judged and all(len(side) > 2 for side in statement.sides)


def _sets_index(statement: Statement) -> bool:
    """Whether a clause picks out a state or an action, as a = π(s) does."""
    name = "".join(token.text for token in statement.sides[0])
    return bool(statement.relations and re.fullmatch("[sa]'*", name))


def _narrows(statement: Statement) -> bool:
    """Whether a range leaves out some cases, as v ∈ span(Φ), s ≠ s′ and γ = 0 do."""
    first, *others = (
        "".join(t.text for t in side if t.kind not in ("SUB", "SUP", "END"))
        for side in statement.sides
    )
    relations = [token.text for token in statement.relations]
    if relations == ["∈"]:
        return not _WHOLE_SET.fullmatch(others[0])
    return "≠" in relations or (relations == ["="] and first.rstrip("'") in ("γ", "s", "a"))


def _widens_discount(clause: Side) -> bool:
    """Whether a range of γ goes past the discounts that are tried."""
    text = "".join(token.text for token in clause)
    return "γ" in text and text != "γ" and "=" not in text and not _DISCOUNTS.fullmatch(text)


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


_POINTERS = ("←", r"\triangleright", r"\rhd", r"\blacktriangleright")


def _without_labels(tokens: list[Token]) -> list[Token]:
    """Drop (3) or (by linearity) at the end of a row, a pointer to a remark, and the : of ∀s: …"""
    done: list[Token] = []
    quantified = False
    for token in [*tokens, Token("ROW", "")]:
        kinds = [t.kind for t in done[-4:]]
        is_note = kinds[-3:] == ["OPEN", "TEXT", "CLOSE"] and " " in done[-2].text
        is_number = (
            kinds[1::2] == ["OPEN", "CLOSE"]
            and kinds[0] in ("GAP", "CELL")
            and bool(re.fullmatch(r"[\d.]+|[*a-ei]", done[-2].text))
        )
        if (
            token.kind == "TEXT"
            and kinds[-2:-1] in (["GAP"], ["CELL"])
            and done[-1].text in _POINTERS
        ):
            del done[-1]
        if token.kind == "ROW" and (is_note or is_number):
            del done[-3:]
        if quantified and token.text == ":":
            token = token._replace(kind="COMMA")
        quantified = token.kind == "ALL" or (quantified and token.kind != "ROW")
        done.append(token)
    return done


def _is_name(text: Token, clause: Side, following: list[Token]) -> bool:
    """Whether words stand for a quantity, as in "+ bias" or "Regret(T) ="."""
    if _CONNECTIVE.fullmatch(text.text) or _QUANTIFIER.match(text.text) or text.text == "by":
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
    rest = (t for t in tokens[at : at + 20] if t.kind not in ("ROW", "CELL", "GAP"))
    following = next(rest, None)
    goes_on = following is not None and following.kind in ("RELATION", "SIGN")
    if kind == "ROW" and goes_on and _is_trailing(lead, clause):
        return True
    if not ends_operand(clause) and clause[-1].kind not in ("BAR", "UNKNOWN"):
        return False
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


def _is_trailing(lead: Token, clause: Side) -> bool:
    """Whether a clause is a reason or a range beside a chain, and so ends with its row."""
    if lead.kind == "ROW" or clause[-1].kind in ("RELATION", "SIGN"):
        return False
    if _chain(clause).relations or _is_remark(clause):
        return True
    if lead.kind == "TEXT":
        return bool(_ASIDE.search(lead.text) or lead.text == "and") or not (
            _is_connective(lead.text) or _CONCLUSION.search(lead.text)
        )
    return lead.kind == "ALL" or (lead.kind == "COMMA" and len(clause) < 3)


def _to_end_of_row(tokens: list[Token], start: int) -> Side:
    row: Side = []
    for token in tokens[start : start + 400]:
        if token.kind in ("ROW", "ALL") or (token.kind == "TEXT" and row and row[-1].kind == "GAP"):
            break
        row.append(token._replace(style="text") if token.kind == "TEXT" else token)
    return row

"""The macros that authors define: finding their definitions, and expanding them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from symbell import limits
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.pieces import TEX_TOKEN, Piece, Stream, pieces

DEFINER = (
    r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand|DeclareMathOperator"
    r"|DeclarePairedDelimiter|[gx]?def|let)(?![a-zA-Z])"
)
_HEAD = re.compile(
    r"(?P<definer>\\[a-zA-Z]+)\*?\s*(?:\{\s*(?P<braced>\\[a-zA-Z]+|\\.)\s*\}"
    r"|(?P<bare>\\[a-zA-Z]+|\\.))\s*(?:\[(?P<count>[0-9])\]\s*(?:\[(?P<default>[^\]\n]*)\])?"
    r"|(?P<marks>(?:#[1-9])+)|=)?\s*"
)
# An entry of MathJax's or KaTeX's table of macros, in Python, JavaScript or YAML.
_ENTRY = re.compile(
    r"""(?<![\w\\])["']?\\{0,2}(?P<name>[a-zA-Z]+)["']?[ ]*:[ ]*\[?\s*(?P<raw>r?)"""
    r"""(?P<quote>["'])(?P<body>[^\n]{0,500}?)(?P=quote)(?=\s*(?:[,\]}]|$))""",
    re.MULTILINE,
)


class Macro(NamedTuple):
    body: str
    arity: int = 0
    default: str | None = None


def expand(text: str, macros: Mapping[str, Macro]) -> list[Piece]:
    """The formula's tokens, with every macro replaced. Runaway macros are refused."""
    if len(text) > limits.FORMULA_CHARACTERS:
        raise Unread(f"it is longer than {limits.FORMULA_CHARACTERS:,} characters")
    stream, done, work = Stream(pieces(text)), [], 0
    while stream:
        piece = stream.take()
        macro = macros.get(piece.text)
        if macro is None:
            done.append(piece)
            continue
        arguments = []
        if macro.default is not None:
            given = stream.option()
            arguments.append(_moved(macro.default, piece) if given is None else given)
        arguments += [stream.argument() for _ in range(macro.arity - len(arguments))]
        call = piece._replace(end=max(piece.end, stream.end))
        body: list[Piece] = []
        for token in _moved(macro.body, call):
            slot = int(token.text[1]) if re.fullmatch("#[1-9]", token.text) else 0
            body += arguments[slot - 1] if 0 < slot <= len(arguments) else [token]
            if work + len(body) >= limits.FORMULA_TOKENS:
                raise Unread(f"the macro {piece.text} refers to itself, or expands without end")
        work += len(body) + 1
        stream.push([token._replace(start=call.start, end=call.end) for token in body])
    return done


def _moved(text: str, place: Piece) -> list[Piece]:
    return [place._replace(text=token.text) for token in pieces(text)]


def definition_at(text: str, start: int) -> tuple[str, Macro, int] | None:
    """The name and macro that a definition gives, and where the definition ends."""
    head = _HEAD.match(text, start)
    if head is None:
        return None
    name = head["braced"] or head["bare"]
    body, end = _balanced(text, head.end())
    if head["definer"] == r"\DeclareMathOperator":
        return name, Macro(rf"\operatorname{{{body}}}"), end
    if head["definer"] == r"\DeclarePairedDelimiter":
        closer, end = _balanced(text, end)
        return name, Macro(f"{body} #1 {closer}", 1), end
    if name == "\\\\" or "@" in body:  # TeX's own machinery, which no formula means to use
        return "", Macro(""), end
    count = int(head["count"] or len(head["marks"] or "") // 2)
    return name, Macro(body, count, head["default"]), end


def _balanced(text: str, start: int) -> tuple[str, int]:
    depth = 0
    for token in TEX_TOKEN.finditer(text, start, start + limits.FORMULA_CHARACTERS // 10):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth <= 0:
            whole = text[start : token.end()]
            return whole[1:-1] if whole[0] == "{" else whole, token.end()
    return "", start


def macros_in(text: str) -> Iterator[tuple[str, Macro]]:
    """The macros of a file that holds them: TeX, or the configuration of a site."""
    if r"\\newcommand" in text or r"\\def" in text:
        text = text.replace("\\\\", "\\")
    for match in re.finditer(rf"(?<!\\)%[^\n]*|({DEFINER})", text):
        if match[1] and (found := definition_at(text, match.start())):
            yield found[:2]
    yield from table_macros(text)


def table_macros(text: str) -> Iterator[tuple[str, Macro]]:
    table = re.search(r"""(?i)macros["']?\s*[:=]|^math:""", text, re.MULTILINE)
    for entry in _ENTRY.finditer(text, table.end()) if table else ():
        body = entry["body"] if entry["raw"] else entry["body"].replace("\\\\", "\\")
        count = max(map(int, re.findall("#([1-9])", body)), default=0)
        yield "\\" + entry["name"], Macro(body, count)


def _customary() -> dict[str, Macro]:
    """Names that mean the same wherever they are used. A document's own definitions win."""
    plain = {
        "E EE Ex Exp Expect bbE Ebb": r"\mathbb{E}",
        "P PP Prob prob bbP Pbb": r"\mathbb{P}",
        "R RR Reals reals bbR": r"\mathbb{R}",
        "S cS calS Scal mcS states": r"\mathcal{S}",
        "A cA calA Acal mcA actions": r"\mathcal{A}",
        "Epi": r"\mathbb{E}_\pi",
        "grad": r"\nabla",
        "defeq eqdef": r"\doteq",
        "eps": r"\epsilon",
    }
    macros = {f"\\{name}": Macro(body) for names, body in plain.items() for name in names.split()}
    for word in ["argmax", "argmin", "Var", "Cov", "diag", "VE", "MSVE", "MSBE", "MSPBE"]:
        macros[f"\\{word}"] = Macro(rf"\operatorname{{{word}}}")
    return macros | {
        r"\norm": Macro(r"\lVert #1 \rVert", 1),
        r"\pdv": Macro(r"\frac{\partial #1}{\partial #2}", 2),
        r"\abs": Macro(r"\lvert #1 \rvert", 1),
    }


CUSTOMARY = _customary()

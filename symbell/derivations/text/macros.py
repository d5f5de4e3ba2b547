"""TeX's tokens, and the macros that authors define."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from symbell import limits
from symbell.derivations.obstacles import Unread

DEFINER = (
    r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand|DeclareMathOperator"
    r"|DeclarePairedDelimiter|[gx]?def|let)(?![a-zA-Z])"
)
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|%[^\n]*|\s+|#[1-9]|.", re.DOTALL)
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


class Piece(NamedTuple):
    """A TeX token, and the span of the formula that it came from."""

    text: str
    start: int
    end: int


class Macro(NamedTuple):
    body: str
    arity: int = 0
    default: str | None = None


def pieces(text: str) -> list[Piece]:
    return [Piece(m[0], *m.span()) for m in _TOKEN.finditer(text) if m[0][0] != "%"]


class Stream:
    """Tokens still to be read, from which TeX's arguments can be taken."""

    def __init__(self, tokens: list[Piece]) -> None:
        self._rest = tokens[::-1]
        self.end = 0

    def __bool__(self) -> bool:
        return bool(self._rest)

    def take(self) -> Piece:
        piece = self._rest.pop()
        self.end = piece.end
        return piece

    def peek(self) -> str:
        """The next token that is not a space."""
        while self._rest and self._rest[-1].text.isspace():
            self._rest.pop()
        return self._rest[-1].text if self._rest else ""

    def next_is(self, test: Callable[[str], bool]) -> bool:
        """Whether the very next token, even a space, passes a test."""
        return bool(self._rest) and test(self._rest[-1].text)

    def skip(self, text: str) -> bool:
        return self.peek() == text and bool(self.take())

    def until(self, opener: str, closer: str) -> list[Piece]:
        """Everything up to the closer that matches an opener already taken."""
        inside, depth = list[Piece](), 1
        while self._rest:
            piece = self.take()
            depth += (piece.text == opener) - (piece.text == closer)
            if depth == 0:
                return inside
            inside.append(piece)
        raise Unread(f"a {opener} is never closed")

    def argument(self) -> list[Piece]:
        if not self.peek():
            raise Unread("a command lacks its argument")
        return self.until("{", "}") if self.skip("{") else [self.take()]

    def option(self) -> list[Piece] | None:
        return self.until("[", "]") if self.skip("[") else None

    def push(self, tokens: list[Piece]) -> None:
        self._rest += tokens[::-1]

    def __len__(self) -> int:
        return len(self._rest)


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
    for token in _TOKEN.finditer(text, start, start + limits.FORMULA_CHARACTERS // 10):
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

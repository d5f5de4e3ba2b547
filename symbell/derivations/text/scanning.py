"""Finding the mathematics, macros, includes, headings and comments to the checker in a text."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from symbell.derivations.text.macros import DEFINER, Macro, definition_at, table_macros

Kind = Literal["display", "inline", "unclosed", "macro", "include", "package", "heading", "comment"]

ENVIRONMENTS = (
    "(?:equation|align|alignat|flalign|aligned|gather|gathered|multline|eqnarray|displaymath"
    r"|split|dmath|IEEEeqnarray)\*?"
)
_TEX_MATH = {
    "macro": DEFINER,
    "environment": rf"\\begin\s*\{{(?P<name>{ENVIRONMENTS})\}}",
}
_DELIMITED = {"escape": r"\\\$", "opener": r"\$\$|\$`|\$|\\\[|\\\("}
_RULES = {
    "tex": {
        "skip": r"\\[\\%]|\\(?:url|href)\{[^}\n]*\}|\\verb(?P<mark>[^a-zA-Z\s]).*?(?P=mark)",
        "comment": r"%[^\n]*",
        "verbatim": r"\\begin\{(?P<code>verbatim|lstlisting|minted|comment|tikzpicture)\}"
        r"|\\iffalse\b",
        "include": r"\\(?:input|include|subfile)\s*\{(?P<path>[^}\n]{1,300})\}",
        "package": r"\\usepackage\s*\{(?P<style>[^}\n]{1,300})\}",
        "heading": r"\\(?:chapter|(?:sub){0,2}section|begin\{frame\})(?![a-z])",
        **_TEX_MATH,
        **_DELIMITED,
    },
    "markdown": {
        "include": r"(?:^[`:]{3,}\{include\}|\{\{< *include|\{% *include(?:_relative)?) +"
        r"(?P<path>[^\s>%]{1,300})(?:\n[`:]{3,})?",
        "fence": r"^[ \t>]*(?P<ticks>`{3,}|~{3,}|:{3,}(?=\{math))(?P<info>[^\n`]*)$",
        "role": r"\{math\}`(?P<inline>[^`]{1,2000})`",
        "html": r"<!--",
        "comment": r"^(?:\[//\]: *#|%)[^\n]*",
        "skip": r"(?<!`)(?P<quote>`{1,2})(?!`)[^\n]{1,300}?(?P=quote)|\]\([^)\s$]{1,300}\)",
        "heading": r"^#{1,6} ",
        "doubled": r"\\\\[\[(]",
        **_TEX_MATH,
        **_DELIMITED,
    },
    "rst": {
        "include": r"^ *\.\. include:: *(?P<path>[^\n]{1,300})",
        "directive": r"^(?P<indent>[ \t]*)\.\. (?P<what>math|code|code-block|sourcecode)::",
        "comment": r"^ *\.\. symbell:[^\n]*",
        "role": r":math:`(?P<inline>[^`]{1,2000})`",
        "skip": r"``[^\n]{1,300}?``",
        "heading": r"^(?P<rule>[-=~^*])(?P=rule){3,}$",
        "macro": DEFINER,
    },
}
LANGUAGES = tuple(_RULES)
_PATTERNS = {
    language: re.compile("|".join(f"(?P<{k}>{v})" for k, v in rules.items()), re.MULTILINE)
    for language, rules in _RULES.items()
}
_CLOSERS = {"$$": "$$", "$`": "`$", r"\[": r"\]", r"\(": r"\)", r"\\[": r"\\]", r"\\(": r"\\)"}
_PROSE_FENCE = re.compile(r"\{(?!code|python|r\b|julia|ojs|raw|mermaid|literal|eval|=)[a-z:-]+\}")
_DECORATION = re.compile(r"\\item|</?\w+[^<>]{0,80}>|\{#[^}]*\}|\([\w:.-]+\)|[-\s*+>.,;:0-9)\\]")


class Passage(NamedTuple):
    """`text` starts at `start`, so that an offset in it is an offset in the file."""

    kind: Kind
    text: str
    start: int
    macro: Macro | None = None


@dataclass(frozen=True)
class Source:
    """A file's text. For a notebook it is the Markdown cells, which start at the given lines."""

    name: str
    text: str
    language: str
    cells: tuple[tuple[int, int], ...] = ()

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def cell(self, line: int) -> tuple[int, int] | None:
        """The number of the cell that holds a line, and the line within it."""
        found = [(number, line - first + 1) for first, number in self.cells if first <= line]
        return found[-1] if found else None


def scan(source: Source) -> list[Passage]:
    return list(_Scanner(source).passages())


class _Scanner:
    def __init__(self, source: Source) -> None:
        self.text, self.language = source.text, source.language
        self.at = 0
        self.absent: set[str] = set()
        self.patterns = _PATTERNS[self.language]
        self.delimiters: dict[str, str] = {}
        # Jekyll writes inline mathematics as $$x$$, and gives itself away by doing so for a symbol.
        lone_symbol = r"[a-z,] \$\$[^$=\s][^$=\n]{0,24}\$\$[ ,.]"
        self.jekyll = self.language == "markdown" and bool(re.search(lone_symbol, self.text))

    def passages(self) -> Iterator[Passage]:
        if self.language == "markdown" and (front := re.match(r"(?s)---\n.*?\n---\n", self.text)):
            yield from (Passage("macro", name, 0, macro) for name, macro in table_macros(front[0]))
        while match := self.patterns.search(self.text, self.at):
            self.at = match.end()
            if match.lastgroup not in ("skip", "escape"):
                yield from getattr(self, f"_{match.lastgroup}")(match)

    def _through(self, closer: str) -> str | None:
        """The text up to a closer, which is passed. None if there is no closer."""
        end = -1 if closer in self.absent else self.text.find(closer, self.at)
        if end < 0:
            self.absent.add(closer)
            return None
        inside, self.at = self.text[self.at : end], end + len(closer)
        return inside

    def _mathematics(self, kind: Kind, body: str, start: int) -> Iterator[Passage]:
        """A formula, after the macros and comments inside it, which are blanked."""
        for match in re.finditer(rf"(?<!\\)%[^\n]*|{DEFINER}", body):
            if match[0][0] == "%":
                yield from self._remark(match[0], start + match.start())
            elif found := definition_at(body, match.start()):
                name, macro, end = found
                yield Passage("macro", name, start, macro)
                body = body[: match.start()] + _blank(body[match.start() : end]) + body[end:]
        if self.language == "markdown":
            body = _unescaped(body)
        if body.strip():
            yield Passage(kind, body, start)

    def _remark(self, text: str, start: int) -> Iterator[Passage]:
        if match := re.match(r"(?s)[^a-zA-Z]*symbell:(.*)", text):
            words = match[1].strip()
            yield Passage("comment", words[:-1] if text.startswith("[//]") else words, start)

    def _comment(self, match: re.Match[str]) -> Iterator[Passage]:
        return self._remark(match[0], match.start())

    def _html(self, match: re.Match[str]) -> Iterator[Passage]:
        return self._remark(self._through("-->") or "", match.start())

    def _verbatim(self, match: re.Match[str]) -> Iterator[Passage]:
        self._through(rf"\end{{{match['code']}}}" if match["code"] else r"\fi")
        return iter(())

    def _include(self, match: re.Match[str]) -> Iterator[Passage]:
        yield Passage("include", match["path"].strip(" \"'"), match.start())

    def _package(self, match: re.Match[str]) -> Iterator[Passage]:
        for name in match["style"].split(","):
            yield Passage("package", f"{name.strip()}.sty", match.start())

    def _heading(self, match: re.Match[str]) -> Iterator[Passage]:
        yield Passage("heading", "", match.start())

    def _macro(self, match: re.Match[str]) -> Iterator[Passage]:
        if found := definition_at(self.text, match.start()):
            name, macro, self.at = found
            if re.fullmatch(rf"\s*(\\(begin|end)\{{{ENVIRONMENTS}\}}|\\[\[\]])\s*", macro.body):
                self._add_delimiter(name, macro.body.strip())
            else:
                yield Passage("macro", name, match.start(), macro)

    def _add_delimiter(self, name: str, meaning: str) -> None:
        r"""Learn a pair such as \be and \ee, which stand for the ends of a display."""
        self.delimiters[meaning] = name
        opens = meaning.startswith(r"\begin") or meaning == r"\["
        if opens and len(self.delimiters) < 40:
            rules = {"alias": "|".join(map(_whole, self._openers())), **_RULES[self.language]}
            pattern = "|".join(f"(?P<{k}>{v})" for k, v in rules.items())
            self.patterns = re.compile(pattern, re.MULTILINE)

    def _openers(self) -> dict[str, str]:
        """Each macro that opens a display, with what closes it."""
        ends = {
            name: meaning.replace(r"\begin", r"\end").replace(r"\[", r"\]")
            for meaning, name in self.delimiters.items()
            if not meaning.startswith((r"\end", r"\]"))
        }
        return {name: self.delimiters.get(end, end) for name, end in ends.items()}

    def _alias(self, match: re.Match[str]) -> Iterator[Passage]:
        return self._display(match, self._openers().get(match[0], match[0]))

    def _environment(self, match: re.Match[str]) -> Iterator[Passage]:
        if re.match("alignat|IEEE", match["name"]) and self.text.startswith("{", self.at):
            self._through("}")
        return self._display(match, rf"\end{{{match['name']}}}")

    def _display(self, match: re.Match[str], closer: str) -> Iterator[Passage]:
        start = self.at
        body = self._through(closer)
        if body is None:
            yield Passage("unclosed", match[0], match.start())
        else:
            yield from self._mathematics("display", body, start)

    def _doubled(self, match: re.Match[str]) -> Iterator[Passage]:
        return self._opener(match)

    def _opener(self, match: re.Match[str]) -> Iterator[Passage]:
        opener, start = match[0], self.at
        if opener == "$":
            body = self._single_dollar()
        elif opener[-1] == "[" and self.language == "markdown" and self._is_bracket():
            return
        elif (body := self._through(_CLOSERS[opener])) is None and opener[-1] in "$[":
            yield Passage("unclosed", opener, match.start())
        if body is not None:
            shown = opener[-1] == "[" or (opener == "$$" and not self.jekyll)
            alone = self._alone(match.start(), self.at) or (opener == "$$" and "\n" in body.strip())
            yield from self._mathematics("display" if shown or alone else "inline", body, start)

    def _is_bracket(self) -> bool:
        r"""Whether Markdown's \[ only escapes a bracket, as in \[1\]."""
        return bool(re.compile(r"[\w ,.]{0,60}\\*\]").match(self.text, self.at))

    def _single_dollar(self) -> str | None:
        inline = re.compile(r"(?:[^$\\\n]|\\.|\n(?![ \t]*\n)){1,2000}+\$", re.DOTALL)
        match = inline.match(self.text, self.at)
        if match is None:
            return None
        body = match[0][:-1]
        is_price = body[0].isdigit() and (
            body[-1].isspace() or self.text[match.end() : match.end() + 1].isdigit()
        )
        if is_price and self.language == "markdown":
            return None
        self.at = match.end()
        return body

    def _alone(self, start: int, end: int) -> bool:
        before = self.text[max(0, start - 200) : start].rpartition("\n")[2]
        after = self.text[end : end + 200].partition("\n")[0]
        return not _DECORATION.sub("", before + after)

    def _role(self, match: re.Match[str]) -> Iterator[Passage]:
        kind: Kind = "display" if self._alone(*match.span()) else "inline"
        return self._mathematics(kind, match["inline"], match.start("inline"))

    def _fence(self, match: re.Match[str]) -> Iterator[Passage]:
        info = match["info"].strip()
        is_math = re.match(r"\{?math\b|\{=(la)?tex\}", info)
        if _PROSE_FENCE.match(info) and not is_math:
            closer = self._closing_fence(match["ticks"])
            if closer:  # blanked, or it would open a block of code
                self.text = (
                    self.text[: closer.start()] + _blank(closer[0]) + self.text[closer.end() :]
                )
            return
        closer = self._closing_fence(match["ticks"])
        start, end = self.at, closer.start() if closer else len(self.text)
        self.at = closer.end() if closer else end
        if is_math:
            yield from self._mathematics("display", _without_options(self.text[start:end]), start)

    def _closing_fence(self, ticks: str) -> re.Match[str] | None:
        if ticks in self.absent:
            return None
        found = re.compile(rf"^[ \t>]*{ticks}+[ \t]*$", re.MULTILINE).search(self.text, self.at)
        if found is None:
            self.absent.add(ticks)
        return found

    def _directive(self, match: re.Match[str]) -> Iterator[Passage]:
        block = re.compile(rf"[^\n]*(?:\n(?:{match['indent']}[ \t][^\n]*|[ \t]*(?=\n)))*+")
        found = block.match(self.text, self.at)
        assert found is not None
        self.at = found.end()
        if match["what"] == "math":
            body = _without_options(found[0])
            whole = r"(?s).+" if r"\begin" in body else r"(?:[^\n]*\S[^\n]*\n?)+"
            for part in re.finditer(whole, body):
                yield from self._mathematics("display", part[0], found.start() + part.start())


def _whole(name: str) -> str:
    return re.escape(name) + "(?![a-zA-Z])"


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _without_options(body: str) -> str:
    return re.sub(r"(?m)^[ \t]*(:[a-z-]+:.*|label: .*|---)$", lambda m: _blank(m[0]), body)


def _unescaped(body: str) -> str:
    """Undo what authors do to get TeX past Markdown, keeping every offset."""
    for pattern, plain in (
        (r"\\{3,}(?=\s|&|$)", "\\\\"),
        (r"(?<!\\)\\_", "_"),
        (r"(?<!\\)\\\*", "*"),
        (r"(?<!\\)\\\\\{", r"\{"),
        (r"(?<!\\)\\\\\}", r"\}"),
        (r"&lt;", "<"),
        (r"&gt;", ">"),
        (r"&amp;", "&"),
        (r"(?<=\n)>[ >]*(?![=>])|<br ?/?>", ""),
    ):
        body = re.sub(pattern, lambda m, plain=plain: plain.rjust(len(m[0])), body)  # type: ignore[misc]
    return body

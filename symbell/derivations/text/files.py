"""Reading documents from disk, with the files that they include."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from symbell import limits
from symbell.derivations.text.macros import Macro, macros_in
from symbell.derivations.text.scanning import Passage, Source, scan
from symbell.errors import InvalidInput, TooLarge
from symbell.model import textfiles
from symbell.model.labels import shown

SUFFIXES = {
    **dict.fromkeys([".md", ".markdown", ".mdx", ".qmd", ".rmd", ".myst", ".ipynb"], "markdown"),
    **dict.fromkeys([".tex", ".ltx"], "tex"),
    ".rst": "rst",
}
_BUILT = {"_build", "_site", "node_modules", "site-packages"}

# A passage, and the file that it stands in.
Located = tuple[Source, Passage]


def read_text(path: Path) -> str:
    return textfiles.read_text(path, limits.DOCUMENT_BYTES)


def read_macros(paths: Iterable[Path]) -> dict[str, Macro]:
    return {name: macro for path in paths for name, macro in macros_in(read_text(path))}


def read_source(path: Path) -> Source:
    text, suffix = read_text(path), path.suffix.lower()
    if suffix == ".ipynb":
        return _notebook(str(path), text)
    return Source(str(path), text, SUFFIXES.get(suffix, "markdown"))


def _notebook(name: str, text: str) -> Source:
    try:
        cells = [
            (number, "".join(cell["source"]).replace("\r\n", "\n"))
            for number, cell in enumerate(json.loads(text)["cells"], 1)
            if cell["cell_type"] == "markdown"
        ]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InvalidInput(f"{shown(name)} is not a Jupyter notebook of format 4.") from None
    starts, line = [], 1
    for number, source in cells:
        starts.append((line, number))
        line += source.count("\n") + 2
    return Source(name, "\n\n".join(source for _, source in cells), "markdown", tuple(starts))


def documents_in(path: Path) -> list[Path]:
    """The file itself, or the documents under a folder, without hidden and built ones."""
    if not path.is_dir():
        return [path]
    found = []
    for folder, inner, names in os.walk(path):
        inner[:] = sorted(name for name in inner if name[0] != "." and name not in _BUILT)
        found += [Path(folder, n) for n in sorted(names) if Path(n).suffix.lower() in SUFFIXES]
    if not found:
        raise InvalidInput(f"{shown(path)} holds no document. Known: {', '.join(SUFFIXES)}.")
    return found


class Document:
    """A file's passages in order, with those of each included file in its place."""

    def __init__(self, path: Path) -> None:
        self.root = path
        self.sources: dict[Path, Source] = {}
        self.missing: list[Located] = []
        self.passages = list(self._follow(path, ()))

    def _follow(self, path: Path, open_files: tuple[Path, ...]) -> Iterator[Located]:
        real = Path(os.path.realpath(path))
        if real in open_files:
            raise InvalidInput(f"{shown(path)} includes itself. Remove one of the includes.")
        if len(open_files) > limits.INCLUDE_DEPTH:
            raise TooLarge(f"{shown(path)}: includes nest more than {limits.INCLUDE_DEPTH} deep.")
        if real in self.sources:
            return
        source = self.sources[real] = read_source(path)
        for passage in scan(source):
            if passage.kind not in ("include", "package"):
                yield source, passage
            elif (target := self._find(path, passage.text)) is None:
                self.missing += [(source, passage)] * (passage.kind == "include")
            elif target.suffix.lower() in SUFFIXES:
                yield from self._follow(target, (*open_files, real))
            else:
                for name, macro in macros_in(read_text(target)):
                    yield source, Passage("macro", name, passage.start, macro)

    def _find(self, beside: Path, name: str) -> Path | None:
        places = [
            Path(os.path.normpath(folder / (name + suffix)))
            for folder in (self.root.parent, beside.parent)
            for suffix in (".tex", "")
        ]
        return next(filter(os.path.isfile, places), None)


def read_documents(paths: Iterable[Path]) -> list[Document]:
    """Each document once. A file that another includes is read as part of that one."""
    files = {os.path.realpath(file): file for path in paths for file in documents_in(path)}
    documents = list(map(Document, files.values()))
    included = {file for document in documents for file in list(document.sources)[1:]}
    return [document for document in documents if next(iter(document.sources)) not in included]

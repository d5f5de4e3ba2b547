"""The three ways in: one formula, a text, and files."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from symbell.derivations.blocks import blocks_of
from symbell.derivations.document import Checker
from symbell.derivations.results import FileCount, Report, Step
from symbell.derivations.text.files import Located, read_documents, read_macros
from symbell.derivations.text.macros import Macro
from symbell.derivations.text.scanning import LANGUAGES, Passage, Source, scan
from symbell.errors import InvalidInput
from symbell.model.labels import quoted, suggestion
from symbell.model.mdp import MDP
from symbell.model.problem import Problem, as_problem

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Iterable[PathLike]
_WORST_FIRST = (
    "refuted",
    "ill-formed",
    "nonstandard",
    "conditional",
    "unread",
    "holds",
    "definition",
)
_WEAKEST_FIRST = (None, "search", "symbolic", "proof")


def check(
    formula: str,
    *,
    assume: str | Iterable[str] = (),
    model: Problem | MDP | None = None,
    macros: Paths = (),
) -> Step:
    r"""The verdict on one formula in LaTeX. For a chain it is that on its weakest link.

    `assume` names hypotheses, such as "stationary". `model` is what worked examples are about,
    and `macros` are files that define commands.

    >>> step = check(r"V^\pi = r^\pi + P^\pi V^\pi")
    >>> step.verdict, step.repair.edit
    ('refuted', 'inserting γ')
    >>> check(r"\|P^\pi V\|_D \le \|V\|_D", assume="stationary").verdict
    'holds'
    """
    text = _text(formula).strip()
    for opener, closer in (("$$", "$$"), ("$", "$"), (r"\[", r"\]"), (r"\(", r"\)")):
        if text.startswith(opener) and text.endswith(closer):
            text = text[len(opener) : -len(closer)]
    source = Source("", text, "tex")
    names = [assume] if isinstance(assume, str) else list(assume)
    passages = [
        *(Passage("comment", f"assume {name}", 0) for name in names),
        Passage("display", text, 0),
    ]
    report = _report([([source], [(source, p) for p in passages], [])], _macros(macros), model)
    return min(
        report.steps,
        key=lambda s: (_WORST_FIRST.index(s.verdict), _WEAKEST_FIRST.index(s.evidence)),
    )


def check_text(
    text: str, language: str = "markdown", *, model: Problem | MDP | None = None, macros: Paths = ()
) -> Report:
    r"""Every step of a document in "markdown", "tex" or "rst". Its includes are not followed.

    >>> check_text(r"$$ G_t = R_{t+1} + \gamma G_{t+1} $$")
    1 display, 1 step: 1 holds (1 search)
    """
    if language not in LANGUAGES:
        raise InvalidInput(
            f"Unknown language {quoted(language)}. {suggestion(language, LANGUAGES)}"
        )
    source = Source("", _text(text).replace("\r\n", "\n"), language)
    found = [(source, passage) for passage in scan(source)]
    inside = [pair for pair in found if pair[1].kind not in ("include", "package")]
    missing = [pair for pair in found if pair[1].kind == "include"]
    return _report([([source], inside, missing)], _macros(macros), model)


def check_files(paths: Paths, *, model: Problem | MDP | None = None, macros: Paths = ()) -> Report:
    r"""Every step of some files or folders, and of the files that they include.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "notes.md").write_text(r"$$ V^* = T^\pi V^* $$")
    ...     [step.verdict for step in check_files(folder).findings()]
    ['conditional']
    """
    documents = read_documents(_paths(paths))
    parts = [(list(d.sources.values()), d.passages, d.missing) for d in documents]
    return _report(parts, _macros(macros), model)


def _text(text: object) -> str:
    if not isinstance(text, str):
        raise InvalidInput(f"Expected text; found {quoted(text)}. Use check_files for a file.")
    return text


def _paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def _macros(paths: Paths) -> dict[str, Macro]:
    return read_macros(_paths(paths))


def _report(
    documents: list[tuple[list[Source], list[Located], list[Located]]],
    macros: Mapping[str, Macro],
    model: Problem | MDP | None,
) -> Report:
    """Each document is its sources, its passages, and the includes that were not found."""
    steps: list[Step] = []
    files: dict[str, FileCount] = {}
    notes = []
    for sources, passages, missing in documents:
        checker, blocks = (
            Checker(None if model is None else as_problem(model)),
            blocks_of(passages, macros),
        )
        steps += [step for step in checker.steps(blocks) if step.file not in files]
        displays, skipped = Counter[str](), Counter[str]()
        for counts, counted in ((displays, blocks), (skipped, checker.skipped)):
            for block in counted:
                counts[block.source.name] += block.displays
        files |= {s.name: FileCount(s.name, displays[s.name], skipped[s.name]) for s in sources}
        for source, passage in missing:
            place = f"{source.name or 'line'}:{source.line(passage.start)}"
            notes.append(f"{place}: {quoted(passage.text)} is included, and was not read")
        if not displays.total() and not any(step.file == sources[0].name for step in steps):
            notes.append(f"{sources[0].name or 'the text'}: no equations found")
    is_complete = not any(missing for _, _, missing in documents)
    return Report(tuple(steps), tuple(files.values()), tuple(notes), is_complete)

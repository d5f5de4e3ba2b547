"""symbell check."""

from __future__ import annotations

import json
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from symbell.cli.models import problem_from
from symbell.derivations import Report, check_files
from symbell.errors import InvalidInput
from symbell.model.labels import shown
from symbell.model.saving import file_text
from symbell.model.textfiles import writing


def check(options: Namespace) -> int:
    if options.set and options.model is None:
        raise InvalidInput("--set changes a model. Give one with --model.")
    model = None if options.model is None else problem_from(options)
    report = check_files(options.files, model=model, macros=options.macros)
    if options.save is not None:
        report = replace(report, notes=(*report.notes, *_save(report, Path(options.save))))
    if options.json:
        print(json.dumps(report.to_json(), indent=1))
    else:
        print(report.text(strict=options.strict, everything=options.all))
    is_incomplete = options.strict and not report.is_complete
    return int(bool(report.findings(strict=options.strict)) or is_incomplete)


def _save(report: Report, folder: Path) -> list[str]:
    """Write each counterexample under a name that is not taken, and say where."""
    notes = []
    for step in report.steps:
        if step.counterexample is None:
            continue
        remarks = [f"{step.place}: {step.latex}", *step.counterexample.lines()]
        text = "".join(f"# {shown(line)}\n" for line in remarks) + file_text(
            step.counterexample.problem
        )
        stem, copy = f"{Path(step.file).stem}-{step.line}", 1
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / f"{stem}.toml"
            while path.exists() and path.read_bytes() != text.encode():
                copy += 1
                path = folder / f"{stem}-{copy}.toml"
            path.write_bytes(text.encode())
        notes.append(f"{step.place}: counterexample saved as {path}")
    return notes

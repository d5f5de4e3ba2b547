"""Each notebook runs from the top, and gives the outputs that are stored in it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))

# Runs the cells in an IPython shell, as a kernel would, and prints each cell's result as text.
RUNNER = """
import contextlib, io, json, sys
from IPython.core.interactiveshell import InteractiveShell

shell, results = InteractiveShell.instance(), []
for source in json.load(sys.stdin):
    with contextlib.redirect_stdout(io.StringIO()):
        outcome = shell.run_cell(source)
    outcome.raise_error()
    hidden = outcome.result is None or source.endswith(";")
    text = shell.display_formatter.format(outcome.result)[0]["text/plain"]
    results.append(None if hidden else text)
print(json.dumps(results))
"""


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_gives_its_stored_results(path, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = json.loads(path.read_text(encoding="utf-8"))
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    sources = json.dumps(["".join(cell["source"]) for cell in cells])
    done = subprocess.run(
        [sys.executable, "-c", RUNNER], input=sources, capture_output=True, text=True, cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    stored = [
        next(
            (
                "".join(x["data"]["text/plain"])
                for x in cell["outputs"]
                if x["output_type"] == "execute_result"
            ),
            None,
        )
        for cell in cells
    ]
    assert json.loads(done.stdout) == stored

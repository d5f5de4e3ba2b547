"""Times the checker: python -m tests.benchmarks.checker. Times are CPU seconds."""

import json
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

CLAIMS = Path(__file__).parents[1] / "derivations" / "claims.jsonl"


def chapter(equations, slips):
    """Distinct claims under headings, a given number of them false."""
    claims = list(map(json.loads, CLAIMS.read_text(encoding="utf-8").splitlines()))
    true, false = ([c["latex"] for c in claims if c["truth"] is truth] for truth in (True, False))
    chosen = (true * 20)[: equations - slips] + (false * 20)[:slips]
    random.Random(0).shuffle(chosen)
    return "".join(
        f"## Part {n}\n\nWe note the next fact.\n\n$$\n{c}\n$$\n\n" for n, c in enumerate(chosen)
    )


def timed(path):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run = subprocess.run(
        [sys.executable, "-m", "symbell", "check", path], capture_output=True, text=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"{seconds:6.1f} s {after.ru_maxrss // 1024:5} MB  {run.stdout.splitlines()[-1]}"


def main():
    with tempfile.TemporaryDirectory() as folder:
        for equations, slips in [(1, 0), (200, 20), (200, 100), (2000, 200)]:
            path = Path(folder, "chapter.md")
            path.write_text(chapter(equations, slips), encoding="utf-8")
            print(f"{equations:5} equations, {slips:3} false: {timed(path)}", flush=True)


if __name__ == "__main__":
    main()

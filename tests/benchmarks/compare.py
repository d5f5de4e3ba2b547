"""Times symbell beside its exact peers in one run, and checks that the answers are equal.

    python -m tests.benchmarks.compare [--only TEXT] [--peers NAME...] [--limit SECONDS] [--seed N]

Storm needs the `benchmark` extra, and PARI/GP a `gp` on the path; an absent peer is left out.
"""

import argparse
import importlib.util
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys

from tests.benchmarks import contenders
from tests.benchmarks.workloads import WORKLOADS

AVAILABLE = {
    "DomainMatrix": True,
    "PARI/GP": shutil.which("gp") is not None,
    "Storm": importlib.util.find_spec("stormpy") is not None,
}


def measure(pipe, limit, name, function, options, seed):
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Storm logs here
    contenders.limit, workload = limit, WORKLOADS[name]
    if function is contenders.symbell:
        import symbell.exact.refinement
        import symbell.theory.guess  # noqa: F401  (importing SciPy is not solving)
    if workload.repeats > 1:
        function(workload.job, workload.build(seed - 1), **options)
    models = map(workload.build, range(seed, seed + workload.repeats))
    runs = [function(workload.job, model, **options) for model in models]
    usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    megabytes = max(u.ru_maxrss for u in usage) / (2**20 if sys.platform == "darwin" else 2**10)
    pipe.send((sum(s for s, _ in runs) / len(runs), megabytes, [answer for _, answer in runs]))


def in_own_process(*arguments):
    """(seconds, megabytes, answers), or None if the timed work passes its limit."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=measure, args=(theirs, *arguments), daemon=True)
    process.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        process.join()
        if process.exitcode != -signal.SIGPROF:
            raise
        return None


def best_of(name, function, methods, options):
    """A method is cut short once it is slower than the best so far."""
    best = None
    for method in methods:
        limit = options.limit if best is None else min(options.limit, 0.1 + 1.2 * best[0])
        run = in_own_process(limit, name, function, {"method": method}, options.seed)
        best = min(filter(None, [best, run]), default=None)
    return best


def cell(run):
    return f"{1000 * run[0]:,.{2 if run[0] < 0.01 else 0}f} ms, {run[1]:,.0f} MB"


def row(name, options):
    def ours(convert_all):
        return in_own_process(
            0, name, contenders.symbell, {"convert_all": convert_all}, options.seed
        )

    job = WORKLOADS[name].job
    one = ours(False)
    every = ours(True) if job == "value" else one
    cells, ratios = [], []
    for peer in options.peers:
        if peer not in contenders.PEERS[job] or ("small" in name and peer != "DomainMatrix"):
            cells.append("")
            continue
        run = best_of(name, *contenders.PEERS[job][peer], options)
        mine = every if peer == "DomainMatrix" else one
        if run and run[2] != mine[2]:
            raise SystemExit(f"{name}: symbell and {peer} disagree (seed {options.seed})")
        cells.append(cell(run) if run else f"over {options.limit:g} s")
        ratios.append(((run[0] if run else options.limit) / mine[0], run is None))
    ratio, is_bound = min(ratios, default=(0, False))
    verdict = f"{'over ' * is_bound}{ratio:,.{1 if ratio < 20 else 0}f}×" if ratios else ""
    return [name, cell(one), cell(every) if job == "value" else "", *cells, verdict]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the rows whose name holds this text")
    parser.add_argument("--peers", nargs="*", default=[p for p in AVAILABLE if AVAILABLE[p]])
    parser.add_argument("--limit", type=float, default=30, help="seconds for each method of a peer")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that a running peer is ended too
    header = ["Workload", "symbell", "symbell, all entries", *options.peers, "Lead"]
    print(f"Seed {options.seed}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for name in WORKLOADS:
        if options.only in name:
            print(f"| {' | '.join(row(name, options))} |", flush=True)


if __name__ == "__main__":
    main()

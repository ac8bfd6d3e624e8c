"""Times weald beside its peers, each in a process of its own, and prints the ratios."""

import argparse
import contextlib
import json
import math
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO

from report import Figures, Results, counts_as_peer, print_suite
from suites import SUITES, TABLES
from timing import spell_seconds
from workloads import CACHE, load

# Below this, stopping a peer saves nothing and loses its prediction time.
LEAST_PATIENCE_SECONDS = 3.0


def forward_figures(lines: IO[str], updates: "queue.Queue[Figures | None]") -> None:
    for line in lines:
        if line.startswith("figures "):
            updates.put(json.loads(line.removeprefix("figures ")))
    updates.put(None)


def collect(lines: IO[str], limits: dict[str, float]) -> Figures:
    """Gathers a worker's figures until it ends, or outstays the limit of the stage it is in."""
    updates: queue.Queue[Figures | None] = queue.Queue()
    threading.Thread(target=forward_figures, args=(lines, updates), daemon=True).start()
    figures: Figures = {}
    try:
        while update := updates.get(timeout=limits.get(figures.get("stage", ""))):
            figures |= update
    except queue.Empty:
        figures["over"] = limits[figures["stage"]]
    return figures


def run_worker(suite: str, name: str, program: str, limits: dict[str, float]) -> Figures:
    case = SUITES[suite].cases[name]
    environment = os.environ | dict.fromkeys(
        ("OMP_NUM_THREADS", "RAYON_NUM_THREADS"), str(case.threads)
    )
    python = sys.executable
    if program == "weald":
        python = os.environ.get("WEALD_PYTHON", python)
        environment |= case.weald_environment
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as errors:
        worker = subprocess.Popen(
            [python, Path(__file__).with_name("worker.py"), suite, name, program, scratch],
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            env=environment | {"TMPDIR": scratch},
            process_group=0,
        )
        assert worker.stdout
        try:
            figures = collect(worker.stdout, limits)
            if "over" not in figures and worker.wait() != 0:
                errors.seek(0)
                lines = [line for line in errors.read().splitlines() if line != "Execution halted"]
                figures["failed"] = lines[-1] if lines else f"exit status {worker.returncode}"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(worker.pid, signal.SIGKILL)  # With its R, Java or compiler.
            worker.wait()
    return figures


def run_case(suite: str, name: str, options: argparse.Namespace, known: Results) -> Results:
    case = SUITES[suite].cases[name]
    load(case.table, TABLES[case.table])  # Makes the table here, where its makers are installed.
    # scikit-learn's score is the yardstick, so it may be stopped only once that is on file.
    yardstick = CACHE / f"sklearn-{suite}-{name}.json"
    results = {program: figures for program, figures in known.items() if program != "weald"}
    for program in ("weald", *SUITES[suite].peers):
        if program in results or (options.only and program not in options.only):
            continue
        fits = [
            figures["fit"]["first"]
            for peer, figures in results.items()
            if "fit" in figures and counts_as_peer(peer, results, case)
        ]
        patience = max(options.patience * min(fits, default=math.inf), LEAST_PATIENCE_SECONDS)
        limits = {"fitting": min(patience, options.limit), "converting": options.limit}
        if program == "weald" or (program == "sklearn" and not yardstick.exists()):
            limits = {}
        figures = results[program] = run_worker(suite, name, program, limits)
        if program == "sklearn" and "score" in figures:
            yardstick.write_text(json.dumps({key: figures[key] for key in ("score", "test_rows")}))
        outcome = spell_seconds(figures["fit"]["best"]) if "fit" in figures else "no fit time"
        print(f"{suite} {name} {program}: {outcome}", file=sys.stderr)
    if yardstick.exists():
        results["sklearn"] = json.loads(yardstick.read_text()) | results.get("sklearn", {})
    return results


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} or all; default: forest")
    add("--tables", nargs="+", metavar="NAME", help="only these cases of each suite")
    add("--only", nargs="+", metavar="PROGRAM", help="only these programs, such as: weald onedal")
    add(
        "--patience",
        type=float,
        default=3,
        help="stop a peer's fit at this multiple of the fastest peer's (default: 3)",
    )
    add("--limit", type=float, default=120, help="and at this many seconds (default: 120)")
    add("--json", type=Path, metavar="FILE", help="also write every figure here")
    add("--reuse", type=Path, metavar="FILE", help="take peers' figures from an earlier --json")
    options = parser.parse_args()
    options.suites = list(SUITES) if options.suites == ["all"] else options.suites or ["forest"]

    def check(given: list[str] | None, choices: list[str]) -> None:
        if unknown := set(given or ()) - set(choices):
            parser.error(f"{min(unknown)} is not one of: {', '.join(dict.fromkeys(choices))}")

    check(options.suites, list(SUITES))
    suites = [SUITES[name] for name in options.suites]
    check(options.tables, [name for suite in suites for name in suite.cases])
    check(options.only, ["weald", *(peer for suite in suites for peer in suite.peers)])
    return options


def main() -> None:
    options = parse_options()
    everything = json.loads(options.reuse.read_text()) if options.reuse else {}
    if options.reuse:
        print(f"Peers' figures are from {options.reuse} where it has them, not from this run.\n")
    for suite in options.suites:
        names = [name for name in SUITES[suite].cases if name in (options.tables or [name])]
        results = everything.setdefault(suite, {})
        for name in names:
            results[name] = run_case(suite, name, options, results.get(name, {}))
            if options.json:
                options.json.write_text(json.dumps(everything, indent=1))
        if names:
            print_suite(suite, {name: results[name] for name in names})


if __name__ == "__main__":
    main()

"""Turns the workers' figures into tables of ratios."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any

from suites import SUITES, Case
from timing import print_table, spell_seconds

Figures = dict[str, Any]
Results = dict[str, Figures]  # Of one case, by program.


def is_level(program: str, results: Results, case: Case) -> bool:
    """Whether a score is as good as scikit-learn's: within 1% of its RMSE, or within the standard
    error of its accuracy or 0.002."""
    score, yardstick = results[program].get("score"), results.get("sklearn", {})
    if score is None or "score" not in yardstick:
        return False
    goal: float = yardstick["score"]
    if case.regression:
        return bool(score <= goal * 1.01)
    return bool(score >= goal - max(0.002, math.sqrt(goal * (1 - goal) / yardstick["test_rows"])))


def counts_as_peer(program: str, results: Results, case: Case) -> bool:
    """fastforest trains on fewer rows and cuts, so it counts only at equal accuracy."""
    return program != "weald" and (program != "fastforest" or is_level(program, results, case))


def spell_bytes(size: float) -> str:
    return f"{size / 1e6:.0f} MB" if size >= 1e8 else f"{size / 1e6:.3g} MB"


@dataclass(frozen=True)
class Measure:
    """A figure of which less is better."""

    title: str
    path: tuple[str, ...]
    spell: Callable[[float], str] = spell_seconds
    rivals: tuple[str, ...] = ()  # Whom the ratio is against; by default the best peer.

    def of(self, figures: Figures) -> float | None:
        found: Any = figures
        for key in self.path:
            found = (found or {}).get(key)
        return None if found is None else float(found)


MEASURES = (
    Measure("Fit", ("fit", "best")),
    Measure("Predict the test rows, best call", ("predict", "best")),
    Measure("Predict the test rows, first call", ("predict", "first")),
    Measure("Peak memory of the fit", ("memory",), spell_bytes, ("onedal", "sklearn")),
    Measure("Model file", ("model_bytes",), spell_bytes, ("sklearn",)),
    Measure("Load", ("load",), rivals=("sklearn",)),
)


def measure_row(
    measure: Measure, programs: list[str], results: Results, case: Case
) -> tuple[list[str], float | None, bool]:
    """A case's cells, its ratio, and whether that is only a lower bound."""
    cells, rivals = [], []
    for program in programs:
        figures = results.get(program, {})
        value = measure.of(figures)
        stopped = measure.path[0] == "fit" and "over" in figures and figures["stage"] == "fitting"
        if stopped:
            value = figures["over"]
        if value is None:
            cells.append("")
            continue
        cell = ("over " if stopped else "") + measure.spell(value)
        counts = program in results and counts_as_peer(program, results, case)
        cells.append(cell if counts or program == "weald" else f"({cell})")
        if counts and program in (measure.rivals or programs):
            rivals.append((value, stopped))
    ours = measure.of(results.get("weald", {}))
    if not ours or not rivals or not min(rivals)[0]:
        return cells, None, False
    return cells, min(rivals)[0] / ours, min(rivals)[1]


def print_measure(measure: Measure, suite: str, cases: dict[str, Results]) -> None:
    programs = programs_of(suite, cases)
    rows, ratios = [], []
    for name, results in cases.items():
        cells, ratio, is_bound = measure_row(measure, programs, results, SUITES[suite].cases[name])
        rows.append([name, *cells, f"{'over ' if is_bound else ''}{ratio:.1f}×" if ratio else ""])
        ratios += [ratio] if ratio else []
    if ratios:
        label = f"geometric mean of {len(ratios)}"
        rows.append([label, *[""] * len(programs), f"{geometric_mean(ratios):.1f}×"])
    ratio_title = f"against {' or '.join(measure.rivals) or 'the best'}"
    print_table([measure.title, *programs, ratio_title], rows)


def print_scores(suite: str, cases: dict[str, Results]) -> None:
    programs, rows = programs_of(suite, cases), []
    for name, results in cases.items():
        case = SUITES[suite].cases[name]
        scores = [results.get(program, {}).get("score") for program in programs]
        judged = all("score" in results.get(program, {}) for program in ("weald", "sklearn"))
        verdict = ("yes" if is_level("weald", results, case) else "NO") if judged else ""
        label = f"{name} ({'RMSE' if case.regression else 'accuracy'})"
        rows.append([label, *("" if s is None else f"{s:.4f}" for s in scores), verdict])
    print_table(["Test score", *programs, "level with sklearn"], rows)


def programs_of(suite: str, cases: dict[str, Results]) -> list[str]:
    ran = {program for results in cases.values() for program in results}
    return [program for program in ("weald", *SUITES[suite].peers) if program in ran]


def print_notes(cases: dict[str, Results]) -> None:
    versions: dict[str, str] = {}
    gaps: dict[tuple[str, str], list[str]] = {}
    for name, results in cases.items():
        for program, figures in results.items():
            if "version" in figures:
                versions[program] = figures["version"]
            if "failed" in figures:
                gaps.setdefault((program, f"would not run ({figures['failed']})"), []).append(name)
            elif "over" in figures:
                gaps.setdefault((program, f"was stopped while {figures['stage']}"), []).append(name)
    print("Versions:", ", ".join(f"{program} {version}" for program, version in versions.items()))
    if "fastforest" in versions:
        print("A figure in brackets does not count: its score is not level with scikit-learn's.")
    for (program, what), names in gaps.items():
        print(f"- {program} {what}: {', '.join(names)}")
    print()


def print_suite(suite: str, cases: dict[str, Results]) -> None:
    print(f"## {suite}\n")
    sizes = sorted({rows for name in cases for rows in SUITES[suite].cases[name].batches})
    batches = [Measure(f"Predict a batch of {rows:,}", ("batches", str(rows))) for rows in sizes]
    for measure in (*MEASURES, *batches):
        print_measure(measure, suite, cases)
    print_scores(suite, cases)
    print_notes(cases)

"""What every benchmark shares: the clock, the memory gauge and the printed table."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

THREADS = 2
MOST_RUNS = 5
BUDGET_SECONDS = 1.0

T = TypeVar("T")


@dataclass(frozen=True)
class Timing:
    first: float
    best: float


def clock(call: Callable[[], T]) -> tuple[T, float]:
    """One call's result and its seconds."""
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def measure(
    call: Callable[[], object], runs: int = MOST_RUNS, first: float | None = None
) -> Timing:
    """Repeats a call while the budget lasts. Pass `first` if it has been clocked once already."""
    seconds = [clock(call)[1] if first is None else first]
    while len(seconds) < runs and sum(seconds) < BUDGET_SECONDS:
        seconds.append(clock(call)[1])
    return Timing(seconds[0], min(seconds))


def peak_memory(call: Callable[[], T]) -> tuple[T, int]:
    """A call's result, and the most bytes by which it raised resident memory. Linux only."""

    def status(field: str) -> int:
        return 1024 * int(
            re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]
        )

    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before = status("VmRSS")
    result = call()
    return result, status("VmHWM") - before


def spell_seconds(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints an aligned Markdown table, ready for the docs."""
    lines = [header, *rows]
    widths = [max(4, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for name, *figures in lines:
        cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
        print("| " + " | ".join(cells) + " |")
    print(flush=True)

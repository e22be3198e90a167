"""An A/B test of two callables."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Callable

from kerf import _core
from kerf._capture import capture, command
from kerf._diff import Comparison, as_fraction
from kerf._values import Filters, Path

WARM_UP_S = 0.1  # for each side, after its first calls, so that the GPU's clocks have risen
MEASURED_S = 1.0
MOST_CALLS = 100
ONE_PROCESS = (
    "All samples share one process, so the intervals leave out what differs between processes, such as where memory "
    "lies and what an autotuner chose."
)


def _call(function: Callable[[], object], label: str, cold_cache: bool) -> float:
    """Gives the seconds that it took, with its GPU work."""
    start = time.perf_counter()
    if cold_cache:
        command("flush-cache")
    command("push", label.encode())
    try:
        function()
    finally:
        command("pop")
    return time.perf_counter() - start


def _warm_up(function: Callable[[], object], calls: int, cold_cache: bool) -> float:
    """Gives the seconds that a call takes afterwards."""
    for _ in range(calls):
        _call(function, "warm-up", cold_cache)
    times = [_call(function, "warm-up", cold_cache)]
    while sum(times) < WARM_UP_S:
        times.append(_call(function, "warm-up", cold_cache))
    return sum(times) / len(times)


def compare(
    base: Callable[[], object],
    new: Callable[[], object],
    *,
    rounds: int = 8,
    calls: int | None = None,
    warmup: int = 3,
    cold_cache: bool = False,
    margin: float | None = None,
    keep: Path | None = None,
) -> Comparison:
    """Says whether `new` takes less GPU time than `base`, on all streams together, and why.

    After `warmup` calls and a tenth of a second each, the two take turns. A round has `calls` calls of each, by default
    as many as make the test last about a second, and counts as one run of each side. Times in the result are of a round.
    With `cold_cache`, the L2 cache is overwritten before each call. `margin` is in percent. `keep` names a file for the
    report.
    """
    if not callable(base) or not callable(new):
        raise TypeError("compare takes two functions, such as lambda: model(x), and not their results")
    if rounds < 2 or (calls is not None and calls < 1) or warmup < 0:
        raise ValueError("compare needs at least two rounds of one call, and a warmup that is not negative")
    fraction = as_fraction("margin", margin)
    sides = [("base", base), ("new", new)]
    with tempfile.TemporaryDirectory() as folder:
        with capture(keep or os.path.join(folder, "compare.kerf")) as block:
            pair_s = sum(_warm_up(function, warmup, cold_cache) for _, function in sides)
            calls = calls or max(2, min(MOST_CALLS, round(MEASURED_S / rounds / pair_s / 2) * 2))
            for turn in range(rounds * calls):
                for name, function in sides[::-1] if turn % 2 else sides:
                    _call(function, f"{name} round {turn // calls + 1}", cold_cache)
        base_runs, new_runs = (
            [_core.Run(f"{name} round {i + 1}", [block.path], f"^{name} round {i + 1}$") for i in range(rounds)]
            for name, _ in sides
        )
        native = _core.compare_runs(base_runs, new_runs, Filters(steps="none").native(), False, [], "run", fraction, None)
    native.warn("one-process", f"{ONE_PROCESS} Times are of one round of {calls} calls.")
    comparison = Comparison(native)
    vars(comparison)["calls_per_round"] = calls
    return comparison

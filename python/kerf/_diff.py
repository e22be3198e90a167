"""Whether a program got faster, and why."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from kerf import _core
from kerf._report import Report
from kerf._table import Table
from kerf._values import Filters, Format, Path, Record, ReportWarning, check_format, framed, list_paths, parse_json

Side = Report | Path | Iterable[Report | Path]


class Comparison:
    """What `kerf.diff` and `kerf.compare` give. Every key of kerf-diff's JSON is an attribute."""

    verdict: str  # "faster", "slower", "same" or "inconclusive"
    summary: str
    kernels: list[Record]  # each with its verdict and reasons

    def __init__(self, native: _core.Comparison) -> None:
        self._native = native
        vars(self).update(parse_json(native.render("json", False)))

    def __getattr__(self, key: str) -> Any:
        raise AttributeError(f"a comparison has no {key!r}")

    @property
    def table_names(self) -> list[str]:
        return _core.comparison_table_names()

    def table(self, name: str) -> Table:
        """Any table of `kerf-diff --table`."""
        return Table(name, self._native.table(name))

    def render(self, format: Format = "text", *, brief: bool = False) -> str:
        """What kerf-diff prints. With `brief`, it is under 4 KB."""
        check_format(format, brief)
        return self._native.render(format, brief)

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"<kerf.Comparison {self.verdict}: {self.summary}>"

    def _repr_html_(self) -> str:
        return framed(self.render("html"), 600)


def as_fraction(name: str, percent: float | None) -> float | None:
    if percent is not None and not (math.isfinite(percent) and percent >= 0):
        raise ValueError(f"{name} is a percentage, and cannot be {percent}")
    return None if percent is None else percent / 100


def diff(
    base: Side,
    new: Side,
    *,
    merge: bool = False,
    pairs: Mapping[str, str] | None = None,
    per: Literal["auto", "run", "step"] = "auto",
    margin: float | None = None,
    fail_on_regression: float | None = None,
    **filters: Any,
) -> Comparison:
    """Compares two sides, as kerf-diff does. Each is a report, a folder of runs, or a list of them.

    `margin` and `fail_on_regression` are in percent; the latter fills in `gate`. `filters` are those of `kerf.open`.
    """
    if per not in ("auto", "run", "step"):
        raise ValueError(f"per is auto, run or step, not {per!r}")
    sides = [[side] if isinstance(side, (Report, str)) or not isinstance(side, Iterable) else list(side) for side in (base, new)]
    chosen = {item.filters for side in sides for item in side if isinstance(item, Report)}
    if filters:
        chosen = chosen - {Filters()} | {Filters(**filters)}
    if len(chosen) > 1:
        raise ValueError("both sides take the same filters: give them to kerf.diff, and not to kerf.open")

    def runs(side: list[Report | Path]) -> list[_core.Run]:
        paths = [path for item in side if not isinstance(item, Report) for path in list_paths(item)]
        opened = [_core.Run(item.paths[0], item.files, "") for item in side if isinstance(item, Report)]
        return opened + _core.find_runs(paths, merge)

    comparison = Comparison(
        _core.compare_runs(
            runs(sides[0]),
            runs(sides[1]),
            (chosen.pop() if chosen else Filters()).native(),
            merge,
            [f"{old}={renamed}" for old, renamed in (pairs or {}).items()],
            per,
            as_fraction("margin", margin),
            as_fraction("fail_on_regression", fail_on_regression),
        )
    )
    for warning in comparison.warnings:
        warnings.warn(warning.message, ReportWarning, stacklevel=2)
    return comparison

"""One report, or the ranks of one job."""

from __future__ import annotations

import functools
import os
import warnings
from collections.abc import Iterable
from typing import Any

from kerf import _core
from kerf._table import Table
from kerf._values import Filters, Format, Path, Record, ReportWarning, check_format, framed, list_paths, parse_json
from kerf._view import View, make_view


def files_of(path: str) -> list[str]:
    return _core.files_in(path) if os.path.isdir(path) else [path]


class Report:
    """What `kerf.open` gives. The analysis runs once, when it is first needed."""

    def __init__(self, paths: list[str], filters: Filters) -> None:
        self.paths = [os.path.abspath(path) for path in paths]
        self.filters = filters
        self._native = _core.Report(paths, filters.native())
        self.files = [file for path in self.paths for file in files_of(path)]
        self._told: set[str] = set()
        self._warn(analysed=False)

    def _warn(self, *, analysed: bool) -> None:
        for message in self._native.warnings(analysed):
            if message not in self._told:
                self._told.add(message)
                warnings.warn(f"{self.paths[0]}: {message}", ReportWarning, stacklevel=4)

    def _analysed(self) -> _core.Report:
        self._warn(analysed=True)
        return self._native

    @property
    def table_names(self) -> list[str]:
        return _core.report_table_names()

    def table(self, name: str) -> Table:
        """Any table of `kerf-analyze --table`, or one of events, such as "kernel_events"."""
        return Table(name, (self._native if name.endswith("_events") else self._analysed()).table(name))

    @functools.cached_property
    def findings(self) -> list[Record]:
        """What to fix, the largest saving first."""
        return list(parse_json(self._analysed().rows("findings")))

    @functools.cached_property
    def steps(self) -> list[Record]:
        """One entry for each process and kind of step."""
        return list(parse_json(self._analysed().rows("step_summary")))

    @property
    def tags(self) -> dict[str, str]:
        return dict(parse_json(self._native.tags()))

    def what_if(self, *scenarios: str) -> list[Record]:
        """A prediction for each kind of step and each scenario, as `kerf-analyze --what-if` takes them."""
        return list(parse_json(self._analysed().what_if(list(scenarios))))

    def render(self, format: Format = "text", *, brief: bool = False) -> str:
        """What kerf-analyze prints. With `brief`, it is under 4 KB."""
        check_format(format, brief)
        return self._analysed().render(format, brief)

    def view(self, *, baseline: Report | Path | None = None, page: str | None = None, height: int = 720) -> View:
        """The whole viewer, which a notebook shows inline."""
        base = baseline.paths if isinstance(baseline, Report) else [] if baseline is None else list_paths(baseline)
        return make_view(self.paths, base, self.filters, page, height)

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"<kerf.Report {', '.join(map(repr, self.paths))}>"

    def _repr_html_(self) -> str:
        return framed(self.render("html"), 600)

    def __reduce__(self) -> tuple[Any, ...]:
        return Report, (self.paths, self.filters)


def open(
    path: Path | Iterable[Path],
    *,
    kernel: str | None = None,
    range: str | None = None,
    start: str | None = None,
    end: str | None = None,
    device: int | None = None,
    process: int | None = None,
    rank: int | None = None,
    skip_steps: int | None = None,
    skip_warmup: bool = False,
    code: str | None = None,
    steps: str | None = None,
    kernel_patterns: Path | None = None,
) -> Report:
    """Opens any file that the tools open. A folder, or several files, are the ranks of one job.

    The keywords are the tools' filters; `start` and `end` are --from and --to, such as "1.5s".
    """
    filters = Filters(
        kernel=kernel,
        range=range,
        start=start,
        end=end,
        device=device,
        process=process,
        rank=rank,
        skip_steps=skip_steps,
        skip_warmup=skip_warmup,
        code=code,
        steps=steps,
        kernel_patterns=kernel_patterns,
    )
    return Report(list_paths(path), filters)

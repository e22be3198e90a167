"""Many reports as one Parquet dataset."""

from __future__ import annotations

import datetime
import hashlib
import os
import pathlib
import uuid
from collections.abc import Iterable, Sequence
from typing import Any

from kerf import _core
from kerf._report import Report, files_of
from kerf._values import Filters, Path, list_paths, require

USUAL_TABLES = ("reports", "kernels", "step_summary", "lines", "findings")


def _identify(report: Report) -> str:
    """By its bytes, so that a report which is added again, or under another name, still counts once."""
    digest = hashlib.sha256()
    for path in report.files:
        with open(path, "rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:16]


def _write(report: Report, folder: pathlib.Path, tables: Sequence[str]) -> str:
    arrow, parquet = require("pyarrow", "write_dataset()"), require("pyarrow.parquet", "write_dataset()")
    about, identity = report.table("reports")[0], _identify(report)
    date = about.date and datetime.datetime.fromisoformat(about.date.replace("Z", "+00:00"))
    labels = {
        "report_id": arrow.scalar(identity),
        "report": arrow.scalar(report.paths[0]),
        "host": arrow.scalar(about.host, arrow.string()),
        "rank": arrow.scalar(about.rank, arrow.int64()),
        "date": arrow.scalar(date, arrow.timestamp("us", "UTC")),
        "tags": arrow.scalar(list(report.tags.items()), arrow.map_(arrow.string(), arrow.string())),
    }
    for name in tables:
        table = report.table(name).to_arrow()
        own = {column: table[column] for column in table.column_names}
        # pyarrow cannot repeat a map zero times.
        columns = {key: arrow.repeat(value, len(table) + 1)[1:] for key, value in labels.items()}
        # Where rows have a rank or host of their own, that is the more exact.
        columns |= {key: own[key].cast(labels[key].type) for key in ("host", "rank") if key in own}
        columns |= {key: column for key, column in own.items() if key not in labels}
        (folder / name).mkdir(parents=True, exist_ok=True)
        partial = folder / name / f".{uuid.uuid4().hex}.partial"
        try:
            parquet.write_table(arrow.table(columns), partial, compression="zstd")
            os.replace(partial, folder / name / f"{identity}.parquet")
        finally:
            partial.unlink(missing_ok=True)
    return identity


def write_dataset(
    reports: Report | Path | Iterable[Report | Path], folder: Path, *, tables: Sequence[str] = USUAL_TABLES, **filters: Any
) -> list[str]:
    """Adds reports to the dataset in `folder`, as TABLE/ID.parquet, and returns their ids. It needs pyarrow.

    Each file, and each file in a folder, is a report. Every row gets report_id, report, host, rank, date and tags.
    Several processes may add to one dataset at once. A file that cannot be used raises `kerf.Error` once all the others
    are written. `filters` are those of `kerf.open`.
    """
    if unknown := [name for name in tables if name not in _core.report_table_names()]:
        raise _core.Error(f"there is no table {unknown[0]!r}. There are: {', '.join(_core.report_table_names())}")
    chosen = Filters(**filters)
    items = [reports] if isinstance(reports, (Report, str)) or not isinstance(reports, Iterable) else reports
    identities, problems = [], []
    for item in items:
        for one in [item] if isinstance(item, Report) else files_of(list_paths(item)[0]):
            try:
                report = one if isinstance(one, Report) else Report([str(one)], chosen)
                identities.append(_write(report, pathlib.Path(folder), tables))
            except _core.Error as error:
                problems.append(str(error))
    if problems:
        raise _core.Error(f"{len(identities)} reports were written, and these were not:\n" + "\n".join(problems))
    return identities

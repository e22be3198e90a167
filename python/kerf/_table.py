"""Rows of results, for any library that reads Arrow."""

from __future__ import annotations

import html
import importlib.util
from collections.abc import Iterator
from typing import Any

from kerf import _core
from kerf._values import Record, require

SHOWN_ROWS = 10
SHOWN_CHARACTERS = 60


class Table:
    """A table with the columns of the tools' CSV. Polars, DuckDB and pyarrow take it as it is."""

    def __init__(self, name: str, native: _core.Table) -> None:
        self.name = name
        self.columns = native.names()
        self._native = native

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.stream()

    def __len__(self) -> int:
        return self._native.size()

    def __getitem__(self, index: int) -> Record:
        return Record(zip(self.columns, self._native.row(range(len(self))[index])))

    def __iter__(self) -> Iterator[Record]:
        return (self[index] for index in range(len(self)))

    def to_arrow(self) -> Any:
        return require("pyarrow", "to_arrow()").table(self)

    def to_polars(self) -> Any:
        return require("polars", "to_polars()").DataFrame(self)

    def to_pandas(self) -> Any:
        """With pyarrow, numbers are not copied. Without it, this goes row by row, which is slow for events."""
        pandas = require("pandas", "to_pandas()")
        if importlib.util.find_spec("pyarrow") is None:
            return pandas.DataFrame([self._native.row(index) for index in range(len(self))], columns=self.columns)
        return self.to_arrow().to_pandas(split_blocks=True)

    def __repr__(self) -> str:
        return f"<kerf.Table {self.name!r}: {len(self):,} rows of {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        def row(tag: str, values: list[Any]) -> str:
            texts = ("" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value) for value in values)
            cut = (text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 1] + "…" for text in texts)
            return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in cut) + "</tr>"

        body = "".join(row("td", self._native.row(index)) for index in range(min(len(self), SHOWN_ROWS)))
        # The classes keep a notebook from reading dollar signs as mathematics.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><thead>{row("th", self.columns)}</thead><tbody>{body}</tbody>'
            f"</table><p>{len(self):,} rows, {len(self.columns)} columns</p>"
        )

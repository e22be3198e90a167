"""The viewer as one page, for a notebook or a file."""

from __future__ import annotations

import dataclasses
import pathlib
import tempfile

from kerf import _core
from kerf._tools import run_tool
from kerf._values import Filters, Path, framed


@dataclasses.dataclass(frozen=True)
class View:
    page: str = dataclasses.field(repr=False)
    height: int

    def save(self, path: Path, *, force: bool = False) -> None:
        with pathlib.Path(path).open("w" if force else "x", encoding="utf-8") as file:
            file.write(self.page)

    def _repr_html_(self) -> str:
        return framed(self.page, self.height, scripts=True)


def make_view(paths: list[str], baseline: list[str], filters: Filters, page: str | None, height: int) -> View:
    if len(paths) > 1 or len(baseline) > 1:
        raise _core.Error("the viewer takes the ranks of a job as a folder: open that, in place of a list of files")
    options = [*filters.options(), *(f"--baseline={path}" for path in baseline), *([f"--page={page}"] if page else [])]
    with tempfile.TemporaryDirectory() as folder:
        output = pathlib.Path(folder, "view.html")
        run_tool("kerf-view", f"--html={output}", *options, *paths)
        return View(output.read_text(encoding="utf-8"), height)

"""Arguments and results that reports and comparisons share."""

from __future__ import annotations

import dataclasses
import html
import importlib
import json
import os
from collections.abc import Iterable
from typing import Any, Literal, get_args

from kerf import _core

Path = str | os.PathLike[str]
Format = Literal["text", "markdown", "json", "html"]


class ReportWarning(UserWarning):
    """A report is incomplete or in doubt, or a comparison may be unfair."""


class Record(dict[str, Any]):
    """An object of the tools' JSON, whose keys are attributes too."""

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(f"there is no {key!r}, only {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return list(self)


def parse_json(text: str) -> Any:
    return json.loads(text, object_hook=Record)


def list_paths(paths: Path | Iterable[Path]) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, (str, os.PathLike)) else [os.fspath(path) for path in paths]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Filters:
    """The tools' filters. `start` and `end` are their --from and --to."""

    kernel: str | None = None
    range: str | None = None
    start: str | None = None
    end: str | None = None
    device: int | None = None
    process: int | None = None
    rank: int | None = None
    skip_steps: int | None = None
    skip_warmup: bool = False
    code: str | None = None
    steps: str | None = None
    kernel_patterns: Path | None = None

    def given(self) -> dict[str, Any]:
        values = {name: value for name, value in vars(self).items() if value is not None and value is not False}
        return {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in values.items()}

    def native(self) -> _core.Filter:
        native = _core.Filter()
        for name, value in self.given().items():
            if isinstance(value, int) and value < 0:
                raise ValueError(f"{name} cannot be negative")
            try:
                setattr(native, name, value)
            except TypeError:
                raise TypeError(f"{name} takes {Filters.__annotations__[name]}, not {value!r}") from None
        return native

    def options(self) -> list[str]:
        """As kerf-view takes them."""
        spelt = {"kernel": "only-kernel", "start": "from", "end": "to"}
        return [
            "--" + spelt.get(name, name.replace("_", "-")) + ("" if value is True else f"={value}")
            for name, value in self.given().items()
        ]


def check_format(format: str, brief: bool) -> None:
    allowed = [one for one in get_args(Format) if not (brief and one == "html")]
    if format not in allowed:
        raise ValueError(f"format is one of {', '.join(allowed)}, not {format!r}")


def framed(page: str, height: int, *, scripts: bool = False) -> str:
    """A whole page for a notebook, whose own styles and scripts it must not meet."""
    sandbox = "allow-scripts allow-downloads" if scripts else ""
    return (
        f'<iframe sandbox="{sandbox}" allow="clipboard-write" style="width:100%;height:{height:d}px;border:0" '
        f'srcdoc="{html.escape(page)}"></iframe>'
    )


def require(module: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(f"{purpose} needs {error.name}: pip install {module.partition('.')[0]}") from error

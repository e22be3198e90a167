"""Capture of a block of code, in the running process."""

from __future__ import annotations

import ctypes
import functools
import os
import threading
from collections.abc import Callable, Mapping
from types import TracebackType
from typing import Literal

from kerf import _core
from kerf._report import Report
from kerf._tools import FOLDER, run_tool
from kerf._values import Filters, Path

LIBRARY = FOLDER / "libkerf_inject.so"
NVTX_VARIABLE = "NVTX_INJECTION64_PATH"

_one_block = threading.Lock()
_attached_with: dict[str, str | bool] = {}  # the options of the first block, which hold for the process


@functools.cache
def _entry_point() -> Callable[[bytes, bytes], bytes | None]:
    if not LIBRARY.exists():
        raise _core.Error("this build of Kerf cannot capture: that takes Linux, and a CUDA toolkit when Kerf is built")
    function = ctypes.CDLL(str(LIBRARY)).KerfBlock
    function.restype, function.argtypes = ctypes.c_char_p, [ctypes.c_char_p, ctypes.c_char_p]
    return function


def command(name: str, argument: bytes = b"") -> None:
    if message := _entry_point()(name.encode(), argument):
        raise _core.Error(message.decode(errors="replace"))


class Capture:
    """What `kerf.capture` gives. After its block, `report` is the report."""

    def __init__(self, path: Path, options: dict[str, str | bool], others: list[str]) -> None:
        self.path = os.path.abspath(path)
        self._options = options
        self._others = others
        self._sets_variable = False

    def __enter__(self) -> Capture:  # noqa: PYI034 (Self needs Python 3.11)
        if not _one_block.acquire(blocking=False):
            raise _core.Error("a capture is already running in this process, and blocks do not nest")
        try:
            self._begin()
        except BaseException:
            _one_block.release()
            raise
        return self

    def _begin(self) -> None:
        _entry_point()
        if "KERF_CAPTURE" in os.environ:
            raise _core.Error("kerf-capture is already recording this process. Run it without kerf-capture")
        defaults: dict[str, str | bool] = {"stacks": "auto", "graphs": "nodes", "operators": False}
        options = _attached_with or defaults | self._options
        if changed := [name for name, value in self._options.items() if options.get(name) != value]:
            raise _core.Error(f"the first capture of a process sets {' and '.join(changed)} for good. Restart it to change that")
        words = [f"--{name}" if value is True else f"--{name}={value}" for name, value in options.items() if value]
        settings = run_tool("kerf-capture", "--prepare-block", f"--output={self.path.replace('%', '%%')}", *words, *self._others)
        try:
            command("begin", settings)
        except _core.Error:
            os.remove(self.path)
            raise
        _attached_with.update(options)
        vars(self).pop("report", None)
        self._sets_variable = NVTX_VARIABLE not in os.environ
        os.environ.setdefault(NVTX_VARIABLE, str(LIBRARY))

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None) -> None:
        try:
            command("end")
        finally:
            if self._sets_variable:
                os.environ.pop(NVTX_VARIABLE, None)
            _one_block.release()

    @functools.cached_property
    def report(self) -> Report:
        return Report([self.path], Filters())


def capture(
    path: Path,
    *,
    force: bool = False,
    tags: Mapping[str, object] | None = None,
    stacks: Literal["auto", "python", "native", "none"] | None = None,
    graphs: Literal["nodes", "whole"] | None = None,
    operators: bool | None = None,
    cupti: Path | None = None,
) -> Capture:
    """Records this process's GPU work during a `with` block. Both ends of the block wait for the GPU.

    The keywords are kerf-capture's options. The last four are set by the first block of a process, for all of them.
    CUPTI stays attached afterwards, which slows launches somewhat.
    """
    given = {"stacks": stacks, "graphs": graphs, "operators": operators, "cupti": cupti and os.fspath(cupti)}
    others = [*(["--force"] if force else []), *(f"--tag={key}={value}" for key, value in (tags or {}).items())]
    return Capture(path, {name: value for name, value in given.items() if isinstance(value, (str, bool))}, others)

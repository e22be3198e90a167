"""The native tools inside the package, and their commands on PATH."""

from __future__ import annotations

import os
import pathlib
import signal
import subprocess
import sys

from kerf import _core

FOLDER = pathlib.Path(__file__).parent / "bin"


def find_tool(name: str) -> pathlib.Path:
    path = FOLDER / (name + (".exe" if os.name == "nt" else ""))
    if not path.exists():
        raise _core.Error(f"this build of Kerf has no {name}. Capture on a Linux machine, and copy the report here")
    return path


def run_tool(name: str, *arguments: str) -> bytes:
    """Gives its output, or raises its message."""
    done = subprocess.run([find_tool(name), *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode != 0:
        raise _core.Error(done.stderr.decode(errors="replace").strip().removeprefix(name + ": "))
    return done.stdout


def _become(name: str) -> None:
    try:
        command = [str(find_tool(name)), *sys.argv[1:]]
    except _core.Error as error:
        sys.exit(f"{name}: {error}")
    if sys.platform == "win32":
        sys.exit(subprocess.call(command))
    # Python ignores these, and a profiled program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command[0], command)


def capture() -> None:
    _become("kerf-capture")


def analyze() -> None:
    _become("kerf-analyze")


def diff() -> None:
    _become("kerf-diff")


def convert() -> None:
    _become("kerf-convert")


def view() -> None:
    _become("kerf-view")

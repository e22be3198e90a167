"""What the hardware tests share: building workloads, capturing them and reading the reports."""
import collections
import ctypes
import importlib.util
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path
from types import SimpleNamespace

HERE = Path(__file__).resolve().parent
WORKLOADS = HERE.parent.parent / "testdata" / "workloads"
folders = SimpleNamespace(build=None, work=None)  # set by run.py

needs_torch = unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
_locks = collections.defaultdict(threading.Lock)
_numbers = itertools.count()


def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def tool(name):
    return str(folders.build / "bin" / name)


def cupti_releases():
    """The libraries that `./dev cupti-test` has fetched, by version."""
    return {folder.name: str(library) for folder in sorted(folders.build.glob("cupti/*[0-9]"))
            for library in folder.rglob("libcupti.so.*")}


def program(name, *flags):
    """The path of a workload, or of a .cu file here, compiled on first use."""
    source = next(path for path in (WORKLOADS / f"{name}.cu", HERE / f"{name}.cu") if path.exists())
    binary = folders.work / "".join((name, *(flag for flag in flags if flag.startswith("-D"))))
    with _locks[binary]:
        if not binary.exists():
            nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
            subprocess.run([nvcc, "-O2", "-std=c++17", "-arch=native", "-lineinfo", f"-I{WORKLOADS}", *flags, source,
                            "-o", binary], check=True)
    return str(binary)


def python(*arguments):
    return [sys.executable, *map(str, arguments)]


def train_gpt(*arguments):
    return python(WORKLOADS / "train_gpt.py", *arguments)


def frameworks(*arguments):
    return python(WORKLOADS / "frameworks.py", *arguments)


def start(command):
    """In a process group of its own, so that finish() can end all of it."""
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                            errors="replace", start_new_session=True)


def finish(process, timeout=120):
    try:
        out, err = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise AssertionError(f"{process.args} hung: {process.communicate()}") from None
    return SimpleNamespace(status=process.returncode, out=out, err=err, ended_ns=time.monotonic_ns())


def run(command, timeout=120):
    return finish(start(command), timeout)


def new_path(label):
    """One that no earlier run has left in a kept folder."""
    paths = (folders.work / f"{label}-{number}.kerf" for number in _numbers)
    return str(next(path for path in paths if not path.exists()))


def read(path, *options):
    """The report as kerf-dump prints it, with attributes for keys."""
    text = subprocess.check_output([folders.build / "tests" / "bin" / "kerf-dump", *options, path])
    return json.loads(text, object_hook=lambda fields: SimpleNamespace(**fields))


def capture(command, *options, timeout=120):
    """The outcome of run(), with the report's `path` and the `report`."""
    path = new_path(Path(command[-1]).name[:20].replace("%", ""))
    outcome = run([tool("kerf-capture"), "-o", path, *options, "--", *command], timeout)
    outcome.path, outcome.report = path, read(path)
    return outcome


def analysis(outcome):
    return json.loads(subprocess.check_output([tool("kerf-analyze"), "--format", "json", outcome.path]))["reports"][0]


def named(events, name):
    return [event for event in events if event.name == name]


def count_by(events, field):
    return dict(collections.Counter(getattr(event, field) for event in events))


def launched_in(report, ranges):
    """The kernels whose launch call, on any thread, began inside one of the ranges."""
    inside = {call.correlation for call in report.calls
              if any(0 <= call.start_ns - span.start_ns <= span.duration_ns for span in ranges)}
    return [kernel for kernel in report.kernels if kernel.correlation in inside]

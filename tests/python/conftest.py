import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "testdata"
BUILD = Path(os.environ["KERF_BUILD"])


def tool(name, *arguments):
    return subprocess.check_output([BUILD / "bin" / name, *arguments], stderr=subprocess.DEVNULL).decode()


@pytest.fixture
def trace(tmp_path):
    """Writes a small torch.profiler trace, whose kernels have these names and microseconds."""

    def write(name, kernels):
        events, time = [], 0
        for kernel, duration in kernels:
            events.append({"ph": "X", "cat": "kernel", "name": kernel, "pid": 0, "tid": 7, "ts": time, "dur": duration,
                           "args": {"device": 0, "stream": 7}})
            time += duration + 1
        (tmp_path / name).write_text(json.dumps({"schemaVersion": 1, "traceEvents": events}))
        return tmp_path / name

    return write

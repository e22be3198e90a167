"""kerf.capture and kerf.compare on the fake GPU, each in a process of its own."""
import os
import subprocess
import sys
import textwrap

import pytest
from conftest import BUILD

FAKE = BUILD / "tests" / "fake"
pytestmark = pytest.mark.skipif(not FAKE.exists(), reason="this build cannot capture")
PRELUDE = """
import ctypes, os, kerf, pytest
cuda = ctypes.CDLL("libcuda.so.1")
name = ctypes.CDLL(None).strdup
name.restype = ctypes.c_void_p
def launch(count, duration_ns=1000, stream=0, kernel=name(b"tick")):
    for _ in range(count):
        cuda.fake_launch((ctypes.c_int64 * 4)(kernel, duration_ns), 1, ctypes.c_void_p(stream))
    cuda.fake_synchronize()
def launches(path):
    return len(kerf.open(path).table("kernel_events"))
"""


@pytest.fixture
def run(tmp_path):
    def run_script(body, *wrapper, **variables):
        (tmp_path / "job.py").write_text(PRELUDE + textwrap.dedent(body))
        environment = {**os.environ, "LD_LIBRARY_PATH": str(FAKE), **variables}
        done = subprocess.run([*wrapper, sys.executable, "-W", "error", tmp_path / "job.py"], cwd=tmp_path, env=environment,
                              capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done

    return run_script


@pytest.mark.parametrize("before", [0, 7])
def test_each_block_has_its_own_launches_and_lines(run, before):
    done = run(f"""
        launch({before})
        for count in (3, 50, 1):
            with kerf.capture(f"100%-{{count}}.kerf", tags={{"count": count}}) as block:
                launch(count)
            launch(11)
            report = block.report
            assert (launches(block.path), report.tags) == (count, {{"count": str(count)}})
            assert report.table("reports")[0].integrity == "complete"
            assert sum(row.name == "cudaLaunchKernel" for row in report.table("call_events")) == count
            assert report.table("lines")[0].file.endswith("job.py")
        assert "NVTX_INJECTION64_PATH" not in os.environ
    """)
    assert done.stderr == ""


def test_a_block_that_raises_is_written_and_nothing_is_overwritten(run):
    run("""
        with pytest.raises(KeyError), kerf.capture("a.kerf"):
            launch(2)
            raise KeyError
        with pytest.raises(kerf.Error, match="force"), kerf.capture("a.kerf"):
            launch(5)
        assert launches("a.kerf") == 2
        with kerf.capture("a.kerf", force=True):
            launch(4)
            with pytest.raises(kerf.Error, match="do not nest"), kerf.capture("b.kerf"):
                pass
        with pytest.raises(kerf.Error, match="sets graphs for good"), kerf.capture("b.kerf", graphs="whole"):
            pass
        assert (launches("a.kerf"), os.path.exists("b.kerf")) == (4, False)
    """)


def test_under_the_launcher_a_block_is_refused(run):
    run("""
        with pytest.raises(kerf.Error, match="already recording"), kerf.capture("a.kerf"):
            pass
    """, BUILD / "bin" / "kerf-capture")


def test_compare_judges_gpu_time_on_every_stream(run):
    run("""
        def compare(new):
            return kerf.compare(lambda: launch(2, 100_000), new, rounds=4, calls=4)
        same = compare(lambda: launch(2, 100_000))
        assert (same.verdict, [warning.code for warning in same.warnings]) == ("same", ["one-process"]), str(same)
        assert (same.kernels[0].base_launches, same.calls_per_round) == (8, 4)
        assert compare(lambda: launch(2, 105_000)).verdict == "slower"
        assert compare(lambda: (launch(2, 100_000), launch(1, 50_000, stream=1))).verdict == "slower"
        assert compare(lambda: launch(1, 100_000)).verdict == "faster"
        assert compare(lambda: None).verdict == "inconclusive"
    """)

"""Measures what Kerf and torch.profiler cost on a GPU, against the unprofiled program. Exits 1 for a missed target.

A host's speed drifts by more than a target's margin within seconds. So the runs of a Python job are separate processes
that start together and then take turns, a quarter of a second each, on the same cores. A figure is the median of the
runs' median steps. Beside it stands kerf-analyze's estimate of the unprofiled step, from the traced runs alone.
"""
import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "gpu"))
import harness

# kerf-capture's options. In "between windows", only the steps that no window touched count.
KERF = {"kerf": [], "no stacks": ["--stacks", "none"], "whole graphs": ["--graphs", "whole"],
        "between windows": ["--every", "1", "--duration", "0.1"]}
USUAL = ["plain", "kerf", "torch"]
# The script and its arguments, the ways to run it, and the GB of GPU memory that one run holds.
JOBS = {
    "gpt": (["train_gpt.py"], [*USUAL, "no stacks", "between windows"], 3.5),
    "decode-fixed": (["frameworks.py", "decode", "--fixed"], [*USUAL, "whole graphs"], 1.5),
    **{job: (["frameworks.py", job], USUAL, gigabytes) for job, gigabytes in
       {"decode": 1.5, "optimizer": 1.5, "loader": 2, "precision": 7, "layout": 9, "logging": 12, "compiled": 7}.items()},
    **{f"{job}-fixed": (["frameworks.py", job, "--fixed"], ["plain", "kerf"], gigabytes) for job, gigabytes in
       {"optimizer": 1.5, "loader": 2, "precision": 5, "layout": 9, "logging": 12}.items()},
    "jax": (["frameworks.py", "jax"], ["plain", "kerf"], 4),
}
LIMITS = {("gpt", "kerf"): 1.20, ("gpt", "between windows"): 1.08, ("decode-fixed", "whole graphs"): 1.15}
STACKS_LIMIT = 0.03  # of the unprofiled step
ESTIMATE_LIMIT = 0.10
NATIVE_STACKS_LIMIT_US = 1.5
MAKE_CONTEXT = "import ctypes as c; d = c.CDLL('libcuda.so.1'); d.cuInit(0); d.cuDevicePrimaryCtxRetain(c.byref(c.c_void_p()), 0)"


def under(way, command, label="overhead"):
    """The command as it is run in this way, and the path of its report, if any."""
    if way not in KERF:
        return command, None
    path = harness.new_path(f"{label}-{way}".replace(" ", "-"))
    return [harness.tool("kerf-capture"), "-o", path, *KERF[way], "--", *command], path


def clean_report(path):
    report = harness.read(path, "--totals")
    # Every window of a run may fall in the turns of the others.
    has_launches = getattr(report.launches, "measured", 0) or "partial-run" in report.diagnostics
    if set(report.diagnostics) - {"partial-run", "throttled"} or not has_launches:
        sys.exit(f"the capture was not clean: {report.diagnostics}, {report.launches}")
    return report


class Run:
    def __init__(self, job, way):
        script, *arguments = JOBS[job][0]
        command, self.path = under(way, harness.python(HERE / "take_turns.py", "torch" if way == "torch" else "plain",
                                                       harness.WORKLOADS / script, *arguments, "--steps", 100_000), job)
        self.job, self.way, self.steps, self.log = job, way, [], Path(harness.new_path("log"))
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True)

    def wait_for_steps(self):
        for line in self.process.stdout:
            if line.startswith("steps "):
                return json.loads(line.removeprefix("steps "))
        sys.exit(f"{self.way} failed: {self.log.read_text()[-2000:]}")

    def take_turn(self):
        print(file=self.process.stdin, flush=True)
        self.steps += self.wait_for_steps()

    def median_ms(self):
        self.process.wait()
        if self.path:
            clean_report(self.path)
        if self.way == "between windows":  # the report and time.perf_counter() are on one clock
            pauses = harness.read(self.path).unrecorded
            self.steps = [(start, end) for start, end in self.steps if any(
                pause.start_ns <= start * 1e9 and end * 1e9 <= pause.start_ns + pause.duration_ns for pause in pauses)]
        return statistics.median(end - start for start, end in self.steps) * 1e3


def estimate_ms(path):
    output = subprocess.check_output([harness.tool("kerf-analyze"), "--format", "json", path])
    return json.loads(output)["reports"][0]["steps"][0]["unprofiled_ns"] / 1e6


def run_together(batch, turns):
    """`batch` has a job and its ways for each run. Gives the job, the way and the median step of each process."""
    started = [Run(job, way) for job, ways in batch for way in ways]
    for run in started:
        run.wait_for_steps()
    for job in dict(batch):
        for turn in range(turns):
            for run in started[::-1] if turn % 2 else started:
                if run.job == job:
                    run.take_turn()
    for run in started:
        run.process.stdin.close()
    return [(run.job, run.way, run.median_ms()) for run in started] + [
        (run.job, "estimate", estimate_ms(run.path)) for run in started if run.way == "kerf"]


def judge(name, value, limit):
    print(f"{name}: {value:.3f}, at most {limit}: {'met' if value <= limit else 'MISSED'}", flush=True)
    return value <= limit


def compare(job, unit, results):
    """Prints each way against the plain one, and judges those that have a target."""
    figures = {way: sorted(value for its_way, value in results if its_way == way) for way, _ in results}
    ratios = {way: statistics.median(values) / statistics.median(figures["plain"]) for way, values in figures.items()}
    for way, values in figures.items():
        print(f"{job}, {way}: {statistics.median(values):.3f} {unit}, {ratios[way] - 1:+.1%}; {len(values)} runs from "
              f"{values[0]:.3f} to {values[-1]:.3f}", flush=True)
    met = [judge(f"{job}, {way}", ratio, LIMITS[job, way]) for way, ratio in ratios.items() if (job, way) in LIMITS]
    if "estimate" in ratios:
        met.append(judge(f"{job}, the estimate's error", abs(ratios["estimate"] - 1), ESTIMATE_LIMIT))
    if "no stacks" in ratios and job == "storm":
        added_us = statistics.median(figures["kerf"]) - statistics.median(figures["no stacks"])
        met.append(judge("us per native stack", added_us, NATIVE_STACKS_LIMIT_US))
    elif "no stacks" in ratios:
        met.append(judge(f"{job}, Python stacks", ratios["kerf"] - ratios["no stacks"], STACKS_LIMIT))
    return met


def measure_steps(jobs, args):
    """Start-up takes longer than the turns, so as many runs start together as the GPU's memory and the cores allow."""
    free_mib = harness.run(["nvidia-smi", "--query-gpu=memory.free", "--format=csv,noheader,nounits"]).out.split()[0]
    # The first capture measures what tracing costs, and must do so while the machine is quiet.
    harness.capture(harness.python("-c", MAKE_CONTEXT))
    batches, load = [], 1
    for job in jobs:
        ways = [way for way in JOBS[job][1] if way not in args.without]
        share = len(ways) * max(JOBS[job][2] * 1100 / int(free_mib), 0.5 / os.cpu_count())
        for _ in range(args.runs):
            if load + share > 1:
                batches.append([])
                load = 0
            batches[-1].append((job, ways))
            load += share
    results, met = [], []
    for batch in batches:
        results += run_together(batch, args.turns)
        for job in dict(batch):
            its = [(way, value) for its_job, way, value in results if its_job == job]
            if sum(way == "plain" for way, _ in its) == args.runs:
                met += compare(job, "ms", its)
    return met


def run_whole(way, command):
    """The outcome, with the seconds that it took and the report's path."""
    command, path = under(way, [*command, "--torch-trace", harness.folders.work / "torch.json"] if way == "torch" else command)
    start_ns = time.monotonic_ns()
    outcome = harness.run(command, timeout=300)
    if outcome.status != 0:
        sys.exit(f"{way} failed: {outcome.err}")
    outcome.seconds, outcome.path = (outcome.ended_ns - start_ns) / 1e9, path
    return outcome


def measure_storm(args):
    command = [harness.program("launch_storm")]
    return compare("storm", "us per launch", [(way, float(run_whole(way, command).out.split()[-1]) / 1e3)
                                              for _ in range(args.runs) for way in ("plain", "kerf", "no stacks")])


def measure_whole_job(args):
    """Start-up and writing included, one process at a time."""
    outcomes = [(way, run_whole(way, harness.train_gpt("--steps", 100))) for _ in range(args.runs) for way in USUAL]
    compare("whole job", "s", [(way, outcome.seconds) for way, outcome in outcomes])
    seconds = {way: statistics.median(one.seconds for its_way, one in outcomes if its_way == way) for way in USUAL}
    last = dict(outcomes)["kerf"]
    report = clean_report(last.path)
    added = (seconds["kerf"] - seconds["plain"]) / (seconds["torch"] - seconds["plain"])
    return [judge("added time over torch.profiler's", added, 0.2),
            judge("seconds after the program", (last.ended_ns - report.recordings[0].end_ns) / 1e9, 0.5),
            judge("bytes per launch", Path(last.path).stat().st_size / report.launches.measured, 8)]


def main():
    others = {"storm": measure_storm, "whole-job": measure_whole_job}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--turns", type=int, default=6, help="for each run of a Python job")
    parser.add_argument("--only", nargs="+", choices=[*JOBS, *others], default=[*JOBS, *others])
    parser.add_argument("--without", nargs="+", choices=["torch", *KERF], default=[], help="leave these ways out")
    parser.add_argument("--keep", type=Path, help="leave the reports in this folder")
    args = parser.parse_args()
    if not harness.has_gpu():
        print("skipped: this machine has no NVIDIA GPU")
        return 77
    # So that the runs fit side by side.
    os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", TORCHINDUCTOR_COMPILE_THREADS="1")
    with tempfile.TemporaryDirectory() as scratch:
        harness.folders.build, harness.folders.work = args.build.resolve(), (args.keep or Path(scratch)).resolve()
        harness.folders.work.mkdir(parents=True, exist_ok=True)
        met = measure_steps([job for job in args.only if job in JOBS], args)
        met += [one for job in args.only if job in others for one in others[job](args)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())

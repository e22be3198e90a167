"""Measures on train_gpt.py the time and host memory that counters add to a plain trace. Exits 1 for a missed target.

`replay` sets --replay none against --replay kernel under --set basic, and `live` measures --set live.
"""
import argparse
import csv
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "gpu"))
import harness
from test_counters import DURATION, SM_THROUGHPUT, over_20_us, shape, share_that_agrees, values

PEAK_MEMORY = """import resource, runpy, sys
sys.argv.pop(0)
runpy.run_path(sys.argv[0])
print("peak_mb", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)"""


def measure(steps, *options):
    python, *script = harness.train_gpt("--steps", steps)
    outcome = harness.capture([python, "-c", PEAK_MEMORY, *script], *options, timeout=300)
    if outcome.status != 0:
        sys.exit(outcome.err)
    words = outcome.out.split()
    outcome.figures = dict(zip(words[::2], map(float, words[1::2])))
    print(*options or ["trace"], outcome.figures, outcome.report.diagnostics, flush=True)
    return outcome


def measure_replay():
    plain, spread, replayed = measure(16), *(measure(16, "--set", "basic", "--replay", way) for way in ("none", "kernel"))

    def added(outcome, figure):
        return outcome.figures[figure] - plain.figures[figure]

    last_step = harness.named(spread.report.ranges, "step")[-1:]
    recurring = set(map(shape, harness.launched_in(spread.report, last_step)))
    complete = {shape(profile) for profile in spread.report.profiles if not profile.missing}
    counts = [harness.count_by(outcome.report.kernels, "name") for outcome in (plain, spread, replayed)]
    peaks = [value for outcome in (spread, replayed) for profile in outcome.report.profiles
             for metric, value in values(profile).items() if ".pct_of_peak" in metric]
    # A launch near 20 us may be over it in one report and under it in the other, so both choices are judged.
    slow_in_replay = {shape(p) for p in replayed.report.profiles if values(p).get(DURATION, 0) > 20_000}
    agreement, by_replay = (
        [share_that_agrees(launches, replayed.report, spread.report, metric) for metric in (DURATION, SM_THROUGHPUT)]
        for launches in (over_20_us(plain.report), [k for k in plain.report.kernels if shape(k) in slow_in_replay]))
    return {
        "the same loss and launches": added(spread, "loss") == added(replayed, "loss") == 0 and counts == counts[:1] * 3,
        f"complete values for {len(recurring & complete)} of a step's {len(recurring)} kernels": recurring <= complete,
        f"durations within 15% for {agreement[0]:.1%} of launches over 20 us in the plain trace": agreement[0] >= 0.9,
        f"SM throughput within 15% for {agreement[1]:.1%}": agreement[1] >= 0.9,
        f"of those over 20 us under replay, {by_replay[0]:.1%} and {by_replay[1]:.1%}": min(by_replay) >= 0.9,
        f"the highest percentage of peak is {max(peaks):.1f}": max(peaks) <= 100,
        f"none adds {added(spread, 'loop_s'):.2f} s, kernel {added(replayed, 'loop_s'):.2f} s":
            8 * added(spread, "loop_s") <= added(replayed, "loop_s"),
        f"none adds {added(spread, 'peak_mb'):.0f} MB": added(spread, "peak_mb") < 500,
    }


def table(outcome, name):
    command = [harness.tool("kerf-analyze"), "--table", name, "--format", "csv", outcome.path]
    return list(csv.DictReader(subprocess.check_output(command, text=True).splitlines()))


def measure_live():
    plain, live = measure(100), measure(100, "--set", "live")
    seconds, megabytes = (live.figures[figure] - plain.figures[figure] for figure in ("loop_s", "peak_mb"))
    plain_ns, live_ns = (sum(kernel.duration_ns for kernel in outcome.report.kernels) for outcome in (plain, live))
    covered = float(table(live, "roofs")[0]["sampled_share"])
    return {
        "the same loss": live.figures["loss"] == plain.figures["loss"],
        f"live adds {seconds:.2f} s": seconds <= 4,
        f"live adds {megabytes:.0f} MB": megabytes <= 300,
        f"live moves kernel time by {live_ns / plain_ns - 1:+.2%}": abs(live_ns / plain_ns - 1) < 0.02,
        f"live covers {covered:.1%} of a step's kernel time": covered >= 0.9,
    }


def main():
    parts = {"replay": measure_replay, "live": measure_live}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="holds bin/ and tests/bin/kerf-dump")
    parser.add_argument("--keep", type=Path, help="leave the reports in this folder")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        harness.folders.build, harness.folders.work = args.build.resolve(), (args.keep or Path(scratch)).resolve()
        harness.folders.work.mkdir(parents=True, exist_ok=True)
        # Whichever ran first would pay for reading PyTorch's and the profiler's libraries from the disk.
        harness.capture(harness.train_gpt("--steps", 1), "--set", "basic", "--launch-count", "1", timeout=300)
        targets = {text: met for part in args.only for text, met in parts[part]().items()}
    for text, met in targets.items():
        print("met   " if met else "MISSED", text)
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())

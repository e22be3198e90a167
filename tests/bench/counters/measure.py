"""Measures --replay none against --replay kernel on train_gpt.py with --set basic: the time and host memory that each
adds to a plain trace, and how well their values agree. Exits 1 for a missed target."""
import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "gpu"))
import harness
from test_counters import DURATION, SM_THROUGHPUT, over_20_us, shape, share_that_agrees, values

STEPS = 16
PEAK_MEMORY = """import resource, runpy, sys
sys.argv.pop(0)
runpy.run_path(sys.argv[0])
print("peak_mb", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)"""


def measure(*options):
    python, *script = harness.train_gpt("--steps", STEPS)
    outcome = harness.capture([python, "-c", PEAK_MEMORY, *script], *options, timeout=300)
    if outcome.status != 0:
        sys.exit(outcome.err)
    words = outcome.out.split()
    outcome.figures = dict(zip(words[::2], map(float, words[1::2])))
    print(*options or ["trace"], outcome.figures, outcome.report.diagnostics, flush=True)
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="holds bin/ and tests/bin/kerf-dump")
    parser.add_argument("--keep", type=Path, help="leave the reports in this folder")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        harness.folders.build, harness.folders.work = args.build.resolve(), (args.keep or Path(scratch)).resolve()
        harness.folders.work.mkdir(parents=True, exist_ok=True)
        # Whichever ran first would pay for reading PyTorch's and the profiler's libraries from the disk.
        harness.capture(harness.train_gpt("--steps", 1), "--set", "basic", "--launch-count", "1", timeout=300)
        plain, spread, replayed = measure(), *(measure("--set", "basic", "--replay", way) for way in ("none", "kernel"))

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
    targets = {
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
    for text, met in targets.items():
        print("met   " if met else "MISSED", text)
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())

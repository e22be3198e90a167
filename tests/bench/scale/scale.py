"""Times the offline tools on synthetic reports, and prints Markdown tables. Exits 1 when a target is missed."""

import argparse
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

MILLION = 1_000_000
MANY_NAMES = 100_000
# Ten times the input may take this many times as long, and still count as linear.
LINEAR = 15
# Seconds and MB.
TARGETS_AT_100_MILLION = {"kerf-analyze --summary": (5, 500), "kerf-analyze": (12, 1000), "kerf-diff": (25, 1500)}
# Its reading thread costs more than it saves on a file in the page cache.
ZSTD_TEST = ("-tq", "--no-asyncio")
# A process is charged the peak memory of the one that it was forked from, so a small one stands between.
SPAWN = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(status != 0)
"""
TO_FRAME = """
import sys, time, kerf, pandas, polars, pyarrow
start = time.perf_counter()
frame = getattr(kerf.open(sys.argv[1]).table("kernel_events"), "to_" + sys.argv[2])()
print(time.perf_counter() - start, len(frame))
"""


@dataclass
class Usage:
    wall: float
    cpu: float
    peak_mb: float


class Bench:
    def __init__(self, build: Path, folder: Path, runs: int, by_cpu: bool) -> None:
        self.build, self.folder, self.runs, self.by_cpu = build, folder, runs, by_cpu
        self.targets: list[tuple[str, str, str, bool]] = []

    def tool(self, name: str) -> str:
        paths = [self.build / "bin" / name, self.build / "tests" / "bin" / name]
        return next((str(path) for path in paths if path.exists()), name)

    def generate(self, name: str, events: int, *options: object) -> Path:
        path = self.folder / name
        command = [self.tool("kerf-synthetic"), "-o", path, "--events", events, *options]
        subprocess.run([str(word) for word in command], check=True)
        return path

    def pair(self, events: int, *options: object) -> tuple[Path, Path]:
        return (
            self.generate("base.kerf", events, *options),
            self.generate("new.kerf", events, "--seed", 2, "--kernel-scale", 1.1, *options),
        )

    def measure(self, tool: str, *arguments: object) -> Usage:
        """The quickest of the runs, and the highest peak. The file is in the page cache."""
        command = [self.tool(tool), *map(str, arguments)]
        usages = []
        for _ in range(self.runs):
            result = subprocess.run(
                [sys.executable, "-SIc", SPAWN, *command], capture_output=True, text=True, check=False
            )
            if result.returncode != 0:
                sys.exit(f"{' '.join(command)} failed: {result.stderr}")
            wall, cpu, peak = map(float, result.stdout.split())
            usages.append(Usage(wall, cpu, peak * (1 if sys.platform == "darwin" else 1024) / 1e6))
        return Usage(min(u.wall for u in usages), min(u.cpu for u in usages), max(u.peak_mb for u in usages))

    def seconds(self, usage: Usage) -> float:
        return usage.cpu if self.by_cpu else usage.wall

    def tasks(self, base: Path, new: Path) -> dict[str, Usage]:
        return {
            "zstd -t": self.measure("zstd", *ZSTD_TEST, base),
            "read, streamed": self.measure("kerf-read-only", base),
            "read, loaded": self.measure("kerf-read-only", "--load", base),
            "kerf-analyze --summary": self.measure("kerf-analyze", "--summary", base),
            "kerf-analyze": self.measure("kerf-analyze", base),
            "kerf-diff": self.measure("kerf-diff", base, new),
        }

    def table(self, title: str, events: int, usages: dict[str, Usage]) -> None:
        print(f"\n{title}\n")
        print("| Task | Wall s | CPU s | To `zstd -t` | Million events/s | Peak MB |")
        print("| --- | --: | --: | --: | --: | --: |")
        for task, usage in usages.items():
            seconds, files = self.seconds(usage), 2 if task == "kerf-diff" else 1
            print(
                f"| {task} | {usage.wall:.3f} | {usage.cpu:.3f} "
                f"| {seconds / files / self.seconds(usages['zstd -t']):.1f} "
                f"| {files * events / MILLION / seconds:.1f} | {usage.peak_mb:.0f} |",
                flush=True,
            )

    def expect(self, what: str, figure: float, unit: str, most: float | None = None, least: float = 0) -> None:
        target = f"at most {most}" if most is not None else f"at least {least}"
        met = figure >= least and (most is None or figure <= most)
        self.targets.append((what, f"{figure:.3g} {unit}", f"{target} {unit}", met))

    def expect_linear(self, what: str, small: dict[str, Usage], large: dict[str, Usage]) -> None:
        for task, usage in large.items():
            if task.startswith("kerf-"):
                self.expect(f"{task}, {what}", self.seconds(usage) / self.seconds(small[task]), "times", LINEAR)

    def events(self, sizes: list[int]) -> None:
        tiny = self.generate("tiny.kerf", 1000)
        empty_mb = self.measure("kerf-analyze", tiny).peak_mb
        earlier: dict[int, dict[str, Usage]] = {}
        for millions in sizes:
            events = millions * MILLION
            base, new = self.pair(events)
            usages = earlier[millions] = self.tasks(base, new)
            self.table(f"{millions} million events, {base.stat().st_size / 1e6:.1f} MB", events, usages)
            at = f"{millions} million"
            self.expect(f"reading {at}", millions / self.seconds(usages["read, streamed"]), "million/s", least=30)
            held = (usages["kerf-analyze"].peak_mb - empty_mb) / millions
            self.expect(f"kerf-analyze, {at}, beyond {empty_mb:.0f} MB for no events", held, "B/event", 32)
            if millions % 10 == 0 and millions // 10 in earlier:
                self.expect_linear(f"{at} to {millions // 10} million", earlier[millions // 10], usages)
            if millions == 100:
                for task, (most_s, most_mb) in TARGETS_AT_100_MILLION.items():
                    self.expect(f"{task}, {at}", self.seconds(usages[task]), "s", most_s)
                    self.expect(f"{task}, {at}", usages[task].peak_mb, "MB", most_mb)

    def with_names(self, option: str, what: str, names: int, millions: int) -> dict[str, Usage]:
        usages = self.tasks(*self.pair(millions * MILLION, option, names))
        self.table(f"{names:,} {what} in {millions} million events", millions * MILLION, usages)
        return usages

    def names(self) -> None:
        # Each chunk spells out the names that it uses, so more names also mean more bytes for each event. Names and
        # events therefore grow one at a time.
        sizes = ((MANY_NAMES // 10, 2), (MANY_NAMES, 2), (MANY_NAMES, 20))
        few, many, long = (self.with_names("--kernel-names", "kernel names", *size) for size in sizes)
        self.expect_linear("ten times the kernel names", few, many)
        self.expect_linear(f"{MANY_NAMES:,} kernel names, ten times the events", many, long)
        # A layer's range comes once in some 200 events, so it takes this many to use every label.
        few, many = (self.with_names("--range-names", "NVTX labels", *size) for size in sizes[::2])
        self.expect_linear("ten times the NVTX labels and events", few, many)

    def batch(self) -> None:
        events, usages = 30_000, []
        report = self.generate("one.kerf", events)
        for count in (100, 1000):
            folder = self.folder / f"batch-{count}"
            folder.mkdir()
            files = [shutil.copyfile(report, folder / f"run-{i:04}.kerf") for i in range(count)]
            usages.append(
                {
                    "zstd -t": self.measure("zstd", *ZSTD_TEST, *files),
                    "kerf-analyze": self.measure("kerf-analyze", folder),
                }
            )
            self.table(f"{count:,} reports of {events:,} events", count * events, usages[-1])
        self.expect_linear("1,000 reports to 100", *usages)

    def sql(self) -> None:
        database = self.folder / "events.sqlite"
        export = self.measure("kerf-convert", self.generate("one.kerf", MILLION), "--force", "-o", database)
        print(f"\nThe SQLite export of a million events takes {export.wall:.2f} s and {export.peak_mb:.0f} MB.")
        manual = (Path(__file__).parents[3] / "docs" / "other-tools.md").read_text()
        with closing(sqlite3.connect(database)) as connection:
            for number, query in enumerate(re.findall(r"```sql\n(.*?)```", manual, re.DOTALL), 1):
                start = time.perf_counter()
                connection.execute(query).fetchall()
                self.expect(f"the manual's SQL query {number}, 1 million", time.perf_counter() - start, "s", 2)

    def frames(self) -> None:
        def convert(report: Path, library: str) -> tuple[float, int]:
            command = [sys.executable, "-Bc", TO_FRAME, str(report), library]
            output = subprocess.check_output(command, env={**os.environ, "PYTHONPATH": str(self.build / "python")})
            return float(output.split()[0]), int(output.split()[1])

        _, per_million = convert(self.generate("one.kerf", MILLION), "polars")
        events = round(10.01 * MILLION / per_million * MILLION)
        report = self.generate("one.kerf", events)
        for library in ("pandas", "polars"):
            seconds, rows = min(convert(report, library) for _ in range(self.runs))
            self.expect(f"{rows:,} kernels of {events:,} events, from the file to {library}", seconds, "s", 2)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", choices=["events", "names", "batch", "sql", "frames"], help="run one part")
    parser.add_argument("--millions", type=int, nargs="+", default=[1, 10, 100], help="the sizes, in events")
    parser.add_argument("--runs", type=int, default=2, help="of each task; the quickest counts")
    parser.add_argument("--cpu-time", action="store_true", help="judge by CPU time, on a machine that is busy")
    options = parser.parse_args()
    print(f"Synthetic reports, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start.")
    with tempfile.TemporaryDirectory(dir=options.build) as folder:
        bench = Bench(options.build, Path(folder), options.runs, options.cpu_time)
        for name, part in (
            ("events", lambda: bench.events(options.millions)),
            ("names", bench.names),
            ("batch", bench.batch),
            ("sql", bench.sql),
            ("frames", bench.frames),
        ):
            if options.only in (None, name):
                part()
    print(f"\nTargets, by {'CPU' if options.cpu_time else 'wall'} time\n")
    print("| What | Measured | Target | |\n| --- | --: | --- | --- |")
    for what, figure, target, met in bench.targets:
        print(f"| {what} | {figure} | {target} | {'met' if met else 'MISSED'} |")
    return int(not all(met for *_, met in bench.targets))


if __name__ == "__main__":
    sys.exit(main())

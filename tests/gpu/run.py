"""Runs the hardware suite: every test_*.py here. Exits 77 where there is no GPU.

Tests run side by side, and then, one at a time, those of classes that set `alone`, because they measure time.
"""
import argparse
import os
import sys
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness


def flatten(suite):
    return [test for item in suite for test in (flatten(item) if isinstance(item, unittest.TestSuite) else [item])]


def run_one(test):
    result, start = unittest.TestResult(), time.monotonic()
    test.run(result)
    verdict = "FAILED" if not result.wasSuccessful() else f"skipped ({result.skipped[0][1]})" if result.skipped else "ok"
    details = "".join(f"{part.id()}\n{trace}" for part, trace in result.errors + result.failures)
    print(f"{test.id()}: {verdict} in {time.monotonic() - start:.1f} s\n{details}", end="", flush=True)
    return result.wasSuccessful()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="holds bin/, tests/bin/kerf-dump and maybe cupti/")
    parser.add_argument("--keep", type=Path, help="leave the programs and reports in this folder")
    parser.add_argument("--skip", action="append", default=[], help="leave out the tests whose names contain this")
    parser.add_argument("names", nargs="*", help="run only the tests whose names contain one of these")
    args = parser.parse_args()
    harness.folders.build = args.build.resolve()
    tests = [test for test in flatten(unittest.defaultTestLoader.discover(str(harness.HERE)))
             if any(name in test.id() for name in args.names or [""]) and not any(s in test.id() for s in args.skip)]
    if not tests:
        parser.error("no test has such a name")
    if not harness.has_gpu():
        print(f"skipped {len(tests)} tests: this machine has no NVIDIA GPU")
        return 77
    if not harness.cupti_releases():
        print("only the toolkit's CUPTI is tested: ./dev cupti-test fetches the other releases")
    with tempfile.TemporaryDirectory() as scratch:
        harness.folders.work = (args.keep or Path(scratch)).resolve()
        harness.folders.work.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            passed = list(pool.map(run_one, [test for test in tests if not getattr(test, "alone", False)]))
        passed += [run_one(test) for test in tests if getattr(test, "alone", False)]
    print(f"{passed.count(False)} of {len(passed)} tests failed")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

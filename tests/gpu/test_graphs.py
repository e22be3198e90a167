"""Counters where today's kernels run: sampled as the program runs, inside graphs, and under an autotuner."""
import functools
import json
import re
import unittest

from harness import WORKLOADS, analysis, capture, frameworks, named, needs_torch, program, python, run, tool, train_gpt

FAULTS = {("scale_matrix", "uncoalesced-access"), ("transpose", "bank-conflicts"), ("classify", "divergence"),
          ("polynomial", "double-precision"), ("window_sum", "local-memory"), ("count_above", "atomic-contention"),
          ("accumulate", "small-grid"), ("smooth", "low-occupancy")}
WEIGHT_BYTES = 4096 * 4096 * 2


def warnings(report):
    return {(finding["kernel"], finding["rule"]) for finding in report["findings"] if finding["kernel"] and finding["severity"] == "warning"}


def kernel(report, name):
    return next(row for row in report["kernels"] if row["name"] == name)


def matrix_product(report):
    return next(row for row in report["kernels"] if row["category"] == "matrix product")


def checksum(outcome):
    return re.search(r"checksum \w+", outcome.out)[0]


class Graphs(unittest.TestCase):
    alone = True

    def test_live_counters_match_arithmetic(self):
        report = analysis(capture([program("graphed"), "40"], "--set", "live"))
        self.assertAlmostEqual(kernel(report, "triad")["live"]["dram_read_bytes"] / 2**27, 1, delta=0.03)
        self.assertIn(("classify", "divergence"), warnings(report))
        self.assertLessEqual(warnings(report), FAULTS)

    def test_live_counters_cover_a_kernel_that_outlasts_a_fine_burst(self):
        report = analysis(capture([program("features"), "sweep", "2"], "--set", "live"))
        self.assertGreater(kernel(report, "sweep<32>")["mean_ns"], 10e6)
        for passes in (1, 32):
            self.assertAlmostEqual(kernel(report, f"sweep<{passes}>")["live"]["dram_read_bytes"] / 2**30 / passes, 1, delta=0.03)

    def test_bursts_go_on_after_the_process_was_held_up(self):
        script = '"$0" sweep 6 & p=$!; while kill -STOP $p; do sleep 0.02; kill -CONT $p; sleep 0.01; done 2>/dev/null & wait $p'
        outcome = capture(["bash", "-c", script, program("features")], "--set", "live")
        self.assertEqual((outcome.status, set(outcome.report.diagnostics) - {"throttled"}), (0, set()), outcome.err)
        last_ns, _ = named(outcome.report.series, "live.interval")[0].samples[-1]
        self.assertLess(outcome.report.kernels[-1].start_ns - last_ns, 3e9)

    def test_replay_finds_every_fault_and_changes_no_result(self):
        command = [program("graphed"), "40"]
        outcome = capture(command, "--set", "full")
        self.assertEqual(checksum(outcome), checksum(run(command)), outcome.err)
        self.assertEqual(warnings(analysis(outcome)), FAULTS)
        self.assertEqual(len(outcome.report.kernels), 11 * 40)

    @needs_torch
    def test_a_decode_product_streams_its_weight(self):
        product = matrix_product(analysis(capture(frameworks("decode", "--fixed"), "--set", "live")))
        self.assertAlmostEqual(product["live"]["dram_read_bytes"] / WEIGHT_BYTES, 1, delta=0.1)
        self.assertEqual(product["bound"], "memory")

    @needs_torch
    def test_bursts_go_on_through_a_training_job(self):
        outcome = capture(train_gpt("--steps", 100), "--set", "live")
        self.assertEqual(outcome.report.diagnostics, [], outcome.err)
        self.assertGreater(len(named(outcome.report.series, "live.interval")[0].samples), 5 * 2000)

    @needs_torch
    def test_replay_does_not_say_otherwise(self):
        product = matrix_product(analysis(capture(frameworks("decode", "--fixed"), "--set", "full", "--kernel", "nvjet|gemm")))
        self.assertAlmostEqual((product["metrics"]["dram__bytes_read.sum"] or WEIGHT_BYTES) / WEIGHT_BYTES, 1, delta=0.1)
        self.assertIn(product["bound"], ("memory", None))


@functools.cache
def twins(*options):
    command = python(WORKLOADS / "autotune.py", "twins")
    return capture(command, *options, timeout=300) if options else run(command)


@needs_torch
class Autotuner(unittest.TestCase):
    alone = True

    def test_the_winner_has_its_own_counters(self):
        report = analysis(twins("--set", "full", "--kernel", "^(rows|mm)$"))
        rows = [row for row in report["kernels"] if row["full_names"] == ["rows"]]
        loads = [next(access for access in row["counters"]["first_level"] if access["id"] == "global_load") for row in rows]
        self.assertEqual([(row["variant"], round(load["sectors"] / load["requests"])) for row, load in zip(rows, loads)], [(1, 4), (2, 32)])
        self.assertNotIn("rows", dict(warnings(report)))

    def test_a_better_variant_is_faster_although_tuning_takes_longer(self):
        slow, fast = (capture(python(WORKLOADS / "autotune.py", mode)).path for mode in ("slow", "fast"))
        self.assertEqual(json.loads(run([tool("kerf-diff"), "--format", "json", slow, fast]).out)["verdict"], "faster")

    def test_it_picks_what_it_would_without_kerf(self):
        def picks(outcome):
            return [line[:60] for line in outcome.out.splitlines() if line.startswith("*")]

        self.assertEqual(len(picks(twins())), 2)
        for options in (("--set", "live"), ("--set", "full", "--kernel", "^(rows|mm)$"), ("--set", "basic", "--replay", "none")):
            self.assertEqual(picks(twins(*options)), picks(twins()), options)


class Stages(unittest.TestCase):
    alone = True

    def test_each_stage_of_a_matrix_product_leads_to_the_next(self):
        report = analysis(capture([program("gemm", "-lcublas")], "--set", "full", "--kernel", "^gemm_"))
        for name, words in (("naive", "neighbouring addresses"), ("coalesced", "shared memory"), ("smem", "registers")):
            self.assertIn(words, next(finding for finding in report["findings"] if finding["kernel"] == f"gemm_{name}")["remedy"])

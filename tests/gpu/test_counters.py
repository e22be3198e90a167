"""Counters checked against what follows from the workloads' source, and replay against programs that it could harm."""
import functools
import math
import re
import statistics
import unittest

from harness import WORKLOADS, capture, count_by, named, needs_torch, program, python, run
from test_jobs import MODES

DURATION = "gpu__time_duration.sum"
SM_THROUGHPUT = "sm__throughput.avg.pct_of_peak_sustained_elapsed"
GLOBAL_LOADS = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"
LOAD_SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"
SHARED_WAVEFRONTS = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"
LOCAL_SECTORS = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum"
THREADS = "smsp__thread_inst_executed_per_inst_executed.ratio"
EXACTLY, ABOUT = 0.01, 0.1

# Kernel, metric, the value before and after the fixes, and the tolerance.
COUNTS = [
    ("scale_matrix", GLOBAL_LOADS, 524_288, 524_288, EXACTLY),
    ("scale_matrix", LOAD_SECTORS, 16_777_216, 2_097_152, EXACTLY),
    ("transpose", "smsp__inst_executed_op_shared_ld.sum", 524_288, 524_288, EXACTLY),
    ("transpose", SHARED_WAVEFRONTS, 32 * 524_288, 524_288, ABOUT),
    ("classify", THREADS, 8.5, 32, ABOUT),
    ("window_sum", LOCAL_SECTORS, 8_388_608, 0, ABOUT),
    ("triad", LOAD_SECTORS, 4_194_304, 4_194_304, EXACTLY),
    ("triad", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", 2_097_152, 2_097_152, EXACTLY),
    ("mix", "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum", 8_589_934_592, 8_589_934_592, EXACTLY),
    ("resample", GLOBAL_LOADS, 0, 0, EXACTLY),
    ("resample", "l1tex__t_sectors_pipe_tex_mem_texture.sum", 12_600_000, 12_600_000, ABOUT),
]


@functools.cache
def kernels(replay, *flags):
    return capture([program("kernels", *flags), "40"], "--set", "full", "--replay", replay)


def values(profile):
    return vars(profile.values)


def in_launch_order(report):
    return sorted(report.profiles, key=lambda profile: profile.correlation)


def shape(launch):
    return launch.name, tuple(launch.grid), tuple(launch.block), launch.dynamic_shared_bytes


def share_that_agrees(launches, reference, other, metric):
    """Of the launches: the share for which the two reports' values are within 15% of each other."""
    wanted, got = ({shape(p): values(p).get(metric, math.nan) for p in report.profiles} for report in (reference, other))
    return statistics.mean(abs(got[key] - wanted[key]) <= 0.15 * wanted[key] for key in map(shape, launches))


def over_20_us(report):
    return [kernel for kernel in report.kernels if kernel.timing == "measured" and kernel.duration_ns > 20_000]


def total(instructions, prefix):
    return sum(count for one in instructions for name, count in vars(one.counts).items() if name.startswith(prefix))


def worst_line(profile):
    """The text of the line with the most excess sectors."""
    def excess(text):
        on_line = [instruction for instruction in profile.instructions if instruction.text == text]
        return total(on_line, "smsp__sass_sectors_mem_global") - 2 * total(on_line, "smsp__sass_sectors_mem_global_ideal")
    return max(count_by(profile.instructions, "text"), key=excess)


class Counters(unittest.TestCase):
    alone = True  # a GPU's counters serve one process

    def assert_plausible(self, report):
        for profile in report.profiles:
            for metric, value in values(profile).items():
                self.assertLessEqual(value if ".pct_of_peak" in metric else 0, 100, (profile.name, metric))

    def assert_counts(self, replay):
        for fixed, flags in enumerate([(), ("-DFIXED",)]):
            outcome = kernels(replay, *flags)
            self.assertEqual((outcome.status, outcome.out), (0, run([program("kernels", *flags), "40"]).out))
            self.assertEqual(list(count_by(outcome.report.kernels, "name").values()), [40] * 11)
            self.assertEqual([profile.missing for profile in outcome.report.profiles], [[]] * 11)
            self.assert_plausible(outcome.report)
            for kernel, metric, *wanted, tolerance in COUNTS:
                (profile,) = named(outcome.report.profiles, kernel)
                self.assertAlmostEqual(values(profile)[metric], wanted[fixed], delta=tolerance * wanted[fixed],
                                       msg=(kernel, metric))
            (count,) = named(outcome.report.profiles, "count_above")
            atomics = [one for one in count.instructions if re.search(r"\b(RED|ATOMG|REDG)\b", one.sass)]
            self.assertEqual(total(atomics, "smsp__sass_thread_inst_executed_pred_on"), (1_048_576, 16_384)[fixed])
            for profile in outcome.report.profiles:
                self.assertGreater(total(profile.instructions, "smsp__pcsamp"), 0, profile.name)
                self.assertEqual(set(count_by(profile.instructions, "offset").values()), {1}, profile.name)
        (scale,) = named(kernels(replay).report.profiles, "scale_matrix")
        self.assertIn("FAULT", worst_line(scale))

    def test_counts_under_kernel_replay(self):
        self.assert_counts("kernel")

    def test_counts_without_replay(self):
        self.assert_counts("none")
        replayed, spread = kernels("kernel").report, kernels("none").report
        for metric in (DURATION, SM_THROUGHPUT):
            share = share_that_agrees(over_20_us(replayed), replayed, spread, metric)
            print(f"{metric} agrees for {share:.1%} of launches")
            self.assertGreaterEqual(share, 0.9)

    def test_replay_counts_every_pass_on_the_same_caches(self):
        # The kernel is one chain of loads that fit in L2, so a pass on cold caches would take 15% longer.
        active, elapsed, blocks = "sm__cycles_active.max", "sm__cycles_elapsed.max", "sm__ctas_launched.sum"
        report = capture([program("features"), "chase"], "--set", "basic", "--metrics", f"{elapsed},{blocks}").report
        (profile,) = report.profiles
        self.assertEqual(values(profile)[blocks], 1)
        self.assertAlmostEqual(values(profile)[active] / values(profile)[elapsed], 1, delta=0.05)
        self.assertAlmostEqual(values(profile)[DURATION] / report.kernels[-1].duration_ns, 1, delta=0.05)

    def test_a_run_for_each_pass(self):
        report = capture([program("kernels")], "--metrics", f"{LOAD_SECTORS},{SM_THROUGHPUT}", "--section", "source",
                         "--replay", "application", "--kernel", "^(scale|triad)").report
        self.assertEqual([(p.name, values(p)[LOAD_SECTORS], p.missing) for p in in_launch_order(report)],
                         [("scale_matrix", 16_777_216, []), ("triad", 4_194_304, [])])
        self.assertIn("FAULT", worst_line(in_launch_order(report)[0]))

    def test_too_few_launches_give_no_value_and_the_reason(self):
        report = capture([program("kernels"), "3"], "--set", "basic", "--replay", "none").report
        self.assertEqual(len(report.profiles), 11)
        for profile in report.profiles:
            self.assertNotIn(SM_THROUGHPUT, values(profile))
            self.assertIn("run more iterations", profile.missing[0])

    def test_choosing_launches(self):
        report = capture([program("kernels"), "3"], "--metrics", DURATION, "--nvtx-range", "math", "--launch-skip", "2",
                         "--launch-count", "3").report
        self.assertEqual([profile.name for profile in report.profiles], ["window_sum", "classify", "polynomial"])
        self.assertEqual(count_by(report.kernels, "timing")["disturbed"], 3)

    def test_replay_harms_nothing(self):
        for mode in ("host-flag", "packed-flag", "two-streams", "other-memory", "other-threads", "late-loader",
                     "graph-and-reset"):
            for replay in ("auto", "none"):
                with self.subTest(mode=mode, replay=replay):
                    outcome = capture([program("replay_traps"), mode], "--set", "basic", "--replay", replay,
                                      "--wait-limit", "0.2", timeout=30)
                    self.assertEqual((outcome.status, outcome.out), (0, "ok\n"), outcome.err)
                    self.assertTrue(any(SM_THROUGHPUT in values(p) for p in named(outcome.report.profiles, "bump")))
                    self.assertTrue(all(profile.missing for profile in named(outcome.report.profiles, "await")))

    def test_awkward_programs_keep_their_trace_and_status(self):
        for mode, replay in [("threads", "auto"), ("launch-apis", "auto"), ("children", "auto"), ("quick-exit", "auto"),
                             ("fork-after-init", "auto"), ("threads", "none"), ("device-fault", "none"), ("abort", "none")]:
            with self.subTest(mode=mode, replay=replay):
                outcome = capture([program("awkward"), mode], "--set", "basic", "--replay", replay, timeout=20)
                report = outcome.report
                self.assertEqual((outcome.status, report.integrity, len(named(report.kernels, "tick"))),
                                 (*MODES[mode], 1000), outcome.err)
                self.assertTrue(any(DURATION in values(profile) for profile in report.profiles), outcome.err)
                self.assertEqual("counters-unavailable" in report.diagnostics, "holds the GPU's counters" in outcome.err)

    def test_no_source_keeps_lines_and_counts_only(self):
        (profile,) = capture([program("kernels")], "--section", "source", "--no-source", "--kernel", "triad").report.profiles
        self.assertEqual({(one.sass, one.text) for one in profile.instructions}, {("", "")})
        self.assertGreater(total(profile.instructions, "smsp__sass_inst_executed"), 0)

    def test_utilization_follows_the_kernels(self):
        report = capture([program("kernels"), "400"], "--utilization").report
        first, last = report.kernels[0].start_ns, report.kernels[-1].start_ns
        busy = [value for series in named(report.series, "utilization.sm") for time, value in series.samples
                if first < time < last]
        self.assertGreater(sum(busy) / len(busy), 50)
        self.assertLessEqual({"clock.sm", "utilization.dram", "utilization.tensor"}, set(count_by(report.series, "name")))

    @needs_torch
    def test_triton_and_nvrtc_have_lines(self):
        outcome = capture(python(WORKLOADS / "compiled_at_run_time.py"), "--section", "source", "--kernel", "_gather")
        self.assertEqual(outcome.out, "ok\n", outcome.err)
        triton, with_lines, bare = in_launch_order(outcome.report)
        self.assertIn("FAULT", worst_line(triton))
        self.assertIn("FAULT", worst_line(with_lines))
        self.assertIn("-lineinfo", bare.source_note)

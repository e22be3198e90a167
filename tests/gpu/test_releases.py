"""The same traces with the toolkit's CUPTI and with each release that `./dev cupti-test` has fetched."""
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from harness import capture, count_by, cupti_releases, named, program


class WithRelease:
    version, options = "", ()

    def capture(self, command, *options, status=0):
        outcome = capture(command, *self.options, *options, timeout=90)
        self.assertEqual(outcome.status, status, outcome.err)
        self.assertIn(self.version.rpartition(".")[0], outcome.report.recordings[1].cupti)
        return outcome.report

    def test_threads(self):
        report = self.capture([program("awkward"), "threads"])
        self.assertEqual((count_by(report.kernels, "timing"), report.diagnostics), ({"measured": 1000}, []))
        self.assertEqual(list(count_by(report.kernels, "stream").values()), [125] * 8)
        self.assertEqual(count_by(report.syncs, "stream"), dict.fromkeys(count_by(report.kernels, "stream"), 1))

    def test_a_late_start_has_its_calls_and_no_others(self):
        report = self.capture([program("awkward"), "profiler-api"], "--profiler-api")
        self.assertEqual((len(report.kernels), len(named(report.calls, "cudaLaunchKernel"))), (100, 100))

    def test_hang(self):
        report = self.capture([program("awkward"), "hang"], status=137)
        self.assertEqual(count_by(named(report.kernels, "tick"), "timing"), {"measured": 1000})
        self.assertEqual(count_by(named(report.kernels, "spin"), "timing"), {"unfinished": 1})

    def test_every_kind_of_event_is_as_with_the_toolkits(self):
        def facts(report):
            leave_out = {"start_ns", "duration_ns", "correlation", "thread", "stream"}
            return [[{key: value for key, value in vars(event).items() if key not in leave_out} for event in table]
                    for table in (report.kernels, report.copies, report.memsets, report.ranges, report.syncs)]

        command = [program("features"), "everything"]
        self.assertEqual(facts(self.capture(command)), facts(capture(command).report))

    def test_waits_name_their_streams_and_event_records(self):
        report = self.capture([program("waits", "-lcuda"), "streams"])
        producer = named(report.kernels, "produce")[0].stream
        consumer, _, _, own = (kernel.stream for kernel in named(report.kernels, "consume"))
        each_round = [("stream_waits_for_event", consumer, producer), ("event", None, producer), ("stream", consumer, None)]
        self.assertEqual([(wait.kind, wait.stream, wait.event_stream) for wait in report.syncs],
                         [*each_round * 3, ("stream", own, None), ("context", None, None)])
        self.assertEqual([wait.correlation - wait.event_record_offset for wait in report.syncs if wait.event_stream],
                         [call.correlation for call in named(report.calls, "cudaEventRecord") for _ in range(2)])
        for wait, kernel in zip(report.syncs[1::3], named(report.kernels, "produce")):
            self.assertGreater(wait.start_ns + wait.duration_ns, kernel.start_ns + kernel.duration_ns - 100_000)


class Toolkit(WithRelease, unittest.TestCase):
    test_every_kind_of_event_is_as_with_the_toolkits = None


for release, library in cupti_releases().items():
    title = "Cupti_" + release.replace(".", "_")
    globals()[title] = type(title, (WithRelease, unittest.TestCase), {"version": release, "options": ("--cupti", library)})


class Windows(unittest.TestCase):
    alone = True  # but the releases run side by side

    def capture_with_each(self, *options, mode="paced-graph"):
        choices = {"toolkit": (), **{version: ("--cupti", path) for version, path in cupti_releases().items()}}
        command = [program("features"), mode]
        with ThreadPoolExecutor(len(choices)) as pool:
            return dict(zip(choices, pool.map(lambda cupti: capture(command, *cupti, *options, timeout=30),
                                              choices.values())))

    def check(self, graphs, name, per_launch):
        for version, outcome in self.capture_with_each("--every", "0.6", "--duration", "0.3", "--graphs", graphs).items():
            with self.subTest(version):
                report = outcome.report
                self.assertEqual((outcome.status, report.diagnostics), (0, ["partial-run"]), outcome.err)
                self.assertEqual(list(count_by(report.kernels, "timing")), ["measured"])
                self.assertGreaterEqual(len(report.unrecorded), 4)
                launches = named(report.calls, "cudaGraphLaunch")
                inside = [call.correlation for call in launches if not any(
                    call.start_ns <= span.start_ns + span.duration_ns and span.start_ns <= call.start_ns + call.duration_ns
                    for span in report.unrecorded) and call.start_ns < report.unrecorded[-1].start_ns]
                replayed = count_by([kernel for kernel in report.kernels if kernel.name.startswith(name)], "correlation")
                self.assertGreater(len(inside), len(report.unrecorded), version)
                self.assertEqual([replayed.get(correlation) for correlation in inside], [per_launch] * len(inside))
                # A launch that spans the edge of a window may have its work without its call.
                self.assertLessEqual(len(set(replayed) - {call.correlation for call in launches}), len(report.unrecorded))

    def test_nodes(self):
        self.check("nodes", "tock", 2)

    def test_whole_graphs(self):
        self.check("whole", "CUDA graph", 1)

    def test_switching_often_harms_nothing(self):
        for graphs in ("nodes", "whole"):
            outcomes = self.capture_with_each("--every", "0.02", "--duration", "0.01", "--graphs", graphs)
            self.assertEqual({version: one.status for version, one in outcomes.items() if one.status != 0}, {}, graphs)

    def test_a_busy_program_has_each_windows_kernels_with_their_calls(self):
        for options in (("--every", "0.4", "--duration", "0.2"), ("--delay", "2"),
                        ("--delay", "0.1", "--every", "0.04", "--duration", "0.02")):
            for version, outcome in self.capture_with_each(*options, mode="both-ways").items():
                with self.subTest(version=version, options=options):
                    report = outcome.report
                    self.assertEqual((outcome.status, report.diagnostics), (0, ["partial-run"]), outcome.err)
                    calls = {call.correlation: call for call in report.calls}
                    pairs = Counter((kernel.name, getattr(calls.get(kernel.correlation), "name", None))
                                    for kernel in report.kernels)
                    right = pairs["tick", "cudaLaunchKernel"] + pairs["tock", "cuLaunchKernel"]
                    self.assertGreater(right, 0.9 * sum("Launch" in call.name for call in report.calls), pairs)
                    self.assertLessEqual(len(report.kernels) - right, 2 * len(report.unrecorded), pairs)
                    self.assertLess(max(call.duration_ns for call in report.calls), 3e9)
                    # The getter takes a correlation only where CUPTI follows every call.
                    steps = Counter(b.correlation - a.correlation for a, b in zip(report.kernels[-200:], report.kernels[-199:]))
                    self.assertTrue(steps[1] > 150 or version < "12.6", steps)

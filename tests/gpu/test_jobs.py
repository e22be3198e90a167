"""Programs that end badly, fork, run as ranks, or are recorded in part."""
import json
import os
import shlex
import shutil
import signal
import time
import unittest
from pathlib import Path

from harness import capture, count_by, finish, named, needs_torch, new_path, program, python, read, run, start, tool

# The exit status of each mode of awkward.cu, and the report's integrity.
MODES = {
    "graph": (0, "complete"), "threads": (0, "complete"), "launch-apis": (0, "complete"), "children": (0, "complete"),
    "fork-after-init": (0, "complete"), "reset": (0, "complete"), "profiler-api": (0, "complete"),
    "no-sync": (0, "complete"), "open-range": (0, "complete"), "device-fault": (3, "complete"),
    "quick-exit": (0, "complete"), "abort": (134, "complete"), "killed": (137, "truncated"), "hang": (137, "truncated"),
}


class Awkward(unittest.TestCase):
    def check(self, mode):
        outcome = capture([program("awkward"), mode], timeout=60)
        report = outcome.report
        ticks = named(report.kernels, "tick")
        self.assertEqual((outcome.status, report.integrity, len(ticks)), (*MODES[mode], 1000), outcome.err)
        if mode == "device-fault":
            self.assertEqual(report.diagnostics, ["device-fault"])
            self.assertEqual([kernel.timing for kernel in named(report.kernels, "fault")], ["untimed"])
        elif mode != "no-sync":
            self.assertEqual(count_by(ticks, "timing"), {"measured": 1000})
        if mode == "hang":
            self.assertEqual([kernel.timing for kernel in named(report.kernels, "spin")], ["unfinished"])
        if mode == "open-range":
            self.assertEqual([span.unclosed for span in report.ranges], [True])
        if mode == "launch-apis":
            self.assertEqual(count_by(ticks, "cooperative"), {True: 500, False: 500})
        if mode == "children":
            self.assertEqual(list(count_by(ticks, "recording").values()), [250] * 4)
        calls = {(call.recording, call.correlation) for call in report.calls}
        self.assertEqual([tick for tick in ticks if (tick.recording, tick.correlation) not in calls], [])


for each in MODES:
    setattr(Awkward, f"test_{each.replace('-', '_')}", lambda self, mode=each: self.check(mode))


def start_paced(count, *options):
    path = new_path("paced")
    process = start([tool("kerf-capture"), "-o", path, *options, program("features"), "paced", str(count)])
    process.stdout.readline()
    return process, path


class Endings(unittest.TestCase):
    def test_a_long_kernel_keeps_its_time_and_nothing_comes_twice(self):
        report = capture([program("features"), "long-kernel"]).report
        self.assertEqual(count_by(report.kernels, "name"), {"tick": 100, "wait_ns": 1, "tock": 100})
        self.assertEqual(count_by(report.kernels, "timing"), {"measured": 201})
        self.assertGreater(named(report.kernels, "wait_ns")[0].duration_ns, 2.49e9)
        self.assertEqual(len(named(report.calls, "cudaLaunchKernel")), 201)

    def test_a_hang_with_finished_work_on_another_stream(self):
        report = capture([program("features"), "beside", "5"]).report
        timings = {name: count_by(named(report.kernels, name), "timing") for name in ("tick", "wait_ns", "tock")}
        self.assertEqual((timings["tick"], timings["wait_ns"]), ({"measured": 10}, {"unfinished": 1}))
        self.assertIn(timings["tock"], ({"measured": 5}, {"untimed": 5}))

    def test_a_persistent_kernel_does_not_hold_up_other_streams(self):
        report = capture([program("features"), "beside", "20000"]).report
        tocks = count_by(named(report.kernels, "tock"), "timing")
        self.assertEqual((sum(tocks.values()), len(named(report.kernels, "wait_ns"))), (20000, 1))
        self.assertGreater(tocks.get("measured", 0), 15000, report.diagnostics)

    def test_exec_keeps_both_programs(self):
        report = capture([program("features"), "exec", program("features"), "paced", "3"]).report
        self.assertEqual((list(count_by(report.kernels, "recording").values()), report.diagnostics), ([100, 3], []))

    def test_a_full_disk_costs_data_and_not_the_program(self):
        path = new_path("full")
        outcome = run(["sh", "-c", 'ulimit -f 16; exec "$@"', "sh", tool("kerf-capture"), "-o", path,
                       program("launch_storm"), "50000"])
        self.assertEqual((outcome.status, outcome.out.split()[:2]), (0, ["launches", "50000"]), outcome.err)
        self.assertIn("write-failed", read(path).diagnostics)

    def test_signals_to_the_whole_group(self):
        for number, status, integrity in ((signal.SIGINT, 130, "complete"), (signal.SIGTERM, 143, "complete"),
                                          (signal.SIGKILL, -9, "truncated")):
            process, path = start_paced(3000)
            time.sleep(2 if number == signal.SIGKILL else 0.1)
            os.killpg(process.pid, number)
            self.assertEqual((finish(process).status, read(path).integrity), (status, integrity))
            self.assertGreater(len(read(path).kernels), 0)

    @needs_torch
    def test_python_workers_and_ctrl_c(self):
        script = ("import multiprocessing, os, signal, time, torch\n"
                  "def work():\n  torch.ones(8, device='cuda'); torch.cuda.synchronize()\n"
                  "worker = multiprocessing.get_context('fork').Process(target=work)\nworker.start(); worker.join()\n"
                  "work(); os.kill(os.getpid(), signal.SIGINT); time.sleep(9)")
        outcome = capture(python("-c", script, "workers"))
        self.assertEqual((outcome.status, outcome.report.integrity), (130, "complete"), outcome.err)
        self.assertEqual(list(count_by(outcome.report.kernels, "recording").values()), [1, 1])


class Parts(unittest.TestCase):
    def test_profiler_api(self):
        report = capture([program("awkward"), "profiler-api"], "--profiler-api").report
        self.assertEqual(count_by(report.kernels, "timing"), {"measured": 100})
        self.assertEqual(len(named(report.calls, "cudaLaunchKernel")), 100)

    def test_capture_range(self):
        report = capture([program("features"), "paced", "30"], "--capture-range", "middle").report
        self.assertEqual((count_by(report.kernels, "timing"), len(report.ranges)), ({"measured": 10}, 1))

    def test_delay(self):
        process, path = start_paced(3000, "--delay", "12", "--duration", "1")
        time.sleep(14)
        process.terminate()
        finish(process)
        report = read(path)
        self.assertEqual(list(count_by(report.kernels, "timing")), ["measured"])
        self.assertAlmostEqual((report.kernels[0].start_ns - report.recordings[0].start_ns) / 1e9, 12.3, delta=0.5)

    def test_attach_and_duration(self):
        process, path = start_paced(3000, "--start-paused", "--duration", "1")
        self.assertEqual(run([tool("kerf-capture"), "--attach", str(process.pid), "start"]).status, 0)
        time.sleep(2.5)
        process.terminate()
        finish(process)
        kernels = read(path).kernels
        self.assertEqual(list(count_by(kernels, "timing")), ["measured"])
        self.assertLess(kernels[-1].start_ns - kernels[0].start_ns, 1.5e9)


class Ranks(unittest.TestCase):
    def check(self, report):
        launches = {report.recordings[index].rank: count for index, count in count_by(report.kernels, "recording").items()}
        self.assertEqual((launches, report.integrity), ({0: 100, 1: 200}, "complete"))

    @staticmethod
    def rank(variable):
        return ["sh", "-c", f"exec {program('launch_storm')} $((100 + 100 * ${{{variable}}})) # ranks"]

    @unittest.skipUnless(shutil.which("mpirun"), "there is no mpirun")
    def test_mpirun(self):
        is_open_mpi = "Open" in run(["mpirun", "--version"]).out
        mpirun = ["mpirun", "-n", "2", *(["--allow-run-as-root", "--oversubscribe"] if is_open_mpi else [])]
        variable = "OMPI_COMM_WORLD_RANK" if is_open_mpi else "PMI_RANK"
        self.check(capture([*mpirun, *self.rank(variable)]).report)
        path = new_path("inside")
        run([*mpirun, tool("kerf-capture"), "-o", f"{path}.%q{{{variable}}}", *self.rank(variable)])
        self.assertEqual([len(read(f"{path}.{rank}").kernels) for rank in (0, 1)], [100, 200])

    @needs_torch
    def test_torchrun(self):
        self.check(capture(python("-m", "torch.distributed.run", "--nproc-per-node", 2, "--master-addr", "127.0.0.1",
                                  "--no-python", *self.rank("RANK"))).report)


class Remote(unittest.TestCase):
    def test_the_report_and_the_status_come_back(self):
        # It stands in for ssh: the last argument is the command for the far side.
        ssh = """sh -c 'for last; do :; done; exec sh -c "$last"' ssh"""
        outcome = capture([program("awkward"), "device-fault"], "--host", "box", "--ssh", ssh, "--remote-kerf",
                          tool("kerf-capture"))
        self.assertEqual((outcome.status, outcome.report.integrity, len(named(outcome.report.kernels, "tick"))),
                         (3, "complete", 1000), outcome.err)


class Versus(unittest.TestCase):
    alone = True

    def test_one_capture_and_one_diff(self):
        folder = new_path("versus").removesuffix(".kerf")
        outcome = run([tool("kerf-capture"), "-o", folder, "--repeat", "3", "--versus",
                       f"{shlex.quote(program('kernels', '-DFIXED'))} 40", program("kernels"), "40"])
        self.assertEqual(outcome.status, 0, outcome.err)
        runs = [(read(path).kernels, path.parent.name) for path in Path(folder).glob("*/*.kerf")]
        self.assertEqual([(side, len(kernels)) for kernels, side in sorted(runs, key=lambda one: one[0][0].start_ns)],
                         [(side, 440) for side in ("base", "new", "new", "base", "base", "new")])
        comparison = json.loads(run([tool("kerf-diff"), "--format", "json", folder]).out)
        verdicts = {kernel["base_name"]: kernel["verdict"] for kernel in comparison["kernels"]}
        self.assertEqual((comparison["verdict"], list(verdicts.values()).count("faster")), ("faster", 8), verdicts)
        self.assertEqual({verdicts[name] for name in ("triad", "mix", "resample")}, {"same"})


class LongRun(unittest.TestCase):
    def test_30_million_launches_through_graphs(self):
        features, path = program("features"), new_path("long")
        plain_kib = max(map(int, run([features, "graph", "3000"]).out.split()))
        outcome = run([tool("kerf-capture"), "-o", path, features, "graph", "300000"], timeout=300)
        added_mb = [(int(kib) - plain_kib) * 1024 // 10**6 for kib in outcome.out.split()]
        report = read(path, "--totals")
        closing_s = (outcome.ended_ns - report.recordings[0].end_ns) / 1e9
        print(f"added MB {added_mb}, {os.path.getsize(path)} bytes, longest {report.longest_ns} ns, closing {closing_s} s")
        os.remove(path)
        self.assertEqual((vars(report.launches), report.diagnostics), ({"measured": 30_000_000}, []))
        self.assertLess(report.longest_ns, 1e9)  # other processes take turns on the GPU
        self.assertLess(max(added_mb), 100)
        self.assertLess(max(added_mb[5:]) - max(added_mb[:5]), 10)

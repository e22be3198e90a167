"""Traces checked against arithmetic, CUDA's own answers and torch.profiler."""
import importlib.util
import json
import os
import unittest
from pathlib import Path

from harness import (
    WORKLOADS,
    capture,
    count_by,
    folders,
    frameworks,
    launched_in,
    named,
    needs_torch,
    program,
    python,
    run,
    tool,
    train_gpt,
)


class Trace(unittest.TestCase):
    def test_doctor_finds_nothing_wrong(self):
        outcome = run([tool("kerf-capture"), "--doctor"])
        self.assertEqual(outcome.status, 0, outcome.out)
        self.assertRegex(outcome.out, "ok +GPU +0: ")

    def test_kernels_are_all_there_and_compute_the_same(self):
        command = [program("kernels"), "40"]
        outcome = capture(command)
        self.assertEqual((outcome.status, outcome.out), (0, run(command).out))
        report = outcome.report
        self.assertEqual((report.integrity, report.diagnostics), ("complete", []))
        self.assertEqual(list(count_by(report.kernels, "name").values()), [40] * 11)
        self.assertEqual(count_by(report.kernels, "timing"), {"measured": 440})
        self.assertEqual(count_by(launched_in(report, named(report.ranges, "layout")), "name"),
                         {"scale_matrix": 40, "transpose": 40})
        self.assertEqual(set(count_by(report.calls, "correlation").values()), {1})

    def test_every_kind_of_event(self):
        outcome = capture([program("features"), "everything"])
        report = outcome.report
        registers, local_bytes, sm_count = map(int, outcome.out.split())
        (spill,) = named(report.kernels, "spill")
        self.assertEqual((spill.grid, spill.block, spill.dynamic_shared_bytes), ([2, 3, 4], [8, 4, 2], 2048))
        self.assertEqual([kernel.cluster for kernel in report.kernels],
                         [[0, 0, 0], [2, 1, 1]][:len(report.kernels)])
        self.assertEqual([(c.direction, c.source, c.destination, c.bytes, c.stream_name) for c in report.copies],
                         [("host_to_device", "pinned", "device", 1 << 16, "uploads"),
                          ("device_to_host", "device", "pageable", 4096, "")])
        self.assertEqual([memset.bytes for memset in report.memsets], [1 << 18])
        self.assertEqual([(m.memory, m.release) for m in report.memory if m.bytes == 1 << 20],
                         [("device", False), ("device", True)])
        self.assertIn("stream", count_by(report.syncs, "kind"))
        self.assertEqual([(r.name, r.kind, r.thread_name) for r in report.ranges],
                         [("before CUDA", "push_pop", "boss"), ("moment", "mark", "boss")])
        self.assertEqual(report.devices[0].sm_count, sm_count)
        self.assertEqual((spill.registers, spill.local_bytes), (registers, local_bytes))

    def test_graph_nodes_keep_the_ranges_of_their_capture(self):
        report = capture([program("features"), "graph", "10"]).report
        self.assertEqual(count_by(report.kernels, "graph_ranges"), {"model": 990, "model\x1fhead": 10})
        self.assertEqual(count_by(report.kernels, "correlation"),
                         {call.correlation: 100 for call in named(report.calls, "cudaGraphLaunch")})

    def test_unified_memory(self):
        report = capture([program("features"), "migrate"], "--unified-memory").report
        if "no-unified-memory" in report.diagnostics:
            self.skipTest("this system cannot report migrations")
        for kind in ("host_to_device", "device_to_host"):
            self.assertEqual(sum(m.amount for m in report.migrations if m.kind == kind), 16 << 20, kind)
        self.assertLessEqual({"gpu_fault", "cpu_fault"}, set(count_by(report.migrations, "kind")))

    def test_all_calls(self):
        calls = capture([program("kernels"), "2"], "--all-calls").report.calls
        self.assertEqual(len(named(calls, "cudaGetLastError")), 2)

    def test_waits_between_contexts(self):
        outcome = capture([program("waits", "-lcuda"), "contexts"])
        self.assertEqual(outcome.status, 0, outcome.err)
        report = outcome.report
        names = {call.correlation: call.name for call in report.calls}
        self.assertEqual([(names[wait.correlation], names[wait.correlation - wait.event_record_offset])
                          for wait in report.syncs],
                         [("cuGreenCtxWaitEvent", "cuCtxRecordEvent"), ("cuCtxWaitEvent", "cuGreenCtxRecordEvent"),
                          ("cuStreamSynchronize", "cuStreamSynchronize")])
        self.assertEqual(report.syncs[-1].stream, report.kernels[0].stream)

    def test_mapped_memory_and_graph_updates(self):
        report = capture([program("waits", "-lcuda"), "map-and-update"]).report
        self.assertLessEqual({"cuMemMap", "cuMemSetAccess", "cudaGraphExecUpdate"}, set(count_by(report.calls, "name")))
        self.assertEqual([memory.release for memory in report.memory if memory.bytes == 6 << 20], [False, True])
        self.assertEqual(report.diagnostics, [])

    def test_a_graph_for_launch_from_the_gpu_is_pointed_out(self):
        self.assertEqual(capture([program("waits", "-lcuda"), "device-graph"]).report.diagnostics, ["device-graphs"])

    def test_overheads(self):
        # Built as PTX alone, so that the driver compiles it.
        binary = folders.work / "from-ptx"
        run(["nvcc", "-arch=compute_75", "-code=compute_75", f"-I{WORKLOADS}", WORKLOADS / "launch_storm.cu", "-o", binary])
        report = capture(["env", "CUDA_CACHE_DISABLE=1", binary, "20000"]).report
        self.assertLessEqual({"jit_compilation", "lazy_loading", "profiler_buffer_request"},
                             set(count_by(report.overheads, "kind")))
        self.assertEqual({one.thread for one in report.overheads if one.kind != "jit_compilation"},
                         {report.calls[0].thread})

    @unittest.skipUnless("KERF_OLDER_NVTX" in os.environ, "KERF_OLDER_NVTX does not name a folder with nvToolsExt.h")
    def test_the_older_nvtx_header(self):
        folder = Path(os.environ["KERF_OLDER_NVTX"])
        library = next(folder.glob("lib*/libnvToolsExt.so.1"))
        binary = program("older_nvtx", f"-I{folder}/include", f"-Xlinker={library},-rpath,{library.parent}")
        self.assertIn(str(library), run(["ldd", binary]).out)
        report = capture([binary]).report
        self.assertEqual({span.name: (span.kind, len(launched_in(report, [span]))) for span in report.ranges},
                         {"outer": ("push_pop", 2), "span": ("start_end", 2), "moment": ("mark", 0)})


@needs_torch
class PyTorch(unittest.TestCase):
    def test_steps_hold_what_torch_profiler_counts(self):
        trace = folders.work / "torch.json"
        reference = run(train_gpt("--steps", 4, "--torch-trace", trace))
        kernels = [e for e in json.loads(trace.read_text())["traceEvents"] if e.get("cat") == "kernel"]
        outcome = capture(train_gpt("--steps", 4))
        report = outcome.report
        self.assertEqual(outcome.out.split()[-1], reference.out.split()[-1])
        self.assertEqual((report.integrity, report.diagnostics), ("complete", []))
        self.assertNotIn(None, count_by(report.kernels, "local_bytes"))
        self.assertEqual(len(launched_in(report, named(report.ranges, "step"))), len(kernels))
        ranges = count_by(report.ranges, "name")
        self.assertEqual([ranges[name] for name in ("step", "forward", "backward", "optimizer", "attention", "mlp")],
                         [4, 4, 4, 4, 24, 24])
        backward = [kernel for kernel in report.kernels if "backward" in kernel.name.lower()]
        inside = {kernel.correlation for kernel in launched_in(report, named(report.ranges, "backward"))}
        self.assertGreater(len(backward), 4 * 6)
        self.assertEqual([kernel.name for kernel in backward if kernel.correlation not in inside], [])

    def test_graphs_keep_their_ranges(self):
        script = ("import torch\nx = torch.ones(8, device='cuda'); x.add_(1); graph = torch.cuda.CUDAGraph()\n"
                  "with torch.cuda.graph(graph), torch.cuda.nvtx.range('body'):\n  x.add_(1); x.add_(1)\n"
                  "[graph.replay() for _ in range(5)]; print(x[0].item())")
        outcome = capture(python("-c", script, "graphs"))
        self.assertEqual(outcome.out.strip(), "12.0", outcome.err)
        nodes = [kernel for kernel in outcome.report.kernels if kernel.graph]
        self.assertEqual((count_by(nodes, "graph_ranges"), count_by(nodes, "local_bytes")), ({"body": 10}, {0: 10}))

    def test_nccl_closes_its_ranges(self):
        outcome = capture(frameworks("compiled", "--steps", 5), timeout=240)
        self.assertEqual(outcome.status, 0, outcome.err)
        of_nccl = [span for span in outcome.report.ranges if span.domain == "NCCL"]
        self.assertTrue(any(span.name.startswith("ncclCommInit") for span in of_nccl), count_by(of_nccl, "name"))
        self.assertEqual([span.name for span in outcome.report.ranges if span.unclosed], [])

    @unittest.skipUnless(importlib.util.find_spec("nvtx"), "the Python package nvtx is not installed")
    def test_the_nvtx_package(self):
        script = ("import nvtx, torch\nx = torch.ones(8, device='cuda')\n"
                  "with nvtx.annotate('step'), nvtx.annotate('step', domain='library', payload=3):\n  x.add_(1)\n"
                  "nvtx.end_range(nvtx.start_range('span')); nvtx.mark('moment')")
        report = capture(python("-c", script, "nvtx")).report
        self.assertEqual([(span.domain, span.name, span.unclosed, len(launched_in(report, [span])))
                          for span in report.ranges],
                         [("", "step", False, 1), ("library", "step", False, 1), ("", "span", False, 0),
                          ("", "moment", False, 0)])

    def test_the_programs_own_profiler_goes_on_and_the_clash_is_named(self):
        script = ("import torch\nx = torch.ones(8, device='cuda')\ntorch.cuda.synchronize()\n"
                  "with torch.profiler.profile() as p:\n  [x.add_(1) for _ in range(7)]; torch.cuda.synchronize()\n"
                  "print(sum(e.device_type == torch.autograd.DeviceType.CUDA and 'kernel' in e.name for e in p.events()))")
        outcome = capture(python("-c", script, "clash"))
        self.assertEqual((outcome.status, outcome.out.strip()), (0, "7"), outcome.err)
        self.assertEqual((outcome.report.diagnostics, len(outcome.report.kernels)), (["other-profiler"], 1))


class Timing(unittest.TestCase):
    alone = True

    def test_agrees_with_cuda_events(self):
        outcome = capture([program("features"), "events"])
        self.assertEqual(len(outcome.report.kernels), 6)
        # The first pair of events also holds the loading of the kernel.
        pairs = list(zip(outcome.report.kernels, map(int, outcome.out.split()), strict=True))[1:]
        print("Kerf against events, ns:", [(kernel.duration_ns, events_ns) for kernel, events_ns in pairs])
        for kernel, events_ns in pairs:
            self.assertAlmostEqual(kernel.duration_ns / events_ns, 1, delta=0.02)

    def test_a_whole_graph_lasts_as_long_as_its_nodes(self):
        nodes, whole = (capture([program("graphed", "-w"), "10"], "--graphs", way).report.kernels for way in ("nodes", "whole"))
        self.assertEqual((len(nodes), len(whole)), (110, 10))
        self.assertAlmostEqual(sum(graph.duration_ns for graph in whole) / sum(node.duration_ns for node in nodes), 1,
                               delta=0.05)

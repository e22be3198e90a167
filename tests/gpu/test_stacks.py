"""Lines, operators and collectives, as kerf-analyze gives them."""
import unittest

from harness import WORKLOADS, analysis, capture, frameworks, needs_torch, program, python, run, train_gpt


class Native(unittest.TestCase):
    def test_a_launch_has_its_own_line_and_not_its_kernels(self):
        command = [program("host_faults", "-g", "-DWITH_LINES")]
        outcome = capture(command)
        self.assertEqual((outcome.out, outcome.report.diagnostics), (run(command).out, []), outcome.err)
        source = (WORKLOADS / "host_faults.cu").read_text().splitlines()
        launches = {source[line["line"] - 1].strip(): line["launches"] for line in analysis(outcome)["lines"]
                    if line["launches"] and line["file"].endswith("host_faults.cu")}
        self.assertEqual([text.partition("<<<")[0] for text in launches], ["relax"] * len(launches))
        self.assertTrue(launches)


@needs_torch
class PyTorch(unittest.TestCase):
    def test_a_graphs_kernels_have_the_lines_of_their_capture(self):
        lines = analysis(capture(frameworks("decode", "--fixed")))["lines"]
        self.assertEqual({line["function"] for line in lines if line["launches"]}, {"decode.<locals>.layer"})

    def test_backward_kernels_are_tied_to_forward_lines(self):
        outcome = capture(train_gpt("--steps", 12), "--operators")
        self.assertEqual((outcome.status, outcome.report.diagnostics), (0, []), outcome.err)
        report = analysis(outcome)
        source = (WORKLOADS / "train_gpt.py").read_text().splitlines()
        untied_ns = sum(line["gpu_ns"] for line in report["lines"] if not line["line"] or "backward" in source[line["line"] - 1])
        self.assertLess(untied_ns, 0.05 * 0.5 * sum(line["gpu_ns"] for line in report["lines"]))  # over half is backward

    def test_a_collective_has_its_group_and_size(self):
        # With one rank, only an all-reduce that averages takes a kernel.
        script = ("import torch, torch.distributed as d\n"
                  "d.init_process_group('nccl', store=d.HashStore(), rank=0, world_size=1)\n"
                  "x, y = torch.ones(1000, device='cuda'), torch.ones(300, device='cuda', dtype=torch.bfloat16)\n"
                  "d.all_reduce(x, d.ReduceOp.AVG); d.all_reduce(y, d.ReduceOp.AVG)\n"
                  "graph = torch.cuda.CUDAGraph()\n"
                  "with torch.cuda.graph(graph): d.all_reduce(x[:7], d.ReduceOp.AVG)\n"
                  "graph.replay(); x.add_(1); torch.cuda.synchronize(); del graph; d.destroy_process_group()")
        outcome = capture(python("-c", script, "nccl"))
        kernels = [kernel for kernel in outcome.report.kernels if kernel.group]
        self.assertEqual([(kernel.collective, kernel.collective_bytes, kernel.group_size) for kernel in kernels],
                         [("allreduce", 4000, 1), ("allreduce", 600, 1), ("allreduce", 28, 1)], outcome.err)
        self.assertEqual(len({kernel.group for kernel in kernels}), 1)

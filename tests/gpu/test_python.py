"""kerf.capture and kerf.compare with PyTorch. The package is the build's, or else the installed one."""
import json
import os
import textwrap
import unittest

from harness import folders, needs_torch, python, run


def script(body, timeout=120):
    places = [str(folders.build / "python"), os.environ.get("PYTHONPATH", "")]
    text = f"import json, os, sys, tempfile, torch\nsys.path[:0] = {places}\nimport kerf\n"
    text += "os.chdir(tempfile.mkdtemp(dir=sys.argv[1]))\n" + textwrap.dedent(body)
    outcome = run(python("-c", text, folders.work), timeout)
    assert outcome.status == 0, outcome.err
    print(outcome.out, end="")
    return json.loads(outcome.out.splitlines()[-1])


@needs_torch
class Blocks(unittest.TestCase):
    def check(self, before):
        counts = script(f"""
            {before}
            results = []
            for count in (10, 1000, 3):
                with kerf.capture(f"{{count}}.kerf") as block:
                    x = torch.empty(1024, device="cuda")
                    with torch.cuda.nvtx.range("mine"):
                        for _ in range(count):
                            x.add_(1)
                [x.add_(1) for _ in range(50)]
                report = block.report
                results.append([len(report.table("kernel_events")), [row.name for row in report.table("range_events")],
                                [row.code for row in report.table("diagnostics")]])
            print(json.dumps(results))
        """)
        self.assertEqual(counts, [[count, ["mine"], ["late-start"] if before or count != 10 else []] for count in (10, 1000, 3)])

    def test_three_blocks_before_cuda_has_started(self):
        self.check("")

    def test_three_blocks_after_cuda_has_started(self):
        self.check("torch.ones(8, device='cuda').add_(1)")

    def test_a_graph_from_before_the_first_block(self):
        self.assertEqual(script("""
            x, graph, counts = torch.ones(8, device="cuda").add_(1), torch.cuda.CUDAGraph(), []
            with torch.cuda.graph(graph):
                x.add_(1); x.add_(1)
            for i in range(3):
                [graph.replay() for _ in range(20)]
                with kerf.capture(f"{i}.kerf") as block:
                    [graph.replay() for _ in range(5)]
                counts.append(len(block.report.table("kernel_events")))
            print(json.dumps([counts, x[0].item()]))
        """), [[10] * 3, 152])


@needs_torch
class Compare(unittest.TestCase):
    alone = True

    def test_verdicts(self):
        same, slower, hidden, cold = script("""
            x, side = torch.randn(21 << 22, device="cuda"), torch.cuda.Stream()
            def work(parts=20):
                x[:parts << 22].mul_(1.0)
            def aside():
                work()
                with torch.cuda.stream(side):
                    x[20 << 22:].mul_(1.0)
            def verdicts(new):
                return [kerf.compare(work, new, calls=20).verdict for _ in range(20)]
            def cached_ns(**options):
                return kerf.compare(lambda: work(1), lambda: work(1), calls=10, **options).kernels[0].base_ns
            print(json.dumps([verdicts(work), verdicts(lambda: work(21)), kerf.compare(work, aside).verdict,
                              cached_ns(cold_cache=True) / cached_ns()]))
        """)
        self.assertGreaterEqual(same.count("same"), 19, same)
        self.assertGreaterEqual(slower.count("slower"), 18, slower)
        self.assertEqual(hidden, "slower")
        self.assertGreater(cold, 1.1)

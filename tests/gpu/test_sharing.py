"""Processes that share one GPU, and so its counters."""
import os
import time
import unittest

from harness import capture, count_by, finish, new_path, program, run, start, tool


class Sharing(unittest.TestCase):
    alone = True

    def check_workers(self, *options):
        outcome = capture([program("workers")], *options)
        self.assertEqual((outcome.status, outcome.out.splitlines()[-3:]), (0, ["worker status 0"] * 3), outcome.err)
        self.assertEqual(set(outcome.out.splitlines()), {"worker status 0"})
        self.assertEqual((outcome.report.integrity, list(count_by(outcome.report.kernels, "recording").values())),
                         ("complete", [100] * 3))
        self.assertNotIn("counters-unavailable", outcome.report.diagnostics, outcome.err)
        return outcome

    def test_workers_take_turns_under_the_full_set(self):
        for _ in range(int(os.environ.get("KERF_WORKER_RUNS", "20"))):
            profiles = self.check_workers("--set", "full").report.profiles
            self.assertEqual([(profile.missing, bool(profile.instructions)) for profile in profiles], [([], True)] * 3)

    def test_workers_survive_every_other_set_and_mode(self):
        self.check_workers()
        self.assertIn("held this GPU's counters", self.check_workers("--utilization").err)
        for options in (("basic", "auto"), ("basic", "kernel"), ("basic", "none"), ("full", "kernel"), ("full", "none")):
            with self.subTest(options):
                profiles = self.check_workers("--set", options[0], "--replay", options[1]).report.profiles
                self.assertTrue(any(not profile.missing for profile in profiles))

    def test_workers_survive_a_run_for_each_pass(self):
        for counters in ("basic", "full"):
            with self.subTest(counters):
                profiles = self.check_workers("--set", counters, "--replay", "application").report.profiles
                self.assertEqual([profile.missing for profile in profiles], [[]] * 3)

    def beside_a_holder(self, *wrapper):
        """Captures with the full set while another capture, under `wrapper`, samples utilization."""
        holder = start([*wrapper, tool("kerf-capture"), "-o", new_path("holder"), "--utilization", program("features"),
                        "paced", "3000"])
        try:
            holder.stdout.readline()
            time.sleep(2)  # for the sampler to start
            command = [program("kernels"), "3"]
            outcome = capture(command, "--set", "full", "--wait-limit", "0.2")
        finally:
            holder.terminate()
            finish(holder)
        self.assertEqual((outcome.status, outcome.out, len(outcome.report.kernels)), (0, run(command).out, 33), outcome.err)
        return outcome

    def test_the_holder_is_named(self):
        outcome = self.beside_a_holder()
        self.assertRegex(outcome.err, r"process \d+ \(features\), which Kerf is also profiling, held")
        self.assertTrue(all("(features)" in profile.missing[0] for profile in outcome.report.profiles))

    def test_a_holder_that_takes_no_turns_harms_nothing(self):
        # With a /dev/null of its own, as in another container, it does not share Kerf's lock.
        apart = ["unshare", "--mount", "sh", "-c", 'mount --bind /dev/zero /dev/null && exec "$@"', "sh"]
        if run([*apart, "true"]).status != 0:
            self.skipTest("this user cannot make a mount namespace")
        self.assertIn("another tool or process holds", self.beside_a_holder(*apart).err)

"""Runs a workload's steps in turns with other processes. Usage: take_turns.py plain|torch SCRIPT [ARGUMENT...]

The workloads read time.perf_counter() at both ends of each step, which is where this pauses them. After the warm-up and
after each turn it prints a line of starts and ends, and waits for a line; the end of its input ends the job. `torch` runs the
steps under torch.profiler.
"""
import json
import os
import runpy
import sys
import time
from pathlib import Path

WARM_UP_STEPS = 4
TURN_STEPS = 4
TURN_S = 0.25

way, script, *_ = sys.argv[1:]
clock = time.perf_counter
readings, turns, profiler = [], 0, None


def pin_threads():
    """Gives each run's launching threads the same cores, since cores differ in speed. A profiler's threads stay free."""
    *_, main_core, autograd_core = sorted(os.sched_getaffinity(0))
    for task in Path("/proc/self/task").iterdir():
        if (task / "comm").read_text().startswith("pt_autograd"):
            os.sched_setaffinity(int(task.name), {autograd_core})
    os.sched_setaffinity(0, {main_core})


def end_turn():
    global turns, profiler
    steps = list(zip(readings[::2], readings[1::2]))
    if turns == 0 and way == "torch":
        import torch
        profiler = torch.profiler.profile()
        profiler.start()
    if turns == 0:
        pin_threads()
    print("steps", json.dumps(steps[1:]), flush=True)  # the first met the caches of another process
    if not sys.stdin.readline():
        os._exit(0)  # spares torch.profiler the work on its records; Kerf still ends its report
    readings.clear()
    turns += 1


def read_clock():
    if sys._getframe(1).f_code.co_filename == script:
        steps, in_step = divmod(len(readings), 2)
        if not in_step and (steps >= TURN_STEPS and clock() - readings[0] >= TURN_S if turns else steps == WARM_UP_STEPS):
            end_turn()
        readings.append(clock())
    return clock()


time.perf_counter = read_clock
sys.argv = sys.argv[2:]
runpy.run_path(script, run_name="__main__")

# shellcheck shell=bash

# with_python SCRIPT [ARGS...]: builds in subshells, so that the PATH with the user's PyTorch and nvcc stays as it is.
with_python() {
  local python script=$1
  shift
  python=$(command -v python3) || die "this needs python3 on PATH"
  (command_build kerf-capture)
  [ -f "$build/bin/libkerf_inject.so" ] || die "this build cannot capture: it needs Linux and a CUDA toolkit with CUPTI"
  (command_build kerf_tools kerf-dump)
  "$python" -B "$root/$script" --build "$build" "$@"
}

#: gpu-test [NAME...]  Run the hardware suite; with no GPU, say so and exit 77
command_gpu_test() { with_python tests/gpu/run.py "$@"; }

#: bench-overhead      Measure what capture costs, on a GPU
command_bench_overhead() { with_python tests/bench/overhead/overhead.py "$@"; }

#: bench-counters      Measure what live and replayed counters cost, on a GPU
command_bench_counters() { with_python tests/bench/counters/measure.py "$@"; }

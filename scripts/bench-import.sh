# shellcheck shell=bash

#: bench-import TRACE.json.gz [--gigabytes N] [--hta PYTHON]   Time the import of a torch.profiler trace
command_bench_import() {
  command_build kerf-convert
  use_example_python
  "$KERF_EXAMPLE_PYTHON" "$root/tests/bench/import/measure.py" "$build/bin/kerf-convert" "$@"
}

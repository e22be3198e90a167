# shellcheck shell=bash

#: bench [--help]      Time reading, analysis and diff on synthetic reports of up to 100 million events
command_bench() {
  command_build kerf-analyze kerf-diff kerf-synthetic kerf-read-only
  use_example_python
  "$KERF_EXAMPLE_PYTHON" "$root/tests/bench/scale/scale.py" "$build" "$@"
}

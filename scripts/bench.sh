# shellcheck shell=bash

#: bench [--help]      Time reading, analysis and diff on synthetic reports of up to 100 million events
command_bench() {
  use_python_package
  command_build _core kerf-synthetic kerf-read-only
  "$KERF_EXAMPLE_PYTHON" "$root/tests/bench/scale/scale.py" "$build" "$@"
}

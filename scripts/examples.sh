# shellcheck shell=bash

# The Python that the tests run the package and docs/examples with. pycapnp brings its own Cap'n Proto, so it has its
# own environment.
use_example_python() {
  local folder=${KERF_EXAMPLE_ENV:-$build/example-env}
  ensure_packages "$folder" python=3.12 pip pycapnp=2 zstandard=0.25 nanobind=2.12 pytest pandas pyarrow polars \
    python-duckdb distributed
  export KERF_EXAMPLE_PYTHON=$folder/bin/python
}

# Adds the Python package to the build.
use_python_package() {
  use_example_python
  configure
  if grep -q '^KERF_BUILD_PYTHON:BOOL=ON' "$build/CMakeCache.txt"; then return; fi
  cmake -S "$root" -B "$build" --log-level=NOTICE -DKERF_BUILD_PYTHON=ON -DPython_EXECUTABLE="$KERF_EXAMPLE_PYTHON" >&2
}

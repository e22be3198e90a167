# shellcheck shell=bash

# The Python that the tests run docs/examples with. pycapnp brings its own Cap'n Proto, so it has its own environment.
use_example_python() {
  local folder=${KERF_EXAMPLE_ENV:-$build/example-env}
  ensure_packages "$folder" python=3.12 pycapnp=2 zstandard=0.25
  export KERF_EXAMPLE_PYTHON=$folder/bin/python
}

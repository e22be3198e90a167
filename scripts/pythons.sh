# shellcheck shell=bash

# The interpreters whose stacks the tests read, each in a folder named after its version.
use_test_pythons() {
  local version folder=${KERF_TEST_PYTHONS:-$build/pythons}
  for version in 3.9 3.10 3.11 3.12 3.13 3.14; do
    ensure_packages "$folder/$version" "python=$version"
  done
  ensure_packages "$folder/3.14t" python-freethreading=3.14
  export KERF_TEST_PYTHONS=$folder
}

#: torch-test [VERSION...]   Install PyTorch for the CPU, and test --operators with it on the fake GPU
command_torch_test() {
  local version
  command_build capture_test
  if [ $# -eq 0 ]; then set -- 2.7 2.10 2.14; fi
  for version in "$@"; do
    ensure_packages "$build/torch/$version" "pytorch-cpu=$version" numpy
    say "PyTorch $version"
    KERF_TEST_TORCH=$build/torch/$version/bin/python "$build/tests/bin/capture_test" --gtest_filter='RealTorch.*'
  done
}

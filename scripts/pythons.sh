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

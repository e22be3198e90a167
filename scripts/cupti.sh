# shellcheck shell=bash

# The last of each minor release that has a wheel, or the one in PyTorch's; and 13.0 before Update 1.
cupti_releases=(12.0.146 12.1.105 12.4.127 12.6.80 12.8.90 12.9.79 13.0.48 13.0.85 13.1.115 13.2.75 13.3.75 13.4.92 13.5.76)

# fetch_cupti VERSION: NVIDIA's wheel from PyPI, into build/cupti/VERSION, where the hardware suite finds it too.
fetch_cupti() {
  local folder=$build/cupti/$1 package=nvidia-cuda-cupti
  if [ -d "$folder" ]; then return; fi
  case $1 in 12.*) package=$package-cu12 ;; esac
  say "fetching CUPTI $1"
  rm -rf "$folder.part"
  "$KERF_EXAMPLE_PYTHON" -m pip install --quiet --no-deps --root-user-action ignore --target "$folder.part" "$package==$1"
  mv "$folder.part" "$folder"
}

#: cupti-test [VERSION...]   Fetch CUPTI 12.0 to 13.5, and run the tests that need no GPU against each
command_cupti_test() {
  local version library failed=
  command_build kerf-capture
  [ -f "$build/bin/libkerf_inject.so" ] || die "this build cannot capture: it needs Linux and a CUDA toolkit with CUPTI"
  command_build capture_test counters_test
  use_example_python
  if [ $# -eq 0 ]; then set -- "${cupti_releases[@]}"; fi
  for version in "$@"; do
    fetch_cupti "$version"
    library=$(find "$build/cupti/$version" -name 'libcupti.so.*')
    say "CUPTI $version"
    export KERF_TEST_CUPTI=$library KERF_TEST_CUPTI_RELEASE=${version%.*}
    if ! "$build/tests/bin/capture_test" --gtest_brief=1 --gtest_filter='RealCupti*:Buffers.*' ||
      ! "$build/tests/bin/counters_test" --gtest_brief=1 --gtest_filter='HostApi.*:Gauges.*:Chips/*:CounterOptions.*'; then
      failed="$failed $version"
    fi
  done
  [ -z "$failed" ] || die "tests failed with CUPTI$failed"
}

# shellcheck shell=bash

#: tsan                Run the threaded code under ThreadSanitizer, in build/tsan
command_tsan() {
  local build=$build/tsan status=0
  KERF_CMAKE_FLAGS="-DCMAKE_BUILD_TYPE=Tsan -DCMAKE_CXX_FLAGS=-fsanitize=thread -DCMAKE_CXX_FLAGS_TSAN=-g1 \
    -DCMAKE_CXX_COMPILER_LAUNCHER= -DKERF_WERROR=OFF -DCMAKE_PROJECT_INCLUDE=$root/cmake/precompile.cmake" configure
  local targets=(kerf-analyze kerf-diff kerf-view kerf-synthetic)
  if grep -q '^build capture_test:' "$build/build.ninja"; then targets+=(capture_test counters_test); fi
  command_build "${targets[@]}"

  # Reports go to files, since the tests keep what their programs print to themselves.
  rm -rf "$build/races"
  mkdir "$build/races"
  export TSAN_OPTIONS="log_path=$build/races/race suppressions=$root/tests/tsan.supp"
  cd "$root/testdata" || exit
  "$build/bin/kerf-analyze" --quiet --jobs 4 --format json runs/kernels kernels-*.kerf gpt-after.kerf >/dev/null || status=1
  "$build/tests/bin/kerf-synthetic" -o "$build/races/large.kerf" --events 1000000
  "$build/bin/kerf-analyze" --quiet --summary "$build/races/large.kerf" >/dev/null || status=1
  "$build/bin/kerf-analyze" --quiet "$build/races/large.kerf" >/dev/null || status=1
  "$build/bin/kerf-diff" --base runs/kernels/run-0[1-3].kerf --new runs/kernels/run-0[4-6].kerf >/dev/null || status=1
  "$build/bin/kerf-view" --page compare --baseline kernels-before.kerf --screenshot "$build/races/view.png" \
    kernels-after.kerf gpt-after.kerf || status=1
  if [ -x "$build/tests/bin/capture_test" ]; then
    # The launcher has no search path of its own, but the tests give it this folder.
    ln -sf "$(g++ -print-file-name=libtsan.so.2)" "$build/tests/fake/"
    "$build/tests/bin/capture_test" --gtest_brief=1 --gtest_filter='Trace.*:Parts.*:Buffers.*' || status=1
    "$build/tests/bin/counters_test" --gtest_brief=1 --gtest_filter='Snapshot.*' || status=1
  fi
  if cat "$build"/races/race.* >&2 2>/dev/null; then die "ThreadSanitizer found the faults above"; fi
  [ "$status" -eq 0 ] || die "a command failed under ThreadSanitizer"
  say "no races"
}

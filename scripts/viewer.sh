# shellcheck shell=bash

#: screenshot          Draw docs/images/viewer.png again, from the reports in testdata/
command_screenshot() {
  command_build kerf-view
  mkdir -p "$root/docs/images"
  cd "$root/testdata" || exit
  "$build/bin/kerf-view" frameworks/loader.kerf --size 1280x520 --scale 1.5 --screenshot "$root/docs/images/viewer.png"
  say "wrote docs/images/viewer.png"
}

#: bench-view [EVENTS] Time the viewer on a synthetic report, of 10 million events by default
command_bench_view() {
  command_build kerf-view-bench kerf-synthetic
  local report=$build/view-bench.kerf
  "$build/tests/bin/kerf-synthetic" --events "${1:-10000000}" -o "$report"
  "$build/tests/bin/kerf-view-bench" "$report"
  rm "$report"
}

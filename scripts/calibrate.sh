# shellcheck shell=bash

#: calibrate [FOLDER...]   Measure kerf-diff's false alarms and catches on runs of one build, by default testdata/runs/*
command_calibrate() {
  command_build kerf-calibrate
  if [ $# -eq 0 ]; then cd "$root" && set -- testdata/runs/*/; fi
  "$build/tests/bin/kerf-calibrate" "$@"
}

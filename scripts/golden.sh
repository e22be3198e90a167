# shellcheck shell=bash

#: golden              Write tests/golden/expected/ anew; review the result with git diff
command_golden() {
  command_build golden_tests
  rm -f "$root"/tests/golden/expected/*
  KERF_WRITE_GOLDEN=1 "$build/tests/bin/golden_tests" --gtest_brief=1
}

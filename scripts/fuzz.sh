# shellcheck shell=bash

# build_fuzzers LEVEL: with clang, which has libFuzzer, into a folder of their own for each level of optimization.
build_fuzzers() {
  local clang=${KERF_FUZZ_ENV:-$build/fuzz-env}
  use_build_environment
  ensure_packages "$clang" clangxx=22.1 compiler-rt=22.1 llvm-tools=22.1
  export ASAN_SYMBOLIZER_PATH=$clang/bin/llvm-symbolizer UBSAN_OPTIONS=print_stacktrace=1
  fuzzers=$build/fuzz/O$1
  if [ ! -f "$fuzzers/build.ninja" ]; then
    cmake -S "$root" -B "$fuzzers" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Fuzz -DKERF_FUZZ=ON \
      -DCMAKE_PROJECT_INCLUDE="$root/cmake/precompile.cmake" \
      -DKERF_BUILD_VIEWER=OFF -DKERF_WITH_CUDA=OFF -DCMAKE_CXX_COMPILER="$clang/bin/clang++" \
      "-DCMAKE_CXX_FLAGS=-O$1 -w -gline-tables-only -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all \
        -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow" \
      -DCMAKE_PREFIX_PATH="$env" "-DCMAKE_IGNORE_PREFIX_PATH=/usr;/usr/local;/;/opt/homebrew" >&2
  fi
  cmake --build "$fuzzers" --parallel "$jobs" --target kerf_fuzzers >&2
}

# run_fuzzer NAME SECONDS: the corpus grows from run to run.
run_fuzzer() {
  local corpus=$build/fuzz/corpus/$1 log=$build/fuzz/$1.log longest=8192
  if [ "$1" = payload ] || [ "$1" = nsys ]; then longest=65536; fi
  mkdir -p "$corpus"
  if ! "$fuzzers/tests/fuzz/fuzz_$1" "$corpus" "$build/fuzz/seeds/$1" -max_total_time="$2" -max_len="$longest" \
    -timeout=60 -malloc_limit_mb=256 -dict="$root/tests/fuzz/words.dict" -artifact_prefix="$build/fuzz/$1-" \
    >"$log" 2>&1; then
    tail -n 80 "$log" >&2
    say "the $1 fuzzer found a fault; give the file that it wrote to $fuzzers/tests/fuzz/fuzz_$1 to see it again"
    return 1
  fi
  say "$1: $(grep '^Done' "$log")"
}

#: fuzz [--brief | --seconds N] [NAME...]   Run the fuzzers in tests/fuzz/targets, by default for 15 minutes each
command_fuzz() {
  local seconds=900 level=1 name seed
  case "${1:-}" in
    --brief) seconds=5 level=0 && shift ;; # nearly all of its time is the build, so that is not optimized
    --seconds) seconds=${2:?give the number of seconds} && shift 2 ;;
  esac
  if [ $# -eq 0 ]; then
    for name in "$root"/tests/fuzz/targets/*.cpp; do set -- "$@" "$(basename "$name" .cpp)"; done
  fi
  for name in "$@"; do
    [ -f "$root/tests/fuzz/targets/$name.cpp" ] || die "there is no fuzzer '$name' in tests/fuzz/targets"
  done
  build_fuzzers "$level"
  rm -rf "$build/fuzz/seeds"
  "$fuzzers/tests/fuzz/make_seeds" "$root" "$build/fuzz/seeds"
  for seed in "$root"/tests/fuzz/seeds/{chrome,csv}/*; do
    gzip -c "$seed" >"$build/fuzz/seeds/$(basename "$(dirname "$seed")")/$(basename "$seed").gz"
  done
  for name in "$@"; do run_fuzzer "$name" "$seconds"; done
}

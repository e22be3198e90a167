# shellcheck shell=bash

# demo_capture FOLDER: fails, having said why, where it cannot.
demo_capture() {
  local nvcc side flags
  if ! "$build/bin/kerf-capture" --doctor >/dev/null 2>&1; then
    say "there is no usable GPU here (build/bin/kerf-capture --doctor says why)"
    return 1
  fi
  if ! nvcc=$(command -v nvcc || command -v /usr/local/cuda/bin/nvcc); then
    say "there is a GPU, but no nvcc to compile the example with"
    return 1
  fi
  mkdir -p "$1"
  for side in before after; do
    flags=(-O2 -std=c++17 -arch=native -lineinfo)
    if [ $side = after ]; then flags+=(-DFIXED); fi
    say "compiling and capturing kernels.cu $side its fixes"
    "$nvcc" "${flags[@]}" "$root/testdata/workloads/kernels.cu" -o "$1/kernels-$side" || return
    # Many rented GPUs deny counters, and a trace works there all the same.
    "$build/bin/kerf-capture" -f -q --set full -o "$1/kernels-$side.kerf" "$1/kernels-$side" 40 >&2 ||
      "$build/bin/kerf-capture" -f -q -o "$1/kernels-$side.kerf" "$1/kernels-$side" 40 >&2 || return
  done
}

# demo_pair BEFORE AFTER
demo_pair() {
  say "kerf-analyze $1"
  "$build/bin/kerf-analyze" "$1"
  say "kerf-diff --brief $1 $2"
  "$build/bin/kerf-diff" --brief "$1" "$2"
}

has_display() {
  if [ "$(uname -s)" = Darwin ]; then
    [ -z "${SSH_CONNECTION:-}" ]
  else
    [ -n "${DISPLAY:-}${WAYLAND_DISPLAY:-}" ]
  fi
}

#: demo                Analyze, compare and view a PyTorch job and a CUDA program, before and after their fixes
command_demo() {
  (command_build)
  say "a PyTorch training job, from reports in testdata/ that were captured on an NVIDIA H100"
  demo_pair "$root"/testdata/frameworks/loader{,-fixed}.kerf
  local folder=$build/demo
  if ! demo_capture "$folder"; then
    folder=$root/testdata
    say "CUDA kernels, from reports in testdata/ that were captured on an NVIDIA H200"
  fi
  local before=$folder/kernels-before.kerf after=$folder/kernels-after.kerf
  demo_pair "$before" "$after"
  if [ ! -x "$build/bin/kerf-view" ]; then
    say "this build has no viewer"
  elif has_display; then
    "$build/bin/kerf-view" "$root/testdata/frameworks/loader.kerf" "$before"
  else
    say "there is no display. With one: build/bin/kerf-view testdata/frameworks/loader.kerf $before"
  fi
}

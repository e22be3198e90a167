# shellcheck shell=bash
# Holds other builds of the tools, cross-built or unpacked from an archive, against those in build/bin.

# expect_same STATUS TOOL ARGUMENT...: `runner` gives the status, and byte for byte the output of the tool in build/bin.
expect_same() {
  local wanted=$1 tool=$2 status=0
  shift 2
  "$build/bin/$tool" "$@" >"$scratch/ours" 2>"$scratch/log" || status=$?
  [ $status -eq "$wanted" ] || die "$tool $* gave status $status: $(cat "$scratch/log")"
  status=0
  "${runner[@]}" "$tool" "$@" </dev/null >"$scratch/theirs" 2>"$scratch/log" || status=$?
  [ $status -eq "$wanted" ] || die "$label: $tool $* gave status $status, not $wanted: $(cat "$scratch/log")"
  if ! cmp -s "$scratch/ours" "$scratch/theirs"; then
    diff "$scratch/ours" "$scratch/theirs" | sed -n 1,20p >&2 || true
    die "$label: $tool $* differs from the native build"
  fi
  checks=$((checks + 1))
}

check_committed_reports() {
  local file folder
  while IFS= read -r file; do
    expect_same 0 kerf-analyze --format json "$file"
  done < <(find testdata -name '*.kerf' ! -name newer-major.kerf | sort)
  for file in testdata/*-before.kerf; do
    expect_same 0 kerf-diff --format json --all-metrics "$file" "${file%-before.kerf}-after.kerf"
    expect_same 0 kerf-diff "$file" "${file%-before.kerf}-after.kerf"
  done
  for folder in testdata/runs/*/; do
    expect_same 0 kerf-diff --format json --base "$folder"run-0[123].kerf --new "$folder"run-0[456].kerf
  done
  expect_same 1 kerf-diff --format json --fail-on-regression 5 testdata/kernels-after.kerf testdata/kernels-before.kerf
  expect_same 2 kerf-analyze testdata/missing.kerf
  expect_same 2 kerf-analyze testdata/frozen/newer-major.kerf
}

# Each format is written by `runner`, in a folder and under names with spaces and characters that no code page holds.
check_awkward_paths() {
  local folder='Größe – 測定 🚀' kind
  mkdir "$scratch/$folder"
  cp testdata/gpt-before.kerf "$scratch/$folder/до правки.kerf"
  cd "$scratch" || exit
  expect_same 0 kerf-analyze --format json "$folder/до правки.kerf"
  expect_same 0 kerf-analyze --format json "$folder/"
  for kind in kerf json sqlite; do
    "${runner[@]}" kerf-convert "$folder/до правки.kerf" -o "$folder/après 变.$kind" 2>"$scratch/log" ||
      die "$label: kerf-convert failed: $(cat "$scratch/log")"
    "$build/bin/kerf-convert" "$folder/до правки.kerf" -o "native.$kind" 2>/dev/null
    [ $kind = sqlite ] || cmp "native.$kind" "$folder/après 变.$kind" || die "$label: kerf-convert wrote another .$kind"
    [ -s "$folder/après 变.$kind" ] || die "$label: kerf-convert did not write the file that was named"
  done
  expect_same 0 kerf-diff --format json "$folder/до правки.kerf" "$folder/après 变.json"
  gzip -c native.json >"$folder/après 变.json.gz"
  expect_same 0 kerf-analyze --format json "$folder/après 变.json.gz"
  "${runner[@]}" kerf-convert --force "$folder/après 变.json" -o "$folder/après 变.kerf" 2>"$scratch/log" ||
    die "$label: kerf-convert --force failed: $(cat "$scratch/log")"
  expect_same 0 kerf-analyze --format json "$folder/après 变.kerf"
}

check_corpus() {
  local file
  cd "$KERF_CORPUS" || exit
  while IFS= read -r file; do
    expect_same 0 kerf-analyze --format json "$file"
  done < <(find . -name '*.json' -o -name '*.json.gz' -o -name '*.sqlite' -o -name '*.csv' | grep '^\./.*/' | sort)
}

# check_same_results LABEL COMMAND...: COMMAND, followed by a tool's name and its arguments, runs that tool.
check_same_results() (
  label=$1 checks=0
  shift
  runner=("$@")
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$root" || exit
  check_committed_reports
  check_awkward_paths
  if [ -n "${KERF_CORPUS:-}" ]; then check_corpus; fi
  say "$label: $checks commands give the native build's output"
)

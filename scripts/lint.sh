# shellcheck shell=bash

use_lint_tools() {
  lint_env=${KERF_LINT_ENV:-$build/lint-env}
  # clang-22 has the headers that a compiler brings, such as stddef.h.
  ensure_packages "$lint_env" clang-tools=22.1 clang-22=22.1 ruff=0.16 mypy=2.3 shellcheck=0.11
}

# project_files PATTERN...: one a line. The workloads keep their own compact layout, which reports quote.
project_files() {
  git ls-files --cached --others --exclude-standard -- "$@" ':!testdata/' | while IFS= read -r file; do
    if [ -f "$file" ]; then echo "$file"; fi
  done
}

#: format              Lay out the C++ sources
command_format() {
  use_lint_tools
  cd "$root" || exit
  project_files '*.cpp' '*.h' '*.cu' | xargs "$lint_env/bin/clang-format" -i
}

#: tidy [FILE...]      Run clang-tidy, by default on every source that is built
command_tidy() {
  use_lint_tools
  use_python_package
  command_build kerf_generated
  cd "$root" || exit
  local flags=()
  if [ "$(uname -s)" = Linux ]; then
    flags=("--extra-arg=--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")"
      "--extra-arg=--sysroot=$(g++ -print-sysroot)" "--extra-arg=-isystem$env/include")
  fi
  if [ $# -gt 0 ]; then
    printf '%s\n' "$@"
  else
    project_files '*.cpp' | while IFS= read -r file; do
      if grep -qF "\"file\": \"$root/$file\"" "$build/compile_commands.json"; then echo "$file"; fi
    done
  fi | xargs -n 1 -P "$jobs" "$lint_env/bin/clang-tidy" -p "$build" --quiet ${flags[@]+"${flags[@]}"}
}

#: lint                Check layout, layering, scripts and Python, then run clang-tidy
command_lint() {
  use_lint_tools
  configure
  cd "$root" || exit
  project_files '*.cpp' '*.h' '*.cu' | xargs "$lint_env/bin/clang-format" --dry-run --Werror
  cmake -DROOT="$root" -P cmake/check_layers.cmake
  project_files '*.sh' dev .ci/run | xargs "$lint_env/bin/shellcheck" --exclude=SC2154
  git ls-files '*.py' | xargs "$lint_env/bin/ruff" check --no-cache --quiet
  local typed
  typed=$(project_files '*.py' ':!tests/')
  if [ -n "$typed" ]; then
    echo "$typed" | xargs "$lint_env/bin/mypy" --strict --ignore-missing-imports --cache-dir "$build/mypy"
  fi
  command_tidy "$@"
  say "lint passed"
}

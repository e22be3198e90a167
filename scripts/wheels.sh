# shellcheck shell=bash

# check_wheel VERSION: installs from $packages into a fresh environment outside the checkout, and uses it.
check_wheel() {
  local venv=$temporary/venv-$1 base=$build/pythons/$1
  ensure_packages "$base" "python=$1"
  "$base/bin/python" -m venv "$venv"
  "$venv/bin/pip" install --quiet --no-index --find-links "$packages" kerf-profiler >&2
  if [ "$(uname -s)" = Linux ] && find "$venv" -path '*/kerf*' -type f \( -name '*.so*' -o -path '*/kerf/bin/*' \) \
    -exec env -i ldd {} + 2>/dev/null | grep -F -e "$build/" -e 'not found' >&2; then
    die "the wheel for Python $1 needs libraries that it lacks"
  fi
  (cd "$temporary" && env -i PATH="$venv/bin:/usr/bin:/bin" python "$root/tests/python/installed.py" "$root/testdata")
  say "the wheel works with Python $1"
}

package_wheels() {
  local version wheel
  rm -f "$packages"/*.whl
  for version in 3.10 3.11 3.12; do
    ensure_packages "$build/pythons/$version" "python=$version"
    KERF_BUILD=$build "$build/pythons/$version/bin/python" -m pip wheel --quiet --no-deps --wheel-dir "$packages" "$root" >&2
  done
  for wheel in "$packages"/*.whl; do
    [ "$(wc -c <"$wheel")" -lt 25000000 ] || die "$wheel is over 25 MB"
    echo "$wheel"
  done
  for version in 3.10 3.11 3.12 3.14; do check_wheel "$version"; done
}

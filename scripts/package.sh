# shellcheck shell=bash

# stage NAME BUILD_FOLDER COMPONENT...: installs them into an empty $packages/NAME.
stage() {
  local folder=$packages/$1 from=$2 component
  shift 2
  rm -rf "$folder"
  for component in "$@"; do
    cmake --install "$from" --prefix "$folder" --component "$component" --strip >/dev/null
  done
  if [ -f "$root/LICENSE" ]; then cp "$root/LICENSE" "$folder"; fi
}

# archive NAME EXTENSION: packs the staged folder, prints the archive's path, and unpacks it again into $unpacked.
archive() {
  local file=$packages/$1.$2 options=(czf "$1.$2")
  if [ "$2" = zip ]; then options=(cf "$1.$2" --format=zip); fi
  (cd "$packages" && cmake -E tar "${options[@]}" "$1")
  rm -r "${packages:?}/$1"
  (cd "$unpacked" && cmake -E tar xf "$file")
  echo "$file"
}

run_unpacked() {
  local program=$1/bin/$2
  shift 2
  env -i PATH=/usr/bin:/bin "$program" "$@"
}

# The tools start, and take no library from the build or its environment.
check_self_contained() {
  local tool
  for tool in "$1"/bin/*; do
    if [ "$(uname -s)" = Linux ] && env -i ldd "$tool" | grep -F -e "$env/" -e "$build/" -e 'not found' >&2; then
      die "$tool needs libraries that its archive lacks"
    fi
    env -i "$tool" --version >/dev/null
  done
}

package_native() {
  local system name libraries=() path
  system=$(uname -s | sed 's/Darwin/macos/; s/Linux/linux/')-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
  if [ -f "$build/bin/libkerf_inject.so" ]; then
    name=kerf-capture-$version-$system
    stage "$name" "$build" capture
    native_notices >"$packages/$name/THIRD-PARTY-NOTICES.txt"
    archive "$name" tar.gz
    check_self_contained "$unpacked/$name"
  else
    say "there is no CUDA toolkit here, so no capture archive, and kerf-capture in the other one has only --host"
  fi

  name=kerf-$version-$system
  stage "$name" "$build" capture tools viewer docs
  cmake -DFOLDER="$packages/$name" -DENV_FOLDER="$env" -DLIST="$unpacked/libraries" \
    -P "$root/cmake/install/bundle.cmake" >/dev/null
  while IFS= read -r path; do libraries+=("$path"); done <"$unpacked/libraries"
  native_notices "${libraries[@]}" fonts/DejaVuSans.ttf fonts/SourceCodePro-Medium.ttf \
    >"$packages/$name/THIRD-PARTY-NOTICES.txt"
  archive "$name" tar.gz
  check_self_contained "$unpacked/$name"
  run_unpacked "$unpacked/$name" kerf-view --screenshot "$unpacked/view.png" "$root/testdata/kernels-before.kerf"
  check_same_results "$name" run_unpacked "$unpacked/$name"
}

package_windows() {
  local name=kerf-$version-windows-x64
  use_cross_tools windows-x64
  build_cross_tools windows-x64
  stage "$name" "$cross/windows-x64/kerf" tools docs
  windows_notices >"$packages/$name/THIRD-PARTY-NOTICES.txt"
  archive "$name" zip
  if x86_64-w64-mingw32-objdump -p "$unpacked/$name"/bin/*.exe | grep 'DLL Name' |
    grep -viE ' (kernel32|msvcrt|shell32|advapi32)\.dll' >&2; then
    die "the tools need a DLL that is no part of Windows"
  fi
  check_same_results "$name" run_cross windows-x64 "$unpacked/$name/bin"
}

#: package [windows-x64]   Make relocatable archives in build/packages, and try them unpacked elsewhere
command_package() {
  local packages=$build/packages version
  if [ $# -gt 1 ] || [ "${1:-windows-x64}" != windows-x64 ]; then die "package takes no target, or windows-x64"; fi
  command_build
  version=$("$build/bin/kerf-diff" --version | cut -d ' ' -f 2)
  temporary=$(mktemp -d)
  trap 'rm -rf "$temporary"' EXIT
  local unpacked="$temporary/somewhere else"
  mkdir -p "$packages" "$unpacked"
  if [ $# -eq 0 ]; then package_native; else package_windows; fi
}

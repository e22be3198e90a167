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
  local system name
  system=$(uname -s | sed 's/Darwin/macos/; s/Linux/linux/')-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
  if [ -f "$build/bin/libkerf_inject.so" ]; then
    name=kerf-capture-$version-$system
    stage "$name" "$build" capture
    native_notices include/backtrace.h >"$packages/$name/THIRD-PARTY-NOTICES.txt"
    archive "$name" tar.gz
    check_self_contained "$unpacked/$name"
  else
    say "there is no CUDA toolkit here, so no capture archive, and kerf-capture in the other one has only --host"
  fi

  name=kerf-$version-$system
  stage "$name" "$build" capture tools viewer docs
  cmake -DFOLDER="$packages/$name" -DENV_FOLDER="$env" -P "$root/cmake/install/bundle.cmake" >/dev/null
  cp "$build/THIRD-PARTY-NOTICES.txt" "$packages/$name"
  archive "$name" tar.gz
  check_self_contained "$unpacked/$name"
  run_unpacked "$unpacked/$name" kerf-view --screenshot "$unpacked/view.png" "$root/testdata/kernels-before.kerf"
  if [ -f "$web_page" ]; then run_unpacked "$unpacked/$name" kerf-view --html "$unpacked/view.html"; fi
  check_same_results "$name" run_unpacked "$unpacked/$name"
}

package_windows() {
  local name=kerf-$version-windows-x64
  use_cross_tools windows-x64
  build_cross_tools windows-x64
  stage "$name" "$cross/windows-x64/kerf" tools viewer docs
  cp "$web_page" "$packages/$name/share/kerf"
  { notices_heading && header_library_notices && cross_notices && viewer_notices && windows_notices; } \
    >"$packages/$name/THIRD-PARTY-NOTICES.txt"
  archive "$name" zip
  if x86_64-w64-mingw32-objdump -p "$unpacked/$name"/bin/*.exe | grep 'DLL Name' |
    grep -viE ' (kernel32|msvcrt|shell32|advapi32|user32|gdi32|imm32)\.dll' >&2; then
    die "the tools need a DLL that is no part of Windows"
  fi
  check_same_results "$name" run_cross windows-x64 "$unpacked/$name/bin"
  check_windows_viewer "$unpacked/$name/bin"
  run_cross windows-x64 "$unpacked/$name/bin" kerf-view --html "$unpacked/view.html" "$root/testdata/kernels-before.kerf"
}

#: build-portable      Build the tools as they are packaged: with Dear ImGui from its sources, and with notices
command_build_portable() {
  fetch_imgui_sources
  configure
  if ! grep -qxF "KERF_IMGUI_SOURCES:PATH=$imgui_sources" "$build/CMakeCache.txt"; then
    cmake -S "$root" -B "$build" --log-level=NOTICE -DKERF_IMGUI_SOURCES="$imgui_sources" >&2
  fi
  command_build
  tool_notices >"$build/THIRD-PARTY-NOTICES.txt"
}

#: package [windows-x64|wheels]   Make relocatable archives and wheels in build/packages, and try them elsewhere
command_package() {
  local packages=$build/packages version
  case $#:${1:-} in 0: | 1:windows-x64 | 1:wheels) ;; *) die "package takes no target, or windows-x64 or wheels" ;; esac
  if grep -qsx ID=debian /etc/os-release; then command_web; fi
  [ -f "$web_page" ] || say "the viewer for browsers is built on Debian. Copy it to $web_page, or these packages lack --html"
  command_build_portable
  version=$("$build/bin/kerf-diff" --version | cut -d ' ' -f 2)
  temporary=$(mktemp -d)
  trap 'rm -rf "$temporary"' EXIT
  local unpacked="$temporary/somewhere else"
  mkdir -p "$packages" "$unpacked"
  if [ $# -eq 0 ]; then package_native; fi
  if [ "${1:-wheels}" = wheels ]; then package_wheels; else package_windows; fi
}

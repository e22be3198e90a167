# shellcheck shell=bash
# Writes THIRD-PARTY-NOTICES.txt for an archive, from the licence files that came with each package.

notices_heading() {
  echo 'Kerf contains the following software, each under its own licence. CUPTI and the CUDA toolkit are not included.'
}

# notice TITLE FILE...
notice() {
  printf '\n%s\n%s\n%s\n' "$(printf '%078d' 0 | tr 0 =)" "$1" "$(printf '%078d' 0 | tr 0 =)"
  shift
  local file
  for file in "$@"; do
    echo
    cat "$file"
  done
}

# package_field RECORD KEY
package_field() { sed -n "s/^ \{2,4\}\"$2\": \"\(.*\)\",*\$/\1/p" "$1" | sed -n 1p; }

# package_notices PATH...: for the packages of the build environment that hold these files.
package_notices() {
  local path record folder files
  for path in "$@"; do
    grep -lF "\"$path\"" "$env"/conda-meta/*.json || die "no package in $env holds $path"
  done | sort -u | while IFS= read -r record; do
    folder=$(package_field "$record" extracted_package_dir)
    [ -d "$folder/info" ] || die "$folder, which has its licence, was cleaned away: remove $env and run this again"
    files=()
    while IFS= read -r path; do files+=("$path"); done < <(find "$folder/info/licenses" -type f 2>/dev/null | sort)
    notice "$(package_field "$record" name) $(package_field "$record" version) ($(package_field "$record" license))" \
      ${files[@]+"${files[@]}"}
  done
}

# The libraries that are only headers, which every tool on every system has compiled in.
header_library_notices() { package_notices include/CLI/CLI.hpp include/fmt/base.h include/toml++/toml.h; }

# native_notices PATH...: what is linked statically, and these files of the build environment.
native_notices() {
  notices_heading
  echo 'They are the builds of conda-forge, whose recipes name their sources. You may replace the shared ones in lib/.'
  header_library_notices
  if [ "$(uname -s)" = Linux ]; then set -- "$@" lib/libstdc++.so.6 lib/libgcc_s.so.1; fi
  package_notices include/capnp/message.h include/zstd.h "$@"
}

# Of the libraries that the cross builds and the viewer for browsers compile in.
cross_notices() {
  local sources=$cross/sources
  notice "Cap'n Proto (MIT)" "$sources/capnproto/LICENSE.txt"
  notice 'Zstandard (BSD-3-Clause)' "$sources/libzstd/LICENSE"
  notice 'simdjson (Apache-2.0)' "$sources/simdjson/LICENSE"
  notice 'SQLite (public domain)'
  notice 'zlib (Zlib)' "$sources/zlib/LICENSE"
  notice 'RE2 (BSD-3-Clause)' "$sources/re2/LICENSE"
  notice "Emscripten's runtime, with musl (MIT) and libc++ (Apache-2.0 with LLVM Exceptions)" \
    "$build"/web-env/lib/emscripten*/{LICENSE,system/lib/libc/musl/COPYRIGHT}
}

viewer_notices() {
  notice 'Dear ImGui (MIT)' "$imgui_sources/imgui/LICENSE.txt"
  notice 'ImPlot (MIT)' "$imgui_sources/implot/LICENSE"
  package_notices fonts/DejaVuSans.ttf fonts/SourceCodePro-Medium.ttf include/GLFW/glfw3.h include/png.h
}

# Of all five tools on this system.
tool_notices() {
  local own=(include/simdjson.h include/sqlite3.h include/zlib.h include/re2/re2.h)
  if [ "$(uname -s)" = Linux ]; then own+=(include/zlib-ng.h include/backtrace.h); fi
  native_notices "${own[@]}"
  viewer_notices
  if [ -f "$web_page" ] && [ -d "$cross/sources" ]; then cross_notices; fi
}

windows_notices() {
  notice "MinGW-w64's runtime and winpthreads" /usr/share/doc/mingw-w64-common/copyright
  notice "GCC's libstdc++ and libgcc (GPL-3.0 with the GCC Runtime Library Exception)"
}

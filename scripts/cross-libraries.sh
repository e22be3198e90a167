# shellcheck shell=bash
# The compilers and libraries behind `./dev cross`.

cross=${KERF_CROSS:-$build/cross}

# Debian keeps the makers' own archives, signed and for good. This RE2 is the last that needs no Abseil.
cross_sources='capnproto/trixie libzstd/trixie simdjson/bookworm sqlite3/trixie zlib/trixie re2/bookworm
  glfw3/trixie libpng1.6/trixie'

# use_cross_tools TARGET...
use_cross_tools() {
  local target needed=tcl
  for target in "$@"; do
    case $target in
      windows-x64) needed="$needed g++-mingw-w64-x86-64-posix wine wine64 xvfb xauth libgl1-mesa-dri libgl1" ;;
      linux-arm64) needed="$needed g++-aarch64-linux-gnu qemu-user" ;;
      macos-arm64 | web) ;;
      *) die "there is no target '$target': choose from $cross_targets" ;;
    esac
  done
  command -v dpkg >/dev/null || die "cross builds need Debian 12, such as the container image debian:12"
  # shellcheck disable=SC2086  # one word a package
  dpkg -s make gcc $needed >/dev/null 2>&1 || die "tools are missing: apt-get install make gcc $needed"
  # The schema compiler has to be of the library's version.
  ensure_packages "$cross/env" capnproto=1.1.0 zig=0.15.2
  export PATH="$PATH:$cross/env/bin" ZIG_GLOBAL_CACHE_DIR=$cross/zig-cache ZIG_LOCAL_CACHE_DIR=$cross/zig-cache
}

# Unpacks each into $cross/sources/NAME. apt gets a state of its own, so this needs no root and changes no settings.
fetch_cross_sources() (
  if [ "$(cat "$cross/sources/list" 2>/dev/null)" = "$cross_sources" ]; then return; fi
  local mirror source suite options
  # shellcheck disable=SC2016  # apt expands this
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [ -n "$mirror" ] || die "apt knows no Debian mirror: run apt-get update"
  say "fetching the libraries' sources into $cross/sources"
  rm -rf "$cross/sources"
  mkdir -p "$cross/sources" "$cross/apt/partial"
  for suite in bookworm trixie; do
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done >"$cross/apt.list"
  options=(-qq -o "Dir::Etc::SourceList=$cross/apt.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$cross/apt"
    -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o "APT::Sandbox::User=$(id -un)")
  cd "$cross/sources" || exit
  apt-get "${options[@]}" update >&2
  for source in $cross_sources; do
    apt-get "${options[@]}" source --tar-only --only-source "$source" >&2
    mkdir "${source%/*}"
    tar -xf "${source%/*}"_*.orig.tar.?z --strip-components=1 -C "${source%/*}"
  done
  # Debian left the generated Unicode tables out of that RE2; the next one has them, in the same layout.
  apt-get "${options[@]}" source --tar-only --only-source re2/trixie >&2
  tar -xf re2_*.orig.tar.gz --strip-components=1 -C re2 --wildcards '*/re2/perl_groups.cc' '*/re2/unicode_*.cc'
  (cd sqlite3 && ./configure --disable-tcl && make sqlite3.c) >sqlite3.log 2>&1 || die "see $PWD/sqlite3.log"
  echo "$cross_sources" >list
)

# cross_configure TARGET SOURCE_FOLDER BUILD_FOLDER OPTION...
cross_configure() {
  local target=$1 source=$2 folder=$3 type=Release
  shift 3
  if [ "$target" = macos-arm64 ]; then type=None; fi
  # shellcheck disable=SC2086  # KERF_CROSS_FLAGS is a list of words
  cmake -S "$source" -B "$folder" -G Ninja --log-level=WARNING -Wno-deprecated -DCMAKE_BUILD_TYPE=$type \
    -DCMAKE_TOOLCHAIN_FILE="$root/cmake/cross/$target.cmake" "$@" ${KERF_CROSS_FLAGS:-} >&2
}

# Installs them into $cross/TARGET/prefix.
build_cross_libraries() {
  local folder=$cross/$1
  fetch_cross_sources
  cross_configure "$1" "$root/cmake/cross/libraries" "$folder/libraries" -DSOURCES="$cross/sources" \
    -DHOST_ENV="$env" -DCMAKE_INSTALL_PREFIX="$folder/prefix" -DCMAKE_INSTALL_LIBDIR=lib \
    "-DCMAKE_C_FLAGS_RELEASE=-O2 -DNDEBUG" "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG"
  cmake --build "$folder/libraries" --parallel "$jobs" >&2
  cmake --install "$folder/libraries" >/dev/null
}

# shellcheck shell=bash

cross_targets='windows-x64 linux-arm64 macos-arm64'

# Leaves the command-line tools in $cross/TARGET/kerf/bin.
build_cross_tools() {
  local target=$1 folder=$cross/$1 viewer=ON name unlinked=()
  build_cross_libraries "$target"
  if [ "$target" = linux-arm64 ]; then viewer=OFF; fi
  for name in KERF_imgui_LIBRARY KERF_implot_LIBRARY PNG_LIBRARY OPENGL_gl_LIBRARY; do
    unlinked+=("-D$name=$folder/prefix/lib/libz.a")
  done
  if [ "$target" = macos-arm64 ]; then unlinked+=("-DOPENGL_INCLUDE_DIR=$folder/prefix/include"); fi
  cross_configure "$target" "$root" "$folder/kerf" -Wno-unused-cli -DKERF_BUILD_TESTS=OFF -DKERF_WITH_CUDA=OFF \
    -DKERF_WERROR=ON -DKERF_BUILD_VIEWER=$viewer "${unlinked[@]}" \
    -DCMAKE_FIND_ROOT_PATH="$folder/prefix" -DCMAKE_PREFIX_PATH="$folder/prefix" \
    -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY \
    -DKERF_CAPNP="$cross/env/bin/capnp" -DKERF_CAPNPC_CXX="$cross/env/bin/capnpc-c++" \
    -DKERF_TEXT_FONT="$env/fonts/DejaVuSans.ttf" -DKERF_CODE_FONT="$env/fonts/SourceCodePro-Medium.ttf"
  local tools=(kerf-analyze kerf-diff kerf-convert)
  if [ "$target" != windows-x64 ]; then tools+=(kerf-capture); fi
  cmake --build "$folder/kerf" --parallel "$jobs" --target "${tools[@]}" >&2
}

compile_cross_viewer() {
  local folder=$cross/$1/kerf main
  main=$(ninja -C "$folder" -t targets all | sed -n 's/^\(.*kerf-view\.dir.*main\.cpp\.o[bj]*\):.*/\1/p')
  cmake --build "$folder" --parallel "$jobs" --target kerf_view_core kerf_view_ui kerf_view_window "$main" >&2
}

# run_cross TARGET BIN_FOLDER TOOL ARGUMENT...
run_cross() {
  local target=$1 program=$2/$3
  shift 3
  case $target in
    windows-x64) LC_ALL=C.UTF-8 WINEPREFIX=$cross/wine WINEDEBUG=-all wine "$program.exe" "$@" ;;
    linux-arm64) qemu-aarch64 -L /usr/aarch64-linux-gnu "$program" "$@" ;;
  esac
}

#: cross [TARGET...]   Build for windows-x64, linux-arm64 and macos-arm64, and check what can be run here
command_cross() {
  local target
  # shellcheck disable=SC2086  # one word a target
  if [ $# -eq 0 ]; then set -- $cross_targets; fi
  use_cross_tools "$@"
  command_build kerf-analyze kerf-diff kerf-convert
  for target in "$@"; do
    build_cross_tools "$target"
    if [ "$target" = macos-arm64 ]; then
      say "$target: the command-line tools and the launcher link; they cannot be run here"
    else
      check_same_results "$target" run_cross "$target" "$cross/$target/kerf/bin"
    fi
    if [ "$target" != linux-arm64 ]; then
      compile_cross_viewer "$target"
      say "$target: the viewer compiles"
    fi
  done
}

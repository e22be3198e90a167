# shellcheck shell=bash

cross_targets='windows-x64 linux-arm64 macos-arm64'

# configure_cross TARGET OPTION...
configure_cross() {
  local target=$1 folder=$cross/$1
  shift
  build_cross_libraries "$target"
  cross_configure "$target" "$root" "$folder/kerf" -Wno-unused-cli -DKERF_BUILD_TESTS=OFF -DKERF_WITH_CUDA=OFF \
    -DKERF_WERROR=ON -DCMAKE_FIND_ROOT_PATH="$folder/prefix" -DCMAKE_PREFIX_PATH="$folder/prefix" \
    -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY \
    -DKERF_CAPNP="$cross/env/bin/capnp" -DKERF_CAPNPC_CXX="$cross/env/bin/capnpc-c++" \
    -DKERF_TEXT_FONT="$env/fonts/DejaVuSans.ttf" -DKERF_CODE_FONT="$env/fonts/SourceCodePro-Medium.ttf" "$@"
}

# Leaves the tools in $cross/TARGET/kerf/bin.
build_cross_tools() {
  local target=$1 tools=(kerf-analyze kerf-diff kerf-convert)
  case $target in
    windows-x64)
      fetch_imgui_sources
      configure_cross "$target" -DKERF_IMGUI_SOURCES="$imgui_sources"
      tools+=(kerf-view)
      ;;
    macos-arm64)
      configure_cross "$target" -D{KERF_imgui_LIBRARY,KERF_implot_LIBRARY,PNG_LIBRARY}="$cross/$target/prefix/lib/libz.a"
      tools+=(kerf-capture)
      ;;
    *)
      configure_cross "$target" -DKERF_BUILD_VIEWER=OFF
      tools+=(kerf-capture)
      ;;
  esac
  cmake --build "$cross/$target/kerf" --parallel "$jobs" --target "${tools[@]}" >&2
}

# Under Wine, in a window on a virtual display and with none. check_windows_viewer BIN_FOLDER
check_windows_viewer() {
  local picture=$cross/windows-x64/view.png
  rm -f "$picture"
  # A Wine server that started without this display would keep the viewer from it.
  WINEPREFIX=$cross/wine wineserver --wait
  LC_ALL=C.UTF-8 WINEPREFIX=$cross/wine WINEDEBUG=-all xvfb-run --auto-servernum wine "$1/kerf-view.exe" \
    --screenshot "$picture" "$root/testdata/kernels-before.kerf" 2>"$picture.log" || die "see $picture.log"
  if grep -F 'without a window' "$picture.log" >&2 || [ ! -s "$picture" ]; then die "the viewer opens no window under Wine"; fi
  say "windows-x64: the viewer drew $picture in a window"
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
    case $target in
      macos-arm64)
        compile_cross_viewer "$target"
        say "$target: the command-line tools and the launcher link, and the viewer compiles; they cannot be run here"
        ;;
      *) check_same_results "$target" run_cross "$target" "$cross/$target/kerf/bin" ;;
    esac
    if [ "$target" = windows-x64 ]; then check_windows_viewer "$cross/$target/kerf/bin"; fi
  done
}

# shellcheck shell=bash

configure() {
  use_build_environment
  export CCACHE_BASEDIR=$root CCACHE_DIR=${CCACHE_DIR:-$build/ccache}
  if [ -f "$build/build.ninja" ]; then return; fi
  local compiler=$env/bin/g++
  if [ "$(uname -s)" = Darwin ]; then compiler=$env/bin/clang++; fi
  # shellcheck disable=SC2086  # KERF_CMAKE_FLAGS is a list of words
  cmake -S "$root" -B "$build" -G Ninja --log-level=NOTICE -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DKERF_WERROR=ON \
    -DCMAKE_PREFIX_PATH="$env" "-DCMAKE_IGNORE_PREFIX_PATH=/usr;/usr/local;/;/opt/homebrew" ${KERF_CMAKE_FLAGS:-} >&2
}

#: build [TARGET...]   Build the tools into build/bin
command_build() {
  configure
  if [ $# -eq 0 ]; then set -- kerf_tools; fi
  cmake --build "$build" --parallel "$jobs" --target "$@" >&2
}

#: test [CTEST ARGS]   Build everything and run the tests
command_test() {
  use_python_package
  command_build all
  if [ -f "$build/bin/libkerf_inject.so" ]; then use_test_pythons; fi
  ctest --test-dir "$build" --parallel "$jobs" --output-on-failure --no-tests=error "$@"
}

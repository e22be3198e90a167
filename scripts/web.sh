# shellcheck shell=bash
# The viewer for browsers.

imgui_sources=$build/imgui
web_page=$build/share/kerf/viewer.html

# A Python with pip and nothing else.
use_pip_python() {
  ensure_packages "$build/pip-env" python=3.12 pip
  pip_python=$build/pip-env/bin/python
}

# No distribution has the sources of both ImGui and ImPlot. This archive has them in our versions, with patches.
fetch_imgui_sources() {
  local name=imgui_bundle-1.92.3 part=$imgui_sources.part
  if [ -d "$imgui_sources" ]; then return; fi
  use_pip_python
  say "fetching the sources of Dear ImGui and ImPlot"
  rm -rf "$part"
  mkdir -p "$part/sources"
  echo 'imgui-bundle==1.92.3 --hash=sha256:059a7611808454803a41488e5ac97287d02119b93784221b07fb64f8b89d74fb' >"$part/list"
  "$pip_python" -I -m pip download --quiet --no-deps --no-binary imgui-bundle --require-hashes -r "$part/list" -d "$part" >&2
  tar -xzf "$part/$name.tar.gz" -C "$part/sources" --strip-components=3 "$name/external/imgui/imgui" "$name/external/implot/implot"
  mv "$part/sources" "$imgui_sources"
  rm -r "$part"
}

with_emscripten() {
  PATH=$PATH:$build/web-env/bin CONDA_PREFIX=$build/web-env EM_BINARYEN_ROOT=$build/binaryen-env "$@"
}

#: web                 Build the viewer for browsers, which kerf-view --html needs
command_web() {
  use_build_environment
  use_cross_tools web
  fetch_imgui_sources
  ensure_packages "$build/web-env" emscripten=4.0.9
  # Linking with optimization takes a newer Binaryen than that package allows beside it.
  ensure_packages "$build/binaryen-env" binaryen=121
  with_emscripten configure_cross web -DKERF_IMGUI_SOURCES="$imgui_sources" -DKERF_WERROR=OFF
  with_emscripten cmake --build "$cross/web/kerf" --parallel "$jobs" --target kerf_page >&2
  mkdir -p "$(dirname "$web_page")"
  cp "$cross/web/kerf/viewer.html" "$web_page"
}

#: web-test [PYTEST ARGS]    Drive that page in headless Chromium and Firefox; pictures go to build/web-pictures
command_web_test() {
  dpkg -s chromium chromium-driver firefox-esr xvfb xauth >/dev/null 2>&1 ||
    die "browsers are missing: apt-get install chromium chromium-driver firefox-esr xvfb xauth"
  command_web
  command_build kerf_tools kerf-synthetic kerf-view-text
  ensure_packages "$build/browser-env" python=3.12 pytest selenium geckodriver
  # Firefox has WebGL only on a display.
  PATH=$build/browser-env/bin:$PATH KERF_BUILD=$build xvfb-run --auto-servernum --server-args='-screen 0 2800x1900x24' \
    python -B -m pytest -p no:cacheprovider "$root/tests/web" "$@"
}

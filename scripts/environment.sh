# shellcheck shell=bash
# Installs packages from conda-forge without root. Sourced by ./dev.

micromamba_version=2.3.2-0

find_installer() {
  local name platform
  for name in micromamba mamba conda "$build/tools/micromamba"; do
    if command -v "$name" >/dev/null 2>&1; then
      command -v "$name"
      return
    fi
  done
  case "$(uname -s)-$(uname -m)" in
    Linux-x86_64) platform=linux-64 ;;
    Linux-aarch64) platform=linux-aarch64 ;;
    Darwin-arm64) platform=osx-arm64 ;;
    Darwin-x86_64) platform=osx-64 ;;
    *) die "no micromamba is known for $(uname -sm): put micromamba, mamba or conda on PATH" ;;
  esac
  say "no micromamba, mamba or conda on PATH: fetching micromamba $micromamba_version from its makers into $build/tools"
  mkdir -p "$build/tools"
  curl -fsSL -o "$build/tools/micromamba.part" \
    "https://github.com/mamba-org/micromamba-releases/releases/download/$micromamba_version/micromamba-$platform" ||
    die "the download failed: put micromamba, mamba or conda on PATH and try again"
  chmod +x "$build/tools/micromamba.part"
  mv "$build/tools/micromamba.part" "$build/tools/micromamba"
  echo "$build/tools/micromamba"
}

# The packages of environment.yml for this system. Only mamba knows sel(), so it is resolved here.
build_packages() {
  local system=linux
  if [ "$(uname -s)" = Darwin ]; then system=osx; fi
  sed -n '/^dependencies:/,$p' "$root/environment.yml" |
    sed -n -e "s/^  - sel($system): //p" -e '/sel(/d' -e 's/^  - //p' |
    sed "s/^sysroot_linux-64/sysroot_linux-$(uname -m | sed 's/x86_64/64/')/"
}

# ensure_packages FOLDER PACKAGE...: does nothing when FOLDER already holds just these.
ensure_packages() {
  local folder=$1 installer
  shift
  if [ -f "$folder/.kerf-packages" ] && [ "$(cat "$folder/.kerf-packages")" = "$*" ]; then return; fi
  installer=$(find_installer)
  say "installing packages into $folder"
  local verb=create
  if [ -d "$folder/conda-meta" ]; then verb=install; fi
  "$installer" "$verb" --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
  echo "$*" >"$folder/.kerf-packages"
}

use_build_environment() {
  # shellcheck disable=SC2046  # one word a package
  ensure_packages "$env" $(build_packages)
  export PATH="$env/bin:$PATH"
}

name: build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # The viewer for browsers is the same page on every system.
  page:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates curl git xz-utils make gcc libc6-dev tcl \
            chromium chromium-driver firefox-esr xvfb xauth libgl1-mesa-dri libegl1
      - uses: actions/checkout@v4
      - run: ./dev web-test
      - uses: actions/upload-artifact@v4
        with:
          name: page
          path: build/share/kerf/viewer.html

  # The runners have no CUDA toolkit, so these build everything but local capture.
  native:
    needs: page
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: page
          path: build/share/kerf
      - run: ./dev test
      - run: ./dev lint
        if: runner.os == 'Linux'
      - run: ./dev package
      - uses: actions/upload-artifact@v4
        with:
          name: kerf-${{ matrix.os }}
          path: build/packages/

  windows:
    needs: page
    runs-on: windows-2022
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: ilammy/msvc-dev-cmd@v1
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-file: environment.yml
          init-shell: powershell
      - run: cmake --preset windows
      - run: cmake --build --preset windows
      - name: Compare two committed reports
        run: |
          $result = build-windows/bin/kerf-diff --format json testdata/kernels-before.kerf testdata/kernels-after.kerf | ConvertFrom-Json
          if ($result.verdict -ne 'faster') { throw "The verdict is '$($result.verdict)'" }
      - uses: actions/download-artifact@v4
        with:
          name: page
          path: build-windows/share/kerf
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.10
            3.11
            3.12
      - name: Build the wheels
        env:
          KERF_BUILD: build-windows
        run: |
          foreach ($version in '3.10', '3.11', '3.12') {
            py "-$version" -m pip wheel --no-deps --wheel-dir wheels .
            if ($LASTEXITCODE) { throw "No wheel for Python $version" }
          }
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-windows
          path: wheels/

  cross:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - name: Install the cross compilers and emulators
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates curl git xz-utils make gcc libc6-dev tcl \
            g++-mingw-w64-x86-64-posix wine wine64 xvfb xauth libgl1-mesa-dri libgl1 g++-aarch64-linux-gnu qemu-user
      - uses: actions/checkout@v4
      - run: ./dev cross
      - run: ./dev package windows-x64
      - uses: actions/upload-artifact@v4
        with:
          name: kerf-windows-x64
          path: build/packages/*.zip

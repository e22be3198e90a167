# Everything Kerf is built and tested with. `./dev` installs it into build/env.
name: kerf
channels:
  - conda-forge
dependencies:
  - cmake=4.4
  - ninja=1.13
  - ccache=4
  - pkg-config
  - capnproto=1.5.0
  - zstd=1.5.7
  - imgui=1.92.3
  - implot=0.17
  - glfw=3.5
  - cli11=2.7
  - gtest=1.18
  - fmt=12.2
  - simdjson=4.6
  # Later builds bring ICU, which is larger than all the rest.
  - libsqlite=3.50
  - zlib=1.3
  - libpng=1.6
  # On Linux, the last build that runs with the C++ library of manylinux_2_28.
  - sel(linux): re2=2022.06.01=*_0
  - sel(osx): re2=2025.11.05
  - sel(win): re2=2025.11.05
  - tomlplusplus=3.3
  - font-ttf-dejavu-sans-mono
  - font-ttf-source-code-pro
  - sel(osx): cxx-compiler
  - sel(linux): gxx=15.3
  - sel(linux): binutils
  - sel(linux): sysroot_linux-64=2.28
  - sel(linux): zstd-static=1.5.7
  - sel(linux): zlib-ng=2.3
  - sel(linux): backtrace=20260706
  - sel(linux): libgl-devel

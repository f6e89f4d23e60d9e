# shellcheck shell=bash
# Sourced by the scripts beside it: a cross-compiler, and builds of Debian's source packages for Windows.
VKBENCH_TOOLCHAIN=conda
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"

windows=$build_root/windows
target=$windows/root
sources=$windows/sources
set_up
install_conda "$root/tests/windows/environment.yml" "$build_root/mingw" "$windows"
export PATH=$build_root/mingw/bin:$PATH

# Takes the names of source packages, and unpacks each into a folder of that name.
fetch_sources() {
  rm -rf "$sources"
  use_later_debian "$sources/apt"
  (cd "$sources" && "${apt[@]}" source --download-only "${@/%//trixie}")
  local name
  for name; do
    mkdir "$sources/$name"
    tar -xf "$sources/$name"_*.orig.tar.?z -C "$sources/$name" --strip-components=1
  done
}

# Takes a folder of sources, one to build in, a target, and options for CMake.
cross_build() {
  {
    cmake -S "$1" -B "$2" -G Ninja --toolchain "$root/cmake/mingw.cmake" "-DCMAKE_INSTALL_PREFIX=$target" \
      -DCMAKE_{C,CXX}_COMPILER_LAUNCHER=ccache -DCMAKE_POLICY_VERSION_MINIMUM=3.5 -DCMAKE_BUILD_TYPE=Release \
      -DCMAKE_{C,CXX}_FLAGS_RELEASE=-DNDEBUG -DBUILD_TESTING=OFF "${@:4}" && ninja -C "$2" "$3"
  } >"$windows/log" 2>&1 || fail "$1 did not build for Windows: $(grep -v '^\[' "$windows/log" | tail -n 40)"
}

# Takes a fetched folder, and options for CMake.
cross_install() { cross_build "$sources/$1" "$sources/$1/out" install -DBUILD_SHARED_LIBS=OFF "${@:2}"; }

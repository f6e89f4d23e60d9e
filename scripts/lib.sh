# shellcheck shell=bash
# Sourced by the other scripts: installs the dependencies, sets the environment and builds.
# VKBENCH_TOOLCHAIN=conda|system overrides the choice; VKBENCH_BUILD moves the build folder.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

debian_packages=(
  g++ cmake ninja-build ccache libvulkan-dev mesa-vulkan-drivers vulkan-validationlayers libshaderc-dev
  libbenchmark-dev libcli11-dev libsqlite3-dev libtomlplusplus-dev nlohmann-json3-dev libfmt-dev libxxhash-dev
  zlib1g-dev libuv1-dev libutfcpp-dev libboost-dev spirv-headers librapidcheck-dev libgtest-dev libgmock-dev pkgconf python3-numpy
  glslang-tools
)

fail() {
  echo "vkbench: $*" >&2
  exit 3
}

conda=$(type -P micromamba || type -P mamba || type -P conda || true)
toolchain=${VKBENCH_TOOLCHAIN:-$([[ -n $conda ]] && echo conda || echo system)}
build_root=${VKBENCH_BUILD:-$root/build}
build=$build_root/$toolchain
prefix=$build_root/env
# So that several checkouts share one compiler cache.
export CCACHE_BASEDIR=$root

# Takes an environment.yml, the folder for it, and any folders that go stale with that.
install_conda() {
  cmp -s "$1" "$2/environment.yml" && return
  [[ -n $conda ]] || fail "VKBENCH_TOOLCHAIN=conda needs micromamba, mamba or conda on PATH"
  echo "Installing the dependencies into $2" >&2
  rm -rf "${@:2}"
  local create=(env create)
  [[ $conda == */conda ]] || create+=(--yes)
  "$conda" "${create[@]}" --quiet --prefix "$2" --file "$1" >&2 ||
    fail "could not create the conda environment; VKBENCH_TOOLCHAIN=system uses Debian's packages"
  cp "$1" "$2/environment.yml"
}

# llama.cpp, for the layer's tests. Call set_up first.
install_engine() {
  [[ $toolchain != conda ]] || install_conda "$root/tests/layer/environment.yml" "$build_root/engine"
}

# Takes package names.
install_debian() {
  type -P apt-get >/dev/null || fail "install micromamba, or build with plain CMake as docs/building.md describes"
  local installed
  installed=$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -c '^installed$' || true)
  ((installed >= $#)) && return
  echo "Installing Debian packages: $*" >&2
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@"; } >&2 ||
    fail "could not install the packages"
}

# Takes an empty folder, and sets `apt` to a command that keeps its state there. It sees the next Debian, and nothing installed.
use_later_debian() {
  mkdir -p "$1"/{lists,cache/archives}/partial
  local mirror
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Identifier: Packages' | grep -m 1 '/debian/$') ||
    fail "apt knows no mirror of Debian"
  printf '%s\n' {deb,deb-src}" $mirror "trixie{,-backports}" main" >"$1/sources.list"
  touch "$1/status"
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$1/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$1/lists"
    -o "Dir::State::status=$1/status" -o "Dir::Cache=$1/cache" -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
}

set_up() {
  mkdir -p "$build_root" || fail "cannot create $build_root; set VKBENCH_BUILD to a folder that you can write"
  # Two first runs at once would install and build over each other.
  exec 9>"$build_root/lock"
  if type -P flock >/dev/null; then flock 9; fi
  case $toolchain in
    conda)
      install_conda "$root/environment.yml" "$prefix" "$build"
      export PATH=$prefix/bin:$PATH
      # Added, not replaced: VK_DRIVER_FILES would hide a real GPU.
      local lavapipe=("$prefix"/share/vulkan/icd.d/lvp_icd.*.json)
      export VK_ADD_DRIVER_FILES=${lavapipe[0]}${VK_ADD_DRIVER_FILES:+:$VK_ADD_DRIVER_FILES}
      export VK_ADD_LAYER_PATH=$prefix/share/vulkan/explicit_layer.d${VK_ADD_LAYER_PATH:+:$VK_ADD_LAYER_PATH}
      cmake_options=("-DCMAKE_CXX_COMPILER=$prefix/bin/g++" "-DCMAKE_PREFIX_PATH=$prefix" "-DCMAKE_BUILD_RPATH=$prefix/lib")
      ;;
    system)
      install_debian "${debian_packages[@]}"
      cmake_options=(-DCMAKE_CXX_COMPILER=g++)
      ;;
    *) fail "VKBENCH_TOOLCHAIN must be conda or system, not $toolchain" ;;
  esac
}

# Call set_up first. The build folder keeps its cmake_options.
configure() {
  cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    "${cmake_options[@]}" >&2 || fail "CMake could not configure the build"
}

# Takes target names. Silent when nothing has changed.
build_targets() {
  set_up
  [[ -f $build/build.ninja ]] || configure
  ninja -C "$build" "$@" | { grep --line-buffered -vE '^ninja: (Entering|no work)|Re-checking globbed' >&2 || true; } ||
    fail "the build failed"
  exec 9>&-
}

# shellcheck shell=bash
# shellcheck disable=SC2154 # dependencies.sh sets deps
# The parts of ./dev that try Sinew on other processors, compilers and versions of Boost.

# What is built and tested for another processor needs these for that processor.
readonly cross_libraries=(
  libboost-context-dev libconcurrentqueue-dev liburing-dev libpugixml-dev nlohmann-json3-dev
  libcairo2-dev libpng-dev libturbojpeg0-dev librsvg2-2 libi2c-dev libevdev-dev
  libgtest-dev libgmock-dev libumockdev-dev umockdev)

want_new_boost() {
  [[ ! -f $deps/boost/include/boost/version.hpp ]] || return 0
  has micromamba || fail "the newest Boost comes from conda-forge: install micromamba first"
  from_conda_forge boost libboost-devel
}

want_cross() {
  is_debian || fail "cross-building is set up only on Debian"
  case $1 in
    armel) want_program arm-linux-gnueabi-g++ g++-arm-linux-gnueabi ;;
    arm64) want_program aarch64-linux-gnu-g++ g++-aarch64-linux-gnu ;;
  esac
  want_program qemu-arm qemu-user
  cmake/toolchains/sysroot.sh "$1" "$deps/$1" "${cross_libraries[@]}"
}

# want_preset PRESET: what it needs beyond the usual build.
want_preset() {
  case $1 in
    armel | arm64) want_cross "$1" ;;
    clang) want_program clang++-19 clang-19 && want_new_boost ;;
    new-boost) want_new_boost ;;
    gcc11) want_program g++-11 ;;
  esac
}

dev_cross() {
  local architectures=(armel arm64) architecture
  if [[ ${1:--} != -* ]]; then
    [[ $1 == armel || $1 == arm64 ]] || misuse "no architecture is called '$1'"
    architectures=("$1")
    shift
  fi
  want_product
  want_tests
  for architecture in "${architectures[@]}"; do
    want_preset "$architecture"
    configure "$architecture" -DSINEW_TESTS=ON -DSINEW_WERROR=ON
    cmake --build --preset "$architecture"
    ctest --preset "$architecture" "$@"
  done
}

# shellcheck shell=bash
# shellcheck disable=SC2154 # dependencies.sh sets deps
# The parts of ./dev that try Sinew on other processors, compilers and versions of Boost.

# What is built and tested for another processor needs these for that processor.
readonly cross_libraries=(
  libboost-context-dev libconcurrentqueue-dev libpugixml-dev nlohmann-json3-dev
  libcairo2-dev libpng-dev libturbojpeg0-dev librsvg2-2 libi2c-dev libevdev-dev
  libminizip-dev zlib1g-dev libcli11-dev libedit-dev fonts-dejavu-core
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
  local root=$deps/$1
  cmake/toolchains/unpack.sh "$1" "$root" "${cross_libraries[@]}"
  # The emulator looks for every path here first, so a /dev or an /etc would hide the real one.
  find "$root" "$root/usr" "$root/usr/share" -mindepth 1 -maxdepth 1 ! -name '.*' \
    ! -name usr ! -name lib ! -name include ! -name share ! -name cmake ! -name pkgconfig \
    ! -name doc ! -name fonts ! -name opt -exec rm -rf {} +
  if [[ $1 == armel ]]; then # where armel.cmake has programs look for their libraries
    mkdir -p "$root/opt/sinew"
    ln -sfn ../../usr/lib/arm-linux-gnueabi "$root/opt/sinew/lib"
  fi
  unpack_quickjs "$1" "$deps/quickjs-$1"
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

# The kernel is for ARMv7, as Debian has none for an ARMv5 machine that qemu emulates. It runs the
# same programs.
want_guest() {
  want_program qemu-system-arm
  want_program mke2fs e2fsprogs
  want_program depmod kmod
  want_program cpio
  cmake/toolchains/unpack.sh armhf "$deps/guest-kernel" linux-image-armmp
  cmake/toolchains/unpack.sh --alone armel "$deps/guest" \
    busybox-static sysvinit-core libc6 libselinux1 libpcre2-8-0
}

dev_board() {
  local targets=(sinew_program) script=
  case ${1:-} in
    test)
      targets+=(js_test old_kernel) script=tests/board/boot.py
      PATH=$PATH:/usr/sbin
      want_guest
      ;;
    count) targets+=(board_switches board_stand_ins) script=tests/board/instructions/count.py ;;
    ?*) misuse "board takes no arguments but 'test' and 'count'" ;;
  esac
  want_build_tools
  want_program python3
  want_program git # the tests look for it
  want_cross armel
  configure_cross armel
  cmake --build --preset armel --target "${targets[@]}"
  python3 -B cmake/board/pack.py build-armel/bin/sinew build/sinew-board.tar.gz \
    "$deps/armel" "$deps/quickjs-armel"
  if [[ $script ]]; then python3 -B "$script" "${@:2}"; fi
}

# `board` and `cross` configure alike, so that neither undoes the other's build.
configure_cross() {
  configure "$1" -DSINEW_TESTS=ON -DSINEW_WERROR=ON -DCMAKE_REQUIRE_FIND_PACKAGE_QuickJS=ON \
    -DSINEW_TEST_TIMEOUT=600 # the slowest test takes 40 s under the emulator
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
    configure_cross "$architecture"
    cmake --build --preset "$architecture"
    ctest --preset "$architecture" "$@"
  done
}

# shellcheck shell=bash
# How ./dev finds and installs what it needs. Each want_* notes a Debian package if the thing is
# missing, and install_wanted installs those together.

readonly deps="$PWD/.deps"
wanted=()
lists_are_fresh=false

has() { command -v "$1" >/dev/null; }
has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -E -xc++ - &>/dev/null
}
is_debian() { grep -Eqs '^ID(_LIKE)?=.*(debian|ubuntu)' /etc/os-release; }

apt_get() {
  local sudo=()
  if ((EUID != 0)); then
    has sudo || fail "run this as root, and then try again: apt-get $*"
    sudo=(sudo)
  fi
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 "$@"
}

refresh_lists() {
  # One broken source fails the update, though the others may have all that is needed.
  $lists_are_fresh || apt_get update || say "some package lists could not be updated"
  lists_are_fresh=true
}

is_packaged() { is_debian && refresh_lists && [[ -n $(apt-cache madison "$1") ]]; }

install_wanted() {
  ((${#wanted[@]} > 0)) || return 0
  is_debian || fail "only Debian and Ubuntu are set up automatically." \
    "Install your system's equivalents of these packages: ${wanted[*]}"
  say "installing ${wanted[*]}"
  refresh_lists
  apt_get install -y --no-install-recommends "${wanted[@]}" >/dev/null
  wanted=()
}

want_program() { has "$1" || wanted+=("${2:-$1}"); }
want_header() { has_header "$1" || wanted+=("$2"); }

# Boost's versions conflict, so this keeps to the one whose headers are installed.
want_boost() {
  [[ $("${CXX:-c++}" -print-file-name="libboost_$1.so") != /* ]] || return 0
  local version=""
  if is_debian; then
    version=$(dpkg-query -S /usr/include/boost/version.hpp 2>/dev/null |
      sed -n 's/^libboost\([0-9.]*\)-dev.*/\1/p') || true
  fi
  wanted+=("libboost-$1$version-dev")
}

from_conda_forge() {
  say "installing $2 from conda-forge into .deps/$1"
  micromamba create --yes --quiet --prefix "$deps/$1" --override-channels -c conda-forge "$2"
}

has_quickjs() {
  cmake -DCMAKE_SYSTEM_PREFIX_PATH='/usr/local;/usr' \
    -DCMAKE_LIBRARY_ARCHITECTURE="$("${CXX:-c++}" -print-multiarch)" \
    -P cmake/FindQuickJS.cmake &>/dev/null
}

# Ubuntu has packaged older releases than cmake/FindQuickJS.cmake accepts.
is_quickjs_packaged() {
  is_debian && refresh_lists && apt-cache madison libquickjs |
    awk -F' *[|] *' '$2 >= "2025.04.26" { found = 1 } END { exit !found }'
}

# unpack_quickjs ARCHITECTURE FOLDER. Debian 13 is the first release to have it. It is a static
# library, and the part that Sinew links needs nothing that Debian 12 lacks.
unpack_quickjs() { cmake/toolchains/unpack.sh --from trixie --alone "$1" "$2" libquickjs; }

want_quickjs() {
  if has_quickjs; then
    return
  elif is_quickjs_packaged; then
    wanted+=(libquickjs)
  elif has micromamba; then
    from_conda_forge quickjs quickjs=2025.09.13
  elif ! { is_debian && unpack_quickjs "$(dpkg --print-architecture)" "$deps/quickjs"; }; then
    say "QuickJS is missing, so JavaScript and the sinew program are left out. To get them," \
      "install micromamba and run this again, or install QuickJS and set QuickJS_ROOT."
  fi
}

want_build_tools() {
  want_program cmake
  want_program ninja ninja-build
  want_program pkg-config pkgconf
}

want_product() {
  want_program "${CXX:-c++}" g++
  want_build_tools
  install_wanted # the compiler and CMake are what look for the rest
  want_boost context
  has_header concurrentqueue/moodycamel/concurrentqueue.h || has_header concurrentqueue.h ||
    has_header moodycamel/concurrentqueue.h ||
    want_header concurrentqueue/concurrentqueue.h libconcurrentqueue-dev
  want_header pugixml.hpp libpugixml-dev
  want_header nlohmann/json.hpp nlohmann-json3-dev
  want_header cairo/cairo.h libcairo2-dev
  want_header png.h libpng-dev
  want_header turbojpeg.h libturbojpeg0-dev
  [[ -d /usr/share/fonts/truetype/dejavu ]] || ! is_debian || wanted+=(fonts-dejavu-core)
  ! is_debian || dpkg-query -L librsvg2-2 &>/dev/null || wanted+=(librsvg2-2)
  want_header minizip/unzip.h libminizip-dev
  want_header zlib.h zlib1g-dev
  want_header i2c/smbus.h libi2c-dev
  want_header libevdev-1.0/libevdev/libevdev.h libevdev-dev
  want_header CLI/CLI.hpp libcli11-dev
  want_header histedit.h libedit-dev
  want_quickjs
}

want_examples() {
  want_header uv.h libuv1-dev
  want_header openssl/ssl.h libssl-dev
  want_header hiredis/hiredis.h libhiredis-dev
  has pg_config || wanted+=(libpq-dev)
}

want_packaging() {
  want_program dpkg-shlibdeps dpkg-dev
  want_program file
}

want_tests() {
  want_examples
  ! is_debian || want_packaging
  want_program git
  want_header gtest/gtest.h libgtest-dev
  want_header gmock/gmock.h libgmock-dev
  want_header umockdev-1.0/umockdev.h libumockdev-dev
  want_program umockdev-wrapper umockdev
  want_header curl/curl.h libcurl4-openssl-dev
  want_header sqlite3.h libsqlite3-dev
  want_program openssl
  want_header relacy/relacy.hpp relacy-dev
  want_program redis-server
  want_program wrk
  want_program curl
  /usr/bin/python3 -c 'import websockets' 2>/dev/null || wanted+=(python3-websockets)
  has postgres || compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null ||
    say "PostgreSQL is missing, so one test is skipped. Installing it would start a server"
  pkg-config --exists Qt5Core 2>/dev/null || wanted+=(qtbase5-dev)
  want_program gdb
  want_program valgrind
  has mold || ! is_packaged mold || wanted+=(mold)
  want_program python3
}

# For tests/libraries/heavy.
want_libraries() {
  want_header grpcpp/grpcpp.h libgrpc++-dev
  want_header google/protobuf/message.h libprotobuf-dev
  want_header jemalloc/jemalloc.h libjemalloc-dev
  want_header libmemcached/memcached.h libmemcached-dev
  want_header Poco/Net/Net.h libpoco-dev
  want_header spdlog/spdlog.h libspdlog-dev
  want_header zmq.h libzmq3-dev
  want_program pg_config libpq-dev
  want_program pg_ctlcluster postgresql
  want_program memcached
}

# It links the sanitizers' large programs several times as fast. GCC knows of it from version 12.
can_use_mold() { "${CXX:-c++}" -fuse-ld=mold -Wl,--version &>/dev/null; }

# The baseline of the script benchmarks, which is too large to ask for anywhere else.
want_qtscript() { pkg-config --exists Qt5Script 2>/dev/null || ! is_packaged qtscript5-dev || wanted+=(qtscript5-dev); }

want_benchmarks() {
  want_header benchmark/benchmark.h libbenchmark-dev
  want_boost fiber
  want_header oneapi/tbb/version.h libtbb-dev
  want_header openssl/ssl.h libssl-dev
  want_program openssl
  want_program curl
  want_program wrk
  want_program python3
}

# conda-forge's is the current release, and so the fairer peer.
want_go() {
  if has go; then
    return
  elif has micromamba; then
    from_conda_forge go go-nocgo
  else
    wanted+=(golang-go)
  fi
}

want_linters() {
  want_program git
  want_program clang-format-19
  want_program clang-tidy-22 # the first to skip system headers, which makes it three times as fast
  want_program shellcheck
}

want_all_checks() {
  want_product
  want_tests
  want_benchmarks
  want_qtscript
  want_linters
}

PATH="$deps/go/bin:$PATH"

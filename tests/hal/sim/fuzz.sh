#!/usr/bin/env bash
# Fuzzes the readers of projects and rules for $1 seconds, under ASan and UBSan. It starts from the
# example fields, and from whatever has been put into build-fuzz/corpus.
set -euo pipefail
cd "$(dirname "$0")/../../.."

cmake -B build-fuzz --log-level=WARNING \
  -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_C_COMPILER=clang-19 \
  -DCMAKE_CXX_FLAGS='-O1 -gline-tables-only' -DSINEW_TESTS=ON -DSINEW_EXAMPLES=OFF \
  -DSINEW_SANITIZE=address,undefined,fuzzer-no-link
cmake --build build-fuzz --target fuzz_field

cd build-fuzz
mkdir -p corpus
cp ../examples/robot/grading/fields/*.xml corpus/
cp corpus/near.xml worldModel.xml
cmake -E tar cf corpus/near.qrs --format=zip worldModel.xml
# Every tag and attribute that the tests of rules use.
grep -Eoh "</?[A-Za-z][A-Za-z:-]*/?>?| [A-Za-z_0-9]+='[^'\"\\]*'" ../tests/hal/sim/rules_test.cpp |
  sort -u | sed 's/.*/"&"/' >words
bin/fuzz_field corpus -dict=words -max_len=8192 -timeout=10 -max_total_time="${1:-300}"

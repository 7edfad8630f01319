#!/usr/bin/env bash
# toolchain.sh g++|clang++|libc++|aarch64 plain|optimised: builds and runs the tests of golden values that way.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

compiler=("$1") run=() tuned=-march=native
case $1 in
libc++) compiler=(clang++ -stdlib=libc++) ;;
aarch64) compiler=(aarch64-linux-gnu-g++ -idirafter /usr/include) run=(qemu-aarch64 -L /usr/aarch64-linux-gnu) tuned=-mcpu=neoverse-n1 ;;
esac
[[ $2 == plain ]] && compiler+=(-O0) || compiler+=(-O3 "$tuned")

printf '#include "%s"\n' support/main.cpp contract/golden_test.cpp sampler/sampler_test.cpp >"$work/all.cpp"
# GNU's dialect, because it lets the compiler fuse multiplications and additions.
"${compiler[@]}" -std=gnu++20 -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS -DRELEASED_FILES="\"$PWD/released/files\"" -I../include -I. "$work/all.cpp" -pthread -o "$work/tests"
"${run[@]}" "$work/tests" --test-case='*golden*' | tee "$work/log"
! grep -Eq 'test cases: +0 ' "$work/log"

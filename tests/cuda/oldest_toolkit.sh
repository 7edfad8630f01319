#!/usr/bin/env bash
# oldest_toolkit.sh NVCC: that toolkit, of conda's layout, builds the whole CUDA suite and a program of the component
# cuda_compiled. And the headers refuse a toolkit that is one release older.
set -euo pipefail
nvcc=$1 root=$(cd "$(dirname "$0")/../.." && pwd) work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
toolkit=$(echo "$(dirname "$nvcc")"/../targets/*-linux)
"$nvcc" --version | grep 'release 12\.4,'

flags=(-std=c++20 -I"$root/include" -I"$root/tests" -arch=sm_70 -Werror all-warnings)
"$nvcc" "${flags[@]}" -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS "$root"/tests/cuda/{cuda_test,main}.cu -L"$toolkit/lib" -lcublas -o suite

"$nvcc" "${flags[@]}" -c "$root/src/cuda.cu" -o kernel.o
g++ -std=c++20 -I"$root/include" -isystem "$toolkit/include" "$root/tests/project/consumer/on_cuda/on_cuda.cpp" kernel.o \
    -L"$toolkit/lib" -lcudart_static -o on_cuda
./on_cuda | grep -E 'the last value is 40|while looking for a GPU'

printf '#include <cuda_runtime.h>\n#undef CUDART_VERSION\n#define CUDART_VERSION 12030\n#include <tensorloader/cuda.hpp>\n' >older.cpp
{ g++ -std=c++20 -I"$root/include" -isystem "$toolkit/include" -E older.cpp -o /dev/null 2>&1 || true; } | grep 'needs CUDA 12.4 or later'

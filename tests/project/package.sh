#!/usr/bin/env bash
# package.sh archive|fetch header-only|compiled SOURCE [DATA]: outside the checkout, builds the README's program as a user's
# project, and runs it. In compiled mode it also builds and runs a program that uses every part, or from git one that reads
# Parquet through the pyarrow on the PATH. With ON_CUDA=TRUE in the environment it adds one that uses the component cuda_compiled.
set -euo pipefail
mode=$2 source=$3 data=${4:-} work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$source/tests/project/consumer" .
cp "$source/examples/quickstart.cpp" consumer
# The project's own build tests the optimised library, and the kernel for each GPU.
settings=(-DMODE="$mode" -DTENSORLOADER_COMPILED_FLAGS=-O0 -DON_CUDA="${ON_CUDA:-}" -DCMAKE_CUDA_ARCHITECTURES=80-virtual)

if [[ $1 == archive ]]; then
    cmake -S "$source" -B package -DTENSORLOADER_TESTS=OFF -DTENSORLOADER_EXAMPLES=OFF
    cmake --build package --target package
    tar -xzf package/tensorloader-*.tar.gz
    rm -r package
    prefix=$(echo "$work"/tensorloader-*)
    # shellcheck disable=SC2046
    "${CXX:-c++}" -std=c++20 -MM $(PKG_CONFIG_PATH=$prefix/share/pkgconfig pkg-config --cflags tensorloader) consumer/quickstart.cpp >headers
    grep -q "$prefix" headers
    cmake -S consumer -B build -DCMAKE_PREFIX_PATH="$prefix" "${settings[@]}"
else
    # A repository of its own, so that changes that are not committed are tested too.
    git init --quiet --initial-branch main library
    cp -r "$source"/{CMakeLists.txt,cmake,include,src,tests,examples,benchmarks} library
    git -C library add .
    git -C library -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit --quiet --no-verify --message test
    cmake -S consumer -B build -DURL="file://$work/library" "${settings[@]}"
fi
cmake --build build

if [[ $mode == compiled ]]; then
    nm --demangle --undefined-only build/CMakeFiles/trainer.dir/quickstart.cpp.o >left_to_link
    grep -q open_idx left_to_link || { echo "Compiled mode did not leave open_idx to the library." && exit 1; }
    if [[ $1 == archive ]]; then
        build/every_part/every_part
    else
        python3 -c 'import pyarrow, pyarrow.parquet; pyarrow.parquet.write_table(pyarrow.table({"x": [3, 1, 4]}), "table.parquet")'
        build/with_parquet/with_parquet | grep '^3 1 4 $'
    fi
else
    [[ -z $(find build -name '*.a') ]] || { echo "Header-only use built a library." && exit 1; }
fi

[[ ${ON_CUDA:-} != TRUE ]] || build/on_cuda/on_cuda | grep -E 'the last value is 40|while looking for a GPU'

[[ -n $data ]] || { echo "It builds. Running it is skipped: that needs TENSORLOADER_DATA_DIR." && exit 77; }
cd "$data/mnist"
"$work/build/trainer" | grep '3000 batches, 300000 samples'

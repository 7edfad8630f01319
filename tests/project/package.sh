#!/usr/bin/env bash
# package.sh archive|fetch SOURCE EVERY_PART [DATA]: outside the checkout, builds the README's program in both modes as a
# user's project, and runs it. With EVERY_PART as ON, it also builds and runs a program that uses all of the compiled mode.
set -euo pipefail
source=$2 every_part=$3 data=${4:-} work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$source/tests/project/consumer" .
cp "$source/examples/quickstart.cpp" consumer
# The project's own build tests the optimised library.
settings=(-DEVERY_PART="$every_part" -DTENSORLOADER_COMPILED_FLAGS=-O0)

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
[[ -z $(find build -name '*.a') ]] || { echo "Header-only use built a library." && exit 1; }

cmake --build build --target compiled_trainer
nm --demangle --undefined-only "$(find build/CMakeFiles/compiled_trainer.dir -name '*.o')" >linked
grep -q open_idx linked || { echo "Compiled mode did not leave open_idx to the library." && exit 1; }
if [[ $every_part == ON ]]; then
    cmake --build build --target every_part
    build/every_part/every_part
fi

[[ -n $data ]] || { echo "It builds. Running it is skipped: that needs TENSORLOADER_DATA_DIR." && exit 77; }
cd "$data/mnist"
for program in trainer compiled_trainer; do
    "$work/build/$program" >"$work/$program.log"
    grep '3000 batches, 300000 samples' "$work/$program.log"
done
diff <(grep ^epoch "$work/trainer.log") <(grep ^epoch "$work/compiled_trainer.log")

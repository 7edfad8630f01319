# What the scripts share. Source it.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=$(getconf _NPROCESSORS_ONLN)
build_packages=(g++ make cmake ninja-build)
example_packages=(libarchive-dev libcli11-dev libeigen3-dev libfast-float-dev libhdf5-dev libjpeg-dev libpng-dev libprotozero-dev libsqlite3-dev libstb-dev libtiff-dev libwebp-dev libzip-dev nlohmann-json3-dev zlib1g-dev)
test_packages=(doctest-dev libbenchmark-dev libdlpack-dev libopenmpi-dev openmpi-bin)
lint_packages=(clang clang-format clang-tidy clang-tools python3-venv)

# Installs the Debian packages that are missing. Elsewhere it names them and goes on.
need() {
    if ! command -v apt-get >/dev/null; then
        echo "This needs your system's versions of these Debian packages: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    # One stale source among many must not stop the installation.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 || {
        echo "As root, run: apt-get install ${missing[*]}" >&2
        exit 1
    }
}

need_sanitizers() {
    need clang
    # Their runtime has a package of its own in newer releases.
    [[ -n $(find "$(clang++ -print-resource-dir)" -name 'libclang_rt.tsan*') ]] || need libclang-rt-dev
}

# Installs the programs that write the tests' tables into $tables_python, whose pyarrow also has the libraries that read Parquet.
# The Python package is built for it too.
tables_python=$root/build/tools/tables/bin/python
need_tables_python() {
    need python3-venv python3-dev
    [[ -x $tables_python ]] || python3 -m venv "$root/build/tools/tables"
    "$tables_python" -m pip install --quiet --disable-pip-version-check --no-compile --requirement "$root/tests/tables/requirements.txt" \
        --requirement "$root/tests/python/requirements.txt" "$@"
}

# configure PRESET [CMAKE FLAGS]
configure() {
    # CMake cannot change the generator of a folder that was configured for Make.
    [[ ! -f $root/build/$1/Makefile ]] || rm -r "${root:?}/build/$1"
    (cd "$root" && cmake --log-level=WARNING -Wno-dev -G Ninja --preset "$@" >/dev/null)
}

# build PRESET TARGET...
build() {
    cmake --build "$root/build/$1" --parallel "$jobs" --target "${@:2}" >&2
}

# build_with_root PREFIX: the programs that read .root files. The system's compiler builds them, because they need the
# system's other libraries, and they link to that conda prefix's newer libstdc++.
build_with_root() {
    need_tables_python uproot
    configure root-files -DROOT_DIR="$1/cmake" -DVdt_ROOT="$1" -DCMAKE_CXX_STANDARD_LIBRARIES="$1/lib/libstdc++.so.6" \
        -DCMAKE_EXE_LINKER_FLAGS="-Wl,--allow-shlib-undefined" -DTENSORLOADER_WERROR=ON \
        -DTENSORLOADER_TABLES_PYTHON="$tables_python" -DTENSORLOADER_PYARROW_PYTHON="$tables_python"
    build root-files dump inspect tmva_events
}

# build_root_comparison PREFIX: with the compiler that built that conda prefix's ROOT.
build_root_comparison() {
    configure root -DCMAKE_PREFIX_PATH="$1" -DCMAKE_CXX_COMPILER="$1/bin/g++"
    build root root_comparison
}

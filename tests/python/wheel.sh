#!/usr/bin/env bash
# wheel.sh wheel|git SOURCE PYTHON: installs the package into a new environment outside the checkout, and trains with it there.
# PYTHON has torch, which that environment borrows. The wheel has all that is found. From git, two components are left out.
set -euo pipefail
source=$2 python=$3 work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
"$python" -m venv environment
pip=(environment/bin/python -m pip --quiet --disable-pip-version-check)

# A repository of its own, so that changes that are not committed are tested too.
git init --quiet --initial-branch main library
cp -r "$source"/{CMakeLists.txt,README.md,pyproject.toml,cmake,docs,include,python,src} library
git -C library add .
git -C library -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit --quiet --no-verify --message test

if [[ $1 == wheel ]]; then
    "${pip[@]}" wheel --no-deps --wheel-dir wheels ./library
    rm -rf library
    "${pip[@]}" install wheels/tensorloader-*.whl
else
    CMAKE_ARGS="-DCMAKE_DISABLE_FIND_PACKAGE_JPEG=ON -DTENSORLOADER_CUDA=OFF" "${pip[@]}" install "git+file://$work/library"
    refusal() { environment/bin/python -c "import tensorloader as tl; $1" 2>&1 || true; }
    refusal 'tl.open_images(".")' | grep 'open_images was left out.*libjpeg-dev'
    refusal 'tl.DataLoader(tl.array([1], "x"), device="cuda")' | grep 'device="cuda" was left out'
fi

[[ $("${pip[@]:0:3}" list --disable-pip-version-check --format freeze --exclude pip --exclude setuptools | cut -d= -f1 | xargs) == "numpy tensorloader" ]]
packages() { "$1" -c 'import sysconfig; print(sysconfig.get_path("platlib"))'; }
ls "$(packages environment/bin/python)"/tensorloader/{_core.pyi,py.typed}
packages "$python" >"$(packages environment/bin/python)/borrowed.pth"
environment/bin/python "$source/examples/python/train_pytorch.py" /usr/share/datasets/fashion-mnist | tee printed
awk '/accuracy/ { last = $NF } END { exit !(last >= 0.86) }' printed

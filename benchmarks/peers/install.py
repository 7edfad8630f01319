"""The loaders, and how each is installed into a folder of its own."""
import dataclasses
import functools
import pathlib
import subprocess
import sys
import sysconfig
from typing import Callable

HERE = pathlib.Path(__file__).resolve().parent


def call(*command):
    subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def pip(*packages):
    call(sys.executable, "-m", "pip", "install", *packages)


def script(name, packages, _folder):
    pip(*packages.split())
    return [sys.executable, HERE / f"with_{name}.py"]


def program(name, folder, compiler, *flags):
    call(compiler, "-std=c++20", "-O2", "-pthread", HERE / f"with_{name}.cpp", "-o", folder / name, *flags)
    return [folder / name]


@functools.cache
def tensorloader(folder):
    return program("tensorloader", folder, "g++", f"-I{HERE.parent}", f"-I{HERE.parents[1]}/include")


@functools.cache
def package():
    pip("--force-reinstall", "--no-deps", HERE.parents[1])


def from_python(_folder):
    package()
    pip("torch")
    return [sys.executable, HERE / "with_package.py"]


def libtorch(folder):
    pip("torch")
    torch = pathlib.Path(sysconfig.get_path("platlib"), "torch")
    return program("libtorch", folder, "g++", f"-I{torch}/include", f"-I{torch}/include/torch/csrc/api/include",
                   f"-L{torch}/lib", f"-Wl,-rpath,{torch}/lib", "-ltorch_cpu", "-lc10")


def root(folder):
    prefix = folder.parent / "tools/root"  # Shared with scripts/test --all.
    if not (prefix / "bin/root-config").exists():
        call("micromamba", "create", "--yes", "--prefix", prefix, "--channel", "conda-forge", "root_base", "cxx-compiler")
    return program("root", folder, prefix / "bin/g++", "-lTMVA", "-lMatrix", "-lCore", "-lImt")


@dataclasses.dataclass(frozen=True)
class Loader:
    title: str
    install: Callable  # Gives the command that starts it.
    cannot: tuple = ()
    setting: str = ""  # Otherwise the fastest is taken.


def in_python(name, title, packages):
    return name, Loader(title, functools.partial(script, name, packages))


LOADERS = dict([("tensorloader", Loader("tensorloader", tensorloader, setting="vectors")),
                ("packed", Loader("tensorloader with pack", tensorloader, setting="pack")),
                ("numpy", Loader("tensorloader from Python, NumPy", from_python, setting="numpy")),
                ("torch", Loader("tensorloader from Python, PyTorch", from_python, setting="torch")),
                in_python("indexing", "NumPy or PyTorch indexing", "torch"),
                in_python("tf_data", "tf.data", "tensorflow-cpu"),
                in_python("ffcv", "FFCV", "torch torchvision numba opencv-python-headless ffcv"),
                in_python("dali", "DALI on the CPU", "nvidia-dali-cuda120"),
                ("root", Loader("ROOT", root, cannot=("cifar",))),
                ("libtorch", Loader("libtorch", libtorch)),
                in_python("mlx_data", "mlx-data", "mlx-data"),
                in_python("pytorch", "PyTorch's DataLoader", "torch torchvision"),
                in_python("grain", "Grain", "grain")])

"""The readers and writers of arrays, records, tokens and shards. docs/formats.md and docs/shards.md describe the files."""
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Names, Path, Paths, member, name_list, path_list
from ._core import ChunkCache, CifarPart, DType, MnistPart
from ._dataset import AnyDataset, native_dataset
from ._errors import Error, require
from ._schema import DTypeLike, SchemaLike, dtype_from, native_schema, schema_from


def open_npy(path: Path, field: str = "data", layout: str = "") -> AnyDataset:
    """A .npy file as a dataset of one field. The file is mapped, so do not change it while the dataset lives."""
    return AnyDataset(_core.open_npy(path, field, layout))


def save_npy(data: AnyDataset, field: str, path: Path) -> None:
    """Writes one field of every sample, through a temporary and a rename."""
    _core.save_npy(native_dataset(data), field, path)


def open_npz(path: Path, arrays: Names = ()) -> AnyDataset:
    """A field for each of `arrays`, or for every array in the archive. They are read into memory."""
    require("npz", "open_npz")
    return AnyDataset(_core.open_npz(path, name_list(arrays)))


def open_idx(path: Path, field: str = "data") -> AnyDataset:
    """A file in MNIST's format, plain or gzipped, as a dataset of one field."""
    require("idx", "open_idx")
    return AnyDataset(_core.open_idx(path, field))


def open_mnist(folder: Path, part: MnistPart | str = MnistPart.train, set: str = "") -> AnyDataset:
    """The fields "image" and "label" of MNIST or a set like it. Where the folder has several sets, `set` names one."""
    require("idx", "open_mnist")
    return AnyDataset(_core.open_mnist(folder, member(MnistPart, part), set))


def open_cifar(folder: Path, part: CifarPart | str = CifarPart.train) -> AnyDataset:
    """The fields "label" and "image" of the binary version of CIFAR-10 or CIFAR-100."""
    return AnyDataset(_core.open_cifar(folder, member(CifarPart, part)))


def open_records(files: Paths, schema: SchemaLike, *, skip: int = 0, byte_order: Literal["little", "big"] = "little",
                 raw: bool = False) -> AnyDataset:
    """Binary files in which each sample is the schema's fields one after another. `skip` is the bytes of each file's header."""
    if byte_order not in ("little", "big"):
        raise Error(f'open_records: byte_order is {byte_order!r}. Use "little" or "big".')
    return AnyDataset(_core.open_records(path_list(files), native_schema(schema_from(schema)), skip, byte_order == "big", raw))


def open_files(paths: Paths, field: str = "image") -> AnyDataset:
    """Sample i is the bytes of file i, such as `decode_image` takes."""
    return AnyDataset(_core.open_files(path_list(paths), field))


def open_tokens(files: Paths, length: int = 1024, *, dtype: DTypeLike = DType.u16, stride: int = 0, skip: int = 0,
                raw: bool = False) -> AnyDataset:
    """Windows of token ids, as the fields "input" and "target", which is one token further on. A `stride` of 0 is `length`."""
    return AnyDataset(_core.open_tokens(path_list(files), length, dtype_from(dtype), stride, skip, raw))


def open_documents(files: Paths, *, end_token: int | None = None, start_token: int | None = None, dtype: DTypeLike = DType.u16,
                   skip: int = 0, raw: bool = False) -> AnyDataset:
    """The variable field "tokens", with one sample a document. Give the id that ends each one, or the id that starts it."""
    return AnyDataset(_core.open_documents(path_list(files), end_token=end_token, start_token=start_token, dtype=dtype_from(dtype),
                                           skip=skip, raw=raw))


def open_megatron(prefixes: Paths, *, modes: bool = False) -> AnyDataset:
    """Megatron's pairs of .bin and .idx files, as the variable field "tokens"."""
    return AnyDataset(_core.open_megatron(path_list(prefixes), modes))


def open_datarepo(json: Path, *, names: Names = (), data: Path | None = None) -> AnyDataset:
    """A static datarepo of NNStreamer. `data` is the file of samples, which by default lies beside the JSON file."""
    require("datarepo", "open_datarepo")
    return AnyDataset(_core.open_datarepo(json, names=name_list(names), data=data))


def save_datarepo(data: AnyDataset, json: Path) -> None:
    """Writes the JSON file, and the samples beside it with the ending .data."""
    require("datarepo", "save_datarepo")
    _core.save_datarepo(native_dataset(data), json)


def open_hdf5(files: Paths, names: Names = (), *, cache: ChunkCache | None = None) -> AnyDataset:
    """A field for each of the arrays `names`, or for all of them. The files follow each other."""
    require("hdf5", "open_hdf5")
    return AnyDataset(_core.open_hdf5(path_list(files), name_list(names), cache or ChunkCache.common()))


def open_webdataset(files: Paths, *, fields: Names = (), cache: ChunkCache | None = None) -> AnyDataset:
    """Tar shards, a folder of them or a pattern such as "train-{000..146}.tar", with a field for each extension."""
    require("webdataset", "open_webdataset")
    return AnyDataset(_core.open_webdataset(path_list(files), name_list(fields), cache or ChunkCache.common()))


class PnmImage(NamedTuple):
    """`values` is [height, width], with a last axis of 3 for colour. `max_value` is white."""

    shape: tuple[int, ...]
    max_value: int
    values: NDArray[np.uint16]


def read_pnm(path: Path) -> PnmImage:
    """Reads a PGM or PPM file."""
    found: tuple[Any, ...] = _core.read_pnm(path)
    shape, max_value, values = found
    return PnmImage(tuple(shape.extents()), max_value, values.reshape(shape.extents()))

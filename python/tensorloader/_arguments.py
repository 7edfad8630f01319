"""Brings the forms in which people give an argument to the one that the native module takes."""
import enum
import os
from collections.abc import Iterable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._core import DType
from ._errors import Error
from ._schema import dtype_from, stored_type

Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Path | Iterable[Path]
Names: TypeAlias = str | Iterable[str]
ArrayLike: TypeAlias = Any
"""A NumPy array, anything on the host that speaks DLPack, such as a tensor, or nested lists."""

Member = TypeVar("Member", bound=enum.Enum)


def member(kind: type[Member], given: Member | str) -> Member:
    """An option such as `tail` is a member of an enumeration, or that member's name."""
    if isinstance(given, kind):
        return given
    if isinstance(given, str) and given in kind.__members__:
        return kind[given]
    raise Error(f"{given!r} is not a {kind.__name__}. Use one of {', '.join(map(repr, kind.__members__))}.")


def path_list(given: Paths) -> list[Path]:
    return [given] if isinstance(given, str | bytes | os.PathLike) else list(given)


def name_list(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _is_torch_tensor(values: object) -> bool:
    return any(kind.__module__ == "torch" and kind.__name__ == "Tensor" for kind in type(values).__mro__)


def as_numpy(values: ArrayLike) -> NDArray[Any]:
    """A view of the values if they are an array of any library, and otherwise a new array."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise Error("the array has masked values, which would be read as data. Use its filled() method first.")
    if _is_torch_tensor(values):
        if values.device.type != "cpu":
            raise Error(f"the tensor is on the device {values.device}. Copy it to the host first, with cpu().")
        return np.asarray(values.detach().resolve_neg().numpy())
    if hasattr(values, "__dlpack__") and not hasattr(values, "__array__"):
        return np.from_dlpack(values)
    return np.asarray(values)


def is_torch_bf16(values: ArrayLike) -> bool:
    """NumPy cannot view such a tensor."""
    return _is_torch_tensor(values) and str(values.dtype) == "torch.bfloat16"


def as_stored(values: ArrayLike) -> tuple[NDArray[Any], DType]:
    """Returns the values as the native module takes them, and their type. They are copied only if it could not read them in place."""
    if is_torch_bf16(values):
        import torch

        return as_numpy(values.detach().view(torch.int16)).view(np.uint16), DType.bf16
    array = as_numpy(values)
    if array.dtype.kind in "OSU":
        raise Error(f"the values are not an array of numbers: NumPy gives them the type {array.dtype}. "
                    "For text or for samples of different lengths, use ragged, from_sequence or from_arrow.")
    dtype = dtype_from(array.dtype)
    has_whole_strides = all(stride % array.itemsize == 0 for stride in array.strides)
    if not (array.dtype.isnative and array.flags.aligned and has_whole_strides):
        array = array.astype(array.dtype.newbyteorder("="), order="C")
    return array.view(stored_type(dtype)), dtype


def _as_vector(values: ArrayLike, what: str) -> NDArray[Any]:
    array = as_numpy(list(values) if iter(values) is values else values)
    if array.ndim != 1:
        raise Error(f"{what} must be a flat list, but it has the shape {array.shape}.")
    return array


def index_array(values: ArrayLike, what: str) -> NDArray[np.int64]:
    array = _as_vector(values, what)
    if array.dtype.kind == "b":
        raise Error(f"{what} is a mask, which would be read as the numbers 0 and 1. Give numpy.flatnonzero(mask).")
    if array.dtype.kind not in "iu" and array.size > 0:
        raise Error(f"{what} must be whole numbers, but NumPy gives them the type {array.dtype}.")
    return np.ascontiguousarray(array, np.int64)


def number_array(values: ArrayLike, what: str) -> NDArray[np.float64]:
    return np.ascontiguousarray(_as_vector(values, what), np.float64)


def number_list(values: ArrayLike) -> list[float]:
    """For a parameter that is one number, or one for each channel."""
    return [float(value) for value in as_numpy(values).ravel()]

"""What one sample is made of: fields, each with a type and a shape."""
import dataclasses
import enum
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from . import _core
from ._core import DType
from ._errors import Error

DTypeLike: TypeAlias = Any
"""A DType, its name such as "f32", a long name such as "float32", or a type of NumPy, PyTorch or JAX."""

LONG_NAMES = {DType.u8: "uint8", DType.i8: "int8", DType.u16: "uint16", DType.i16: "int16", DType.u32: "uint32", DType.i32: "int32",
              DType.u64: "uint64", DType.i64: "int64", DType.f16: "float16", DType.bf16: "bfloat16", DType.f32: "float32",
              DType.f64: "float64"}
_BY_NAME = {**{dtype.name: dtype for dtype in DType}, **{name: dtype for dtype, name in LONG_NAMES.items()}, "bool": DType.u8}


def dtype_from(given: DTypeLike) -> DType:
    if isinstance(given, DType):
        return given
    # NumPy's own short names are not taken, because they count bytes where ours count bits.
    if isinstance(given, str):
        name = given
    elif type(given).__module__ == "torch":
        name = str(given).removeprefix("torch.")
    else:
        name = "None" if given is None else np.dtype(given).name
    if name not in _BY_NAME:
        raise Error(f"{given!r} is not a type that a field can have. Use one of {', '.join(dtype.name for dtype in DType)}.")
    return _BY_NAME[name]


def stored_type(dtype: DType) -> np.dtype[Any]:
    """The NumPy type in which the native module takes and gives these elements. For bf16 that is their bits."""
    return np.dtype("uint16" if dtype is DType.bf16 else LONG_NAMES[dtype])


def numpy_type(dtype: DType) -> np.dtype[Any]:
    """The NumPy type in which users see these elements."""
    if dtype is not DType.bf16:
        return stored_type(dtype)
    try:
        import ml_dtypes
    except ImportError:
        raise Error('NumPy has no bf16 of its own. Run pip install ml_dtypes, cast the field to f32, or use output="torch".') from None
    bfloat16: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return bfloat16


class Variable(enum.Enum):
    """The type of `variable`."""

    variable = enum.auto()

    def __repr__(self) -> str:
        return "variable"


variable = Variable.variable
"""Stands for a first axis whose extent differs from sample to sample, as in `(variable, 80)`."""

Shape: TypeAlias = tuple[int | Variable, ...]
ShapeLike: TypeAlias = Iterable[SupportsIndex | Variable] | SupportsIndex | Variable


def shape_from(given: ShapeLike) -> Shape:
    extents = given if isinstance(given, Iterable) else [given]
    return tuple(extent if isinstance(extent, Variable) else operator.index(extent) for extent in extents)


def native_shape(given: ShapeLike) -> _core.Shape:
    return _core.Shape([None if isinstance(extent, Variable) else extent for extent in shape_from(given)])


def shape_of(native: _core.Shape) -> Shape:
    return tuple(variable if extent is None else extent for extent in native.extents())


@dataclasses.dataclass(frozen=True, init=False)
class Field:
    """One part of a sample. `layout` has a capital letter for each axis, such as "HWC"."""

    name: str
    dtype: DType
    shape: Shape
    layout: str

    def __init__(self, name: str, dtype: DTypeLike = DType.f32, shape: ShapeLike = (), layout: str = "") -> None:
        # The class is frozen, so even its constructor has to go round its own __setattr__.
        vars(self).update(name=name, dtype=dtype_from(dtype), shape=shape_from(shape), layout=layout)

    def is_variable(self) -> bool:
        """Whether the first axis differs from sample to sample."""
        return self.shape[:1] == (variable,)


SchemaLike: TypeAlias = Iterable[Field | tuple[Any, ...]] | Field
"""Fields, or tuples of their arguments."""


def schema_from(given: SchemaLike) -> list[Field]:
    schema = []
    for entry in [given] if isinstance(given, Field) else given:
        if not isinstance(entry, Field | tuple | list):
            raise TypeError(f'a schema is a list of fields, such as [tl.Field("x", "f32", (3,))], but it has {entry!r}.')
        schema.append(entry if isinstance(entry, Field) else Field(*entry))
    return schema


def native_schema(schema: Iterable[Field]) -> list[_core.Field]:
    return [_core.Field(field.name, field.dtype, native_shape(field.shape), field.layout) for field in schema]


def schema_of(native: Iterable[_core.Field]) -> list[Field]:
    return [Field(field.name, field.dtype, shape_of(field.shape), field.layout) for field in native]


def array_shape(field: Field) -> tuple[int, ...]:
    """One sample's shape as NumPy's reshape takes it, with -1 for a variable axis."""
    return tuple(-1 if isinstance(extent, Variable) else extent for extent in field.shape)

"""Turns what a user's function gives into a field's bytes. A value that the field would change is refused."""
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import ArrayLike, as_numpy, as_stored, is_torch_bf16
from ._core import DType
from ._errors import Error
from ._schema import LONG_NAMES, Field, array_shape, numpy_type, variable

TEXT_TYPES = (str, bytes, bytearray)


def as_array(value: ArrayLike) -> NDArray[Any]:
    """Text becomes its bytes in UTF-8."""
    if type(value) is np.ndarray:
        return value
    if isinstance(value, TEXT_TYPES):
        return np.frombuffer(value.encode() if isinstance(value, str) else value, np.uint8)
    return as_numpy(value.float() if is_torch_bf16(value) else value)


def field_for(name: str, value: ArrayLike, is_variable: bool) -> Field:
    """The field that a first sample's value suggests."""
    if isinstance(value, TEXT_TYPES):
        return Field(name, DType.u8, [variable])
    if isinstance(value, list | tuple) and len(value) == 0:
        raise Error(f'the first sample\'s "{name}" is empty, so it does not show a type. Give a schema.')
    try:
        stored, dtype = as_stored(value)
    except (Error, ValueError) as error:
        raise Error(f'the first sample\'s "{name}" is a {type(value).__name__}, which cannot be a field: {error}') from None
    if is_variable and stored.ndim == 0:
        raise Error(f'the first sample\'s "{name}" is one number, so it cannot be variable.')
    return Field(name, dtype, [variable, *stored.shape[1:]] if is_variable else stored.shape)


class Converter:
    """Checks and converts the values of one field."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self.shape = array_shape(field)
        self.is_variable = field.is_variable()
        self.dtype = numpy_type(field.dtype)

    def zeros(self, length: int = 0) -> NDArray[Any]:
        """`length` is for a variable field."""
        return np.zeros((length, *self.shape[1:]) if self.is_variable else self.shape, self.dtype)

    def convert(self, value: ArrayLike) -> NDArray[Any]:
        if isinstance(value, TEXT_TYPES) and self.field.dtype is not DType.u8:
            raise Error(f'"{self.field.name}" is text, but the field is {self.field.dtype.name}. Only a u8 field takes the bytes of text.')
        array = as_array(value)
        if array.shape != self.shape:
            array = self._in_shape(array)
        return array if array.dtype == self.dtype else self._in_type(array)

    def _in_shape(self, array: NDArray[Any]) -> NDArray[Any]:
        if self.is_variable and array.ndim > 0 and array.shape[1:] == self.shape[1:]:
            return array
        if self.is_variable and array.shape == (0,):
            return self.zeros()
        if not self.is_variable and array.size == 1 and all(extent == 1 for extent in self.shape):
            return array.reshape(self.shape)
        only_length_differs = array.ndim == len(self.shape) and array.shape[1:] == self.shape[1:]
        advice = "If its length varies, start its shape with tl.variable, or name it in from_sequence's variable."
        raise Error(f'"{self.field.name}" has the shape {array.shape}, but the field has {self.field.shape}. '
                    + (advice if only_length_differs else "Give all samples that shape."))

    def _in_type(self, array: NDArray[Any]) -> NDArray[Any]:
        name = self.field.name
        if array.dtype.kind not in "biuf" and array.dtype.name != LONG_NAMES[DType.bf16]:
            raise Error(f'"{name}" is not made of real numbers: NumPy gives it the type {array.dtype}.')
        with np.errstate(invalid="ignore", over="ignore"):
            converted = array.astype(self.dtype)
        # A float may be rounded, but it must not overflow.
        is_kept = converted == array if self.dtype.kind in "iu" else np.isfinite(converted) == np.isfinite(array)
        if not is_kept.all():
            raise Error(f'"{name}" has the value {array[~is_kept][0]}, which the field\'s type {self.field.dtype.name} cannot hold. '
                        "Give the field a wider type, or convert the value yourself.")
        return converted

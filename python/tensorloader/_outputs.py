"""Turns the arrays that the native module gives into those of the framework that the user has chosen."""
import importlib
import sys
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from ._batch import register_with_jax
from ._core import DType
from ._errors import Error
from ._schema import Field, numpy_type

Output: TypeAlias = Literal["numpy", "torch", "jax", "dlpack"]
Convert: TypeAlias = Callable[[Any], Any]


def framework_for(output: Output) -> Any:
    """Checks the option, and returns its module."""
    if output not in ("numpy", "torch", "jax", "dlpack"):
        raise Error(f'output is {output!r}. Use "numpy", "torch", "jax" or "dlpack".')
    try:
        framework = np if output == "dlpack" else importlib.import_module(output)
    except ImportError as error:
        raise Error(f'output="{output}" needs that package. Run pip install {output}.') from error
    if "jax" in sys.modules:
        register_with_jax()
    return framework


def _to_torch(torch: Any, field: Field) -> Convert:
    if field.dtype is DType.bf16:
        return lambda array: torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    convert: Convert = torch.from_numpy
    return convert


def _to_numpy(field: Field) -> Convert | None:
    dtype = numpy_type(field.dtype)
    return (lambda array: array.view(dtype)) if field.dtype is DType.bf16 else None


def _to_jax(jax: Any, field: Field) -> Convert:
    dtype = numpy_type(field.dtype)

    def convert(array: Any) -> Any:
        # Unless its 64-bit types are switched on, JAX narrows integers without a look at them.
        if field.dtype in (DType.i64, DType.u64) and not jax.config.jax_enable_x64 and array.size > 0:
            narrow = np.iinfo(np.int32 if field.dtype is DType.i64 else np.uint32)
            if array.min() < narrow.min or array.max() > narrow.max:
                raise Error(f'"{field.name}" has values beyond 32 bits, which JAX would cut off. Set its option jax_enable_x64.')
        return jax.device_put(array.view(dtype))

    return convert


def host_converter(output: Output, framework: Any, field: Field) -> Convert | None:
    """None stands for no conversion. NumPy's arrays speak DLPack themselves."""
    if output == "torch":
        return _to_torch(framework, field)
    if output == "jax":
        return _to_jax(framework, field)
    return _to_numpy(field)

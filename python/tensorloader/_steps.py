"""How steps are given to a field, and the steps on values and on sequences. docs/transforms.md has their arithmetic."""
from collections.abc import Iterable
from typing import Any, TypeAlias

from . import _core
from ._arguments import ArrayLike, number_list
from ._core import Step, Transform
from ._schema import DTypeLike, ShapeLike, dtype_from, native_shape

Transforms: TypeAlias = Transform | Iterable[Transform]
Steps: TypeAlias = Step | Iterable[Step]


def transform_list(given: Transforms) -> list[Transform]:
    transforms: list[Any] = list(given) if isinstance(given, Iterable) else [given]
    for transform in transforms:
        if not isinstance(transform, Transform):
            raise TypeError(f'transforms is a list such as [tl.on("image", tl.scale(1 / 255))], but it has a {type(transform).__name__}. '
                            "For a function of your own, use map_rows.")
    return transforms


def step_list(given: Iterable[Steps]) -> list[Step]:
    """Each argument is a step, or a list of steps."""
    steps: list[Any] = []
    for entry in given:
        steps.extend(entry if isinstance(entry, list | tuple) else [entry])
    for step in steps:
        if not isinstance(step, Step):
            raise TypeError(f"{step!r} is not a step. Call a step's function, as in tl.random_flip(). For one of your own, use map_rows.")
    return steps


def on(field: str, *steps: Steps) -> Transform:
    """The steps for one field, in order. A list of these is a loader's `transforms`."""
    return Transform(field, step_list(steps))


def on_copy(field: str, copy: str, *steps: Steps) -> Transform:
    """Makes the further field `copy` from what is stored in `field`. Its random steps draw by themselves."""
    return _core.on_copy(field, copy, step_list(steps))


def cast(dtype: DTypeLike) -> Step:
    """Converts to another type."""
    return _core.cast(dtype_from(dtype))


def scale(factor: float) -> Step:
    """Multiplies by a number. Integers become f32."""
    return _core.scale(factor)


def normalize(means: ArrayLike, deviations: ArrayLike) -> Step:
    """Subtracts the mean and divides by the deviation. Each is one number, or one a channel."""
    return _core.normalize(number_list(means), number_list(deviations))


def reshape(shape: ShapeLike, layout: str = "") -> Step:
    """Gives one sample another shape with as many elements."""
    return _core.reshape(native_shape(shape), layout)


def one_hot(classes: int) -> Step:
    """Turns each label into `classes` values, of which its own is 1."""
    return _core.one_hot(classes)


def smooth_labels(amount: float) -> Step:
    """After `one_hot`, spreads this share of each label evenly over all classes."""
    return _core.smooth_labels(amount)


def truncate(length: int) -> Step:
    """Keeps at most this many entries of a variable field."""
    return _core.truncate(length)


def pad(length: int = 0, *, value: float = 0, multiple: int = 1, left: bool = False, mask: str = "") -> Step:
    """Pads a variable field to `length`, or with 0 to the batch's longest. `mask` names a new u8 field that is 1 on data."""
    return _core.pad(length, value, multiple, left, mask)

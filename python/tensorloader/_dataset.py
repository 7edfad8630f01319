"""What a dataset is, and those that lie in memory."""
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import ArrayLike, as_stored, index_array
from ._errors import Error
from ._schema import Field, ShapeLike, native_shape, schema_of, shape_from


class AnyDataset:
    """Numbered samples that all have the same fields. Functions such as `array`, `open_csv` and `zip` make one."""

    def __init__(self, native: _core.Dataset, sources: Iterable[object] = ()) -> None:
        self._native = native
        # The native module holds users' functions only weakly, so each dataset keeps what it is made from.
        self._sources = tuple(sources)

    def size(self) -> int:
        """The number of samples."""
        return self._native.size()

    def schema(self) -> list[Field]:
        """One sample's fields."""
        return schema_of(self._native.schema())

    def __len__(self) -> int:
        return self.size()

    def __getitem__(self, index: SupportsIndex) -> dict[str, NDArray[Any]]:
        """One sample, as a dict of NumPy arrays. It is for a look at the data: a DataLoader is far faster."""
        from ._loader import DataLoader
        from ._samplers import Indices

        place = operator.index(index)
        if not -self.size() <= place < self.size():
            raise IndexError(f"the index {place} is outside a dataset of {self.size()} samples.")
        with DataLoader(self, sampler=Indices([place % self.size()]), workers=0, slots=1) as loader:
            batch = loader.next()
        return {field.name: batch[field.name] if field.is_variable() else batch[field.name][0] for field in self.schema()}

    def __repr__(self) -> str:
        fields = ", ".join(f"{field.name!r} {field.dtype.name} {list(field.shape)}" for field in self.schema())
        return f"<{type(self).__name__} of {self.size()} samples: {fields}>"

    def __reduce__(self) -> str:
        raise TypeError("a dataset of tensorloader cannot be pickled or copied. Open it again in each process.")


def native_dataset(data: AnyDataset) -> _core.Dataset:
    if not isinstance(data, AnyDataset):
        raise TypeError(f"a {type(data).__name__} is not a dataset of tensorloader. Make one of an array with tl.array, of a table or a "
                        "Hugging Face dataset with tl.from_arrow, or of anything with __len__ and __getitem__ with tl.from_sequence.")
    return data._native


def array(values: ArrayLike, name: str, layout: str = "") -> AnyDataset:
    """A dataset of one field, whose samples lie along the array's first axis. `layout` names the axes of one sample.

    The array is kept alive and read in place, so do not change it while a loader reads it. It is copied once if its samples are not each
    in C's order. bool becomes u8.
    """
    stored, dtype = as_stored(values)
    return AnyDataset(_core.array(stored, dtype, name, layout))


def ragged(values: ArrayLike, offsets: ArrayLike, name: str, other_axes: ShapeLike | None = None, layout: str = "") -> AnyDataset:
    """A dataset of one variable field. Sample i is `values[offsets[i]:offsets[i + 1]]`, which is read in place.

    `other_axes` is the shape of one entry, and by default that of `values[0]`.
    """
    stored, dtype = as_stored(values)
    entry = stored.shape[1:] if other_axes is None else shape_from(other_axes)
    if stored.ndim > 1 and entry != stored.shape[1:]:
        raise Error(f'ragged "{name}": other_axes is {entry}, but the values have the shape {stored.shape}. Leave other_axes out.')
    starts = index_array(offsets, "ragged's offsets")
    return AnyDataset(_core.ragged(np.ascontiguousarray(stored), dtype, starts, name, native_shape(entry), layout))

"""The rows that users' functions read and fill."""
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import ArrayLike
from ._errors import Error
from ._schema import Field, array_shape, numpy_type
from ._values import Converter


class RowBase(Mapping[str, NDArray[Any]]):
    """What Row and ConstRow share. Both are mappings from a field's name to a NumPy array."""

    def __init__(self, lent: _core.LentRow, numbers: Mapping[str, int]) -> None:
        self._lent = lent
        self._numbers = numbers
        self._arrays: dict[str, NDArray[Any]] = {}
        self._reason: str | None = None

    def epoch(self) -> int:
        return self._lent.epoch

    def position(self) -> int:
        """The sample's place in the epoch's order, counted over all ranks."""
        return self._lent.position

    def rng(self, stream: int = 0) -> np.random.Generator:
        """A generator keyed by (seed, epoch, position, stream). Each call starts the same sequence again."""
        return np.random.default_rng([self._lent.key, stream])

    def reject(self, reason: str) -> None:
        """Says that the sample is bad in itself. The loader's `bad_samples` decides what follows."""
        if self._reason is None:
            self._reason = str(reason)

    def is_rejected(self) -> bool:
        return self._reason is not None

    def get(self, name: str, *default: Any) -> Any:
        """The same as `row[name]`, as in C++, unless a default is given."""
        return default[0] if default and name not in self else self[name]

    def __contains__(self, name: object) -> bool:
        return name in self._numbers

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def _number_of(self, name: str) -> int:
        if name not in self._numbers:
            raise KeyError(f"there is no field {name!r}. The row has {', '.join(map(repr, self._numbers))}.")
        return self._numbers[name]


def numbers_of(schema: Iterable[Field]) -> dict[str, int]:
    return {field.name: number for number, field in enumerate(schema)}


class ConstRow(RowBase):
    """One sample, for reading during the call that it is given to. Its arrays are copies, which may be changed and kept."""

    def __init__(self, lent: _core.LentRow, numbers: Mapping[str, int], schema: list[Field]) -> None:
        super().__init__(lent, numbers)
        self._schema = schema

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            number = self._number_of(name)
            field = self._schema[number]
            self._arrays[name] = np.frombuffer(self._lent.read(number), numpy_type(field.dtype)).reshape(array_shape(field))
        return self._arrays[name]


class Row(RowBase):
    """The place for one sample, which starts as zeros. Assign to `row[name]`, or write into that array."""

    def __init__(self, lent: _core.LentRow, numbers: Mapping[str, int], converters: list[Converter]) -> None:
        super().__init__(lent, numbers)
        self._converters = converters

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            self._arrays[name] = self._converters[self._number_of(name)].zeros()
        return self._arrays[name]

    def __setitem__(self, name: str, value: ArrayLike) -> None:
        # This is a copy, so that a later write to row[name] cannot change the user's own array.
        self._arrays[name] = self._converters[self._number_of(name)].convert(value).copy()

    def resize(self, name: str, length: int) -> NDArray[Any]:
        """Gives a variable field `length` entries, and returns its array. Old entries are kept, and new ones are zeros."""
        converter = self._converters[self._number_of(name)]
        if not converter.is_variable:
            raise Error(f'row.resize: the field "{name}" has a fixed shape. Start its shape with tl.variable.')
        kept = self[name][:length]
        resized = converter.zeros(length)
        resized[:len(kept)] = kept
        self._arrays[name] = resized
        return resized

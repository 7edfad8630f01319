"""Datasets whose samples Python code makes or chooses."""
import inspect
import os
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from . import _core
from ._arguments import Names, name_list
from ._dataset import AnyDataset, native_dataset
from ._errors import Error
from ._rows import ConstRow, Row, numbers_of
from ._schema import Field, SchemaLike, native_schema, schema_from
from ._values import Converter, field_for

# What the native module takes for one sample: the bytes of each field, or the reason for rejecting it.
Made: TypeAlias = list[bytes] | str


class _SampleMaker:
    """Turns what a function returns or fills into the bytes of a schema's fields."""

    def __init__(self, schema: list[Field]) -> None:
        self.numbers = numbers_of(schema)
        self.converters = [Converter(field) for field in schema]

    def from_returned(self, sample: object) -> Made:
        values = self._values_of(sample)
        return [converter.convert(value).tobytes() for converter, value in zip(self.converters, values)]

    def call(self, function: Callable[..., object], fills_row: bool, given: int | ConstRow, lent: _core.LentRow) -> Made:
        row = Row(lent, self.numbers, self.converters)
        returned = function(given, row) if fills_row else function(given)
        if isinstance(given, ConstRow) and given._reason is not None:
            return given._reason
        if row._reason is not None:
            return row._reason
        if not fills_row or (returned is not None and not row._arrays):
            return self.from_returned(returned)
        # A lambda returns whatever its last call does, which may be the row or one of its arrays.
        if returned is not None and not any(returned is own for own in (row, *row._arrays.values())):
            raise Error("the function has both used its row's arrays and returned a value. Fill the row, or return the sample.")
        return [row[name].tobytes() for name in self.numbers]

    def _values_of(self, sample: object) -> Sequence[object]:
        names = ", ".join(map(repr, self.numbers))
        if sample is None:
            raise Error(f"the sample is None, where the fields {names} were expected. To leave a sample out, call its row's reject.")
        if isinstance(sample, Mapping):
            for name in self.numbers:
                if name not in sample:
                    raise Error(f"the sample lacks the field {name!r}. It has {', '.join(map(repr, sample))}.")
            return [sample[name] for name in self.numbers]
        if isinstance(sample, tuple | list) and len(sample) == len(self.numbers) > 1:
            return sample
        if len(self.numbers) == 1:
            # A tuple of one number is that field's value either way.
            if isinstance(sample, tuple) and len(sample) == 1 and not isinstance(sample[0], int | float):
                return sample
            return [sample]
        raise Error(f"the sample is a {type(sample).__name__}, but it must be a dict or a tuple with the fields {names}.")


def _takes_row(function: Callable[..., object]) -> bool:
    """Whether the function needs a second argument, which is then the row to fill."""
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        inspect.signature(function).bind(None, None)
        return True
    except ValueError:
        pass  # Some functions that are written in C have no signature.
    return False


def generate(size: int, schema: SchemaLike, function: Callable[..., object]) -> AnyDataset:
    """A dataset whose samples a function makes. `function(index)` returns a dict, or `function(index, row)` fills a Row.

    The loader's threads call it at once, so take random numbers from `row.rng()`.
    """
    fields = schema_from(schema)
    maker = _SampleMaker(fields)
    fills_row = _takes_row(function)

    def make(index: int, lent: _core.LentRow) -> Made:
        return maker.call(function, fills_row, index, lent)

    return AnyDataset(_core.generate(size, native_schema(fields), make), [make])


def map_rows(data: AnyDataset, schema: SchemaLike, function: Callable[..., object]) -> AnyDataset:
    """Makes a sample of `schema` from each of `data`. `function(row)` returns a dict, or `function(row, out)` fills a Row.

    The loader's threads call it at once, so take random numbers from `row.rng()`. `row.reject(reason)` marks a bad sample.
    """
    source = native_dataset(data)
    source_fields = data.schema()
    source_numbers = numbers_of(source_fields)
    fields = schema_from(schema)
    maker = _SampleMaker(fields)
    fills_row = _takes_row(function)

    def make(_index: int, lent: _core.LentRow) -> Made:
        return maker.call(function, fills_row, ConstRow(lent, source_numbers, source_fields), lent)

    return AnyDataset(_core.map_rows(source, native_schema(fields), make), [data, make])


def filter_rows(data: AnyDataset, function: Callable[[ConstRow], object]) -> AnyDataset:
    """The samples for which `function(row)` is true. It is called now, in order, and only the fields that it asks for are read."""
    source = native_dataset(data)
    fields = data.schema()
    numbers = numbers_of(fields)

    def keeps(_index: int, lent: _core.LentRow) -> bool:
        row = ConstRow(lent, numbers, fields)
        verdict = function(row)
        if verdict is None and not row.is_rejected():
            raise Error("filter_rows: the function returned None. Return True to keep a sample, or False.")
        return bool(verdict) and not row.is_rejected()

    return AnyDataset(_core.filter_rows(source, keeps), [data])


class Indexable(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Any: ...


class _Locks:
    """Each process has a lock of its own, because a fork may copy one that a worker holds."""

    def __init__(self) -> None:
        self._by_process: dict[int, threading.RLock] = {}

    def of_this_process(self) -> threading.RLock:
        return self._by_process.setdefault(os.getpid(), threading.RLock())


_locks_by_id: weakref.WeakValueDictionary[int, _Locks] = weakref.WeakValueDictionary()


def _locks_of(dataset: object) -> _Locks:
    """PyTorch's Subsets of one dataset, as from random_split, share that dataset's."""
    while type(dataset).__name__ == "Subset" and hasattr(dataset, "dataset"):
        dataset = dataset.dataset
    return _locks_by_id.setdefault(id(dataset), _Locks())


def _named_values(sample: object, names: list[str] | None) -> dict[str, object]:
    if isinstance(sample, Mapping):
        for name in names or sample:
            if not isinstance(name, str) or name not in sample:
                raise Error(f"from_sequence: {name!r} must be text, and one of the first sample's keys, which are {list(sample)}.")
        return {name: sample[name] for name in names or sample}
    # A list of numbers is one value, and any other list is a sample's values.
    is_list_of_fields = isinstance(sample, list) and not all(isinstance(value, int | float) for value in sample)
    has_several = isinstance(sample, tuple) or (isinstance(sample, list) and len(names) > 1 if names else is_list_of_fields)
    values = list(sample) if has_several and isinstance(sample, tuple | list) else [sample]
    numbered = [str(number) for number in range(len(values))] if has_several else ["data"]
    chosen = names or getattr(sample, "_fields", numbered)
    if len(chosen) != len(values):
        raise Error(f"from_sequence: there are {len(chosen)} names, but the first sample has {len(values)} values.")
    return dict(zip(chosen, values))


def _schema_of_first(dataset: Indexable, names: list[str] | None, variable: list[str]) -> list[Field]:
    if len(dataset) == 0:
        raise Error("from_sequence: the dataset is empty, so it has no first sample to take the schema from. Give a schema.")
    values = _named_values(dataset[0], names)
    for name in variable:
        if name not in values:
            raise Error(f"from_sequence: variable names {name!r}, but the fields are {', '.join(map(repr, values))}.")
    return [field_for(name, value, name in variable) for name, value in values.items()]


def from_sequence(dataset: Indexable, names: Names | None = None, *, variable: Names = (), schema: SchemaLike | None = None,
                  thread_safe: bool = False) -> AnyDataset:
    """A dataset over anything with `__len__` and `__getitem__`, such as one of PyTorch's. The first sample gives the schema.

    A sample is a dict, a tuple or one value. `names` chooses among a dict's keys, or names a tuple's values, which are otherwise "0", "1"
    and so on. One value is named "data". `variable` names the fields whose first axis varies. Text and bytes are always variable.

    `__getitem__` is called on the loader's threads, by one at a time unless it is `thread_safe`.
    """
    if not (hasattr(dataset, "__len__") and hasattr(dataset, "__getitem__")):
        raise TypeError(f"from_sequence needs __len__ and __getitem__, and a {type(dataset).__name__} does not have both.")
    if schema is not None and (names is not None or name_list(variable)):
        raise Error("from_sequence: a schema has the names and the shapes. Give it without names and variable.")
    chosen = None if names is None else name_list(names)
    fields = _schema_of_first(dataset, chosen, name_list(variable)) if schema is None else schema_from(schema)
    maker = _SampleMaker(fields)
    locks = _locks_of(dataset)

    def make(index: int, _lent: _core.LentRow) -> Made:
        if thread_safe:
            return maker.from_returned(dataset[index])
        # The sample is converted under the lock too, because the dataset may use the same array for its next one.
        with locks.of_this_process():
            return maker.from_returned(dataset[index])

    return AnyDataset(_core.generate(len(dataset), native_schema(fields), make), [make])

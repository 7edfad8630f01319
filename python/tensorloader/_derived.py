"""Datasets from datasets, and what one pass over a dataset finds."""
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import ArrayLike, Names, index_array, member, name_list
from ._core import Fit
from ._dataset import AnyDataset, native_dataset
from ._schema import array_shape, numpy_type
from ._steps import Transforms, transform_list


def _parts(given: tuple[AnyDataset | Iterable[AnyDataset], ...]) -> list[Any]:
    """The parts are several arguments, or one list."""
    if len(given) == 1 and isinstance(given[0], Iterable) and not hasattr(given[0], "shape"):
        return list(given[0])
    return list(given)


def zip(*parts: AnyDataset | Iterable[AnyDataset]) -> AnyDataset:
    """Sample i has the fields of sample i of every part. The parts must be equally long, and their names must differ."""
    sources = _parts(parts)
    return AnyDataset(_core.zip([native_dataset(part) for part in sources]), sources)


def concat(*parts: AnyDataset | Iterable[AnyDataset]) -> AnyDataset:
    """The samples of the first part, then those of the next. The schemas must be equal."""
    sources = _parts(parts)
    return AnyDataset(_core.concat([native_dataset(part) for part in sources]), sources)


def subset(data: AnyDataset, indices: ArrayLike) -> AnyDataset:
    """Sample i is sample `indices[i]` of `data`."""
    return AnyDataset(_core.subset(native_dataset(data), index_array(indices, "subset's indices")), [data])


def select(data: AnyDataset, fields: Names) -> AnyDataset:
    """The same samples with only these fields, in this order. The others are not read."""
    return AnyDataset(_core.select(native_dataset(data), name_list(fields)), [data])


def rename(data: AnyDataset, old: str, new: str) -> AnyDataset:
    """The same samples and fields, with a new name for one."""
    return AnyDataset(_core.rename(native_dataset(data), old, new), [data])


def windows(data: AnyDataset, length: int, stride: int = 1) -> AnyDataset:
    """Sample i is the `length` samples of `data` from i * `stride` on, so each field gains a first axis."""
    return AnyDataset(_core.windows(native_dataset(data), length, stride), [data])


def transformed(data: AnyDataset, transforms: Transforms) -> AnyDataset:
    """The samples after these steps, as a dataset that can be mapped, packed or saved."""
    return AnyDataset(_core.transformed(native_dataset(data), transform_list(transforms)), [data])


def split(data: AnyDataset, fraction: float, seed: int = 0, *, stratify: str = "", group: str = "",
          ordered: bool = False) -> tuple[AnyDataset, AnyDataset]:
    """Two disjoint parts that cover `data`. The first has about `fraction` of the samples.

    Each part gets its share of each value of the field `stratify`. All samples with one value of the field `group` go to the same part.
    With `ordered`, the parts are stretches of the dataset. Give at most one of the three.
    """
    first, second = _core.split(native_dataset(data), fraction, _core.SplitOptions(seed, stratify, group, ordered))
    return AnyDataset(first, [data]), AnyDataset(second, [data])


def kfold(data: AnyDataset, folds: int, seed: int = 0, *, stratify: str = "", group: str = "",
          ordered: bool = False) -> list[tuple[AnyDataset, AnyDataset]]:
    """A pair of (training, validation) for each fold. The options are those of `split`."""
    pairs = _core.kfold(native_dataset(data), folds, _core.SplitOptions(seed, stratify, group, ordered))
    return [(AnyDataset(training, [data]), AnyDataset(validation, [data])) for training, validation in pairs]


def pack(data: AnyDataset) -> AnyDataset:
    """Reads every sample once into memory that is laid out for shuffled reads. No Python function is called after that."""
    return AnyDataset(_core.pack(native_dataset(data)))


def without_bad_samples(data: AnyDataset) -> AnyDataset:
    """The samples that the dataset does not reject, from one pass."""
    return AnyDataset(_core.without_bad_samples(native_dataset(data)), [data])


def pack_sequences(data: AnyDataset, field: str, length: int, fit: Fit | str = Fit.best, seed: int | None = None) -> AnyDataset:
    """Rows of `length` entries that each hold several sequences, with the further fields "positions" and "segments"."""
    return AnyDataset(_core.pack_sequences(native_dataset(data), field, length, member(Fit, fit), seed), [data])


def column(data: AnyDataset, field: str) -> NDArray[Any]:
    """One field of every sample, as an array with the samples first. A variable field has its samples end to end."""
    stored: Any = _core.column(native_dataset(data), field)
    found = next(own for own in data.schema() if own.name == field)
    shape = array_shape(found) if found.is_variable() else (data.size(), *array_shape(found))
    return np.reshape(stored.view(numpy_type(found.dtype)), shape)


def lengths(data: AnyDataset, field: str) -> NDArray[np.int64]:
    """The length of each sample of a variable field."""
    return np.asarray(_core.lengths(native_dataset(data), field))


def chunks(data: AnyDataset) -> list[int]:
    """The samples in each stretch of the dataset that is best read whole, for ChunkShuffle and Mixture."""
    return _core.chunks(native_dataset(data))


class ChannelStatistics(NamedTuple):
    """The arguments of `normalize`."""

    means: list[float]
    deviations: list[float]


def channel_statistics(data: AnyDataset, field: str) -> ChannelStatistics:
    """The mean and the standard deviation of each channel's stored values, from one pass."""
    return ChannelStatistics(*_core.channel_statistics(native_dataset(data), field))

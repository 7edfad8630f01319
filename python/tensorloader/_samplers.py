"""The orders in which an epoch takes its samples. docs/loader.md describes them."""
import dataclasses
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import ArrayLike, index_array, number_array


@dataclasses.dataclass(frozen=True)
class Sequential:
    """The dataset in its own order."""

    def _native(self) -> _core.Sampler:
        return _core.sequential()


@dataclasses.dataclass(frozen=True)
class Shuffle:
    """Every sample once, in a new order each epoch."""

    def _native(self) -> _core.Sampler:
        return _core.shuffle()


@dataclasses.dataclass(frozen=True)
class BlockShuffle:
    """For data larger than memory. Blocks of `block` samples come in a random order, and those of `window` blocks are mixed."""

    block: int = 1024
    window: int = 64

    def _native(self) -> _core.Sampler:
        return _core.block_shuffle(self.block, self.window)


@dataclasses.dataclass(frozen=True, eq=False)
class ChunkShuffle:
    """For compressed files. The chunks, from `chunks(data)`, come in a random order, and the samples of `window` of them are mixed.

    A rank reads only its own chunks if `run` divides the batch size, and `lanes` * `run` is a multiple of the world times that size.
    """

    chunks: ArrayLike
    window: int = 8
    lanes: int = 1
    run: int = 1

    def _native(self) -> _core.Sampler:
        return _core.chunk_shuffle(index_array(self.chunks, "ChunkShuffle's chunks"), self.window, self.lanes, self.run)


@dataclasses.dataclass(frozen=True, eq=False)
class Weighted:
    """Draws with replacement, with one weight a sample. An epoch has `samples` draws, by default as many as the dataset has samples."""

    weights: ArrayLike
    samples: int | None = None

    def _native(self) -> _core.Sampler:
        return _core.weighted(number_array(self.weights, "Weighted's weights"), self.samples)


@dataclasses.dataclass(frozen=True, eq=False)
class Mixture:
    """The parts of a `concat`, which have these sizes, in these shares. No sample comes again until its whole part has come."""

    sizes: ArrayLike
    weights: ArrayLike = ()
    samples: int | None = None
    chunks: ArrayLike = ()
    window: int = 8

    def _native(self) -> _core.Sampler:
        return _core.mixture(index_array(self.sizes, "Mixture's sizes"), number_array(self.weights, "Mixture's weights"), self.samples,
                             index_array(self.chunks, "Mixture's chunks"), self.window)


@dataclasses.dataclass(frozen=True, eq=False)
class Indices:
    """That list, in every epoch."""

    list: ArrayLike

    def _native(self) -> _core.Sampler:
        return _core.indices(index_array(self.list, "Indices' list"))


class EpochInfo(NamedTuple):
    """What the order of one epoch is made from. `size` is the dataset's."""

    size: int
    seed: int
    epoch: int


@runtime_checkable
class Sampler(Protocol):
    """What a sampler of your own has."""

    def fingerprint(self) -> str:
        """Names the sampler and its settings in a saved state."""

    def order(self, info: EpochInfo, /) -> ArrayLike:
        """The indices of a whole epoch. They must depend on nothing but `info`."""


BuiltInSampler: TypeAlias = Sequential | Shuffle | BlockShuffle | ChunkShuffle | Weighted | Mixture | Indices
AnySampler: TypeAlias = BuiltInSampler | Sampler


def native_sampler(sampler: AnySampler) -> tuple[_core.Sampler, object]:
    """Also returns what the loader must keep alive for it."""
    if isinstance(sampler, BuiltInSampler):
        return sampler._native(), None
    if not isinstance(sampler, Sampler):
        raise TypeError(f"{sampler!r:.80} is not a sampler. Give one such as tl.Shuffle() or tl.Indices(list). "
                        "In place of a DistributedSampler, give shard=tl.Shard.from_environment().")

    def order(size: int, seed: int, epoch: int) -> NDArray[np.int64]:
        return index_array(sampler.order(EpochInfo(size, seed, epoch)), "the sampler's order")

    return _core.own_sampler(sampler.fingerprint(), order), order

"""The loader, with the habits that Python's training loops and frameworks expect."""
import atexit
import operator
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

from . import _core
from ._arguments import member
from ._batch import Batch
from ._core import BadSamples, DType, LoaderState, LoaderStats, Residency, Tail
from ._cuda import device_converter, gpu_number
from ._dataset import AnyDataset, native_dataset
from ._errors import Error
from ._options import ByLength, Mixing, Shard
from ._outputs import Output, framework_for, host_converter
from ._samplers import AnySampler, Sequential, native_sampler
from ._schema import Field, schema_of
from ._steps import Transforms, transform_list

_living_loaders: weakref.WeakSet["DataLoader"] = weakref.WeakSet()


class DataLoader:
    """Batches of a dataset, in a sampler's order, through the transforms. Each loop over it is an epoch.

    A batch depends only on the data, the options, the epoch and the position, and is the same as in C++. docs/loader.md explains the
    options. `output` is the kind of array in a batch, and `device` is "cpu", "cuda" or one such as "cuda:1".
    """

    def __init__(self, data: AnyDataset, batch_size: int = 1, *, sampler: AnySampler | None = None, seed: int = 0,
                 transforms: Transforms = (), tail: Tail | str = Tail.keep, shard: Shard | tuple[int, int] = (0, 1),
                 workers: int | None = None, slots: int | None = None, prefetch_bytes: int = 1 << 30, batches_per_update: int = 1,
                 bad_samples: BadSamples | str = BadSamples.fail, batching: ByLength | None = None, mixing: Mixing | None = None,
                 output: Output = "numpy", device: object = "cpu", residency: Residency | str = Residency.automatic) -> None:
        source = native_dataset(data)
        self._output = output
        self._framework = framework_for(output)
        self._gpu = gpu_number(device, output)
        order, order_function = native_sampler(Sequential() if sampler is None else sampler)
        self._sources = (data, order_function)
        rank, world = shard
        self._native = _core.Loader(
            source, self._gpu, member(Residency, residency), batch_size=operator.index(batch_size), sampler=order, seed=seed,
            transforms=transform_list(transforms), tail=member(Tail, tail), rank=rank, world=world, workers=workers, slots=slots,
            prefetch_bytes=prefetch_bytes, batches_per_update=batches_per_update, bad_samples=member(BadSamples, bad_samples),
            batching=batching and _core.ByLength(batching.field, batching.budget, batching.window),
            mixing=mixing and _core.Mixing(mixing.image, mixing.label, mixing.mixup, mixing.cutmix))
        _living_loaders.add(self)
        schema = self.schema()
        self._names = [field.name for field in schema]
        self._converters = [host_converter(output, self._framework, field) for field in schema] if self._gpu < 0 else []
        self._convert_offsets = host_converter(output, self._framework, Field("offsets", DType.i32))
        self._loops: weakref.WeakSet[_Loop] = weakref.WeakSet()
        self._placed_at = self.state()
        self._restored_at_end_of: int | None = None  # The epoch, if a restored state was saved after a loop's last batch.
        self._rest_is_empty = False  # Whether set_epoch has then asked for that epoch.

    def __iter__(self) -> Iterator[Batch]:
        """A loop to the end of the epoch. If an earlier loop was left inside this epoch, it starts the next one."""
        if self._rest_is_empty:
            return self._empty_loop()
        if self._has_begun_epoch():
            current = self._native.begin_loop()
            for loop in self._loops:
                loop.note_skip(current)
            self._native.set_epoch(current.epoch + 1)
            self._note_placing()
        loop = _Loop(self)
        self._loops.add(loop)
        return loop

    def __len__(self) -> int:
        return self.size()

    def __bool__(self) -> bool:
        return True

    def next(self) -> Batch:
        """The next batch, in this epoch or the next."""
        self._rest_is_empty = False
        return self._batch_of(self._native.take(None))

    def size(self) -> int:
        """The batches in a whole epoch."""
        return self._native.size()

    def schema(self) -> list[Field]:
        """One sample's fields, after the transforms."""
        return schema_of(self._native.schema())

    def epoch(self) -> int:
        """The position's epoch. After an epoch's last batch, that is the next one."""
        return self._native.state().epoch()

    def set_epoch(self, epoch: int) -> None:
        """Has the next loop be this epoch, from its start. A state that was just restored inside this epoch is kept."""
        if epoch == self._restored_at_end_of:
            self._rest_is_empty = True
            return
        if epoch == self.epoch() and self._has_begun_epoch():
            self._native.rewind()
        self._native.set_epoch(epoch)
        self._note_placing()

    def rewind(self) -> None:
        """Goes back to the start of the current epoch."""
        self._native.rewind()
        self._note_placing()

    def seek(self, position: int) -> None:
        """Goes to a position of the current epoch. It counts samples over all ranks."""
        self._native.seek(position)
        self._note_placing()

    def state(self) -> LoaderState:
        """The position. Any batch size, world size or number of workers can go on from it, in Python or in C++."""
        return self._native.state()

    def restore(self, state: LoaderState | str) -> None:
        """Goes on from a state, or from its line of text. Another dataset size, seed or sampler is refused."""
        self._native.restore(LoaderState.parse(state) if isinstance(state, str) else state)
        self._note_placing()

    def state_dict(self) -> dict[str, Any]:
        """The state as plain values, for a checkpoint."""
        state = self.state()
        # After a loop's last batch the position is in the next epoch, though the program around the loop is still in the old one.
        is_at_end = state.position() == 0 and any(loop.has_only_to_end(self._native.begin_loop()) for loop in self._loops)
        return {"state": state.to_string(), "at_end_of_loop": is_at_end or self._restored_at_end_of is not None}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Has the next loop go on from what `state_dict` returned."""
        if not isinstance(state_dict, Mapping) or not isinstance(state_dict.get("state"), str):
            raise Error('load_state_dict needs what this class\'s state_dict() returned, which has a line of text under "state".')
        self.restore(state_dict["state"])
        if state_dict.get("at_end_of_loop"):
            self._restored_at_end_of = self.epoch() - 1

    def stats(self) -> LoaderStats:
        """Where the time went. Print it to see whether the loader keeps up."""
        return self._native.stats()

    def close(self) -> None:
        """Ends the workers and frees the buffers now, as dropping the loader does. Batches stay valid."""
        self._native.close()

    def __enter__(self) -> "DataLoader":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("a DataLoader cannot be pickled or copied. Save its state_dict(), and make a loader in each process.")

    def _note_placing(self) -> None:
        """Notes that the position is one that the user has chosen, and not one at which a loop was left."""
        self._placed_at = self._native.state()
        self._restored_at_end_of = None
        self._rest_is_empty = False

    def _empty_loop(self) -> Iterator[Batch]:
        """Like any other loop, it changes nothing until it is asked for a batch."""
        self._note_placing()
        yield from ()

    def _has_begun_epoch(self) -> bool:
        state = self._native.state()
        return state.position() > 0 and state != self._placed_at

    def _batch_of(self, taken: Any) -> Batch:
        values, sequences, facts = taken
        self._restored_at_end_of = None
        batch = Batch()
        if self._gpu < 0:
            convert = self._convert_offsets
            for name, convert_values, array in zip(self._names, self._converters, values):
                batch[name] = convert_values(array)
        else:
            convert = device_converter(self._output, self._framework, values)
            batch.update(zip(self._names, map(convert, values)))
        batch._facts = facts
        if sequences:
            batch._sequences = {name: (convert(offsets), convert(lengths)) for name, (offsets, lengths) in sequences.items()}
        return batch


class _Loop:
    """The iterator over the rest of one epoch. It is no generator, because it must go on after a batch has raised."""

    def __init__(self, loader: DataLoader) -> None:
        self._loader = loader
        self._start = loader._native.begin_loop()
        self._has_ended = False
        self._was_skipped = False

    def __iter__(self) -> "_Loop":
        return self

    def __next__(self) -> Batch:
        loader = self._loader
        taken = loader._native.take(self._start)
        if taken is not None:
            return loader._batch_of(taken)
        if self._was_skipped:
            raise Error(f"another loop over this loader has begun, so this one cannot finish epoch {self._start.epoch}. "
                        "A loader has one position: give the other loop a loader of its own.")
        self._has_ended = True
        raise StopIteration

    def note_skip(self, current: _core.Loop) -> None:
        """Says that the rest of the current epoch is being skipped."""
        if (current.epoch, current.seeks) == (self._start.epoch, self._start.seeks):
            self._was_skipped = True

    def has_only_to_end(self, current: _core.Loop) -> bool:
        """Whether it has given its last batch, and has not been asked for another."""
        return not self._has_ended and (current.epoch, current.seeks) == (self._start.epoch + 1, self._start.seeks)


@atexit.register
def _stop_workers() -> None:
    """No worker may be in Python, or in another library, while the interpreter and the process take those apart."""
    _core.begin_exit()
    for loader in list(_living_loaders):
        loader.close()
    _core.wait_for_other_threads()

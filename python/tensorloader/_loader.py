"""The loader, with the habits that Python's training loops and frameworks expect."""
import atexit
import operator
import sys
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from . import _core
from ._arguments import member
from ._batch import Batch
from ._core import BadSamples, DType, LoaderState, LoaderStats, Residency, Tail
from ._cuda import gpu_number, hand_over
from ._dataset import AnyDataset, native_dataset
from ._errors import Error, warn
from ._options import ByLength, Mixing, Shard
from ._outputs import Convert, Output, framework_for, host_converter
from ._samplers import AnySampler, Sequential, native_sampler
from ._schema import Field, schema_of
from ._steps import Transforms, transform_list

_living_loaders: weakref.WeakSet["DataLoader"] = weakref.WeakSet()


class _EpochSetter(NamedTuple):
    set_epoch: Callable[[int], None]


class DataLoader:
    """Batches of a dataset, in a sampler's order, through the transforms. Each loop over it is an epoch.

    A batch depends only on the data, the options, the epoch and the position, and is the same as in C++. docs/loader.md explains the
    options. `output` is the kind of array in a batch, and `device` is "cpu", "cuda" or one such as "cuda:1".
    """

    batch_sampler = None  # Lightning looks at this in any loader that has a `sampler`.

    def __init__(self, data: AnyDataset, batch_size: int = 1, *, sampler: AnySampler | None = None, seed: int = 0,
                 transforms: Transforms = (), tail: Tail | str = Tail.keep, shard: Shard | tuple[int, int] | None = None,
                 workers: int | None = None, slots: int | None = None, prefetch_bytes: int = 1 << 30, batches_per_update: int = 1,
                 bad_samples: BadSamples | str = BadSamples.fail, batching: ByLength | None = None, mixing: Mixing | None = None,
                 output: Output = "numpy", device: object = "cpu", residency: Residency | str = Residency.automatic) -> None:
        source = native_dataset(data)
        self._output = output
        self._framework = framework_for(output)
        self._gpu = gpu_number(device, output)
        order, order_function = native_sampler(Sequential() if sampler is None else sampler)
        self._sources = (data, order_function)
        rank, world = Shard() if shard is None else shard
        self._may_lack_shard = shard is None
        self._native = _core.Loader(
            source, self._gpu, member(Residency, residency), batch_size=operator.index(batch_size), sampler=order,
            seed=operator.index(seed), transforms=transform_list(transforms), tail=member(Tail, tail), rank=rank, world=world,
            workers=workers, slots=slots, prefetch_bytes=prefetch_bytes, batches_per_update=batches_per_update,
            bad_samples=member(BadSamples, bad_samples),
            batching=batching and _core.ByLength(batching.field, batching.budget, batching.window),
            mixing=mixing and _core.Mixing(mixing.image, mixing.label, mixing.mixup, mixing.cutmix))
        _living_loaders.add(self)
        self._writer = self._make_writer()
        self._final_state: LoaderState | None = None
        self._loops: weakref.WeakSet[_Loop] = weakref.WeakSet()
        self._placed_at = self.state()
        self._restored_at_end_of: int | None = None  # The epoch, if a restored state was saved after a loop's last batch.
        self._rest_is_empty = False  # Whether set_epoch has then asked for that epoch.

    def __iter__(self) -> Iterator[Batch]:
        """A loop to the end of the epoch. If an earlier loop was left inside this epoch, it starts the next one."""
        self._leave_begun_epoch()
        return _Loop(self)

    @property
    def sampler(self) -> _EpochSetter:
        """For `loader.sampler.set_epoch(epoch)`, which is how Lightning and many programs tell a loader its epoch."""
        return _EpochSetter(self.set_epoch)

    def __len__(self) -> int:
        return self.size()

    def __bool__(self) -> bool:
        return True

    def next(self) -> Batch:
        """The next batch, in this epoch or the next."""
        self._restored_at_end_of = None
        self._rest_is_empty = False
        batch = Batch()
        self._native.take(None, self._writer, batch)
        if self._gpu >= 0:
            hand_over(batch, self._output, self._framework)
        return batch

    def size(self) -> int:
        """The batches in a whole epoch."""
        return self._native.size()

    def schema(self) -> list[Field]:
        """One sample's fields, after the transforms."""
        return schema_of(self._native.schema())

    def epoch(self) -> int:
        """The position's epoch. After an epoch's last batch, that is the next one."""
        return self.state().epoch()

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
        return self._final_state or self._native.state()

    def restore(self, state: LoaderState | str) -> None:
        """Goes on from a state, or from its line of text. Another dataset size, seed or sampler is refused."""
        self._native.restore(LoaderState.parse(state) if isinstance(state, str) else state)
        self._note_placing()

    def state_dict(self) -> dict[str, Any]:
        """The state as plain values, for a checkpoint."""
        state = self.state()
        # After a loop's last batch the position is in the next epoch, though the program around the loop is still in the old one.
        may_be_at_end = state.position() == 0 and self._final_state is None
        is_at_end = may_be_at_end and any(loop.has_only_to_end(self._native.begin_loop()) for loop in self._loops)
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
        """Ends the workers and frees the buffers now, as dropping the loader does. Batches and the state stay valid."""
        self._final_state = self.state()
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

    def _make_writer(self) -> _core.BatchWriter:
        def converter(field: Field) -> Convert | None:
            return host_converter(self._output, self._framework, field) if self._gpu < 0 else None

        schema = self.schema()
        return _core.BatchWriter([field.name for field in schema], list(map(converter, schema)), converter(Field("offsets", DType.i32)))

    def _has_begun_epoch(self) -> bool:
        state = self._native.state()
        return state.position() > 0 and state != self._placed_at

    def _leave_begun_epoch(self) -> None:
        if not self._has_begun_epoch():
            return
        current = self._native.begin_loop()
        for loop in self._loops:
            loop.note_skip(current)
        self._native.set_epoch(current.epoch + 1)
        self._note_placing()

    def _start_loop(self, loop: "_Loop") -> _core.Loop | None:
        """Returns None if the loop has no batches, because it is the rest of an epoch that was restored at its end."""
        self._warn_if_unsharded()
        is_empty = self._rest_is_empty
        self._leave_begun_epoch()
        self._note_placing()
        if is_empty:
            return None
        self._loops.add(loop)
        return self._native.begin_loop()

    def _warn_if_unsharded(self) -> None:
        distributed = sys.modules.get("torch.distributed")
        if not self._may_lack_shard or distributed is None or not distributed.is_available() or not distributed.is_initialized():
            return
        self._may_lack_shard = False
        if distributed.get_world_size() > 1:
            warn(f"this is one of {distributed.get_world_size()} processes, but the loader has no shard, so each gets the same batches. "
                 "Give it shard=(rank, world), or shard=(0, 1) if that is meant.")


class _Loop:
    """The iterator over the rest of one epoch. It is no generator, because it must go on after a batch has raised.

    It learns its epoch when it is first asked for a batch, because Lightning calls `set_epoch` after `iter`.
    """

    def __init__(self, loader: DataLoader) -> None:
        self._loader = loader
        self._take = loader._native.take
        self._start: _core.Loop | None = None
        self._has_ended = False
        self._was_skipped = False

    def __iter__(self) -> "_Loop":
        return self

    def __next__(self) -> Batch:
        loader = self._loader
        if self._start is None and not self._has_ended:
            self._start = loader._start_loop(self)
        batch = Batch()
        if self._start is not None and self._take(self._start, loader._writer, batch):
            if loader._gpu >= 0:
                hand_over(batch, loader._output, loader._framework)
            return batch
        if self._was_skipped:
            raise Error("another loop over this loader has begun, so this one cannot finish its epoch. "
                        "A loader has one position: give the other loop a loader of its own.")
        self._has_ended = True
        raise StopIteration

    def note_skip(self, current: _core.Loop) -> None:
        """Says that the rest of the current epoch is being skipped."""
        if self._is_behind(current, 0):
            self._was_skipped = True

    def has_only_to_end(self, current: _core.Loop) -> bool:
        """Whether it has given its last batch, and has not been asked for another."""
        return not self._has_ended and self._is_behind(current, 1)

    def _is_behind(self, current: _core.Loop, epochs: int) -> bool:
        return self._start is not None and (current.epoch, current.seeks) == (self._start.epoch + epochs, self._start.seeks)


@atexit.register
def _stop_workers() -> None:
    """No worker may be in Python, or in another library, while the interpreter and the process take those apart."""
    _core.begin_exit()
    for loader in list(_living_loaders):
        loader.close()
    _core.wait_for_other_threads()

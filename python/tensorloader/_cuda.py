"""Batches on a GPU, which reach a framework through DLPack."""
import re
import sys
from typing import Any

from . import _core
from ._batch import Batch
from ._errors import Error, require
from ._outputs import Output

_DLPACK_CUDA = 2
# DLPack's numbers for the streams that need no ordering: "do not synchronise", the legacy default stream on which the loader works, and
# the per-thread default stream, which CUDA orders with that one.
_ORDERED_STREAMS = (None, -1, 1, 2)


def gpu_number(device: object, output: Output) -> int:
    """The GPU that the option `device` names, or -1 for the host."""
    match = re.fullmatch(r"cpu|cuda(?::(\d+))?", str(device))
    if match is None:
        raise Error(f'device is {device!r}. Use "cpu", "cuda" or one such as "cuda:1".')
    if match[0] == "cpu":
        return -1
    require("cuda_compiled", 'device="cuda"')
    if output == "numpy":
        raise Error('NumPy cannot hold a batch on a GPU. With device="cuda", give output="torch", "jax" or "dlpack".')
    if match[1] is not None:
        return int(match[1])
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        return int(torch.cuda.current_device())
    return _core.current_gpu()


class DeviceArray:
    """A field in a GPU's memory, for any library's `from_dlpack`. Its whole batch is held until it and all that share it have gone."""

    def __init__(self, field: "_core.DeviceField") -> None:
        self._field = field

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self._field.device()

    def __dlpack__(self, *, stream: int | None = None, max_version: tuple[int, int] | None = None,
                   dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> Any:
        """`stream` waits for the batch, and the batch's memory is not written again before that stream is done with it."""
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a batch is handed over only where it lies. Copy it after from_dlpack.")
        if stream == 0:
            raise BufferError("DLPack does not allow the stream 0. The legacy default stream is 1.")
        if stream is not None and stream not in _ORDERED_STREAMS:
            self._field.use_on(stream)
        exported: Any = self._field.export()
        return exported.__dlpack__(max_version=max_version)


def hand_over(batch: Batch, output: Output, framework: Any) -> None:
    """Replaces a batch's DeviceFields. They lie in one allocation, so a small one is copied on the GPU, or it would keep the large ones."""
    batch_bytes = sum(field.bytes() for field in batch.values())
    smallest_shared = batch_bytes / 4

    def convert(field: "_core.DeviceField") -> Any:
        if output == "dlpack":
            return DeviceArray(field)
        is_small = field.bytes() < smallest_shared
        if output == "torch":
            tensor = framework.from_dlpack(DeviceArray(field))
            return tensor.clone() if is_small else tensor
        array = framework.dlpack.from_dlpack(DeviceArray(field))
        return array.copy() if is_small else array

    batch.update({name: convert(field) for name, field in batch.items()})
    batch._sequences = {name: (convert(offsets), convert(lengths)) for name, (offsets, lengths) in batch._sequences.items()}

"""device="cuda" on the stand-in for the CUDA runtime, with a consumer of DLPack that is written here.

The stand-in runs a stream's work as late as its events allow, so a missing wait gives wrong values. CTest runs this file on a copy of the
package that is linked to it.
"""
import ctypes
import sys
import types

import numpy as np
import pytest

import tensorloader as tl

CUDA = ctypes.CDLL(tl._core.__file__)
NON_BLOCKING = 1
DEVICE_TO_HOST = 2
LEGACY_STREAM = 1


class Tensor(ctypes.Structure):
    """DLPack's DLTensor, with which an unversioned capsule starts."""

    _fields_ = [("data", ctypes.c_void_p), ("device_type", ctypes.c_int32), ("device", ctypes.c_int32), ("rank", ctypes.c_int32),
                ("code", ctypes.c_uint8), ("bits", ctypes.c_uint8), ("lanes", ctypes.c_uint16),
                ("shape", ctypes.POINTER(ctypes.c_int64)), ("strides", ctypes.c_void_p), ("byte_offset", ctypes.c_uint64)]


def tensor_in(capsule):
    pointer_in = ctypes.PYFUNCTYPE(ctypes.POINTER(Tensor), ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
    return pointer_in(capsule, b"dltensor").contents


def new_stream():
    stream = ctypes.c_void_p()
    assert CUDA.cudaStreamCreateWithFlags(ctypes.byref(stream), NON_BLOCKING) == 0
    return stream.value


def queue_download(array, stream):
    """Returns a NumPy array that has the values once the stream has been synchronised. It drops its hold on the batch at once."""
    capsule = array.__dlpack__(stream=stream)
    tensor = tensor_in(capsule)
    dtype = np.dtype(f"{'iuf'[tensor.code]}{tensor.bits // 8}")
    shape = tensor.shape[:tensor.rank]
    size = int(np.prod(shape)) * dtype.itemsize
    pinned = ctypes.c_void_p()
    assert CUDA.cudaHostAlloc(ctypes.byref(pinned), ctypes.c_size_t(size + 1), 0) == 0
    source = ctypes.c_void_p(tensor.data + tensor.byte_offset)
    assert CUDA.cudaMemcpyAsync(pinned, source, ctypes.c_size_t(size), DEVICE_TO_HOST, ctypes.c_void_p(stream)) == 0
    return np.frombuffer((ctypes.c_char * size).from_address(pinned.value), dtype).reshape(shape)


def synchronize(stream):
    assert CUDA.cudaStreamSynchronize(ctypes.c_void_p(stream)) == 0


def images():
    return tl.zip(tl.array(np.arange(40 * 64).astype("u1").reshape(40, 8, 8), "image"), tl.array(np.arange(40), "label"))


OPTIONS = dict(batch_size=3, sampler=tl.Shuffle(), slots=2, transforms=[tl.on("image", tl.random_flip(), tl.scale(0.5))])


@pytest.mark.parametrize("residency", ["host", "device"])
@pytest.mark.parametrize("is_own_stream", [False, True])
@pytest.mark.parametrize("keeps_batches", [False, True])
def test_a_consumers_stream_gets_the_batches_of_the_host(residency, is_own_stream, keeps_batches):
    stream = new_stream() if is_own_stream else LEGACY_STREAM
    loader = tl.DataLoader(images(), **OPTIONS, device="cuda", output="dlpack", residency=residency)
    found = [(batch.indices(), {name: queue_download(array, stream) for name, array in batch.items()})
             for batch in (list(loader) if keeps_batches else loader)]
    synchronize(stream)
    assert loader.stats().residency.name == residency
    np.testing.assert_equal(found, [(batch.indices(), dict(batch)) for batch in tl.DataLoader(images(), **OPTIONS)])


def test_a_variable_field_has_its_offsets_on_the_gpu():
    batch = tl.DataLoader(tl.ragged(np.arange(5), [0, 2, 5], "x"), batch_size=2, device="cuda", output="dlpack").next()
    found = [queue_download(array, LEGACY_STREAM) for array in (batch["x"], batch.offsets("x"), batch.lengths("x"))]
    synchronize(LEGACY_STREAM)
    assert [array.tolist() for array in found] == [[0, 1, 2, 3, 4], [0, 2, 5], [2, 3]]


def test_the_protocol():
    array = tl.DataLoader(images(), transforms=tl.on("image", tl.cast("bf16")), device="cuda:1", output="dlpack").next()["image"]
    capsule = array.__dlpack__()
    tensor = tensor_in(capsule)
    assert array.__dlpack_device__() == (tensor.device_type, tensor.device) == (2, 1)
    assert (tensor.code, tensor.bits, tensor.shape[:tensor.rank]) == (4, 16, [1, 8, 8])
    assert "dltensor_versioned" in repr(array.__dlpack__(max_version=(1, 0), dl_device=(2, 1), copy=False))
    for refused in {"stream": 0}, {"copy": True}, {"dl_device": (1, 0)}:
        with pytest.raises(BufferError):
            array.__dlpack__(**refused)


def test_a_framework_is_asked_to_copy_only_the_small_fields(monkeypatch):
    def from_dlpack(array):
        return types.SimpleNamespace(clone=lambda: "copied")

    torch = types.SimpleNamespace(from_dlpack=from_dlpack, from_numpy=None, cuda=types.SimpleNamespace(is_initialized=lambda: False))
    monkeypatch.setitem(sys.modules, "torch", torch)
    batch = tl.DataLoader(images(), device="cuda", output="torch").next()
    assert batch["label"] == "copied" != batch["image"]


def test_misuse():
    with pytest.raises(tl.Error, match='output="torch"'):
        tl.DataLoader(images(), device="cuda")
    with pytest.raises(tl.Error, match="There are 2 devices"):
        tl.DataLoader(images(), device="cuda:2", output="dlpack")

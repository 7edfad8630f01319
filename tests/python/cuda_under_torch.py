"""device="cuda" under PyTorch on a real GPU. scripts/gpu-check runs it, and it needs no pytest."""
import numpy as np
import torch

import tensorloader as tl

SAMPLES = 4096
# Each batch is read only after this many of the GPU's cycles, so one that is overwritten too early shows.
DELAY_CYCLES = 2_000_000


def check(data, stream, keeps_batches, residency="automatic", **options):
    options.update(batch_size=128, sampler=tl.Shuffle(), slots=2, output="torch")
    found = []
    with torch.cuda.stream(stream):
        loader = tl.DataLoader(data, device="cuda", residency=residency, **options)
        for batch in list(loader) if keeps_batches else loader:
            torch.cuda._sleep(DELAY_CYCLES)
            assert all(tensor.is_cuda for tensor in batch.values())
            found.append({name: tensor.clone() for name, tensor in batch.items()})
    torch.cuda.synchronize()
    expected = [dict(batch) for batch in tl.DataLoader(data, **options)]
    torch.testing.assert_close(found, expected, rtol=0, atol=0, check_device=False)


def main():
    rng = np.random.default_rng(1)
    images = tl.zip(tl.array(rng.integers(256, size=(SAMPLES, 32, 32, 3), dtype="u1"), "image"), tl.array(np.arange(SAMPLES), "label"))
    steps = tl.on("image", tl.random_crop(32, 32, 4), tl.scale(1 / 255), tl.channels_first(), tl.cast("bf16"))
    offsets = np.cumsum([0, *rng.integers(50, size=SAMPLES)])
    tokens = tl.ragged(np.arange(offsets[-1]), offsets, "tokens")
    for stream in torch.cuda.default_stream(), torch.cuda.Stream():
        for keeps_batches in False, True:
            check(images, stream, keeps_batches, "host", transforms=steps)
            check(images, stream, keeps_batches, "device", transforms=steps)
            check(tokens, stream, keeps_batches, transforms=tl.on("tokens", tl.pad(mask="mask")))
    print(f"PyTorch {torch.__version__} got the host's batches on two streams")


main()

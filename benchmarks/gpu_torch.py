"""PyTorch on the three workloads: its DataLoader with pinned memory, and index_select on a resident tensor."""

import argparse
import itertools
import os
import shutil
import time

import torch


def augment(images):
    """Crops, flips and normalises a whole batch of HWC bytes at once, and gives CHW floats."""
    rows, device = len(images), images.device
    padded = torch.nn.functional.pad(images, (0, 0, 4, 4, 4, 4))
    steps = torch.arange(32, device=device)
    y = torch.randint(9, (rows, 1), device=device) + steps
    x = torch.randint(9, (rows, 1), device=device) + torch.where(torch.rand(rows, 1, device=device) < 0.5, steps, 31 - steps)
    cropped = padded[torch.arange(rows, device=device)[:, None, None], y[:, :, None], x[:, None, :]]
    return cropped.permute(0, 3, 1, 2).contiguous().float().mul_(1 / 255 / 0.25).sub_(0.48 / 0.25)


WORKLOADS = [
    ("mnist", (60000, 784), torch.uint8, (256, 4096), lambda x: x.float().mul_(1 / 255)),
    ("tabular", (4000000, 28), torch.float32, (1024, 65536), lambda x: x),
    ("cifar", (50000, 32, 32, 3), torch.uint8, (256, 4096), augment),
]


def streamed(x, y, batch_size, device):
    """Indexes a whole batch at a time. Workers hand batches over through /dev/shm, so they need room there."""
    data = torch.utils.data.TensorDataset(x, y)
    sampler = torch.utils.data.BatchSampler(torch.utils.data.RandomSampler(data), batch_size, drop_last=True)
    workers = min(8, len(os.sched_getaffinity(0))) if shutil.disk_usage("/dev/shm").free > 2**30 else 0
    loader = torch.utils.data.DataLoader(
        data, batch_size=None, sampler=sampler, num_workers=workers, persistent_workers=workers > 0,
        pin_memory=device.type == "cuda")
    while True:
        for batch in loader:
            yield [part.to(device, non_blocking=True) for part in batch]


def resident(x, y, batch_size, device):
    x, y = x.to(device), y.to(device)
    while True:
        order = torch.randperm(len(x), device=device)
        for indices in order[: len(x) // batch_size * batch_size].split(batch_size):
            yield x.index_select(0, indices), y.index_select(0, indices)


def batches_a_second(batches, transform, device, seconds):
    def now():
        if device.type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    for x, _ in itertools.islice(batches, 20):  # Uses up what the workers have prefetched.
        transform(x)
    start = now()
    for count, (x, _) in enumerate(batches, 1):
        transform(x)
        if count >= 20 and time.perf_counter() - start > seconds:
            return count / (now() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="little data on the CPU: checks the program, measures nothing")
    small = parser.parse_args().small
    device = torch.device("cpu" if small else "cuda")
    for name, shape, dtype, batch_sizes, transform in WORKLOADS:
        size = shape[0] // 100 if small else shape[0]
        x, y = torch.randint(256, (size, *shape[1:]), dtype=dtype), torch.randint(10, (size,))
        for batch_size in [size // 64 for size in batch_sizes] if small else batch_sizes:
            for title, source in ("DataLoader", streamed), ("index_select", resident):
                rate = batches_a_second(source(x, y, batch_size, device), transform, device, 0 if small else 2)
                print(f"{name:8} {batch_size:5}  {title:12} {rate * batch_size / 1e6:10.3f} M samples/s", flush=True)


if __name__ == "__main__":
    main()

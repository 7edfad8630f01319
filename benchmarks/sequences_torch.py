"""Prints the samples a second of PyTorch's DataLoader with pad_sequence, at its best count of workers."""

import os
import sys
import time

import torch

SAMPLES = 200_000
BATCH_SIZE = 64


def padded(rows: list[torch.Tensor]) -> torch.Tensor:
    return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)


def samples_a_second(rows: list[torch.Tensor], workers: int) -> float:
    """The best of three epochs."""
    loader = torch.utils.data.DataLoader(
        rows, batch_size=BATCH_SIZE, shuffle=True, collate_fn=padded, num_workers=workers, persistent_workers=workers > 0)
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        delivered = sum(len(batch) for batch in loader)
        seconds.append(time.perf_counter() - start)
        assert delivered == SAMPLES
    return SAMPLES / min(seconds)


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    lengths = torch.empty(SAMPLES).log_normal_(5.3, 0.8).round().clamp(1, 2048).long()
    tokens = torch.randint(50_000, (int(lengths.sum()),), dtype=torch.int32)
    rows = list(tokens.split(lengths.tolist()))
    rates = {workers: samples_a_second(rows, workers) for workers in range(min(len(os.sched_getaffinity(0)), 8) + 1)}
    for workers, rate in rates.items():
        print(f"PyTorch {torch.__version__}, {workers} workers: {rate:,.0f} samples a second", file=sys.stderr)
    print(round(max(rates.values())))


if __name__ == "__main__":
    main()

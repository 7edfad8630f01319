"""What the loaders' files share: the type of a setting, and the work that the peers leave to their user."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
from jobs import FLOAT_COLUMNS, INTEGER_COLUMNS, ROW_GROUPS, TABLE_BATCH, WINDOW

CORES = len(os.sched_getaffinity(0))

# Some formats are written so slowly that only this many samples are converted.
MOST_CONVERTED = 32_768

WINDOW_NOTE = f"shuffles {WINDOW} row groups at a time"

Batch = Sequence[torch.Tensor]
Epoch = Callable[[], Iterable[Batch]]


@dataclass(frozen=True)
class Setting:
    """One way to run a loader. `open` makes the loader, and returns a function that starts an epoch."""

    name: str
    open: Callable[[], Epoch]
    note: str


def with_workers(counts: Iterable[int], make_loader: Callable[[int], Iterable[Batch]], note: str) -> list[Setting]:
    """Returns a setting for each count of worker processes."""

    def setting(workers: int) -> Setting:
        return Setting(f"workers={workers}", lambda: make_loader(workers).__iter__, note)

    return [setting(workers) for workers in counts]


def padded(rows: Sequence[np.ndarray]) -> Batch:
    """Pads with zeros to the longest row. This loop is faster than PyTorch's pad_sequence."""
    batch = np.zeros((len(rows), max(map(len, rows))), np.int32)
    for i, row in enumerate(rows):
        batch[i, : len(row)] = row
    return (torch.from_numpy(batch),)


def shuffled_windows(seed: int) -> list[list[int]]:
    """Returns an epoch's row groups, as lists that are shuffled together."""
    return np.random.default_rng(seed).permutation(ROW_GROUPS).reshape(-1, WINDOW).tolist()


def read_window(folder: Path, groups: list[int]) -> Batch:
    """Decodes some row groups with pyarrow, and returns their floats and integers in a shuffled order."""
    table = pq.ParquetFile(folder / "table.parquet").read_row_groups(groups)
    order = np.random.default_rng(groups).permutation(len(table))
    fields = []
    for columns in FLOAT_COLUMNS, INTEGER_COLUMNS:
        rows = np.concatenate([part.to_tensor().to_numpy() for part in table.select(columns).to_batches()])
        fields.append(torch.from_numpy(rows.take(order, axis=0)))
    return fields


def cut_into_batches(windows: Iterable[Batch]) -> Iterable[Batch]:
    """The consumer cuts the windows up, because a batch costs more to pass between workers than to make."""
    for floats, integers in windows:
        yield from zip(floats.split(TABLE_BATCH), integers.split(TABLE_BATCH), strict=True)

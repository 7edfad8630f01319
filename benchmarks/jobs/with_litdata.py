"""litdata. As it advises for speed, `optimize` first converts the data to its own chunks."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import common
import jobs
import litdata
import numpy as np
import torch
from common import CORES, MOST_CONVERTED, Batch, Setting
from recipe import load_image
from torch.utils.data import default_collate

CHUNKS = 8


def settings(folder: Path, samples: Sequence[object], batch_size: int, collate: Callable[[list[Any]], Batch],
             workers: list[int]) -> list[Setting]:
    chunks = str(folder / "litdata")
    os.environ["DATA_OPTIMIZER_CACHE_FOLDER"] = str(folder / "litdata-chunk-cache")
    os.environ["DATA_OPTIMIZER_DATA_CACHE_FOLDER"] = str(folder / "litdata-data-cache")
    litdata.optimize(samples.__getitem__, list(range(len(samples))), chunks, chunk_size=len(samples) // CHUNKS, num_workers=1,
                     start_method="fork", keep_data_ordered=True, verbose=False)

    def loader(count: int) -> Iterable[Batch]:
        data = litdata.StreamingDataset(chunks, shuffle=True, drop_last=True)
        return litdata.StreamingDataLoader(data, batch_size=batch_size, collate_fn=collate, num_workers=count, persistent_workers=count > 0)

    note = f"{len(samples):,} samples converted to its chunks beforehand; shuffles only chunks, and blocks of 256 inside one"
    return common.with_workers(workers, loader, note)


def collate_images(samples: list[tuple[bytes, int]]) -> Batch:
    return default_collate([(load_image(jpeg), label) for jpeg, label in samples])


def collate_rows(samples: list[tuple[np.ndarray, np.ndarray]]) -> Batch:
    return [torch.from_numpy(np.array(field)) for field in zip(*samples, strict=True)]


def imagenet(folder: Path) -> list[Setting]:
    return settings(folder, list(jobs.read_images(folder)), jobs.IMAGE_BATCH, collate_images, [CORES + 1, CORES])


def sequences(folder: Path) -> list[Setting]:
    return settings(folder, jobs.read_sequences(folder)[:MOST_CONVERTED], jobs.SEQUENCE_BATCH, common.padded, [CORES, 0])


def parquet(folder: Path) -> list[Setting]:
    floats, integers = (np.array(field[:MOST_CONVERTED]) for field in jobs.read_table(folder))
    return settings(folder, list(zip(floats, integers, strict=True)), jobs.TABLE_BATCH, collate_rows, [0, CORES])

"""Hugging Face's `datasets` under PyTorch's DataLoader. It maps Arrow files, as `load_dataset` would leave them."""

from collections.abc import Callable, Iterable
from pathlib import Path

import common
import datasets
import jobs
import pyarrow as pa
import torch
from common import CORES, Batch, Epoch, Setting
from recipe import load_image
from torch.utils.data import BatchSampler, DataLoader, RandomSampler, default_collate

NOTE = "converted to Arrow beforehand"
BUFFER = 10_000
Collate = Callable[[pa.Table], Batch]


def converted(folder: Path, columns: dict[str, object]) -> datasets.Dataset:
    """The format "arrow" is the fastest, because it makes no Python object for a row."""
    datasets.Dataset(pa.table(columns)).save_to_disk(folder / "datasets")
    return datasets.load_from_disk(folder / "datasets").with_format("arrow")


def indexed(data: datasets.Dataset, batch_size: int, collate: Collate, workers: list[int]) -> list[Setting]:
    """The dataset is asked for a whole batch of indices at once."""

    def loader(count: int) -> Iterable[Batch]:
        sampler = BatchSampler(RandomSampler(data), batch_size, drop_last=True)
        return DataLoader(data, batch_size=None, sampler=sampler, collate_fn=collate, num_workers=count, persistent_workers=count > 0)

    return common.with_workers(workers, loader, f"{NOTE}; full shuffle")


def streamed(data: datasets.Dataset, batch_size: int, collate: Collate) -> Setting:
    """Its documentation offers this as the faster way to shuffle."""

    def open_stream() -> Epoch:
        stream = data.to_iterable_dataset(num_shards=jobs.SHARDS).with_format("arrow").shuffle(seed=0, buffer_size=BUFFER)

        def epoch() -> Iterable[Batch]:
            stream.set_epoch(stream.epoch + 1)
            return map(collate, stream.iter(batch_size, drop_last_batch=True))

        return epoch

    return Setting("iterable", open_stream, f"{NOTE}; shuffles only shards and a buffer of {BUFFER:,}")


def collate_images(table: pa.Table) -> Batch:
    return default_collate([(load_image(row["jpeg"]), row["label"]) for row in table.to_pylist()])


def collate_sequences(table: pa.Table) -> Batch:
    return common.padded(table["tokens"].combine_chunks().to_numpy(zero_copy_only=False))


def collate_rows(table: pa.Table) -> Batch:
    return [torch.tensor(column.combine_chunks().flatten().to_numpy()).view(len(table), -1) for column in table.columns]


def imagenet(folder: Path) -> list[Setting]:
    jpegs, labels = zip(*jobs.read_images(folder), strict=True)
    data = converted(folder, {"jpeg": list(jpegs), "label": list(labels)})
    return indexed(data, jobs.IMAGE_BATCH, collate_images, [CORES + 1, CORES])


def sequences(folder: Path) -> list[Setting]:
    tokens, offsets = jobs.read_tokens(folder)
    data = converted(folder, {"tokens": pa.ListArray.from_arrays(offsets.astype("i4"), tokens)})
    return [streamed(data, jobs.SEQUENCE_BATCH, collate_sequences), *indexed(data, jobs.SEQUENCE_BATCH, collate_sequences, [CORES, 0])]


def parquet(folder: Path) -> list[Setting]:
    """Two columns of lists are gathered faster than 39 columns of numbers."""
    floats, integers = (pa.FixedSizeListArray.from_arrays(field.ravel(), field.shape[1]) for field in jobs.read_table(folder))
    data = converted(folder, {"floats": floats, "integers": integers})
    return [streamed(data, jobs.TABLE_BATCH, collate_rows), *indexed(data, jobs.TABLE_BATCH, collate_rows, [0, CORES])]

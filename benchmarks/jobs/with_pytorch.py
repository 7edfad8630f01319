"""PyTorch's DataLoader. It reads neither tar shards nor Parquet, so it gets a folder of files, and pyarrow."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import common
import jobs
import torch
from common import CORES, Batch, Epoch, Setting
from recipe import load_image
from torch.utils.data import DataLoader, Dataset, Sampler


class ImageFiles(Dataset):
    def __init__(self, folder: Path) -> None:
        self.samples = []
        for jpeg, label in jobs.read_images(folder):
            path = folder / f"pytorch-{label}.jpg"
            path.write_bytes(jpeg)
            self.samples.append((path, label))

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        path, label = self.samples[index]
        return load_image(path.read_bytes()), label


class Windows(Dataset):
    """A key is a list of row groups, and its item is all their rows."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __getitem__(self, groups: list[int]) -> Batch:
        return common.read_window(self.folder, groups)


class EndlessWindows(Sampler):
    """An epoch has only a few windows, so the workers go straight on to those of the next."""

    def __iter__(self) -> Iterator[list[int]]:
        for epoch in itertools.count():
            yield from common.shuffled_windows(epoch)


def imagenet(folder: Path) -> list[Setting]:
    data = ImageFiles(folder)

    def loader(workers: int) -> Iterable[Batch]:
        return DataLoader(data, jobs.IMAGE_BATCH, shuffle=True, num_workers=workers, persistent_workers=True)

    return common.with_workers([CORES + 1, CORES], loader, "unpacked to files beforehand; full shuffle")


def sequences(folder: Path) -> list[Setting]:
    rows = jobs.read_sequences(folder)

    def loader(workers: int) -> Iterable[Batch]:
        return DataLoader(rows, jobs.SEQUENCE_BATCH, shuffle=True, collate_fn=common.padded, num_workers=workers,
                          persistent_workers=workers > 0)

    return common.with_workers([CORES, 0], loader, "in memory; full shuffle")


def parquet(folder: Path) -> list[Setting]:
    def open_loader(workers: int) -> Epoch:
        loader = DataLoader(Windows(folder), batch_size=None, sampler=EndlessWindows(), num_workers=workers)
        return lambda: common.cut_into_batches(loader)

    note = f"our own code over pyarrow decodes the file in each epoch; {common.WINDOW_NOTE}"
    return [Setting(f"workers={workers}", functools.partial(open_loader, workers), note) for workers in (CORES, 0)]

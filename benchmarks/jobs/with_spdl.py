"""SPDL, whose pipelines run functions on threads. Its own decoder needs the system's FFmpeg, so it runs torchvision's."""

import functools
import itertools
import os
import tarfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import common
import jobs
import numpy as np
import torch
from common import CORES, Batch, Setting
from recipe import load_image
from spdl.pipeline import PipelineBuilder
from torch.utils.data import default_collate


def run(builder: PipelineBuilder, threads: int, buffered: int = 4) -> Iterator[Batch]:
    pipeline = builder.add_sink(buffered).build(num_threads=threads, max_failures=0, use_thread_output_queue=True)
    with pipeline.auto_stop():
        yield from pipeline


def with_threads(counts: Iterable[int], batches: Callable[[int], Iterable[Batch]], note: str) -> list[Setting]:
    def setting(threads: int) -> Setting:
        return Setting(f"threads={threads}", lambda: functools.partial(batches, threads), note)

    return [setting(threads) for threads in counts]


def shuffled_batches(samples: int, batch_size: int) -> Iterator[list[int]]:
    """Yields the indices of one epoch after another, so that the pipeline is built only once."""
    for epoch in itertools.count():
        order = np.random.default_rng(epoch).permutation(samples).tolist()
        for start in range(0, samples - batch_size + 1, batch_size):
            yield order[start : start + batch_size]


def imagenet(folder: Path) -> list[Setting]:
    places = []
    for path in jobs.shard_paths(folder):
        with tarfile.open(path) as archive:
            places += [(path, member) for member in archive if member.name.endswith(".jpg")]

    def load(index: int) -> tuple[torch.Tensor, int]:
        path, member = places[index]
        with open(path, "rb") as file:
            jpeg = os.pread(file.fileno(), member.size, member.offset_data)
        return load_image(jpeg), int(Path(member.name).stem)

    def load_batch(indices: list[int]) -> Batch:
        return default_collate([load(index) for index in indices])

    def batches(threads: int) -> Iterable[Batch]:
        source = PipelineBuilder().add_source(shuffled_batches(len(places), jobs.IMAGE_BATCH))
        return run(source.pipe(load_batch, concurrency=threads), threads)

    return with_threads([CORES + 1, CORES], batches, "shards indexed beforehand; torchvision's decoder, not spdl.io; full shuffle")


def sequences(folder: Path) -> list[Setting]:
    rows = jobs.read_sequences(folder)

    def load_batch(indices: list[int]) -> Batch:
        return common.padded([rows[index] for index in indices])

    def batches(threads: int) -> Iterable[Batch]:
        source = PipelineBuilder().add_source(shuffled_batches(len(rows), jobs.SEQUENCE_BATCH))
        return run(source.pipe(load_batch, concurrency=threads), threads)

    return with_threads([CORES, 1], batches, "in memory; full shuffle")


def parquet(folder: Path) -> list[Setting]:
    def batches(threads: int) -> Iterable[Batch]:
        source = PipelineBuilder().add_source(itertools.chain.from_iterable(map(common.shuffled_windows, itertools.count())))
        windows = source.pipe(functools.partial(common.read_window, folder), concurrency=threads)
        return common.cut_into_batches(run(windows, threads, buffered=2))

    return with_threads([1, CORES], batches, f"our own code over pyarrow decodes the file in each epoch; {common.WINDOW_NOTE}")

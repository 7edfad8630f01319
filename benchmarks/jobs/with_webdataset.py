"""WebDataset. As it advises for training, the workers draw shards without end, and make the batches."""

from collections.abc import Iterable
from pathlib import Path

import common
import jobs
import numpy as np
import webdataset
from common import CORES, MOST_CONVERTED, Batch, Setting
from recipe import load_image
from torch.utils.data import default_collate

CANNOT = {"parquet": "it reads only tar shards"}
BUFFER = 1000
SHUFFLE_NOTE = f"shuffles only shards and a buffer of {BUFFER:,}"


def shuffled(paths: list[str]) -> webdataset.WebDataset:
    # A buffer that starts full does not read extra samples while it is timed.
    return webdataset.WebDataset(paths, resampled=True, shardshuffle=False).shuffle(BUFFER, initial=BUFFER)


def imagenet(folder: Path) -> list[Setting]:
    def loader(workers: int) -> Iterable[Batch]:
        samples = shuffled(jobs.shard_paths(folder)).map(lambda sample: (load_image(sample["jpg"]), int(sample["cls"])))
        return webdataset.WebLoader(samples.batched(jobs.IMAGE_BATCH, default_collate), batch_size=None, num_workers=workers)

    return common.with_workers([CORES + 1, CORES], loader, f"reads the shards; {SHUFFLE_NOTE}")


def sequences(folder: Path) -> list[Setting]:
    rows = jobs.read_sequences(folder)[:MOST_CONVERTED]
    paths = [str(folder / f"webdataset-{shard}.tar") for shard in range(jobs.SHARDS)]
    for shard, path in enumerate(paths):
        with webdataset.TarWriter(path, encoder=False, mtime=0) as writer:
            for index in range(shard, len(rows), len(paths)):
                writer.write({"__key__": str(index), "tokens": rows[index].tobytes()})

    def loader(workers: int) -> Iterable[Batch]:
        samples = shuffled(paths).map(lambda sample: np.frombuffer(sample["tokens"], np.int32))
        return webdataset.WebLoader(samples.batched(jobs.SEQUENCE_BATCH, common.padded), batch_size=None, num_workers=workers)

    return common.with_workers([0, CORES], loader, f"{len(rows):,} samples converted to tar shards beforehand; {SHUFFLE_NOTE}")

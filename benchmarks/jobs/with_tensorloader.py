"""Our Python package, with its default workers."""

from collections.abc import Iterable
from pathlib import Path

import jobs
import numpy as np
from common import WINDOW_NOTE, Batch, Epoch, Setting

import tensorloader as tl


def as_tuples(loader: tl.DataLoader, *fields: str) -> Iterable[Batch]:
    for batch in loader:
        yield [batch[field] for field in fields]


def only_setting(epoch: Epoch, note: str) -> list[Setting]:
    return [Setting("defaults", lambda: epoch, note)]


def imagenet(folder: Path) -> list[Setting]:
    normalize = tl.normalize(np.multiply(jobs.MEANS, 255), np.multiply(jobs.DEVIATIONS, 255))
    steps = tl.on("jpg", tl.decode_image(), tl.random_resized_crop(jobs.SIDE, jobs.SIDE), tl.random_flip(), tl.trivial_augment(),
                  normalize, tl.channels_first())
    data = tl.open_webdataset(jobs.shard_paths(folder))
    loader = tl.DataLoader(data, jobs.IMAGE_BATCH, sampler=tl.Shuffle(), transforms=steps, tail="drop", output="torch")
    return only_setting(lambda: as_tuples(loader, "jpg", "cls"), "reads the shards; full shuffle")


def sequences(folder: Path) -> list[Setting]:
    data = tl.ragged(*jobs.read_tokens(folder), "tokens")
    steps = tl.on("tokens", tl.pad())
    loader = tl.DataLoader(data, jobs.SEQUENCE_BATCH, sampler=tl.Shuffle(), transforms=steps, tail="drop", output="torch")
    return only_setting(lambda: as_tuples(loader, "tokens"), "in memory; full shuffle")


def parquet(folder: Path) -> list[Setting]:
    rows = len(jobs.read_table(folder)[0])
    # That is room for two windows and a third more, as docs/chunks.md advises.
    limit = rows * jobs.ROW_BYTES * 2 // 3
    cache = tl.ChunkCache(limit)
    fields = [("floats", jobs.FLOAT_COLUMNS, "f32"), ("integers", jobs.INTEGER_COLUMNS, "i32")]
    data = tl.open_parquet(folder / "table.parquet", fields=fields, cache=cache)
    sampler = tl.ChunkShuffle(tl.chunks(data), window=jobs.WINDOW)
    loader = tl.DataLoader(data, jobs.TABLE_BATCH, sampler=sampler, tail="drop", output="torch")

    def epoch() -> Iterable[Batch]:
        # This empties the cache, so that no row group is left over from the last epoch.
        cache.set_limit(1)
        cache.set_limit(limit)
        decoded_before = cache.stats().decoded_bytes
        yield from as_tuples(loader, "floats", "integers")
        jobs.require(cache.stats().decoded_bytes - decoded_before >= rows * jobs.ROW_BYTES, "an epoch did not decode every row")

    return only_setting(epoch, f"decodes the file in each epoch; {WINDOW_NOTE}")

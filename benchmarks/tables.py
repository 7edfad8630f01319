"""Times Parquet beside pyarrow's decoding alone, and tar shards beside a folder. Its argument is tables.cpp's program."""
import io
import pathlib
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

ROWS, ROW_BYTES, ROUNDS = 4_000_000, 39 * 4, 9
rng = np.random.default_rng(1)


def ours(*arguments):
    return [[float(word) for word in line.split()] for line in subprocess.check_output([sys.argv[1], *map(str, arguments)]).splitlines()]


def spread(values):
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def decoding_alone(path):
    """The rows a second of pyarrow on all cores: for the whole table, and for one row group after another, of which it keeps none."""
    file = pq.ParquetFile(path)
    speeds = []
    for read in lambda: pq.read_table(path), lambda: [len(file.read_row_group(group)) for group in range(file.num_row_groups)]:
        start = time.perf_counter()
        read()
        speeds.append(ROWS / (time.perf_counter() - start))
    return speeds


def parquet(folder):
    """As in Criteo's table, the integer columns have from ten to ten million different values."""
    floats = {f"I{i + 1}": rng.normal(size=ROWS).astype("f4") for i in range(13)}
    integers = {f"C{i + 1}": rng.integers(0, 10 ** (1 + i % 7), ROWS, "i4") for i in range(26)}
    path = folder / "table.parquet"
    pq.write_table(pa.table(floats | integers), path, row_group_size=65536, compression="snappy")
    del floats, integers
    quarter, tenth = ROWS * ROW_BYTES // 4, ROWS * ROW_BYTES // 10
    for way, title in ("fields", "two fields"), ("columns", "a field a column"):
        runs = [(decoding_alone(path), ours(way, path, quarter, 8)[0]) for _ in range(ROUNDS)]
        print(f"Parquet, {title}: {spread([run[0] / 1e6 for _, run in runs])} million rows a second,",
              f"with each row decoded {spread([run[1] for _, run in runs])} times an epoch")
        for i, peer in enumerate(["read_table", "read_row_group"]):
            print(f"  {spread([run[0] / alone[i] for alone, run in runs])} of pyarrow's {peer},",
                  f"which gives {spread([alone[i] / 1e6 for alone, _ in runs])}")
    runs = [ours("fields", path, tenth, 2)[0] for _ in range(ROUNDS)]
    print(f"Parquet, ten times a cache of {tenth / 2**20:.0f} MiB: the cache holds {spread([run[2] / tenth for run in runs])} of that,",
          f"and the process grows by {spread([run[3] / tenth for run in runs])} of it")


def shards(folder):
    """Smooth colours with grain, which come to the size of ImageNet's files."""
    for shard in range(4):
        with tarfile.open(folder / f"{shard}.tar", "w") as archive:
            for i in range(128):
                smooth = Image.fromarray(rng.integers(0, 256, (12, 16, 3), "u1")).resize((500, 375), Image.Resampling.BICUBIC)
                path = folder / "images" / str(i % 8) / f"{shard}-{i}.jpg"
                path.parent.mkdir(parents=True, exist_ok=True)
                Image.fromarray((smooth + rng.normal(0, 14, (375, 500, 1))).clip(0, 255).astype("u1")).save(path, quality=92)
                archive.add(path, path.name)
                label = tarfile.TarInfo(path.stem + ".cls")
                label.size = 1
                archive.addfile(label, io.BytesIO(str(i % 8).encode()))
    turns = ours("images", folder / "images", folder / "{0..3}.tar")
    print(f"JPEG files of {path.stat().st_size >> 10} KiB: {statistics.median(tar for _, tar in turns):.0f} a second from tar shards,",
          f"which is {spread([tar / plain for plain, tar in turns])} of a folder")


with tempfile.TemporaryDirectory() as name:
    parquet(pathlib.Path(name))
    shards(pathlib.Path(name))

"""The three jobs: how their data is made, and what a right batch of each looks like."""

import io
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

IMAGE_BATCH, SEQUENCE_BATCH, TABLE_BATCH = 32, 64, 1024

SIDE = 224
MEANS, DEVIATIONS = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
SHARDS = 8
PICTURES = 192  # The shards repeat these, because a picture takes longer to make than to load.

FLOAT_COLUMNS = [f"I{i + 1}" for i in range(13)]
INTEGER_COLUMNS = [f"C{i + 1}" for i in range(26)]
ROW_BYTES = 4 * (len(FLOAT_COLUMNS) + len(INTEGER_COLUMNS))
ROW_GROUPS = 16
WINDOW = 4  # A loader that reads the Parquet file itself shuffles this many row groups together.


def require(holds: bool | np.bool_, complaint: str) -> None:
    if not holds:
        raise ValueError(complaint)


def require_array(values: np.ndarray, dtype: str, shape: tuple[int, ...]) -> None:
    require(values.dtype == dtype and values.shape == shape, f"it gave {values.dtype} {values.shape} for {dtype} {shape}")


def require_shuffled(ids: np.ndarray) -> None:
    steps = np.diff(ids.astype(np.int64))
    require(np.mean(steps == 1) < 0.2 and 0.3 < np.mean(steps > 0) < 0.7, "the order is not shuffled")
    # A loader that draws its shards with replacement may repeat a few samples.
    require(len(np.unique(ids)) > 0.75 * len(ids), "it repeats samples")


def make_picture(rng: np.random.Generator, strongest_channel: int) -> bytes:
    """Returns smooth colours with grain, as tables.py does. One channel is the strongest everywhere, which any crop shows."""
    colours = rng.integers(0, 128, (12, 16, 3), "u1")
    colours[..., strongest_channel] += 128
    smooth = Image.fromarray(colours).resize((500, 375), Image.Resampling.BICUBIC)
    pixels = (smooth + rng.normal(0, 14, (375, 500, 1))).clip(0, 255).astype("u1")
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=92)
    return file.getvalue()


def add_member(archive: tarfile.TarFile, name: str, content: bytes) -> None:
    member = tarfile.TarInfo(name)
    member.size = len(content)
    archive.addfile(member, io.BytesIO(content))


def write_images(folder: Path, count: int) -> None:
    """A sample's label is its id, and its strongest channel is that id modulo 3."""
    rng = np.random.default_rng(1)
    pictures = [make_picture(rng, i % 3) for i in range(PICTURES)]
    for shard, ids in enumerate(np.array_split(np.arange(count), SHARDS)):
        with tarfile.open(folder / f"{shard}.tar", "w") as archive:
            for i in ids:
                add_member(archive, f"{i:06}.jpg", pictures[i % PICTURES])
                add_member(archive, f"{i:06}.cls", str(i).encode())


def shard_paths(folder: Path) -> list[str]:
    return [str(folder / f"{shard}.tar") for shard in range(SHARDS)]


def read_images(folder: Path) -> Iterator[tuple[bytes, int]]:
    """Yields each JPEG file with its label, for the peers that convert the shards."""
    for path in shard_paths(folder):
        with tarfile.open(path) as archive:
            contents = [archive.extractfile(member).read() for member in archive]
        yield from zip(contents[::2], map(int, contents[1::2]), strict=True)


def check_images(_folder: Path, batches: list[list[np.ndarray]]) -> None:
    for images, labels in batches:
        require_array(images, "float32", (IMAGE_BATCH, 3, SIDE, SIDE))
        require_array(labels, "int64", (IMAGE_BATCH,))
    ids = np.concatenate([labels for _, labels in batches])
    require_shuffled(ids)

    # Every eighth line and column is enough, with the normalisation undone.
    pixels = np.concatenate([images[:, :, ::8, ::8] for images, _ in batches])
    pixels = pixels * np.reshape(DEVIATIONS, (3, 1, 1)) + np.reshape(MEANS, (3, 1, 1))
    require(abs(pixels.min()) < 0.01 and abs(pixels.max() - 1) < 0.01, "the pixels are not normalised as asked")

    # Three of TrivialAugment's 14 changes can hide the strongest channel. With wrong labels, a third would match.
    strongest = pixels.mean(axis=(2, 3)).argmax(axis=1)
    require(np.mean(strongest == ids % 3) > 0.6, "the images do not belong to their labels")

    # Five of the changes move the picture, which leaves a corner black.
    corners = pixels[:, :, [0, 0, -1, -1], [0, -1, 0, -1]]
    has_black_corner = (corners.max(axis=1) < 0.001).any(axis=1)
    require(0.1 < has_black_corner.mean() < 0.7, "the images do not show TrivialAugment")


def write_sequences(folder: Path, count: int) -> None:
    """Sequence `i` counts up from `i + 1`, so its first token names it and no token is the padding, 0."""
    lengths = np.random.default_rng(2).lognormal(5.3, 0.8, count).round().clip(1, 2048).astype("i8")
    np.save(folder / "offsets.npy", np.concatenate([[0], lengths.cumsum()]))
    np.save(folder / "tokens.npy", np.concatenate([np.arange(i + 1, i + 1 + length, dtype="i4") for i, length in enumerate(lengths)]))


def read_tokens(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Returns all the tokens end to end, and the offsets at which the sequences start and end."""
    return np.load(folder / "tokens.npy"), np.load(folder / "offsets.npy")


def read_sequences(folder: Path) -> list[np.ndarray]:
    tokens, offsets = read_tokens(folder)
    return np.split(tokens, offsets[1:-1])


def check_sequences(folder: Path, batches: list[list[np.ndarray]]) -> None:
    all_lengths = np.diff(np.load(folder / "offsets.npy"))
    for (tokens,) in batches:
        firsts = tokens[:, :1]
        lengths = all_lengths[firsts - 1]
        require_array(tokens, "int32", (SEQUENCE_BATCH, int(lengths.max())))
        places = np.arange(lengths.max())
        require(np.array_equal(tokens, np.where(places < lengths, firsts + places, 0)), "a row is not a padded sequence")
    require_shuffled(np.concatenate([tokens[:, 0] for (tokens,) in batches]))


def write_table(folder: Path, count: int) -> None:
    """The integer columns have from ten to ten million different values, as in tables.py. The last one is the row's id."""
    rng = np.random.default_rng(3)
    floats = {name: rng.normal(size=count).astype("f4") for name in FLOAT_COLUMNS}
    integers = {name: rng.integers(0, 10 ** (1 + i % 7), count, "i4") for i, name in enumerate(INTEGER_COLUMNS)}
    integers[INTEGER_COLUMNS[-1]] = np.arange(count, dtype="i4")
    pq.write_table(pa.table(floats | integers), folder / "table.parquet", row_group_size=count // ROW_GROUPS, compression="snappy")
    np.save(folder / "floats.npy", np.column_stack(list(floats.values())))
    np.save(folder / "integers.npy", np.column_stack(list(integers.values())))


def read_table(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Returns the table's floats and integers, for the check and for the peers that convert the table."""
    return np.load(folder / "floats.npy", mmap_mode="r"), np.load(folder / "integers.npy", mmap_mode="r")


def check_table(folder: Path, batches: list[list[np.ndarray]]) -> None:
    all_floats, all_integers = read_table(folder)
    for floats, integers in batches:
        require_array(floats, "float32", (TABLE_BATCH, len(FLOAT_COLUMNS)))
        require_array(integers, "int32", (TABLE_BATCH, len(INTEGER_COLUMNS)))
        ids = integers[:, -1]
        require(np.array_equal(floats, all_floats[ids]) and np.array_equal(integers, all_integers[ids]), "a row is not the table's")
    require_shuffled(np.concatenate([integers[:, -1] for _, integers in batches]))


@dataclass(frozen=True)
class Job:
    samples: int
    write: Callable[[Path, int], None]
    check: Callable[[Path, list[list[np.ndarray]]], None]


JOBS = {
    "imagenet": Job(2048, write_images, check_images),
    "sequences": Job(200_000, write_sequences, check_sequences),
    "parquet": Job(ROW_GROUPS * 65_536, write_table, check_table),
}

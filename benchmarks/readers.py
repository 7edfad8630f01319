"""Times the file readers beside pandas, PyTorch, DALI and the disk, in turn, and prints the medians."""
import argparse
import collections
import gzip
import os
import pathlib
import shutil
import statistics
import subprocess
import tempfile
import time

import numpy as np
from PIL import Image

Run = collections.namedtuple("Run", "seconds samples memory")
rng = np.random.default_rng(1)


def ours(task, path, *launcher):
    return Run(*map(float, subprocess.check_output([*launcher, flags.program, task, path]).split()))


def timed(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def medians(contenders):
    """Each contender returns its seconds. They take turns."""
    rounds = [[contender() for contender in contenders.values()] for _ in range(flags.rounds)]
    return dict(zip(contenders, map(statistics.median, zip(*rounds))))


def table(kind, rows):
    import pandas as pd
    if kind == "floats":
        return pd.DataFrame(rng.normal(size=(rows, 28)).astype("f4")).add_prefix("x")
    if kind == "pixels":
        return pd.DataFrame(rng.integers(256, size=(rows // 10, 785)) * (rng.random((rows // 10, 785)) < 0.2)).add_prefix("x")
    frame = pd.DataFrame(rng.normal(50, 20, size=(rows, 10)).round(2)).add_prefix("x")
    frame = frame.mask(rng.random(frame.shape) < 0.02)
    return frame.assign(**{f"c{i}": rng.choice([f"word {k}" for k in range(30)], rows) for i in range(5)})


def csv(work):
    import pandas as pd
    for kind in "floats", "pixels", "mixed":
        frame, path = table(kind, 500000), work / "table.csv"
        frame.to_csv(path, index=False)
        assert ours("csv", path).samples == len(frame)
        seconds = medians({"ours": lambda: ours("csv", path).seconds, "one thread": lambda: ours("csv-one-thread", path).seconds,
                           "pandas": lambda: timed(lambda: pd.read_csv(path))})
        print(f"{kind}, {frame.shape}, {path.stat().st_size >> 20} MiB:",
              ", ".join(f"{name} {value:.3f} s ({seconds['pandas'] / value:.1f} times)" for name, value in seconds.items()))


def photos(folder, count):
    """Parts of one photograph at 500 x 375, with grain that brings them to the size of ImageNet's files."""
    photo = Image.open(flags.photo).convert("RGB")
    for i in range(count):
        path = folder / str(i % 10) / f"{i}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        if i >= 100:
            shutil.copy(folder / str(i % 10) / f"{i % 100}.jpg", path)
            continue
        box = np.array([*rng.uniform(0, 0.2, 2), *rng.uniform(0.8, 1, 2)]) * (photo.size * 2)
        pixels = np.asarray(photo.resize((500, 375), box=tuple(box))) + rng.normal(0, 10, (375, 500, 1))
        Image.fromarray(pixels.clip(0, 255).astype("u1")).save(path, quality=flags.quality)
    return folder


def jpeg(work):
    import torch
    from nvidia.dali import fn, pipeline_def
    from torchvision import datasets, io
    from torchvision.transforms import v2
    count, cores = 1920, len(os.sched_getaffinity(0))
    folder = photos(work / "photos", count)

    def with_torch(steps, **options):
        data = datasets.ImageFolder(folder, v2.Compose([v2.RandomResizedCrop(224), *steps]), **options)
        loader = torch.utils.data.DataLoader(data, 32, shuffle=True, num_workers=cores, persistent_workers=True)
        assert [images.shape for images, _ in loader] == [(32, 3, 224, 224)] * (count // 32)
        return lambda: timed(lambda: collections.deque(loader, 0))

    @pipeline_def(batch_size=32, num_threads=cores, device_id=None)
    def pipeline(floats):
        files, labels = fn.readers.file(file_root=str(folder), random_shuffle=True)
        crops = fn.resize(fn.decoders.image_random_crop(files, device="cpu", random_area=[0.08, 1]), size=[224, 224])
        if floats:
            crops = fn.crop_mirror_normalize(crops, mean=means, std=deviations, mirror=fn.random.coin_flip())
        return crops, labels

    means, deviations = [124., 116., 104.], [58., 57., 57.]
    for task, floats in ("jpeg", False), ("jpeg-floats", True):
        dali = pipeline(floats)
        assert sorted(dali.run()[0].as_tensor().shape()) == [3, 32, 224, 224]
        steps = [v2.RandomHorizontalFlip(), v2.ToDtype(torch.float32), v2.Normalize(means, deviations, True)] if floats else []
        seconds = medians({"ours": lambda: ours(task, folder).seconds,
                           "PyTorch with Pillow": with_torch([v2.PILToTensor(), *steps]),
                           "PyTorch with decode_image": with_torch(steps, loader=io.decode_image),
                           "DALI": lambda: timed(lambda: [dali.run() for _ in range(count // 32)])})
        print(f"{task}, files of {(folder / '0/0.jpg').stat().st_size >> 10} KiB:",
              ", ".join(f"{name} {count / value:.0f}/s ({value / seconds['ours']:.2f})" for name, value in seconds.items()))


def pixels(work):
    from torchvision import datasets
    from torchvision.transforms import v2
    folder = photos(work / "photos", 20)
    for number, size in enumerate([(120, 90), (1500, 2000), (4000, 3000)]):
        grain = rng.normal(0, 10, (size[1], size[0], 1))
        photo = np.asarray(Image.open(flags.photo).convert("RGB").resize(size)) + grain
        Image.fromarray(photo.clip(0, 255).astype("u1")).save(folder / f"0/size{number}.jpg", quality=flags.quality)
    ours("pixels", folder)
    theirs = datasets.ImageFolder(folder, v2.Compose([v2.Resize(256), v2.CenterCrop(224)]))
    gaps = [np.abs(image - np.asarray(other, int)).mean() for image, (other, _) in zip(np.load(folder / "pixels.npy"), theirs)]
    print(f"mean distance from Pillow's pixels: {np.mean(gaps):.2f} of 255, and {max(gaps):.2f} in the worst image")


def opening(work):
    from torchvision import datasets
    classes = 1000
    many, few = work / "many", photos(work / "few", 2000)
    for label in range(classes):
        first = many / str(label) / "0.jpg"
        first.parent.mkdir(parents=True)
        shutil.copy(few / "0/0.jpg", first)
        for number in range(1, 1000):
            os.link(first, first.with_name(f"{number}.jpg"))
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    for task, folder, peers in ("list", many, {"torchvision": lambda: timed(lambda: datasets.ImageFolder(many))}), ("check", few, {}):
        run = ours(task, folder)
        seconds = medians({"ours": lambda task=task, folder=folder: ours(task, folder).seconds,
                           "one core": lambda task=task, folder=folder: ours(task, folder, *one_core).seconds, **peers})
        print(f"{task}, {run.samples:.0f} files, {run.memory / 1e6:.0f} MB:",
              ", ".join(f"{name} {value:.2f} s" for name, value in seconds.items()))


def large(work):
    path, rows, width = work / "large.npy", 2600000, 3072
    with open(path, "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": (rows, width)})
        for _ in range(100):
            file.write(rng.bytes(rows // 100 * width))
        os.fsync(file.fileno())
    memory = []

    def cold(function):
        with open(path, "rb", buffering=0) as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            return function(file)

    def straight(file):
        buffer = bytearray(1 << 20)
        return timed(lambda: collections.deque(iter(lambda: file.readinto(buffer), 0), 0))

    def shuffled(_):
        run = ours("blocks", path)
        memory.append(run.memory)
        return run.seconds

    seconds = medians({"shuffled": lambda: cold(shuffled), "straight": lambda: cold(straight)})
    print(f"{rows * width / 1e9:.1f} GB from a cold cache:",
          ", ".join(f"{name} {rows * width / value / 1e9:.2f} GB/s" for name, value in seconds.items()),
          f"({seconds['straight'] / seconds['shuffled']:.2f}), at most {max(memory) / 1e6:.0f} MB resident")


def scaling(work):
    def inputs(folder, times):
        array = rng.integers(4, size=(40000 * times, 1024), dtype="u1")
        (folder / "parts").mkdir(parents=True)
        for number, part in enumerate(np.split(array, 500 * times)):
            part.tofile(folder / f"parts/{number}")
        np.save(folder / "c.npy", array)
        np.save(folder / "fortran.npy", np.asfortranarray(array))
        np.savez(folder / "a.npz", array)
        (folder / "idx.gz").write_bytes(gzip.compress(np.array([0x802, *array.shape], ">u4").tobytes() + array.tobytes(), 1))
        table("mixed", 100000 * times).to_csv(folder / "rows.csv", index=False)
        (folder / "rows.csv.gz").write_bytes(gzip.compress((folder / "rows.csv").read_bytes(), 1))
        np.savetxt(folder / "columns.csv", rng.integers(9, size=(20, 20000 * times)), "%d", ",")
        (folder / "words.csv").write_text("n,word\n" + "".join(f"{i},w{i}\n" for i in range(100000 * times)))
        photos(folder / "photos", 320 * times)
        return folder

    small, big = inputs(work / "small", 1), inputs(work / "big", 10)
    for task, name in [("idx", "idx.gz"), ("npy", "c.npy"), ("npy", "fortran.npy"), ("npz", "a.npz"),
                       ("records", "parts"), ("tokens", "parts"),
                       ("csv", "rows.csv"), ("csv", "rows.csv.gz"), ("csv", "columns.csv"), ("csv", "words.csv"), ("jpeg", "photos")]:
        seconds = medians({folder: lambda folder=folder: ours(task, folder / name).seconds for folder in (small, big)})
        memory = ours(task, big / name).memory / ours(task, small / name).memory
        print(f"ten times the input, {task} {name}: {seconds[big] / seconds[small]:.1f} times the time, {memory:.1f} times the memory")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (csv, jpeg, pixels, opening, large, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the readers benchmark")
    parser.add_argument("--photo", required=True, help="any photograph, which the JPEG files are made from")
    parser.add_argument("--quality", type=int, default=90, help="of those files")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rounds", type=int, default=5)
    flags = parser.parse_args()
    for name in flags.only:
        # Beside the program, because the usual temporary folder may be in memory.
        with tempfile.TemporaryDirectory(dir=pathlib.Path(flags.program).parent) as work:
            parts[name](pathlib.Path(work))

"""recipes_peers.py PROGRAM FOLDER: runs the recipes benchmark, and then the same recipes in torchvision and albumentations."""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import albumentations
import cv2
import numpy as np
import torch
from torchvision import datasets
from torchvision.transforms import v2

MEANS, DEVIATIONS = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
FLOATS = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEANS, DEVIATIONS)]


def rate(count: int, epoch: Callable[[], Iterable[object]], rounds: int) -> float:
    seconds = []
    for _ in range(rounds):
        start = time.perf_counter()
        for _ in epoch():
            pass
        seconds.append(time.perf_counter() - start)
    return count / statistics.median(seconds)


def with_data_loader(data: torch.utils.data.Dataset, batch_size: int, mix: v2.Transform) -> float:
    """There is one worker a core, and the workers mix too."""
    loader = torch.utils.data.DataLoader(
        data, batch_size, shuffle=True, num_workers=len(os.sched_getaffinity(0)), persistent_workers=True,
        collate_fn=lambda rows: mix(*torch.utils.data.default_collate(rows)))
    return rate(len(data), lambda: loader, 3)


class Cifar(torch.utils.data.Dataset):
    def __init__(self) -> None:
        self.images = torch.randint(256, (10_240, 3, 32, 32), dtype=torch.uint8)
        cutout = v2.RandomErasing(1, (1 / 16, 1 / 16), (1, 1))
        self.steps = v2.Compose([v2.RandomCrop(32, 4, padding_mode="reflect"), v2.RandomHorizontalFlip(), *FLOATS, cutout])

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return self.steps(self.images[index]), index % 10


def imagenet(folder: str) -> float:
    steps = [v2.RandomResizedCrop(224), v2.RandomHorizontalFlip(), v2.TrivialAugmentWide(), v2.PILToTensor()]
    data = datasets.ImageFolder(folder, v2.Compose([*steps, *FLOATS, v2.RandomErasing(0.1)]))
    mix = v2.RandomChoice([v2.MixUp(alpha=0.2, num_classes=1000), v2.CutMix(alpha=1.0, num_classes=1000)])
    return with_data_loader(data, 32, mix)


def decoded_once() -> float:
    """Like ours, it ends with a batch of 32 in CHW."""
    cv2.setNumThreads(1)
    images = np.random.default_rng(0).integers(256, size=(32, 32, 256, 256, 3), dtype=np.uint8)
    steps = albumentations.Compose(
        [albumentations.RandomResizedCrop((224, 224)), albumentations.HorizontalFlip(), albumentations.Normalize(MEANS, DEVIATIONS)])
    batch = np.empty((32, 3, 224, 224), np.float32)

    def epoch() -> Iterable[object]:
        for group in images:
            for row, image in enumerate(group):
                batch[row] = steps(image=image)["image"].transpose(2, 0, 1)
            yield batch

    return rate(32 * 32, epoch, 5)


def main() -> None:
    program, folder = sys.argv[1:]
    report = subprocess.run([program, folder], check=True, stdout=subprocess.PIPE, text=True).stdout
    print(report, end="", flush=True)
    torch.set_num_threads(1)
    for name, ours, measure in [
        ("torchvision, CIFAR", "the recipe with mixup", lambda: with_data_loader(Cifar(), 256, v2.MixUp(alpha=0.2, num_classes=10))),
        ("torchvision, ImageNet", "the ImageNet recipe", lambda: imagenet(folder)),
        ("albumentations, decoded once (target: 3 times)", "decoded once", decoded_once),
    ]:
        peer = measure()
        own = float(re.findall(rf"{ours}.* (\d+) images/s", report)[0])
        print(f"{name:58} {peer:9.0f} images/s, ours is {own / peer:.1f} times that", flush=True)


if __name__ == "__main__":
    main()

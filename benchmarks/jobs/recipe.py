"""The imagenet job's steps in torchvision, which all the peers use."""

import torch
from jobs import DEVIATIONS, MEANS, SIDE
from torchvision.io import ImageReadMode, decode_jpeg
from torchvision.transforms import v2

# As torchvision advises, the steps work on tensors of bytes, and floats come last.
STEPS = v2.Compose([
    v2.RandomResizedCrop(SIDE),
    v2.RandomHorizontalFlip(),
    v2.TrivialAugmentWide(),
    v2.ToDtype(torch.float32, scale=True),
    v2.Normalize(MEANS, DEVIATIONS, inplace=True),
])


def load_image(jpeg: bytes) -> torch.Tensor:
    encoded = torch.frombuffer(bytearray(jpeg), dtype=torch.uint8)
    return STEPS(decode_jpeg(encoded, ImageReadMode.RGB))

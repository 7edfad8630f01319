"""The steps on images. docs/vision.md has their meanings, which are those of torchvision's functions of the same names."""
import dataclasses
from collections.abc import Sequence
from typing import TypeAlias

from . import _core
from ._arguments import ArrayLike, member, number_list
from ._core import Interpolation, Step
from ._errors import Error
from ._steps import Steps, step_list

Range: TypeAlias = float | Sequence[float]
"""A number, or (low, high) to draw from for each sample."""


def _range(given: Range) -> _core.Range:
    ends = number_list(given)
    if len(ends) not in (1, 2):
        raise Error(f"{given!r} is not a range. Give a number, or (low, high).")
    return _core.Range(*ends)


@dataclasses.dataclass(frozen=True)
class Reflect:
    """Padding that mirrors the image, without repeating the pixels at its edge."""


@dataclasses.dataclass(frozen=True)
class Fill:
    """Padding of one value, or of one a channel."""

    value: ArrayLike = 0


@dataclasses.dataclass(frozen=True)
class RandomResizedCrop:
    """A random rectangle's area, as a share of the image's, and the ratio of its width to its height."""

    min_area: float = 0.08
    max_area: float = 1
    min_ratio: float = 3 / 4
    max_ratio: float = 4 / 3


def native_crop(crop: RandomResizedCrop) -> _core.RandomResizedCrop:
    return _core.RandomResizedCrop(crop.min_area, crop.max_area, crop.min_ratio, crop.max_ratio)


def random_crop(height: int, width: int, padding: int = 0, fill: Fill | Reflect | ArrayLike = None) -> Step:
    """Pads each side with zeros, or as `fill` says, and cuts out a window at a random place."""
    if fill is None:
        return _core.random_crop(height, width, padding)
    if isinstance(fill, Reflect):
        return _core.random_crop_reflected(height, width, padding)
    return _core.random_crop_filled(height, width, padding, number_list(fill.value if isinstance(fill, Fill) else fill))


def center_crop(height: int, width: int) -> Step:
    """Cuts out the middle."""
    return _core.center_crop(height, width)


def random_flip() -> Step:
    """Mirrors half of the images from left to right."""
    return _core.random_flip()


def horizontal_flip() -> Step:
    """Mirrors every image from left to right."""
    return _core.horizontal_flip()


def vertical_flip() -> Step:
    """Turns every image upside down."""
    return _core.vertical_flip()


def swap_sides() -> Step:
    """Transposes the height and the width."""
    return _core.swap_sides()


def channels_first() -> Step:
    """Changes the layout to CHW."""
    return _core.channels_first()


def channels_last() -> Step:
    """Changes the layout to HWC."""
    return _core.channels_last()


def resize(height: int, width: int, interpolation: Interpolation | str = Interpolation.bilinear) -> Step:
    """Resizes to exactly this size."""
    return _core.resize(height, width, member(Interpolation, interpolation))


def resize_shorter(side: int, interpolation: Interpolation | str = Interpolation.bilinear) -> Step:
    """Resizes so that the shorter side has this length, and keeps the proportions."""
    return _core.resize_shorter(side, member(Interpolation, interpolation))


def random_resized_crop(height: int, width: int, crop: RandomResizedCrop | None = None,
                        interpolation: Interpolation | str = Interpolation.bilinear) -> Step:
    """Cuts out a random rectangle, and resizes it."""
    return _core.random_resized_crop(height, width, native_crop(crop or RandomResizedCrop()), member(Interpolation, interpolation))


def affine(degrees: Range = 0, *, shift_x: Range = 0, shift_y: Range = 0, scale: Range = 1, shear_x: Range = 0, shear_y: Range = 0,
           interpolation: Interpolation | str = Interpolation.nearest, fill: ArrayLike = 0) -> Step:
    """Turns clockwise, shifts by pixels, scales and shears by degrees."""
    return _core.affine(_range(degrees), _range(shift_x), _range(shift_y), _range(scale), _range(shear_x), _range(shear_y),
                        member(Interpolation, interpolation), number_list(fill))


def follow(field: str, *, fill: float = 0) -> Step:
    """Gives a mask the crops, flips and turns of another field, with nearest values. `fill` is for pixels from outside the image."""
    return _core.follow(field, fill)


def adjust_brightness(factor: Range) -> Step:
    """0 is black, and 1 changes nothing."""
    return _core.adjust_brightness(_range(factor))


def adjust_contrast(factor: Range) -> Step:
    """0 is a flat grey, and 1 changes nothing."""
    return _core.adjust_contrast(_range(factor))


def adjust_saturation(factor: Range) -> Step:
    """0 is black and white, and 1 changes nothing."""
    return _core.adjust_saturation(_range(factor))


def adjust_hue(turn: Range) -> Step:
    """Turns the hue by this share of the circle, from -0.5 to 0.5."""
    return _core.adjust_hue(_range(turn))


def adjust_sharpness(factor: Range) -> Step:
    """0 blurs, 1 changes nothing and 2 sharpens."""
    return _core.adjust_sharpness(_range(factor))


def color_jitter(brightness: Range = 0, contrast: Range = 0, saturation: Range = 0, hue: Range = 0) -> Step:
    """Changes these four by random amounts in a random order, as torchvision's ColorJitter does."""
    return _core.color_jitter(_range(brightness), _range(contrast), _range(saturation), _range(hue))


def gaussian_blur(side: int, sigma: Range) -> Step:
    """Blurs with a square kernel of this odd side."""
    return _core.gaussian_blur(side, _range(sigma))


def grayscale() -> Step:
    """Gives every channel the pixel's grey value."""
    return _core.grayscale()


def posterize(bits: Range) -> Step:
    """Keeps this many of each value's highest bits."""
    return _core.posterize(_range(bits))


def solarize(threshold: Range) -> Step:
    """Inverts each value from the threshold on."""
    return _core.solarize(_range(threshold))


def autocontrast() -> Step:
    """Stretches each channel to the whole range."""
    return _core.autocontrast()


def equalize() -> Step:
    """Evens out each channel's histogram."""
    return _core.equalize()


def cutout(side: int) -> Step:
    """Zeroes a square at a random place."""
    return _core.cutout(side)


def random_erase(probability: float = 0.5, *, area: Range = (0.02, 0.33), ratio: Range = (0.3, 3.3), value: ArrayLike = 0) -> Step:
    """Fills a random rectangle, as torchvision's RandomErasing does."""
    return _core.random_erase(probability, _range(area), _range(ratio), number_list(value))


def maybe(probability: float, *steps: Steps) -> Step:
    """Applies all of the steps with this probability, and otherwise none."""
    return _core.maybe(probability, step_list(steps))


def one_of(*steps: Steps) -> Step:
    """Draws one of the steps for each sample."""
    return _core.one_of(step_list(steps))


def trivial_augment() -> Step:
    """torchvision's TrivialAugmentWide."""
    return _core.trivial_augment()


def rand_augment(count: int = 2, magnitude: int = 9) -> Step:
    """torchvision's RandAugment."""
    return _core.rand_augment(count, magnitude)

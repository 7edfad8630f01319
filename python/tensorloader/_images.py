"""Image folders, and the steps that decode images. docs/images.md describes them."""
import dataclasses
import pathlib
from typing import NamedTuple

from . import _core
from ._arguments import Names, Path, name_list
from ._core import ImageFormats, Step
from ._dataset import AnyDataset
from ._errors import require
from ._vision_steps import RandomResizedCrop, native_crop


@dataclasses.dataclass(frozen=True)
class CenterCrop:
    """Resizes the shorter side to `resize` and takes the middle. With 0, the image just covers the crop."""

    resize: int = 0


class DamagedImage(NamedTuple):
    path: pathlib.Path
    cause: str


class ImageFolder(AnyDataset):
    """A dataset with the fields "image" (u8, HWC) and "label" (i64), whose files are decoded as they are read."""

    _native: "_core.ImageFolder"

    def classes(self) -> list[str]:
        """The name of each label."""
        return self._native.classes()

    def path(self, sample: int) -> pathlib.Path:
        """The file that a sample is decoded from."""
        return self._native.path(sample)

    def label(self, sample: int) -> int:
        """A sample's label, or -1 in a folder without classes."""
        return self._native.label(sample)

    def damaged(self) -> list[DamagedImage]:
        """The files that the option `check` left out."""
        return [DamagedImage(image.path, image.cause) for image in self._native.damaged()]

    def passed_over(self) -> list[pathlib.Path]:
        """The files that are not named as images, or are in no class's folder."""
        return self._native.passed_over()


def open_images(folder: Path, height: int = 224, width: int = 224, *, crop: CenterCrop | RandomResizedCrop | None = None,
                channels: int = 3, check: bool = False, classes: Names = (), background: int | None = None, exif: bool = True,
                only: Names = (), skip_other_images: bool = False, decode: bool = True, formats: ImageFormats | None = None) -> ImageFolder:
    """Each subfolder is a class. With `decode=False`, "image" is each file's bytes, for the step `decode_image`.

    `check` decodes every file now, and leaves out those that fail. `classes` takes another folder's, so that the labels agree.
    """
    require("images", "open_images")
    chosen: object = crop
    if isinstance(crop, CenterCrop):
        chosen = _core.CenterCrop(crop.resize)
    if isinstance(crop, RandomResizedCrop):
        chosen = native_crop(crop)
    return ImageFolder(_core.open_images(folder, height=height, width=width, crop=chosen, channels=channels, check=check,
                                         classes=name_list(classes), background=background, exif=exif, only=name_list(only),
                                         skip_other_images=skip_other_images, decode=decode, formats=formats))


def open_image(path: Path, field: str = "image") -> AnyDataset:
    """A dataset of one sample: the upright image at its own size, as HWC."""
    require("images", "open_image")
    return AnyDataset(_core.open_image(path, field))


def decode_image(*, channels: int = 3, exif: bool = True, background: int | None = None, formats: ImageFormats | None = None) -> Step:
    """Turns a file's bytes into a u8 image in HWC. A later resize or crop must give all images one size."""
    require("images", "decode_image")
    return _core.decode_image(channels=channels, exif=exif, background=background, formats=formats)


def decode_mask(*, exif: bool = True, formats: ImageFormats | None = None) -> Step:
    """Turns a file's bytes into a u16 mask in HW, of palette indices or grey values."""
    require("images", "decode_mask")
    return _core.decode_mask(exif, formats or ImageFormats())


def more_image_formats() -> ImageFormats:
    """For the option `formats`: WebP, TIFF and BMP, beside JPEG and PNG."""
    require("more_images", "more_image_formats")
    return _core.more_image_formats()

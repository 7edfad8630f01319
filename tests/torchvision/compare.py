"""compare.py APPLY_STEPS DATA_DIR: compares the steps with torchvision's, by their pixels and by their draws."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from scipy.stats import ks_2samp
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.v2 import functional as F

PROGRAM, DATA = sys.argv[1], Path(sys.argv[2])
MODES = [InterpolationMode.BILINEAR, InterpolationMode.BICUBIC, InterpolationMode.NEAREST_EXACT]
DRAWS = 6000
LEAST_P = 1e-4
failures = []


def ours(source, count, *steps):
    """Returns the images and the labels. The source is a path, or an array of HWC images."""
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(source, np.ndarray):
            np.save(f"{folder}/images.npy", np.ascontiguousarray(source))
            source = f"{folder}/images.npy"
        output = subprocess.run([PROGRAM, source, str(count), *steps], check=True, stdout=subprocess.PIPE).stdout
    line, rest = output.split(b"\n", 1)
    shape = json.loads(line)
    size = int(np.prod(shape))
    return np.frombuffer(rest[:size], np.uint8).reshape(shape), np.frombuffer(rest[size:], np.float32).reshape(-1, 2)


def theirs(image, function):
    return function(torch.from_numpy(image.copy()).permute(2, 0, 1)).permute(1, 2, 0).numpy()


def difference(a, b):
    assert a.shape == b.shape, (a.shape, b.shape)
    return np.abs(a.astype(int) - b).mean()


def report(name, figure, is_good):
    print(f"{'ok    ' if is_good else 'FAILED'} {name}: {figure}")
    if not is_good:
        failures.append(name)


def fixed_cases():
    """Gives each of our steps with the function that means the same."""
    for number, mode in enumerate(MODES):
        for size in [(224, 224), (31, 57), (301, 7)]:
            yield f"resize {size[0]} {size[1]} {number}", lambda x, s=size, m=mode: F.resize(x, s, m)
        for side in [23, 200]:
            yield f"resize_shorter {side} {number}", lambda x, s=side, m=mode: F.resize(x, [s], m)
    for name, function, amounts in [
        ("brightness", F.adjust_brightness, [0, 0.3, 0.7, 1, 1.9, 30.0]),
        ("contrast", F.adjust_contrast, [0, 0.3, 1, 1.9, 8]),
        ("saturation", F.adjust_saturation, [0, 0.3, 1, 1.9, 4]),
        ("hue", F.adjust_hue, [-0.5, -0.13, 0.02, 0.4]),
        ("sharpness", F.adjust_sharpness, [0, 0.3, 1, 1.9, 4]),
        ("posterize", F.posterize, [0, 1, 4, 8]),
        ("solarize", F.solarize, [0, 99.5, 128, 255]),
    ]:
        for amount in amounts:
            yield f"{name} {amount}", lambda x, f=function, a=amount: f(x, a)
    for side, sigma in [(3, 0.1), (5, 1.0), (23, 2.0), (9, 50.0)]:
        yield f"gaussian_blur {side} {sigma} {sigma}", lambda x, k=side, s=sigma: F.gaussian_blur(x, k, s)
    for amounts in [(30, 0, 0, 1, 0, 0), (-100, 3.3, -7, 1.3, 0, 0), (0, 0, 0, 0.77, 20, 0), (11, 5, 2, 1, -15, 25)]:
        ranges = " ".join(f"{amount} {amount}" for amount in amounts)
        angle, x_shift, y_shift, scale, *shear = amounts
        given = dict(angle=angle, translate=[x_shift, y_shift], scale=scale, shear=shear)
        yield f"affine {ranges} 2 77", lambda x, g=given: F.affine(x, **g, fill=77)
        yield f"affine {ranges} 0 0", lambda x, g=given: F.affine(x, **g, interpolation=MODES[0])
    yield "grayscale", lambda x: F.rgb_to_grayscale(x, x.shape[0])
    yield "autocontrast", F.autocontrast
    yield "equalize", F.equalize
    yield "vertical_flip", F.vertical_flip
    yield "horizontal_flip", F.horizontal_flip
    yield "swap_sides", lambda x: x.transpose(1, 2)


def photograph(name):
    return np.array(ImageOps.exif_transpose(Image.open(DATA / name)).convert("RGB"))


def compare_pixels():
    flower, hopper = photograph("jpeg/flower.jpg"), photograph("png/hopper.png")
    images = [flower, hopper, flower[100:233, 50:261], hopper[40:77, 30:59] // 2 + 30, flower[3:100, :151, 1:2]]
    largest = {}
    for step, function in fixed_cases():
        for image in images:
            found = difference(ours(image[None], 1, step)[0][0], theirs(image, function))
            name = step.split()[0]
            largest[name] = max(largest.get(name, (0, step)), (found, step))
    for name, (found, step) in largest.items():
        report(name, f"{found:.2f} levels, at {step}", found < 1)


def compare_decoding():
    """Decoding is fused with the resize and the crop, and the smaller sizes let the decoder scale."""
    for name in ["jpeg/flower.jpg", "jpeg/hopper_orientation_6.jpg", "png/hopper.png"]:
        for side, crop in [(256, 224), (84, 64), (40, 36), (16, 12)]:
            resized = theirs(photograph(name), lambda x, s=side: F.resize(x, [s]))
            top, left = ((extent - crop) // 2 for extent in resized.shape[:2])
            made = ours(DATA / name, 1, "decode", f"resize_shorter {side} 0", f"center_crop {crop} {crop}")[0][0]
            found = difference(made, resized[top : top + crop, left : left + crop])
            report(f"decoding {name} to {side}", f"{found:.2f} levels", found < 1)


def least_p(a, b, blur):
    """Compares each column of figures by Kolmogorov and Smirnov's test. Noise of the size `blur` hides the rounding."""
    noise = np.random.default_rng(1)
    a, b = (figures + noise.normal(0, blur, figures.shape) for figures in (a, b))
    return min(ks_2samp(a[:, i], b[:, i]).pvalue for i in range(a.shape[1]))


def corners(images):
    """In an image of its own coordinates, these tell the box that was taken."""
    first, last = images[:, 0, 0, :2].astype(float), images[:, -1, -1, :2].astype(float)
    sides = last - first
    return np.column_stack([first, last, sides, np.sqrt(np.abs(sides.prod(1))), sides[:, 0] - sides[:, 1]])


def blank_box(images):
    blank = images[..., 0] == 0
    rows, columns = blank.any(2), blank.any(1)
    return np.column_stack([rows.argmax(1), columns.argmax(1), rows.sum(1), columns.sum(1), np.sqrt(blank.sum((1, 2)))])


def looks(images):
    values = images.astype(float)
    half = values.shape[1] // 2
    quarters = [values[:, y : y + half, x : x + half].mean((1, 2, 3)) for y in (0, half) for x in (0, half)]
    edges = [4 * np.abs(np.diff(values, axis=axis)).mean((1, 2, 3)) for axis in (1, 2)]
    return np.column_stack([values.mean((1, 2)), values.std((1, 2)), *quarters, *edges, values.std(3).mean((1, 2))])


def compare_draws():
    rows, columns = np.mgrid[:150, :200].astype(np.uint8)
    places = np.dstack([rows, columns, rows])
    photo = theirs(photograph("png/hopper.png"), lambda x: F.resize(x, [48, 56]))
    nearest = dict(interpolation=MODES[2])
    turning = "affine -30 30 0 0 0 0 0.7 1.2 -10 10 -20 20 2 0"
    for step, transform, image, measure in [
        ("resized_crop 40 40 0.08 1 0.75 1.3333 2", v2.RandomResizedCrop(40, **nearest), places, corners),
        ("resized_crop 40 40 0.5 1 0.2 0.7 2", v2.RandomResizedCrop(40, (0.5, 1), (0.2, 0.7), **nearest), places, corners),
        ("reflected_crop 20 20 9", v2.RandomCrop(20, 9, padding_mode="reflect"), places[:24, :24] * 9, corners),
        ("filled_crop 20 20 9 255", v2.RandomCrop(20, 9, fill=255), places[:24, :24] * 9, corners),
        ("random_erase", v2.RandomErasing(), np.ones((40, 90, 1), np.uint8), blank_box),
        ("color_jitter 0.4 0.4 1.5 0.1", v2.ColorJitter(0.4, 0.4, 1.5, 0.1), photo, looks),
        ("gaussian_blur 9 0.1 2", v2.GaussianBlur(9), photo, looks),
        (turning, v2.RandomAffine(30, scale=(0.7, 1.2), shear=(-10, 10, -20, 20)), photo, looks),
        ("maybe_grayscale 0.2", v2.RandomGrayscale(0.2), photo, looks),
        ("one_of_three", v2.RandomChoice([v2.Grayscale(3), v2.RandomSolarize(100, 1), v2.ColorJitter((0.5, 0.5))]), photo, looks),
        ("trivial_augment", v2.TrivialAugmentWide(), photo, looks),
        ("rand_augment 2 9", v2.RandAugment(), photo, looks),
        ("rand_augment 1 27", v2.RandAugment(1, 27), photo, looks),
    ]:  # fmt: skip
        expected = measure(np.stack([theirs(image, transform) for _ in range(DRAWS)]))
        made = measure(ours(image[None], DRAWS, step)[0])
        p = least_p(made, expected, blur=1)
        report(step, f"least p {p:.3f}", p > LEAST_P)

    # The comparison must be able to fail.
    expected = looks(np.stack([theirs(photo, v2.RandAugment()) for _ in range(DRAWS)]))
    p = least_p(looks(ours(photo[None], DRAWS, "rand_augment 2 12")[0]), expected, blur=1)
    report("another magnitude is told apart", f"p {p:.0e}", p < LEAST_P)


def compare_mixing():
    """A white image is mixed with a black one, whose box then shows."""
    pair = np.stack([np.full((30, 50, 1), 255, np.uint8), np.zeros((30, 50, 1), np.uint8)])
    batch = torch.from_numpy(pair).permute(0, 3, 1, 2).float(), torch.tensor([0, 1])
    both = v2.RandomChoice([v2.MixUp(alpha=0.8, num_classes=2), v2.CutMix(alpha=1.0, num_classes=2)])
    cases = [(f"mix {alpha} 0", v2.MixUp(alpha=alpha, num_classes=2)) for alpha in (0.2, 1.0, 8.0)]
    for step, transform in [*cases, ("mix 0 1", v2.CutMix(alpha=1.0, num_classes=2)), ("mix 0.8 1", both)]:
        drawn = [transform(*batch) for _ in range(DRAWS)]
        expected = np.stack([x[0].permute(1, 2, 0).round() for x, _ in drawn]), np.stack([y[0] for _, y in drawn])
        made = [field[::2] for field in ours(pair, 2 * DRAWS, step)]
        figures = [np.column_stack([blank_box(x), x.mean((1, 2, 3)), 255 * y[:, 0]]) for x, y in (made, expected)]
        p = least_p(*figures, blur=0.1)
        report(step, f"least p {p:.3f}", p > LEAST_P)


torch.manual_seed(1)
torch.set_num_threads(1)
compare_pixels()
compare_decoding()
compare_draws()
compare_mixing()
sys.exit(f"These differ from torchvision's: {failures}" if failures else 0)

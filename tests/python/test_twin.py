"""The package gives the bytes of the C++ loader in twin.cpp, and a state moves between the two."""
import os
import subprocess

import numpy as np
import pytest

import tensorloader as tl

BATCHES = 12  # It goes beyond the first epoch of most cases.

SAMPLERS = {
    "sequential": lambda data: tl.Sequential(),
    "shuffle": lambda data: tl.Shuffle(),
    "block_shuffle": lambda data: tl.BlockShuffle(block=5, window=3),
    "default_block_shuffle": lambda data: tl.BlockShuffle(),
    "chunk_shuffle": lambda data: tl.ChunkShuffle([10, 20, 5, 15, 10], window=2, lanes=3, run=4),
    "weighted": lambda data: tl.Weighted(tl.column(data, "label"), samples=45),
    "mixture": lambda data: tl.Mixture([20, 40], weights=[3, 1], samples=50, chunks=[10, 10, 20, 20], window=1),
    "default_mixture": lambda data: tl.Mixture([20, 40]),
    "indices": lambda data: tl.Indices([5, 3, 3, 59]),
}

STEPS = {
    "values": [tl.scale(0.5), tl.normalize([1, 2, 3], np.array([4, 5, 6])), tl.channels_first(), tl.cast("bf16")],
    "layouts": [tl.reshape((3, 12, 16), "CHW"), tl.channels_last(), tl.swap_sides()],
    "crops": [tl.random_crop(11, 15, 2), tl.random_crop(10, 14, 2, tl.Fill([1, 2, 3])), tl.random_crop(9, 13, 3, tl.Reflect()),
              tl.center_crop(6, 8), tl.random_flip()],
    "flips": [tl.maybe(0.3, tl.horizontal_flip()), tl.one_of(tl.vertical_flip(), tl.grayscale())],
    "sizes": [tl.resize(20, 9, "bicubic"), tl.resize_shorter(14, tl.Interpolation.nearest),
              tl.random_resized_crop(8, 10, tl.RandomResizedCrop(min_area=0.2, max_area=0.7, min_ratio=0.5, max_ratio=3), "bicubic")],
    "default_sizes": [tl.resize(20, 9), tl.resize_shorter(14), tl.random_resized_crop(8, 10), tl.affine(degrees=10)],
    "affine": [tl.affine(degrees=(-20, 20), shift_x=1, shift_y=-2, scale=(0.8, 1.3), shear_x=5, shear_y=-9, interpolation="bilinear",
                         fill=[9, 8, 7])],
    "colours": [tl.adjust_brightness((0.5, 1.2)), tl.adjust_contrast(0.7), tl.adjust_saturation(1.4), tl.adjust_hue(0.1),
                tl.adjust_sharpness(1.7), tl.color_jitter(brightness=0.1, contrast=0.2, saturation=0.3, hue=0.4),
                tl.gaussian_blur(3, (0.3, 2))],
    "tables": [tl.posterize(5), tl.solarize(200), tl.autocontrast(), tl.equalize()],
    "erasing": [tl.cutout(3), tl.random_erase(), tl.random_erase(probability=0.8, area=(0.1, 0.2), ratio=(1, 2), value=77)],
    "policies": [tl.trivial_augment(), tl.rand_augment(), tl.rand_augment(count=3, magnitude=20)],
}

OPTIONS = {
    "defaults": {},
    "pad_shard": dict(batch_size=8, sampler=tl.Shuffle(), tail="pad", shard=tl.Shard(rank=2, world=3)),
    "drop_updates": dict(batch_size=8, tail=tl.Tail.drop, batches_per_update=3),
    "mixing": dict(batch_size=9, transforms=[tl.on("image", tl.scale(0.1)), tl.on("label", tl.one_hot(10), tl.smooth_labels(0.1))],
                   mixing=tl.Mixing(mixup=0.4, cutmix=1)),
    "copies": dict(batch_size=9, transforms=[tl.on("image", tl.random_crop(12, 16, 3)), tl.on_copy("image", "view", tl.random_flip()),
                                             tl.on_copy("image", "mask", tl.follow("image", fill=255))]),
    "padding": dict(batch_size=9, transforms=tl.on("tokens", tl.truncate(5), tl.pad(value=-1, multiple=4, left=True, mask="mask"),
                                                   tl.cast(np.int64))),
    "fixed_padding": dict(batch_size=9, transforms=[tl.on("tokens", tl.pad(length=11))]),
    "by_length": dict(batch_size=9, sampler=tl.Shuffle(), batching=tl.ByLength("tokens", budget=30, window=20)),
}

DATASETS = {
    "derived": lambda data: tl.rename(tl.concat(tl.subset(data, [4, 2]), data), "label", "class"),
    "windows": lambda data: tl.windows(tl.select(data, ["label", "image"]), length=3, stride=2),
    "packed": lambda data: tl.pack(tl.transformed(data, tl.on("image", tl.random_flip()))),
    "split": lambda data: tl.split(data, 0.7, 4)[1],
    "stratified": lambda data: tl.split(data, 0.5, seed=2, stratify="label")[0],
    "grouped": lambda data: tl.kfold(data, 3, seed=1, group="label")[1][1],
    "ordered": lambda data: tl.kfold(data, 3, ordered=True)[2][0],
    "best_fit": lambda data: tl.pack_sequences(data, "tokens", length=12),
    "cut": lambda data: tl.pack_sequences(data, "tokens", length=12, fit="cut", seed=6),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("twin")
    rng = np.random.default_rng(1)
    offsets = np.concatenate([[0], np.cumsum(rng.integers(10, size=60))])
    np.save(path / "image.npy", rng.integers(256, size=(60, 12, 16, 3), dtype="u1"))
    np.save(path / "label.npy", rng.integers(10, size=60, dtype="i4"))
    np.save(path / "offsets.npy", offsets)
    np.save(path / "tokens.npy", np.arange(offsets[-1], dtype="i4"))
    return path


def loader_for(case, folder, **more):
    data = tl.zip(tl.open_npy(folder / "image.npy", "image"), tl.open_npy(folder / "label.npy", "label"),
                  tl.ragged(np.load(folder / "tokens.npy"), np.load(folder / "offsets.npy"), "tokens"))
    if case in SAMPLERS:
        return tl.DataLoader(data, batch_size=7, sampler=SAMPLERS[case](data), seed=3, **more)
    if case in STEPS:
        return tl.DataLoader(data, batch_size=16, seed=5, transforms=[tl.on("image", *STEPS[case])], **more)
    if case in OPTIONS:
        return tl.DataLoader(data, **OPTIONS[case], **more)
    return tl.DataLoader(DATASETS[case](data), batch_size=4, **more)


def in_python(loader, count):
    """All batches are kept before any is looked at, so one whose memory is used again shows."""
    parts = []
    for batch in [loader.next() for _ in range(count)]:
        for field in loader.schema():
            parts.append(batch[field.name])
            if field.is_variable():
                parts += [batch.offsets(field.name), batch.lengths(field.name)]
        parts.append(batch.indices())
    return b"".join(part.tobytes() for part in parts), loader.state().to_string()


def in_cpp(case, folder, count, *state):
    run = subprocess.run([os.environ["TWIN_PROGRAM"], folder, case, str(count), *state], capture_output=True, check=True)
    return run.stdout, run.stderr.decode()


@pytest.mark.parametrize("case", [*SAMPLERS, *STEPS, *OPTIONS, *DATASETS])
def test_batches_and_states_equal_those_of_cpp(case, folder):
    expected = in_cpp(case, folder, BATCHES)
    assert expected[0]
    for workers in 0, 3:
        assert in_python(loader_for(case, folder, workers=workers), BATCHES) == expected


@pytest.mark.parametrize("case", ["shuffle", "mixture", "by_length", "best_fit", "policies"])
def test_a_state_moves_from_cpp_to_python_and_back(case, folder):
    first, state = in_cpp(case, folder, 3)
    loader = loader_for(case, folder)
    loader.restore(tl.LoaderState.parse(state))
    second, _ = in_python(loader, 4)
    third, _ = in_cpp(case, folder, 5, loader.state_dict()["state"])
    assert first + second + third == in_cpp(case, folder, 12)[0]

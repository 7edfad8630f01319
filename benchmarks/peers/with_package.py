"""Our Python package with its default workers, in a plain loop. The work is that of benchmarks/workloads.hpp."""
import functools
import importlib.metadata
import mmap

import numpy as np

import tensorloader as tl
from serve import folder, serve, work
from work import DEVIATIONS, MEANS

STEPS = {"mnist": [tl.scale(1 / 255)], "tabular": [],
         "cifar": [tl.random_crop(32, 32, 4), tl.random_flip(), tl.scale(1 / 255), tl.normalize(MEANS / 255, DEVIATIONS / 255),
                   tl.channels_first()]}


def on_ordinary_pages(values):
    """NumPy asks for huge pages and std::vector does not, which would count in Python's favour."""
    copy = np.frombuffer(mmap.mmap(-1, values.nbytes, mmap.MAP_PRIVATE), values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def batches(output):
    transforms = [tl.on("x", *STEPS[work.name]), tl.on("y", tl.cast(np.dtype(work.label)))]
    loader = tl.DataLoader(data, work.batch, sampler=tl.Shuffle(), transforms=transforms, tail="drop", output=output)
    while True:
        for batch in loader:
            yield batch["x"], batch["y"]


x, y = map(on_ordinary_pages, work.read(folder))
data = tl.zip(tl.array(x, "x"), tl.array(y, "y"))
serve(importlib.metadata.version("tensorloader"), {output: functools.partial(batches, output) for output in ("numpy", "torch")})

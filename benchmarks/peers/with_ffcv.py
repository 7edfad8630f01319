"""FFCV, from its own file in the system's cache, with its compiled image operations."""
import functools
import importlib.metadata

import ffcv
import numpy as np
import torch
from ffcv import fields, transforms
from ffcv.fields import decoders
from ffcv.loader import OrderOption

from serve import cores, endless, serve, work, folder
from work import DEVIATIONS, MEANS

path = str(folder / "data.beton")


class Source:
    def __init__(self):
        self.x, self.y = work.read(folder)

    def __len__(self):
        return work.size

    def __getitem__(self, index):
        return self.x[index], self.y[index]


class Finish(torch.nn.Module):
    def forward(self, rows):
        if work.name == "mnist":
            return rows.float().mul_(1 / 255)
        rows = rows.to(torch.float32, memory_format=torch.contiguous_format)
        return rows.sub_(torch.from_numpy(MEANS[:, None, None])).mul_(torch.from_numpy(1 / DEVIATIONS[:, None, None]))


def batches(workers):
    torch.set_num_threads(workers)
    steps = {"mnist": [decoders.NDArrayDecoder(), transforms.ToTensor(), Finish()],
             "tabular": [decoders.NDArrayDecoder(), transforms.ToTensor()],
             "cifar": [decoders.SimpleRGBImageDecoder(), transforms.RandomTranslate(4), transforms.RandomHorizontalFlip(),
                       transforms.ToTensor(), transforms.ToTorchImage(), Finish()]}
    return endless(ffcv.Loader(path, work.batch, workers, os_cache=True, order=OrderOption.RANDOM, pipelines={"x": steps[work.name]}))


x_field = fields.RGBImageField("raw") if work.name == "cifar" else fields.NDArrayField(np.dtype(work.dtype), work.stored)
ffcv.DatasetWriter(path, {"x": x_field,
                          "y": fields.FloatField() if work.name == "tabular" else fields.IntField()},
                   num_workers=cores).from_indexed_dataset(Source(), chunksize=10000)
# Its only float label is a double.
serve(importlib.metadata.version("ffcv"), {f"{workers} workers": functools.partial(batches, workers) for workers in (1, cores)},
      lambda tensor: tensor.numpy().astype(work.label) if tensor.shape[1] == 1 else tensor.numpy())

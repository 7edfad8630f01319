"""Times epochs of the mnist example beside the same nets in PyTorch, in turn, and prints the medians.

PyTorch gets its fastest usual loop: the images are one float tensor, a batch is one indexing, and Adam is fused.
"""
import argparse
import gzip
import pathlib
import re
import statistics
import subprocess
import time

import torch
from torch import nn


def read(folder, name, header):
    return torch.frombuffer(bytearray(gzip.open(pathlib.Path(folder) / name).read()[header:]), dtype=torch.uint8)


def make(kind):
    if kind == "mlp":
        return nn.Sequential(nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
    return nn.Sequential(nn.Conv2d(1, 16, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Conv2d(16, 32, 5), nn.MaxPool2d(2),
                         nn.ReLU(), nn.Flatten(), nn.Dropout(0.2), nn.Linear(512, 10))


def torch_epoch(kind, layout, images, labels):
    net = make(kind).to(memory_format=layout)
    optimizer = torch.optim.Adam(net.parameters(), lr=0.003, fused=True)

    def run(order):
        for rows in order.split(100):
            optimizer.zero_grad()
            nn.functional.cross_entropy(net(images[rows]), labels[rows]).backward()
            optimizer.step()

    run(torch.arange(1000))  # Warms up.
    start = time.perf_counter()
    run(torch.randperm(len(labels)))
    return time.perf_counter() - start


def our_epoch(program, folder, kind, samples):
    output = subprocess.check_output([program, "--data", folder, "--model", kind, "--epochs", "1"], text=True)
    return samples / float(re.search(r"(\d+) samples/s", output)[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the mnist example")
    parser.add_argument("--data", default="/usr/share/datasets/fashion-mnist", help="a folder of gzipped IDX files")
    parser.add_argument("--rounds", type=int, default=5)
    flags = parser.parse_args()
    images = read(flags.data, "train-images-idx3-ubyte.gz", 16).view(-1, 1, 28, 28) / 255
    labels = read(flags.data, "train-labels-idx1-ubyte.gz", 8).long()

    print(f"PyTorch {torch.__version__} on {torch.get_num_threads()} threads; seconds an epoch, median of {flags.rounds}")
    for kind, layouts in ("mlp", ["contiguous_format"]), ("cnn", ["contiguous_format", "channels_last"]):
        rounds = [[our_epoch(flags.program, flags.data, kind, len(labels))]
                  + [torch_epoch(kind, getattr(torch, layout), images, labels) for layout in layouts]
                  for _ in range(flags.rounds)]
        ours, *theirs = map(statistics.median, zip(*rounds))
        listed = ", ".join(f"{seconds:.2f} ({layout})" for seconds, layout in zip(theirs, layouts))
        print(f"{kind}: tensorloader {ours:.2f}, PyTorch {listed}: {min(theirs) / ours:.2f} times as fast as its best")


if __name__ == "__main__":
    main()

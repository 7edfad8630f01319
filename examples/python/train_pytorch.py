"""Trains a small PyTorch net on Fashion-MNIST or MNIST: python train_pytorch.py FOLDER"""
import argparse

import torch

import tensorloader as tl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the folder with the four IDX files")
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--device", default="cpu", help="cpu or cuda")
    flags = parser.parse_args()

    steps = [tl.on("image", tl.scale(1 / 255)), tl.on("label", tl.cast(torch.int64))]
    training = tl.DataLoader(tl.open_mnist(flags.folder), batch_size=100, sampler=tl.Shuffle(), seed=42, transforms=steps,
                             output="torch", device=flags.device)
    testing = tl.DataLoader(tl.open_mnist(flags.folder, "test"), batch_size=1000, transforms=steps, output="torch", device=flags.device)

    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(784, 256), torch.nn.ReLU(), torch.nn.Linear(256, 10)).to(flags.device)
    optimizer = torch.optim.Adam(model.parameters())

    for epoch in range(flags.epochs):
        for batch in training:
            loss = torch.nn.functional.cross_entropy(model(batch["image"]), batch["label"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        with torch.no_grad():
            hits = torch.cat([model(batch["image"]).argmax(1) == batch["label"] for batch in testing])
        print(f"epoch {epoch}: test accuracy {hits.float().mean():.4f}")
    print(training.stats())


if __name__ == "__main__":
    main()

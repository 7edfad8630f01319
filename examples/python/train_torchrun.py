"""Trains on several processes, and goes on from its checkpoint on any number: torchrun --nproc-per-node 2 train_torchrun.py FOLDER"""
import argparse
import pathlib

import torch

import tensorloader as tl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the folder with the IDX files of Fashion-MNIST or MNIST")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--checkpoint", type=pathlib.Path, default="checkpoint.pt")
    flags = parser.parse_args()

    torch.distributed.init_process_group("gloo")
    shard = tl.Shard.from_environment()
    # Every rank has the same seed, and takes its own part of each global batch. Dropping the short last one keeps those parts equal.
    loader = tl.DataLoader(tl.open_mnist(flags.folder), batch_size=50, sampler=tl.Shuffle(), seed=42, shard=shard, tail="drop",
                           transforms=[tl.on("image", tl.scale(1 / 255)), tl.on("label", tl.cast("i64"))], workers=1, output="torch")

    net = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(784, 128), torch.nn.ReLU(), torch.nn.Linear(128, 10))
    if flags.checkpoint.exists():
        saved = torch.load(flags.checkpoint)
        net.load_state_dict(saved["net"])
        loader.load_state_dict(saved["loader"])
    model = torch.nn.parallel.DistributedDataParallel(net)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

    for epoch in range(loader.epoch(), flags.epochs):
        loader.set_epoch(epoch)  # It keeps the ranks in one epoch, even if one of them has looked at a batch.
        for batch in loader:
            loss = torch.nn.functional.cross_entropy(model(batch["image"]), batch["label"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        # The state is the same on all ranks, so one of them saves it.
        if shard.rank == 0:
            partial = flags.checkpoint.with_suffix(".partial")
            torch.save({"net": net.state_dict(), "loader": loader.state_dict()}, partial)
            partial.replace(flags.checkpoint)
            print(f"epoch {epoch}: {len(loader)} steps on {shard.world} ranks, last loss {loss.item():.3f}")
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()

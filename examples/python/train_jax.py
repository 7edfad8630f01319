"""Trains a linear classifier with JAX on Fashion-MNIST or MNIST: python train_jax.py FOLDER"""
import argparse

import jax
import jax.numpy as jnp

import tensorloader as tl

Parameters = dict[str, jax.Array]


def scores(parameters: Parameters, batch: tl.Batch) -> jax.Array:
    return jnp.dot(batch["image"], parameters["weights"]) + parameters["biases"]


def loss(parameters: Parameters, batch: tl.Batch) -> jax.Array:
    return -jnp.mean(jnp.sum(batch["label"] * jax.nn.log_softmax(scores(parameters, batch)), axis=1))


def descend(parameters: Parameters, batch: tl.Batch) -> Parameters:
    gradients = jax.grad(loss)(parameters, batch)
    return {name: value - 0.1 * gradients[name] for name, value in parameters.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the folder with the four IDX files")
    parser.add_argument("--epochs", type=int, default=3)
    flags = parser.parse_args()

    steps = [tl.on("image", tl.scale(1 / 255), tl.reshape([784])), tl.on("label", tl.one_hot(10))]
    # All batches have one shape, so the step is compiled once.
    training = tl.DataLoader(tl.open_mnist(flags.folder), batch_size=128, sampler=tl.Shuffle(), tail="drop", transforms=steps, output="jax")
    testing = tl.DataLoader(tl.open_mnist(flags.folder, "test"), batch_size=1000, transforms=steps, output="jax")

    step = jax.jit(descend)
    parameters = {"weights": jnp.zeros((784, 10)), "biases": jnp.zeros(10)}
    for epoch in range(flags.epochs):
        for batch in training:
            parameters = step(parameters, batch)
        hits = jnp.concatenate([scores(parameters, batch).argmax(1) == batch["label"].argmax(1) for batch in testing])
        print(f"epoch {epoch}: test accuracy {hits.mean():.4f}")


if __name__ == "__main__":
    main()

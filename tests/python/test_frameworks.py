"""The package under PyTorch, Lightning, torchrun, JAX and Hugging Face's datasets."""
import json
import os
import pathlib
import re
import socket
import subprocess
import sys

import numpy as np
import pytest

import tensorloader as tl
from support import counting, framework, values

EXAMPLES = pathlib.Path(__file__).parents[2] / "examples/python"
FASHION_MNIST = pathlib.Path("/usr/share/datasets/fashion-mnist")
needs_fashion_mnist = pytest.mark.skipif(not FASHION_MNIST.exists(), reason="it needs Debian's dataset-fashion-mnist")


def run_python(*arguments):
    run = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    return run.stdout


def torchrun(processes, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return run_python("-m", "torch.distributed.run", f"--nproc-per-node={processes}", "--master-addr=127.0.0.1", f"--master-port={port}",
                      *arguments)


@pytest.fixture(autouse=True)
def on_the_loopback_address(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")


@pytest.mark.parametrize("name", ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float16", "bfloat16",
                                  "float32", "float64"])
def test_tensors_of_every_type_go_in_without_a_copy_and_come_out(name):
    torch = framework("torch")
    dtype = getattr(torch, name)
    given = torch.zeros(3, 2, dtype=dtype, requires_grad=dtype.is_floating_point)
    data = tl.array(given, "x")
    given.data.copy_(torch.arange(6).reshape(3, 2))
    batch = tl.DataLoader(data, batch_size=3, transforms=tl.on("x", tl.cast(dtype)), output="torch").next()
    assert (batch["x"].dtype, batch["x"].tolist()) == (dtype, [[0, 1], [2, 3], [4, 5]])


def test_a_dataset_of_pytorchs_gives_the_batches_of_its_own_loader():
    torch = framework("torch")
    dataset = torch.utils.data.TensorDataset(torch.rand(10, 3), torch.arange(10))
    ours = tl.DataLoader(tl.from_sequence(dataset, ["x", "y"]), batch_size=4, output="torch")
    theirs = torch.utils.data.DataLoader(dataset, batch_size=4)
    assert len(ours) == len(theirs)
    for batch, (x, y) in zip(ours, theirs, strict=True):
        torch.testing.assert_close(dict(batch), {"x": x, "y": y}, rtol=0, atol=0)


def test_a_batch_moves_to_a_device_with_its_offsets():
    torch = framework("torch")
    moved = tl.DataLoader(tl.ragged(torch.arange(5), torch.tensor([0, 2, 5]), "x"), batch_size=2, output="torch").next().to("meta")
    assert (moved["x"].is_meta, moved.offsets("x").is_meta, moved.lengths("x").dtype) == (True, True, torch.int32)
    assert moved.indices().tolist() == [0, 1]


@pytest.mark.filterwarnings("ignore::UserWarning:lightning", "ignore::FutureWarning")
@pytest.mark.parametrize(("stop_after", "save_every"), [(3, 1), (5, 1), (7, 1), (10, 1), (5, None), (10, None)])
def test_lightning_sees_each_sample_once_an_epoch_across_a_resume(tmp_path, stop_after, save_every):
    """Without `save_every`, Lightning saves at each epoch's end, and does not give that state back to the loader."""
    torch = framework("torch")
    lightning = framework("lightning")
    trained = {epoch: [] for epoch in range(3)}
    validated = []
    checked = []

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones(1))

        def training_step(self, batch):
            assert batch.epoch() == self.current_epoch
            trained[self.current_epoch] += batch["x"].tolist()
            return (self.weight * batch["x"]).mean()

        def on_validation_start(self):
            self.seen = []
            (checked if self.trainer.sanity_checking else validated).append(self.seen)

        def validation_step(self, batch):
            self.seen += batch["x"].tolist()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.01)

    class Crash(lightning.Callback):
        def on_train_batch_start(self, trainer, *_):
            if trainer.global_step == stop_after:
                raise InterruptedError

    def fit(callbacks, **options):
        saving = lightning.pytorch.callbacks.ModelCheckpoint(tmp_path, filename="{step}", every_n_train_steps=save_every,
                                                             save_top_k=-1)
        trainer = lightning.Trainer(max_epochs=3, accelerator="cpu", logger=False, enable_progress_bar=False, enable_model_summary=False,
                                    callbacks=[saving, *callbacks])
        trainer.fit(Model(), tl.DataLoader(counting(19), 4, sampler=tl.Shuffle(), output="torch"),
                    tl.DataLoader(counting(10), 3, output="torch"), **options)

    with pytest.raises(InterruptedError):
        fit([Crash()])
    fit([], ckpt_path=tmp_path / f"step={stop_after}.ckpt")
    uninterrupted = tl.DataLoader(counting(19), sampler=tl.Shuffle())
    assert trained == {epoch: values(uninterrupted) for epoch in range(3)}
    # Lightning leaves its check before training after two batches.
    assert checked and all(seen == list(range(6)) for seen in checked)
    assert len(validated) >= 3 and all(seen == list(range(10)) for seen in validated)


def test_two_ranks_of_torchrun_see_each_sample_once_an_epoch(tmp_path):
    framework("torch")
    (tmp_path / "ranks.py").write_text("""
import json, pytest, torch, tensorloader as tl
torch.distributed.init_process_group("gloo")
loader = tl.DataLoader(tl.array(range(101), "x"), 5, sampler=tl.Shuffle(), shard=tl.Shard.from_environment(), output="torch")
for epoch in range(2):
    seen = torch.zeros(101)
    for batch in loader:
        step = torch.bincount(batch["x"], minlength=101).float()
        torch.distributed.all_reduce(step)
        seen += step
    if torch.distributed.get_rank() == 0:
        print(json.dumps([seen.tolist(), loader.stats().samples]))
with pytest.warns(tl.DataWarning, match="has no shard"):
    list(tl.DataLoader(tl.array(range(3), "x")))
torch.distributed.destroy_process_group()
""")
    printed = [json.loads(line) for line in torchrun(2, tmp_path / "ranks.py").splitlines() if line.startswith("[[")]
    assert printed == [[[1] * 101, 51], [[1] * 101, 102]]


def test_jax_arrays_go_in_and_come_out_and_a_batch_can_be_jitted():
    jax = framework("jax")
    data = tl.zip(tl.array(jax.numpy.arange(6, dtype="bfloat16"), "x"), tl.ragged(np.arange(6), range(7), "y"))
    for output in "jax", "numpy":
        batches = list(tl.DataLoader(data, batch_size=2, output=output, slots=1))
        assert [jax.jit(lambda batch: (batch["x"] + batch["y"]).sum())(batch) for batch in batches] == [2, 10, 18]
    batch = tl.DataLoader(data, output="jax").next()
    assert isinstance(batch.offsets("y"), jax.Array) and batch["x"].dtype == jax.numpy.bfloat16


def test_jax_does_not_get_to_cut_off_large_integers():
    jax = framework("jax")
    loader = tl.DataLoader(tl.array([1 << 40], "x"), output="jax")
    with pytest.raises(tl.Error, match="jax_enable_x64"):
        loader.next()
    with jax.enable_x64(True):
        assert values(loader) == [1 << 40]


@pytest.mark.parametrize("view", [
    lambda whole: whole, lambda whole: whole.shuffle(1), lambda whole: whole.select([2400, 3, 3]),
    lambda whole: whole.select(range(5, 1500)),
    lambda whole: whole.filter(lambda row: row["x"] % 7 == 0).sort("x", reverse=True), lambda whole: whole.select([]),
    lambda whole: whole.train_test_split(0.1, seed=1)["test"].with_format("numpy")])
def test_a_hugging_face_dataset_comes_in_the_order_of_its_view(view, tmp_path):
    datasets = framework("datasets")
    datasets.Dataset.from_dict({"x": range(2500), "ids": [[number] * (number % 3) for number in range(2500)]}).save_to_disk(tmp_path)
    chosen = view(datasets.load_from_disk(str(tmp_path)))
    batches = list(tl.DataLoader(tl.from_arrow(chosen), batch_size=64))
    assert values(batches) == [row["x"] for row in chosen]
    assert values(batches, "ids") == [token for row in chosen for token in row["ids"]]


def test_the_format_and_the_nulls_of_a_hugging_face_dataset():
    datasets = framework("datasets")
    whole = datasets.Dataset.from_dict({"x": [0, None, 2, 3], "words": [["a"]] * 4})
    assert values(tl.DataLoader(tl.from_arrow(whole.select([3, 1, 2]), columns="x", missing="drop"))) == [3, 2]
    assert values(tl.DataLoader(tl.from_arrow(whole.select([3, 0]).with_format(columns=["x"]), missing="refuse"))) == [3, 0]
    with pytest.raises(tl.Error, match="has a transform"):
        tl.from_arrow(whole.with_transform(dict))
    with pytest.raises(tl.Error, match="'train'"):
        tl.from_arrow(datasets.DatasetDict(train=whole))


@needs_fashion_mnist
@pytest.mark.parametrize(("needed", "example", "least"), [("torch", "train_pytorch.py", 0.86), ("jax", "train_jax.py", 0.80)])
def test_the_examples_learn(needed, example, least):
    framework(needed)
    printed = run_python(EXAMPLES / example, FASHION_MNIST)
    assert float(re.findall(r"accuracy (\S+)", printed)[-1]) >= least


@needs_fashion_mnist
def test_the_example_for_torchrun_goes_on_with_another_number_of_ranks(tmp_path):
    framework("torch")
    common = [EXAMPLES / "train_torchrun.py", FASHION_MNIST, "--checkpoint", tmp_path / "saved.pt"]
    assert re.findall(r"epoch .* ranks", torchrun(2, *common, "--epochs=1")) == ["epoch 0: 600 steps on 2 ranks"]
    assert re.findall(r"epoch .* ranks", torchrun(1, *common, "--epochs=2")) == ["epoch 1: 1200 steps on 1 ranks"]
    assert os.listdir(tmp_path) == ["saved.pt"]

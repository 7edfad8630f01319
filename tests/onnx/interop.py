"""Checks the ONNX reader and writer against onnx.checker, ONNX Runtime and PyTorch.

usage: interop.py FOLDER_OF_THE_EXAMPLES MNIST_FOLDER
"""
import gzip
import pathlib
import random
import subprocess
import sys
import tempfile

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper

examples, mnist = map(pathlib.Path, sys.argv[1:])
pixels = gzip.open(mnist / "t10k-images-idx3-ubyte.gz").read()[16:]
images = np.frombuffer(pixels, np.uint8).reshape(-1, 1, 28, 28)[:500] / np.float32(255)


def new_case(root, name):
    (root / name / "test_data_set_0").mkdir(parents=True)
    return root / name / "model.onnx"


def expect(model, x, y=None):
    """Without y, ONNX Runtime gives it."""
    if y is None:
        session = onnxruntime.InferenceSession(model)
        y, = session.run(None, {session.get_inputs()[0].name: x})
    for name, array in ("input_0.pb", x), ("output_0.pb", y):
        onnx.save_tensor(numpy_helper.from_array(array), model.parent / "test_data_set_0" / name)


def our_nets(root):
    for kind, x in ("cnn", images), ("mlp", images[:, 0]):
        model = new_case(root, kind)
        subprocess.run([examples / "mnist", "--data", mnist, "--model", kind, "--epochs", "1", "--save", model], check=True)
        onnx.checker.check_model(model, full_check=True)
        expect(model, x)


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        nn = torch.nn
        self.features = nn.Sequential(nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.BatchNorm2d(8), nn.MaxPool2d(2),
                                      nn.Conv2d(8, 16, 3, stride=2, groups=2), nn.Tanh(), nn.AvgPool2d(2), nn.Dropout())
        self.head = nn.Linear(144, 10)

    def forward(self, x):
        x = self.features((x - 0.1307) / 0.3081)
        return torch.log_softmax(self.head(x.view(x.size(0), -1)), 1)


def torch_nets(root):
    torch.manual_seed(1)
    net, x = Net(), torch.from_numpy(images)
    net(x)  # Moves the statistics.
    net.eval()
    exports = {f"traced_{opset}": dict(dynamo=False, opset_version=opset, dynamic_axes={"x": {0: "batch"}})
               for opset in (9, 11, 13, 20)}
    exports["dynamo"] = dict(dynamo=True, dynamic_shapes=[{0: "batch"}])
    exports["dynamo_one_row"], exports["traced_one_row"] = dict(dynamo=True), dict(dynamo=False)
    for name, options in exports.items():
        model = new_case(root, name)
        torch.onnx.export(net, (x[:1 if "one_row" in name else 2],), model, input_names=["x"], verbose=False, **options)
        expect(model, images, net(x).detach().numpy())


def random_windows(root):
    rng, normal = random.Random(1), np.random.default_rng(1).standard_normal
    for number in range(600):
        kind = ("Conv", "MaxPool", "AveragePool")[number % 3]
        kernel, groups = [rng.randint(1, 4), rng.randint(1, 4)], rng.randint(1, 3)
        x = normal((2, 2 * groups, rng.randint(7, 12), rng.randint(7, 12)), np.float32)
        settings = dict(kernel_shape=kernel, strides=[rng.randint(1, k) for k in kernel])
        if number % 4 == 0:
            settings["auto_pad"] = rng.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])
        else:
            settings.update(pads=[rng.randrange(k) for k in kernel * 2], dilations=[rng.randint(1, 2) for _ in kernel],
                            strides=[rng.randint(1, 3) for _ in kernel])
            settings.update({} if kind == "Conv" else dict(ceil_mode=rng.randint(0, 1)))
        settings.update({"Conv": dict(group=groups), "AveragePool": dict(count_include_pad=rng.randint(0, 1))}.get(kind, {}))
        weights = [numpy_helper.from_array(normal((3 * groups, 2, *kernel), np.float32), "w")] * (kind == "Conv")
        node = helper.make_node(kind, ["x"] + [w.name for w in weights], ["y"], **settings)
        graph = helper.make_graph([node], "window", [helper.make_tensor_value_info("x", 1, x.shape)],
                                  [helper.make_tensor_value_info("y", 1, None)], weights)
        model = new_case(root, f"window_{number}")
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 22)], ir_version=10), model)
        expect(model, x)


with tempfile.TemporaryDirectory() as folder:
    for write_cases in our_nets, torch_nets, random_windows:
        write_cases(pathlib.Path(folder))
    for backend in "cpu", "reference":
        command = [examples / "onnx_check", "--backend", backend, "--tolerance", "1e-4", folder]
        lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
        print(*(line for line in lines if not line.startswith("passed")), sep="\n")
        if not lines[-1].endswith(" 0 failed, 0 skipped"):
            sys.exit(1)

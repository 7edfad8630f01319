"""Writes files with Megatron's own builder, and has a test compare open_megatron with Megatron's own reader.

usage: megatron_builder.py TEST_PROGRAM
"""
import importlib
import importlib.util
import os
import pathlib
import subprocess
import sys
import tempfile
import types

import numpy as np
import torch

TYPES = {"u8": np.uint8, "i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64, "f64": np.float64, "f32": np.float32,
         "u16": np.uint16}
rng = np.random.default_rng(1)


def import_indexed_dataset():
    """Imports that module unchanged, but not the training code around it, which works only with some versions of torch."""
    sys.modules["megatron.core"] = importlib.util.module_from_spec(importlib.util.find_spec("megatron.core"))
    sys.modules["megatron.core.utils"] = types.SimpleNamespace(log_single_rank=lambda *arguments: None)
    return importlib.import_module("megatron.core.datasets.indexed_dataset")


megatron = import_indexed_dataset()


def random_tokens(dtype, count):
    limits = np.iinfo(dtype if np.dtype(dtype).itemsize <= 2 else np.int16)
    return rng.integers(limits.min, limits.max, count, endpoint=True)


def build(prefix, dtype, multimodal):
    """Adds documents of up to four sequences, some of them empty, in both of the builder's ways."""
    builder = megatron.IndexedDatasetBuilder(f"{prefix}.bin", dtype=dtype, multimodal=multimodal)
    for document in range(100):
        lengths = rng.integers(0, 40, rng.integers(1, 5)).tolist()
        modes = rng.integers(0, 3, len(lengths)).tolist()
        if document % 2 == 0:
            builder.add_document(random_tokens(dtype, sum(lengths)), lengths, modes)
            continue
        for length, mode in zip(lengths, modes):
            builder.add_item(torch.from_numpy(random_tokens(dtype, length)), mode)
        builder.end_document()
    builder.finalize(f"{prefix}.idx")


def merge(prefix, parts, dtype, multimodal):
    builder = megatron.IndexedDatasetBuilder(f"{prefix}.bin", dtype=dtype, multimodal=multimodal)
    for part in parts:
        builder.add_index(part)
    builder.finalize(f"{prefix}.idx")


def write_expected(prefix, type_name, multimodal):
    dataset = megatron.IndexedDataset(prefix, multimodal=multimodal)
    lines = [type_name]
    for i in range(len(dataset)):
        numbers = [dataset[i][1], *dataset[i][0]] if multimodal else dataset[i]
        lines.append(" ".join(str(int(number)) for number in numbers))
    pathlib.Path(f"{prefix}.txt").write_text("\n".join(lines) + "\n")


with tempfile.TemporaryDirectory() as folder:
    for type_name, dtype in TYPES.items():
        for multimodal in (False, True):
            prefix = f"{folder}/{'multimodal' if multimodal else 'text'}_{type_name}"
            build(prefix, dtype, multimodal)
            merge(f"{prefix}_merged", [prefix, prefix], dtype, multimodal)
            write_expected(prefix, type_name, multimodal)
            write_expected(f"{prefix}_merged", type_name, multimodal)
    test = subprocess.run([sys.argv[1], "--no-skip", "--test-case=*own builder*"], env={**os.environ, "MEGATRON_FILES": folder})
sys.exit(test.returncode)

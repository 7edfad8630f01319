"""Reads data through tensorloader, for the tests beside it. CTest gives the paths of dump.cpp's builds in the environment."""
import ctypes
import json
import os
import pathlib
import random
import resource
import subprocess
import tempfile
import types
import unittest

import numpy as np

DTYPES = {"u8": "u1", "i8": "i1", "u16": "u2", "i16": "i2", "u32": "u4", "i32": "i4", "u64": "u8", "i64": "i8",
          "f16": "f2", "bf16": "u2", "f32": "f4", "f64": "f8"}
MISSING = ["keep", "drop", "fill", "refuse"]
PROGRAM = os.environ.get("DUMP_PROGRAM")  # The tests of the Python package need none.


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))


class Case(unittest.TestCase):
    """Each test has a folder of its own. `format` names the reader."""
    format = ""

    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.dumped = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def request(self, files, options):
        request = {"format": self.format, "folder": str(self.dumped), **options}
        request["files"] = [str(file) for file in (files if isinstance(files, list) else [files])]
        request["missing"] = MISSING.index(options.get("missing", "keep"))
        request["fields"] = [(name, columns, list(DTYPES).index(dtype)) for name, columns, dtype in options.get("fields", [])]
        return json.dumps(request)

    def ask(self, source, **options):
        """Returns the answer, which may be an error. Every run has only 256 descriptors."""
        if self.format != "arrow":
            run = subprocess.run([PROGRAM, self.request(source, options)], capture_output=True, timeout=120, preexec_fn=few_descriptors)
            self.assertEqual(run.returncode, 0, run.stderr)
            return self.parse(run.stdout.splitlines()[-1])  # ROOT may have printed before it.
        capsule = source.__arrow_c_stream__()
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
        dump = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p)(("dump", ctypes.CDLL(os.environ["DUMP_LIBRARY"])))
        return self.parse(dump(self.request([], options).encode(), pointer_in(capsule, b"arrow_array_stream")))

    def parse(self, text):
        """A field is an array or, if it is variable, a list of arrays."""
        answer = types.SimpleNamespace(**{"error": None, "values": {}, **json.loads(text)})
        for number, field in enumerate([] if answer.error else answer.fields):
            start = f"{self.dumped}/{answer.rank}.{number}"
            values = np.fromfile(start + ".values", DTYPES[field["dtype"]])
            if field["shape"][:1] == [-1]:
                lengths = np.fromfile(start + ".lengths", "i4")
                values = np.split(values.reshape(lengths.sum(), *field["shape"][1:]), np.cumsum(lengths))[:-1]
            else:
                values = values.reshape(len(answer.indices), *field["shape"])
            answer.values[field["name"]] = values
        return answer

    def read(self, source, **options):
        answer = self.ask(source, **options)
        self.assertIsNone(answer.error)
        self.assertEqual(answer.warnings, [])
        return answer

    def refused(self, source, *words, at_open=True, **options):
        answer = self.ask(source, **options)
        for word in words:
            self.assertIn(str(word), answer.error or "there was no error")
        self.assertEqual(answer.is_open, not at_open, answer.error)

    def same(self, found, expected, dtype=None):
        """`expected` has a number, a list or bytes for each row."""
        self.assertEqual(len(found), len(expected))
        if not isinstance(found, list):
            self.assertEqual(found.dtype, np.dtype(dtype or found.dtype))
            np.testing.assert_array_equal(found, np.array(expected, found.dtype), strict=True)
            return
        self.assertEqual([len(row) for row in found], [len(row) for row in expected])
        if any(len(row) for row in found):
            self.same(np.concatenate(found), [entry for row in expected for entry in row], dtype)

    def survives_damage(self, path, rounds, **options):
        """A file with a few bytes changed may give other values or an error, but never a crash."""
        rng = random.Random(1)
        whole = path.read_bytes()
        errors = 0
        for _ in range(rounds):
            damaged = bytearray(whole)
            for _ in range(4):
                damaged[rng.randrange(len(damaged))] = rng.randrange(256)
            path.write_bytes(damaged)
            error = self.ask(path, **options).error
            errors += error is not None
            self.assertIn(path.name, error or path.name)
        self.assertGreater(errors, 0)

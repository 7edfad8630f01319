"""The Python that the README and the docs show runs, each page's blocks one after another."""
import gzip
import pathlib
import re
import struct

import numpy as np
import pytest

from support import framework

ROOT = pathlib.Path(__file__).parents[2]
BLOCK = re.compile(r"```python\n(.*?)```", re.DOTALL)
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "import tensorloader" in page.read_text()]


def test_there_are_pages():
    assert {"README.md", "python.md"} <= {page.name for page in PAGES}


@pytest.mark.parametrize("with_frameworks", [False, True])
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_blocks_run(page, with_frameworks, tmp_path, monkeypatch):
    if with_frameworks:
        framework("torch")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/train-images-idx3-ubyte.gz").write_bytes(gzip.compress(struct.pack(">4I", 0x803, 200, 28, 28) + bytes(200 * 784)))
    (tmp_path / "data/train-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, 200) + np.arange(200, dtype="u1").tobytes())
    names = {"train": lambda *arrays: None}
    for block in BLOCK.findall(page.read_text()):
        exec(block if with_frameworks else block.replace('output="torch"', 'output="numpy"'), names)
    assert "loader" in names

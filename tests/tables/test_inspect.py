"""The example inspect tells each format by its name, or by the names in its folder."""
import json
import os
import subprocess
import tarfile

import h5py
import pyarrow as pa
import pyarrow.parquet as pq

import reading


class Inspect(reading.Case):
    def inspect(self, *arguments):
        answer = json.loads(subprocess.check_output([os.environ["EXAMPLES"] + "/inspect", "--json", *arguments]))
        return {field["name"]: (field["sum"], field.get("longest")) for field in answer["fields"]}

    def test_parquet(self):
        for name in "0.parquet", "1.parquet":
            pq.write_table(pa.table({"tokens": [[1, 2, 3], []], "count": [5, None], "tags": [["a"], []]}), self.folder / name)
        self.assertEqual(self.inspect(self.folder, "--fields", "tokens,count", "--drop-nulls"), {"tokens": (12, 3), "count": (10, None)})

    def test_hdf5(self):
        with h5py.File(self.folder / "a.h5", "w") as file:
            file["x"], file["group/y"] = [1, 2], [3, 4]
        self.assertEqual(self.inspect(self.folder / "a.h5"), {"group/y": (7, None), "x": (3, None)})

    def test_webdataset(self):
        for name, text in ("a.cls", "7"), ("a.txt", "AB"):
            (self.folder / name).write_text(text)
        for shard in "0.tar.gz", "1.tar.gz":
            with tarfile.open(self.folder / shard, "w:gz") as archive:
                for name in "a.cls", "a.txt":
                    archive.add(self.folder / name, name)
        self.assertEqual(self.inspect(self.folder / "{0..1}.tar.gz"), {"cls": (14, None), "txt": (262, 2)})

"""The files of apache/parquet-testing give pyarrow's values, or are refused by name."""
import os
import pathlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import reading

FILES = pathlib.Path(os.environ["DATA_DIR"]) / "parquet"
FILL = 1


def leaves(name, array):
    """Yields the name and the array of each column that we support, and None for the array of any other."""
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        yield from leaves(name, array.storage)
    elif pa.types.is_struct(kind):
        for member, values in zip(kind, array.flatten()):
            yield from leaves(f"{name}.{member.name}", values)
    elif pa.types.is_list(kind):
        lengths = array.value_lengths().fill_null(0).to_numpy()
        for inner_name, values in leaves(name, array.flatten()):
            is_plain = isinstance(values, np.ndarray)
            yield inner_name, np.split(values, np.cumsum(lengths))[:-1] if is_plain else None
    elif pa.types.is_map(kind):
        yield name, None
    elif pa.types.is_fixed_size_binary(kind):
        yield name, np.array([list(value or bytes([FILL] * kind.byte_width)) for value in array.to_pylist()])
    elif kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        yield name, [value or b"" for value in array.cast(pa.large_binary()).to_pylist()]
    elif pa.types.is_temporal(kind):
        yield name, array.view(pa.int32() if kind.bit_width == 32 else pa.int64()).fill_null(FILL).to_numpy()
    else:
        values = [FILL if value is None else value for value in array.to_pylist()]
        yield name, np.array(values, object if pa.types.is_integer(kind) else float)


class PublicFiles(reading.Case):
    format = "parquet"

    def test_ordinary_files(self):
        whole, partly, refused = [], [], []
        for path in sorted(FILES.glob("data/*.parquet")):
            with self.subTest(path.name):
                if path.name.startswith("large_string_map"):  # It would take pyarrow gigabytes to read its one column.
                    self.refused(path, "is a map")
                    partly.append(path.name)
                    continue
                try:
                    table = pq.ParquetFile(path, page_checksum_verification=True).read()
                except (OSError, pa.ArrowException):
                    self.assertIn(path.name, self.ask(path, missing="fill", fill=FILL).error)
                    refused.append(path.name)
                    continue
                expected = dict(leaf for name in table.column_names for leaf in leaves(name, table[name].combine_chunks()))
                supported = {name: values for name, values in expected.items() if values is not None}
                if len(supported) == len(expected):
                    found = self.read(path, missing="fill", fill=FILL).values
                    self.assertEqual(list(found), list(expected))
                    whole.append(path.name)
                else:
                    self.refused(path, path.name, "which is not supported")
                    found = {name: self.read_alone(path, name, values) for name, values in supported.items()}
                    partly.append(path.name)
                for name, values in supported.items():
                    self.same(found[name], values)
        print(f"{len(whole)} files are read whole, {len(partly)} have a type that is refused, and pyarrow too refuses {refused}")
        self.assertGreater(len(whole), 50)

    def read_alone(self, path, name, expected):
        is_bytes = any(isinstance(row, bytes) for row in expected)
        found = self.read(path, missing="fill", fill=FILL, fields=[("f", [name], "u8" if is_bytes else "f64")]).values["f"]
        return found if isinstance(found, list) else found.reshape(expected.shape)

    def test_encrypted_and_damaged_files(self):
        paths = [*FILES.glob("data/*.encrypted"), *FILES.glob("bad_data/*.parquet")]
        self.assertGreater(len(paths), 10)
        for path in paths:
            with self.subTest(path.name):
                error = self.ask(path, missing="fill").error
                if error is None:
                    pq.read_table(path)
                self.assertIn(path.name, error or path.name)

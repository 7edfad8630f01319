"""open_hdf5, on files that h5py wrote."""
import shutil

import h5py
import numpy as np

import reading

IMAGES = np.random.default_rng(1).integers(0, 30000, (250, 5, 7, 3)).astype("i2")


class Hdf5(reading.Case):
    format = "hdf5"

    def write(self, name, arrays, file_options=None, **options):
        with h5py.File(self.folder / name, "w", **(file_options or {})) as file:
            for array, values in arrays.items():
                file.create_dataset(array, data=values, **options)
        return self.folder / name

    def test_each_type_in_either_byte_order(self):
        dtypes = ["?", "i1", "u1", *(order + kind for order in "<>" for kind in ("i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"))]
        arrays = {f"group/{dtype}": (IMAGES[:, 0, 0] % 100).astype(dtype) for dtype in dtypes}
        for options in {}, {"chunks": (64, 2), "compression": "gzip", "shuffle": True}:
            values = self.read(self.write("a.h5", arrays, **options)).values
            self.assertEqual(sorted(values), sorted(arrays))
            for name, expected in arrays.items():
                self.same(values[name], expected, "u1" if expected.dtype == bool else expected.dtype.newbyteorder("="))

    def test_contiguous_arrays_are_mapped(self):
        for file_options in {}, {"userblock_size": 512}:
            answer = self.read(self.write("a.h5", {"images": IMAGES, "labels": np.arange(250)}, file_options), names=["labels", "/images"])
            self.assertEqual([(field["name"], field["address"] != 0) for field in answer.fields], [("labels", True), ("images", True)])
            self.same(answer.values["images"], IMAGES)

    def test_any_shape_of_chunks_and_any_filters(self):
        filters = [{}, {"compression": "gzip"}, {"compression": "gzip", "shuffle": True}, {"shuffle": True},
                   {"compression": "gzip", "fletcher32": True}, {"scaleoffset": 0}]
        for chunks in (1, 5, 7, 3), (100, 5, 7, 3), (64, 2, 7, 3), (33, 5, 4, 2), (250, 1, 1, 1), (300, 6, 7, 4):
            for options in filters:
                with self.subTest(chunks=chunks, **options):
                    path = self.write("a.h5", {"images": IMAGES}, chunks=chunks, maxshape=(None,) * 4, **options)
                    answer = self.read([path, path], shuffle=True)
                    self.same(answer.values["images"], IMAGES[np.array(answer.indices) % 250])
                    self.assertEqual(answer.chunks[0], min(chunks[0], 250))

    def test_what_was_never_written_has_the_fill_value(self):
        path = self.folder / "a.h5"
        with h5py.File(path, "w", userblock_size=512) as file:
            file.create_dataset("plain", (10, 2), "i4", fillvalue=7)
            file.create_dataset("chunked", (10, 2), "i4", chunks=(3, 1), compression="gzip", fillvalue=9)[4, 1] = 1
            file["linked"] = h5py.ExternalLink(self.write("other.h5", {"x": np.arange(10)}), "x")
        values = self.read(path, names=["plain", "chunked", "linked"]).values
        with h5py.File(path) as file:
            for name in values:
                self.same(values[name], file[name][:])

    def test_what_cannot_be_read_is_refused_by_name(self):
        path = self.write("a.h5", {"x": [1, 2], "longer": [1, 2, 3], "text": ["a", "b"], "pairs": np.zeros(2, "i4,f4"), "scalar": 1,
                                   "group/y": [1, 2]})
        for names, words in [(["text"], "strings"), (["pairs"], "compound"), (["scalar"], "scalar"), (["absent/z"], 'It has "group/y"'),
                             (["group"], "is a group"), (["x", "longer"], '"longer" has 3')]:
            self.refused(path, path, words, names=names)
        self.refused(self.write("lzf.h5", {"x": np.zeros(99)}, compression="lzf"), "lzf.h5", "(lzf)")
        self.refused([path, self.write("b.h5", {"x": [1.0]})], "b.h5", '"x" f64', names=["x"])
        with h5py.File(path, "w") as file:
            file.create_dataset("x", (1 << 20, 1 << 20), "u1", chunks=(1 << 16, 16))
        self.refused(path, path, "limit of 16 GiB")

    def test_damaged_files_are_refused(self):
        for options in {}, {"compression": "gzip"}, {"fletcher32": True}:
            path = self.write("a.h5", {"images": IMAGES}, **options)
            whole = path.read_bytes()
            path.write_bytes(whole[:-100])
            self.refused(path, path, "truncated")
            if options:
                path.write_bytes(whole[:-5000] + b"????" + whole[-4996:])
                self.refused(path, path, "checksum", at_open=False)
        path.write_text("x,y\n1,2\n")
        self.refused(path, path, "signature not found")

    def test_thousands_of_files(self):
        plain, packed = self.write("0.h5", {"x": [1, 2]}), self.write("1.h5", {"x": [3, 4]}, compression="gzip")
        for i in range(2, 2000):
            shutil.copy(packed if i % 2 else plain, self.folder / f"{i}.h5")
        self.assertEqual(self.read(self.folder, shuffle=True).values["x"].sum(), 10000)

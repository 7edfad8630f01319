"""Each reader gets its options, and gives what another program wrote. The C++ tests cover the formats themselves."""
import gzip
import io
import json
import os
import struct
import tarfile

import h5py
import numpy as np
import PIL.Image
import pyarrow
import pyarrow.parquet
import pytest

import tensorloader as tl
from support import finish, start, values

PIXELS = np.random.default_rng(1).integers(256, size=(6, 8, 3), dtype="u1")


def test_numpy_files(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", image=PIXELS, other=np.arange(2))
    tl.save_npy(tl.open_npz(tmp_path / "a.npz", "image"), "image", tmp_path / "b.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), PIXELS, strict=True)
    assert tl.open_npy(str(tmp_path / "b.npy"), "x", "WC").schema() == [tl.Field("x", np.uint8, (8, 3), "WC")]


def test_mnist_and_cifar(tmp_path):
    (tmp_path / "t10k-images-idx3-ubyte.gz").write_bytes(gzip.compress(struct.pack(">4I", 0x803, 6, 8, 3) + PIXELS.tobytes()))
    (tmp_path / "t10k-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, 6) + bytes(range(6)))
    np.testing.assert_array_equal(tl.column(tl.open_mnist(tmp_path, "test"), "image"), PIXELS)
    assert tl.column(tl.open_idx(tmp_path / "t10k-labels-idx1-ubyte", "y"), "y").tolist() == list(range(6))
    (tmp_path / "test_batch.bin").write_bytes((bytes([7]) + bytes([9]) * 3072) * 10000)
    assert tl.open_cifar(tmp_path, tl.CifarPart.test)[5]["label"] == 7


def test_records_tokens_and_documents(tmp_path):
    (tmp_path / "r.bin").write_bytes(b"\xff" * 3 + struct.pack(">hfhf", 1, 2, 3, 4))
    records = tl.open_records(tmp_path / "r.bin", [("a", "i16"), tl.Field("b")], skip=3, byte_order="big", raw=True)
    assert list(records) == [{"a": 1, "b": 2}, {"a": 3, "b": 4}]
    np.array([99, 1, 2, 0, 3, 4, 5, 0], "u4").tofile(tmp_path / "t.bin")
    windows = tl.open_tokens([tmp_path / "t.bin"], 3, dtype="u32", stride=2, skip=4, raw=True)
    assert tl.column(windows, "target").tolist() == [[2, 0, 3], [3, 4, 5]]
    for marks, lengths in ({"end_token": 0}, [3, 4]), ({"start_token": 3}, [3, 4]):
        assert tl.lengths(tl.open_documents(tmp_path / "t.bin", **marks, dtype="u32", skip=4, raw=True), "tokens").tolist() == lengths


def test_megatron(tmp_path):
    np.arange(5, dtype="u2").tofile(tmp_path / "c.bin")
    index = struct.pack("<QBQQ2i2q3q2b", 1, 8, 2, 3, 2, 3, 0, 4, 0, 1, 2, 6, 7)
    (tmp_path / "c.idx").write_bytes(b"MMIDIDX\0\0" + index)
    sample = tl.open_megatron(tmp_path / "c", modes=True)[1]
    assert (sample["tokens"].tolist(), sample["mode"]) == ([2, 3, 4], 7)


def test_datarepo(tmp_path):
    tl.save_datarepo(tl.array(PIXELS, "x"), tmp_path / "r.json")
    assert json.loads((tmp_path / "r.json").read_text())["total_samples"] == 6
    (tmp_path / "r.data").rename(tmp_path / "moved")
    np.testing.assert_array_equal(tl.column(tl.open_datarepo(tmp_path / "r.json", names="y", data=tmp_path / "moved"), "y"), PIXELS)


def test_csv(tmp_path):
    (tmp_path / "a.csv").write_text("skipped\nsize|kind|id|w|note|y\n1,5|Red|7|2|a|1\n-|red|8|3|b|0\n2,5|blue|7|4|c|1\n")
    table = tl.open_csv(tmp_path / "a.csv", label=-1, weight="w", ignore="note", categorical=["id"], missing="fill", fill=9,
                        missing_words="-", label_type="u8", separator="|", decimal=",", header=True, skip_lines=1, threads=1,
                        ignore_case=True)
    batch = tl.DataLoader(table, batch_size=3).next()
    assert batch["features"].tolist() == [[1.5, 1, 0], [9, 1, 1], [2.5, 0, 0]]
    assert (batch["label"].dtype, batch["label"].tolist(), batch["weight"].tolist()) == ("u1", [1, 0, 1], [2, 3, 4])
    assert (table.missing_cells(), table.dropped_rows(), table.strings("kind")) == (1, 0, ["red", "red", "blue"])
    table.layout().save(tmp_path / "layout")
    layout = tl.CsvLayout.load(tmp_path / "layout")
    assert [(column.name, column.categories) for column in layout.features][1] == ("kind", ["blue", "red"])
    (tmp_path / "b.csv").write_text("size,kind,id\n4,green,8\n5,red,8\n")
    alike = tl.open_csv(tmp_path / "b.csv", like=layout, unknown_is_missing=True, missing="drop")
    assert tl.column(alike, "features").tolist() == [[5, 1, 1]]
    chosen = tl.open_csv(tmp_path / "b.csv", features=[0], fields=[("ids", "id", "i64")])[0]
    assert (chosen["features"].tolist(), chosen["ids"].dtype) == ([4], "i8")


def test_a_large_table_of_short_rows_is_packed_when_it_is_opened_and_keeps_its_values(tmp_path):
    rows = np.arange(300_000 * 28, dtype="f4").reshape(-1, 28) % 10
    labels = np.arange(len(rows)) % 2
    np.savez(tmp_path / "a.npz", features=rows, label=labels)
    lines = [",".join([*(str(int(value)) for value in row), "no" if number % 2 == 0 else "yes"]) for number, row in enumerate(rows[:10])]
    (tmp_path / "a.csv").write_text("\n".join(lines * 30_000))
    tasks = []
    tl.set_progress_handler(lambda progress: tasks.append(progress.task) if progress.done == 0 else None)
    tables = tl.open_npz(tmp_path / "a.npz"), tl.open_csv(tmp_path / "a.csv", label=-1, header=False)
    tl.set_progress_handler(None)
    assert tasks == ["pack", "pack"]
    for table in tables:
        np.testing.assert_array_equal(tl.column(table, "features"), rows)
        np.testing.assert_array_equal(tl.column(table, "label"), labels)
    assert tables[1].strings(-1) == ["no", "yes"] * 150_000


def test_images(tmp_path):
    for name in "cat/a.png", "dog/b.bmp", "owl/c.png":
        (tmp_path / name).parent.mkdir()
        PIL.Image.fromarray(PIXELS).save(tmp_path / name)
    (tmp_path / "cat/bad.png").write_bytes(b"\x89PNG")
    formats = tl.more_image_formats()
    folder = tl.open_images(tmp_path, height=6, width=8, check=True, only=["dog", "cat"], formats=formats)
    assert (folder.classes(), folder.path(0).name, folder.label(0)) == (["dog", "cat"], "a.png", 1)
    assert [image.path.name for image in folder.damaged()] == ["bad.png"]
    np.testing.assert_array_equal(tl.column(folder, "image"), [PIXELS, PIXELS])
    grey = tl.open_images(tmp_path, 2, 3, crop=tl.RandomResizedCrop(), channels=1, skip_other_images=True, classes=["owl", "dog", "cat"])
    assert (grey[0]["image"].shape, [path.name for path in grey.passed_over()]) == ((2, 3, 1), ["b.bmp"])
    steps = tl.on("image", tl.decode_image(formats=formats), tl.center_crop(4, 4))
    for undecoded in tl.open_images(tmp_path, decode=False, only="dog", formats=formats), tl.open_files(tmp_path / "dog/b.bmp"):
        np.testing.assert_array_equal(tl.DataLoader(undecoded, transforms=steps).next()["image"][0], PIXELS[1:5, 2:6])
    np.testing.assert_array_equal(tl.open_image(tmp_path / "cat/a.png")[0]["image"], PIXELS)


def test_masks_and_pnm(tmp_path):
    PIL.Image.fromarray(PIXELS[..., 0]).save(tmp_path / "mask.png")
    masks = tl.transformed(tl.open_files([tmp_path / "mask.png"], "mask"), tl.on("mask", tl.decode_mask(), tl.center_crop(6, 8)))
    np.testing.assert_array_equal(masks[0]["mask"], PIXELS[..., 0])
    PIL.Image.fromarray(PIXELS).save(tmp_path / "a.ppm")
    np.testing.assert_array_equal(tl.read_pnm(tmp_path / "a.ppm").values, PIXELS)


def test_hdf5_and_tar_shards_use_the_given_cache(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", data=np.arange(10), chunks=(4,), compression="gzip")
        file["other"] = np.arange(3)
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as shard:
        for name in "a.cls", "a.txt":
            member = tarfile.TarInfo(name)
            member.size = 1
            shard.addfile(member, io.BytesIO(b"4"))
    cache = tl.ChunkCache(1 << 20)
    assert values(tl.DataLoader(tl.open_hdf5(tmp_path / "a.h5", "x", cache=cache), 3)) == list(range(10))
    assert cache.stats().decodes == 3
    assert list(tl.open_webdataset(tmp_path / "a.tar.gz", fields=["txt"], cache=cache)) == [{"txt": [ord("4")]}]
    assert cache.stats().decodes == 4


def test_parquet_without_pyarrow_says_what_to_install():
    assert "pip install pyarrow" in finish(start("""
        sys.modules["pyarrow"] = None
        try:
            tl.open_parquet("a.parquet")
        except tl.Error as error:
            print(error)"""))


def test_a_name_that_is_not_utf8(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.parquet")
    with pytest.raises(tl.Error, match=r"caf\\xe9"):
        tl.open_parquet(path)
    with open(path, "wb") as file:
        pyarrow.parquet.write_table(pyarrow.table({"x": [1, 2]}), file)
    assert values(tl.DataLoader(tl.open_parquet(path))) == [1, 2]


@pytest.mark.skipif("root" not in tl._core.absent_components(), reason="this package was built with ROOT")
def test_a_reader_that_was_left_out_says_what_to_install():
    with pytest.raises(tl.Error, match="open_root was left out.*needs ROOT"):
        tl.open_root("a.root", "Events")

"""Arrays and tables become datasets without a copy."""
import gc
import weakref

import duckdb
import ml_dtypes
import numpy as np
import pandas
import polars
import pyarrow
import pytest

import tensorloader as tl
from support import counting, values

GRID = np.arange(24, dtype="f4").reshape(4, 3, 2)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", ml_dtypes.bfloat16])
def test_every_type_comes_back_as_it_went_in(dtype):
    given = GRID.astype(dtype)
    batch = tl.DataLoader(tl.array(given, "x"), batch_size=4).next()
    np.testing.assert_array_equal(batch["x"], given, strict=True)
    assert batch["x"].dtype.type is given.dtype.type
    np.testing.assert_array_equal(tl.column(tl.array(given, "x"), "x"), given, strict=True)


@pytest.mark.parametrize("given", [
    GRID[::2], GRID[::-1], GRID.T, np.asfortranarray(GRID), GRID[:, 1], GRID[:, :, ::-1], GRID.astype(">f4"), GRID.tolist(), GRID > 5,
    np.broadcast_to(GRID[0], (5, 3, 2)), np.array([(1, 2.5), (3, 4.5)], "u1,f4")["f1"], np.frombuffer(bytes(range(33)), "i4", 8, 1),
    GRID[:0], pandas.Series([3, 1, 2])], ids=lambda given: "")
def test_any_layout_in_memory_gives_its_values(given):
    np.testing.assert_array_equal(tl.column(tl.array(given, "x"), "x"), np.asarray(given))


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


@pytest.mark.parametrize("make", [
    lambda array: tl.array(array, "x"), lambda array: tl.array(OnlyDlpack(array), "x"),
    lambda array: tl.ragged(array, [0, 2, 3], "x"), lambda array: tl.from_arrow(pyarrow.table({"x": array}))])
def test_the_data_is_read_where_it_lies(make):
    array = np.zeros(3, "i4")
    data = make(array)
    array[:] = [7, 8, 9]
    assert tl.column(data, "x").tolist() == [7, 8, 9]


def test_an_array_lives_as_long_as_what_reads_it_and_no_longer():
    array = np.arange(10)
    array.flags.writeable = False
    watched = weakref.ref(array)
    loader = tl.DataLoader(tl.subset(tl.array(array, "x"), range(3)))
    del array
    gc.collect()
    assert values(loader) == [0, 1, 2]
    del loader
    assert watched() is None


def test_ragged_takes_its_other_axes_from_the_array():
    data = tl.ragged(GRID, [0, 1, 1, 4], "x")
    assert data.schema() == [tl.Field("x", "f32", (tl.variable, 3, 2))]
    assert tl.lengths(data, "x").tolist() == [1, 0, 3]
    np.testing.assert_array_equal(data[-1]["x"], GRID[1:])


@pytest.mark.parametrize("table", [
    pyarrow.table({"x": [0, 5, 6, 7], "y": [0, .5, 1.5, 2.5]}).slice(1), pandas.DataFrame({"x": [5, 6, 7], "y": [.5, 1.5, 2.5]}),
    polars.DataFrame({"x": [5, 6, 7], "y": [.5, 1.5, 2.5]}), duckdb.sql("select range + 5 as x, range + 0.5 as y from range(3)")],
    ids=["pyarrow", "pandas", "polars", "duckdb"])
def test_tables_of_other_libraries(table):
    batch = tl.DataLoader(tl.from_arrow(table, columns="x", fields=[tl.TableField("both", ["Y", 0])]), batch_size=3).next()
    assert batch["x"].tolist() == [5, 6, 7]
    assert batch["both"].tolist() == [[.5, 5], [1.5, 6], [2.5, 7]]


def test_the_options_of_a_table():
    table = pyarrow.table({"n": [1, None, 3], "word": ["b", "a", "b"]})
    filled = tl.from_arrow(table, fields=[("f", ["n", "word"], "i32")], missing="fill", fill=9, categories={"word": ["z", "b", "a"]})
    assert tl.column(filled, "f").tolist() == [[1, 1], [9, 2], [3, 1]]
    assert tl.categories(filled) == {"word": ["z", "b", "a"]}
    assert tl.column(tl.from_arrow(table, missing=tl.Missing.drop), "n").tolist() == [1, 3]


def test_a_stream_that_python_produces():
    batches = (pyarrow.record_batch({"x": [number]}) for number in range(3))
    stream = pyarrow.RecordBatchReader.from_batches(pyarrow.schema([("x", pyarrow.int64())]), batches)
    assert values(tl.DataLoader(tl.from_arrow(stream))) == [0, 1, 2]


@pytest.mark.parametrize(("call", "kind", "words"), [
    (lambda: tl.array(["a", "b"], "x"), tl.Error, "not an array of numbers"),
    (lambda: tl.array(np.zeros(3, complex), "x"), tl.Error, "complex128"),
    (lambda: tl.array(np.float32(1), "x"), tl.Error, 'array "x": it is a scalar'),
    (lambda: tl.array(np.ma.masked_equal([1, 2], 2), "x"), tl.Error, "masked"),
    (lambda: tl.ragged(np.arange(3), [0, 4], "x"), tl.Error, "ends at the offset 4"),
    (lambda: tl.ragged(GRID, [0, 4], "x", (6,)), tl.Error, "other_axes"),
    (lambda: tl.subset(counting(3), [True, False, True]), tl.Error, "a mask"),
    (lambda: tl.subset(counting(3), [0.5]), tl.Error, "whole numbers"),
    (lambda: tl.zip(GRID), TypeError, "tl.array"),
    (lambda: tl.from_arrow({"x": [1]}), TypeError, "__arrow_c_stream__"),
    (lambda: tl.cast("i4"), tl.Error, "not a type"),
    (lambda: tl.reshape((2, tl.variable)), tl.Error, "first axis"),
    (lambda: tl.on("x", tl.random_flip), TypeError, "Call a step's function"),
    (lambda: tl.adjust_hue((0, 0.1, 0.2)), tl.Error, "not a range"),
    (lambda: tl.DataLoader(GRID), TypeError, "not a dataset"),
    (lambda: tl.DataLoader(counting(3), batch_size=0), tl.Error, "batch_size is 0"),
    (lambda: tl.DataLoader(counting(3), seed=-1), TypeError, "seed cannot be -1"),
    (lambda: tl.DataLoader(counting(3), tail="last"), tl.Error, "'keep', 'drop', 'pad'"),
    (lambda: tl.DataLoader(counting(3), sampler=range(3)), TypeError, "not a sampler"),
    (lambda: tl.DataLoader(counting(3), transforms=[tl.scale(2)]), TypeError, "tl.on"),
    (lambda: tl.DataLoader(counting(3), output="tensorflow"), tl.Error, "output is"),
    (lambda: tl.DataLoader(counting(3), device="gpu"), tl.Error, "device is"),
    (lambda: tl.DataLoader(counting(3), 5, tail="drop").next(), tl.Error, "Tail.drop drops all")])
def test_misuse_is_refused_in_words(call, kind, words):
    with pytest.raises(kind) as raised:
        call()
    assert words in str(raised.value)

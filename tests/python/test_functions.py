"""generate, map_rows, filter_rows, from_sequence and samplers that are written in Python."""
import collections
import threading
import time
import traceback
import warnings

import numpy as np
import pytest

import tensorloader as tl
from support import counting, values

SCHEMA = [tl.Field("double", "f32"), tl.Field("run", "i16", (tl.variable,))]


def returning(row):
    return {"run": range(row["x"]), "double": row["x"] * 2, "ignored": None}


def filling(row, out):
    out["double"] = row.get("x") * 2
    out.resize("run", int(row["x"]))[:] = range(row["x"])


@pytest.mark.parametrize("workers", [0, 3])
@pytest.mark.parametrize("function", [returning, filling, lambda row: (row["x"] * 2, np.arange(row["x"]))])
def test_map_rows_takes_a_function_that_returns_or_one_that_fills(function, workers):
    batches = list(tl.DataLoader(tl.map_rows(counting(4), SCHEMA, function), batch_size=3, workers=workers))
    assert values(batches, "double") == [0, 2, 4, 6]
    assert values(batches, "run") == [0, 0, 1, 0, 1, 2]
    assert (batches[0].offsets("run").tolist(), batches[0].lengths("run").tolist()) == ([0, 0, 1, 3], [0, 1, 2])


def test_map_rows_over_samples_larger_than_a_tile_and_under_concat():
    wide = tl.array(np.arange(9, dtype="u1").repeat(300_000).reshape(9, -1), "x")
    mapped = tl.map_rows(wide, [("x", "i64")], lambda row: row["x"][-1])
    loader = tl.DataLoader(tl.concat(mapped, counting(2), mapped), batch_size=20, sampler=tl.Shuffle())
    batch = loader.next()
    assert batch["x"].tolist() == np.array([*range(9), 0, 1, *range(9)])[batch.indices()].tolist()


def test_a_row_starts_as_zeros_and_knows_its_place():
    def make(index, row):
        row["where"][:2] = row.epoch(), row.position()

    loader = tl.DataLoader(tl.generate(3, [("where", "i32", 3)], make), batch_size=2, sampler=tl.Shuffle())
    loader.set_epoch(4)
    assert values(loader, "where") == [[4, 0, 0], [4, 1, 0], [4, 2, 0]]


def test_a_function_cannot_both_use_its_row_and_return_a_sample():
    with pytest.raises(tl.Error, match="Fill the row, or return"):
        tl.generate(1, [("x", "f32", 2)], lambda index, row: row["x"] + 1)[0]


def test_draws_depend_on_the_seed_the_epoch_and_the_position_alone():
    def drawn(epoch=0, stream=0, **options):
        loader = tl.DataLoader(tl.map_rows(counting(20), [("x", "f64")], lambda row: row.rng(stream).random()), **options)
        loader.set_epoch(epoch)
        return values(loader)

    assert drawn(workers=0) == drawn(workers=3, batch_size=7)
    assert len({*drawn(), *drawn(epoch=1), *drawn(seed=1), *drawn(stream=1)}) == 80


def test_a_rejected_sample_is_an_error_or_is_replaced():
    data = tl.map_rows(counting(10), [("x", "i64")], lambda row: row.reject("it is odd") if row["x"] % 2 else row)
    with pytest.raises(tl.Error, match=r"sample 1 .* it is odd.*BadSamples\.replace"):
        list(tl.DataLoader(data))
    twice = tl.map_rows(data, [("x", "i64")], lambda row: 2 * row["x"])
    batch = tl.DataLoader(twice, batch_size=10, bad_samples="replace").next()
    assert batch.rejected() == [tl.Rejection(row, row, "it is odd") for row in (1, 3, 5, 7, 9)]
    assert batch["x"].tolist() == (2 * batch.indices()).tolist() and not (batch.indices() % 2).any()
    assert tl.column(tl.without_bad_samples(data), "x").tolist() == [0, 2, 4, 6, 8]


def test_a_row_that_is_kept_cannot_be_read_but_its_arrays_can():
    kept = []
    data = tl.zip(counting(3), tl.array([5, 6, 7], "y"))
    tl.filter_rows(data, lambda row: kept.append((row, row["x"])) or True)
    assert [int(array) for _, array in kept] == [0, 1, 2]
    with pytest.raises(tl.Error, match="only during the call"):
        kept[0][0]["y"]


def test_filter_rows_reads_only_what_it_asks_for():
    unread = tl.generate(6, [("y",)], lambda index: 1 / 0)
    made = tl.generate(6, [("z", "i32")], lambda index: index)
    assert tl.column(tl.filter_rows(tl.zip(counting(6), unread, made), lambda row: row["z"] > 3), "x").tolist() == [4, 5]
    with pytest.raises(tl.Error, match="returned None"):
        tl.filter_rows(made, lambda row: None)


Pair = collections.namedtuple("Pair", "image label")


@pytest.mark.parametrize(("samples", "options", "schema"), [
    ([{"a": np.zeros((2, 3), "u1"), "b": 1.5, "c": "text"}], {}, [("a", "u8", (2, 3)), ("b", "f64"), ("c", "u8", tl.variable)]),
    ([{"a": 1, "b": None}], {"names": "a"}, [("a", "i64")]),
    ([([1, 2], True)], {}, [("0", "i64", 2), ("1", "u8")]),
    ([[np.zeros(2, "f4"), 1]], {"names": ["x", "y"], "variable": "x"}, [("x", "f32", tl.variable), ("y", "i64")]),
    ([Pair(b"ab", 3)], {}, [("image", "u8", tl.variable), ("label", "i64")]),
    ([(np.zeros(2, "f4"),)], {"variable": "0"}, [("0", "f32", tl.variable)]),
    ([[1, 2, 3]], {}, [("data", "i64", 3)]),
    (range(1), {"schema": [("x", "f16")]}, [("x", "f16")])])
def test_from_sequence_takes_its_schema_from_the_first_sample(samples, options, schema):
    data = tl.from_sequence(samples, **options)
    assert data.schema() == [tl.Field(*field) for field in schema]
    assert tl.DataLoader(data).next().valid() == 1


def test_from_sequence_gives_each_sample():
    samples = [{"ids": list(range(length)), "text": "é" * length} for length in (2, 0, 3)]
    batch = tl.DataLoader(tl.from_sequence(samples, variable="ids"), batch_size=3, transforms=tl.on("ids", tl.pad(value=-1))).next()
    assert batch["ids"].tolist() == [[0, 1, -1], [-1, -1, -1], [0, 1, 2]]
    assert (batch["text"].tobytes().decode(), batch.lengths("text").tolist()) == ("ééééé", [4, 0, 6])


@pytest.mark.parametrize(("samples", "words"), [
    ([1, 0.5], "the value 0.5, which the field's type i64 cannot hold"), ([np.uint8(1), 256], "the value 256"),
    ([1, float("nan")], "the value nan"), ([np.float16(1), 1e6], "the value 1000000.0"), ([np.uint64(1), -1], "the value -1"),
    ([[1, 2], [1]], "start its shape with tl.variable"), ([np.zeros((2, 3)), np.zeros((3, 2))], "Give all samples that shape"),
    ([{"a": 1}, {"b": 1}], "lacks the field 'a'"), ([1, None], "the sample is None"), ([(1, 2), 3], "a dict or a tuple"),
    ([1, "7"], "text"), ([], "is empty"), ([{"ids": []}], "does not show a type"),
    ([{"a": object()}], "cannot be a field")])
def test_a_sample_that_does_not_fit_is_never_changed_to_fit(samples, words):
    with pytest.raises(tl.Error) as raised:
        list(tl.DataLoader(tl.from_sequence(samples)))
    assert words in str(raised.value)


class SharedCursor:
    """Like a dataset with one open file, it gives wrong samples if two threads read it at once."""

    def __len__(self):
        return 60

    def __getitem__(self, index):
        self.cursor = index
        time.sleep(0.001)
        return self.cursor


def test_a_sequence_is_read_by_one_thread_at_a_time_unless_it_is_thread_safe():
    shared = SharedCursor()
    for loader in [tl.DataLoader(tl.from_sequence(shared, "x"), workers=3) for _ in range(2)]:
        assert values(loader) == list(range(60))

    class Meeting(list):
        def __getitem__(self, index):
            both.wait()
            return index

    both = threading.Barrier(2, timeout=60)
    data = tl.from_sequence(Meeting([0, 1]), schema=[("x", "i64")], thread_safe=True)
    assert values(tl.DataLoader(data, workers=2, slots=2)) == [0, 1]
    both.abort()


def test_a_worker_keeps_its_thread_local_values():
    local = threading.local()
    opened = []

    def make(index):
        if not hasattr(local, "file"):
            local.file = opened.append(threading.get_ident())
        time.sleep(0.001)
        return index

    assert values(tl.DataLoader(tl.generate(50, [("x", "i64")], make), workers=2)) == list(range(50))
    assert len(opened) == len(set(opened)) > 1


@pytest.mark.parametrize("workers", [0, 2])
def test_an_exception_comes_back_at_its_turn_with_its_traceback_and_the_loop_goes_on(workers):
    def faulty_line(index):
        return 6 // (index - 2)

    loop = iter(tl.DataLoader(tl.generate(4, [("x", "i64")], faulty_line), workers=workers))
    assert values([next(loop), next(loop)]) == [-3, -6]
    with pytest.raises(ZeroDivisionError) as raised:
        next(loop)
    shown = "".join(traceback.format_exception(raised.value))
    assert "6 // (index - 2)" in shown
    assert "reading sample 2 (epoch 0, position 2) failed" in shown or not hasattr(raised.value, "add_note")
    assert values(loop) == [6]


def test_a_stop_iteration_in_a_function_does_not_end_the_epoch():
    with pytest.raises(tl.Error, match="StopIteration"):
        list(tl.DataLoader(tl.generate(4, [("x",)], lambda index: next(iter(())))))


def test_warnings_are_pythons_and_point_at_the_users_line():
    overlapping = tl.windows(counting(10), 3)
    for call in lambda: tl.split(overlapping, 0.5), lambda: tl.ragged(np.arange(3), [0, 2], "x"):
        with pytest.warns(tl.DataWarning) as given:
            call()
        assert [warning.filename for warning in given] == [__file__]
        with warnings.catch_warnings(), pytest.raises(tl.DataWarning):
            warnings.simplefilter("error")
            call()


def test_a_pass_reports_its_progress_and_its_handler_can_cancel_it():
    reports = []
    try:
        tl.set_progress_handler(reports.append)
        tl.pack(counting(5))
        tl.set_progress_handler(lambda progress: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            tl.pack(counting(5))
    finally:
        tl.set_progress_handler(None)
    assert reports == [("pack", "samples", 0, 5), ("pack", "samples", 5, 5)]


def test_a_sampler_of_the_users_own():
    class Rotated:
        def fingerprint(self):
            return "rotated"

        def order(self, info):
            return np.roll(np.arange(info.size), info.seed + info.epoch)

    loader = tl.DataLoader(counting(4), batch_size=3, sampler=Rotated(), seed=1)
    assert [values(loader), values(loader)] == [[3, 0, 1, 2], [2, 3, 0, 1]]
    assert "sampler=rotated" in str(loader.state())

"""Epochs, states and batches behave as Python's users expect."""
import inspect
import pathlib
import pickle
import re
import threading

import numpy as np
import pytest

import tensorloader as tl
from support import counting, finish, start, values


def shuffled(**options):
    return tl.DataLoader(counting(10), **{"batch_size": 4, "sampler": tl.Shuffle(), **options})


def epochs(count):
    loader = shuffled(workers=0)
    return [[index for _ in range(3) for index in loader.next()["x"].tolist()] for _ in range(count)]


def test_each_loop_is_a_whole_epoch_also_after_a_break():
    loader = shuffled()
    expected = epochs(4)
    assert (len(loader), values(loader)) == (3, expected[0])
    iter(loader)
    assert next(iter(loader)).epoch() == 1
    assert (values(loader), values(loader)) == (expected[2], expected[3])


def test_a_loop_that_has_ended_stays_ended():
    loader = shuffled()
    loop = iter(loader)
    assert (len(list(loop)), list(loop), loader.epoch()) == (3, [], 1)


def test_set_epoch_gives_that_epoch_whole():
    loader = shuffled()
    for epoch in 2, 2, 0, 1:
        loader.set_epoch(epoch)
        assert values(loader) == epochs(3)[epoch]
        loader.set_epoch(epoch)
        next(iter(loader))
        loader.set_epoch(epoch)
        assert values(loader) == epochs(3)[epoch]


def test_a_loop_that_another_has_cut_short_says_so():
    loader = shuffled()
    with pytest.raises(tl.Error, match="another loop"):
        for _ in loader:
            list(loader)
    with pytest.raises(tl.Error, match="another loop"):
        list(zip(loader, loader))


def test_an_iterator_that_has_not_begun_follows_set_epoch():
    loader = shuffled()
    loop = iter(loader)
    loader.sampler.set_epoch(2)
    assert values(loop) == epochs(3)[2]


def test_seek_and_rewind_choose_where_the_next_loop_starts():
    loader = shuffled()
    loader.next()
    loader.seek(7)
    assert values(loader) == epochs(1)[0][7:]
    loader.next()
    loader.rewind()
    assert values(loader) == epochs(2)[1]


@pytest.mark.parametrize("stop_after", range(1, 7))
@pytest.mark.parametrize("keeps_own_epoch", [False, True])
def test_a_run_that_is_resumed_after_any_batch_sees_each_sample_once_an_epoch(stop_after, keeps_own_epoch):
    def first_run():
        for epoch in range(3):
            loader.set_epoch(epoch)
            for batch in loader:
                seen.append(batch)
                if len(seen) == stop_after:
                    return pickle.dumps((epoch, loader.state_dict()))

    seen = []
    loader = shuffled()
    saved_epoch, state = pickle.loads(first_run())
    loader = shuffled(batch_size=3, workers=2)
    loader.load_state_dict(state)
    assert loader.state_dict() == state
    for epoch in range(saved_epoch if keeps_own_epoch else loader.epoch(), 3):
        loader.set_epoch(epoch)
        iter(loader)  # Frameworks make iterators that they never use.
        seen += loader
    assert values(seen) == sum(epochs(3), [])


def test_a_state_of_another_loader_is_refused():
    with pytest.raises(tl.Error, match="the seed"):
        shuffled(seed=1).load_state_dict(shuffled().state_dict())
    with pytest.raises(tl.Error, match="state_dict"):
        shuffled().load_state_dict({"_num_yielded": 3})
    assert pickle.loads(pickle.dumps(shuffled().state())) == shuffled().state() != "text"


def test_a_batch_is_a_dict_of_aligned_writable_arrays_with_its_facts():
    batch = list(shuffled(tail="pad", slots=1))[-1]
    for own in batch, pickle.loads(pickle.dumps(batch)):
        assert isinstance(own, dict) and list(own) == ["x"]
        assert (own.size(), own.valid(), own.epoch(), own.rejected()) == (4, 2, 0, [])
        assert own["x"].tolist() == [*own.indices(), 0, 0]
    assert batch["x"].flags.writeable and batch["x"].ctypes.data % 64 == 0
    with pytest.raises(tl.Error, match="fixed shape"):
        batch.offsets("x")


def test_a_rank_without_samples_gets_an_empty_batch():
    data = tl.zip(counting(1), tl.ragged([1], [0, 1], "tokens"))
    batch = tl.DataLoader(data, shard=(1, 2)).next()
    assert (batch["x"].shape, batch["tokens"].shape, batch.offsets("tokens").tolist(), batch.indices().size) == ((0,), (0,), [0], 0)


def test_any_number_of_batches_can_be_kept_and_outlive_the_loader():
    with tl.DataLoader(counting(5000), slots=2) as loader:
        batches = list(loader)
    assert values(batches) == list(range(5000))
    assert "epoch=1 position=0" in loader.state_dict()["state"]
    with pytest.raises(tl.Error, match="closed"):
        loader.next()


def test_memory_that_a_loop_drops_is_used_again():
    assert len({batch["x"].ctypes.data for batch in tl.DataLoader(counting(5000), slots=3)}) <= 5


@pytest.mark.parametrize("images, labels", [
    ("tl.array(pixels.reshape(2, -1), 'image')", "tl.array([0, 1], 'label')"),
    ("tl.ragged(pixels, [0, 1 << 20, 2 << 20], 'image')", "tl.ragged([0, 1], [0, 1, 2], 'label')")], ids=["fixed", "variable"])
def test_keeping_the_labels_does_not_keep_the_images(images, labels):
    megabytes = finish(start(f"""
        import resource
        pixels = np.ones(2 << 20, "u1")
        loader = tl.DataLoader(tl.zip({images}, {labels}), sampler=tl.Indices([0, 1] * 500), workers=1)
        resident = lambda: int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
        before = resident()
        kept = [(batch["label"], batch.indices()) for batch in loader]
        print((resident() - before) >> 20)"""))
    assert int(megabytes) < 100  # The images come to 1,000.


def test_several_threads_share_out_the_batches():
    loader = tl.DataLoader(counting(2000), batch_size=5, workers=2)
    taken = []
    threads = [threading.Thread(target=lambda: taken.extend([loader.next() for _ in range(100)])) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(values(taken)) == list(range(2000))


def test_stats_and_the_shard_from_the_environment(monkeypatch):
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    loader = shuffled(shard=tl.Shard.from_environment(), workers=2, slots=3, prefetch_bytes=0)
    list(loader)
    stats = loader.stats()
    assert (stats.batches, stats.samples, stats.workers, stats.slots, stats.residency) == (2, 5, 2, 3, tl.Residency.host)
    assert stats.verdict() in str(stats)


def test_channel_statistics_are_numpys():
    rows = np.random.default_rng(1).normal(3, 2, size=(100, 4))
    np.testing.assert_allclose(tl.channel_statistics(tl.array(rows, "x"), "x"), [rows.mean(0), rows.std(0)])


def test_every_public_name_has_a_docstring():
    assert [name for name in tl.__all__ if not inspect.getdoc(getattr(tl, name))] == []


def test_the_package_has_the_datasets_samplers_steps_and_readers_of_the_reference_page():
    page = (pathlib.Path(__file__).parents[2] / "docs/reference.md").read_text()
    chosen = page[page.index("| `array("):page.index("## [The loader]")] + " ".join(re.findall(r"`(?:open|save)_\w+\(", page))
    functions = set(re.findall(r"`([a-z_0-9]+)[(<]", chosen)) - {"size", "fingerprint", "order", "fill", "save_checkpoint"}
    samplers = set(re.findall(r"`(\w+){", page[page.index("| `Sequential{"):page.index("| `AnySampler`")]))
    assert len(functions) > 70 and len(samplers) > 6
    assert (functions | samplers) - set(tl.__all__) == set()

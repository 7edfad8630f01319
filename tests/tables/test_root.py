"""open_root, on files that uproot and ROOT itself wrote, and the examples that use it."""
import os
import pathlib
import shutil
import subprocess

import awkward as ak
import numpy as np
import uproot

import reading


def events(first, count):
    rows = np.arange(first, first + count)
    numbers = {dtype: (rows % 100).astype(dtype) for dtype in ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8")}
    pt = ak.unflatten(np.repeat(rows, rows % 4).astype("f4"), rows % 4)
    return {**numbers, "flag": rows % 3 == 0, "grid": np.add.outer(rows, np.arange(6.0)).reshape(-1, 2, 3), "pt": pt, "eta": -pt}


class Root(reading.Case):
    format = "root"

    def write(self, name, kind, parts, **options):
        with uproot.recreate(self.folder / name, **options) as file:
            (file.mktree if kind == "tree" else file.mkrntuple)("folder/Events", parts[0])
            for part in parts[1:]:
                file["folder/Events"].extend(part)
        return self.folder / name

    def test_chains_of_uproots_trees_and_ntuples(self):
        for kind in "tree", "ntuple":
            with self.subTest(kind):
                files = [self.write("a.root", kind, [events(0, 1500), events(1500, 300)]), self.write("b.root", kind, [events(1800, 200)])]
                answer = self.read(files, names=["folder/Events"], shuffle=True)
                self.assertEqual(answer.chunks, [1500, 300, 200])
                for name, values in events(0, 2000).items():
                    dtype = {"flag": "u1", "grid": "f8", "pt": "f4", "eta": "f4"}.get(name, name)
                    self.same(answer.values[name], values[answer.indices].tolist(), dtype)
                jets = self.read(files, names=["folder/Events"], fields=[("jets", ["pt", "eta"], "f64")]).values["jets"]
                self.same(jets, [[[i, -i]] * (i % 4) for i in range(2000)], "f8")

    def test_what_root_writes(self):
        path = self.folder / "a.root"
        macro = pathlib.Path(__file__).with_name("root_files.C")
        subprocess.run(["root", "-l", "-b", "-q", f'{macro}("{path}")'], check=True)
        rows = range(250)
        repeated = [[i] * (i % 4) for i in rows]
        shared = {"hits": [[[i, k] for k in range(i % 4)] for i in rows], "title": [b"x" * (i % 3) for i in rows],
                  "grid": [[[i, i + 1, i + 2], [i + 3, i + 4, i + 5]] for i in rows]}
        of_tree = {"pair.mass": [i / 2 for i in rows], "pair.charge": [-i for i in rows], "wide": [i * 10**10 for i in rows],
                   "name": [b"n%d" % (i % 11) for i in rows], "pt": repeated, "ids": repeated, "point.fCoordinates.fX": rows,
                   "passes": [[i % 2 == 0] * (i % 4) for i in rows], "points.fCoordinates.fX": repeated}
        for name, own in ("tree", of_tree), ("ntuple", {"pair._0": of_tree["pair.mass"], "pair._1": of_tree["pair.charge"]}):
            answer = self.read(path, names=[name])
            self.assertEqual(answer.chunks, [100, 100, 50])
            for column, expected in {**shared, **own}.items():
                with self.subTest(name=name, column=column):
                    self.same(answer.values[column], expected)
        self.refused(path, '"nested"', "vector<string>", names=["odd"])
        self.refused(path, 'no TTree or RNTuple "Events"', 'the TTree "tree"', names=["Events"])

    def test_damaged_and_different_files_are_refused(self):
        noise = {"x": np.random.default_rng(1).integers(0, 256, 50000)}
        for kind in "tree", "ntuple":
            with self.subTest(kind):
                path = self.write("a.root", kind, [noise])
                self.refused([path, self.write("b.root", kind, [{"x": np.zeros(3)}])], "b.root", '"x" is f64', names=["folder/Events"])
                whole = path.read_bytes()
                middle = len(whole) // 2
                path.write_bytes(whole[:middle])
                self.refused(path, path, "cut short", names=["folder/Events"])
                path.write_bytes(whole[:middle] + b"????" + whole[middle + 4:])
                self.refused(path, path, names=["folder/Events"], at_open=False)
        path.write_text("x,y")
        self.refused(path, path, "not a ROOT file", names=["folder/Events"])

    def test_thousands_of_files(self):
        for kind in "tree", "ntuple":
            first = self.write("0.root", kind, [{"x": np.array([1, 2])}])
            for i in range(1, 2000):
                shutil.copy(first, self.folder / f"{i}.root")
            self.assertEqual(self.read(self.folder, names=["folder/Events"], shuffle=True).values["x"].sum(), 6000)

    def test_the_examples(self):
        rng = np.random.default_rng(2)
        is_signal = np.arange(20000) % 2
        variables = {name: rng.normal(size=20000) + 2 * is_signal for name in ("var1", "var2")}
        path = self.write("a.root", "tree", [{**variables, "signal": is_signal, "weight": np.ones(20000)}])
        examples = pathlib.Path(os.environ["EXAMPLES"])
        printed = subprocess.check_output([examples / "tmva_events", path, "--tree", "folder/Events", "--variables", "var1,var2",
                                           "--label", "signal", "--weight", "weight"], text=True)
        # The best cut is right for 92.1% of such events.
        self.assertRegex(printed, r"weighted test accuracy: 0\.9[0-3]")
        printed = subprocess.check_output([examples / "inspect", self.write("b.root", "ntuple", [events(0, 8)]), "--tree", "folder/Events"])
        self.assertIn(b"pt: f32 [variable], 12 entries in lengths from 0 to 3", printed)

"""open_parquet, on files that pyarrow, polars and DuckDB wrote."""
import os
import shutil
import subprocess
import unittest

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import arrow_tables
import reading


class Parquet(arrow_tables.TableTests, reading.Case):
    format = "parquet"
    is_eager = False

    def write(self, name, table, **options):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(table), path, **options)
        return path

    def give(self, *tables):
        first = len(list(self.folder.iterdir()))
        return [self.write(f"{first + i}.parquet", table, row_group_size=128) for i, table in enumerate(tables)]

    def test_other_writers_and_codecs(self):
        table, expected = arrow_tables.every_type()
        path = self.folder / "table.parquet"
        for codec in "none", "gzip", "zstd", "lz4", "brotli":
            self.check_every_type(self.read(self.write(path, table, compression=codec, data_page_version="2.0")), expected)
        pl.from_arrow(table).write_parquet(path, row_group_size=300)
        self.check_every_type(self.read(path), expected)
        # DuckDB writes a list of a fixed length as any other.
        table = table.drop_columns(["track"])
        del expected["track"]
        duckdb.from_arrow(table).write_parquet(str(path))
        self.check_every_type(self.read(path), expected)

    def test_long_row_groups_are_read_in_pieces(self):
        rows = np.arange(30000)
        tokens = [[i] * (i % 4) for i in rows]
        table = {"a": pa.array(rows, mask=rows == 20000), "tokens": tokens, "text": [str(i) for i in rows]}
        answer = self.read(self.write("long.parquet", table), missing="drop")
        self.assertEqual(answer.chunks, [29999])
        self.same(answer.values["tokens"], tokens[:20000] + tokens[20001:])
        self.same(answer.values["text"], [str(i).encode() for i in rows if i != 20000])

    def test_folders_lists_and_braces(self):
        for i, name in enumerate(["a/part-09.parquet", "a/part-10.parquet", "b.PARQUET"]):
            self.write(name, {"x": [i], "y": [0]} if i else {"Y": [0], "x": [i]})
        for name in "_SUCCESS", "README.md", ".b.parquet.crc", "_temporary/0.parquet":
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text("not data")
        self.same(self.read(self.folder).values["x"], [0, 1, 2])
        self.same(self.read([self.folder / "b.PARQUET", self.folder / "a/part-{09..10}.parquet"]).values["x"], [2, 0, 1])
        self.refused(self.folder / "a/part-{09..11}.parquet", "part-11.parquet", "No such file")
        self.refused(self.folder / "{0..99999999999}.parquet", "limit of 2^20")
        self.refused(self.dumped, "no file whose name ends in .parquet")
        self.refused([], "empty")
        self.refused(self.folder / "*.parquet", "a * is not expanded")

    def test_a_folder_with_two_splits_warns(self):
        self.write("imagenet-train-0.parquet", {"x": [0]})
        self.write("imagenet_test-0.parquet", {"x": [1]})
        self.assertIn("test-0.parquet, and they are read as one", self.ask(self.folder).warnings[0])

    def test_files_with_different_schemas_are_refused(self):
        first = self.write("first.parquet", {"x": [1], "t": pa.array([1], pa.timestamp("ms"))})
        for table, words in [({"x": [1.5], "t": pa.array([1], pa.timestamp("ms"))}, '"x" is f64, but the first file\'s is i64'),
                             ({"x": [1], "t": pa.array([1], pa.timestamp("us"))}, "microseconds"), ({"x": [1]}, 'no column "t"'),
                             ({"x": [1], "t": pa.array([1], pa.timestamp("ms")), "z": [1]}, '"z"')]:
            self.refused([first, self.write("other.parquet", table)], "other.parquet", words)
        self.same(self.read([first, self.folder / "other.parquet"], fields=[("x", ["x"], "i8")]).values["x"], [[1], [1]])

    def test_damaged_files_are_refused(self):
        path = self.write("a.parquet", {"x": np.arange(5000)}, compression="none", use_dictionary=False, write_page_checksum=True)
        whole = path.read_bytes()
        for content, words in [(whole[:-100], "cut short"), (b"", "empty"), (b"x,y\n1,2\n", "not a Parquet file"),
                               (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull")]:
            path.write_bytes(content)
            self.refused(path, path, words)
        path.write_bytes(whole[:9000] + b"?" + whole[9001:])
        self.refused(path, path, "CRC", at_open=False)
        self.survives_damage(self.write("b.parquet", arrow_tables.every_type()[0].slice(0, 30), store_schema=False), 60)

    def test_a_file_that_is_replaced_is_noticed_and_one_that_is_touched_is_not(self):
        path = self.write("a.parquet", {"x": [1, 2]})
        self.same(self.read(path, command=f"touch -d 2001-01-01 {path}").values["x"], [1, 2])
        other = self.write("b.parquet", {"x": [3, 4]})
        self.refused(path, path, "has changed", command=f"cp {other} {path}", at_open=False)

    def test_a_row_group_over_the_limit_is_refused_before_it_is_decoded(self):
        path = self.write("zeros.parquet", {"x": np.zeros(3_000_000, "i1")}, row_group_size=3_000_000)
        self.refused(path, path, "limit of 16 GiB", fields=[("f", ["x"] * 1000, "f64")])

    def test_only_the_selected_columns_are_decoded_and_the_cache_keeps_its_limit(self):
        path = self.write("a.parquet", {name: np.arange(200000) for name in "abc"}, row_group_size=2000)
        answer = self.read(path, select=["b"], shuffle=True, cache=160000)
        self.assertEqual(answer.chunks, [2000] * 100)
        self.same(answer.values["b"], answer.indices)
        self.assertLess(answer.decodes, 130)
        self.assertLessEqual(answer.most_bytes, 160000)
        # Narrow fields are decoded together only if all of them are selected.
        self.assertEqual([self.read(path, select=list(names)).decodes for names in ("cab", "ac")], [100, 200])

    def test_repeated_strings_count_at_their_full_size(self):
        path = self.write("a.parquet", {"text": [f"{i // 100:02}" * 250 for i in range(4000)]}, row_group_size=400)
        self.assertIn("again and again", self.ask(path, shuffle=True, cache=800_000).warnings[0])
        self.assertLessEqual(self.read(path, shuffle=True, cache=3_000_000).most_bytes, 3_000_000)

    def test_thousands_of_files(self):
        first = self.write("0.parquet", {"x": [1, 2]})
        for i in range(1, 2000):
            shutil.copy(first, self.folder / f"{i}.parquet")
        self.assertEqual(self.read(self.folder, shuffle=True).values["x"].sum(), 6000)

    @unittest.skipUnless(os.environ.get("MPIEXEC"), "it needs MPI")
    def test_each_of_four_ranks_decodes_at_most_30_percent_of_64_chunks(self):
        sizes = np.random.default_rng(3).integers(1500, 2500, 64)
        rows = np.arange(sizes.sum())
        paths = [self.write(f"{i}.parquet", {"x": part}) for i, part in enumerate(np.split(rows, np.cumsum(sizes))[:-1])]
        request = self.request(paths, {"shuffle": True, "answer_files": True})
        subprocess.run([os.environ["MPIEXEC"], "-n", "4", reading.PROGRAM, request], check=True, stdout=subprocess.DEVNULL, timeout=120)
        answers = [self.parse((self.dumped / f"{rank}.json").read_text()) for rank in range(4)]
        print("the ranks decoded", [answer.decodes for answer in answers], "of 64 chunks")
        self.assertLessEqual(max(answer.decodes for answer in answers), 0.3 * 64)
        self.same(np.sort(np.concatenate([answer.values["x"] for answer in answers])), rows)

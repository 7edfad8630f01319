"""What Parquet files and Arrow streams have in common: the types, the fields, the codes and the nulls."""
import datetime
import decimal
import math

import numpy as np
import pyarrow as pa

ROWS = 700


def every_type():
    """Returns a table, and the type and the values that each of its columns should come out with."""
    rng = np.random.default_rng(1)
    columns, expected = {}, {}

    def add(name, array, dtype, values):
        columns[name], expected[name] = array, (dtype, values)

    for dtype in "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8":
        values = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, ROWS, dtype, endpoint=True)
        add(dtype, pa.array(values), dtype, values)
    for dtype in "f4", "f8":
        values = rng.normal(size=ROWS).astype(dtype)
        add(dtype, pa.array(values), dtype, values)
    rows = range(ROWS)
    add("flag", pa.array([i % 3 == 0 for i in rows]), "u1", [i % 3 == 0 for i in rows])
    add("day", pa.array([datetime.date(1970, 1, 1) + datetime.timedelta(i - 5) for i in rows]), "i4", [i - 5 for i in rows])
    add("time", pa.array([i * 1000003 for i in rows], pa.timestamp("us")), "i8", [i * 1000003 for i in rows])
    add("price", pa.array([decimal.Decimal(i - 9) / 100 for i in rows], pa.decimal128(9, 2)), "f8", [(i - 9) / 100 for i in rows])
    texts = [f"é{i}" * (i % 7) for i in rows]
    add("text", pa.array(texts), "u1", [text.encode() for text in texts])
    blobs = [rng.bytes(i % 40) for i in rows]
    add("blob", pa.array(blobs), "u1", blobs)
    tokens = [list(range(i, i + i % 5)) for i in rows]
    add("tokens", pa.array(tokens, pa.list_(pa.int32())), "i4", tokens)
    points = [[i, i + 0.5, -i] for i in rows]
    add("point", pa.array(points, pa.list_(pa.float32(), 3)), "f4", points)
    tracks = [[[i, k] for k in range(i % 3)] for i in rows]
    add("track", pa.array(tracks, pa.list_(pa.list_(pa.int16(), 2))), "i2", tracks)
    columns["image"] = pa.array([{"bytes": blob, "size": {"width": i}} for i, blob in enumerate(blobs)])
    expected["image.bytes"], expected["image.size.width"] = ("u1", blobs), ("i8", rows)
    columns["hits"] = pa.array([[{"x": k, "y": k / 2} for k in row] for row in tokens])
    expected["hits.x"], expected["hits.y"] = ("i8", tokens), ("f8", [[k / 2 for k in row] for row in tokens])
    return pa.table(columns), expected


class TableTests:
    """A subclass has `give(*tables)`, which makes one source out of several tables."""

    def check_every_type(self, answer, expected, skipped=0):
        self.assertEqual(list(answer.values), list(expected))
        for name, (dtype, values) in expected.items():
            with self.subTest(name):
                self.same(answer.values[name], values[skipped:], dtype)

    def test_each_type_has_pyarrows_values(self):
        table, expected = every_type()
        self.check_every_type(self.read(self.give(table.slice(3, 200), table.slice(203, 0), table.slice(203))), expected, 3)

    def test_rarer_types(self):
        rows = [[1, 2], [], [3]]
        table = pa.table({"half": np.array([0.5, -2, 65504], "f2"), "large": pa.array(rows, pa.large_list(pa.int8())),
                          "uuid": pa.array([b"ab", b"cd", b"ef"], pa.binary(2)), "nothing": pa.nulls(3),
                          "view": pa.array(["", "twelve bytes", "thirteen byte"], pa.string_view()),
                          "numbers": pa.array([7, 9, 7]).dictionary_encode(), "flags": [[True], [], [False, True]]})
        values = self.read(self.give(table)).values
        self.same(values["half"], [0.5, -2, 65504], "f2")
        self.same(values["large"], rows, "i1")
        self.same(values["uuid"], [list(b"ab"), list(b"cd"), list(b"ef")], "u1")
        self.same(values["nothing"], [math.nan] * 3, "f4")
        self.same(values["view"], [b"", b"twelve bytes", b"thirteen byte"])
        self.same(values["numbers"], [7, 9, 7], "i8")
        self.same(values["flags"], [[1], [], [0, 1]], "u1")

    def test_whole_decimals_keep_every_digit(self):
        ids = [1234567890123456789, -9007199254740993]
        source = self.give(pa.table({"id": pa.array(ids, pa.decimal128(38, 0)), "huge": pa.array([1, 2**63], pa.decimal128(38, 0)),
                                     "price": pa.array(ids, pa.decimal128(38, 9))}))
        self.same(self.read(source, fields=[("f", ["id"], "i64")]).values["f"][:, 0], ids)
        self.refused(source, "i64 cannot hold", fields=[("f", ["huge"], "i64")], at_open=self.is_eager)
        self.refused(source, "decimals with a fraction", fields=[("f", ["price"], "i64")])

    def test_fields_gather_and_convert_columns(self):
        rng = np.random.default_rng(2)
        wide = rng.integers(-1000, 1000, (ROWS, 41))
        table, expected = every_type()
        for i in range(41):
            table = table.append_column(f"c{i}", pa.array(wide[:, i].astype(["i2", "i8", "f4"][i % 3])))
        names = [f"C{i}" for i in reversed(range(41))]
        answer = self.read(self.give(table.slice(0, 300), table.slice(300)), shuffle=True, fields=[
            ("ids", names, "i64"), ("halves", names, "f16"), ("one", [-1], "f64"), ("mixed", ["flag", "point", "flag"], "f32"),
            ("hits", ["hits.x", "hits.y"], "f32"), ("tokens", ["tokens"], "u16"), ("image", ["image.bytes"], "f32")])
        order = answer.indices
        self.assertEqual(sorted(order), list(range(ROWS)))
        self.same(answer.values["ids"], wide[order, ::-1], "i8")
        self.same(answer.values["halves"], wide[order, ::-1], "f2")
        self.same(answer.values["one"], wide[order, 40:], "f8")
        self.same(answer.values["mixed"], [[i % 3 == 0, i, i + 0.5, -i, i % 3 == 0] for i in order])
        self.same(answer.values["hits"], [[[k, k / 2] for k in expected["tokens"][1][i]] for i in order], "f4")
        self.same(answer.values["tokens"], [expected["tokens"][1][i] for i in order], "u2")
        self.same(answer.values["image"], [expected["blob"][1][i] for i in order], "u1")

    def test_a_value_that_its_field_cannot_hold_is_an_error(self):
        source = self.give(pa.table({"a": [1, 256], "b": [1, 1.5], "c": [0, -1], "d": [0, 2.0**63], "e": [1, 70000],
                                     "x": [[1], [2]], "y": [[1], []]}))
        for column, dtype in ("a", "u8"), ("b", "i64"), ("c", "u64"), ("d", "i64"), ("e", "f16"):
            self.refused(source, "in row 1", f'"{column}"', f"{dtype} cannot hold", fields=[("f", [column], dtype)], at_open=self.is_eager)
        self.refused(source, "in row 1", "differ in length", fields=[("f", ["x", "y"], "i32")], at_open=self.is_eager)
        self.refused(source, "only one varies in length", fields=[("f", ["x", "a"], "i32")])
        self.refused(source, 'no column "z"', '"a", "b"', fields=[("f", ["z"], "i32")])
        self.refused(source, "no column 7", fields=[("f", [7], "i32")])
        self.refused(source, "has no columns", fields=[("f", [], "i32")])

    def test_codes_agree_over_all_parts(self):
        def part(words):
            return pa.table({"city": words, "kind": pa.array(words).dictionary_encode()})
        source = self.give(part(["Oslo", "Bern", "Oslo"]), part(["Rome", "Oslo", "Aden"]))
        codes, words = [2, 1, 2, 3, 2, 0], ["Aden", "Bern", "Oslo", "Rome"]
        answer = self.read(source)
        self.same(answer.values["kind"], codes, "i4")
        self.same(answer.values["city"], [words[code].encode() for code in codes])
        self.assertEqual(answer.categories, {"kind": words})
        self.same(self.read(source, fields=[("ids", ["city", "kind"], "i16")]).values["ids"], [[code, code] for code in codes])
        given = {"city": ["Rome", "Lima", "Oslo", "Bern", "Aden"], "absent": ["a"], "kind": words}
        self.same(self.read(source, categories=given).values["city"], [2, 3, 2, 0, 2, 4], "i4")
        self.refused(source, '"Bern", which is not among', categories={"city": ["Oslo", "Rome", "Aden"]}, at_open=self.is_eager)
        self.assertIn('"kinds", which the table lacks', self.ask(source, categories={"kinds": words}).warnings[0])
        many = self.give(pa.table({"word": [str(i) for i in range(129)]}))
        self.refused(many, "129 different words", fields=[("f", ["word"], "i8")])

    def test_nulls_follow_missing(self):
        source = self.give(pa.table({"row": range(6), "real": [0.5, None, 2, 3, 4, 5], "whole": [0, 1, None, 3, 4, 5],
                                     "list": [[0], [1], [2], None, [4, None], []], "word": ["b", None, "a", "a", "a", "b"],
                                     "box": [{"x": 0.0}, None, {"x": 2}, {"x": 3}, {"x": None}, {"x": 5}]}))
        nan = math.nan
        kept = self.read(source, fields=[(name, [name], "f32") for name in ("real", "whole", "list", "word", "box.x")]).values
        self.same(kept["real"][:, 0], [0.5, nan, 2, 3, 4, 5])
        self.same(kept["whole"][:, 0], [0, 1, nan, 3, 4, 5])
        self.same(kept["list"], [[0], [1], [2], [], [4, nan], []])
        self.same(kept["word"][:, 0], [1, nan, 0, 0, 0, 1])
        self.same(kept["box.x"][:, 0], [0, nan, 2, 3, nan, 5])

        self.refused(source, "in row 2", '"whole" is null, and i64 has no NaN', "Missing::fill", at_open=False)
        self.assertEqual([index for index, _ in self.read(source, replace=True).rejected], [2, 4])
        self.same(self.read(source, select=["row", "real"]).values["row"], range(6))

        filled = self.read(source, missing="fill", fill=-1, categories={"word": ["a", "b"]}).values
        self.same(filled["real"], [0.5, -1, 2, 3, 4, 5])
        self.same(filled["whole"], [0, 1, -1, 3, 4, 5], "i8")
        self.same(filled["list"], [[0], [1], [2], [], [4, -1], []])
        self.same(filled["word"], [1, 2, 0, 0, 0, 1])
        self.refused(source, "cannot hold the fill of 0.5", missing="fill", fill=0.5, at_open=self.is_eager)

        self.same(self.read(source, missing="drop").values["row"], [0, 5])
        self.same(self.read(source, missing="drop", fields=[("f", ["row", "whole"], "i8")]).values["f"][:, 0], [0, 1, 3, 4, 5])
        self.refused(source, '"real"', "Missing::refuse", missing="refuse")
        self.refused(self.give(pa.table({"a": pa.nulls(2, pa.int8())})), "leaves none", missing="drop")

    def test_unsupported_types_are_refused_by_name(self):
        for array, words in [(pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())), "a map"), (pa.array([["a"]]), "a list of strings"),
                             (pa.array([[[1]]]), "a list of lists"), (pa.array([1], pa.decimal256(50, 0)), "256 bits")]:
            source = self.give(pa.table({"odd": array, "after": [7]}))
            self.refused(source, '"odd"', words, "`fields`")
            self.same(self.read(source, fields=[("f", ["after"], "i8")]).values["f"], [[7]])

    def test_an_empty_table_has_its_fields(self):
        self.assertEqual(self.read(self.give(pa.table({"a": pa.array([], pa.int8())}))).values["a"].shape, (0,))

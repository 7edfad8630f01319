"""from_arrow, on the streams of pyarrow, polars and DuckDB."""
import duckdb
import numpy as np
import polars as pl
import pyarrow as pa

import arrow_tables
import reading


class Arrow(arrow_tables.TableTests, reading.Case):
    format = "arrow"
    is_eager = True

    def give(self, *tables):
        return pa.concat_tables(tables)

    def test_polars_and_duckdb(self):
        table, expected = arrow_tables.every_type()
        self.check_every_type(self.read(pl.from_arrow(table).slice(5)), expected, 5)
        self.check_every_type(self.read(duckdb.from_arrow(table)), expected)
        self.same(self.read(pl.DataFrame({"a": pl.Series(["y", "x", "y"], dtype=pl.Categorical)})).values["a"], [1, 0, 1])

    def test_columns_stay_where_they_lie(self):
        numbers = np.arange(3000, dtype="f4")
        table = pa.table({"a": numbers[:1000], "b": pa.FixedSizeListArray.from_arrays(numbers, 3)}).slice(10)
        answer = self.read(pa.Table.from_batches(table.to_batches(max_chunksize=7)))
        self.assertEqual([field["address"] - numbers.ctypes.data for field in answer.fields], [40, 120])
        self.same(answer.values["b"], numbers.reshape(-1, 3)[10:])

    def test_list_views_and_a_stream_of_one_column(self):
        views = pa.ListViewArray.from_arrays([2, 0, 1], [2, 3, 0], [5, 6, 7, 8])
        self.same(self.read(pa.chunked_array([views])).values["values"], [[7, 8], [5, 6, 7], []])

    def test_a_stream_that_fails_gives_its_message_and_every_batch_is_released(self):
        def batches():
            yield pa.record_batch({"a": list(range(1000))})
            raise OSError("the disk is gone")
        before = pa.total_allocated_bytes()
        self.refused(pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches()), "from_arrow", "the disk is gone")
        self.read(pa.table({"a": list(range(1000))}))
        self.assertEqual(pa.total_allocated_bytes(), before)

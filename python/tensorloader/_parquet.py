"""One Parquet file through pyarrow, for the native module's PyarrowFile. One thread uses it at a time."""
import functools
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

import pyarrow
import pyarrow.parquet

_SIGNATURE_BYTES = 28

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _failure_as_text(method: Callable[Arguments, Result]) -> Callable[Arguments, Result | str]:
    """The library makes an error of the text, and adds the file's name and the sample."""

    @functools.wraps(method)
    def guarded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result | str:
        try:
            return method(*arguments, **keywords)
        except MemoryError:
            raise
        except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
            return str(error)

    return guarded


class ParquetFile:
    """A *leaf* is a column's number in the file, and a *group* is a row group's."""

    _file: Any
    _batches: Iterator[Any]

    def __init__(self, counts_nulls: bool) -> None:
        """pyarrow may abort the process over damaged statistics, so they are read only for the options that use them."""
        self._counts_nulls = counts_nulls

    @_failure_as_text
    def open(self, path: str) -> object:
        """Returns the schema's capsule."""
        # pyarrow would take some names for URLs, and cannot open one that is not UTF-8 by its text.
        source = pyarrow.OSFile(path.encode("utf-8", "surrogateescape"))
        self._file = pyarrow.parquet.ParquetFile(source, buffer_size=1 << 16, pre_buffer=False, page_checksum_verification=True)
        # pyarrow aborts the process if it is asked about an encrypted column. A file that has some signs its footer.
        footer_bytes = int.from_bytes(source.read_at(4, source.size() - 8), "little")
        if footer_bytes == self._file.metadata.serialized_size + _SIGNATURE_BYTES:
            return "it has encrypted columns, which are not supported."
        return self._file.schema_arrow.__arrow_c_schema__()

    @_failure_as_text
    def rows_in_groups(self) -> list[int]:
        footer = self._file.metadata
        return [footer.row_group(group).num_rows for group in range(footer.num_row_groups)]

    @_failure_as_text
    def stored_column(self, group: int, leaf: int) -> dict[str, object]:
        stored = self._file.metadata.row_group(group).column(leaf)
        described = self._file.schema.column(leaf)
        is_nullable = described.max_definition_level > 0
        statistics = stored.statistics if is_nullable and self._counts_nulls else None
        return {"values": stored.num_values, "compressed_bytes": stored.total_compressed_size,
                "plain_bytes": stored.total_uncompressed_size, "has_dictionary": stored.has_dictionary_page, "is_nullable": is_nullable,
                "is_in_list": described.max_repetition_level > 0,
                "null_count": statistics.null_count if statistics is not None and statistics.has_null_count else None}

    @_failure_as_text
    def mean_word_bytes(self, group: int, leaf: int) -> int:
        """pyarrow does not show a dictionary's page, so this looks at the first rows."""
        sampled_rows = 64
        batch = next(self._read(group, [leaf], sampled_rows), None)
        if batch is None:
            return 0
        values = batch.column(0)
        words = values.dictionary if isinstance(values, pyarrow.DictionaryArray) else values
        return int(words.nbytes) // max(len(words), 1)

    @_failure_as_text
    def start(self, group: int, leaves: list[int], batch_rows: int) -> None:
        self._batches = self._read(group, leaves, batch_rows)

    @_failure_as_text
    def next_batch(self) -> object:
        """Returns the capsules of a record batch's schema and array, or None after the last."""
        batch = next(self._batches, None)
        if batch is None:
            return None
        batch.validate()
        return batch.__arrow_c_array__()

    def _read(self, group: int, leaves: list[int], batch_rows: int) -> Iterator[Any]:
        # Names would not do, because two columns may have the same one.
        yield from self._file.reader.iter_batches(batch_rows, [group], column_indices=leaves, use_threads=False)

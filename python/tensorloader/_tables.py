"""Tables from Arrow, Hugging Face, Parquet and ROOT. docs/tables.md describes their columns and options."""
import functools
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from . import _core
from ._arguments import Paths, member, path_list
from ._columns import ColumnKeys, TableFields, native_fields, native_keys
from ._core import ChunkCache, Missing
from ._dataset import AnyDataset, native_dataset
from ._derived import subset
from ._errors import Error, require

Categories: TypeAlias = Mapping[str, Sequence[str]]


def _table_options(fields: TableFields, columns: ColumnKeys, missing: Missing | str, fill: float, categories: Categories | None,
                   cache: ChunkCache | None) -> _core.TableOptions:
    return _core.table_options(fields=native_fields(fields), columns=native_keys(columns), missing=member(Missing, missing), fill=fill,
                               categories=categories, cache=cache)


def _hugging_face_kind(table: object) -> str | None:
    """The name of the class of the package `datasets` that the object is, if any."""
    return next((kind.__name__ for kind in type(table).__mro__ if kind.__module__.startswith("datasets.")), None)


def _from_hugging_face(dataset: Any, options: _core.TableOptions, reads_all: bool, looks_at_every_row: bool) -> AnyDataset:
    if dataset.format["type"] == "custom":
        raise Error("from_arrow: this dataset has a transform, which its table does not show. Use from_sequence, or with_format(None).")
    if reads_all:
        dataset = dataset.select_columns(dataset.format["columns"]) if not dataset.format["output_all_columns"] else dataset
    # After shuffle, select, filter or train_test_split, the table still has all the rows, and the view is a list of indices.
    indices = dataset._indices
    if indices is None:
        return AnyDataset(_core.from_arrow(dataset.data.table.__arrow_c_stream__(), options))
    chosen = indices.column(0).to_numpy()
    if looks_at_every_row:
        return AnyDataset(_core.from_arrow(dataset.data.table.take(chosen).__arrow_c_stream__(), options))
    return subset(AnyDataset(_core.from_arrow(dataset.data.table.__arrow_c_stream__(), options)), chosen)


def from_arrow(table: Any, *, fields: TableFields = (), columns: ColumnKeys = (), missing: Missing | str = Missing.keep, fill: float = 0,
               categories: Categories | None = None) -> AnyDataset:
    """A table of pyarrow, pandas, polars or DuckDB, anything else with `__arrow_c_stream__`, or a Hugging Face dataset.

    By default each column is a field, which is used where it lies. `columns` chooses some, and `fields` gathers several into one.
    """
    fields = list(fields)
    options = _table_options(fields, columns, missing, fill, categories, None)
    kind = _hugging_face_kind(table)
    if kind == "Dataset":
        # These options would count, or refuse, rows that are not in the view.
        looks_at_every_row = member(Missing, missing) in (Missing.drop, Missing.refuse) or bool(categories)
        return _from_hugging_face(table, options, not fields and not native_keys(columns), looks_at_every_row)
    if kind == "DatasetDict":
        raise Error(f"from_arrow: this is a DatasetDict. Give one of its splits, which are {', '.join(map(repr, table))}.")
    if not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(f"from_arrow needs a table with __arrow_c_stream__, which a {type(table).__name__} does not have.")
    return AnyDataset(_core.from_arrow(table.__arrow_c_stream__(), options))


def open_parquet(files: Paths, *, fields: TableFields = (), columns: ColumnKeys = (), missing: Missing | str = Missing.keep,
                 fill: float = 0, categories: Categories | None = None, cache: ChunkCache | None = None) -> AnyDataset:
    """Parquet files, a folder of them or a pattern such as "part-{000..127}.parquet". It needs pyarrow.

    A row group is decoded when it is needed, so take the samples in order, or with `ChunkShuffle(chunks(data))`.
    """
    try:
        from ._parquet import ParquetFile
    except ImportError as error:
        raise Error("open_parquet needs pyarrow. Run pip install pyarrow.") from error
    options = _table_options(fields, columns, missing, fill, categories, cache)
    make_file = functools.partial(ParquetFile, counts_nulls=member(Missing, missing) in (Missing.drop, Missing.refuse))
    return AnyDataset(_core.open_parquet(path_list(files), options, make_file))


def open_root(files: Paths, name: str, *, fields: TableFields = (), columns: ColumnKeys = (), missing: Missing | str = Missing.keep,
              fill: float = 0, categories: Categories | None = None, cache: ChunkCache | None = None) -> AnyDataset:
    """The TTree or RNTuple of this name in each of the files. A branch is a column."""
    require("root", "open_root")
    # The native module's stub has this function only where ROOT was found.
    open_native = vars(_core)["open_root"]
    return AnyDataset(open_native(path_list(files), name, _table_options(fields, columns, missing, fill, categories, cache)))


def categories(data: AnyDataset) -> dict[str, list[str]]:
    """The words behind the codes in a table's fields, in the form that the option `categories` takes."""
    return _core.categories(native_dataset(data))

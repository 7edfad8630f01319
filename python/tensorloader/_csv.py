"""Tables in CSV files. docs/csv.md describes them."""
from . import _core
from ._arguments import Names, Paths, member, name_list, path_list
from ._columns import ColumnKey, ColumnKeys, TableFields, native_fields, native_key, native_keys
from ._core import CsvLayout, Missing
from ._dataset import AnyDataset
from ._errors import require
from ._schema import DTypeLike, dtype_from


class CsvTable(AnyDataset):
    """A dataset in memory. Its fields are "features", those of the option `fields`, "label" and "weight", as far as they were chosen."""

    _native: "_core.CsvTable"

    def layout(self) -> CsvLayout:
        """The names and categories of its columns. Give it as `like` to read a test file the same way."""
        return self._native.layout()

    def missing_cells(self) -> int:
        """Counts the missing cells of the columns that were read."""
        return self._native.missing_cells()

    def dropped_rows(self) -> int:
        """Counts the rows that `missing="drop"` left out."""
        return self._native.dropped_rows()

    def strings(self, column: ColumnKey) -> list[str]:
        """Each sample's category in a text column that was read."""
        return self._native.strings(native_key(column))


def open_csv(files: Paths, *, label: ColumnKey | None = None, weight: ColumnKey | None = None, features: ColumnKeys = (),
             ignore: ColumnKeys = (), categorical: ColumnKeys = (), like: CsvLayout | None = None, missing: Missing | str = Missing.keep,
             fill: float = 0, unknown_is_missing: bool = False, missing_words: Names | None = None, label_type: DTypeLike = None,
             separator: str | None = None, decimal: str | None = None, header: bool | None = None, skip_lines: int = 0,
             threads: int | None = None, ignore_case: bool | None = None, fields: TableFields = ()) -> CsvTable:
    """Reads one file, or several as one table. It finds the separator, the decimal mark, a title and a header by itself."""
    require("csv", "open_csv")
    return CsvTable(_core.open_csv(
        path_list(files), label=None if label is None else native_key(label), weight=None if weight is None else native_key(weight),
        features=native_keys(features), ignore=native_keys(ignore), categorical=native_keys(categorical), like=like,
        missing=member(Missing, missing), fill=fill, unknown_is_missing=unknown_is_missing,
        missing_words=None if missing_words is None else name_list(missing_words),
        label_type=None if label_type is None else dtype_from(label_type), separator=separator, decimal=decimal, header=header,
        skip_lines=skip_lines, threads=threads, ignore_case=ignore_case, fields=native_fields(fields)))

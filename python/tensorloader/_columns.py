"""How a program names a table's columns, and gathers them into fields."""
import dataclasses
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias

from . import _core
from ._core import DType
from ._schema import DTypeLike, dtype_from

ColumnKey: TypeAlias = str | SupportsIndex
"""A column's name, in any letter case, or its index: 0 is the first and -1 the last."""
ColumnKeys: TypeAlias = ColumnKey | Iterable[ColumnKey]


@dataclasses.dataclass(frozen=True)
class TableField:
    """A field with one value for each of these columns, as in `TableField("ids", ["user", "item"], "i64")`."""

    name: str
    columns: ColumnKeys
    dtype: DTypeLike = DType.f32


TableFields: TypeAlias = Iterable[TableField | tuple[Any, ...]]
"""TableFields, or tuples of their arguments."""


def native_key(key: ColumnKey) -> _core.ColumnKey:
    return _core.ColumnKey(key) if isinstance(key, str) else _core.ColumnKey(operator.index(key))


def native_keys(keys: ColumnKeys) -> list[_core.ColumnKey]:
    if isinstance(keys, str) or not isinstance(keys, Iterable):
        return [native_key(keys)]
    return [native_key(key) for key in keys]


def native_fields(fields: TableFields) -> list[_core.TableField]:
    found = []
    for entry in fields:
        if not isinstance(entry, TableField | tuple | list):
            raise TypeError(f'fields is a list such as [tl.TableField("x", ["a", "b"], "f32")], but it has {entry!r}.')
        field = entry if isinstance(entry, TableField) else TableField(*entry)
        found.append(_core.TableField(field.name, native_keys(field.columns), dtype_from(field.dtype)))
    return found

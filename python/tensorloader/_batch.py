"""One batch, as a loop gets it."""
import functools
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import Error

# The size, the epoch, the indices and the rejections.
_Facts: TypeAlias = tuple[int, int, NDArray[np.int64], list[tuple[int, int, str]]]


class Rejection(NamedTuple):
    """A row whose own sample, at this index of the dataset, was rejected and replaced."""

    row: int
    index: int  # type: ignore[assignment]
    reason: str


class Batch(dict[str, Any]):
    """A dict from each field's name to its array or tensor, with the rows first. They are yours to change and to keep.

    A variable field that is not padded has its rows end to end, and `offsets` tells where each starts.
    """

    # A loader sets these two.
    _facts: _Facts | None = None
    _sequences: Mapping[str, tuple[Any, Any]] = {}

    def size(self) -> int:
        """The rows, with those that `tail="pad"` has added."""
        return self._known_facts()[0]

    def valid(self) -> int:
        """The rows that are samples. They come first."""
        return len(self._known_facts()[2])

    def epoch(self) -> int:
        return self._known_facts()[1]

    def indices(self) -> NDArray[np.int64]:
        """The valid rows' indices into the dataset, as a NumPy array."""
        return self._known_facts()[2].copy()

    def rejected(self) -> list[Rejection]:
        """The rows that hold a replacement, under `bad_samples="replace"`."""
        return [Rejection(*row) for row in self._known_facts()[3]]

    def offsets(self, field: str) -> Any:
        """Where each row of a variable field starts when they lie end to end, and then their total. They are i32."""
        return self._sequence(field)[0]

    def lengths(self, field: str) -> Any:
        """The entries of each row of a variable field, without padding. They are i32."""
        return self._sequence(field)[1]

    def to(self, device: Any, *, non_blocking: bool = False) -> "Batch":
        """The batch as PyTorch's tensors on that device, with its offsets and lengths. Lightning calls this."""
        import torch

        def move(values: Any) -> Any:
            tensor = torch.from_numpy(values) if isinstance(values, np.ndarray) else values
            return tensor.to(device=device, non_blocking=non_blocking) if torch.is_tensor(tensor) else tensor

        moved = Batch({name: move(values) for name, values in self.items()})
        moved._facts = self._facts
        moved._sequences = {name: (move(offsets), move(lengths)) for name, (offsets, lengths) in self._sequences.items()}
        return moved

    def _known_facts(self) -> _Facts:
        if self._facts is None:
            raise Error("this batch was rebuilt from its fields, as by jax.jit or by a precision of Lightning's such as \"bf16-true\", "
                        "and has nothing else. Put what you need into the loader's batch first, as in batch[\"ids\"] = batch.indices().")
        return self._facts

    def _sequence(self, field: str) -> tuple[Any, Any]:
        if field in self._sequences:
            return self._sequences[field]
        self._known_facts()
        if field in self:
            raise Error(f'"{field}" has a fixed shape in the loader\'s dataset, so its rows have no lengths or offsets.')
        raise KeyError(f"there is no field {field!r}. The batch has {', '.join(map(repr, self))}.")


@functools.cache
def register_with_jax() -> None:
    """JAX looks into only exact dicts, so without this a batch could not be given to a jitted function."""
    import jax

    def flatten(batch: Batch) -> tuple[list[Any], tuple[str, ...]]:
        return list(batch.values()), tuple(batch)

    def unflatten(names: tuple[str, ...], values: Any) -> Batch:
        return Batch(zip(names, values))

    jax.tree_util.register_pytree_node(Batch, flatten, unflatten)

"""The options of a DataLoader that have several parts."""
import dataclasses
from typing import NamedTuple

from . import _core


class Shard(NamedTuple):
    """This process's place among those that share each epoch."""

    rank: int = 0
    world: int = 1

    @staticmethod
    def from_environment() -> "Shard":
        """What torchrun, mpirun or srun has set. Without any of them, the process is alone."""
        return Shard(*_core.shard_from_environment())


@dataclasses.dataclass(frozen=True)
class ByLength:
    """Sorts each `window` of the order by this field's lengths, and cuts it into batches of at most `budget` entries with padding."""

    field: str
    budget: int = 0
    window: int = 65536


@dataclasses.dataclass(frozen=True)
class Mixing:
    """Mixes each row's image and one-hot label with its neighbour's. `mixup` and `cutmix` are alphas, and 0 is off."""

    image: str = "image"
    label: str = "label"
    mixup: float = 0
    cutmix: float = 0

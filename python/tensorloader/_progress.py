"""Reports from the calls that may take minutes, such as opening a folder of images or `pack`."""
import atexit
from collections.abc import Callable
from typing import NamedTuple

from . import _core


class PassProgress(NamedTuple):
    """How far one pass has come. `unit` is what `done` and `total` count."""

    task: str
    unit: str
    done: int
    total: int


def set_progress_handler(handler: Callable[[PassProgress], object] | None) -> None:
    """Sets the handler of the whole process, or with None removes it.

    It is called at the start of a pass, at its end and at most ten times a second in between, on a thread of the library's. It may raise
    to cancel the pass.
    """
    if handler is None:
        _core.report_no_progress()
    else:
        _core.report_progress_to(lambda *progress: handler(PassProgress(*progress)))


# The library would otherwise drop the handler after the interpreter has gone.
atexit.register(_core.report_no_progress)

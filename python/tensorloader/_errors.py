"""The package's exception and its warning, and the way in which the library's own reach Python."""
import inspect
import os
import re
import warnings

from . import _core


class Error(RuntimeError):
    """Every failure that the library finds. The message names the thing, the value and the way out."""

    __module__ = "tensorloader"


class DataWarning(UserWarning):
    """Something that is probably, but not certainly, a mistake. The message names the option that settles it."""

    __module__ = "tensorloader"


_CPP_NAME = re.compile(r"\b(BadSamples|DType|Fit|Interpolation|Missing|Residency|Shard|Tail)::")
_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep


def _in_python_words(message: str) -> str:
    printable = message.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
    return _CPP_NAME.sub(r"\1.", printable)


def _exception_for(message: str, cause: BaseException | None) -> BaseException:
    """`cause` is what a user's function has raised, if that is what went wrong. It then comes back itself."""
    message = _in_python_words(message)
    if cause is None:
        return Error(message)
    if isinstance(cause, StopIteration):
        # A loop over the loader would take this for the end of the epoch.
        error = Error(message)
        error.__cause__ = cause
        return error
    note = message.removesuffix(f": Python raised {type(cause).__name__}")
    if hasattr(cause, "add_note") and note not in getattr(cause, "__notes__", ()):
        cause.add_note(note)
    return cause


def warn(message: str) -> None:
    """Gives a DataWarning that points at the nearest line outside this package."""
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame = frame.f_back
        level += 1
    warnings.warn(_in_python_words(message), DataWarning, stacklevel=level)


_ABSENT_COMPONENTS = _core.absent_components()


def require(component: str, caller: str) -> None:
    """Raises if the library that `caller` needs was not there when the package was built."""
    if component in _ABSENT_COMPONENTS:
        raise Error(f"{caller} was left out when this package was built: {_ABSENT_COMPONENTS[component]} "
                    "Then build the package again, with pip install --force-reinstall --no-cache-dir.")


_core.report_through(_exception_for, warn)

"""serve.py LOADER: the process of one loader. It reads run.py's requests, and answers each with a line of JSON.

A loader's file, with_LOADER.py, has a function for each job that it can do, named after the job. That function gets the
data's folder, converts the data if the loader needs that, and returns the settings to try.
"""

import importlib
import itertools
import json
import os
import sys
import time
import traceback
from collections.abc import Generator
from pathlib import Path
from types import ModuleType

import torch
from common import Batch, Setting
from jobs import JOBS

CHECKED_BATCHES = 4
WARM_UP_SECONDS = 0.2  # Taking the batches that are ready needs only a few milliseconds of this.
TRIAL_SECONDS = 0.7


def endless(setting: Setting) -> Generator[Batch, None, None]:
    epoch = setting.open()
    while True:
        yield from epoch()


def rate(batches: Generator[Batch, None, None], seconds: float) -> float:
    """Takes batches for that long, and returns the samples a second."""
    samples = 0
    start = time.perf_counter()
    while time.perf_counter() - start < seconds:
        samples += next(batches)[0].shape[0]
    return samples / (time.perf_counter() - start)


class Server:
    def __init__(self, loader: ModuleType) -> None:
        self.loader = loader
        self.batches: Generator[Batch, None, None] | None = None

    def check(self) -> None:
        batches = [[field.numpy() for field in batch] for batch in itertools.islice(self.batches, CHECKED_BATCHES)]
        self.job.check(self.folder, batches)

    def start(self, setting: Setting) -> None:
        """Checks the first batches, and then uses up what the loader made meanwhile."""
        self.close()
        self.batches = endless(setting)
        self.check()
        rate(self.batches, WARM_UP_SECONDS)

    def choose(self, job: str, folder: str) -> dict[str, object]:
        """Tries each setting, and leaves the fastest running."""
        if not hasattr(self.loader, job):
            return {"missing": f"does not apply: {self.loader.CANNOT[job]}"}
        self.job = JOBS[job]
        self.folder = Path(folder)
        settings = getattr(self.loader, job)(self.folder)
        tried = {}
        for setting in settings:
            self.start(setting)
            tried[setting.name] = round(rate(self.batches, TRIAL_SECONDS))
        best = max(settings, key=lambda setting: tried[setting.name])
        if best is not settings[-1]:
            self.start(best)
        return {"setting": best.name, "note": best.note, "tried": tried}

    def time(self, seconds: float) -> dict[str, object]:
        return {"rate": rate(self.batches, seconds)}

    def close(self) -> None:
        if self.batches is not None:
            self.batches.close()
        self.batches = None

    def finish(self) -> None:
        """Checks some batches from after the rounds too."""
        self.check()
        self.close()


def main() -> None:
    # Whatever a library prints goes to the log, so that the answers have the pipe to themselves.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # The loaders' own workers already use every core.
    torch.set_num_threads(1)
    torch.manual_seed(0)
    server = Server(importlib.import_module(f"with_{sys.argv[1]}"))
    print("{}", file=answers, flush=True)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            answer = getattr(server, method)(*arguments) or {}
        except Exception as error:  # noqa: BLE001
            # Any failure of a peer is reported, and the others go on.
            traceback.print_exc()
            server.close()
            answer = {"error": f"{type(error).__name__}: {error}".splitlines()[0]}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()

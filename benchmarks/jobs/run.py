"""Runs three whole jobs with our Python package and with other loaders, checks their batches, and prints their speeds."""

import argparse
import contextlib
import importlib.metadata
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jobs import JOBS

HERE = Path(__file__).resolve().parent
OURS = "tensorloader"

# Each loader has a file with_NAME.py, and needs these packages. The output gives the version of the first.
PACKAGES = {
    OURS: ["tensorloader", "torch"],
    "pytorch": ["torch", "torchvision"],
    "spdl": ["spdl", "torchvision"],
    "webdataset": ["webdataset", "torchvision"],
    "litdata": ["litdata", "torchvision"],
    "datasets": ["datasets", "torchvision"],
}
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "LITDATA_DISABLE_VERSION_CHECK": "1"}
SMALL_DATA_DIVISOR = 4


class LoaderError(Exception):
    """A loader raised an error, gave a wrong batch or ended early."""


class Process:
    """A loader's process and its workers. They are stopped between their turns, so they cannot work ahead."""

    def __init__(self, name: str, scratch: Path, logs: Path) -> None:
        self.log = logs / f"{name}-jobs.log"
        caches = {"HF_HOME": str(scratch / "huggingface"), "LITDATA_CACHE_DIR": str(scratch / "litdata")}
        with self.log.open("w") as log:
            self.process = subprocess.Popen([sys.executable, "-B", HERE / "serve.py", name], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                            stderr=log, text=True, env=os.environ | OFFLINE | caches, start_new_session=True)

    def send_signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def answer(self) -> dict[str, Any]:
        line = self.process.stdout.readline()
        self.send_signal(signal.SIGSTOP)
        answer = json.loads(line) if line else {"error": "its process ended"}
        if "error" in answer:
            raise LoaderError(f"FAILED: {answer['error']}. See {self.log}")
        return answer

    def ask(self, *request: object) -> dict[str, Any]:
        self.send_signal(signal.SIGCONT)
        # If the process has ended, `answer` says so.
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(request), file=self.process.stdin, flush=True)
        return self.answer()

    def close(self) -> None:
        self.send_signal(signal.SIGKILL)
        self.process.wait()


@dataclass
class Result:
    """`missing` says why a loader has no figure."""

    missing: str = ""
    setting: str = ""
    note: str = ""
    tried: dict[str, int] = field(default_factory=dict)
    rates: list[float] = field(default_factory=list)


def install(name: str, logs: Path) -> str:
    """Returns why the loader could not be installed, or an empty string. Ours is built from this checkout."""
    print(f"Installing {name}", file=sys.stderr)
    packages = [str(HERE.parents[1]) if package == OURS else package for package in PACKAGES[name]]
    path = logs / f"{name}-install.log"
    with path.open("w") as log:
        pip = subprocess.run([sys.executable, "-m", "pip", "install", *packages], stdout=log, stderr=log, check=False)
    return f"could not be installed. See {path}" if pip.returncode else ""


def race(job: str, folder: Path, processes: dict[str, Process], flags: argparse.Namespace) -> dict[str, Result]:
    results = {name: Result() for name in processes}

    def ask(name: str, *request: object) -> dict[str, Any]:
        try:
            return processes[name].ask(*request)
        except LoaderError as error:
            results[name].missing = str(error)
            return {}

    def running() -> list[str]:
        return [name for name, result in results.items() if not result.missing]

    for name in running():
        choice = ask(name, "choose", job, str(folder))
        if choice:
            results[name] = Result(**choice)
    for _ in range(flags.rounds):
        for name in running():
            results[name].rates.append(ask(name, "time", flags.seconds).get("rate", 0))
    for name in running():
        ask(name, "finish")
    return results


def report(job: str, results: dict[str, Result]) -> None:
    ours = float("nan") if results[OURS].missing else statistics.median(results[OURS].rates)
    print(f"\n{job:24}{'samples a second':>18}{'range of the rounds':>26}{'we are':>14}")
    for name, result in results.items():
        if result.missing:
            print(f"  {name:22}{result.missing}")
            continue
        title = f"{name} {importlib.metadata.version(PACKAGES[name][0])}"
        median = statistics.median(result.rates)
        spread = f"{min(result.rates):,.0f} to {max(result.rates):,.0f}"
        print(f"  {title:22}{median:18,.0f}{spread:>26}{ours / median:8.1f} times  {result.setting}")
    print()
    for name, result in results.items():
        if not result.missing:
            trials = "; ".join(f"{rate:,} with {setting}" for setting, rate in result.tried.items())
            print(f"  {name}: {result.note}. Trials: {trials}.")
    sys.stdout.flush()


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench --jobs", description=__doc__)
    parser.add_argument("logs", type=Path, help="the folder for the loaders' logs, which scripts/bench gives")
    parser.add_argument("--only", nargs="+", choices=PACKAGES, default=PACKAGES, help="the peers to run")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--rounds", type=int, choices=range(1, 100), metavar="N", default=3)
    parser.add_argument("--seconds", type=float, default=2, help="of each turn")
    parser.add_argument("--small", action="store_true", help="use a quarter of the data, to try the script")
    parser.add_argument("--no-install", action="store_true", help="use the packages that this Python has")
    flags = parser.parse_args()
    if not flags.seconds > 0:
        parser.error(f"--seconds is {flags.seconds}. Give a time above 0.")
    return flags


def main() -> int:
    flags = parse_flags()
    flags.logs.mkdir(parents=True, exist_ok=True)
    names = list(dict.fromkeys([OURS, *flags.only]))
    problems = {name: "" if flags.no_install else install(name, flags.logs) for name in names}
    start = time.perf_counter()
    failed = False
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        processes = {}
        for name in names:
            if not problems[name]:
                processes[name] = stack.enter_context(contextlib.closing(Process(name, Path(scratch), flags.logs)))
        for name in list(processes):
            try:
                processes[name].answer()  # It answers once it has imported its packages.
            except LoaderError as error:
                problems[name] = str(error)
                del processes[name]
        for job in flags.jobs:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            JOBS[job].write(folder, JOBS[job].samples // (SMALL_DATA_DIVISOR if flags.small else 1))
            raced = race(job, folder, processes, flags)
            results = {name: raced.get(name, Result(missing=problems[name])) for name in names}
            report(job, results)
            failed |= bool(results[OURS].missing) or any(result.missing.startswith("FAILED") for result in results.values())
    print(f"\nThat took {time.perf_counter() - start:.0f} seconds on {len(os.sched_getaffinity(0))} cores.")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

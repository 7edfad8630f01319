"""Runs our loader and its peers in turn on the same work, checks their batches, and writes the figures as JSON and as a chart."""
import argparse
import contextlib
import functools
import json
import os
import pathlib
import signal
import statistics
import subprocess
import sys
import tempfile

from chart import draw
from install import LOADERS
from work import WORKS


class Running:
    """A loader's processes. They are stopped whenever it is not their turn."""

    def __init__(self, command, log):
        self.log = log
        with open(log, "w") as errors:
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True,
                                            start_new_session=True)

    def signal(self, number):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def ask(self, question=None):
        self.signal(signal.SIGCONT)
        if question:
            print(question, file=self.process.stdin, flush=True)
        for line in self.process.stdout:
            if line.startswith("@"):
                self.signal(signal.SIGSTOP)
                return line[1:].rstrip("\n")
        raise OSError(f"it ended early, as {self.log} tells")

    def rate(self):
        return float(self.ask(f"time {flags.seconds}"))

    def close(self):
        self.signal(signal.SIGKILL)
        self.process.wait()


def choose_setting(running, only, check):
    version, *settings = running.ask().split("\t")
    settings, tried = [only] if only else settings, {}
    for setting in settings:
        running.ask(f"open {setting}")
        first = check()
        tried[setting] = running.rate()
    best = max(tried, key=tried.get)
    if best != settings[-1]:
        running.ask(f"open {best}")
        first = check()
    running.rate()
    running.ask("save again")
    check(first)
    return {"version": version, "tried": tried, "setting": best, "rounds": []}


def race(work, commands, folder, stack):
    work.write(folder)
    x, y = work.read(folder)
    results, ready = {}, {}
    for name, command in commands.items():
        if work.name in LOADERS[name].cannot:
            results[name] = {"missing": "cannot do this work"}
            continue
        running = stack.enter_context(contextlib.closing(Running([*command, work.name, folder], flags.folder / f"{name}-{work.name}.log")))
        try:
            results[name] = choose_setting(running, LOADERS[name].setting, functools.partial(work.check, folder, x, y))
            ready[name] = running
        except (AssertionError, OSError, ValueError) as error:
            results[name] = {"missing": "failed", "error": str(error)}
    for _ in range(flags.rounds):
        for name, running in ready.items():
            results[name]["rounds"].append(running.rate())
    for name in ready:
        results[name]["median"] = statistics.median(results[name]["rounds"])
    return results


def report(work, results):
    ours = results["tensorloader"].get("median", float("nan"))
    print(f"{work.name}: million samples a second, and how many times as fast we are")
    for name, result in results.items():
        figures = (f"{result['median'] / 1e6:8.3f} {ours / result['median']:7.1f}  {result['setting']}" if "median" in result
                   else f"{result['missing']} {result.get('error', '')}")
        if name in ("numpy", "torch") and "median" in result and "median" in results["tensorloader"]:
            shares = [own / in_cpp for own, in_cpp in zip(result["rounds"], results["tensorloader"]["rounds"])]
            figures += f", {statistics.median(shares):.2f} of C++ as the median of each round's ratio"
        print(f"  {LOADERS[name].title:36}{figures}", flush=True)


def main():
    commands, absent = {}, {}
    for name in dict.fromkeys(["tensorloader", *flags.only]):
        print(f"Installing {LOADERS[name].title}", file=sys.stderr)
        try:
            commands[name] = LOADERS[name].install(flags.folder)
        except (OSError, subprocess.CalledProcessError) as error:
            log = flags.folder / f"{name}.log"
            log.write_text(getattr(error, "output", str(error)))
            absent[name] = {"missing": "could not be installed", "error": f"as {log} tells"}
    processor = next((line.split(": ")[1].strip() for line in open("/proc/cpuinfo") if line.startswith("model name")), os.uname().machine)
    figures = {"processor": processor, "cores": len(os.sched_getaffinity(0)), "seconds": flags.seconds, "workloads": {}}
    for work in map(WORKS.get, flags.workloads):
        with tempfile.TemporaryDirectory(dir=flags.folder) as folder, contextlib.ExitStack() as stack:
            figures["workloads"][work.name] = race(work, commands, pathlib.Path(folder), stack) | absent
        report(work, figures["workloads"][work.name])
    for name, text in ("peers.json", json.dumps(figures, indent=1) + "\n"), ("peers.svg", draw(figures)):
        (flags.folder / "partial").write_text(text)
        print("Wrote", (flags.folder / "partial").replace(flags.folder / name))
    return any(result.get("missing") == "failed" for results in figures["workloads"].values() for result in results.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/bench --peers", description=__doc__)
    parser.add_argument("folder", type=pathlib.Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", nargs="+", choices=LOADERS, default=LOADERS, help="the peers to run")
    parser.add_argument("--workloads", nargs="+", choices=WORKS, default=WORKS)
    parser.add_argument("--rounds", type=int, choices=range(1, 100), metavar="N", default=5)
    parser.add_argument("--seconds", type=float, default=1, help="of each turn")
    flags = parser.parse_args()
    sys.exit(main())

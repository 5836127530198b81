"""The time and memory of every command, as a first user meets them on a corpus of their own."""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path

from tests.support.rounds import MIXCLIMB


def measure(name, folder, *arguments):
    """Runs a command, prints what it took, and returns its output. Memory is that of its largest process."""
    output, errors = folder / "output", folder / "errors"
    started = time.perf_counter()
    with output.open("w") as to_output, errors.open("w") as to_errors:
        process = subprocess.Popen([MIXCLIMB, *map(str, arguments)], cwd=folder, stdout=to_output, stderr=to_errors)
        _, status, usage = os.wait4(process.pid, 0)
    assert not status, errors.read_text()
    clock, processor = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"{name:<16}{clock:7.1f} s{processor:8.1f} processor s{usage.ru_maxrss / 1024:7.0f} MB", flush=True)
    return output.read_text()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("goal", type=Path)
    parser.add_argument("work", type=Path, help="a new folder")
    parser.add_argument("--runs", type=Path, nargs="+", help="tables for suggest; the default is the round's own")
    arguments = parser.parse_args()
    corpus, goal, work = arguments.corpus.resolve(), arguments.goal.resolve(), arguments.work.resolve()
    work.mkdir(parents=True)
    measure("schema", work, "schema")
    measure("doctor", work, "doctor")
    measure("inspect", work, "inspect", corpus)
    measure("init", work, "init", corpus, "--goal", goal)
    measure("validate", work, "validate", "round.yaml")
    measure("plan", work, "plan", "round.yaml")
    found = json.loads(measure("run", work, "run", "round.yaml", "--json"))
    measure("run, finished", work, "run", "round.yaml")
    measure("plan, finished", work, "plan", "round.yaml")
    measure("report", work, "report", found["name"])
    measure("predict", work, "predict", found["name"])
    measure("suggest", work, "suggest", *map(Path.resolve, arguments.runs or [Path(found["table"])]))
    measure("gc", work, "gc", "--older-than", 0, "--delete")


if __name__ == "__main__":
    main()

"""Time engines in short turns, so that a slow spell of the machine falls on all of them alike.

An engine is a process that reads a number of seconds on each line. It runs its model once to warm the caches,
then for that long, and answers with a JSON list of those runs' times in ms.
"""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack


class TurnError(Exception):
    """An engine ended before its turns did."""


def start(command: Sequence[object], threads: int) -> subprocess.Popen[str]:
    def pin() -> None:
        """All engines get the same processors, whose neighbours on a shared machine differ."""
        if sys.platform == "linux":
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])

    pipe = subprocess.PIPE
    words = [str(word) for word in command]
    return subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True, preexec_fn=pin)


def take_turn(name: str, engine: subprocess.Popen[str], seconds: float) -> list[float]:
    assert engine.stdin
    assert engine.stdout
    engine.send_signal(signal.SIGCONT)
    print(seconds, file=engine.stdin, flush=True)
    answer = engine.stdout.readline()
    # Otherwise its idle threads would spin through the next engine's turn.
    engine.send_signal(signal.SIGSTOP)
    if not answer:
        raise TurnError(f"{name} has ended")
    times: list[float] = json.loads(answer)
    return times


def interleave(
    commands: Mapping[str, Sequence[object]], threads: int, seconds: float, rounds: int
) -> dict[str, list[float]]:
    """The times of each engine's runs."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    with ExitStack() as stack:
        engines = {}
        for name, command in commands.items():
            engines[name] = stack.enter_context(start(command, threads))
            stack.callback(engines[name].kill)
            take_turn(name, engines[name], seconds)
        for _ in range(rounds):
            for name, engine in engines.items():
                times[name] += take_turn(name, engine, seconds)
    return times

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
from contextlib import ExitStack, suppress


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


def take_turn(engine: subprocess.Popen[str], seconds: float) -> list[float]:
    assert engine.stdin
    assert engine.stdout
    engine.send_signal(signal.SIGCONT)
    with suppress(BrokenPipeError):  # Then no answer comes either.
        os.write(engine.stdin.fileno(), f"{seconds}\n".encode())
    answer = engine.stdout.readline()
    if not answer:
        raise TurnError
    # Otherwise its idle threads would spin through the next engine's turn.
    engine.send_signal(signal.SIGSTOP)
    times: list[float] = json.loads(answer)
    return times


def interleave(
    commands: Mapping[str, Sequence[object]], threads: int, seconds: float, rounds: int
) -> dict[str, list[float]]:
    """The times of each engine's runs. One that ends early is absent, and the others go on."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    engines = {}
    with ExitStack() as stack:
        # In round 0 each engine starts, alone, and takes a turn that does not count.
        for number in range(1 + rounds):
            for name in list(times):
                if number == 0:
                    engines[name] = stack.enter_context(start(commands[name], threads))
                    stack.callback(engines[name].kill)
                try:
                    turn = take_turn(engines[name], seconds)
                except TurnError:
                    del times[name]
                else:
                    times[name] += turn if number > 0 else []
    return times

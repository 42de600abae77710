"""Keeps several programs alive, and has them take short turns, so that a noisy host slows all alike.

A program gets the names of two FIFOs. It writes a line to the second when it is ready, and then answers each
line on the first with the time that a piece of its work took.
"""

import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from harness import WAVELENS, Bench, BenchError, Command

LONGEST_SILENCE = 300
# Makes a command from the names of the FIFOs and of a scratch directory.
Maker = Callable[[list[str], Path], Command]


class Player:
    def __init__(self, bench: Bench, directory: Path, make: Maker) -> None:
        directory.mkdir()
        fifos = [str(directory / name) for name in ("asks", "answers")]
        for fifo in fifos:
            os.mkfifo(fifo)
        self.asks, self.answers = (os.open(fifo, os.O_RDWR) for fifo in fifos)
        self.log = directory / "log"
        command = make(fifos, directory)
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                command,
                cwd=directory,
                env=bench.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.is_recorded = command[0] == WAVELENS

    def answer(self) -> bytes:
        deadline = time.monotonic() + LONGEST_SILENCE
        while not select.select([self.answers], [], [], 1)[0]:
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise BenchError(
                    f"{self.process.args!r} gave no answer:\n{self.log.read_text(errors='replace')}"
                )
        return os.read(self.answers, 100)

    def send_to_recorder(self, number: signal.Signals) -> None:
        """wavelens reads the device's counters all the time, which must cost only its own turns."""
        if self.is_recorded:
            os.killpg(self.process.pid, number)

    def take_turn(self) -> float:
        self.send_to_recorder(signal.SIGCONT)
        os.write(self.asks, b"\n")
        seconds = float(self.answer())
        self.send_to_recorder(signal.SIGSTOP)
        return seconds

    def end(self) -> None:
        os.close(self.asks)
        os.close(self.answers)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def take_turns(bench: Bench, makers: Mapping[str, Maker], copies: int) -> dict[str, list[float]]:
    """Each pair is one round. Several copies of each program share the rounds, as one may be lucky."""
    times: dict[str, list[float]] = {name: [] for name in makers}
    with ExitStack() as cleanup:
        teams: list[dict[str, Player]] = [{} for _ in range(copies)]
        for number, team in enumerate(teams):
            for name, make in makers.items():
                team[name] = Player(bench, bench.directory / f"{name}-{number}", make)
                cleanup.callback(team[name].end)
        players = [player for team in teams for player in team.values()]
        for player in players:
            player.answer()
        time.sleep(1)  # for a recorder to finish what the start gave it to do
        for player in players:
            player.send_to_recorder(signal.SIGSTOP)

        for pair in range(bench.pairs):
            team = teams[pair % copies]
            for name in list(team)[:: -1 if pair // copies % 2 else 1]:
                times[name].append(team[name].take_turn())
    return times

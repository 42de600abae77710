"""What the tests of exports share: runs, parts of them, and what SQL says that those hold."""

import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from e2e.probes import planted
from formats.makers import perfetto
from support.gpu_runtimes import opencl_program
from support.product import Recording, record, wavelens

STRETCHES = "('wait_time', 'gil_wait_time', 'runnable_time', 'wall_time', 'trace_time')"
_runs = {}


def made_ranks(directory):
    perfetto.write(directory, random.Random(1))
    return Recording(directory / "run.pftrace")


def made_totals(directory):
    (directory / "stacks.folded").write_text("main;solve 70\nmain;read 25\nmain 5\n")
    return Recording(directory / "stacks.folded")


def recorded_without_spans(directory):
    return record(directory, "sh", "-c", "i=0; while [ $i -lt 60000 ]; do i=$((i+1)); done; exec sleep 0.1")


MAKERS = {
    "ranks": made_ranks,
    "totals": made_totals,
    "opencl": lambda directory: record(directory, opencl_program(), "basic"),
    "locks": lambda directory: planted.recorded(
        directory, "--locks", planted.program("locks.c"), "successive_holders"
    ),
    "shell": recorded_without_spans,
}


@pytest.fixture
def runs(tmp_path_factory):
    """Gives one of MAKERS by its name. Each is made once, and must not be changed."""

    def run_named(name):
        if name not in _runs:
            _runs[name] = MAKERS[name](tmp_path_factory.mktemp(name))
        return _runs[name]

    return run_named


@dataclass
class Part:
    run: Recording
    directory: Path
    start: int | None = None
    stop: int | None = None
    rank: int | None = None
    is_timeline: bool = False  # which also has what was running at the start

    def export(self, form, *flags):
        self.is_timeline = form in ("perfetto", "chrome", "otf2")
        if self.start is not None:
            flags += ("--from", f"{self.start / 1e9:.9f}", "--to", f"{self.stop / 1e9:.9f}")
        if self.rank is not None:
            flags += ("--rank", self.rank)
        self.told = wavelens(
            "export", self.run.path, "--format", form, "-o", self.directory / form, *flags
        ).stderr
        return self.directory / form

    def rows(self, sql):
        """It may use the tables `kept_spans`, `kept_links`, `kept_samples` and `kept_counters`."""
        rank = "true" if self.rank is None else f"rank = {self.rank}"
        time, value = "true", "value"
        if self.start is not None:
            time = f"ts >= {self.start} and ts < {self.stop}"
            stretch = f"min(ts, {self.stop}) - max(ts - value, {self.start})"
            value = f"iif(metric in {STRETCHES}, {stretch}, value * ({time}))"
        running = ""
        if self.start is not None and self.is_timeline:
            running = f"""union all select id, {self.start}, ts + dur - {self.start},
                track, pid, tid, rank, category, name, bytes, stack from spans
                where {rank} and ts < {self.start} and ts + dur > {self.start}
                and category not in ('kernel', 'copy', 'memset')"""
        tables = f"""with begun as materialized (select * from spans where {rank} and {time}),
            kept_spans as materialized (select * from begun {running}),
            kept_links as (select * from links where from_span in (select id from begun)
                and to_span in (select id from begun)),
            kept_samples as (select ts, metric, stack, {value} value from samples
                where {rank} and {value} > 0),
            kept_counters as (select counters.* from counters join tracks on id = track
                where {rank} and {time})"""
        return [tuple(row.values()) for row in self.run.query(f"{tables} {sql}")]

    def spans(self, condition="true"):
        """How many there are of each (category, name, start, duration). Starts count from the first."""
        return from_first(self.rows(f"select category, name, ts, dur from kept_spans where {condition}"))

    def links(self):
        """By the names at both ends, and the time between their starts."""
        ends = "join spans a on a.id = from_span join spans b on b.id = to_span"
        return Counter(self.rows(f"select a.name, b.name, b.ts - a.ts from kept_links {ends}"))

    def samples(self, condition="(metric != 'wall_time' or ts is null)"):
        """The totals by metric and call path. By default they are those that a timeline has."""
        paths, totals = {}, Counter()
        # An export has no loops but those that came with another tool's file.
        kept = "kind != 'loop'" if self.run.path.suffix == ".wl" else "true"
        for stack, function in self.rows(
            f"select stack, function from frames where {kept} order by stack, depth"
        ):
            paths[stack] = (*paths.get(stack, ()), function)
        for metric, stack, value in self.rows(
            f"select metric, stack, value from kept_samples where {condition}"
        ):
            totals[metric, paths[stack]] += value
        return totals

    def counters(self):
        return Counter(self.rows("select name, value from kept_counters"))


def from_first(spans):
    first = min((start for _, _, start, _ in spans), default=0)
    return Counter((category, name, start - first, duration) for category, name, start, duration in spans)


@pytest.fixture(params=["ranks", "ranks, cut", "opencl", "opencl, cut", "locks", "shell", "shell, cut"])
def part(request, runs, tmp_path):
    """A cut starts between a cause and its effect, if the run has any."""
    name, _, cut = request.param.partition(", ")
    run = runs(name)
    if not cut:
        return Part(run, tmp_path)
    last = run.value("select max(ts) from samples")
    effects = run.query("select ts from spans where category = 'kernel' order by ts")
    start = effects[len(effects) // 3]["ts"] if effects else last // 8
    stop = effects[-1]["ts"] if effects else last - last // 4
    return Part(run, tmp_path, start, stop, 1 if name == "ranks" else None)

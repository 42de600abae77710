"""Builds and records the programs in this folder, and reads their metrics back."""

from support.product import ROOT, record, wavelens
from support.programs import build


def program(name, *flags, **options):
    flags = (f"-I{ROOT / 'include'}", "-fno-optimize-sibling-calls", *flags)
    return build(f"tests/e2e/probes/{name}", *flags, **options)


def recorded(directory, flag, *command, **options):
    return record(directory, *command, flags=flag.split(), cwd=directory, **options)


def paths(recording, metric):
    lines = wavelens("export", recording.path, "--format", "folded", "--metric", metric).stdout.split("\n")
    rows = (line.rsplit(" ", 1) for line in lines if line)
    return {tuple(path.split(";")): int(value) for path, value in rows}


def under(values, *names):
    """The sum over the paths that have all these frames."""
    return sum(value for path, value in values.items() if all(name in path for name in names))


def printed(recording):
    """What the program measured for itself, from lines of a name and a number."""
    return {name: int(value) for name, value in map(str.split, recording.result.stdout.splitlines())}


def own_frames(recording):
    return recording.query("select distinct function from frames where module like '%libwavelens%'")

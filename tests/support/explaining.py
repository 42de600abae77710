"""Records an example with a planted problem, and checks what `explain` says of it."""

import json

from support.planted import Planted
from support.product import record, wavelens
from support.programs import build, require


def explained(path, *options):
    return json.loads(wavelens("explain", path, "--format", "json", *options).stdout)


def recorded(directory, example: Planted, is_fixed=False, flags=None):
    require(*example.launcher[:1])
    program = example.source
    if not example.is_script:
        program = build(program, *example.build_flags, compiler=example.compiler, defaults=("-O2", "-g"))
    flags = ("-F", str(example.rate_hz), *example.record_flags) if flags is None else flags
    return record(directory, *example.command(program, is_fixed), flags=flags)


def assert_is_found(directory, example: Planted):
    result = explained(recorded(directory, example).path)
    findings = result["findings"]
    assert findings, result
    first = findings[0]
    # GCC names the body of a parallel region after its function.
    assert (first["kind"], first["function"].split(".")[0].split("(")[0]) == (
        example.kind,
        example.function,
    ), result
    assert first["file"].endswith(example.name) and first["line"] in example.lines(), result
    assert first["title"] and first["evidence"] and first["remedy"]
    savings = [finding["saving_ns"] for finding in findings]
    assert savings == sorted(savings, reverse=True) and 0 < savings[0] <= result["wall_ns"]


def findings_of_twin(directory, example: Planted):
    """It must not have the planted one."""
    findings = explained(recorded(directory, example, is_fixed=True).path)["findings"]
    alike = [each for each in findings if each["kind"] == example.kind]
    # What a program has left to do may well be a hot spot, but another.
    is_hot_spot = example.kind.endswith("_hot_spot")
    assert [each for each in alike if not is_hot_spot or each["line"] in example.lines()] == []
    return findings

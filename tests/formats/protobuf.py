"""Protobuf in plain Python: bytes from field numbers, and dictionaries from protoc's text."""

import codecs
import os
import re
import struct
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from support.product import ROOT
from support.programs import require

# The variable has no WAVELENS_ prefix because `wavelens record` refuses such names unless it knows them.
SCHEMAS = Path(os.environ.get("TEST_SCHEMAS_DIR", ROOT.parent / "shared/schemas"))
PACKAGED = {"pprof/profile.proto": Path("/usr/share/gocode/src/github.com/google/pprof/proto/profile.proto")}


class Fixed(int):
    """A fixed64."""


def varint(number):
    number %= 2**64
    groups = [number >> shift & 127 for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes(group | 128 for group in groups[:-1]) + bytes(groups[-1:])


def message(fields):
    """From {number: value}. A list repeats its field, a dictionary nests, and None is left out."""
    result = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, Fixed | float):
                result += varint(number << 3 | 1) + struct.pack(
                    "<d" if isinstance(value, float) else "<Q", value
                )
            elif isinstance(value, int):
                result += varint(number << 3) + varint(value)
            elif value is not None:
                value = message(value) if isinstance(value, dict) else value
                value = value.encode() if isinstance(value, str) else value
                result += varint(number << 3 | 2) + varint(len(value)) + value
    return result


def schema(name):
    for path in (SCHEMAS / name, PACKAGED.get(name)):
        if path and path.exists():
            return path
    pytest.skip(f"there is no schema at {SCHEMAS / name}: docs/architecture.md says where to get it")


def scalar(text):
    if text.startswith('"'):
        return codecs.escape_decode(text[1:-1].encode())[0].decode(errors="replace")
    if re.fullmatch(r"-?\d+", text):
        return int(text)
    return float(text) if re.match(r"-?(\d|inf$|nan$)", text) else text


def decode(path, kind, content):
    """By protoc, with every field as a list. It fails on a field that the schema lacks."""
    require("protoc")
    command = ["protoc", f"-I{path.parent}", f"--decode={kind}", path.name]
    result = subprocess.run(command, input=content, capture_output=True, timeout=60)
    assert result.returncode == 0, result.stderr
    nesting = [defaultdict(list)]
    for line in map(str.strip, result.stdout.decode().splitlines()):
        assert not line[0].isdigit(), f"unknown field: {line}"
        if line == "}":
            nesting.pop()
        elif line.endswith("{"):
            nesting[-1][line[:-2]].append(inner := defaultdict(list))
            nesting.append(inner)
        else:
            name, value = line.split(": ", 1)
            nesting[-1][name].append(scalar(value))
    return nesting[0]


def one(fields, name, default=None):
    return fields[name][-1] if fields[name] else default

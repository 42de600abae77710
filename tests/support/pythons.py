"""The builds of CPython that `./dev test` installs."""

import functools
from pathlib import Path

import pytest

from support.product import BUILD, run

VERSIONS = ("3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t")


def python(version):
    """From conda-forge, or else "system"."""
    path = Path("/usr/bin/python3") if version == "system" else BUILD / "pythons" / version / "bin/python"
    if not path.exists():
        pytest.skip(f"Python {version} is not installed: `./dev test` does that, given micromamba or conda")
    return path


@functools.cache
def setting(version, name):
    code = f"import sysconfig; print(sysconfig.get_config_var({name!r}))"
    return run(python(version), "-c", code).stdout.strip()

"""Builds programs for aarch64 and ppc64le, and records them under qemu."""

import re
import shutil
from dataclasses import dataclass

import pytest

from support.product import BUILD, WAVELENS, record, run
from support.programs import build, require

# GCC before 13 puts the nops ahead of ppc64le's global entry, which then computes a wrong TOC pointer.
EARLY_NOPS = re.compile(
    r"(\.LPFE\d+:\n(?:\tnop\n)+)((?:\.L\w+:\n|\t\.(?:cfi|loc|file).*\n)*0:.*\n.*\n\t\.localentry.*\n)"
)


@dataclass(frozen=True)
class Processor:
    name: str

    @property
    def folder(self):
        return BUILD / "cross" / self.name

    @property
    def emulator(self):
        require(f"qemu-{self.name}")
        if not (self.folder / "lib/wavelens/libwavelens_trace.so").exists():
            pytest.skip(f"the runtime is not built for {self.name}: ./dev test does that")
        return shutil.which(f"qemu-{self.name}"), "-L", self.folder / "root"

    def build(self, source, *flags, compiler=None):
        triple = f"{self.name.replace('ppc', 'powerpc')}-linux-gnu"
        is_cxx = source.endswith(".cpp")
        if compiler == "clang":
            return build(source, f"--target={triple}", *flags, compiler="clang++" if is_cxx else "clang")
        compiler = f"{triple}-{'g++' if is_cxx else 'gcc'}"
        if self.name != "ppc64le" or not any("patchable" in str(flag) for flag in flags):
            return build(source, *flags, compiler=compiler)
        assembly = build(source, "-S", *flags, compiler=compiler)
        (moved := assembly.with_suffix(".s")).write_text(EARLY_NOPS.sub(r"\2\1", assembly.read_text()))
        return build(moved, *flags, compiler=compiler, defaults=("-pthread",))

    def record(self, directory, *command, flags=(), options=()):
        """The program must print what it does alone. It shares no counter with the recorder."""
        emulated = (*self.emulator, *options, *command)
        starter = (build("tests/e2e/processors/emulate.c"), self.folder / "lib/wavelens")
        launcher = ("env", "WAVELENS_AVOID=perf,tsc", WAVELENS)
        recording = record(directory, *starter, *emulated, flags=("-q", *flags), launcher=launcher)
        assert recording.result.stdout == run(*emulated).stdout
        return recording


AARCH64 = Processor("aarch64")
PPC64LE = Processor("ppc64le")
each_processor = pytest.mark.parametrize("processor", [AARCH64, PPC64LE], ids=lambda each: each.name)

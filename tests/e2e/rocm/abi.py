"""Holds one of wavelens's own declarations of a vendor's interface against the vendor's header."""

import re
from pathlib import Path

from support.product import BUILD, run

TYPE = re.compile(r"typedef (struct|union|enum) \{(.*?)\} (\w+);", re.S)
FIELD = re.compile(r"(\w+)\*? (\w+)(?:\[\d+\])?;")


def configured(variable):
    """A folder that CMake found, or None."""
    cache = BUILD / "CMakeCache.txt"
    found = cache.exists() and re.search(rf"^{variable}:\w+=(/.*)$", cache.read_text(), re.M)
    return Path(found[1]) if found else None


def members(name, bodies):
    """Those in use, by their paths through the types that only we have a name for."""
    for type_name, field in FIELD.findall(bodies[name]):
        if type_name.startswith("wavelens_"):
            yield from (f"{field}.{inner}" for inner in members(type_name, bodies))
        elif not field.startswith("unused"):
            yield field


def claims_about(name, bodies, newer):
    paths = list(members(name, bodies))
    if newer.isdisjoint(paths):
        may_go_on = re.search(r"\bunused\b", bodies[name])
        yield f"sizeof(ours::{name}) {'<=' if may_go_on else '=='} sizeof(::{name})"
    for constant in re.findall(r"(\w+) =", bodies[name]):
        yield f"static_cast<long>(ours::{constant}) == static_cast<long>(::{constant})"
    for path in paths:
        is_there = f"requires {{ real->{path}; }}" if path in newer else "true"
        yield (
            f"[]<class T>(T* real) {{ if constexpr ({is_there}) "
            f"return sizeof(ours::{name}{{}}.{path}) == sizeof(real->{path}) && "
            f"offsetof(ours::{name}, {path}) == offsetof(T, {path}); "
            f"else return true; }}((::{name}*)nullptr)"
        )


def disagreements(own_header, real_headers, include, directory, builds_on=()):
    """The compiler's complaints. A member marked "from ROCm" counts only where the real struct has it."""
    text = "".join(path.read_text() for path in (*builds_on, own_header))
    whole = re.sub(r"^#.*|^extern \"C\" \{$|^\}$", "", text, flags=re.M)
    newer = set(re.findall(r"(\w+); *// from ROCm", whole))
    whole = re.sub(r"//.*", "", whole)
    bodies = {name: body for _, body, name in TYPE.findall(whole)}
    shared = [name for name in bodies if not name.startswith("wavelens_")]
    claims = [claim for name in shared for claim in claims_about(name, bodies, newer)]
    assert len(claims) > 20 and whole.count("{") == len(bodies)
    source = directory / "abi.cpp"
    # A typedef or a C function may be declared twice only with the same type.
    source.write_text(
        "#include <stddef.h>\n#include <stdint.h>\n"
        + "".join(f"#include <{header}>\n" for header in real_headers)
        + f'extern "C" {{ {TYPE.sub("", whole)} }}\nnamespace ours {{ {whole} }}\n'
        + "".join(f'static_assert({claim}, "{claim}");\n' for claim in claims)
    )
    flags = ["-std=c++20", "-fsyntax-only", "-w", "-D__HIP_PLATFORM_AMD__", "-isystem", include]
    result = run("g++", *flags, source)
    return result.stderr if result.returncode != 0 else ""

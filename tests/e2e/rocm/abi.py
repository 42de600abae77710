"""Holds one of wavelens's own declarations of a vendor's interface against the vendor's header."""

import re
from pathlib import Path

from support.product import BUILD, run

TYPE = re.compile(r"typedef (struct|union|enum)(?: \w+)? \{(.*?)\} (\w+);", re.S)
FIELD = re.compile(r"(\w+)(?:\[\d+\])?;")


def configured(variable):
    """A folder that CMake found, or None."""
    cache = BUILD / "CMakeCache.txt"
    found = cache.exists() and re.search(rf"^{variable}:\w+=(/.*)$", cache.read_text(), re.M)
    return Path(found[1]) if found else None


def claims_about(kind, body, name, newer):
    fields = [] if kind == "enum" else FIELD.findall(body)
    if newer.isdisjoint(fields):
        yield f"sizeof(ours::{name}) {'<=' if 'unused' in fields else '=='} sizeof(::{name})"
    for constant in re.findall(r"(\w+) =", body):
        yield f"static_cast<long>(ours::{constant}) == static_cast<long>(::{constant})"
    for field in (field for field in fields if not field.startswith("unused")):
        is_there = f"requires(T t) {{ t.{field}; }}" if field in newer else "true"
        yield (
            f"[]<class T>(T*) {{ if constexpr ({is_there}) return sizeof(ours::{name}::{field}) == "
            f"sizeof(T::{field}) && offsetof(ours::{name}, {field}) == offsetof(T, {field}); "
            f"else return true; }}((::{name}*)nullptr)"
        )


def disagreements(own_header, real_headers, include, directory):
    """The compiler's complaints. A line marked "from ROCm" counts only where the real headers have its name."""
    whole = re.sub(r"^#.*|^extern \"C\" \{$|^\}$", "", own_header.read_text(), flags=re.M)
    newer = set(re.findall(r"(\w+)(?:\[\d+\];|;| = \w+,) *// from ROCm", whole))
    real_text = "".join(path.read_text() for path in (include / real_headers[0]).parent.rglob("*.h"))
    absent = newer - set(re.findall(r"\w+", real_text))
    whole = re.sub(r"//.*", "", whole)
    claims = [claim for found in TYPE.findall(whole) for claim in claims_about(*found, newer)]
    claims = [claim for claim in claims if absent.isdisjoint(re.findall(r"\w+", claim))]
    assert len(claims) > 20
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

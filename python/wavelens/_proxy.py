"""Stands for a callable object, and changes only how it is called."""

import functools
import operator
from collections.abc import Callable
from typing import Any

Wrap = Callable[[Callable[..., Any]], Callable[..., Any]]

OPERATORS = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor"
PROTOCOLS = "len getitem setitem delitem iter next reversed contains bool enter exit set_name"
OTHERS = "repr str format dir lt le gt ge neg pos abs invert int float index"
# Python looks for these on the type, and so would pass __getattribute__ by.
SPECIAL_METHODS = [
    *(f"__{side}{name}__" for name in OPERATORS.split() for side in ("", "r")),
    *(f"__{name}__" for name in f"{PROTOCOLS} {OTHERS}".split()),
]


def part(proxy: "Proxy", name: str) -> Any:
    return object.__getattribute__(proxy, name)


class Proxy:
    """Every attribute is the target's, even `__class__`, so `isinstance` agrees too."""

    __slots__ = ("__weakref__", "call", "target", "wrap")

    def __init__(self, target: Callable[..., Any], wrap: Wrap) -> None:
        for name, value in (("target", target), ("wrap", wrap), ("call", wrap(target))):
            object.__setattr__(self, name, value)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return part(self, "call")(*arguments, **keywords)

    def __getattribute__(self, name: str) -> Any:
        return getattr(part(self, "target"), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(part(self, "target"), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(part(self, "target"), name)

    def __eq__(self, other: object) -> Any:
        return operator.eq(part(self, "target"), part(other, "target") if isinstance(other, Proxy) else other)

    def __hash__(self) -> int:
        return hash(part(self, "target"))


def forwarder(name: str) -> Callable[..., Any]:
    return lambda proxy, *arguments: getattr(part(proxy, "target"), name)(*arguments)


def bind(proxy: Proxy, instance: object, owner: type | None = None) -> object:
    target = part(proxy, "target")
    bound = target.__get__(instance, owner)
    if bound is target:
        return proxy
    return proxy_for(bound, part(proxy, "wrap")) if callable(bound) else bound


@functools.lru_cache
def proxy_type(kind: type) -> type[Proxy]:
    """It has just the special methods that `kind` has, since code tests for them."""
    names = {name for base in kind.__mro__ for name in vars(base)}
    members: dict[str, object] = {name: forwarder(name) for name in SPECIAL_METHODS if name in names}
    if "__get__" in names:
        members["__get__"] = bind
    members["__slots__"] = ()
    return type(kind.__name__, (Proxy,), members)


def proxy_for(target: Callable[..., Any], wrap: Wrap) -> Proxy:
    kind: type = type(target)
    return proxy_type(kind)(target, wrap)

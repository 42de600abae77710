"""What makes a context manager into a decorator for every kind of function."""

import functools
import sys
import types
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

from wavelens._proxy import proxy_for

Function = TypeVar("Function", bound=Callable[..., Any])
Scope = AbstractContextManager[object]


class Steps:
    """Runs a generator or an awaitable, inside the scope only while it is running.

    While it is suspended its thread does other work, which is no part of it.
    """

    def __init__(self, scope: Scope, steps: Generator[Any, Any, Any]) -> None:
        self.scope = scope
        self.steps = steps

    def __iter__(self) -> "Steps":
        return self

    def __await__(self) -> Generator[Any, Any, Any]:
        return cast(Generator[Any, Any, Any], self)

    def __next__(self) -> Any:
        return self.send(None)

    def send(self, value: Any) -> Any:
        with self.scope:
            return self.steps.send(value)

    def throw(self, *error: Any) -> Any:
        with self.scope:
            return self.steps.throw(*error)

    def close(self) -> None:
        with self.scope:
            self.steps.close()


def around_async_generator(scope: Scope, function: Callable[..., Any]) -> Callable[..., Any]:
    async def wrapper(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        generator = function(*arguments, **keywords)
        # Only this wrapper may close it, so the event loop must not learn of it.
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(None, lambda _: None)
        try:
            step = generator.asend(None)
        finally:
            sys.set_asyncgen_hooks(*hooks)
        while True:
            try:
                item = await Steps(scope, step)
            except StopAsyncIteration:
                return
            try:
                step = generator.asend((yield item))
            except BaseException as error:
                step = generator.athrow(error)

    return wrapper


def around(scope: Scope, function: Function) -> Function:
    if isinstance(function, (staticmethod, classmethod)):
        return cast(Function, type(function)(around(scope, function.__func__)))
    if isinstance(function, type):
        return cast(Function, function)  # a wrapper would be no class
    if type(function) is types.FunctionType and vars(function).keys() <= {"__wrapped__"}:
        return cast(Function, functools.wraps(function)(wrapper_for(scope, function)))
    # Anything else has attributes, of which a copy would go stale.
    return cast(Function, proxy_for(function, functools.partial(wrapper_for, scope)))


def wrapper_for(scope: Scope, function: Callable[..., Any]) -> Callable[..., Any]:
    """The result is the same kind of function, since frameworks go by that."""
    import inspect  # slow to import, and needed only under wavelens

    def plain(*arguments: Any, **keywords: Any) -> Any:
        with scope:
            return function(*arguments, **keywords)

    def generator(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        return (yield from cast(Generator[Any, Any, Any], Steps(scope, function(*arguments, **keywords))))

    async def coroutine(*arguments: Any, **keywords: Any) -> Any:
        return await Steps(scope, function(*arguments, **keywords))

    wrapper: Callable[..., Any] = plain
    if inspect.iscoroutinefunction(function):
        wrapper = coroutine
    elif inspect.isasyncgenfunction(function):
        wrapper = around_async_generator(scope, function)
    elif inspect.isgeneratorfunction(function):
        flags = getattr(getattr(function, "__code__", None), "co_flags", 0)
        wrapper = types.coroutine(generator) if flags & inspect.CO_ITERABLE_COROUTINE else generator
    return wrapper

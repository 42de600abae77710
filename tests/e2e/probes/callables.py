"""Decorates callables that have state. It must pass alone and under wavelens."""

import asyncio
import functools
import inspect
import pickle

import wavelens


@wavelens.region
@functools.lru_cache
def cached(x):
    return x


def counting(function):
    def wrapper():
        wrapper.calls += 1
        return function()

    wrapper.calls = 0
    return wrapper


class Model:
    calls = 0

    def __call__(self):
        self.calls += 1

    def __len__(self):
        return 3

    @wavelens.region("method")
    @functools.lru_cache  # noqa: B019
    def double(self, x):
        return 2 * x


async def add(a, b):
    return a + b


assert (cached(1), cached(1), cached.cache_info().hits) == (1, 1, 1)
assert pickle.loads(pickle.dumps(cached)) is cached

counted = wavelens.region("counted")(counting(int))
assert (counted(), counted.calls) == (0, 1)

original = Model()
model = wavelens.region("model")(original)
model()
model.rate = 5
assert (model.calls, original.rate, len(model), isinstance(model, Model)) == (1, 5, 3, True)
assert (model.double(4), model.double.cache_info().misses) == (8, 1)
assert pickle.loads(pickle.dumps(model)).rate == 5

add_one = wavelens.region("partial")(functools.partial(add, 1))
assert inspect.iscoroutinefunction(add_one)
assert asyncio.run(add_one(2)) == 3

for value in (None, "text", 10**400, 7):
    wavelens.counter("loss", value)

"""Uses the Python package. It must print the same with and without wavelens."""

import asyncio
import inspect
import threading
import time

import wavelens


@wavelens.region
def plain(value, *, by=1):
    """Its text."""
    return value + by


class Model:
    @wavelens.region("named")
    def fail(self):
        raise KeyError("passes through")

    @wavelens.region
    @classmethod
    def make(cls):
        return cls()


@wavelens.region()
def numbers():
    try:
        got = yield 1
        yield got
    except ValueError:
        yield "caught"
    return "returned"


@wavelens.region("task")
async def task(result):
    await asyncio.sleep(0.1)
    return result


@wavelens.region("stream")
async def stream():
    try:
        got = yield 1
        await asyncio.sleep(0.1)
        yield got
    finally:
        await asyncio.sleep(0)
        print("stream closed")


async def overlap(name, seconds):
    with wavelens.region(name):
        await asyncio.sleep(seconds)


async def tasks():
    print(await asyncio.gather(task(1), task(2)))
    items = stream()
    print(await anext(items), await items.asend("sent"))
    await items.aclose()
    print([item async for item in stream()])
    await asyncio.gather(overlap("short", 0.05), overlap("long", 0.4))
    return await anext(left_open)


@wavelens.paused()
def hidden():
    with wavelens.paused():
        wavelens.mark("hidden")
    wavelens.mark("hidden")


def in_thread():
    wavelens.thread_name("wörker")
    with wavelens.region():
        wavelens.counter("progress", 3)


print(plain(1, by=2), plain.__name__, plain.__doc__, inspect.signature(plain))
print(
    inspect.isgeneratorfunction(numbers),
    inspect.iscoroutinefunction(task),
    inspect.isasyncgenfunction(stream),
)
try:
    Model.make().fail()
except KeyError as error:
    print(error)
steps = numbers()
print(next(steps), time.sleep(0.1), steps.send("sent"), steps.throw(ValueError()))
try:
    next(steps)
except StopIteration as stop:
    print(stop.value)
left_open = stream()
print(asyncio.run(tasks()))
hidden()
thread = threading.Thread(target=in_thread)
thread.start()
thread.join()
wavelens.mark("done \udcff")

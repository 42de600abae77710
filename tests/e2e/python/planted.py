"""Spends a known CPU time under each of several call paths."""

import asyncio
import multiprocessing
import os
import threading
import time

import extension

WORK = 0.15


def spin():
    end = time.thread_time() + WORK
    while time.thread_time() < end:
        for _ in range(5000):
            pass


class Model:
    def __init__(self):
        spin()

    def step(self):
        def inner():
            spin()  # marked line

        inner()


def in_thread():
    spin()


async def in_task():
    await asyncio.sleep(0)
    spin()


async def in_loop():
    await in_task()


def in_generator():
    yield spin()


def größe_測定():
    spin()


def in_forked_child():
    spin()


def in_spawned_child():
    spin()


def called_back():
    extension.work(WORK)


def on_native_thread():
    spin()


def recurse(depth):
    return recurse(depth - 1) if depth else spin()


def run_all(workers):
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def main():
    if executable := os.environ.get("SPAWNED_PYTHON"):
        multiprocessing.set_executable(executable)
    run_all([multiprocessing.get_context("fork").Process(target=in_forked_child)])
    run_all([multiprocessing.get_context("spawn").Process(target=in_spawned_child)])
    Model().step()
    run_all([threading.Thread(target=in_thread) for _ in range(2)])
    asyncio.run(in_loop())
    list(in_generator())
    größe_測定()
    extension.call_back(called_back)
    extension.call_on_native_thread(on_native_thread)
    recurse(600)


if __name__ == "__main__":
    main()

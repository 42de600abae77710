"""Loads two libraries in mid-run, and calls them from threads that are older and younger than they."""

import ctypes
import os
import subprocess
import sys
import threading

libraries: list[ctypes.CDLL] = []
is_loaded = threading.Event()


def load() -> None:
    libraries.append(ctypes.CDLL(sys.argv[1]))
    is_loaded.set()


def call_when_loaded() -> None:
    is_loaded.wait()
    libraries[0].first_run(100)


def finish(*threads: threading.Thread) -> None:
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


finish(threading.Thread(target=call_when_loaded), threading.Thread(target=load))
libraries[0].first_run(10)
finish(threading.Thread(target=libraries[0].first_run, args=(1,)))
ctypes.CDLL(sys.argv[2]).second_run(20)
if (child := os.fork()) == 0:
    libraries[0].first_run(1000)
    os._exit(0)
os.waitpid(child, 0)
again = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).first_run(10000)"
subprocess.run([sys.executable, "-c", again, sys.argv[1]], env={}, check=True)
sys.exit(4)

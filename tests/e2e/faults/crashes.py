"""Reads a null pointer while another thread waits."""

import ctypes
import threading


def wait_for_ever(started):
    started.release()
    threading.Event().wait()


def read_null():
    ctypes.string_at(0)  # the read


if __name__ == "__main__":
    lock = threading.Semaphore(0)
    threading.Thread(target=wait_for_ever, args=(lock,), daemon=True).start()
    lock.acquire()
    read_null()

import ctypes
import sys
import threading


def t_leaf():
    pass


def t_recurse(depth):
    t_recurse(depth - 1) if depth else t_leaf()


def t_raise():
    raise ValueError


def t_catch():
    try:
        t_raise()
    except ValueError:
        t_leaf()


def t_generate():
    yield t_leaf()
    yield t_leaf()


class Worker:
    def t_thread(self):
        for _ in range(100):
            t_leaf()


def untraced():
    t_leaf()


def t_main():
    t_recurse(900)
    for _ in range(10):
        t_catch()
        untraced()
    list(t_generate())
    threads = [threading.Thread(target=Worker().t_thread) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    ctypes.CDLL(sys.argv[1]).work(5)


t_main()
print(sys.gettrace(), sys.getprofile())

import threading
import time


def compete():
    end = time.thread_time() + 0.4
    while time.thread_time() < end:
        for _ in range(5000):
            pass


def rest():
    time.sleep(0.3)


threads = [threading.Thread(target=target) for target in (compete, compete, rest)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()

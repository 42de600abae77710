"""Counts words on two threads that share the GIL."""

import collections
import json
import threading
import time


def make_text():
    return json.dumps([{"word": f"w{i % 997}", "place": i} for i in range(30_000)])


def count_words(text):
    return collections.Counter(entry["word"] for entry in json.loads(text))


def work():
    for _ in range(8):
        count_words(make_text())
        time.sleep(0.02)


helper = threading.Thread(target=work)
helper.start()
work()
helper.join()

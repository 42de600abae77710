"""Looks words up in a list. With the argument "fixed", it uses a set."""

import sys


def make_words(count):
    return [f"word{pow(i, 65537, 2**127 - 1) % 20000}" for i in range(count)]


def count_known(words, vocabulary):
    known = 0
    for word in words:
        known += word in vocabulary  # planted
    return known


words = make_words(14000)
vocabulary = words[:5000]
print(count_known(words, set(vocabulary) if "fixed" in sys.argv else vocabulary))

"""Loads each library privately, as Python does an extension, and opens a region in it from Python."""

import ctypes
import sys


def call_into(library):
    library.first_caller()


for path in sys.argv[1:]:
    call_into(ctypes.CDLL(path))

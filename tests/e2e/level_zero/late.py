"""Reaches Level Zero through dlopen and dlsym alone."""

import ctypes
from ctypes import byref, c_size_t, c_uint32, c_void_p

ze = ctypes.CDLL("libze_loader.so.1")
BLANK = ctypes.create_string_buffer(64)  # serves as any descriptor


def make(function, *arguments):
    made = c_void_p()
    assert function(*arguments, byref(made)) == 0
    return made


def fill(commands, memory):
    assert (
        ze.zeCommandListAppendMemoryFill(commands, memory, b"a", c_size_t(1), c_size_t(64), None, 0, None)
        == 0
    )


def main():
    assert ze.zeInit(0) == 0
    driver = make(ze.zeDriverGet, byref(c_uint32(1)))
    device = make(ze.zeDeviceGet, driver, byref(c_uint32(1)))
    context = make(ze.zeContextCreate, driver, BLANK)
    commands = make(ze.zeCommandListCreateImmediate, context, device, BLANK)
    memory = make(ze.zeMemAllocDevice, context, BLANK, c_size_t(64), c_size_t(8), device)
    for _ in range(3):
        fill(commands, memory)
    assert ze.zeCommandListDestroy(commands) == 0


main()

"""Reaches OpenCL through dlopen and dlsym alone, and lets go of the library when it is done."""

import _ctypes
import ctypes
import os
from ctypes import byref, c_size_t, c_uint64, c_void_p

cl = ctypes.CDLL("libOpenCL.so.1")
ALL_DEVICES, PLATFORM_NAME = 0xFFFFFFFF, 0x0902


def make(function, *arguments):
    function.restype = c_void_p
    return c_void_p(function(*arguments, None))


def name_of(platform):
    name = ctypes.create_string_buffer(256)
    cl.clGetPlatformInfo(c_void_p(platform), PLATFORM_NAME, c_size_t(256), name, None)
    return name.value.decode()


def fill(queue, buffer):
    sizes = c_size_t(4), c_size_t(0), c_size_t(4096)
    assert cl.clEnqueueFillBuffer(queue, buffer, b"abcd", *sizes, 0, None, None) == 0


def main():
    platforms, device = (c_void_p * 16)(), c_void_p()
    cl.clGetPlatformIDs(16, platforms, None)
    wanted = os.environ.get("TEST_OPENCL_PLATFORM", "Portable")
    platform = next(each for each in platforms if each and wanted in name_of(each))
    cl.clGetDeviceIDs(c_void_p(platform), c_uint64(ALL_DEVICES), 1, byref(device), None)
    context = make(cl.clCreateContext, None, 1, byref(device), None, None)
    queue = make(cl.clCreateCommandQueue, context, device, c_uint64(0))
    buffer = make(cl.clCreateBuffer, context, c_uint64(0), c_size_t(4096), None)
    for _ in range(3):
        fill(queue, buffer)
    assert cl.clFinish(queue) == 0
    _ctypes.dlclose(cl._handle)


main()

#pragma once

// Tests choose the functions whose names begin with t_. These stay whole, and keep their side effects.
#ifdef __clang__
#define TRACED __attribute__((noinline))
#else
#define TRACED __attribute__((noinline, noclone))
#endif

static volatile long sink;

// After a call, it keeps that from becoming a jump.
#define AFTERWARDS() (sink = sink + 1)

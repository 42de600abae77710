add_library(wavelens_unwind STATIC cfi.cpp expression.cpp frame_pointer.cpp guess.cpp table.cpp unwinder.cpp
                                   ${CMAKE_SYSTEM_PROCESSOR}/calls.cpp)
wavelens_guest_code(wavelens_unwind)

add_library(wavelens_python STATIC code.cpp exports.cpp frames.cpp interpreter.cpp layout.cpp)
wavelens_guest_code(wavelens_python)
target_link_libraries(wavelens_python PUBLIC wavelens_unwind)

wavelens_library(record PUBLIC wavelens_format PRIVATE wavelens_binary ${CMAKE_DL_LIBS})

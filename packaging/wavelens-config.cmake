# find_package(wavelens) gives wavelens::api, which is only headers, and the command as wavelens::wavelens.

get_filename_component(_wavelens_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(wavelens_FORTRAN_SOURCE "${_wavelens_root}/include/wavelens/wavelens.f90")
if(NOT TARGET wavelens::api)
  add_library(wavelens::api INTERFACE IMPORTED)
  set_target_properties(wavelens::api PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_wavelens_root}/include")
  add_executable(wavelens::wavelens IMPORTED)
  set_target_properties(wavelens::wavelens PROPERTIES IMPORTED_LOCATION "${_wavelens_root}/bin/wavelens")
endif()
unset(_wavelens_root)

wavelens_probe_with_header("Level Zero" level_zero/layers/zel_tracing_register_cb.h libze-dev)
if(TARGET wavelens_level_zero)  # the headers include each other from here
  target_include_directories(wavelens_level_zero SYSTEM PRIVATE "${WAVELENS_LEVEL_ZERO_INCLUDE}/level_zero")
endif()

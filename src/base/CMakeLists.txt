wavelens_library(base PUBLIC fmt::fmt tsl::robin_map)
target_compile_definitions(wavelens_base PUBLIC WAVELENS_VERSION="${PROJECT_VERSION}")

wavelens_library(format PUBLIC wavelens_base PRIVATE PkgConfig::zstd PkgConfig::xxhash)

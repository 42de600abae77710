wavelens_library(binary PUBLIC wavelens_base PRIVATE PkgConfig::elfutils PkgConfig::xxhash)

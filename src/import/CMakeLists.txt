wavelens_library(import PUBLIC wavelens_binary PRIVATE PkgConfig::compression SQLite::SQLite3 Threads::Threads
  ${CMAKE_DL_LIBS})

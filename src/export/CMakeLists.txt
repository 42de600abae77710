wavelens_library(export PUBLIC wavelens_analysis
  PRIVATE wavelens_binary PkgConfig::compression SQLite::SQLite3 ${CMAKE_DL_LIBS})
file(GLOB otf2_sources CONFIGURE_DEPENDS otf2/*.cpp)
wavelens_use_header(OTF2 ${otf2_sources})

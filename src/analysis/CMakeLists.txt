wavelens_library(analysis PUBLIC wavelens_model PRIVATE SQLite::SQLite3)
wavelens_precompile(wavelens_analysis)

wavelens_library(record PUBLIC wavelens_format)

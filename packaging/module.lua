whatis("wavelens shows where a program's time goes, on the CPU and the GPU")

-- It loads no other module and adds no library path, so the program runs as it does without it.
local root = myFileName():match("(.*)/share/wavelens/modulefiles/")
setenv("WAVELENS_ROOT", root)
prepend_path("PATH", root .. "/bin")
prepend_path("MANPATH", root .. "/share/man")
prepend_path("CMAKE_PREFIX_PATH", root)
prepend_path("PKG_CONFIG_PATH", root .. "/share/pkgconfig")
prepend_path("PYTHONPATH", root .. "/share/wavelens/python")

#%Module1.0
module-whatis "wavelens shows where a program's time goes, on the CPU and the GPU"

# It loads no other module and adds no library path, so the program runs as it does without it.
set root [file normalize [file dirname $ModulesCurrentModulefile]/../../../..]
setenv WAVELENS_ROOT $root
prepend-path PATH $root/bin
prepend-path MANPATH $root/share/man
append-path MANPATH ""
prepend-path CMAKE_PREFIX_PATH $root
prepend-path PKG_CONFIG_PATH $root/share/pkgconfig
prepend-path PYTHONPATH $root/share/wavelens/python

# Installs the manual pages and the shells' completions, which the list `command` prints.

function(install_output path)
  execute_process(COMMAND ${command} ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  file(WRITE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/${path}" "${text}")
  set(text "${text}" PARENT_SCOPE)
endfunction()

install_output(bash-completion/completions/wavelens --completion bash)
install_output(zsh/site-functions/_wavelens --completion zsh)
install_output(fish/vendor_completions.d/wavelens.fish --completion fish)
install_output(man/man1/wavelens.1 --man)
string(REGEX MATCHALL "\\.BR wavelens-[a-z]+" pages "${text}")
foreach(page ${pages})
  string(REPLACE ".BR wavelens-" "" name ${page})
  install_output(man/man1/wavelens-${name}.1 --man ${name})
endforeach()

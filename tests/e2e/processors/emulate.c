// Becomes an emulator, whose program is to have the preloaded libraries of the folder in the first argument.
// The system call is raw, or the runtime would put this processor's own back.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char** arguments) {
  static char setting[8192] = "LD_PRELOAD=";
  char* own = getenv("LD_PRELOAD");
  if (count < 4 || own == NULL) return 2;
  for (char* path = strtok(own, ": "); path != NULL; path = strtok(NULL, ": ")) {
    const size_t used = strlen(setting);
    snprintf(setting + used, sizeof setting - used, "%s%s:", arguments[1], strrchr(path, '/'));
  }
  unsetenv("LD_PRELOAD");
  setenv("QEMU_SET_ENV", setting, 1);
  return (int)syscall(SYS_execve, arguments[2], arguments + 2, environ);
}

// Starts a program as `apptainer exec --cleanenv` does: by a raw system call, with no environment.
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char** words) {
  char* nothing[] = {NULL};
  return count < 2 || syscall(SYS_execve, words[1], words + 1, nothing) != 0;
}

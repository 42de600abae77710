// Moves known numbers of bytes, in the current directory.
#include "planted.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <setjmp.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>

static char data[4096];
// Sizes that the compiler cannot see, so that a fortified build calls the checking functions.
static volatile size_t zero;

static int create(const char* name) {
  const int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0640);
  CHECK(fd >= 0);
  return fd;
}

FRAME void put(int fd, size_t size) {
  CHECK(write(fd, data, size) == (ssize_t)size);
}

// Each call moves another power of two, so a total tells which was missed.
FRAME void plain_writes(int fd) {
  CHECK(write(fd, data, 1) == 1 && pwrite(fd, data, 2, 1) == 2);
  CHECK(writev(fd, (struct iovec[]){{data, 1}, {data, 3}}, 2) == 4);
  CHECK(pwritev(fd, &(struct iovec){data, 8}, 1, 0) == 8 &&
        pwritev2(fd, &(struct iovec){data, 16}, 1, 100, 0) == 16);
  CHECK(fsync(fd) == 0 && fdatasync(fd) == 0);
}

FRAME void plain_reads(int fd) {
  CHECK(read(fd, data, zero + 1) == 1 && pread(fd, data, zero + 2, 0) == 2);
  CHECK(readv(fd, &(struct iovec){data, 4}, 1) == 4 && preadv(fd, &(struct iovec){data, 8}, 1, 0) == 8);
  CHECK(preadv2(fd, &(struct iovec){data, 999}, 1, 100, 0) == 16);
}

FRAME void copies(int from) {
  const int to = create("copy");
  CHECK(sendfile(to, from, &(off_t){0}, 10) == 10 &&
        copy_file_range(from, &(off_t){0}, to, NULL, 20, 0) == 20);
}

FRAME void sends(int fd) {
  CHECK(send(fd, data, 1, 0) == 1 && sendto(fd, data, 2, 0, NULL, 0) == 2);
  struct mmsghdr message = {.msg_hdr = {.msg_iov = &(struct iovec){data, 4}, .msg_iovlen = 1}};
  CHECK(sendmsg(fd, &message.msg_hdr, 0) == 4);
  message.msg_hdr.msg_iov->iov_len = 8;
  CHECK(sendmmsg(fd, &message, 1, 0) == 1);
}

FRAME void receives(int fd) {
  CHECK(recv(fd, data, 5, MSG_PEEK) > 0 && recv(fd, data, zero + 1, 0) == 1);
  CHECK(recvfrom(fd, data, zero + 2, MSG_WAITALL, NULL, NULL) == 2);
  struct mmsghdr message = {.msg_hdr = {.msg_iov = &(struct iovec){data, 4}, .msg_iovlen = 1}};
  CHECK(recvmsg(fd, &message.msg_hdr, MSG_WAITALL) == 4);
  message.msg_hdr.msg_iov->iov_len = 8;
  CHECK(recvmmsg(fd, &message, 1, MSG_WAITALL, NULL) == 1);
}

FRAME void failures(void) {
  CHECK(open("absent", O_RDONLY + (int)zero) == -1 && errno == ENOENT);
  CHECK(open((const char*)zero + 1, O_RDONLY) == -1 && errno == EFAULT);
  CHECK(write(999, data, 1) == -1 && errno == EBADF);
  errno = EDOM;
  CHECK(close(create("kept errno")) == 0 && errno == EDOM);
}

FRAME void system_calls(void) {
  const int fd = create("plain");
  plain_writes(fd);
  plain_reads(fd);
  copies(fd);
  failures();

  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(bind(listener, (struct sockaddr*)&address, sizeof address) == 0 && listen(listener, 1) == 0);
  CHECK(getsockname(listener, (struct sockaddr*)&address, &(socklen_t){sizeof address}) == 0);
  CHECK(connect(client, (struct sockaddr*)&address, sizeof address) == 0);
  sends(client);
  receives(accept(listener, NULL, NULL));
  printf("port %d\n", ntohs(address.sin_port));
}

FRAME void stream_writes(FILE* file) {
  CHECK(fwrite("0123456789", 5, 2, file) == 2 && fputs("a line\n", file) >= 0 && fputc('x', file) == 'x');
  CHECK(fprintf(file, "%s\n%d rest", "another", 12345) == 18 && fflush(file) == 0);
  CHECK(dprintf(fileno(file), "%d", 777) == 3);
}

FRAME void stream_reads(FILE* file) {
  char* line = NULL;
  int number = 0;
  CHECK(fread(data, zero + 2, 5, file) == 5 && fgets(data, (int)zero + 99, file) != NULL);
  CHECK(ungetc(getc(file), file) == 'x' && getline(&line, &(size_t){0}, file) == 9);
  CHECK(fscanf(file, "%d", &number) == 1 && number == 12345 && fread(data, 1, 999, file) == 8);
}

FRAME void in_memory(void) {
  FILE* file = fmemopen(data, 99, "w");
  CHECK(fputs("no file", file) >= 0 && fclose(file) == 0);
}

FRAME void streams(void) {
  FILE* file = fopen("stream", "w+");
  stream_writes(file);
  rewind(file);
  stream_reads(file);
  CHECK(fclose(file) == 0);
  in_memory();
  printf("%s %d\n", "printed", 1);
  puts("put 2");
}

FRAME void inline_characters(void) {
  FILE* file = fopen("inline", "w");
  for (int i = 0; i < 10000; ++i) i % 1000 == 999 ? fputs("ab", file) : putc_unlocked('.', file);
  CHECK(fclose(file) == 0 && (file = fopen("inline", "r")) != NULL);
  for (int c = 0; (c = getc_unlocked(file)) != EOF;) putchar_unlocked(c);
}

static FILE* filled(const char* name, int numbers) {
  FILE* file = fopen(name, "w+");
  for (int i = 0; i < numbers; ++i) fprintf(file, "%4d\n", i % 10000);
  rewind(file);
  return file;
}

FRAME void odd_streams(void) {
  FILE* file = filled("part", 200);
  CHECK(fread(data, 600, 2, file) == 1 && fclose(file) == 0);

  file = filled("seek", 2000);
  for (int i = 0; i < 100; ++i) {
    CHECK(fseek(file, i % 2 ? 3000 : 0, SEEK_SET) == 0);
    for (int j = 0; j < 10; ++j) CHECK(getc_unlocked(file) != EOF);
  }
  CHECK(fclose(file) == 0);

  file = fopen("short", "w");
  fputs("hi", file);
  for (int i = 0; i < 3000; ++i) putc_unlocked('a', file);
  CHECK(fflush(NULL) == 0 && fclose(file) == 0);

  file = fopen("unclosed", "w");
  for (int i = 0; i < 3000; ++i) putc_unlocked('a', file);

  const int parents = create("parents"), childs = create("childs");
  put(parents, 1);
  const pid_t child = vfork();
  if (child == 0) _exit(dup2(childs, parents) != parents || write(parents, data, 7) != 7);
  await_success(child);
  put(parents, 2);
  CHECK(close(998) == -1 && close(999) == -1 && errno == EBADF);
}

FRAME void take_byte(FILE* file) {
  CHECK(getc(file) != EOF);
}

FRAME void take_line(FILE* file) {
  CHECK(fgets(data, 99, file) != NULL);
}

FRAME void scan_all(FILE* file) {
  for (int number = 0; fscanf(file, "%d", &number) == 1;) {
  }
}

FRAME void* put_lines(void* file) {
  for (int i = 0; i < 50000; ++i) fputs("line\n", file);
  return NULL;
}

FRAME void busy_streams(void) {
  FILE* file = filled("numbers", 100000);
  for (int i = 0; i < 100000; ++i) {
    take_byte(file);
    take_line(file);
  }
  CHECK(fseek(file, 0, SEEK_END) == 0 && fprintf(file, "%8200d\n1\n", 1) == 8203);
  rewind(file);
  scan_all(file);

  FILE* shared = fopen("shared", "w");
  const pthread_t thread = start(put_lines, shared);
  put_lines(shared);
  join(thread);
  CHECK(fclose(shared) == 0);

  const pid_t child = fork();
  if (child == 0) exit(0);
  await_success(child);
}

FRAME void* put_256(void* fd) {
  put(*(int*)fd, 256);
  return NULL;
}

// One number stands for one file after another.
FRAME void names(void) {
  int fd = create("first");
  put(fd, 1);
  CHECK(close(fd) == 0 && create("second") == fd);
  put(fd, 2);
  CHECK(dup2(create("third"), fd) == fd);
  put(fd, 4);
  const int fourth = create("fourth");
  CHECK(syscall(SYS_close, fd) == 0 && fcntl(fourth, F_DUPFD, fd) == fd);
  put(fd, 8);
  CHECK(fclose(fdopen(fd, "w")) == 0 &&
        syscall(SYS_openat, AT_FDCWD, "a;b \"c\"", O_WRONLY | O_CREAT, 0600) == fd);
  put(fd, 16);
  CHECK(dup2(create("inherited"), fd) == fd);
  put(fd, 32);

  pid_t child = vfork();
  if (child == 0) _exit(dup2(fourth, fd) != fd || close(fd) != 0);
  await_success(child);
  if ((child = fork()) == 0) {
    put(fd, 64);
    CHECK(dup2(fd, 1) == 1);
    execle("/proc/self/exe", "files", "after_exec", NULL, (char*[]){NULL});
  }
  await_success(child);
  if ((child = (pid_t)syscall(SYS_fork)) == 0) {
    for (int i = 0; i < 100; ++i) put(fd, 0);
    sleep_ms(50);  // so that the recorder would read what it wrote
    _exit(0);
  }
  await_success(child);
  join(start(put_256, &fd));
}

FRAME void after_exec(void) {
  put(1, 128);
}

FRAME void tiny_writes(void) {
  const int first = open("/dev/null", O_WRONLY);
  const int second = open("/dev/zero", O_RDONLY);
  for (int i = 0; i < 200000; ++i) CHECK(write(first, data, 3) == 3 && read(second, data, 1) == 1);
}

FRAME void* write_late(void* fd) {
  sleep_ms(200);
  put(*(int*)fd, 1);
  return NULL;
}

FRAME void* read_for_ever(void* fd) {
  CHECK(read(*(int*)fd, data, 1) == 2);
  return NULL;
}

FRAME void slow_read(void) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  pthread_t thread = start(write_late, &ends[1]);
  const int64_t before = now_ns();
  CHECK(read(ends[0], data, 1) == 1);
  printf("waited %ld\n", now_ns() - before);
  join(thread);

  void* result = NULL;
  thread = start(read_for_ever, &ends[0]);
  CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
}

static sigjmp_buf escape;
static int sink;
static volatile long handled;

FRAME void on_alarm(int signal) {
  put(sink, 1);
  if (++handled % 8 == 0) siglongjmp(escape, signal);
}

FRAME void in_handlers(void) {
  sink = open("/dev/null", O_WRONLY);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
  if (sigsetjmp(escape, 1) == 0) setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  while (handled < 1000) put(sink, 0);
  signal(SIGALRM, SIG_IGN);
  printf("handled %ld\n", handled);
}

int main(int argc, char** argv) {
  CASE(system_calls);
  CASE(streams);
  CASE(inline_characters);
  CASE(odd_streams);
  CASE(busy_streams);
  CASE(names);
  CASE(after_exec);
  CASE(tiny_writes);
  CASE(slow_read);
  CASE(in_handlers);
}

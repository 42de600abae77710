/* wavelens's API for C89 and later, and for C++. There is nothing to link: outside `wavelens record` every
 * call does nothing. Define WAVELENS_DISABLE to compile the calls away.
 *
 * All calls are safe on any thread and keep errno. A name is copied at once, so it may be built at run time.
 * It is cut after 1024 bytes, and a null one is empty. */
#ifndef WAVELENS_WAVELENS_H
#define WAVELENS_WAVELENS_H

#include <errno.h>
#include <stddef.h>
#include <string.h>

#define WAVELENS_API_VERSION 2

#ifdef __cplusplus
extern "C" {
#endif

/* For bindings to other languages. Under wavelens, confstr(WAVELENS_API_1_KEY, buffer, size) stores a pointer
 * to this table and a zero byte, and returns their size. Elsewhere it returns 0. The table never changes: a
 * later version will have another key. A name is `size` bytes, with no need of a final zero. */
#define WAVELENS_API_1_KEY 0x574C0001

struct wavelens_api_1 {
  void (*region_begin)(const char* name, size_t size);
  void (*region_end)(void);
  void (*mark)(const char* name, size_t size);
  void (*counter)(const char* name, size_t size, double value);
  void (*thread_name)(const char* name, size_t size);
  void (*pause)(void);
  void (*resume)(void);
};

/* The progress points, found in the same way. This table is there only under `wavelens causal`. */
#define WAVELENS_API_2_KEY 0x574C0002

struct wavelens_api_2 {
  void (*progress)(const char* name, size_t size);
  void (*latency_begin)(const char* name, size_t size);
  void (*latency_end)(const char* name, size_t size);
};

#ifndef WAVELENS_ONLY_THE_TABLE

/* Names that end in an underscore are private. */
#if defined(__cplusplus)
#define WAVELENS_LINKAGE_ inline
#elif defined(__GNUC__)
#define WAVELENS_LINKAGE_ static __inline__ __attribute__((unused))
#else
#define WAVELENS_LINKAGE_ static
#endif

#if defined(__linux__) && defined(__GNUC__) && !defined(WAVELENS_DISABLE)

/* Each executable or library has one for each table: 0 until it has asked, 1 if there is no such table, or
 * the table's address. */
extern size_t wavelens_answer_1_;
__attribute__((weak, visibility("hidden"))) size_t wavelens_answer_1_;
extern size_t wavelens_answer_2_;
__attribute__((weak, visibility("hidden"))) size_t wavelens_answer_2_;

size_t wavelens_confstr_(int, char*, size_t) __asm__("confstr");

WAVELENS_LINKAGE_ __attribute__((cold)) size_t wavelens_ask_for_(int key, size_t* kept) {
  const int saved_errno = errno;
  char buffer[sizeof(size_t) + 1];
  size_t answer = 1;
  if (wavelens_confstr_(key, buffer, sizeof buffer) == sizeof buffer) memcpy(&answer, buffer, sizeof answer);
  __atomic_store_n(kept, answer, __ATOMIC_RELAXED);
  errno = saved_errno;
  return answer;
}

/* Returns whether there is a table. */
WAVELENS_LINKAGE_ int wavelens_look_up_(int key, size_t* kept, void* table) {
  size_t answer = __atomic_load_n(kept, __ATOMIC_RELAXED);
  if (__builtin_expect(answer == 1, 1)) return 0;
  if (answer == 0) answer = wavelens_ask_for_(key, kept);
  memcpy(table, &answer, sizeof answer);
  return answer != 1;
}

WAVELENS_LINKAGE_ int wavelens_find_(const struct wavelens_api_1** table) {
  return wavelens_look_up_(WAVELENS_API_1_KEY, &wavelens_answer_1_, table);
}

WAVELENS_LINKAGE_ int wavelens_find_2_(const struct wavelens_api_2** table) {
  return wavelens_look_up_(WAVELENS_API_2_KEY, &wavelens_answer_2_, table);
}

#else

WAVELENS_LINKAGE_ int wavelens_find_(const struct wavelens_api_1** table) {
  memset(table, 0, sizeof(void*));
  return 0;
}

WAVELENS_LINKAGE_ int wavelens_find_2_(const struct wavelens_api_2** table) {
  memset(table, 0, sizeof(void*));
  return 0;
}

#endif

WAVELENS_LINKAGE_ size_t wavelens_length_(const char* name) {
  return name ? strlen(name) : 0;
}

/* Whether the program is running under wavelens, paused or not. It can save building a name. */
WAVELENS_LINKAGE_ int wavelens_is_active(void) {
  const struct wavelens_api_1* table;
  return wavelens_find_(&table);
}

/* Regions nest within a thread. An end closes the thread's innermost one. */
WAVELENS_LINKAGE_ void wavelens_region_begin(const char* name) {
  const struct wavelens_api_1* table;
  if (wavelens_find_(&table)) table->region_begin(name, wavelens_length_(name));
}

WAVELENS_LINKAGE_ void wavelens_region_end(void) {
  const struct wavelens_api_1* table;
  if (wavelens_find_(&table)) table->region_end();
}

/* A moment on this thread, with its call path. */
WAVELENS_LINKAGE_ void wavelens_mark(const char* name) {
  const struct wavelens_api_1* table;
  if (wavelens_find_(&table)) table->mark(name, wavelens_length_(name));
}

/* The value that one of the process's counters has from now on. */
WAVELENS_LINKAGE_ void wavelens_counter(const char* name, double value) {
  const struct wavelens_api_1* table;
  if (wavelens_find_(&table)) table->counter(name, wavelens_length_(name), value);
}

/* Names this thread in the recording. Its name in the system stays as it is. */
WAVELENS_LINKAGE_ void wavelens_thread_name(const char* name) {
  const struct wavelens_api_1* table;
  if (wavelens_find_(&table)) table->thread_name(name, wavelens_length_(name));
}

/* Stop and start the recording of this whole process. They do not nest. */
WAVELENS_LINKAGE_ void wavelens_pause(void) {
  const struct wavelens_api_1* table;
  if (wavelens_find_(&table)) table->pause();
}

WAVELENS_LINKAGE_ void wavelens_resume(void) {
  const struct wavelens_api_1* table;
  if (wavelens_find_(&table)) table->resume();
}

/* For `wavelens causal`: one more unit of work is done. It predicts how the rate of these would change. */
WAVELENS_LINKAGE_ void wavelens_progress(const char* name) {
  const struct wavelens_api_2* table;
  if (wavelens_find_2_(&table)) table->progress(name, wavelens_length_(name));
}

/* Likewise for the mean time from a beginning to an end. They may overlap, and be on different threads. */
WAVELENS_LINKAGE_ void wavelens_latency_begin(const char* name) {
  const struct wavelens_api_2* table;
  if (wavelens_find_2_(&table)) table->latency_begin(name, wavelens_length_(name));
}

WAVELENS_LINKAGE_ void wavelens_latency_end(const char* name) {
  const struct wavelens_api_2* table;
  if (wavelens_find_2_(&table)) table->latency_end(name, wavelens_length_(name));
}

#endif /* WAVELENS_ONLY_THE_TABLE */

#ifdef __cplusplus
}
#endif

#endif

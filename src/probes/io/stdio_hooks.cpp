// stdio's functions: see stream_call.hpp.

#include <cstdarg>
#include <cstring>

#include "probes/io/stream_call.hpp"

using namespace wavelens::io;

namespace {

ssize_t one_unless_eof(int result) {
  return result == EOF ? 0 : 1;
}

ssize_t length_of(const char* text) {
  return text == nullptr ? 0 : static_cast<ssize_t>(std::strlen(text));
}

// Closing ends the stream's life, so all that is needed of it is taken first.
template <class Close>
int close_stream(wavelens::runtime::CallSite site, FILE* stream, Close next) {
  const int fd = descriptor_of(stream);
  note_if_wide(stream);
  count_inline_bytes(site, stream);
  end_inline_use(stream);
  const Call call = Call::closing(site, fd);
  const int result = next(stream);
  forget(fd);
  call.finish(IoEvent::kOther);
  return result;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists
#define READS(Result, name, parameters, arguments, stream, bytes) \
  WAVELENS_STAND_IN(Result, name, parameters) {                   \
    const StreamRead call(WAVELENS_CALL_SITE, stream);            \
    Result result = WAVELENS_NEXT(name) arguments;                \
    call.finish(bytes);                                           \
    return result;                                                \
  }
#define MEASURED(Result, name, parameters, arguments, target, kind, bytes) \
  WAVELENS_STAND_IN(Result, name, parameters) {                            \
    const StreamWrite call(WAVELENS_CALL_SITE, target);                    \
    const Result result = WAVELENS_NEXT(name) arguments;                   \
    call.finish(IoEvent::kind, bytes);                                     \
    return result;                                                         \
  }
#define WRITES(Result, name, parameters, arguments, stream, bytes) \
  MEASURED(Result, name, parameters, arguments, stream, kWrite, bytes)
#define OPENS(name, parameters, arguments, path)         \
  WAVELENS_STAND_IN(FILE*, name, parameters) {           \
    const Call call = Call::opening(WAVELENS_CALL_SITE); \
    FILE* result = WAVELENS_NEXT(name) arguments;        \
    call.finish_opening(descriptor_of(result), path);    \
    return result;                                       \
  }

// Each of these defines two functions: one takes a list of values, and the other gathers it.
#define LIST(...) __VA_ARGS__
#define PRINTS(name, list_name, parameters, arguments, target)                                          \
  MEASURED(int, list_name, (LIST parameters, va_list values), (LIST arguments, values), target, kWrite, \
           result)                                                                                      \
  WAVELENS_STAND_IN(int, name, (LIST parameters, ...)) {                                                \
    va_list values;                                                                                     \
    va_start(values, format);                                                                           \
    const StreamWrite call(WAVELENS_CALL_SITE, target);                                                 \
    const int result = WAVELENS_NEXT(list_name)(LIST arguments, values);                                \
    call.finish(IoEvent::kWrite, result);                                                               \
    va_end(values);                                                                                     \
    return result;                                                                                      \
  }
#define SCANS(name, list_name, parameters, arguments, stream)            \
  WAVELENS_STAND_IN(int, list_name, (LIST parameters, va_list values)) { \
    const StreamScan call(WAVELENS_CALL_SITE, stream);                   \
    const int result = WAVELENS_NEXT(list_name)(LIST arguments, values); \
    call.finish();                                                       \
    return result;                                                       \
  }                                                                      \
  WAVELENS_STAND_IN(int, name, (LIST parameters, ...)) {                 \
    va_list values;                                                      \
    va_start(values, format);                                            \
    const StreamScan call(WAVELENS_CALL_SITE, stream);                   \
    const int result = WAVELENS_NEXT(list_name)(LIST arguments, values); \
    call.finish();                                                       \
    va_end(values);                                                      \
    return result;                                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
READS(size_t, fread, (void* data, size_t size, size_t count, FILE* s), (data, size, count, s), s, result * size)
READS(size_t, fread_unlocked, (void* data, size_t size, size_t count, FILE* s), (data, size, count, s), s, result * size)
READS(size_t, __fread_chk, (void* data, size_t room, size_t size, size_t count, FILE* s),
      (data, room, size, count, s), s, result * size)
READS(size_t, __fread_unlocked_chk, (void* data, size_t room, size_t size, size_t count, FILE* s),
      (data, room, size, count, s), s, result * size)
READS(char*, fgets, (char* line, int size, FILE* s), (line, size, s), s, length_of(result))
READS(char*, fgets_unlocked, (char* line, int size, FILE* s), (line, size, s), s, length_of(result))
READS(char*, __fgets_chk, (char* line, size_t room, int size, FILE* s), (line, room, size, s), s, length_of(result))
READS(char*, __fgets_unlocked_chk, (char* line, size_t room, int size, FILE* s), (line, room, size, s), s, length_of(result))
READS(ssize_t, getline, (char** line, size_t* size, FILE* s), (line, size, s), s, result)
READS(ssize_t, getdelim, (char** line, size_t* size, int end, FILE* s), (line, size, end, s), s, result)
READS(ssize_t, __getdelim, (char** line, size_t* size, int end, FILE* s), (line, size, end, s), s, result)
READS(int, fgetc, (FILE* s), (s), s, one_unless_eof(result))
READS(int, fgetc_unlocked, (FILE* s), (s), s, one_unless_eof(result))
READS(int, getc, (FILE* s), (s), s, one_unless_eof(result))
READS(int, getc_unlocked, (FILE* s), (s), s, one_unless_eof(result))
READS(int, _IO_getc, (FILE* s), (s), s, one_unless_eof(result))
READS(int, getchar, (), (), stdin, one_unless_eof(result))
READS(int, getchar_unlocked, (), (), stdin, one_unless_eof(result))
READS(int, __uflow, (FILE* s), (s), s, (note_inline_use(s), one_unless_eof(result)))

WRITES(size_t, fwrite, (const void* data, size_t size, size_t count, FILE* s), (data, size, count, s), s, result * size)
WRITES(size_t, fwrite_unlocked, (const void* data, size_t size, size_t count, FILE* s),
       (data, size, count, s), s, result * size)
WRITES(int, fputs, (const char* text, FILE* s), (text, s), s, result == EOF ? 0 : length_of(text))
WRITES(int, fputs_unlocked, (const char* text, FILE* s), (text, s), s, result == EOF ? 0 : length_of(text))
WRITES(int, puts, (const char* text), (text), stdout, result == EOF ? 0 : length_of(text) + 1)
WRITES(int, fputc, (int c, FILE* s), (c, s), s, one_unless_eof(result))
WRITES(int, fputc_unlocked, (int c, FILE* s), (c, s), s, one_unless_eof(result))
WRITES(int, putc, (int c, FILE* s), (c, s), s, one_unless_eof(result))
WRITES(int, putc_unlocked, (int c, FILE* s), (c, s), s, one_unless_eof(result))
WRITES(int, _IO_putc, (int c, FILE* s), (c, s), s, one_unless_eof(result))
WRITES(int, putchar, (int c), (c), stdout, one_unless_eof(result))
WRITES(int, putchar_unlocked, (int c), (c), stdout, one_unless_eof(result))
WRITES(int, __overflow, (FILE* s, int c), (s, c), s, (note_inline_use(s), c == EOF ? 0 : one_unless_eof(result)))
MEASURED(int, fflush, (FILE* s), (s), s, kOther, 0)
MEASURED(int, fflush_unlocked, (FILE* s), (s), s, kOther, 0)

PRINTS(printf, vprintf, (const char* format), (format), stdout)
PRINTS(__printf_chk, __vprintf_chk, (int level, const char* format), (level, format), stdout)
PRINTS(fprintf, vfprintf, (FILE* s, const char* format), (s, format), s)
PRINTS(__fprintf_chk, __vfprintf_chk, (FILE* s, int level, const char* format), (s, level, format), s)
PRINTS(dprintf, vdprintf, (int fd, const char* format), (fd, format), fd)
PRINTS(__dprintf_chk, __vdprintf_chk, (int fd, int level, const char* format), (fd, level, format), fd)

SCANS(scanf, vscanf, (const char* format), (format), stdin)
SCANS(__isoc99_scanf, __isoc99_vscanf, (const char* format), (format), stdin)
SCANS(__isoc23_scanf, __isoc23_vscanf, (const char* format), (format), stdin)
SCANS(fscanf, vfscanf, (FILE* s, const char* format), (s, format), s)
SCANS(__isoc99_fscanf, __isoc99_vfscanf, (FILE* s, const char* format), (s, format), s)
SCANS(__isoc23_fscanf, __isoc23_vfscanf, (FILE* s, const char* format), (s, format), s)

OPENS(fopen, (const char* path, const char* mode), (path, mode), path)
OPENS(fopen64, (const char* path, const char* mode), (path, mode), path)
OPENS(freopen, (const char* path, const char* mode, FILE* s), (path, mode, s), path)
OPENS(freopen64, (const char* path, const char* mode, FILE* s), (path, mode, s), path)
OPENS(tmpfile, (), (), nullptr)
OPENS(tmpfile64, (), (), nullptr)
// clang-format on

WAVELENS_STAND_IN(int, fclose, (FILE * stream)) {
  return close_stream(WAVELENS_CALL_SITE, stream, WAVELENS_NEXT(fclose));
}

WAVELENS_STAND_IN(int, pclose, (FILE * stream)) {
  return close_stream(WAVELENS_CALL_SITE, stream, WAVELENS_NEXT(pclose));
}

WAVELENS_STAND_IN(int, ungetc, (int c, FILE* stream)) {
  count_inline_bytes(WAVELENS_CALL_SITE, stream);
  const char* before = stream->_IO_read_ptr;
  const int result = WAVELENS_NEXT(ungetc)(c, stream);
  if (result != EOF) note_pushed_back(stream, before);
  note_pointers(stream);
  return result;
}

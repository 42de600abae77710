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
  StreamState::close(site, stream);
  const Call call = Call::closing(site, fd);
  const int result = next(stream);
  forget(fd);
  call.finish(IoEvent::kOther);
  return result;
}

template <class Flush>
int flush_stream(wavelens::runtime::CallSite site, FILE* stream, Flush next) {
  if (stream == nullptr) {
    for_each_stream(site, [](wavelens::runtime::CallSite from, const FILE* each) {
      if (each->_IO_write_ptr > each->_IO_write_base) StreamState::visit(from, each);
    });
  }
  const StreamCall call(site, stream, IoEvent::kOther);
  const int result = next(stream);
  call.finish(0);
  return result;
}

// fread does not tell of a last item that it got only in part, so it is asked for bytes.
template <class Read>
size_t read_items(wavelens::runtime::CallSite site, FILE* stream, size_t size, size_t count, Read next) {
  size_t wanted = 0;
  if (__builtin_mul_overflow(size, count, &wanted) || wanted == 0) return next(size, count);
  const StreamCall call(site, stream, IoEvent::kRead);
  const size_t bytes = next(1, wanted);
  call.finish(static_cast<ssize_t>(bytes));
  return bytes == wanted ? count : bytes / size;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists
#define MEASURED(Result, name, parameters, arguments, target, kind, size, bytes)  \
  WAVELENS_STAND_IN(Result, name, parameters) {                                   \
    const StreamCall call(WAVELENS_CALL_SITE, target, IoEvent::kind, Size::size); \
    Result result = WAVELENS_NEXT(name) arguments;                                \
    call.finish(bytes);                                                           \
    return result;                                                                \
  }
#define READS(Result, name, parameters, arguments, stream, bytes) \
  MEASURED(Result, name, parameters, arguments, stream, kRead, kAny, bytes)
#define WRITES(Result, name, parameters, arguments, stream, bytes) \
  MEASURED(Result, name, parameters, arguments, stream, kWrite, kAny, bytes)
#define GETS(name, parameters, arguments, stream) \
  MEASURED(int, name, parameters, arguments, stream, kRead, kOneByte, one_unless_eof(result))
#define PUTS(name, parameters, arguments, stream) \
  MEASURED(int, name, parameters, arguments, stream, kWrite, kOneByte, one_unless_eof(result))
#define SEEKS(name, parameters, arguments) MEASURED(int, name, parameters, arguments, s, kOther, kAny, 0)
#define FLUSHES(name)                                                     \
  WAVELENS_STAND_IN(int, name, (FILE * stream)) {                         \
    return flush_stream(WAVELENS_CALL_SITE, stream, WAVELENS_NEXT(name)); \
  }
#define READS_ITEMS(name, parameters, arguments)                                                 \
  WAVELENS_STAND_IN(size_t, name, parameters) {                                                  \
    return read_items(WAVELENS_CALL_SITE, s, item_size, items,                                   \
                      [=](size_t size, size_t count) { return WAVELENS_NEXT(name) arguments; }); \
  }
#define OPENS(name, parameters, arguments, path, old_stream)              \
  WAVELENS_STAND_IN(FILE*, name, parameters) {                            \
    StreamState::close(WAVELENS_CALL_SITE, old_stream);                   \
    const Call call = Call::opening(WAVELENS_CALL_SITE);                  \
    FILE* result = WAVELENS_NEXT(name) arguments;                         \
    StreamState::clear(call.finish_opening(descriptor_of(result), path)); \
    return result;                                                        \
  }

// Each of these defines two functions: one takes a list of values, and the other gathers it.
#define LIST(...) __VA_ARGS__
#define PRINTS(name, list_name, parameters, arguments, target)                                          \
  MEASURED(int, list_name, (LIST parameters, va_list values), (LIST arguments, values), target, kWrite, \
           kAny, result)                                                                                \
  WAVELENS_STAND_IN(int, name, (LIST parameters, ...)) {                                                \
    va_list values;                                                                                     \
    va_start(values, format);                                                                           \
    const StreamCall call(WAVELENS_CALL_SITE, target, IoEvent::kWrite);                                 \
    const int result = WAVELENS_NEXT(list_name)(LIST arguments, values);                                \
    call.finish(result);                                                                                \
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
READS_ITEMS(fread, (void* data, size_t item_size, size_t items, FILE* s), (data, size, count, s))
READS_ITEMS(fread_unlocked, (void* data, size_t item_size, size_t items, FILE* s), (data, size, count, s))
READS_ITEMS(__fread_chk, (void* data, size_t room, size_t item_size, size_t items, FILE* s),
            (data, room, size, count, s))
READS_ITEMS(__fread_unlocked_chk, (void* data, size_t room, size_t item_size, size_t items, FILE* s),
            (data, room, size, count, s))
READS(char*, fgets, (char* line, int size, FILE* s), (line, size, s), s, length_of(result))
READS(char*, fgets_unlocked, (char* line, int size, FILE* s), (line, size, s), s, length_of(result))
READS(char*, __fgets_chk, (char* line, size_t room, int size, FILE* s), (line, room, size, s), s, length_of(result))
READS(char*, __fgets_unlocked_chk, (char* line, size_t room, int size, FILE* s), (line, room, size, s), s, length_of(result))
READS(ssize_t, getline, (char** line, size_t* size, FILE* s), (line, size, s), s, result)
READS(ssize_t, getdelim, (char** line, size_t* size, int end, FILE* s), (line, size, end, s), s, result)
READS(ssize_t, __getdelim, (char** line, size_t* size, int end, FILE* s), (line, size, end, s), s, result)
GETS(fgetc, (FILE* s), (s), s)
GETS(fgetc_unlocked, (FILE* s), (s), s)
GETS(getc, (FILE* s), (s), s)
GETS(getc_unlocked, (FILE* s), (s), s)
GETS(_IO_getc, (FILE* s), (s), s)
GETS(getchar, (), (), stdin)
GETS(getchar_unlocked, (), (), stdin)
READS(int, __uflow, (FILE* s), (s), s, (call.note_inline_use(), one_unless_eof(result)))

WRITES(size_t, fwrite, (const void* data, size_t size, size_t count, FILE* s), (data, size, count, s), s, result * size)
WRITES(size_t, fwrite_unlocked, (const void* data, size_t size, size_t count, FILE* s),
       (data, size, count, s), s, result * size)
WRITES(int, fputs, (const char* text, FILE* s), (text, s), s, result == EOF ? 0 : length_of(text))
WRITES(int, fputs_unlocked, (const char* text, FILE* s), (text, s), s, result == EOF ? 0 : length_of(text))
WRITES(int, puts, (const char* text), (text), stdout, result == EOF ? 0 : length_of(text) + 1)
PUTS(fputc, (int c, FILE* s), (c, s), s)
PUTS(fputc_unlocked, (int c, FILE* s), (c, s), s)
PUTS(putc, (int c, FILE* s), (c, s), s)
PUTS(putc_unlocked, (int c, FILE* s), (c, s), s)
PUTS(_IO_putc, (int c, FILE* s), (c, s), s)
PUTS(putchar, (int c), (c), stdout)
PUTS(putchar_unlocked, (int c), (c), stdout)
WRITES(int, __overflow, (FILE* s, int c), (s, c), s, (call.note_inline_use(), c == EOF ? 0 : one_unless_eof(result)))
FLUSHES(fflush)
FLUSHES(fflush_unlocked)

SEEKS(fseek, (FILE* s, long offset, int from), (s, offset, from))
SEEKS(fseeko, (FILE* s, off_t offset, int from), (s, offset, from))
SEEKS(fseeko64, (FILE* s, off_t offset, int from), (s, offset, from))
SEEKS(fsetpos, (FILE* s, const void* position), (s, position))
SEEKS(fsetpos64, (FILE* s, const void* position), (s, position))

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

OPENS(fopen, (const char* path, const char* mode), (path, mode), path, nullptr)
OPENS(fopen64, (const char* path, const char* mode), (path, mode), path, nullptr)
OPENS(freopen, (const char* path, const char* mode, FILE* s), (path, mode, s), path, s)
OPENS(freopen64, (const char* path, const char* mode, FILE* s), (path, mode, s), path, s)
OPENS(tmpfile, (), (), nullptr, nullptr)
OPENS(tmpfile64, (), (), nullptr, nullptr)
// clang-format on

WAVELENS_STAND_IN(int, fclose, (FILE * stream)) {
  return close_stream(WAVELENS_CALL_SITE, stream, WAVELENS_NEXT(fclose));
}

WAVELENS_STAND_IN(int, pclose, (FILE * stream)) {
  return close_stream(WAVELENS_CALL_SITE, stream, WAVELENS_NEXT(pclose));
}

WAVELENS_STAND_IN(int, ungetc, (int c, FILE* stream)) {
  return push_back(WAVELENS_CALL_SITE, WAVELENS_NEXT(ungetc), c, stream);
}

WAVELENS_STAND_IN(void, rewind, (FILE * stream)) {
  const StreamCall call(WAVELENS_CALL_SITE, stream, IoEvent::kOther);
  WAVELENS_NEXT(rewind)(stream);
  call.finish(0);
}

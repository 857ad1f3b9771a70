/* Opening, reading and positioning streams.
   Defines: fopen fdopen freopen tmpfile tmpnam fclose fflush setvbuf setbuf remove rename fgetc getc getchar ungetc fgets
   fread getdelim getline fseek ftell rewind fgetpos fsetpos feof ferror clearerr fileno asprintf vasprintf */
#include <__vm.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* The streams that have been opened, and not closed. */
static FILE *newest;

static void flush_all(void) { fflush(NULL); }

static int flags_for(const char *mode) {
    int flags = *mode == 'w' ? O_WRONLY | O_CREAT | O_TRUNC : *mode == 'a' ? O_WRONLY | O_CREAT | O_APPEND : O_RDONLY;
    if (*mode != 'r' && !flags) return -EINVAL;
    while (*++mode) {
        if (*mode == '+') flags = (flags & ~O_WRONLY) | O_RDWR;
        if (*mode == 'x') flags |= O_EXCL;
    }
    return flags;
}

static void attach(FILE *stream, int file, int flags) {
    *stream = (FILE){file, !(flags & O_WRONLY), (flags & (O_WRONLY | O_RDWR)) != 0,
                     .is_standard = stream->is_standard, .older = stream->older, .buffer = stream->buffer};
    if ((flags & O_APPEND) && !stream->can_read) __vm_seek(file, 0, SEEK_END);
}

static FILE *new_stream(long file, int flags) {
    if (__checked(file) < 0) return NULL;
    FILE *stream = __vm_allocate(sizeof *stream + __PUSHBACK + __BUFFER, 1);
    if (!stream) return errno = ENOMEM, NULL;
    *stream = (FILE){.older = newest, .buffer = (unsigned char *)(stream + 1)};
    attach(stream, file, flags);
    __flush_at_exit = flush_all;
    return newest = stream;
}

FILE *fopen(const char *path, const char *mode) {
    int flags = flags_for(mode);
    return new_stream(flags < 0 ? flags : __vm_open(path, flags), flags);
}

FILE *fdopen(int file, const char *mode) {
    int flags = flags_for(mode);
    return new_stream(flags < 0 ? flags : file < 0 ? -EBADF : file, flags);
}

FILE *tmpfile(void) { return new_stream(__vm_open(NULL, -1), O_RDWR); }

FILE *freopen(const char *path, const char *mode, FILE *stream) {
    int flags = flags_for(mode);
    fflush(stream);
    if (__checked(flags) < 0) return NULL;
    if (!path) return stream;
    __vm_close(stream->descriptor);
    attach(stream, __checked(__vm_open(path, flags)), flags);
    return stream->descriptor < 0 ? NULL : stream;
}

int fclose(FILE *stream) {
    __vm_check_stream(stream);
    int result = __flush(stream);
    if (__checked(__vm_close(stream->descriptor)) < 0) result = EOF;
    stream->descriptor = -1;
    if (stream->is_standard) return result;
    FILE **link = &newest;
    while (*link != stream) link = &(*link)->older;
    *link = stream->older;
    __vm_free(stream);
    return result;
}

int fflush(FILE *stream) {
    if (stream) return __vm_check_stream(stream), __flush(stream);
    int result = 0;
    for (stream = newest; stream; stream = stream->older) result |= __flush(stream);
    return result;
}

/* A stream keeps its own buffer, as the standard allows. */
int setvbuf(FILE *stream, char *buffer, int mode, size_t size) {
    __vm_check_stream(stream);
    return mode == _IOFBF || mode == _IOLBF || mode == _IONBF ? 0 : EOF;
}

void setbuf(FILE *stream, char *buffer) { __vm_check_stream(stream); }
int remove(const char *path) { return __checked(__vm_rename(path, NULL)); }
int rename(const char *from, const char *to) { return __vm_length(to, 1), __checked(__vm_rename(from, to)); }

char *tmpnam(char *name) {
    static char own[L_tmpnam];
    static unsigned count;
    if (!name) name = own;
    for (;;) {
        sprintf(name, "tmp%u", count++);
        long file = __vm_open(name, O_RDONLY);
        if (file < 0) return file == -ENOENT ? name : NULL;
        __vm_close(file);
    }
}

static void prepare_to_read(FILE *stream) {
    static unsigned char for_input[__PUSHBACK + __BUFFER];
    if (!stream->buffer) stream->buffer = for_input;
    if (!stream->orientation) stream->orientation = -1;
    if (stream->unwritten) __flush(stream);
    stream->next = stream->end = __PUSHBACK;
}

/* For a stream that has no unread bytes. Says whether it has some now. */
static _Bool refill(FILE *stream) {
    if (stream->is_at_end) return 0;
    prepare_to_read(stream);
    long count = __checked(stream->can_read ? __vm_read(stream->descriptor, stream->buffer + __PUSHBACK, __BUFFER) : -EBADF);
    if (count < 0) stream->has_error = 1;
    else if (count == 0) stream->is_at_end = 1;
    else stream->end += count;
    return count > 0;
}

static int get(FILE *stream) {
    return stream->next < stream->end || refill(stream) ? stream->buffer[stream->next++] : EOF;
}

int fgetc(FILE *stream) { return __vm_check_stream(stream), get(stream); }
int getc(FILE *stream) { return fgetc(stream); }
int getchar(void) { return fgetc(stdin); }

int ungetc(int character, FILE *stream) {
    __vm_check_stream(stream);
    if (character == EOF) return EOF;
    if (stream->next == stream->end) prepare_to_read(stream);
    if (stream->next == 0) return EOF;
    stream->is_at_end = 0;
    return stream->buffer[--stream->next] = character;
}

char *fgets(char *line, int room, FILE *stream) {
    __vm_check_stream(stream);
    if (room <= 0) return NULL;
    __vm_check_room(line, room);
    int length = 0;
    for (int byte = 0; byte != '\n' && length < room - 1 && (byte = get(stream)) != EOF;) line[length++] = byte;
    if (length == 0 && room > 1) return NULL;
    line[length] = 0;
    return line;
}

size_t fread(void *items, size_t size, size_t count, FILE *stream) {
    __vm_check_stream(stream);
    size_t wanted = size * count, done = 0;
    __vm_check_room(items, wanted);
    while (done < wanted && (stream->next < stream->end || refill(stream))) {
        size_t piece = stream->end - stream->next;
        if (piece > wanted - done) piece = wanted - done;
        __vm_move((char *)items + done, stream->buffer + stream->next, piece, 1);
        stream->next += piece;
        done += piece;
    }
    return size ? done / size : 0;
}

ssize_t getdelim(char **line, size_t *room, int last, FILE *stream) {
    __vm_check_stream(stream);
    if (!*line) *room = 0;
    for (size_t length = 0;;) {
        if (length + 2 > *room) {
            size_t larger = *room < 60 ? 120 : 2 * *room;
            char *moved = realloc(*line, larger);
            if (!moved) return -1;
            *line = moved;
            *room = larger;
        }
        int byte = get(stream);
        if (byte == EOF) return length ? length : -1;
        (*line)[length++] = byte;
        (*line)[length] = 0;
        if (byte == (unsigned char)last) return length;
    }
}

ssize_t getline(char **line, size_t *room, FILE *stream) { return getdelim(line, room, '\n', stream); }

int fseek(FILE *stream, long offset, int whence) {
    __vm_check_stream(stream);
    if (__flush(stream) == EOF || __checked(__vm_seek(stream->descriptor, offset, whence)) < 0) return -1;
    stream->next = stream->end;
    stream->is_at_end = 0;
    return 0;
}

long ftell(FILE *stream) {
    __vm_check_stream(stream);
    if (stream->unwritten) __flush(stream);
    long position = __checked(__vm_seek(stream->descriptor, 0, SEEK_CUR));
    return position < 0 ? -1 : position - (stream->end - stream->next);
}

void rewind(FILE *stream) {
    fseek(stream, 0, SEEK_SET);
    stream->has_error = 0;
}

int fgetpos(FILE *stream, fpos_t *position) { return (position->__offset = ftell(stream)) < 0 ? -1 : 0; }
int fsetpos(FILE *stream, const fpos_t *position) { return fseek(stream, position->__offset, SEEK_SET); }
int feof(FILE *stream) { return __vm_check_stream(stream), stream->is_at_end; }
int ferror(FILE *stream) { return __vm_check_stream(stream), stream->has_error; }
int fileno(FILE *stream) { return __vm_check_stream(stream), stream->descriptor; }
void clearerr(FILE *stream) { __vm_check_stream(stream), stream->is_at_end = stream->has_error = 0; }

int vasprintf(char **text, const char *format, va_list values) {
    va_list again;
    va_copy(again, values);
    int length = vsnprintf(NULL, 0, format, values);
    if (length < 0 || !(*text = malloc(length + 1ul))) return -1;
    return vsprintf(*text, format, again);
}

int asprintf(char **text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    return vasprintf(text, format, values);
}

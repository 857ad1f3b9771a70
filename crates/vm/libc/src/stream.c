/* The standard streams, and writing.
   Defines: stdin stdout stderr __flush __put fwrite fputc putc putchar fputs puts __encode __is_utf8 */
#include <__vm.h>

static FILE input = {0, .can_read = 1, .is_standard = 1};
static FILE output = {1, .can_write = 1, .is_standard = 1};
static FILE errors = {2, .can_write = 1, .is_standard = 1};
FILE *stdin = &input, *stdout = &output, *stderr = &errors;

static size_t write_through(FILE *stream, const void *bytes, size_t size) {
    if (__checked(__vm_write(stream->descriptor, bytes, size)) >= 0) return size;
    stream->has_error = 1;
    return 0;
}

/* Makes the file agree with the stream: writes what waits, or gives back what was read ahead. */
int __flush(FILE *stream) {
    size_t size = stream->unwritten;
    stream->unwritten = 0;
    if (size > 0) return write_through(stream, stream->buffer, size) == size ? 0 : EOF;
    if (stream->next < stream->end && __vm_seek(stream->descriptor, stream->next - stream->end, 1) >= 0)
        stream->next = stream->end;
    return 0;
}

size_t __put(FILE *stream, const void *bytes, size_t size) {
    if (!stream->can_write) {
        stream->has_error = 1;
        return __checked(-9) + 1;
    }
    if (!stream->orientation) stream->orientation = -1;
    if (stream->next < stream->end || size > __BUFFER - stream->unwritten)
        if (__flush(stream) == EOF) return 0;
    if (stream->is_standard || size > __BUFFER) return write_through(stream, bytes, size);
    __vm_move(stream->buffer + stream->unwritten, bytes, size, 1);
    stream->unwritten += size;
    return size;
}

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    __vm_check_stream(stream);
    return size ? __put(stream, items, size * count) / size : 0;
}

int fputc(int character, FILE *stream) {
    __vm_check_stream(stream);
    unsigned char byte = character;
    return __put(stream, &byte, 1) ? byte : EOF;
}

int fputs(const char *text, FILE *stream) {
    __vm_check_stream(stream);
    size_t length = __vm_length(text, -1);
    return __put(stream, text, length) == length ? 1 : EOF;
}

int putc(int character, FILE *stream) { return fputc(character, stream); }
int putchar(int character) { return fputc(character, stdout); }

int puts(const char *text) {
    if (fputs(text, stdout) == EOF || putchar('\n') == EOF) return EOF;
    return __vm_length(text, -1) + 1;
}

_Bool __is_utf8;

/* Stores a character in UTF-8, and gives the number of bytes. */
int __encode(char *bytes, unsigned character) {
    int length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (int i = length - 1; i > 0; i--) {
        bytes[i] = 0x80 | (character & 0x3f);
        character >>= 6;
    }
    bytes[0] = length == 1 ? character : 0xff00 >> length | character;
    return length;
}

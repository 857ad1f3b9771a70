/* Strings and arrays of bytes.
   Defines: memcpy memmove mempcpy memccpy memset memchr memcmp strlen strnlen strcpy stpcpy strncpy stpncpy strcat strncat
   strcmp strncmp strcoll strxfrm strchr strrchr strspn strcspn strpbrk strstr strtok strtok_r strsep strdup strndup
   strcasecmp strncasecmp bcmp bcopy bzero index rindex ffs */
#include <__vm.h>

void *malloc(size_t);

void *memcpy(void *to, const void *from, size_t size) { return __vm_move(to, from, size, 0), to; }
void *memmove(void *to, const void *from, size_t size) { return __vm_move(to, from, size, 1), to; }
void *mempcpy(void *to, const void *from, size_t size) { return __vm_move(to, from, size, 0), (char *)to + size; }
void *memset(void *to, int byte, size_t size) { return __vm_fill(to, byte, size), to; }
void bcopy(const void *from, void *to, size_t size) { __vm_move(to, from, size, 1); }
void bzero(void *to, size_t size) { __vm_fill(to, 0, size); }
int memcmp(const void *left, const void *right, size_t size) { return __vm_compare(left, right, size, 0); }
int bcmp(const void *left, const void *right, size_t size) { return __vm_compare(left, right, size, 0); }
int strcmp(const char *left, const char *right) { return __vm_compare(left, right, -1, 1); }
int strcoll(const char *left, const char *right) { return __vm_compare(left, right, -1, 1); }
int strncmp(const char *left, const char *right, size_t most) { return __vm_compare(left, right, most, 1); }
size_t strlen(const char *text) { return __vm_length(text, -1); }
size_t strnlen(const char *text, size_t most) { return __vm_length(text, most); }
int ffs(int bits) { return bits ? __builtin_ctz(bits) + 1 : 0; }

void *memchr(const void *bytes, int wanted, size_t size) {
    for (const unsigned char *next = bytes; size > 0; size--, next++)
        if (*next == (unsigned char)wanted) return (void *)next;
    return NULL;
}

void *memccpy(void *to, const void *from, int last, size_t size) {
    const char *found = memchr(from, last, size);
    char *end = mempcpy(to, from, found ? found - (const char *)from + 1 : size);
    return found ? end : NULL;
}

char *stpcpy(char *to, const char *from) { return (char *)mempcpy(to, from, strlen(from) + 1) - 1; }
char *strcpy(char *to, const char *from) { return memcpy(to, from, strlen(from) + 1); }
char *strcat(char *to, const char *from) { return strcpy(to + strlen(to), from), to; }

char *stpncpy(char *to, const char *from, size_t size) {
    size_t length = strnlen(from, size);
    __vm_check_room(to, size);
    return memset(mempcpy(to, from, length), 0, size - length);
}

char *strncpy(char *to, const char *from, size_t size) { return stpncpy(to, from, size), to; }

char *strncat(char *to, const char *from, size_t most) {
    char *end = mempcpy(to + strlen(to), from, strnlen(from, most));
    *end = 0;
    return to;
}

size_t strxfrm(char *to, const char *from, size_t room) {
    size_t length = strlen(from);
    memcpy(to, from, length < room ? length + 1 : room);
    return length;
}

char *strchr(const char *text, int wanted) {
    for (;; text++) {
        if (*text == (char)wanted) return (char *)text;
        if (!*text) return NULL;
    }
}

char *strrchr(const char *text, int wanted) {
    for (size_t i = strlen(text) + 1; i-- > 0;)
        if (text[i] == (char)wanted) return (char *)text + i;
    return NULL;
}

char *index(const char *text, int wanted) { return strchr(text, wanted); }
char *rindex(const char *text, int wanted) { return strrchr(text, wanted); }

size_t strspn(const char *text, const char *set) {
    size_t length = 0;
    while (text[length] && strchr(set, text[length])) length++;
    return length;
}

size_t strcspn(const char *text, const char *set) {
    size_t length = 0;
    while (!strchr(set, text[length])) length++;
    return length;
}

char *strpbrk(const char *text, const char *set) {
    text += strcspn(text, set);
    return *text ? (char *)text : NULL;
}

char *strstr(const char *text, const char *wanted) {
    size_t length = strlen(wanted);
    if (length == 0) return (char *)text;
    while ((text = strchr(text, *wanted)) && strncmp(text, wanted, length) != 0) text++;
    return (char *)text;
}

char *strsep(char **rest, const char *separators) {
    char *word = *rest;
    if (word && (*rest = strpbrk(word, separators))) *(*rest)++ = 0;
    return word;
}

char *strtok_r(char *text, const char *separators, char **rest) {
    if (!text) text = *rest;
    text += strspn(text, separators);
    *rest = text + strcspn(text, separators);
    if (**rest) *(*rest)++ = 0;
    return *text ? text : NULL;
}

char *strtok(char *text, const char *separators) {
    static char *rest;
    return strtok_r(text, separators, &rest);
}

char *strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = malloc(length + 1);
    if (!copy) return NULL;
    copy[length] = 0;
    return memcpy(copy, text, length);
}

char *strdup(const char *text) { return strndup(text, -1); }

static int folded(unsigned char byte) { return byte >= 'A' && byte <= 'Z' ? byte | 32 : byte; }

int strncasecmp(const char *left, const char *right, size_t most) {
    for (size_t i = 0; i < most; i++) {
        int difference = folded(left[i]) - folded(right[i]);
        if (difference || !left[i]) return difference;
    }
    return 0;
}

int strcasecmp(const char *left, const char *right) { return strncasecmp(left, right, -1); }

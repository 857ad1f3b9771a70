/* The heap, which the machine keeps.
   Defines: malloc calloc realloc reallocarray free aligned_alloc posix_memalign */
#include <__vm.h>
#include <errno.h>

static void *noting_failure(void *block) {
    if (!block) errno = ENOMEM;
    return block;
}

void *malloc(size_t size) { return noting_failure(__vm_allocate(size, 1)); }
void free(void *block) { __vm_free(block); }

void *calloc(size_t count, size_t size) {
    if (__builtin_mul_overflow(count, size, &size)) return noting_failure(NULL);
    void *block = __vm_allocate(size, 1);
    if (block) __vm_fill(block, 0, size);
    return noting_failure(block);
}

void *realloc(void *block, size_t size) {
    if (size || !block) return noting_failure(__vm_reallocate(block, size));
    __vm_free(block);
    return NULL;
}

void *reallocarray(void *block, size_t count, size_t size) {
    return __builtin_mul_overflow(count, size, &size) ? noting_failure(NULL) : realloc(block, size);
}

void *aligned_alloc(size_t align, size_t size) {
    if (align && !(align & (align - 1))) return noting_failure(__vm_allocate(size, align));
    errno = EINVAL;
    return NULL;
}

int posix_memalign(void **result, size_t align, size_t size) {
    if (align < sizeof(void *) || (align & (align - 1))) return EINVAL;
    void *block = __vm_allocate(size, align);
    if (!block) return ENOMEM;
    *result = block;
    return 0;
}

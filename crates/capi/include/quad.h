/* libquad: compile C into memory, and call it.
 *
 * Every object is opaque, belongs to the caller, and has its own function that frees it, which accepts NULL.
 * Strings are copied, and are UTF-8 except that a file's name may be any bytes.
 * Any number of threads may use one compiler at once, except for quad_define.
 *
 * A function that can fail gives NULL. If its `diagnostics` is not NULL, it always stores a list there, which holds the
 * errors and warnings and may be empty.
 */
#ifndef QUAD_H
#define QUAD_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct quad_compiler quad_compiler;
typedef struct quad_module quad_module;
typedef struct quad_diagnostics quad_diagnostics;

/* It belongs to its list. Later versions may add members at the end. */
typedef struct quad_diagnostic {
    int is_error;
    unsigned line, column; /* Counted from 1, or 0 if it is about no place. */
    const char *file;      /* Empty if it is about no place. */
    const char *message;
    const char *text;      /* All of it as the command line prints it, with the source line. */
} quad_diagnostic;

/* Such as "0.1.0". The string is static. */
const char *quad_version(void);

/* `flags` are gcc's, such as "-O2", "-DNAME=1" and "-lm". The array ends with NULL, and may itself be NULL. */
quad_compiler *quad_compiler_new(const char *const *flags, quad_diagnostics **diagnostics);
void quad_compiler_free(quad_compiler *compiler);

/* Supplies a function or variable to the modules that are compiled from now on. It must outlive them. */
void quad_define(quad_compiler *compiler, const char *name, const void *address);

/* Compiles and loads `source`, and runs its constructors. `name` appears in diagnostics.
 * The module does not depend on the compiler. */
quad_module *quad_compile(const quad_compiler *compiler, const char *name, const char *source, quad_diagnostics **diagnostics);

/* The address of a function or variable that is not static, or NULL. It is valid until the module is freed. */
void *quad_symbol(const quad_module *module, const char *name);

/* Runs the module's exit handlers and destructors, and frees its memory. None of its code may be running. */
void quad_module_free(quad_module *module);

/* JSON that gives the types of what `source` defines and uses. */
char *quad_interface(const quad_compiler *compiler, const char *name, const char *source, quad_diagnostics **diagnostics);
void quad_string_free(char *string);

/* Gives NULL past the end of the list. */
const quad_diagnostic *quad_diagnostic_at(const quad_diagnostics *diagnostics, size_t index);
void quad_diagnostics_free(quad_diagnostics *diagnostics);

#ifdef __cplusplus
}
#endif

#endif

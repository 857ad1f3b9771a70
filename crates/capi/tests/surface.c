/* Pins the C API: a declaration that differs from the header's is an error. This file may grow, but not change. */
#include <quad.h>

const char *quad_version(void);
quad_compiler *quad_compiler_new(const char *const *, quad_diagnostics **);
void quad_compiler_free(quad_compiler *);
void quad_define(quad_compiler *, const char *, const void *);
quad_module *quad_compile(const quad_compiler *, const char *, const char *, quad_diagnostics **);
void *quad_symbol(const quad_module *, const char *);
void quad_module_free(quad_module *);
char *quad_interface(const quad_compiler *, const char *, const char *, quad_diagnostics **);
void quad_string_free(char *);
const quad_diagnostic *quad_diagnostic_at(const quad_diagnostics *, size_t);
void quad_diagnostics_free(quad_diagnostics *);

/* The library must define them all. */
const void *functions[] = {
    quad_version, quad_compiler_new, quad_compiler_free, quad_define, quad_compile, quad_symbol, quad_module_free,
    quad_interface, quad_string_free, quad_diagnostic_at, quad_diagnostics_free,
};

#define AT(member, offset) _Static_assert(offsetof(quad_diagnostic, member) == offset, #member " has moved")
AT(is_error, 0);
AT(line, 4);
AT(column, 8);
AT(file, 16);
AT(message, 24);
AT(text, 32);

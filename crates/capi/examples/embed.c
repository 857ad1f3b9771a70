/* Compiles a function that calls back into its host, and then one with a mistake in it. */
#include <quad.h>
#include <stdio.h>

static int host_square(int number) { return number * number; }

int main(void) {
    const char *flags[] = {"-O2", "-DCOUNT=4", NULL};
    quad_compiler *compiler = quad_compiler_new(flags, NULL);
    quad_define(compiler, "square", (const void *)host_square);

    quad_module *module = quad_compile(compiler, "sum.c",
        "int square(int);\n"
        "int sum(void) { int total = 0; for (int i = 1; i <= COUNT; i++) total += square(i); return total; }\n", NULL);
    if (!module) return 1;
    int (*sum)(void) = (int (*)(void))quad_symbol(module, "sum");
    printf("%d\n", sum());
    quad_module_free(module);

    quad_diagnostics *diagnostics;
    const quad_diagnostic *each;
    if (quad_compile(compiler, "wrong.c", "int f(void) { return missing; }", &diagnostics)) return 1;
    for (size_t index = 0; (each = quad_diagnostic_at(diagnostics, index)); index++)
        printf("%s:%u:%u: %s\n", each->file, each->line, each->column, each->message);
    quad_diagnostics_free(diagnostics);
    quad_compiler_free(compiler);
}

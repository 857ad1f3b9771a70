/* Times libquad beside libtcc in one process. `bench/embed` builds and runs it. */
#include <libtcc.h>
#include <quad.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef double Function(int);

static const char SMALL[] = "double f(int n) { double sum = 0; for (int i = 0; i < n; i++) sum += i; return sum; }";
static const char KERNEL[] =
    "static double a[200][200], b[200][200], c[200][200];\n"
    "double f(int n) {\n"
    "    for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[i][j] = i + j, b[i][j] = i - j;\n"
    "    for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {\n"
    "        double sum = 0;\n"
    "        for (int k = 0; k < n; k++) sum += a[i][k] * b[k][j];\n"
    "        c[i][j] = sum;\n"
    "    }\n"
    "    return c[n / 2][n / 3];\n"
    "}\n";

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

/* One compilation and one call: the time to the end of the call, the time of the call, and its result. */
typedef struct { double total, call, result; } Trial;

static Trial call(double start, Function *function, int argument) {
    if (!function) exit(1);
    double before = now(), result = function(argument), after = now();
    return (Trial){after - start, after - before, result};
}

static Trial with_quad(const char *level, const char *source, int argument) {
    double start = now();
    quad_compiler *compiler = quad_compiler_new((const char *[]){level, NULL}, NULL);
    quad_module *module = quad_compile(compiler, "f.c", source, NULL);
    Trial trial = call(start, quad_symbol(module, "f"), argument);
    quad_module_free(module);
    quad_compiler_free(compiler);
    return trial;
}

static Trial with_tcc(const char *source, int argument) {
    double start = now();
    TCCState *state = tcc_new();
    tcc_set_output_type(state, TCC_OUTPUT_MEMORY);
    if (tcc_compile_string(state, source) < 0 || tcc_relocate(state, TCC_RELOCATE_AUTO) < 0) exit(1);
    Trial trial = call(start, tcc_get_symbol(state, "f"), argument);
    tcc_delete(state);
    return trial;
}

static void compare(const char *title, const char *level, const char *source, int argument, int times_call, int rounds) {
    double best[2] = {1e9, 1e9};
    while (rounds--) {
        Trial trials[2] = {with_quad(level, source, argument), with_tcc(source, argument)};
        if (trials[0].result != trials[1].result) exit(1);
        for (int side = 0; side < 2; side++) {
            double time = times_call ? trials[side].call : trials[side].total;
            if (time < best[side]) best[side] = time;
        }
    }
    printf("%-28s libquad %8.0f us   libtcc %8.0f us   x%.2f\n", title, best[0] * 1e6, best[1] * 1e6, best[0] / best[1]);
}

static long resident_kb(void) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*d %ld", &pages) != 1) exit(1);
    fclose(file);
    return pages * 4;
}

int main(void) {
    compare("source to first call, -O0", "-O0", SMALL, 10, 0, 500);
    compare("matrix product, -O2", "-O2", KERNEL, 200, 1, 10);
    long before = resident_kb();
    for (int cycle = 0; cycle < 10000; cycle++) with_quad(cycle % 2 ? "-O0" : "-O2", SMALL, 10);
    printf("memory over 10,000 cycles    %ld KB, then %ld KB\n", before, resident_kb());
}

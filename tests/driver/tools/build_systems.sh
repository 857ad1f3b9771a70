# Needs CMake, Meson and the autotools. Each builds a shared library and a program, and again after a header changes.
printf '#include "answer.h"\nint answer = ANSWER; int get(void) { return answer; }\n' >library.c
printf '#include <stdio.h>\n#include "answer.h"\nint main(void) { printf("%%d\\n", get()); }\n' >program.c

# check BUILD PROGRAM LIBRARY
check() {
    for value in 1 2; do
        sleep 1
        printf '#define ANSWER %d\nextern int answer; int get(void);\n' $value >answer.h
        $1
        says "^$value\$" "$2"
    done
    says 'SONAME.*libanswer' readelf -d "$3"
}

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(answer C)
include(CheckCCompilerFlag)
check_c_compiler_flag(-fno-such-thing HAS_NONSENSE)
find_package(Threads REQUIRED)
if(HAS_NONSENSE OR NOT CMAKE_C_COMPILER_ID STREQUAL GNU OR NOT CMAKE_LIBRARY_ARCHITECTURE OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    message(FATAL_ERROR "a probe got the wrong answer")
endif()
add_library(answer SHARED library.c)
add_executable(program program.c)
target_link_libraries(program answer Threads::Threads)
END
cmake -B by-cmake -DCMAKE_BUILD_TYPE=RelWithDebInfo
check 'cmake --build by-cmake' by-cmake/program by-cmake/libanswer.so

cat >meson.build <<'END'
project('answer', 'c', default_options: ['warning_level=3', 'c_std=c11', 'b_pie=true'])
cc = meson.get_compiler('c')
assert(cc.has_function('printf') and not cc.has_function('no_such_function') and not cc.has_argument('-fno-such-thing'))
executable('program', 'program.c', link_with: shared_library('answer', 'library.c'), dependencies: cc.find_library('m'))
END
meson setup by-meson
check 'ninja -C by-meson' by-meson/program by-meson/libanswer.so

printf 'AC_INIT([answer],[1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nLT_INIT\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n' >configure.ac
cat >Makefile.am <<'END'
lib_LTLIBRARIES = libanswer.la
libanswer_la_SOURCES = library.c
bin_PROGRAMS = program
program_LDADD = libanswer.la
END
autoreconf -i
says 'accepts -g... yes' ./configure
check make ./program .libs/libanswer.so

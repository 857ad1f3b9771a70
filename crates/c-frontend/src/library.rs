//! The functions of the C library that Quad knows without a declaration.
//!
//! Each can be called as `__builtin_NAME`. Called without a declaration, it still gets its real type, and the warning
//! names its header.

use std::sync::LazyLock;

use quad_c_preprocess::Standard;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::attribute::{Attribute, Format, FormatFamily};
use crate::types::{FloatKind, Qualifiers, Ty, TypeKind, Types};

/// Each row has a signature, what is special about the functions, and their names.
type Row = (&'static str, Option<Attribute>, &'static str);

const fn format(family: FormatFamily, string: u16, first_value: u16) -> Option<Attribute> {
    Some(Attribute::Format(Format {
        family,
        string,
        first_value,
    }))
}

const fn printf(string: u16, first_value: u16) -> Option<Attribute> {
    format(FormatFamily::Printf, string, first_value)
}

const PURE: Option<Attribute> = Some(Attribute::Pure);
const NO_RETURN: Option<Attribute> = Some(Attribute::NoReturn);

/// A `FILE *` is a `void*` here, since the compiler has no such type.
const STDIO: &[Row] = &[
    ("int: cchar* ...", printf(1, 2), "printf printf_unlocked"),
    (
        "int: void* cchar* ...",
        printf(2, 3),
        "fprintf fprintf_unlocked",
    ),
    ("int: char* cchar* ...", printf(2, 3), "sprintf"),
    ("int: char* size cchar* ...", printf(3, 4), "snprintf"),
    ("int: cchar* va_list", printf(1, 0), "vprintf"),
    ("int: void* cchar* va_list", printf(2, 0), "vfprintf"),
    ("int: char* cchar* va_list", printf(2, 0), "vsprintf"),
    ("int: char* size cchar* va_list", printf(3, 0), "vsnprintf"),
    (
        "int: cchar* ...",
        format(FormatFamily::Scanf, 1, 2),
        "scanf",
    ),
    (
        "int: void* cchar* ...",
        format(FormatFamily::Scanf, 2, 3),
        "fscanf",
    ),
    (
        "int: cchar* cchar* ...",
        format(FormatFamily::Scanf, 2, 3),
        "sscanf",
    ),
    ("int: cchar* va_list", None, "vscanf"),
    ("int: void* cchar* va_list", None, "vfscanf"),
    ("int: cchar* cchar* va_list", None, "vsscanf"),
    ("int: int", None, "putchar putchar_unlocked"),
    ("int: cchar*", None, "puts"),
    (
        "int: int void*",
        None,
        "putc fputc putc_unlocked fputc_unlocked",
    ),
    ("int: cchar* void*", None, "fputs fputs_unlocked"),
    (
        "size: cvoid* size size void*",
        None,
        "fwrite fwrite_unlocked",
    ),
    ("int: int cchar* ...", printf(2, 3), "__printf_chk"),
    ("int: void* int cchar* ...", printf(3, 4), "__fprintf_chk"),
    (
        "int: char* int size cchar* ...",
        printf(4, 5),
        "__sprintf_chk",
    ),
    (
        "int: char* size int size cchar* ...",
        printf(5, 6),
        "__snprintf_chk",
    ),
    ("int: int cchar* va_list", None, "__vprintf_chk"),
    ("int: void* int cchar* va_list", None, "__vfprintf_chk"),
    ("int: char* int size cchar* va_list", None, "__vsprintf_chk"),
    (
        "int: char* size int size cchar* va_list",
        None,
        "__vsnprintf_chk",
    ),
];

const STDLIB: &[Row] = &[
    ("void:", NO_RETURN, "abort"),
    ("void: int", NO_RETURN, "exit _Exit _exit"),
    ("void*: size", None, "malloc alloca"),
    ("void*: size size", None, "calloc aligned_alloc"),
    ("void*: void* size", None, "realloc"),
    ("int: void* size size", None, "posix_memalign"),
    ("void: void*", None, "free"),
    ("int: int", None, "abs"),
    ("long: long", None, "labs imaxabs"),
    ("llong: llong", None, "llabs"),
];

const STRING: &[Row] = &[
    ("void*: void* cvoid* size", None, "memcpy memmove mempcpy"),
    ("void*: void* int size", None, "memset"),
    ("int: cvoid* cvoid* size", PURE, "memcmp bcmp"),
    ("void*: cvoid* int size", PURE, "memchr"),
    ("size: cchar*", PURE, "strlen"),
    ("size: cchar* size", PURE, "strnlen"),
    ("char*: char* cchar*", None, "strcpy stpcpy strcat"),
    ("char*: char* cchar* size", None, "strncpy stpncpy strncat"),
    ("int: cchar* cchar*", PURE, "strcmp strcasecmp"),
    ("int: cchar* cchar* size", PURE, "strncmp strncasecmp"),
    ("char*: cchar* int", PURE, "strchr strrchr index rindex"),
    ("char*: cchar* cchar*", PURE, "strstr strpbrk"),
    ("size: cchar* cchar*", PURE, "strspn strcspn"),
    ("char*: cchar*", None, "strdup"),
    ("char*: cchar* size", None, "strndup"),
    ("void: void* size", None, "bzero"),
    ("void: cvoid* void* size", None, "bcopy"),
    ("int: int", None, "ffs"),
    ("void*: void* cvoid* size size", None, "__mempcpy_chk"),
    (
        "char*: char* cchar* size",
        None,
        "__strcpy_chk __stpcpy_chk __strcat_chk",
    ),
    (
        "char*: char* cchar* size size",
        None,
        "__strncpy_chk __stpncpy_chk __strncat_chk",
    ),
];

const CTYPE: &[Row] = &[
    (
        "int: int",
        PURE,
        "isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace",
    ),
    ("int: int", PURE, "isupper isxdigit toascii tolower toupper"),
];

const WCTYPE: &[Row] = &[
    (
        "int: uint",
        PURE,
        "iswalnum iswalpha iswblank iswcntrl iswdigit iswgraph iswlower iswprint iswpunct iswspace iswupper iswxdigit",
    ),
    ("uint: uint", PURE, "towlower towupper"),
];

const FENV: &[Row] = &[
    ("int:", None, "fegetround"),
    (
        "int: int",
        None,
        "feclearexcept feraiseexcept fesetround fetestexcept",
    ),
];

/// Each of these has a version for every floating type, with that type's suffix.
const MATH: &[Row] = &[
    (
        "real: real",
        None,
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs",
    ),
    (
        "real: real",
        None,
        "floor lgamma log log10 log1p log2 logb nearbyint rint round roundeven sin sinh sqrt tan",
    ),
    (
        "real: real",
        None,
        "tanh tgamma trunc gamma significand j0 j1 y0 y1",
    ),
    (
        "real: real real",
        None,
        "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder drem scalb",
    ),
    ("real: real real real", None, "fma"),
    ("real: real int", None, "ldexp scalbn"),
    ("real: int real", None, "jn yn"),
    ("real: real long", None, "scalbln"),
    ("real: real int*", None, "frexp"),
    ("real: real real*", None, "modf"),
    ("real: real real int*", None, "remquo"),
    ("void: real real* real*", None, "sincos"),
    ("int: real", None, "ilogb"),
    ("long: real", None, "lrint lround"),
    ("llong: real", None, "llrint llround"),
];

const COMPLEX: &[Row] = &[
    ("real: complex", None, "cabs carg cimag creal"),
    (
        "complex: complex",
        None,
        "cacos cacosh casin casinh catan catanh ccos ccosh cexp clog conj cproj csin csinh",
    ),
    ("complex: complex", None, "csqrt ctan ctanh"),
    ("complex: complex complex", None, "cpow"),
];

const HEADERS: &[(&str, &[Row])] = &[
    ("stdio.h", STDIO),
    ("stdlib.h", STDLIB),
    ("string.h", STRING),
    ("ctype.h", CTYPE),
    ("wctype.h", WCTYPE),
    ("fenv.h", FENV),
    ("math.h", MATH),
    ("complex.h", COMPLEX),
];

/// The names above that no edition of C before C23 has, and the stems of such families in `<math.h>`.
const NOT_IN_C: &str = "alloca bcmp bcopy bzero drem exp10 ffs gamma index isascii j0 j1 jn mempcpy posix_memalign rindex \
    roundeven scalb significand sincos stpcpy stpncpy strcasecmp strdup strncasecmp strndup strnlen toascii y0 y1 yn";

/// Those that came after C89, apart from all of `<complex.h>`.
const NOT_IN_C89: &str = "acosh aligned_alloc asinh atanh cbrt copysign erf erfc exp2 expm1 fdim fma fmax fmin hypot ilogb imaxabs \
    isblank lgamma llabs llrint llround log1p log2 logb lrint lround nearbyint nextafter remainder remquo rint round scalbln scalbn \
    snprintf tgamma trunc vfscanf vscanf vsnprintf vsscanf iswblank fegetround feclearexcept feraiseexcept fesetround fetestexcept";

/// Other names that beginners use without their headers.
const DECLARED_BY: &[(&str, &str)] = &[
    (
        "stdio.h",
        "FILE EOF stdin stdout stderr fopen fclose fgets fgetc getc getchar fread fflush perror fseek ftell",
    ),
    (
        "stdlib.h",
        "EXIT_SUCCESS EXIT_FAILURE RAND_MAX atoi atol atof strtol strtod rand srand qsort getenv system",
    ),
    ("string.h", "strtok strerror"),
    ("stddef.h", "NULL size_t ptrdiff_t offsetof wchar_t"),
    ("stdbool.h", "bool true false"),
    (
        "stdint.h",
        "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t SIZE_MAX",
    ),
    ("stdarg.h", "va_list va_start va_arg va_end"),
    (
        "limits.h",
        "CHAR_BIT INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN",
    ),
    ("assert.h", "assert static_assert"),
    ("errno.h", "errno"),
    ("math.h", "M_PI INFINITY NAN"),
    ("time.h", "time time_t clock clock_t"),
    ("unistd.h", "read write close sleep fork ssize_t"),
];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Function {
    pub header: &'static str,
    pub signature: &'static str,
    pub attribute: Option<Attribute>,
    /// What `real` means in the signature.
    pub real: FloatKind,
}

/// Every function that a file calls is looked for here.
static BY_NAME: LazyLock<FxHashMap<&str, Function>> = LazyLock::new(|| {
    let mut functions = FxHashMap::with_capacity_and_hasher(400, FxBuildHasher);
    for &(header, rows) in HEADERS {
        for &(signature, attribute, names) in rows {
            let function = Function {
                header,
                signature,
                attribute,
                real: FloatKind::Double,
            };
            functions.extend(names.split_ascii_whitespace().map(|name| (name, function)));
        }
    }
    functions
});

pub(crate) fn find(name: &str) -> Option<Function> {
    if let Some(&function) = BY_NAME.get(name) {
        return Some(function);
    }
    // `sinf` is the version of `sin` for `float`.
    let with_suffix = |length: usize| {
        let (stem, suffix) = name.split_at_checked(name.len().checked_sub(length)?)?;
        let real = FloatKind::with_suffix(suffix)?;
        let function = *BY_NAME.get(stem)?;
        let has_versions = matches!(function.header, "math.h" | "complex.h");
        has_versions.then_some(Function { real, ..function })
    };
    (1..="f128".len()).find_map(with_suffix)
}

/// Whether `standard` keeps the name of this library function for itself, so that no program has its own (C17 7.1.3).
pub(crate) fn is_reserved(name: &str, standard: Standard) -> bool {
    let Some(function) = find(name) else {
        return false;
    };
    let stem = match function.real {
        FloatKind::Double => name,
        FloatKind::Float | FloatKind::LongDouble => &name[..name.len() - 1],
        _ => return false,
    };
    let is_in = |list: &str| list.split(' ').any(|listed| listed == stem);
    if is_in(NOT_IN_C) || name.ends_with("_unlocked") {
        return false;
    }
    standard >= Standard::C99 || !is_in(NOT_IN_C89) && function.header != "complex.h"
}

/// Whether a function that is `declared` so could be the one whose type is `real`.
pub(crate) fn could_be(declared: Ty, real: Ty, types: &Types) -> bool {
    let (Some(declared), Some(real)) = (types.function(declared), types.function(real)) else {
        return false;
    };
    // The table has `void *` for `FILE *`, and old programs leave out `const`.
    let matches = |own: Ty, real: Ty| match (types.pointee(own), types.pointee(real)) {
        (Some(own), Some(real)) => types.is_void(real) || types.compatible_unqualified(own, real),
        _ => types.compatible(own, real),
    };
    if !matches(declared.result, real.result) {
        return false;
    }
    if !declared.has_prototype {
        return true;
    }
    let mut pairs = types.params[declared.params]
        .iter()
        .zip(&types.params[real.params]);
    declared.params.len() == real.params.len() && pairs.all(|(&own, &real)| matches(own, real))
}

pub(crate) fn header_of(name: &str) -> Option<&'static str> {
    if let Some(function) = find(name) {
        return Some(function.header);
    }
    let lists_it = |names: &str| names.split(' ').any(|known| known == name);
    let (header, _) = DECLARED_BY.iter().find(|(_, names)| lists_it(names))?;
    Some(header)
}

/// Whether a function of this name returns more than once, whatever its declaration says.
pub(crate) fn returns_twice(name: &str) -> bool {
    matches!(
        name.trim_start_matches('_'),
        "setjmp" | "sigsetjmp" | "savectx" | "vfork" | "getcontext"
    )
}

/// The type that `text` describes: the result, a colon, and the parameters. `cchar` and `cvoid` are `const`.
pub(crate) fn signature(text: &str, real: FloatKind, types: &mut Types) -> Ty {
    let mut named = |word: &str| {
        let base = match word.trim_end_matches(['*', ':']) {
            "void" => Ty::VOID,
            "cvoid" => types.qualified(Ty::VOID, Qualifiers::CONST),
            "bool" => Ty::BOOL,
            "char" => Ty::CHAR,
            "cchar" => types.qualified(Ty::CHAR, Qualifiers::CONST),
            "ushort" => Ty::USHORT,
            "int" => Ty::INT,
            "uint" => Ty::UINT,
            "long" => Ty::LONG,
            "ulong" => Ty::ULONG,
            "llong" => Ty::LONG_LONG,
            "ullong" => Ty::ULONG_LONG,
            "uint128" => Ty::UINT128,
            "double" => Ty::DOUBLE,
            "real" => Ty::float(real),
            "complex" => types.intern(TypeKind::Complex(Ty::float(real))),
            "size" => types.size_t(),
            "va_list" if word.contains('*') || !types.target().c_types().va_list.is_array => types
                .pointee(types.va_list_pointer)
                .expect("it is a pointer"),
            "va_list" => types.va_list_pointer,
            other => unreachable!("the tables have no type '{other}'"),
        };
        if word.contains('*') {
            types.pointer_to(base)
        } else {
            base
        }
    };
    let listed: Vec<Ty> = text
        .split(' ')
        .filter(|&word| word != "...")
        .map(&mut named)
        .collect();
    types.prototype(listed[0], &listed[1..], text.ends_with("..."))
}

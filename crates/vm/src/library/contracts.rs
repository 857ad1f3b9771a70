//! What the common functions of the C library do with their arguments. To describe another, add a row.

use super::rules::Filled::{All, Count, CountAndZero, IfSuccessful, Items, String};
use super::rules::Rule::{self, *};
use super::rules::Size::{Argument, Bytes, Product, Times};
use super::rules::{Contract, Gives};
use crate::machine::Pace;

/// A function that may wait or call back, during which other threads run and signals arrive.
const fn slow(names: &'static str, rules: &'static [Rule]) -> Contract {
    Contract {
        names,
        rules,
        others: Borrows,
        gives: Gives::Value,
        pace: Pace::MayBlock,
    }
}

const fn quick(names: &'static str, rules: &'static [Rule]) -> Contract {
    Contract {
        pace: Pace::Quick,
        ..slow(names, rules)
    }
}

impl Contract {
    const fn gives(self, gives: Gives) -> Contract {
        Contract { gives, ..self }
    }
}

const fn fills<T>() -> Rule {
    Writes(Bytes(size_of::<T>() as u64), IfSuccessful)
}

const fn consults<T>() -> Rule {
    Consults(Bytes(size_of::<T>() as u64))
}

const fn updates<T>() -> Rule {
    Updates(Bytes(size_of::<T>() as u64))
}

const TIME: Rule = Reads(Bytes(8));
const DATE: Rule = Writes(Bytes(26), String);
const TIMESPEC: Rule = Reads(Bytes(16));
const MUTEX: Rule = updates::<libc::pthread_mutex_t>();
const CONDITION: Rule = updates::<libc::pthread_cond_t>();
const WORD: Rule = Writes(Bytes(8), All);

/// For the rest of the C library.
pub const ORDINARY: Contract = slow("", &[]);
/// For other libraries, which may keep any pointer.
pub const UNKNOWN: Contract = Contract {
    others: Shares,
    ..ORDINARY
};

#[rustfmt::skip]
pub const TABLE: &[Contract] = &[
    // Arithmetic and searching.
    quick("acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim floor \
           fma fmax fmin fmod hypot ldexp lgamma llrint llround log log10 log1p log2 lrint lround nearbyint nextafter \
           pow remainder rint round scalbn sin sinh sqrt tan tanh tgamma trunc", &[]),
    quick("acosf asinf atan2f atanf cbrtf ceilf copysignf cosf coshf exp2f expf fabsf floorf fmaf fmaxf fminf fmodf \
           hypotf ldexpf log10f log2f logf lrintf lroundf powf rintf roundf sinf sinhf sqrtf tanf tanhf truncf", &[]),
    quick("abs labs llabs rand random lrand48 drand48 tolower toupper isalnum isalpha isblank iscntrl isdigit isgraph \
           islower isprint ispunct isspace isupper isxdigit htonl htons ntohl ntohs __errno_location", &[]),
    quick("frexp frexpf frexpl modff", &[Value, Writes(Bytes(4), All)]),
    quick("modf", &[Value, WORD]),
    quick("rand_r", &[Updates(Bytes(4))]),
    slow("tsearch", &[Keeps, Updates(Bytes(8))]),

    // Strings.
    quick("strcmp strcasecmp", &[Compared(1), Value]),
    quick("strcoll strverscmp", &[Text, Text]),
    quick("strncasecmp", &[TextUpTo(2), TextUpTo(2)]),
    quick("strchr strchrnul index", &[TextStart]).gives(Gives::Into(0)),
    quick("strrchr rindex", &[Text]).gives(Gives::Into(0)),
    quick("strstr strcasestr strpbrk", &[TextStart, Text]).gives(Gives::Into(0)),
    quick("strspn strcspn", &[TextStart, Text]),
    quick("strtok", &[Maybe(&EditsText), Text]).gives(Gives::Earlier),
    quick("strtok_r", &[Maybe(&EditsTextStart), Text, Updates(Bytes(8))]).gives(Gives::Earlier),
    quick("memrchr", &[Consults(Argument(2))]).gives(Gives::Into(0)),
    quick("memmem", &[Consults(Argument(1)), Value, Reads(Argument(3))]).gives(Gives::Into(0)),
    quick("atoi atol atoll atof", &[TextStart]),
    quick("strtol strtoll strtoul strtoull strtoimax strtoumax strtod strtof strtold", &[TextStart, End(0)]),
    quick("wcslen", &[WideText]),
    quick("wcscmp", &[WideText, WideText]),
    quick("wcschr wcsrchr", &[WideText]).gives(Gives::Into(0)),
    quick("wmemset", &[Writes(Times(2, 4), All)]).gives(Gives::Into(0)),
    quick("mbtowc", &[Maybe(&Writes(Bytes(4), All)), Value]),
    quick("mbrtowc", &[Maybe(&Writes(Bytes(4), All)), Value, Value, Maybe(&updates::<libc::mbstate_t>())]),

    // Streams.
    slow("fopen fopen64 popen", &[Text, Text]),
    slow("fdopen", &[Value, Text]),
    slow("freopen freopen64", &[Maybe(&Text), Text, Stream]),
    slow("fclose pclose closedir", &[Closes]),
    slow("fflush", &[Maybe(&Stream)]),
    slow("fgetc getc getc_unlocked feof ferror clearerr fileno ftell ftello ftello64 fseek fseeko fseeko64 rewind \
          readdir readdir64 rewinddir", &[Stream]),
    slow("setbuf setvbuf setbuffer", &[Stream, Shares]),
    slow("fmemopen open_memstream open_wmemstream", &[Shares, Shares]),
    slow("fputc putc putc_unlocked ungetc", &[Value, Stream]),
    slow("fputs fputs_unlocked", &[Text, Stream]),
    slow("puts", &[Text]),
    slow("perror", &[Maybe(&Text)]),
    slow("fgets fgets_unlocked", &[Writes(Argument(1), String), Value, Stream]).gives(Gives::Into(0)),
    slow("fread fread_unlocked", &[Writes(Product(1, 2), Items(1)), Value, Value, Stream]),
    slow("fwrite fwrite_unlocked", &[Emits(Product(1, 2)), Value, Value, Stream]),
    slow("fgetpos", &[Stream, fills::<libc::fpos_t>()]),
    slow("fsetpos", &[Stream, consults::<libc::fpos_t>()]),
    slow("printf", &[Format]),
    slow("fprintf", &[Stream, Format]),
    slow("dprintf syslog", &[Value, Format]),
    slow("vprintf", &[FormatList]),
    slow("vfprintf", &[Stream, FormatList]),
    slow("vdprintf vsyslog", &[Value, FormatList]),

    // Files and processes.
    slow("read pread pread64 recv", &[Value, Writes(Argument(2), Count)]),
    slow("write pwrite pwrite64 send", &[Value, Emits(Argument(2))]),
    slow("open open64 creat access chdir chmod mkdir rmdir unlink remove opendir getenv unsetenv truncate", &[Text]),
    slow("rename link symlink setenv", &[Text, Text]),
    slow("system", &[Maybe(&Text)]),
    slow("mkstemp", &[EditsText]),
    slow("mkdtemp", &[EditsText]).gives(Gives::Into(0)),
    slow("stat stat64 lstat lstat64", &[Text, fills::<libc::stat>()]),
    slow("fstat fstat64", &[Value, fills::<libc::stat>()]),
    slow("readlink", &[Text, Writes(Argument(2), Count)]),
    slow("getcwd", &[Maybe(&Writes(Argument(1), String))]).gives(Gives::IntoOrNew(0)),
    slow("realpath", &[Text, Maybe(&Writes(Bytes(libc::PATH_MAX as u64), String))]).gives(Gives::IntoOrNew(1)),
    slow("pipe pipe2", &[fills::<[i32; 2]>()]),
    slow("wait", &[Maybe(&fills::<i32>())]),
    slow("waitpid", &[Value, Maybe(&fills::<i32>())]),
    slow("getrandom", &[Writes(Argument(1), Count)]),
    slow("gethostname", &[Writes(Argument(1), IfSuccessful)]),
    slow("uname", &[fills::<libc::utsname>()]),
    slow("getrusage", &[Value, fills::<libc::rusage>()]),
    slow("poll", &[Updates(Times(1, size_of::<libc::pollfd>() as u64))]),
    slow("socketpair", &[Value, Value, Value, fills::<[i32; 2]>()]),
    quick("inet_ntop", &[Value, Reads(Bytes(4)), Writes(Argument(3), String)]).gives(Gives::Into(2)),

    // Time.
    quick("time", &[Maybe(&WORD)]),
    quick("clock_gettime clock_getres", &[Value, Maybe(&fills::<libc::timespec>())]),
    quick("gettimeofday", &[Maybe(&fills::<libc::timeval>())]),
    slow("localtime gmtime ctime", &[TIME]),
    slow("localtime_r gmtime_r", &[TIME, Writes(Bytes(size_of::<libc::tm>() as u64), All)]).gives(Gives::Into(1)),
    slow("mktime timegm", &[updates::<libc::tm>()]),
    slow("asctime", &[consults::<libc::tm>()]),
    slow("ctime_r", &[TIME, DATE]).gives(Gives::Into(1)),
    slow("asctime_r", &[consults::<libc::tm>(), DATE]).gives(Gives::Into(1)),
    slow("strftime", &[Writes(Argument(1), CountAndZero), Value, Text, consults::<libc::tm>()]),
    slow("nanosleep", &[TIMESPEC, Maybe(&Writes(Bytes(16), All))]),

    // Threads.
    slow("pthread_create", &[updates::<libc::pthread_t>(), Borrows, Value, Keeps]),
    slow("thrd_create", &[updates::<libc::pthread_t>(), Value, Keeps]),
    slow("pthread_join", &[Value, Maybe(&WORD)]),
    slow("pthread_setspecific tss_set", &[Value, Keeps]),
    slow("pthread_mutex_init pthread_mutex_destroy pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock \
          mtx_init mtx_destroy mtx_lock mtx_trylock mtx_unlock", &[MUTEX]),
    slow("pthread_cond_init pthread_cond_destroy pthread_cond_signal pthread_cond_broadcast \
          cnd_init cnd_destroy cnd_signal cnd_broadcast", &[CONDITION]),
    slow("pthread_cond_wait cnd_wait", &[CONDITION, MUTEX]),
    slow("pthread_cond_timedwait cnd_timedwait", &[CONDITION, MUTEX, TIMESPEC]),
    slow("pthread_rwlock_init pthread_rwlock_destroy pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock",
         &[updates::<libc::pthread_rwlock_t>()]),
    slow("pthread_barrier_init pthread_barrier_destroy pthread_barrier_wait", &[updates::<libc::pthread_barrier_t>()]),
    slow("sem_init sem_destroy sem_wait sem_trywait sem_post", &[updates::<libc::sem_t>()]),
];

//! The contracts. Sizes and offsets are those of the GNU C library on 64-bit Linux.

use super::Filled::*;
use super::Rule::{self, *};
use super::Size::*;
use super::Special::{self, *};
use super::{Contract, Gives};

const fn row(names: &'static str, rules: &'static [Rule]) -> Contract {
    Contract {
        names,
        rules,
        gives: Gives::Value,
        special: None,
    }
}

impl Contract {
    const fn gives(self, gives: Gives) -> Contract {
        Contract { gives, ..self }
    }

    const fn within(self, argument: usize) -> Contract {
        self.gives(Gives::Into(argument))
    }

    const fn new_block(self) -> Contract {
        self.gives(Gives::New)
    }

    const fn with(self, special: Special) -> Contract {
        Contract {
            special: Some(special),
            ..self
        }
    }
}

const fn fills(size: u64) -> Rule {
    Writes(Bytes(size), IfSuccessful)
}

const fn sets(size: u64) -> Rule {
    Writes(Bytes(size), All)
}

const fn depends_on(size: u64, members: &'static [(u64, u64)]) -> Rule {
    Members(Bytes(size), size, members)
}

const TIME: Rule = Reads(Bytes(8));
const TIMESPEC: Rule = Reads(Bytes(16));
const DATE: Rule = Writes(Bytes(26), String);
const TM: u64 = 56;
const IS_X86_64: bool = cfg!(target_arch = "x86_64");
const STAT: Rule = fills(if IS_X86_64 { 144 } else { 128 });
/// Only x86-64 packs a `struct epoll_event`.
const EVENT: u64 = if IS_X86_64 { 12 } else { 16 };
const EVENT_DATA: u8 = EVENT as u8 - 8;
const SIGNALS: u64 = 128;
const MUTEX: Rule = And(&Reads(Bytes(4)), &Updates(Bytes(40)));
const CONDITION: Rule = And(&Reads(Bytes(4)), &Updates(Bytes(48)));
const SHIFT_STATE: Rule = Maybe(&Updates(Bytes(8)));
const LENGTH: Rule = Maybe(&Updates(Bytes(4)));
const DESCRIPTORS: Rule = Maybe(&Borrows);

#[rustfmt::skip]
pub const TABLE: &[Contract] = &[
    // Memory.
    row("memcpy mempcpy __memcpy_chk __mempcpy_chk", &[Value, Value]).with(Copy(1)).within(0),
    row("memmove __memmove_chk", &[Value, Value]).with(Move(1)).within(0),
    row("memset __memset_chk", &[Value]).with(Fill(1)).within(0),
    row("wmemcpy", &[Value, Value]).with(Copy(4)).within(0),
    row("wmemmove", &[Value, Value]).with(Move(4)).within(0),
    row("wmemset", &[Value]).with(Fill(4)).within(0),
    row("bzero explicit_bzero", &[Writes(Argument(1), All)]),
    row("memcmp bcmp", &[Value, Value]).with(CompareBytes),
    row("memchr", &[Value]).with(FindByte).within(0),
    row("memrchr", &[Consults(Argument(2))]).within(0),
    row("memmem", &[Reads(Argument(1)), Value, Reads(Argument(3))]).within(0),
    row("qsort qsort_r", &[Value, Value, Value, Value]).with(Sort),
    row("bsearch", &[Value, Consults(Product(2, 3)), Value, Value, Value]).within(1),
    row("mmap mmap64", &[Value]).with(Map),
    row("munmap mremap", &[Value]).with(Unmap),
    row("mprotect madvise msync mlock munlock", &[Value]),

    // Strings.
    row("strlen", &[Text]),
    row("strnlen", &[TextUpTo(1)]),
    row("strdup", &[Text]).new_block(),
    row("strndup", &[TextUpTo(1)]).new_block(),
    row("strcpy stpcpy __strcpy_chk __stpcpy_chk", &[Value, Value]).with(CopyText(1, false)).within(0),
    row("strncpy stpncpy __strncpy_chk __stpncpy_chk", &[Value, Value]).with(CopyText(1, true)).within(0),
    row("strcat __strcat_chk", &[Value, Value]).with(AppendText(1, false)).within(0),
    row("strncat __strncat_chk", &[Value, Value]).with(AppendText(1, true)).within(0),
    row("strcmp", &[Value, Value]).with(CompareText(true, false)),
    row("strncmp", &[Value, Value]).with(CompareText(true, true)),
    row("strcasecmp", &[Value, Value]).with(CompareText(false, false)),
    row("strncasecmp", &[Value, Value]).with(CompareText(false, true)),
    row("strcoll strverscmp", &[Text, Text]),
    row("strchr strchrnul index", &[TextUntil(1)]).within(0),
    row("strrchr rindex", &[Text]).within(0),
    row("strstr strcasestr strpbrk", &[TextStart, Text]).within(0),
    row("strspn strcspn", &[TextStart, Text]),
    row("strtok", &[Value, Text]).with(Tokenize),
    row("strtok_r", &[Value, Text, sets(8)]).with(TokenizeAt),
    row("strsep", &[Consults(Bytes(8)), Text]).with(Separate),
    row("atoi atol atoll atof", &[Number]),
    row("strtol strtoll strtoul strtoull strtoimax strtoumax strtod strtof strtold __isoc23_strtol __isoc23_strtoll \
         __isoc23_strtoul __isoc23_strtoull __isoc23_strtoimax __isoc23_strtoumax", &[Number, Maybe(&End(0))]),
    row("wcslen", &[WideText]),
    row("wcsdup", &[WideText]).new_block(),
    row("wcscmp wcscoll", &[WideText, WideText]),
    row("wcschr wcsrchr", &[WideText]).within(0),
    row("wcscpy", &[Value, Value]).with(CopyText(4, false)).within(0),
    row("wcsncpy", &[Value, Value]).with(CopyText(4, true)).within(0),
    row("wcscat", &[Value, Value]).with(AppendText(4, false)).within(0),
    row("wcsncat", &[Value, Value]).with(AppendText(4, true)).within(0),
    row("mbtowc", &[Maybe(&sets(4)), Maybe(&Reads(OneUnlessZero(2)))]),
    row("mbrtowc", &[Maybe(&sets(4)), Maybe(&Reads(OneUnlessZero(2))), Value, SHIFT_STATE]),
    row("setlocale", &[Value, Maybe(&Text)]),

    // Numbers.
    row("frexp frexpf frexpl modff lgamma_r", &[Value, sets(4)]),
    row("modf", &[Value, sets(8)]),
    row("sincos", &[Value, sets(8), sets(8)]),
    row("sincosf", &[Value, sets(4), sets(4)]),
    row("rand_r", &[And(&Reads(Bytes(4)), &Updates(Bytes(4)))]),

    // Streams.
    row("fopen fopen64 popen", &[Text, Text]).new_block(),
    row("fdopen", &[Value, Text]).new_block(),
    row("opendir", &[Text]).new_block(),
    row("freopen freopen64", &[Maybe(&Text), Text, Value]).with(Reopen).within(2),
    row("fmemopen", &[Maybe(&And(&Consults(Argument(1)), &Borrows)), Value, Text]).new_block(),
    row("open_memstream open_wmemstream", &[sets(8), sets(8)]).new_block(),
    row("fclose pclose closedir", &[Closes]),
    row("fflush", &[Maybe(&Stream)]),
    row("fgetc getc getc_unlocked feof ferror clearerr fileno ftell ftello ftello64 fseek fseeko fseeko64 rewind rewinddir \
         flockfile funlockfile __uflow", &[Stream]),
    row("readdir readdir64", &[Stream]).within(0),
    row("setbuf setvbuf setbuffer", &[Stream, Borrows]).with(SetBuffer),
    row("fputc putc putc_unlocked ungetc", &[Value, Stream]),
    row("fputs fputs_unlocked", &[Text, Stream]),
    row("puts", &[Text]).with(Prints),
    row("putchar", &[]).with(Prints),
    row("perror", &[Maybe(&Text)]),
    row("gets", &[Consults(Bytes(1))]).with(Gets).within(0),
    row("fgets fgets_unlocked", &[Writes(Argument(1), Line), Value, Stream]).within(0),
    row("getline", &[Updates(Bytes(8)), Updates(Bytes(8)), Stream]).with(GetLine),
    row("getdelim __getdelim", &[Updates(Bytes(8)), Updates(Bytes(8)), Value, Stream]).with(GetLine),
    row("fread fread_unlocked", &[Writes(Product(1, 2), Items(1)), Value, Value, Stream]),
    row("fwrite fwrite_unlocked", &[Emits(Product(1, 2)), Value, Value, Stream]),
    row("fgetpos", &[Stream, fills(16)]),
    row("fsetpos", &[Stream, Consults(Bytes(16))]),

    // Formats.
    row("printf", &[Format]).with(Prints),
    row("vprintf", &[FormatList, Value]).with(Prints),
    row("fprintf", &[Stream, Format]),
    row("vfprintf", &[Stream, FormatList, Value]),
    row("dprintf syslog __printf_chk", &[Value, Format]),
    row("vdprintf vsyslog", &[Value, FormatList, Value]),
    row("__fprintf_chk", &[Stream, Value, Format]),
    row("sprintf", &[Value, Format]).with(PrintsInto(1)),
    row("vsprintf", &[Value, FormatList, Value]).with(PrintsInto(1)),
    row("snprintf", &[Value, Value, Format]).with(PrintsInto(2)),
    row("vsnprintf", &[Value, Value, FormatList, Value]).with(PrintsInto(2)),
    row("asprintf", &[sets(8), Format]).with(Allocates),
    row("vasprintf", &[sets(8), FormatList, Value]).with(Allocates),
    row("register_printf_function register_printf_specifier register_printf_modifier", &[]).with(ExtendsFormats),
    row("scanf __isoc99_scanf __isoc23_scanf", &[ScanFormat]),
    row("vscanf __isoc99_vscanf __isoc23_vscanf", &[ScanFormatList, Value]),
    row("fscanf __isoc99_fscanf __isoc23_fscanf", &[Stream, ScanFormat]),
    row("vfscanf __isoc99_vfscanf __isoc23_vfscanf", &[Stream, ScanFormatList, Value]),
    row("sscanf __isoc99_sscanf __isoc23_sscanf", &[TextStart, ScanFormat]),
    row("vsscanf __isoc99_vsscanf __isoc23_vsscanf", &[TextStart, ScanFormatList, Value]),

    // Files.
    row("read pread pread64", &[Value, Writes(Argument(2), Count)]),
    row("write pwrite pwrite64", &[Value, Emits(Argument(2))]),
    row("readv preadv preadv64", &[Value, Scatters(2)]),
    row("writev pwritev pwritev64", &[Value, Gathers(2)]),
    row("open open64 creat access chdir chmod chown mkdir mkfifo rmdir unlink remove truncate", &[Text]),
    row("openat openat64 unlinkat mkdirat faccessat", &[Value, Text]),
    row("rename link symlink", &[Text, Text]),
    row("mkstemp mkstemp64", &[EditsText]),
    row("mkdtemp", &[EditsText]).within(0),
    row("stat stat64 lstat lstat64", &[Text, STAT]),
    row("fstat fstat64", &[Value, STAT]),
    row("readlink", &[Text, Writes(Argument(2), Count)]),
    row("getcwd", &[Maybe(&Writes(Argument(1), String))]).gives(Gives::IntoOrNew(0)),
    row("realpath", &[Text, Maybe(&Writes(Bytes(4096), String))]).gives(Gives::IntoOrNew(1)),
    row("scandir scandir64", &[Text, fills(8)]),
    row("pipe pipe2", &[fills(8)]),
    row("poll", &[Maybe(&And(&Members(Times(1, 8), 8, &[(0, 6)]), &Updates(Times(1, 8))))]),
    row("select", &[Value, DESCRIPTORS, DESCRIPTORS, DESCRIPTORS, Maybe(&And(&TIMESPEC, &Updates(Bytes(16))))]),
    row("epoll_ctl", &[Value, Value, Value, Maybe(&Consults(Bytes(EVENT)))]).with(KeepsInside(3, EVENT_DATA)),
    row("epoll_wait epoll_pwait", &[Value, Writes(Times(2, EVENT as _), Things(EVENT as _))]),
    row("getrandom", &[Writes(Argument(1), Count)]),

    // Sockets.
    row("socketpair", &[Value, Value, Value, fills(8)]),
    row("bind connect", &[Value, Consults(Argument(2))]),
    row("accept accept4 getsockname getpeername", &[Value, Maybe(&SizedBy(2)), LENGTH]),
    row("send", &[Value, Emits(Argument(2))]),
    row("recv", &[Value, Maybe(&Writes(Argument(2), Count))]),
    row("sendto", &[Value, Emits(Argument(2)), Value, Value, Maybe(&Consults(Argument(5)))]),
    row("recvfrom", &[Value, Maybe(&Writes(Argument(2), Count)), Value, Value, Maybe(&SizedBy(5)), LENGTH]),
    row("inet_ntop", &[Value, Reads(OfAddress(0)), Writes(Argument(3), String)]).within(2),
    row("inet_pton", &[Value, Text, Writes(OfAddress(0), IfPositive)]),

    // Processes.
    row("exit _exit _Exit quick_exit", &[]).with(Exit),
    row("getenv secure_getenv", &[Text]).with(GetEnvironment),
    row("putenv", &[Text]).with(PutEnvironment),
    row("setenv", &[Text, Text]),
    row("unsetenv", &[Text]),
    row("system", &[Maybe(&Text)]),
    row("execv execvp", &[Text, Texts]),
    row("execve", &[Text, Maybe(&Texts), Maybe(&Texts)]),
    row("wait", &[Maybe(&Writes(Bytes(4), IfPositive))]),
    row("waitpid", &[Value, Maybe(&Writes(Bytes(4), IfPositive))]),
    row("gethostname", &[Writes(Argument(1), IfSuccessful)]),
    row("uname", &[fills(390)]),
    row("getrusage", &[Value, fills(144)]),
    row("getrlimit getrlimit64", &[Value, fills(16)]),
    row("setjmp _setjmp sigsetjmp __sigsetjmp", &[Value]).with(SetJump),
    row("longjmp _longjmp siglongjmp __longjmp_chk", &[Consults(Bytes(64))]).with(LongJump),
    row("sigaction", &[Value, Maybe(&depends_on(152, &[(0, 16), (136, 4)])), Maybe(&fills(152))]),
    row("sigemptyset sigfillset", &[sets(SIGNALS)]),
    row("sigaddset sigdelset sigismember", &[depends_on(SIGNALS, &[(0, 8)])]),
    row("sigprocmask pthread_sigmask", &[Value, Maybe(&depends_on(SIGNALS, &[(0, 8)])), Maybe(&fills(SIGNALS))]),
    row("sigaltstack", &[Maybe(&Consults(Bytes(24))), Maybe(&fills(24))]).with(KeepsInside(0, 0)),

    // Time.
    row("time", &[Maybe(&sets(8))]),
    row("clock_gettime clock_getres", &[Value, Maybe(&fills(16))]),
    row("gettimeofday", &[Maybe(&fills(16))]),
    row("localtime gmtime ctime", &[TIME]),
    row("localtime_r gmtime_r", &[TIME, sets(TM)]).within(1),
    row("mktime", &[And(&depends_on(TM, &[(0, 24), (32, 4)]), &Updates(Bytes(TM)))]),
    row("timegm", &[And(&depends_on(TM, &[(0, 24)]), &Updates(Bytes(TM)))]),
    row("asctime", &[depends_on(TM, &[(0, 28)])]),
    row("ctime_r", &[TIME, DATE]).within(1),
    row("asctime_r", &[depends_on(TM, &[(0, 28)]), DATE]).within(1),
    row("strftime", &[Writes(Argument(1), CountAndZero), Value, Text, Consults(Bytes(TM))]).with(FormatTime),
    row("nanosleep", &[TIMESPEC, Maybe(&sets(16))]),

    // Threads.
    row("pthread_create", &[sets(8), Maybe(&Consults(Bytes(56))), Value, Value]).with(CreateThread),
    row("pthread_join", &[Value, Maybe(&sets(8))]),
    row("pthread_setspecific tss_set", &[Value, Keeps]),
    row("pthread_mutex_init", &[sets(40), Maybe(&Reads(Bytes(4)))]),
    row("pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock mtx_lock mtx_trylock mtx_unlock", &[MUTEX]),
    row("pthread_mutex_destroy mtx_init mtx_destroy", &[Updates(Bytes(40))]),
    row("pthread_cond_init cnd_init pthread_cond_destroy cnd_destroy", &[Updates(Bytes(48))]),
    row("pthread_cond_signal pthread_cond_broadcast cnd_signal cnd_broadcast", &[CONDITION]),
    row("pthread_cond_wait cnd_wait", &[CONDITION, MUTEX]),
    row("pthread_cond_timedwait cnd_timedwait", &[CONDITION, MUTEX, TIMESPEC]),
    row("pthread_rwlock_init pthread_rwlock_destroy pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock", &[Updates(Bytes(56))]),
    row("pthread_barrier_init pthread_barrier_destroy pthread_barrier_wait sem_init sem_destroy sem_wait sem_trywait sem_post", &[Updates(Bytes(32))]),
];

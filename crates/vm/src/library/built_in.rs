//! The library functions that the VM provides itself.

use super::call::BuiltIn;
use super::format::Values::{Arguments, List};
use super::scan::Source;
use super::strings::Returns::{End, Start};
use super::{heap, lines, locale, print, process, scan, signals, sort, strings};

/// Each row has names, with spaces between.
pub const TABLE: &[(&str, BuiltIn)] = &[
    ("malloc", heap::malloc),
    ("calloc", heap::calloc),
    ("realloc", heap::realloc),
    ("reallocarray", heap::reallocarray),
    ("aligned_alloc memalign", heap::aligned_alloc),
    ("posix_memalign", heap::posix_memalign),
    ("free", heap::free),
    ("malloc_usable_size", heap::usable_size),
    ("strdup", |call| heap::duplicate(call, u64::MAX, 1)),
    ("strndup", heap::strndup),
    ("wcsdup", |call| heap::duplicate(call, u64::MAX, 4)),
    ("getline", |call| lines::read_line(call, b'\n'.into(), 2)),
    ("getdelim __getdelim", lines::getdelim),
    ("memcpy", |call| strings::copy(call, 1, Start)),
    ("mempcpy", |call| strings::copy(call, 1, End)),
    ("wmemcpy", |call| strings::copy(call, 4, Start)),
    ("memmove", |call| strings::shift(call, 0, 1)),
    ("bcopy", |call| strings::shift(call, 1, 0)),
    ("memset", strings::memset),
    ("bzero explicit_bzero", strings::bzero),
    ("memcmp bcmp", strings::memcmp),
    ("memchr", strings::memchr),
    ("strlen", |call| Ok(call.text(0).length.into())),
    ("strnlen", strings::strnlen),
    ("strncmp", strings::strncmp),
    ("strcpy", |call| strings::copy_text(call, 1, Start)),
    ("stpcpy", |call| strings::copy_text(call, 1, End)),
    ("wcscpy", |call| strings::copy_text(call, 4, Start)),
    ("strncpy", |call| strings::copy_padded(call, Start)),
    ("stpncpy", |call| strings::copy_padded(call, End)),
    ("strcat", |call| strings::append(call, u64::MAX, 1)),
    ("wcscat", |call| strings::append(call, u64::MAX, 4)),
    ("strncat", strings::strncat),
    ("strsep", strings::strsep),
    ("gets", lines::gets),
    ("__ctype_b_loc", |call| locale::character_table(call, 2)),
    ("__ctype_tolower_loc __ctype_toupper_loc", |call| {
        locale::character_table(call, 4)
    }),
    ("setlocale uselocale", locale::change_locale),
    ("sprintf", |call| print::to_buffer(call, 1, Arguments)),
    ("vsprintf", |call| print::to_buffer(call, 1, List)),
    ("snprintf", |call| print::to_buffer(call, 2, Arguments)),
    ("vsnprintf", |call| print::to_buffer(call, 2, List)),
    ("asprintf", |call| print::to_heap(call, Arguments)),
    ("vasprintf", |call| print::to_heap(call, List)),
    ("scanf", |call| scan::scan(call, Source::Input, Arguments)),
    ("vscanf", |call| scan::scan(call, Source::Input, List)),
    ("fscanf", |call| scan::scan(call, Source::Stream, Arguments)),
    ("vfscanf", |call| scan::scan(call, Source::Stream, List)),
    ("sscanf", |call| scan::scan(call, Source::Text, Arguments)),
    ("vsscanf", |call| scan::scan(call, Source::Text, List)),
    ("qsort", |call| sort::qsort(call, None)),
    ("qsort_r", |call| sort::qsort(call, Some(4))),
    ("bsearch", sort::bsearch),
    ("exit", process::exit),
    ("quick_exit", process::quick_exit),
    ("atexit", |call| {
        process::at_exit(call, process::Takes::Nothing)
    }),
    ("on_exit", |call| {
        process::at_exit(call, process::Takes::StatusAndArgument)
    }),
    ("__cxa_atexit", |call| {
        process::at_exit(call, process::Takes::Argument)
    }),
    ("at_quick_exit", process::at_quick_exit),
    ("fork vfork", process::fork),
    ("pthread_atfork", process::at_fork),
    ("pthread_exit thrd_exit", process::exit_thread),
    ("__pthread_register_cancel", process::push_cleanup),
    ("__pthread_unregister_cancel", process::pop_cleanup),
    ("__pthread_unwind_next", process::unwind_thread),
    ("pthread_attr_setstacksize", process::set_stack_size),
    ("setjmp _setjmp", |call| signals::set_jump(call, false)),
    ("sigsetjmp __sigsetjmp", signals::sigsetjmp),
    (
        "longjmp _longjmp siglongjmp __longjmp_chk",
        signals::long_jump,
    ),
    ("signal bsd_signal", |call| {
        signals::signal(call, libc::SA_RESTART)
    }),
    ("sysv_signal __sysv_signal", |call| {
        signals::signal(call, libc::SA_RESETHAND | libc::SA_NODEFER)
    }),
    ("sigaction", signals::sigaction),
    (
        "getcontext makecontext swapcontext setcontext pthread_cancel clone",
        |call| {
            let what = format!("'{}'", call.name);
            call.cpu.refuse(&what)
        },
    ),
];

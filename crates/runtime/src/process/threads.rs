//! What the runtime keeps for each thread, and the start of a new one.

use core::ptr;
use core::sync::atomic::{AtomicU32, Ordering};

use quad_fault::words::Class;

use super::objects::Pointer;
use super::system::{self, Lock, libc};
use super::{calls, definedness, heap, library, start, state};
use crate::interface::{self, Frame, UNKNOWN};

const SIGNAL_STACK_SIZE: u64 = 64 << 10;

/// It outlives its thread, and then serves another, with the free blocks that it has collected.
pub struct Thread {
    next_spare: *mut Thread,
    pub culprit: definedness::Culprit,
    pub substitutes: calls::Substitutes,
    pub scan: library::Snapshot,
    /// What the library call in progress was given: the argument for a new thread, or the identity of a string to split.
    pub thread_argument: Pointer,
    pub edited: u64,
    pub cache: heap::Cache,
    /// How many calls of `__lsan_disable` are in force.
    pub ignores_leaks: u32,
}

pub struct Threads {
    pub lock: Lock,
    spares: *mut Thread,
    key: u32,
    /// How many that the program has created are running.
    pub running: AtomicU32,
    /// Serves every thread that is in its last moments. Its cache is used only under the lock.
    pub shared: Thread,
}

pub unsafe fn start() {
    libc::pthread_key_create(&mut state::get().threads.key, end);
    current();
}

#[inline]
pub unsafe fn current() -> &'static mut Thread {
    match state::local().thread.as_mut() {
        Some(thread) => thread,
        None => adopt(),
    }
}

/// Whether `address` is in the record of this thread, or of one that has ended. Their caches point to blocks that they do not keep.
pub unsafe fn has_record_at(address: u64) -> bool {
    let holds = |thread: *mut Thread| {
        (thread as u64..thread as u64 + size_of::<Thread>() as u64).contains(&address)
    };
    let mut spare = state::get().threads.spares;
    while !spare.is_null() && !holds(spare) {
        spare = (*spare).next_spare;
    }
    !spare.is_null() || holds(state::local().thread)
}

#[cold]
unsafe fn adopt() -> &'static mut Thread {
    let threads = &mut state::get().threads;
    // In case of a signal.
    state::local().thread = &mut threads.shared;
    threads.lock.acquire();
    let mut thread = threads.spares;
    if let Some(spare) = thread.as_ref() {
        threads.spares = spare.next_spare;
    }
    threads.lock.release();
    if thread.is_null() {
        let Some(start) = system::map_anywhere(SIGNAL_STACK_SIZE + size_of::<Thread>() as u64)
        else {
            return &mut threads.shared;
        };
        thread = (start + SIGNAL_STACK_SIZE) as *mut Thread;
    }
    state::local().thread = thread;
    system::set_signal_stack(thread as u64 - SIGNAL_STACK_SIZE, SIGNAL_STACK_SIZE);
    libc::pthread_setspecific(threads.key, thread as u64);
    &mut *thread
}

unsafe extern "C" fn end(thread: u64) {
    let threads = &mut state::get().threads;
    let thread = thread as *mut Thread;
    if (*thread).next_spare == thread {
        threads.running.fetch_sub(1, Ordering::Release);
    }
    state::local().thread = &mut threads.shared;
    state::local().innermost = state::OUTERMOST_FRAME as *mut Frame;
    system::set_signal_stack(0, 0);
    threads.lock.acquire();
    (*thread).ignores_leaks = 0;
    (*thread).next_spare = threads.spares;
    threads.spares = thread;
    threads.lock.release();
}

type Routine = unsafe extern "C" fn(u64) -> u64;

struct Launch {
    routine: Routine,
    argument: u64,
    identity: u64,
}

/// Takes the place of the C library's, so that the argument keeps its identity and the stack has room for the checks.
#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_pthread_create(
    thread: u64,
    attributes: *const [u64; 8],
    routine: Routine,
    argument: u64,
) -> i32 {
    const NO_RESOURCES: i32 = 11;
    start::ensure();
    let create: unsafe extern "C" fn(u64, *const [u64; 8], Routine, u64) -> i32 =
        core::mem::transmute(libc::dlsym(libc::NEXT_LIBRARY, c"pthread_create".as_ptr()));
    let launch = heap::allocate_plainly(size_of::<Launch>() as u64) as *mut Launch;
    if launch.is_null() {
        return NO_RESOURCES;
    }
    let identity = library::identity_for_new_thread(argument).unwrap_or(UNKNOWN);
    launch.write(Launch {
        routine,
        argument,
        identity,
    });

    let roomier = attributes
        .as_ref()
        .map(|attributes| with_larger_stack(attributes));
    let running = &state::get().threads.running;
    running.fetch_add(1, Ordering::Relaxed);
    let error = create(
        thread,
        roomier.as_ref().map_or(ptr::null(), ptr::from_ref),
        run,
        launch as u64,
    );
    if error != 0 {
        running.fetch_sub(1, Ordering::Relaxed);
        heap::free_plainly(launch as u64);
    }
    error
}

/// Checked frames are larger, so a small stack that was enough no longer is.
unsafe fn with_larger_stack(attributes: &[u64; 8]) -> [u64; 8] {
    const AMPLE: u64 = 8 << 20;
    let mut attributes = *attributes;
    let mut start = 0;
    let mut size = 0;
    libc::pthread_attr_getstack(&attributes, &mut start, &mut size);
    let is_given = start.wrapping_add(size) != 0;
    libc::pthread_attr_getstacksize(&attributes, &mut size);
    if !is_given && size < AMPLE {
        libc::pthread_attr_setstacksize(&mut attributes, (4 * size + (64 << 10)).min(AMPLE));
    }
    attributes
}

unsafe extern "C" fn run(launch: u64) -> u64 {
    let Launch {
        routine,
        argument,
        identity,
    } = (launch as *const Launch).read();
    let thread = current();
    // This marks it as one that is counted.
    thread.next_spare = thread;
    heap::free_plainly(launch);

    #[repr(C)]
    struct Call(Frame, u64);
    let hash = interface::signature_hash(&[Class::Pointer, Class::Pointer]);
    let frame = Frame {
        caller: ptr::null_mut(),
        site: ptr::null(),
        stamp: routine as usize as u64 + u64::from(hash),
        results: [0; 2],
        companions: [],
    };
    let mut call = Call(frame, identity);
    state::local().innermost = (&raw mut call).cast();
    let result = routine(argument);
    state::local().innermost = state::OUTERMOST_FRAME as *mut Frame;
    result
}

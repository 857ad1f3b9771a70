//! Sets the process up, or joins the copy of the runtime that has.

use core::sync::atomic::{AtomicBool, Ordering};

use super::machine;
use super::state::{self, CONTROL, STATE, State};
use super::system::{self, Mapped, libc};
use super::{heap, library, objects, options, report, signals, threads};
use crate::interface::{self, ENTRIES};

/// The address space is cut into this many regions, and shadows are reserved for whole ones.
const REGIONS: u32 = 128;

const VERSION: u64 = (interface::hash(env!("CARGO_PKG_VERSION").as_bytes()) as u64) << 32
    | size_of::<State>() as u64;

static HAS_STARTED: AtomicBool = AtomicBool::new(false);
static IS_FIRST_COPY: AtomicBool = AtomicBool::new(false);
static HAS_LIBRARY: AtomicBool = AtomicBool::new(false);
static IS_EXECUTABLE: AtomicBool = AtomicBool::new(false);

/// Whether this copy is an executable's.
pub fn is_executable() -> bool {
    IS_EXECUTABLE.load(Ordering::Relaxed)
}

/// An executable calls this before any constructor.
#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_start(count: i32, arguments: u64) {
    IS_EXECUTABLE.store(true, Ordering::Relaxed);
    ensure();
    super::units::add_arguments(count as u64, arguments);
    find_routines();
}

#[inline]
pub unsafe fn ensure() {
    if !HAS_STARTED.load(Ordering::Relaxed) {
        start();
    }
}

/// It calls nothing that allocates, since `malloc` may be what has called it.
#[cold]
unsafe fn start() {
    HAS_STARTED.store(true, Ordering::Relaxed);
    match system::reserve(CONTROL, ENTRIES - CONTROL) {
        Mapped::Newly => set_up(),
        Mapped::Already if state::control().version == VERSION => {}
        Mapped::Already => system::give_up(
            "Quad's checks need the address 0x7ffe0000, which is taken; link every checked part with one version of Quad",
        ),
        Mapped::Refused => refuse_to_start(),
    }
    machine::__quad_innermost_distance = state::control()
        .local_offset
        .wrapping_sub(machine::own_local_offset());
}

fn refuse_to_start() -> ! {
    system::give_up(
        "Quad's checks need 150 MB of address space, and three times what the program uses; raise 'ulimit -v'",
    )
}

unsafe fn set_up() {
    IS_FIRST_COPY.store(true, Ordering::Relaxed);
    // It would spend minutes on the reservations below.
    const RUNNING_ON_VALGRIND: u64 = 0x1001;
    if machine::ask_valgrind(&[RUNNING_ON_VALGRIND, 0, 0, 0, 0, 0]) != 0 {
        system::give_up(
            "Quad's checks cannot run under valgrind; run the program alone, or build it without '-fsanitize='",
        );
    }
    if system::reserve(
        STATE,
        (size_of::<State>() as u64).next_multiple_of(system::PAGE),
    ) != Mapped::Newly
    {
        refuse_to_start();
    }
    let control = state::control();
    control.version = VERSION;
    control.local_offset = machine::own_local_offset();
    control.steps_left = i64::MAX;
    state::get().original_stack_limit = system::stack_limits()[0];
    // If a limit refuses this or a shadow, the handler of segmentation faults maps what is touched.
    system::reserve(ENTRIES, STATE - ENTRIES);
    place_shadows();
    threads::start();
    signals::handle_crashes();
    objects::start();
    library::start();
    report::remember_standard_error();
}

unsafe fn region_of(address: u64) -> u32 {
    (address >> state::get().region_bits) as u32
}

/// The set of regions that holds just that of `address`, or nothing if it is past them all.
pub unsafe fn region_set(address: u64) -> u128 {
    1_u128.checked_shl(region_of(address)).unwrap_or(0)
}

/// Chooses masks that take the regions in use to regions that are not, and reserves those.
unsafe fn place_shadows() {
    let region_bits = machine::address_bits() - REGIONS.ilog2();
    state::get().region_bits = region_bits;
    // Where regions are small, the tables take several, which need no shadows.
    let tables = 2 * region_set(STATE + size_of::<State>() as u64) - 1;
    let code = region_of(place_shadows as *const () as u64);
    let libraries =
        region_of(libc::dlsym as *const () as u64).max(region_of(machine::thread_pointer()));
    let stack = region_of(machine::stack_pointer());
    let mut used: u128 = 1;
    // Later mappings may spill over into a neighbour.
    for region in [
        code,
        code + 1,
        libraries.saturating_sub(1),
        libraries,
        libraries + 1,
        stack,
    ] {
        if region < REGIONS {
            used |= 1 << region;
        }
    }
    let heap = (REGIONS / 2..REGIONS)
        .find(|region| used & 1 << region == 0)
        .unwrap_or(1);
    used |= 1 << heap;

    let state = state::get();
    let control = state::control();
    state.shadowed = used;
    // A pointer a little before the heap must still be in its region.
    control.heap_start = (u64::from(heap) << region_bits) + (1 << (region_bits - 4));
    state.heap_room = 15 << (region_bits - 4);
    let regions = |set: u128| (0..REGIONS).filter(move |region| set & 1 << region != 0);
    let flipped = |flip: u32| regions(used).fold(0, |set, region| set | 1_u128 << (region ^ flip));
    let mut taken = used | tables;
    // Its skew pushes the end of a shadow into the next region. A later shadow may have that one, since its skew is greater.
    for mask in [
        &mut control.definedness_mask,
        &mut control.identity_mask,
        &mut control.poison_mask,
    ] {
        let fits = |own: u128| own >> (REGIONS - 1) == 0 && (own | own << 1) & taken == 0;
        let Some(flip) = (1..REGIONS).rev().find(|&flip| fits(flipped(flip))) else {
            system::give_up("Quad's checks find no room for their shadows in this address space");
        };
        let own = flipped(flip);
        taken |= own;
        state.shadows |= own | own << 1;
        *mask = u64::from(flip) << region_bits;
    }
    for region in regions(state.shadows) {
        system::reserve(u64::from(region) << region_bits, 1 << region_bits);
    }
}

unsafe fn find_routines() {
    for (index, name) in [c"memmove", c"memset", c"memcmp", c"strlen"]
        .into_iter()
        .enumerate()
    {
        let address = libc::dlsym(libc::NEXT_LIBRARY, name.as_ptr());
        if address != 0 {
            machine::__quad_routines[index] = address;
        }
    }
}

/// Finishes the start, once the C library is ready and has the environment.
pub unsafe fn read_options() {
    if HAS_LIBRARY.swap(true, Ordering::Relaxed) {
        return;
    }
    if !is_executable() {
        find_routines();
    }
    if !IS_FIRST_COPY.load(Ordering::Relaxed) {
        return;
    }
    if !is_executable() {
        // Its handlers and its thread-local serve every copy, so the library must never be unloaded.
        const LAZY_NO_LOAD_NO_DELETE: i32 = 0x1005;
        let mut info = [0; 4];
        if libc::dladdr(read_options as *const () as u64, &mut info) != 0 {
            libc::dlopen(info[0], LAZY_NO_LOAD_NO_DELETE);
        }
    }
    options::read();
    signals::explain_interruptions();
    libc::__register_atfork(before_fork, after_fork, after_fork_in_child, 0);
}

/// A child must not start with a lock that another thread holds.
unsafe extern "C" fn before_fork() {
    state::get().threads.lock.acquire();
    state::get().heap.lock.acquire();
}

unsafe extern "C" fn after_fork() {
    state::get().heap.lock.release();
    state::get().threads.lock.release();
}

unsafe extern "C" fn after_fork_in_child() {
    state::get().reports.lock.release();
    state::get().units.lock.release();
    after_fork();
}

/// An executable calls this after its destructors.
#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_finish() {
    machine::with_registers_saved(heap::leaks::check_at_exit);
}

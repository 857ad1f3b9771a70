//! The program's threads are the host's. They take turns at the machine.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use quad_host::process::keeping_errno;
use rustc_hash::FxHashMap;

use super::fault::Suspect;
use super::{Cpu, Machine, Process, Unwind};
use crate::bytecode::Pc;
use crate::image::VariableId;
use crate::memory::{Memory, Pointer, StackId};
use crate::report::Place;

/// What a thread's stack holds if the system sets no limit, and the most that it ever does.
const DEFAULT_STACK: u64 = 8 << 20;
const LARGEST_STACK: u64 = 1 << 30;

pub struct Thread {
    number: u64,
    pub stack: StackId,
    pub top: u64,
    /// Zero if it has no frame.
    pub bp: u64,
    pub pc: Pc,
    /// The bytes that its stack would hold natively, and those that are left.
    pub capacity: u64,
    pub room: i64,
    /// The BP of each frame that the host has called, outermost first.
    pub activations: Vec<u64>,
    pub variables: FxHashMap<VariableId, Pointer>,
    pub suspect: Option<Suspect>,
    /// The last frame that returned without a result, and where it did so.
    pub lacks_result: Option<(u64, Place)>,
    /// Whether the latest call of a library had a null argument. The processor reports some bad addresses as zero.
    pub passed_null: bool,
    /// The contexts that `pthread_cleanup_push` has saved.
    pub cleanups: Vec<Pointer>,
    /// What it passed to `pthread_exit`.
    pub exit_value: Option<u64>,
}

impl Thread {
    pub(super) fn new(number: u64, memory: &mut Memory, capacity: Option<u64>) -> Option<Thread> {
        let usual = quad_host::process::stack_limit().unwrap_or(if number == MAIN {
            LARGEST_STACK
        } else {
            DEFAULT_STACK
        });
        let capacity = usual.max(capacity.unwrap_or(0)).min(LARGEST_STACK);
        let (stack, top) = memory.new_stack(capacity)?;
        Some(Thread {
            number,
            stack,
            top,
            bp: 0,
            pc: Pc::from_bits(0),
            capacity,
            room: capacity as i64,
            activations: Vec::new(),
            variables: FxHashMap::default(),
            suspect: None,
            lacks_result: None,
            passed_null: false,
            cleanups: Vec::new(),
            exit_value: None,
        })
    }
}

pub(super) const MAIN: u64 = 1;

#[derive(Default)]
pub struct Turns {
    machine: Mutex<Option<Machine>>,
    waiting: AtomicU64,
    /// How often a waiting thread has got its turn.
    handovers: AtomicU64,
    last_number: AtomicU64,
    /// The threads that have ended, and whose stacks can go.
    ended: Mutex<Vec<u64>>,
}

/// Tells the machine when its thread ends.
struct Farewell(Cell<Option<&'static Turns>>);

impl Drop for Farewell {
    fn drop(&mut self) {
        if let Some(turns) = self.0.get() {
            turns
                .ended
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(NUMBER.get());
        }
    }
}

thread_local! {
    static NUMBER: Cell<u64> = const { Cell::new(0) };
    static FAREWELL: Farewell = const { Farewell(Cell::new(None)) };
}

impl Turns {
    pub(super) fn start(&self, machine: Machine) {
        NUMBER.set(MAIN);
        self.last_number.store(MAIN, Relaxed);
        *self.lock() = Some(machine);
    }

    #[inline]
    fn lock(&self) -> MutexGuard<'_, Option<Machine>> {
        self.machine.try_lock().unwrap_or_else(|_| {
            self.waiting.fetch_add(1, Relaxed);
            let turn =
                keeping_errno(|| self.machine.lock().unwrap_or_else(PoisonError::into_inner));
            self.waiting.fetch_sub(1, Relaxed);
            self.handovers.fetch_add(1, Relaxed);
            turn
        })
    }
}

impl Process {
    #[inline]
    pub(super) fn take_turn(&'static self) -> Cpu {
        let mut cpu = Cpu {
            process: self,
            image: &self.image,
            turn: None,
        };
        cpu.wait_for_turn();
        cpu
    }
}

impl Cpu {
    #[inline]
    fn wait_for_turn(&mut self) {
        self.turn = Some(self.process.turns.lock());
        if self.thread.number != NUMBER.get() {
            self.switch_thread();
        }
    }

    fn switch_thread(&mut self) {
        if let Some(position) = self
            .others
            .iter()
            .position(|thread| thread.number == NUMBER.get())
        {
            let Machine { thread, others, .. } = &mut **self;
            return std::mem::swap(thread, &mut others[position]);
        }
        let turns = &self.process.turns;
        NUMBER.set(turns.last_number.fetch_add(1, Relaxed) + 1);
        // Destructors of thread-specific data come after the farewell, and the thread is then kept for good.
        let _ = FAREWELL.try_with(|farewell| farewell.0.set(Some(turns)));
        let capacity = self.library.largest_stack;
        let Some(thread) = Thread::new(NUMBER.get(), &mut self.memory, Some(capacity)) else {
            self.refuse("so many threads at once")
        };
        let previous = std::mem::replace(&mut self.thread, thread);
        self.others.push(previous);
        self.bury_threads();
        self.create_thread_locals();
    }

    fn bury_threads(&mut self) {
        let ended = std::mem::take(
            &mut *self
                .process
                .turns
                .ended
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        );
        let Machine { others, memory, .. } = &mut **self;
        for thread in others.extract_if(.., |thread| {
            ended.contains(&thread.number) && thread.bp == 0
        }) {
            memory.drop_stack(thread.stack);
            for tag in thread
                .variables
                .values()
                .filter_map(|variable| variable.tag())
            {
                memory
                    .objects
                    .live(tag)
                    .into_iter()
                    .for_each(|object| memory.free(object, [None; 3]));
            }
        }
    }

    /// Does something during which other threads may have the machine.
    #[inline]
    pub(super) fn out_of_turn<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.turn = None;
        let result = work();
        self.wait_for_turn();
        result
    }

    pub(super) fn let_others_run(&mut self) -> Result<(), Unwind> {
        let turns = &self.process.turns;
        if turns.waiting.load(Relaxed) > 0 {
            let before = turns.handovers.load(Relaxed);
            self.out_of_turn(|| {
                while turns.handovers.load(Relaxed) == before {
                    std::thread::yield_now();
                }
            });
        }
        if quad_host::signal::are_any_deferred() {
            self.take_signals()
        } else {
            Ok(())
        }
    }

    pub fn threads(&self) -> impl Iterator<Item = &Thread> {
        [&self.thread].into_iter().chain(&self.others)
    }

    /// After `fork`, only this thread goes on. The others' frames stay, as the owners of what they point to.
    pub fn forget_other_threads(&mut self) {
        self.process.turns.waiting.store(0, Relaxed);
    }

    /// Leaves all of the thread's frames.
    pub fn abandon_frames(&mut self) -> Unwind {
        let stack = self.thread.stack;
        self.memory.leave_frames(stack, u64::MAX);
        (self.thread.bp, self.thread.room) = (0, self.thread.capacity as i64);
        Unwind
    }
}

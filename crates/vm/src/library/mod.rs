//! Calls of library functions. There are three kinds.
//!
//! - The VM itself provides the *built-in* ones, which manage memory or control, or move pointers. See [`built_in`].
//! - One with a *contract* is called for real, once its arguments have been checked against that. See [`contracts`].
//! - Any other is trusted, and the VM forgets what it knew of the memory that it is given.

mod built_in;
mod call;
mod contracts;
mod enforce;
mod format;
mod heap;
mod lines;
mod locale;
mod print;
mod process;
mod rules;
mod scan;
mod signals;
mod sort;
mod strings;

use quad_host::Libraries;
use quad_ir::Signature;
use rustc_hash::FxHashMap;

use self::call::{BuiltIn, LibraryCall};
pub use self::process::end_main_thread;
use self::rules::Contract;
pub use self::signals::handle_signal;
use crate::bytecode::Pc;
use crate::image::{Import, ImportId};
use crate::machine::{Arguments, Cpu, Pace, Unwind};
use crate::memory::{Datum, Pointer};

/// Every program imports these, so that libraries can be given their addresses.
pub const ALWAYS_IMPORTED: [&str; 3] = ["exit", "free", "realloc"];

/// What the VM knows about an import.
pub struct Linked {
    /// In its library, or zero.
    pub address: u64,
    behaviour: Behaviour,
}

#[derive(Clone, Copy)]
enum Behaviour {
    BuiltIn(BuiltIn),
    Contract(&'static Contract),
}

/// What the built-in functions remember.
#[derive(Default)]
pub struct State {
    exit_handlers: Vec<process::ExitHandler>,
    quick_exit_handlers: Vec<Datum>,
    fork_handlers: Vec<[Datum; 3]>,
    signal_actions: FxHashMap<i32, signals::Action>,
    /// Where each stream was closed, until its address is used again.
    closed_streams: FxHashMap<u64, Pc>,
    /// For each of the tables behind `<ctype.h>`, a pointer to the VM's copy.
    character_tables: FxHashMap<u64, Pointer>,
    /// The most stack that the program has asked for a thread to have.
    pub largest_stack: u64,
}

/// The name that the program's source has for a function that the C library's headers rename.
fn plain_name(name: &str) -> &str {
    name.strip_prefix("__isoc99_")
        .or(name.strip_prefix("__isoc23_"))
        .unwrap_or(name)
}

impl Linked {
    pub fn find_all<'a>(
        imports: &'a [Import],
        libraries: &'a Libraries,
    ) -> impl Iterator<Item = Linked> {
        let mut behaviours: FxHashMap<&str, _> = imports
            .iter()
            .map(|import| (plain_name(&import.name), None))
            .collect();
        let built_in = built_in::TABLE
            .iter()
            .map(|&(names, function)| (names, Behaviour::BuiltIn(function)));
        for (names, behaviour) in contracts::TABLE
            .iter()
            .map(|row| (row.names, Behaviour::Contract(row)))
            .chain(built_in)
        {
            for name in names.split(' ') {
                behaviours
                    .entry(name)
                    .and_modify(|known| *known = Some(behaviour));
            }
        }
        imports.iter().map(move |import| {
            let is_ordinary = import.resolver.is_none();
            let address = is_ordinary
                .then(|| libraries.symbol(&import.name))
                .flatten()
                .unwrap_or(0);
            let behaviour = match behaviours[plain_name(&import.name)] {
                Some(behaviour) if is_ordinary => behaviour,
                _ if libraries.is_in_c_library(address) => {
                    Behaviour::Contract(&contracts::ORDINARY)
                }
                _ => Behaviour::Contract(&contracts::UNKNOWN),
            };
            Linked { address, behaviour }
        })
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self.behaviour, Behaviour::BuiltIn(_))
    }

    pub fn is_missing(&self) -> bool {
        self.address == 0 && !self.is_built_in()
    }

    /// Whether it only computes with its arguments, so that machine code may call it directly.
    pub fn is_arithmetic(&self) -> bool {
        matches!(
            self.behaviour,
            Behaviour::Contract(Contract {
                pace: Pace::Quick,
                rules: [],
                ..
            })
        ) && self.address != 0
    }
}

/// A function outside the program.
#[derive(Debug, Clone, Copy)]
pub enum Callee {
    Import(ImportId),
    Address(u64),
}

/// A scalar result is returned, and an aggregate is written to `place`.
pub fn call(
    cpu: &mut Cpu,
    callee: Callee,
    signature: &Signature,
    arguments: Arguments,
    place: Option<u64>,
) -> Result<Datum, Unwind> {
    let (name, address, behaviour) = match callee {
        Callee::Import(import) => {
            let Linked { address, behaviour } = cpu.process.imports[import];
            (
                plain_name(&cpu.image.imports[import].name),
                address,
                behaviour,
            )
        }
        Callee::Address(address) => (
            "a library function",
            address,
            Behaviour::Contract(&contracts::UNKNOWN),
        ),
    };
    let mut call = LibraryCall {
        cpu,
        name,
        address,
        signature,
        arguments,
        place,
    };
    match behaviour {
        Behaviour::BuiltIn(function) => function(&mut call),
        Behaviour::Contract(contract) => contract.fulfil(&mut call),
    }
}

/// Gets the process ready for the program.
pub fn prepare(cpu: &mut Cpu) {
    signals::reset();
    process::watch_for_exit(cpu);
    process::register_destructors(cpu);
    heap::lend_to_libraries(cpu);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_function_is_described_twice() {
        let rows = contracts::TABLE
            .iter()
            .map(|row| row.names)
            .chain(built_in::TABLE.iter().map(|row| row.0));
        let mut names: Vec<_> = rows.flat_map(|names| names.split(' ')).collect();
        names.sort_unstable();
        assert_eq!(
            names
                .windows(2)
                .find(|pair| pair[0] == pair[1] || pair[0].is_empty()),
            None
        );
    }

    #[test]
    fn every_contract_is_for_a_function_that_exists() {
        let mut libraries = Libraries::default();
        libraries.load_maths().unwrap();
        let mut names = contracts::TABLE.iter().flat_map(|row| row.names.split(' '));
        assert_eq!(names.find(|name| libraries.symbol(name).is_none()), None);
    }
}

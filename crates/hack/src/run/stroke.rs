//! Decides how long a pressed key stays down: until the program has had one whole look at the keyboard.
//!
//! A game often asks about each key in turn, reading the keyboard afresh for each:
//!
//! ```text
//! if (Keyboard.keyPressed() = 130) { ... }
//! if (Keyboard.keyPressed() = 131) { ... }     a press must last until the read that is meant for it,
//! ...                                          but should be over when the first read comes round again
//! do Sys.wait(20);
//! ```
//!
//! So each read is known by its site, which is the program counter and the return addresses on the stack. The key
//! is let go when a site comes up for the second time. A loop over a table of keys has only one site, so the key also
//! stays down while such a scan goes on.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Key;
use crate::emulator::Machine;
use crate::memory::HEAP;

/// Programs often read the keyboard once to see that a key is down, and again to see which.
const FEWEST_READS: u32 = 4;
/// More than there are keys.
const MOST_READS: u32 = 128;
/// The most steps between two reads of one scan.
const SCAN_STEPS: u64 = 2_000;

pub struct Stroke {
    pub key: Key,
    /// How many reads have seen the key.
    pub reads: u32,
    sites: Vec<u64>,
    /// Whether some site has come up twice.
    has_looped: bool,
    /// Whether the program has waited or printed since the first read, which ends a scan.
    has_acted: bool,
    /// The step of the last read, and a hash of the variables then.
    last_read: (u64, u64),
}

impl Stroke {
    pub fn new(key: Key) -> Stroke {
        Stroke {
            key,
            reads: 0,
            sites: Vec::new(),
            has_looped: false,
            has_acted: false,
            last_read: (0, 0),
        }
    }

    pub fn program_acted(&mut self) {
        self.has_acted = self.reads > 0;
    }

    /// Whether the key is still down for the read that the machine is about to make.
    pub fn lasts(&mut self, machine: &dyn Machine) -> bool {
        let ram = machine.ram();
        let return_addresses: Vec<_> = ram.frames().map(|frame| ram[frame]).collect();
        let site = FxBuildHasher.hash_one((machine.registers().pc, return_addresses));
        self.has_looped |= self.sites.contains(&site);
        self.sites.push(site);

        let (last_step, last_variables) = self.last_read;
        let variables = FxBuildHasher.hash_one(&ram.words()[..usize::from(HEAP)]);
        self.last_read = (machine.steps(), variables);
        // Only a wait shows where a scan ends. Without any, each turn of the loop is taken as a whole look.
        let is_scanning = machine.can_wait()
            && !self.has_acted
            && machine.steps() - last_step <= SCAN_STEPS
            && variables != last_variables;

        let is_looking = !self.has_looped || is_scanning;
        if self.reads >= FEWEST_READS && (!is_looking || self.reads == MOST_READS) {
            return false;
        }
        self.reads += 1;
        true
    }
}

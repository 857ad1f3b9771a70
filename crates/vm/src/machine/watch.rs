//! Shows the supervisor the program's memory as each line begins.

use super::Cpu;

#[derive(Default)]
pub struct Watch {
    /// How many more lines are wanted.
    pub remaining: usize,
    /// The frame and the line that were shown last.
    last: (u64, u32),
}

impl Watch {
    pub fn new(lines: usize) -> Watch {
        Watch {
            remaining: lines,
            ..Watch::default()
        }
    }
}

impl Cpu {
    #[cold]
    pub(super) fn watch_line(&mut self) {
        let (pc, place) = (self.thread.pc, self.image.place_of(self.thread.pc));
        let line = self
            .image
            .session(place)
            .sources
            .file_and_line(place.loc)
            .map_or(0, |(_, line)| line);
        // Until its first instruction has run, a function has no frame.
        if pc.index > 0 && self.image.is_users(place) && self.watch.last != (self.thread.bp, line) {
            (self.watch.last, self.watch.remaining) =
                ((self.thread.bp, line), self.watch.remaining - 1);
            self.show_memory();
        }
    }

    pub(super) fn show_memory(&self) {
        let snapshot = self.narrator().snapshot(
            &self
                .frames()
                .filter(|(_, pc)| pc.index > 0)
                .collect::<Vec<_>>(),
        );
        quad_host::process::keeping_errno(|| {
            // SAFETY: this thread has the turn, so the program's others are stopped or waiting.
            #[allow(unsafe_code)]
            unsafe {
                quad_host::process::flush_streams();
            }
            self.process.supervisor.watch(snapshot, self.image);
        });
    }
}

//! The way back.
//!
//! No step is ever undone. Every so often the whole state is saved, and to reach an earlier step the machine is put back
//! to the last checkpoint before it and run forward. This is the method of Boothe, "Efficient Algorithms for
//! Bidirectional Debugging" (2000). When the checkpoints outgrow their budget, every other one of the older half goes,
//! so recent steps stay quick to reach.

use crate::subject::{Event, Subject};

const STEPS_APART: u64 = 1 << 20;
const MOST_BYTES: usize = 300 << 20;
/// Adding up the weights takes a while, so it is done for one checkpoint in so many.
const WEIGHED_EVERY: usize = 8;

pub struct History<S: Subject> {
    pub subject: S,
    /// In the order of their clocks. The first is the start of the run.
    checkpoints: Vec<(u64, S::Checkpoint)>,
    next_checkpoint: u64,
    /// What has been added since the last weighing, and what that found.
    unweighed: usize,
    weight: usize,
}

impl<S: Subject> History<S> {
    pub fn new(subject: S) -> Self {
        let clock = subject.clock();
        History {
            checkpoints: vec![(clock, subject.checkpoint(None))],
            subject,
            next_checkpoint: clock + STEPS_APART,
            unweighed: 0,
            weight: 0,
        }
    }

    pub fn start(&self) -> u64 {
        self.checkpoints[0].0
    }

    pub fn weight(&self) -> usize {
        self.checkpoints
            .iter()
            .map(|(_, checkpoint)| S::weight(checkpoint))
            .sum()
    }

    #[inline]
    pub fn advance(&mut self, until: u64) -> Event {
        let event = self.subject.advance(
            until
                .min(self.next_checkpoint)
                .min(self.subject.clock() + STEPS_APART),
        );
        if self.subject.clock() >= self.next_checkpoint && event != Event::Ended {
            self.save();
        }
        event
    }

    fn save(&mut self) {
        let clock = self.subject.clock();
        let checkpoint = self
            .subject
            .checkpoint(self.checkpoints.last().map(|(_, last)| last));
        self.weight += S::weight(&checkpoint);
        self.checkpoints.push((clock, checkpoint));
        self.next_checkpoint = clock + STEPS_APART;
        self.unweighed += 1;
        if self.unweighed < WEIGHED_EVERY && self.weight < MOST_BYTES {
            return;
        }
        self.unweighed = 0;
        self.weight = self.weight();
        while self.weight > MOST_BYTES && self.checkpoints.len() > 2 {
            let older = (self.checkpoints.len() / 2).max(2);
            let mut position = 0;
            self.checkpoints.retain(|_| {
                position += 1;
                position > older || position % 2 == 1
            });
            self.weight = self.weight();
        }
    }

    /// Goes to the last checkpoint that is not after `clock`, and gives its clock.
    pub fn rewind(&mut self, clock: u64) -> u64 {
        let after = self.checkpoints.partition_point(|(own, _)| *own <= clock);
        let (own, checkpoint) = &self.checkpoints[after.saturating_sub(1)];
        self.subject.restore(checkpoint);
        *own
    }

    pub fn go_to(&mut self, clock: u64) {
        self.rewind(clock);
        while self.subject.clock() < clock && self.advance(clock) != Event::Ended {}
    }
}

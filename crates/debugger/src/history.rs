//! The way back.
//!
//! No step is ever undone. Every so often the whole state is saved, and to reach an earlier step the machine is put back
//! to the last checkpoint before it and run forward. This is the method of Boothe, "Efficient Algorithms for
//! Bidirectional Debugging" (2000).
//!
//! When the checkpoints outgrow their budget they are thinned, so that the gaps grow with the distance from the present.
//! Running through a gap fills it again. So only the first step into a distant part of a long run is slow.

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
    /// The furthest that the subject had come when it last went back.
    furthest: u64,
    /// What the checkpoints may weigh, in bytes.
    pub budget: usize,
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
            furthest: clock,
            budget: MOST_BYTES,
            unweighed: 0,
            weight: 0,
        }
    }

    pub fn start(&self) -> u64 {
        self.checkpoints[0].0
    }

    pub fn furthest(&self) -> u64 {
        self.furthest.max(self.subject.clock())
    }

    pub fn weight(&self) -> usize {
        self.checkpoints
            .iter()
            .map(|(_, checkpoint)| S::weight(checkpoint))
            .sum()
    }

    #[inline]
    pub fn advance(&mut self, until: u64) -> Event {
        let event = self.subject.advance(until.min(self.next_checkpoint));
        self.save_if_due(event);
        event
    }

    pub fn hurry(&mut self, until: u64) -> Event {
        let event = self.subject.hurry(until.min(self.next_checkpoint));
        self.save_if_due(event);
        event
    }

    #[inline]
    fn save_if_due(&mut self, event: Event) {
        if self.subject.clock() >= self.next_checkpoint && event != Event::Ended {
            self.save();
        }
    }

    /// The position of the last checkpoint that is not after `clock`.
    fn before(&self, clock: u64) -> usize {
        let after = self.checkpoints.partition_point(|(own, _)| *own <= clock);
        after.saturating_sub(1)
    }

    fn save(&mut self) {
        let clock = self.subject.clock();
        let position = self.before(clock);
        let (last_clock, last) = &self.checkpoints[position];
        self.next_checkpoint = last_clock + STEPS_APART;
        if self.next_checkpoint > clock {
            return;
        }
        let checkpoint = self.subject.checkpoint(Some(last));
        self.weight += S::weight(&checkpoint);
        self.checkpoints.insert(position + 1, (clock, checkpoint));
        self.next_checkpoint = clock + STEPS_APART;
        self.unweighed += 1;
        if self.unweighed < WEIGHED_EVERY && self.weight < self.budget {
            return;
        }
        self.unweighed = 0;
        self.weight = self.weight();
        while self.weight > self.budget && self.checkpoints.len() > 2 {
            for _ in 0..self.checkpoints.len().div_ceil(8) {
                self.drop_one(clock);
            }
            self.weight = self.weight();
        }
    }

    /// Drops the checkpoint that leaves the smallest gap for its distance from `now`. The first and the newest stay.
    fn drop_one(&mut self, now: u64) {
        let clock = |position: usize| self.checkpoints[position].0;
        let loss = |position: usize| {
            let next = self.checkpoints.get(position + 1);
            let gap = next.map_or(self.furthest(), |&(own, _)| own) - clock(position - 1);
            gap as f64 / clock(position).abs_diff(now) as f64
        };
        let others = (1..self.checkpoints.len()).filter(|&position| clock(position) != now);
        if let Some(position) = others.min_by(|&one, &other| loss(one).total_cmp(&loss(other))) {
            self.checkpoints.remove(position);
        }
    }

    /// Goes to the last checkpoint that is not after `clock`, and gives its clock.
    pub fn rewind(&mut self, clock: u64) -> u64 {
        self.furthest = self.furthest();
        let (own, checkpoint) = &self.checkpoints[self.before(clock)];
        self.subject.restore(checkpoint);
        self.next_checkpoint = own + STEPS_APART;
        *own
    }

    /// Takes some steps towards `clock`, which the subject has been at before. Tells whether it has arrived.
    pub fn head_for(&mut self, clock: u64) -> bool {
        let (nearest, _) = self.checkpoints[self.before(clock)];
        if !(nearest..=clock).contains(&self.subject.clock()) {
            self.rewind(clock);
        }
        self.subject.clock() >= clock || matches!(self.hurry(clock), Event::Ended | Event::Waiting)
    }

    /// Whether a checkpoint lies shortly before `clock`.
    pub fn is_near(&self, clock: u64) -> bool {
        clock - self.checkpoints[self.before(clock)].0 <= 2 * STEPS_APART
    }

    pub fn go_to(&mut self, clock: u64) {
        self.rewind(clock);
        while !self.head_for(clock) {}
    }
}

//! Counts the steps taken in each function.

use std::cmp::Reverse;

use quad_base::{Listing, Span};

use crate::asm::Region;

#[derive(Default)]
pub struct Profile {
    /// By the value of the program counter.
    counts: Vec<u64>,
}

impl Profile {
    pub fn count(&mut self, pc: usize) {
        self.counts.resize(self.counts.len().max(pc + 1), 0);
        self.counts[pc] += 1;
    }

    pub fn listing(&self, regions: Vec<Region>) -> Listing {
        let regions = if regions.is_empty() {
            self.stretches()
        } else {
            regions
        };
        let steps = |region: &Region| {
            region
                .addresses
                .clone()
                .map_while(|pc| self.counts.get(pc))
                .sum::<u64>()
        };
        let mut rows: Vec<_> = regions
            .iter()
            .map(|region| (steps(region), &region.name))
            .filter(|row| row.0 > 0)
            .collect();
        rows.sort_by_key(|&(steps, name)| (Reverse(steps), name));
        let total: u64 = self.counts.iter().sum();
        let mut listing = Listing::default();
        listing.push(
            0,
            format!("{:>12} {:>6}  function", "steps", "share"),
            Span::default(),
        );
        for (steps, name) in rows {
            let share = 100.0 * steps as f64 / total as f64;
            listing.push(
                0,
                format!("{steps:>12} {share:>5.1}%  {name}"),
                Span::default(),
            );
        }
        listing.push(0, format!("{total:>12} {:>6}  in all", ""), Span::default());
        listing
    }

    /// For machine code, which has no names: the runs of addresses that were reached equally often.
    fn stretches(&self) -> Vec<Region> {
        let mut start = 0;
        let stretch = |run: &[u64]| {
            let addresses = start..start + run.len();
            start = addresses.end;
            Region {
                name: format!("ROM {}-{}", addresses.start, addresses.end - 1),
                addresses,
            }
        };
        self.counts
            .chunk_by(|left, right| left == right)
            .map(stretch)
            .collect()
    }
}

//! Live range splitting: chooses where a range that cannot have one register throughout has one.
//!
//! The range is cut into *regions*, at each block and around each occurrence, and control flows
//! from region to region along *edges*. An occurrence that needs a register gets one. The question
//! is the regions in between. Holding the value there saves a reload if the next thing it meets is
//! a use, and costs one unless the last thing it met was.
//!
//! ```text
//! region               free     chance before + after     in a register
//! v0 = load n          r0 r1                              yes: it occurs
//! call f               none                               no
//! before the loop      r1       0 + 1                     no: a reload here or later is the same
//! top of the loop      r1       7/8 + 1                   yes
//! compare with v0      r1                                 yes: it occurs
//! ```
//!
//! So a region is held if the chance that an occurrence came before it and the chance that one
//! comes after add up to more than one. Then held regions are joined along the busiest edges first,
//! for as long as some register is free in all of a group, and each group gets one register. LLVM's
//! greedy allocator asks the same question, under the name of region splitting.

use std::cmp::Reverse;

use super::Context;
use super::assign::Assignment;
use super::coalesce::{LiveRanges, Part};
use super::liveness::{Liveness, Occurrence, Role};
use super::points::{GAP, Point, READ, STRIDE, Segment, gap_of};
use crate::machine::flow::Flow;
use crate::machine::isa::Instruction;
use crate::machine::register::{Reg, RegSet};

/// Enough for what flows round a loop to come back to its start, and on.
const SWEEPS: usize = 3;
/// A little over one, so that rounding does not settle a tie.
const BREAK_EVEN: f32 = 1.001;

struct Region {
    segment: Segment,
    free: RegSet,
    has_occurrence: bool,
    /// Memory is no use here, or there is no frame yet.
    needs_register: bool,
}

/// Control flows from one region to another this often.
#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
    frequency: f32,
}

/// Gives the range's parts some of the `allowed` registers.
pub fn split<I: Instruction>(
    leader: Reg,
    allowed: RegSet,
    context: &Context<I>,
    ranges: &LiveRanges,
    assignment: &mut Assignment,
) -> Vec<Part> {
    let Context {
        code,
        flow,
        liveness,
    } = *context;
    let mut occurrences = Vec::from_iter(ranges.occurrences(leader, liveness));
    occurrences.retain(|occurrence| occurrence.role != Role::Param);
    occurrences.sort_by_key(|occurrence| occurrence.point);

    let mut regions = cut(&ranges.of(leader).segments, &occurrences, liveness);
    for region in &mut regions {
        region.free = assignment.free(region.segment, code.class(leader)) & allowed;
        region.needs_register |= !code.has_frame(liveness.block_at(region.segment.start));
    }
    let mut edges = connect(&regions, flow, liveness);
    let is_held = choose_regions(&regions, &edges);

    edges.retain(|edge| is_held[edge.from] && is_held[edge.to]);
    let groups = group(&mut regions, &mut edges);
    let mut held = Vec::from_iter((0..regions.len()).filter(|&at| is_held[at]));
    held.sort_by_key(|&at| groups[at]);

    let mut parts = Vec::new();
    let mut taken = RegSet::EMPTY;
    for members in held.chunk_by(|&one, &other| groups[one] == groups[other]) {
        let segments = Vec::from_iter(members.iter().map(|&at| regions[at].segment));
        let inside = segments
            .iter()
            .flat_map(|&segment| within(&occurrences, segment))
            .copied();
        let mut choices = regions[groups[members[0]]].free;
        // With no move to save, keep to a register that the range has had, and leave the others.
        let familiar = choices & taken & assignment.caller_saved;
        if !familiar.is_empty() && inside.clone().all(|it| it.partner.is_none()) {
            choices = familiar;
        }
        let reg = assignment.choose(choices, &segments, inside, ranges);
        taken.insert(reg);
        for segment in segments {
            assignment.occupy(segment, reg, leader);
            parts.push(Part { segment, reg });
        }
    }
    merge_neighbours(&mut parts);
    parts
}

fn within<'a, 'b>(sorted: &'a [&'b Occurrence], segment: Segment) -> &'a [&'b Occurrence] {
    let start = sorted.partition_point(|it| it.point < segment.start);
    let end = sorted.partition_point(|it| it.point < segment.end);
    &sorted[start..end]
}

fn merge_neighbours(parts: &mut Vec<Part>) {
    parts.sort_unstable_by_key(|part| part.segment.start);
    parts.dedup_by(|next, last| {
        let continues = next.segment.start == last.segment.end && next.reg == last.reg;
        if continues {
            last.segment.end = next.segment.end;
        }
        continues
    });
}

/// An occurrence's region is its gap, or else its instruction's reading and writing together.
fn region_around(point: Point) -> Segment {
    if point % STRIDE == GAP {
        Segment::at(point)
    } else {
        Segment::new(gap_of(point) + READ, gap_of(point) + STRIDE)
    }
}

fn cut(segments: &[Segment], mut occurrences: &[&Occurrence], liveness: &Liveness) -> Vec<Region> {
    let mut regions = Vec::new();
    for (_, mut rest) in liveness.by_block(segments) {
        while rest.start < rest.end {
            let end = match occurrences.first().map(|it| region_around(it.point)) {
                None => rest.end,
                Some(next) if next.start > rest.start => next.start.min(rest.end),
                Some(own) => own.end.min(rest.end),
            };
            let count = occurrences.iter().take_while(|it| it.point < end).count();
            regions.push(Region {
                segment: Segment::new(rest.start, end),
                free: RegSet::EMPTY,
                has_occurrence: count > 0,
                needs_register: occurrences[..count]
                    .iter()
                    .any(|it| it.role.needs_register()),
            });
            occurrences = &occurrences[count..];
            rest.start = end;
        }
    }
    regions
}

/// The edges, sorted by where they go to.
fn connect(regions: &[Region], flow: &Flow, liveness: &Liveness) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (to, region) in regions.iter().enumerate() {
        let start = region.segment.start;
        let block = liveness.block_at(start);
        if start == liveness.block(block).start {
            for &source in flow.predecessors(block) {
                let end = liveness.block(source).end;
                if let Ok(from) = regions.binary_search_by_key(&end, |it| it.segment.end) {
                    let frequency = flow.edge_frequency(source, block);
                    edges.push(Edge {
                        from,
                        to,
                        frequency,
                    });
                }
            }
        } else if to > 0 && regions[to - 1].segment.end == start {
            edges.push(Edge {
                from: to - 1,
                to,
                frequency: flow.nodes[block].frequency,
            });
        }
    }
    edges
}

/// Which regions are in a register.
fn choose_regions(regions: &[Region], edges: &[Edge]) -> Vec<bool> {
    let mut reversed = edges.to_vec();
    for edge in &mut reversed {
        std::mem::swap(&mut edge.from, &mut edge.to);
    }
    reversed.sort_by_key(|edge| Reverse(edge.to));
    let before = chances(regions, edges);
    let after = chances(regions, &reversed);

    let is_held = |(at, region): (usize, &Region)| {
        let after = after[at].unwrap_or(0.0);
        if region.free.is_empty() {
            false
        } else if region.needs_register {
            true
        } else if region.has_occurrence {
            // Memory would do, unless the value comes in a register or is wanted in one next.
            before[at].unwrap_or(0.0) > 0.0 || after > 0.0
        } else {
            before[at].unwrap_or(1.0) + after > BREAK_EVEN
        }
    };
    regions.iter().enumerate().map(is_held).collect()
}

/// For each region, the chance that going back along the edges meets an occurrence before it meets
/// a region with no free register. It is missing if neither is ever met.
fn chances(regions: &[Region], edges: &[Edge]) -> Vec<Option<f32>> {
    let mut chances: Vec<Option<f32>> = vec![None; regions.len()];
    for _ in 0..SWEEPS {
        for arriving in edges.chunk_by(|one, other| one.to == other.to) {
            let mut sum = 0.0;
            let mut total = 0.0;
            for edge in arriving {
                let source = &regions[edge.from];
                let chance = if source.free.is_empty() {
                    Some(0.0)
                } else if source.has_occurrence {
                    Some(1.0)
                } else {
                    chances[edge.from]
                };
                if let Some(chance) = chance {
                    sum += chance * edge.frequency;
                    total += edge.frequency;
                }
            }
            chances[arriving[0].to] = if total > 0.0 { Some(sum / total) } else { None };
        }
    }
    chances
}

/// For each region, the one that stands for its group, whose `free` is then the group's.
fn group(regions: &mut [Region], edges: &mut [Edge]) -> Vec<usize> {
    fn find(groups: &mut [usize], mut at: usize) -> usize {
        while groups[at] != at {
            groups[at] = groups[groups[at]];
            at = groups[at];
        }
        at
    }

    let mut groups = Vec::from_iter(0..regions.len());
    edges.sort_by(|one, other| other.frequency.total_cmp(&one.frequency));
    for edge in edges {
        let one = find(&mut groups, edge.from);
        let other = find(&mut groups, edge.to);
        let common = regions[one].free & regions[other].free;
        if !common.is_empty() {
            groups[other] = one;
            regions[one].free = common;
        }
    }
    (0..regions.len()).map(|at| find(&mut groups, at)).collect()
}

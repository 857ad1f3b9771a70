//! Chooses where a web that cannot have one register all its life is in a register, and in which.
//!
//! Its life is cut into pieces at each block and each mention. A piece without a mention is in a register if that saves
//! more loads after it than it costs before it. Then pieces are joined along the busiest links first, for as long as
//! some register is free in all of a group.

use super::assign::Assignment;
use super::lives::{Lives, Mention, Point, READ, Role, STRIDE, Span};
use super::webs::Webs;
use crate::x64::code::{Code, FrameState};
use crate::x64::flow::Flow;
use crate::x64::register::{Reg, RegSet};

/// Enough for what flows round a loop to come back to its start, and on.
const SWEEPS: usize = 3;

struct Piece {
    span: Span,
    free: RegSet,
    is_mentioned: bool,
    /// Memory is no use here, or there is no frame yet.
    insists: bool,
}

/// Control flows from one piece to another this often.
#[derive(Clone, Copy)]
struct Link {
    from: usize,
    to: usize,
    frequency: f32,
}

pub fn split(
    leader: Reg,
    allowed: RegSet,
    (code, flow): (&Code, &Flow),
    lives: &Lives,
    webs: &Webs,
    assignment: &mut Assignment,
) -> Vec<(Span, Reg)> {
    let mut mentions = Vec::from_iter(
        webs.mentions(leader, lives)
            .filter(|mention| mention.role != Role::Param),
    );
    mentions.sort_by_key(|mention| mention.point);
    let mut pieces = cut(&webs.of(leader).spans, &mentions, lives);
    for piece in &mut pieces {
        piece.free = assignment.free(piece.span) & allowed;
        piece.insists |= code.blocks[lives.block_at(piece.span.start)].frame == FrameState::Absent;
    }
    let mut links = link(&pieces, flow, lives);
    let is_held = choose_pieces(&pieces, &links);

    links.retain(|link| is_held[link.from] && is_held[link.to]);
    let groups = group(&mut pieces, &mut links);
    let mut held = Vec::from_iter((0..pieces.len()).filter(|&at| is_held[at]));
    held.sort_by_key(|&at| groups[at]);
    let (mut stays, mut taken) = (Vec::new(), RegSet::EMPTY);
    for members in held.chunk_by(|&one, &other| groups[one] == groups[other]) {
        let spans = Vec::from_iter(members.iter().map(|&at| pieces[at].span));
        let inside = |span: &Span| {
            let [start, end] =
                [span.start, span.end].map(|point| mentions.partition_point(|it| it.point < point));
            mentions[start..end].iter().copied()
        };
        let free = pieces[groups[members[0]]].free;
        let has_partner = spans
            .iter()
            .flat_map(inside)
            .any(|mention| mention.partner.is_some());
        let choices = Some(free & taken & RegSet::CALLER_SAVED)
            .filter(|same| !same.is_empty() && !has_partner)
            .unwrap_or(free);
        let physical = assignment.choose(choices, &spans, spans.iter().flat_map(inside), webs);
        taken.insert(physical);
        spans
            .iter()
            .for_each(|&span| assignment.occupy(span, physical, leader));
        stays.extend(spans.into_iter().map(|span| (span, physical)));
    }
    stays.sort_unstable_by_key(|stay| stay.0.start);
    stays.dedup_by(|next, last| {
        let continues = (next.0.start, next.1) == (last.0.end, last.1);
        last.0.end = if continues { next.0.end } else { last.0.end };
        continues
    });
    stays
}

/// A mention's piece is its gap, or else its instruction's reading and writing, which nothing can come between.
fn cut(spans: &[Span], mut mentions: &[&Mention], lives: &Lives) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for (_, Span { mut start, end }) in spans.iter().flat_map(|&span| lives.by_block(span)) {
        while start < end {
            let around = |point: Point| match point % STRIDE {
                0 => Span {
                    start: point,
                    end: point + 1,
                },
                offset => Span {
                    start: point - offset + READ,
                    end: point - offset + STRIDE,
                },
            };
            let next = mentions
                .first()
                .map_or(Span { start: end, end }, |mention| around(mention.point));
            let span = Span {
                start,
                end: if next.start > start {
                    next.start
                } else {
                    next.end
                }
                .min(end),
            };
            let own;
            (own, mentions) = mentions.split_at(
                mentions
                    .iter()
                    .take_while(|mention| mention.point < span.end)
                    .count(),
            );
            let insists = own.iter().any(|mention| mention.role.needs_register());
            pieces.push(Piece {
                span,
                free: RegSet::EMPTY,
                is_mentioned: !own.is_empty(),
                insists,
            });
            start = span.end;
        }
    }
    pieces
}

/// Sorted by where they go to.
fn link(pieces: &[Piece], flow: &Flow, lives: &Lives) -> Vec<Link> {
    let mut links = Vec::new();
    for (to, piece) in pieces.iter().enumerate() {
        let block = lives.block_at(piece.span.start);
        let frequency = flow.nodes[block].frequency;
        if piece.span.start == lives.block(block).start {
            links.extend(flow.predecessors(block).iter().filter_map(|&source| {
                let from = pieces
                    .binary_search_by_key(&lives.block(source).end, |piece| piece.span.end)
                    .ok()?;
                Some(Link {
                    from,
                    to,
                    frequency: flow.edge_frequency(source, block),
                })
            }));
        } else if to > 0 && pieces[to - 1].span.end == piece.span.start {
            links.push(Link {
                from: to - 1,
                to,
                frequency,
            });
        }
    }
    links
}

/// Which pieces are in a register.
fn choose_pieces(pieces: &[Piece], links: &[Link]) -> Vec<bool> {
    let mut reversed = Vec::from_iter(links.iter().map(|link| Link {
        from: link.to,
        to: link.from,
        ..*link
    }));
    reversed.sort_by_key(|link| std::cmp::Reverse(link.to));
    let (before, after) = (chances(pieces, links), chances(pieces, &reversed));
    let is_worth = |at: usize| before[at].unwrap_or(1.0) + after[at].unwrap_or(0.0) > 1.001;
    let is_open = |at: usize| !pieces[at].free.is_empty();
    let mut is_held =
        Vec::from_iter((0..pieces.len()).map(|at| {
            is_open(at) && (pieces[at].insists || !pieces[at].is_mentioned && is_worth(at))
        }));
    // A mention that could do with memory is in a register if it came in one, or is wanted in one next.
    for at in (0..pieces.len()).filter(|&at| is_open(at) && pieces[at].is_mentioned) {
        is_held[at] |= before[at].unwrap_or(0.0).max(after[at].unwrap_or(0.0)) > 0.0;
    }
    is_held
}

/// For each piece, the chance that going back along the links meets a mention before a piece with no free register.
fn chances(pieces: &[Piece], links: &[Link]) -> Vec<Option<f32>> {
    let mut chances: Vec<Option<f32>> = vec![None; pieces.len()];
    for _ in 0..SWEEPS {
        for arriving in links.chunk_by(|one, other| one.to == other.to) {
            let (mut sum, mut total) = (0.0, 0.0);
            for link in arriving {
                let piece = &pieces[link.from];
                let settled = (piece.free.is_empty() || piece.is_mentioned)
                    .then(|| f32::from(!piece.free.is_empty()));
                if let Some(chance) = settled.or(chances[link.from]) {
                    (sum, total) = (sum + chance * link.frequency, total + link.frequency);
                }
            }
            chances[arriving[0].to] = (total > 0.0).then(|| sum / total);
        }
    }
    chances
}

/// For each piece, the one that stands for its group, whose `free` is then the group's.
fn group(pieces: &mut [Piece], links: &mut [Link]) -> Vec<usize> {
    let mut groups = Vec::from_iter(0..pieces.len());
    let find = |groups: &mut [usize], mut at: usize| {
        while groups[at] != at {
            groups[at] = groups[groups[at]];
            at = groups[at];
        }
        at
    };
    links.sort_by(|one, other| other.frequency.total_cmp(&one.frequency));
    for link in links {
        let (one, other) = (find(&mut groups, link.from), find(&mut groups, link.to));
        let common = pieces[one].free & pieces[other].free;
        if !common.is_empty() {
            (groups[other], pieces[one].free) = (one, common);
        }
    }
    (0..pieces.len()).map(|at| find(&mut groups, at)).collect()
}

//! Gathers the cases of a switch into clusters, each of which one short piece of code tells apart.
//!
//! A jump table is fastest, but only dense cases fill one. A few targets among at most 64 values
//! need only a test of one bit in a mask. Anything else is compared. The sorted cases are taken
//! greedily from the left, so an outlier costs one comparison, and does not spoil a table.
//!
//! ```text
//! cases                        clusters
//! -1000                        compare
//! 1 2 3 5 6 7, each its own    table
//! 500 504 532, all one target  bits
//! ```
//!
//! See Sayle, "A superoptimizer analysis of multiway branch code generation" (2008).

use quad_ir::{Case, Edge};

use crate::Level;

/// The fewest cases that are worth a jump table, and the most entries that it may have for each.
const FEWEST_IN_TABLE: usize = 5;
const ENTRIES_PER_CASE: u64 = 10;
const ENTRIES_PER_CASE_FOR_SIZE: u64 = 3;
/// The widest gap or range that a table or bit test spans.
const WIDEST_GAP: u64 = 64;

/// Cases that one piece of code tells apart.
#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    pub cases: &'a [Case],
    pub method: Method,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Method {
    /// There is one case.
    Compare,
    Bits,
    Table,
}

fn span(cases: &[Case]) -> u64 {
    cases[cases.len() - 1].high.abs_diff(cases[0].low)
}

/// The edges that the cases take, if there are at most three.
pub fn few_edges(cases: &[Case]) -> Option<Vec<u32>> {
    let mut edges = Vec::new();
    for case in cases {
        if !edges.contains(&case.edge) {
            if edges.len() == 3 {
                return None;
            }
            edges.push(case.edge);
        }
    }
    Some(edges)
}

/// How many of the first cases one table could hold.
fn dense_prefix(cases: &[Case], entries_per_case: u64) -> usize {
    let mut dense = 1;
    for last in 1..cases.len() {
        let entries = span(&cases[..=last]);
        // A table may start thinly, as long as it is dense enough in the end.
        let is_hopeless = entries >= entries_per_case * last as u64 + 2 * WIDEST_GAP;
        if is_hopeless || cases[last].high.abs_diff(cases[last - 1].high) > WIDEST_GAP {
            break;
        }
        if entries < entries_per_case * (last as u64 + 1) {
            dense = last + 1;
        }
    }
    dense
}

pub fn clusters(mut cases: &[Case], level: Level, allows_tables: bool) -> Vec<Cluster<'_>> {
    let entries_per_case = match level {
        Level::Size => ENTRIES_PER_CASE_FOR_SIZE,
        Level::Unoptimized | Level::Speed => ENTRIES_PER_CASE,
    };
    let mut clusters = Vec::new();
    while !cases.is_empty() {
        let dense = dense_prefix(cases, entries_per_case);
        let in_word = (1..=cases.len())
            .take_while(|&count| span(&cases[..count]) < 64)
            .last()
            .unwrap_or(1);
        // Each edge costs a test, so it takes more cases to pay for more edges.
        let dense = if allows_tables { dense } else { 1 };
        let pays = |edges: &[u32]| in_word >= [3, 5, 6][edges.len() - 1];
        let (count, method) = match few_edges(&cases[..in_word]) {
            Some(edges) if in_word >= dense && pays(&edges) => (in_word, Method::Bits),
            _ if dense >= FEWEST_IN_TABLE => (dense, Method::Table),
            _ => (1, Method::Compare),
        };
        clusters.push(Cluster {
            cases: &cases[..count],
            method,
        });
        cases = &cases[count..];
    }
    clusters
}

/// The cases, with neighbours that take the same edge joined, and without those that take the
/// default.
pub fn merged(cases: &[Case], edges: &[Edge]) -> Vec<Case> {
    let is_same = |one: u32, other: u32| {
        let one = edges[one as usize];
        let other = edges[other as usize];
        one == other || one.target == other.target && one.args.is_empty()
    };
    let mut merged: Vec<Case> = cases
        .iter()
        .copied()
        .filter(|case| !is_same(case.edge, 0))
        .collect();
    merged.dedup_by(|next, last| {
        let is_joined = is_same(next.edge, last.edge) && last.high + 1 == next.low;
        if is_joined {
            last.high = next.high;
        }
        is_joined
    });
    merged
}

/// The edge that each value takes, from `low` to the last case.
pub fn table_edges(cases: &[Case], low: i64) -> Vec<u32> {
    let mut edges = vec![0; (cases[cases.len() - 1].high - low) as usize + 1];
    for case in cases {
        edges[(case.low - low) as usize..=(case.high - low) as usize].fill(case.edge);
    }
    edges
}

#[cfg(test)]
mod tests {
    use super::*;

    fn methods(values: &[(i64, u32)]) -> Vec<(Method, usize)> {
        let cases = Vec::from_iter(values.iter().map(|&(value, edge)| Case {
            low: value,
            high: value,
            edge,
        }));
        clusters(&cases, Level::Speed, true)
            .iter()
            .map(|cluster| (cluster.method, cluster.cases.len()))
            .collect()
    }

    #[test]
    fn an_outlier_does_not_spoil_a_table() {
        let mut values = vec![(i64::MIN, 1)];
        values.extend((0..100).map(|value| (value, value as u32 + 2)));
        values.push((i64::MAX, 1));
        assert_eq!(
            methods(&values),
            [
                (Method::Compare, 1),
                (Method::Table, 100),
                (Method::Compare, 1)
            ]
        );
    }

    #[test]
    fn cases_with_one_edge_become_a_bit_test() {
        assert_eq!(methods(&[(9, 1), (13, 1), (32, 1)]), [(Method::Bits, 3)]);
    }
}

//! A function's graph as `gcov` sees it, and the fewest arcs whose counts give all the others.
//!
//! What flows into a node flows out again, if the exit is taken to lead back to the entry. So the count of any one arc at
//! a node follows from the rest, and the arcs of a spanning tree need no counters (Knuth and Stevenson, "Optimal
//! measurement points for program frequency counts", 1973).
//!
//! ```text
//! entry ─ if (x) ─┬─ a() ─┬─ exit        two counters, for the two arms
//!                 └─ b() ─┘
//! ```
//!
//! A call may never return, as `exit` does not. So it ends its node, which gets a *fake* arc to the exit. No counter can
//! be put on that, nor on the edge of a computed `goto`, so those arcs go in the tree first.
//!
//! A node has at most one line, and `gcov` counts how often a line is entered from elsewhere.

use quad_base::{IdVec, SourceMap};
use quad_ir::{BlockId, EdgeId, Function, Op, Value};
use rustc_hash::FxHashSet;

const ENTRY: u32 = 0;
const EXIT: u32 = 1;

pub type Line<'a> = (&'a str, u32);

/// Where an arc's counter would go.
#[derive(Clone, Copy)]
pub enum Place {
    Before(Value),
    Edge(EdgeId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Jump,
    FallThrough,
    Fake,
}

pub struct Arc {
    pub from: u32,
    pub to: u32,
    pub kind: Kind,
    pub is_in_tree: bool,
    place: Option<Place>,
}

pub struct Graph<'a> {
    /// For each node, its line.
    pub lines: Vec<Option<Line<'a>>>,
    /// Sorted by where they start.
    pub arcs: Vec<Arc>,
}

impl<'a> Graph<'a> {
    pub fn of(function: &Function, sources: &'a SourceMap) -> Graph<'a> {
        let mut graph = Graph {
            lines: vec![None; 2],
            arcs: Vec::new(),
        };
        let line_of = |inst: Value| sources.file_and_line(function.insts[inst].loc);
        let first_inst = function.insts_of(function.entry())[0];
        let heading = graph.add_node(sources.file_and_line(function.loc));
        graph.add_arc(
            ENTRY,
            heading,
            Kind::FallThrough,
            Some(Place::Before(first_inst)),
        );

        // A jump that the compiler made has the line of whatever came last. Only `break` and its like have their own.
        let is_jump = |&inst: &Value| function.op(inst) == Op::Jump;
        let mut taken: FxHashSet<Line> = function
            .all_insts()
            .filter(|inst| !is_jump(inst))
            .filter_map(line_of)
            .collect();
        let mut own_line =
            |inst| line_of(inst).filter(|&line| !is_jump(&inst) || taken.insert(line));

        let mut spans = IdVec::filled((0, 0), function.blocks.len());
        for &block in &function.layout {
            let first = if block == function.entry() {
                heading
            } else {
                graph.add_node(None)
            };
            spans[block] = (
                first,
                graph.add_block(function, block, first, &mut own_line),
            );
        }
        // `gcov` takes the last node for another exit, and gives it no lines.
        let returned = graph.add_node(None);
        graph.add_arc(returned, EXIT, Kind::FallThrough, None);
        for &block in &function.layout {
            graph.add_exits(function, block, &spans, returned);
        }
        graph.arcs.sort_by_key(|arc| arc.from);
        graph.bridge_lines();
        graph.choose_tree();
        graph
    }

    fn add_node(&mut self, line: Option<Line<'a>>) -> u32 {
        self.lines.push(line);
        self.lines.len() as u32 - 1
    }

    fn add_arc(&mut self, from: u32, to: u32, kind: Kind, place: Option<Place>) {
        self.arcs.push(Arc {
            from,
            to,
            kind,
            is_in_tree: false,
            place,
        });
    }

    /// Adds a node for each line of the block, and after each call. Gives the last.
    fn add_block(
        &mut self,
        function: &Function,
        block: BlockId,
        first: u32,
        own_line: &mut impl FnMut(Value) -> Option<Line<'a>>,
    ) -> u32 {
        let mut node = first;
        let mut line = self.lines[first as usize];
        // An expression over several lines comes back to its first, which has still run only once.
        let mut seen = FxHashSet::from_iter(line);
        // A block's first node stays empty, so that some arc into its code can be counted.
        let mut is_ended = true;
        for &inst in function.insts_of(block) {
            if let Some(new) = own_line(inst)
                && seen.insert(new)
            {
                line = Some(new);
                is_ended = true;
            }
            if is_ended {
                let next = self.add_node(line);
                self.add_arc(node, next, Kind::FallThrough, Some(Place::Before(inst)));
                node = next;
            }
            is_ended = matches!(
                function.op(inst),
                Op::Call { .. } | Op::SaveContext(_) | Op::RestoreContext(_)
            );
            if is_ended {
                self.add_arc(node, EXIT, Kind::Fake, None);
            }
        }
        node
    }

    fn add_exits(
        &mut self,
        function: &Function,
        block: BlockId,
        spans: &IdVec<BlockId, (u32, u32)>,
        returned: u32,
    ) {
        let (_, last) = spans[block];
        let before_end = Some(Place::Before(function.terminator(block)));
        let op = function.terminator_op(block);
        match op {
            Op::Return(_) => self.add_arc(last, returned, Kind::Jump, before_end),
            Op::Unreachable => self.add_arc(last, EXIT, Kind::Jump, before_end),
            _ => {}
        }
        let edges = function.blocks[block].edges;
        let mut targets = FxHashSet::default();
        for edge in edges.iter() {
            let (target, _) = spans[function.edges[edge].target];
            let place = match op {
                Op::IndirectJump(_) | Op::AsmGoto { .. } if !targets.insert(target) => continue,
                Op::IndirectJump(_) | Op::AsmGoto { .. } => None,
                Op::Jump => before_end,
                _ => Some(Place::Edge(edge)),
            };
            let falls_through = matches!(op, Op::Branch { .. }) && edge == edges.at(0);
            self.add_arc(
                last,
                target,
                if falls_through {
                    Kind::FallThrough
                } else {
                    Kind::Jump
                },
                place,
            );
        }
    }

    /// A line is entered only once in `a && b`, though control passes through nodes without code on the way. So such a
    /// node gets the line that follows it.
    fn bridge_lines(&mut self) {
        let mut next = vec![None; self.lines.len()];
        for arc in &self.arcs {
            let only = &mut next[arc.from as usize];
            *only = if only.is_none() {
                Some(arc.to)
            } else {
                Some(EXIT)
            };
        }
        for node in (2..self.lines.len()).rev() {
            let mut ahead = node;
            // A chain that is longer than this is a loop.
            for _ in 0..8 {
                match next[ahead] {
                    Some(following) if self.lines[ahead].is_none() => ahead = following as usize,
                    _ => break,
                }
            }
            self.lines[node] = self.lines[ahead];
        }
    }

    /// Kruskal's algorithm, with the arcs that cannot be counted first, and then those that would need a new block.
    fn choose_tree(&mut self) {
        let mut leaders = Vec::from_iter(0..self.lines.len() as u32);
        leaders[EXIT as usize] = ENTRY;
        let mut order = Vec::from_iter(0..self.arcs.len());
        order.sort_by_key(|&index| match self.arcs[index].place {
            None => 0,
            Some(Place::Edge(_)) => 1,
            Some(Place::Before(_)) => 2,
        });
        for index in order {
            let arc = &mut self.arcs[index];
            let from = leader(&mut leaders, arc.from);
            let to = leader(&mut leaders, arc.to);
            arc.is_in_tree = from != to;
            leaders[from as usize] = to;
        }
    }

    /// In the order in which `gcov` expects the counters.
    pub fn counted_places(&self) -> Vec<Place> {
        let counted = self.arcs.iter().filter(|arc| !arc.is_in_tree);
        counted
            .map(|arc| {
                arc.place
                    .expect("the arcs that cannot be counted make no cycle")
            })
            .collect()
    }

    /// Bytes that change if the graph does.
    pub fn outline(&self) -> Vec<u8> {
        self.arcs
            .iter()
            .flat_map(|arc| [arc.from, arc.to])
            .flat_map(u32::to_le_bytes)
            .collect()
    }
}

/// The node that stands for all that the tree so far connects to `node`.
fn leader(leaders: &mut [u32], mut node: u32) -> u32 {
    while leaders[node as usize] != node {
        leaders[node as usize] = leaders[leaders[node as usize] as usize];
        node = leaders[node as usize];
    }
    node
}

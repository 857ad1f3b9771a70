//! Finds combinational loops: ways from a part's output back to its input that pass through no clocked pin.
//!
//! Such a circuit has no value that it settles to. The course judges this by part, not by bit: a part's unclocked
//! outputs are all taken to depend on all of its unclocked inputs. So the parts are the nodes of a graph, a wire from
//! an unclocked output to an unclocked input is an edge, and the graph must have a topological order (Kahn, 1962).
//!
//! ```text
//! Mux(a=kept, b=in, sel=load, out=next);      Mux(a=kept, b=in, sel=load, out=next);
//! DFF(in=next, out=kept);                     Not(in=next, out=kept);
//! no edges, as DFF's pins are clocked         Mux -> Not -> Mux is a loop
//! ```
//!
//! The same graph says which of the chip's own pins are clocked, for the chips that use it in turn.

use quad_base::{Diagnostic, Session, Span};
use quad_hack::quoted;

use crate::chip::{Chips, Part, Pins, Role, Wire};

/// The most steps of a loop that get a note each.
const MOST_NOTES: usize = 20;
/// The most steps of a loop that its message lists.
const MOST_STEPS: usize = 200;

/// A part's unclocked pin, joined to the enclosing chip's pin `wire`.
#[derive(Clone, Copy)]
struct Link {
    wire: usize,
    span: Span,
}

struct Graph {
    /// By part.
    reads: Vec<Vec<Link>>,
    drives: Vec<Vec<Link>>,
    /// By wire: the part whose unclocked output drives it, and those whose unclocked inputs read it.
    driver: Vec<Option<usize>>,
    readers: Vec<Vec<usize>>,
}

/// Returns the order in which the parts' outputs settle, and marks the clocked pins.
pub fn order_parts(
    session: &mut Session,
    parts: &[Part],
    chips: &Chips,
    pins: &mut Pins,
) -> Vec<usize> {
    let graph = Graph::new(parts, chips, pins.len());
    let mut sort = Sort::new(&graph);
    for part in 0..parts.len() {
        while !sort.is_placed[part] && !session.has_too_many_errors() {
            let cycle = sort.cycle_before(part);
            session.report(describe_loop(&cycle, parts, chips, pins));
            // With this loop out of the way, any part that still waits shows another.
            for &(member, _) in &cycle {
                sort.place(member);
            }
        }
    }
    mark_clocked_pins(&graph, &sort.order, pins);
    sort.order
}

impl Graph {
    fn new(parts: &[Part], chips: &Chips, wire_count: usize) -> Graph {
        let mut graph = Graph {
            reads: vec![Vec::new(); parts.len()],
            drives: vec![Vec::new(); parts.len()],
            driver: vec![None; wire_count],
            readers: vec![Vec::new(); wire_count],
        };
        for (index, part) in parts.iter().enumerate() {
            for connection in &part.connections {
                let pin = &chips[part.chip].pins[connection.pin];
                let Wire::Pin { pin: wire, .. } = connection.wire else {
                    continue;
                };
                if pin.is_clocked {
                    continue;
                }
                let link = Link {
                    wire,
                    span: connection.span,
                };
                if pin.role == Role::Input {
                    graph.reads[index].push(link);
                    graph.readers[wire].push(index);
                } else {
                    graph.drives[index].push(link);
                    graph.driver[wire] = Some(index);
                }
            }
        }
        graph
    }
}

struct Sort<'a> {
    graph: &'a Graph,
    /// For each part, how many of its inputs come from parts that have yet to be placed.
    waiting: Vec<usize>,
    is_placed: Vec<bool>,
    order: Vec<usize>,
}

impl<'a> Sort<'a> {
    /// Places every part that no loop holds back.
    fn new(graph: &'a Graph) -> Self {
        let has_driver = |link: &&Link| graph.driver[link.wire].is_some();
        let count = |links: &Vec<Link>| links.iter().filter(has_driver).count();
        let mut sort = Sort {
            graph,
            waiting: graph.reads.iter().map(count).collect(),
            is_placed: vec![false; graph.reads.len()],
            order: Vec::new(),
        };
        for part in 0..graph.reads.len() {
            if sort.waiting[part] == 0 {
                sort.place(part);
            }
        }
        sort
    }

    /// Places a part, and then all that were waiting only for it.
    fn place(&mut self, first: usize) {
        let mut ready = vec![first];
        while let Some(part) = ready.pop() {
            if self.is_placed[part] {
                continue;
            }
            self.is_placed[part] = true;
            self.order.push(part);
            for link in &self.graph.drives[part] {
                for &reader in &self.graph.readers[link.wire] {
                    self.waiting[reader] -= 1;
                    if self.waiting[reader] == 0 {
                        ready.push(reader);
                    }
                }
            }
        }
    }

    /// Walks back from a part that is held up, until it comes to one for the second time. Gives the loop in the
    /// direction of the signal, from its first part in the file: each part, and the link by which the loop enters it.
    fn cycle_before(&self, start: usize) -> Vec<(usize, Link)> {
        let mut path = Vec::new();
        let mut position = vec![None; self.is_placed.len()];
        let mut part = start;
        let first = loop {
            if let Some(first) = position[part] {
                break first;
            }
            position[part] = Some(path.len());
            let (link, driver) = self.graph.reads[part]
                .iter()
                .filter_map(|&link| Some((link, self.graph.driver[link.wire]?)))
                .find(|&(_, driver)| !self.is_placed[driver])
                .expect("a part that is not placed waits for another");
            path.push((part, link));
            part = driver;
        };
        let mut cycle = path.split_off(first);
        cycle.reverse();
        let earliest = (0..cycle.len()).min_by_key(|&step| cycle[step].0);
        cycle.rotate_left(earliest.unwrap_or(0));
        cycle
    }
}

fn describe_loop(
    cycle: &[(usize, Link)],
    parts: &[Part],
    chips: &Chips,
    pins: &Pins,
) -> Diagnostic {
    let name = |part: usize| &chips[parts[part].chip].name;
    let (first_part, first_link) = cycle[0];
    let mut path = pins[first_link.wire].name.clone();
    let mut error = Diagnostic::error(parts[first_part].span, "");
    for (step, &(part, entrance)) in cycle.iter().enumerate().take(MOST_STEPS) {
        let (_, exit) = cycle[(step + 1) % cycle.len()];
        let exit = &pins[exit.wire].name;
        path += &format!(" -> {} -> {exit}", name(part));
        if step < MOST_NOTES {
            let note = format!(
                "{} reads {} and drives {}",
                quoted(name(part)),
                quoted(&pins[entrance.wire].name),
                quoted(exit)
            );
            error = error.with_note(entrance.span, note);
        }
    }
    if cycle.len() > MOST_STEPS {
        path += &format!(" -> ... ({} parts in all)", cycle.len());
    }
    error.message = format!("these parts form a loop with no clock in it: {path}");
    error.with_help(
        "a part's outputs may come back to it only through a DFF, a register, or a memory's 'in' or 'load'",
    )
}

fn mark_clocked_pins(graph: &Graph, order: &[usize], pins: &mut Pins) {
    let mut is_reached: Vec<_> = pins.iter().map(|pin| pin.role == Role::Input).collect();
    for &part in order {
        spread(&mut is_reached, &graph.reads[part], &graph.drives[part]);
    }
    let mut reaches_output: Vec<_> = pins.iter().map(|pin| pin.role == Role::Output).collect();
    for &part in order.iter().rev() {
        spread(&mut reaches_output, &graph.drives[part], &graph.reads[part]);
    }
    for (index, pin) in pins.iter_mut().enumerate() {
        pin.is_clocked = !(is_reached[index] && reaches_output[index]);
    }
}

/// If any wire on one side of a part is marked, marks all those on the other.
fn spread(is_marked: &mut [bool], from: &[Link], to: &[Link]) {
    if from.iter().any(|link| is_marked[link.wire]) {
        for link in to {
            is_marked[link.wire] = true;
        }
    }
}

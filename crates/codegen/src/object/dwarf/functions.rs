//! The entries for functions: their scopes, the calls that were inlined into them, and the variables of each.

use std::ops::Range;

use quad_base::limits::with_stack;
use quad_ir::debug::{CallId, Home, Origin, ScopeId, SourceFunction, Variable};
use quad_ir::{GlobalId, SourceType};
use rustc_hash::FxHashMap;

use super::entries::{EntryId, Value};
use super::{Reference, Writer};
use crate::debug::{Cell, CodeMap};

/// The scopes of one function that have code, each once for every call that brought it in.
struct Tree<'a> {
    map: &'a CodeMap,
    own: &'a SourceFunction,
    nodes: Vec<Node>,
    positions: FxHashMap<(Option<CallId>, ScopeId), usize>,
}

struct Node {
    entry: EntryId,
    parent: Option<usize>,
    rows: Vec<Range<usize>>,
}

impl Tree<'_> {
    /// Puts `rows` in a node and in those around it.
    fn cover(&mut self, node: usize, rows: Range<usize>) {
        let mut next = Some(node);
        while let Some(node) = next.map(|node| &mut self.nodes[node]) {
            match node.rows.last_mut() {
                Some(last) if last.end == rows.start => last.end = rows.end,
                _ => node.rows.push(rows.clone()),
            }
            next = node.parent;
        }
    }
}

impl<'a> Writer<'a> {
    /// `function` is a position among the unit's.
    pub(super) fn function(&mut self, function: usize) {
        let (global, map) = (
            self.unit.functions[function].global,
            self.unit.map(function),
        );
        let Some(own) = self.unit.module.source.functions.get(&global) else {
            return;
        };
        let mut tree = Tree {
            map,
            own,
            nodes: Vec::new(),
            positions: FxHashMap::default(),
        };
        let root = self.node(&mut tree, None, ScopeId::OUTERMOST);
        let keys = Vec::from_iter(
            map.rows
                .iter()
                .map(|row| (row.origin.call, self.scope_at(&tree, row.origin))),
        );
        let mut start = 0;
        for run in keys.chunk_by(PartialEq::eq) {
            let node = self.node(&mut tree, run[0].0, run[0].1);
            tree.cover(node, start..start + run.len());
            start += run.len();
        }
        for Node { entry, rows, .. } in &tree.nodes {
            if let [only] = &rows[..] {
                for (attribute, row) in [
                    (gimli::DW_AT_low_pc, only.start),
                    (gimli::DW_AT_high_pc, only.end),
                ] {
                    self.set(
                        *entry,
                        attribute,
                        Value::Reference(Reference::Row { function, row }),
                    );
                }
            } else {
                self.set_ranges(*entry, rows.iter().map(|rows| (function, rows.clone())));
            }
        }
        self.set(
            tree.nodes[root].entry,
            gimli::DW_AT_frame_base,
            Value::FrameAddress,
        );
    }

    fn source_of(&self, tree: &Tree<'a>, call: Option<CallId>) -> &'a SourceFunction {
        call.map_or(tree.own, |call| {
            &self.unit.module.source.functions[&tree.map.calls[call].callee]
        })
    }

    #[inline]
    fn scope_at(&self, tree: &Tree<'a>, origin: Origin) -> ScopeId {
        self.source_of(tree, origin.call)
            .scope_of
            .get(&origin.loc)
            .copied()
            .unwrap_or(ScopeId::OUTERMOST)
    }

    #[inline]
    fn node(&mut self, tree: &mut Tree<'a>, call: Option<CallId>, scope: ScopeId) -> usize {
        tree.positions
            .get(&(call, scope))
            .copied()
            .unwrap_or_else(|| with_stack(|| self.add_node(tree, call, scope)))
    }

    fn add_node(&mut self, tree: &mut Tree<'a>, call: Option<CallId>, scope: ScopeId) -> usize {
        let source = self.source_of(tree, call);
        let (parent, entry) = match (
            source.scopes[scope].parent,
            call.map(|call| tree.map.calls[call]),
        ) {
            (Some(outer), _) => {
                let parent = self.node(tree, call, outer);
                (
                    Some(parent),
                    self.entries
                        .add(tree.nodes[parent].entry, gimli::DW_TAG_lexical_block),
                )
            }
            (None, Some(call)) => {
                let parent = self.node(tree, call.site.call, self.scope_at(tree, call.site));
                let origin = self.abstract_function(call.callee);
                let entry = self
                    .entries
                    .add(tree.nodes[parent].entry, gimli::DW_TAG_inlined_subroutine);
                self.set(entry, gimli::DW_AT_abstract_origin, Value::Entry(origin));
                self.set_position(
                    entry,
                    [gimli::DW_AT_call_file, gimli::DW_AT_call_line],
                    call.site.loc,
                );
                (Some(parent), entry)
            }
            (None, None) => (None, self.subprogram(source)),
        };
        for param in source.params.iter().filter(|_| scope == ScopeId::OUTERMOST) {
            self.local(
                entry,
                gimli::DW_TAG_formal_parameter,
                param,
                tree.map.cell(param.id, call),
            );
        }
        if parent.is_none()
            && matches!(
                self.unit.module.source_types[source.ty],
                SourceType::Function {
                    is_variadic: true,
                    ..
                }
            )
        {
            self.entries
                .add(entry, gimli::DW_TAG_unspecified_parameters);
        }
        for variable in &source.scopes[scope].variables {
            self.local(
                entry,
                gimli::DW_TAG_variable,
                variable,
                tree.map.cell(variable.id, call),
            );
        }
        tree.positions.insert((call, scope), tree.nodes.len());
        tree.nodes.push(Node {
            entry,
            parent,
            rows: Vec::new(),
        });
        tree.nodes.len() - 1
    }

    fn subprogram(&mut self, source: &SourceFunction) -> EntryId {
        let entry = self.declaration(
            EntryId::ROOT,
            gimli::DW_TAG_subprogram,
            source.name,
            source.loc,
        );
        if source.is_external {
            self.set_flag(entry, gimli::DW_AT_external);
        }
        self.set_result(entry, source.ty);
        entry
    }

    /// It has no variables, because each inlined call lists its own.
    fn abstract_function(&mut self, global: GlobalId) -> EntryId {
        self.abstracts.get(&global).copied().unwrap_or_else(|| {
            let entry = self.subprogram(&self.unit.module.source.functions[&global]);
            self.set_number(entry, gimli::DW_AT_inline, gimli::DW_INL_inlined.0);
            self.abstracts.insert(global, entry);
            entry
        })
    }

    /// An automatic variable without a cell gets no location, which says that it is optimised out.
    fn local(
        &mut self,
        parent: EntryId,
        tag: gimli::DwTag,
        variable: &Variable,
        cell: Option<Cell>,
    ) {
        let entry = self.variable(parent, tag, variable);
        if let Some(Cell { offset, align, .. }) = cell {
            let is_loaded = variable.home == Home::BehindSlot;
            self.set(
                entry,
                gimli::DW_AT_location,
                Value::InFrame {
                    offset,
                    align,
                    is_loaded,
                },
            );
        }
    }
}

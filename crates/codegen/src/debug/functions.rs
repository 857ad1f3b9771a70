//! The entries for functions: their scopes, the calls that were inlined into them, and the
//! variables of each.

use std::ops::Range;

use quad_base::limits::with_stack;
use quad_ir::debug::{CallId, Home, InlinedCall, Origin, ScopeId, SourceFunction, Variable};
use quad_ir::{GlobalId, SourceType};
use quad_object::dwarf::{EntryId, Reference, Value};
use rustc_hash::FxHashMap;

use super::{Cell, CodeMap, Writer};

/// The scopes of one function that have code, each once for every call that brought it in.
struct Tree<'a> {
    /// Its index among those of the file.
    function: usize,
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
    /// `function` is an index among those of the file.
    pub(super) fn function(&mut self, function: usize, global: GlobalId) {
        let map = self.maps[function];
        let Some(own) = self.module.source.functions.get(&global) else {
            return;
        };
        let mut tree = Tree {
            function,
            map,
            own,
            nodes: Vec::new(),
            positions: FxHashMap::default(),
        };
        let root = self.node(&mut tree, None, ScopeId::OUTERMOST);
        let origins = map.rows.iter().map(|row| row.origin);
        let scopes = Vec::from_iter(origins.map(|it| (it.call, self.scope_at(&tree, it))));
        let mut start = 0;
        for run in scopes.chunk_by(PartialEq::eq) {
            let (call, scope) = run[0];
            let node = self.node(&mut tree, call, scope);
            tree.cover(node, start..start + run.len());
            start += run.len();
        }
        for Node { entry, rows, .. } in &tree.nodes {
            if let [only] = &rows[..] {
                let row = |row| Reference::Row { function, row };
                self.set_reference(*entry, gimli::DW_AT_low_pc, row(only.start));
                self.set_reference(*entry, gimli::DW_AT_high_pc, row(only.end));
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
        match call {
            Some(call) => &self.module.source.functions[&tree.map.calls[call].callee],
            None => tree.own,
        }
    }

    #[inline]
    fn scope_at(&self, tree: &Tree<'a>, origin: Origin) -> ScopeId {
        let scopes = &self.source_of(tree, origin.call).scope_of;
        scopes
            .get(&origin.loc)
            .copied()
            .unwrap_or(ScopeId::OUTERMOST)
    }

    #[inline]
    fn node(&mut self, tree: &mut Tree<'a>, call: Option<CallId>, scope: ScopeId) -> usize {
        match tree.positions.get(&(call, scope)) {
            Some(&node) => node,
            None => with_stack(|| self.add_node(tree, call, scope)),
        }
    }

    fn add_node(&mut self, tree: &mut Tree<'a>, call: Option<CallId>, scope: ScopeId) -> usize {
        let source = self.source_of(tree, call);
        let (parent, entry) = if let Some(outer) = source.scopes[scope].parent {
            let parent = self.node(tree, call, outer);
            let around = tree.nodes[parent].entry;
            (
                Some(parent),
                self.entries.add(around, gimli::DW_TAG_lexical_block),
            )
        } else if let Some(call) = call {
            let call = tree.map.calls[call];
            let parent = self.node(tree, call.site.call, self.scope_at(tree, call.site));
            (
                Some(parent),
                self.inlined_call(tree.nodes[parent].entry, call),
            )
        } else {
            (None, self.subprogram(source))
        };

        if scope == ScopeId::OUTERMOST {
            for param in &source.params {
                self.local(tree, call, entry, gimli::DW_TAG_formal_parameter, param);
            }
        }
        if parent.is_none()
            && let SourceType::Function {
                is_variadic: true, ..
            } = self.module.source_types[source.ty]
        {
            self.entries
                .add(entry, gimli::DW_TAG_unspecified_parameters);
        }
        for variable in &source.scopes[scope].variables {
            self.local(tree, call, entry, gimli::DW_TAG_variable, variable);
        }
        tree.positions.insert((call, scope), tree.nodes.len());
        tree.nodes.push(Node {
            entry,
            parent,
            rows: Vec::new(),
        });
        tree.nodes.len() - 1
    }

    fn inlined_call(&mut self, parent: EntryId, call: InlinedCall) -> EntryId {
        let origin = self.abstract_function(call.callee);
        let entry = self.entries.add(parent, gimli::DW_TAG_inlined_subroutine);
        self.set(entry, gimli::DW_AT_abstract_origin, Value::Entry(origin));
        let attributes = [gimli::DW_AT_call_file, gimli::DW_AT_call_line];
        self.set_position(entry, attributes, call.site.loc);
        entry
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
        if let Some(&entry) = self.abstracts.get(&global) {
            return entry;
        }
        let entry = self.subprogram(&self.module.source.functions[&global]);
        self.set_number(entry, gimli::DW_AT_inline, gimli::DW_INL_inlined.0);
        self.abstracts.insert(global, entry);
        entry
    }

    /// An automatic variable that gets no location is optimised out.
    fn local(
        &mut self,
        tree: &Tree,
        call: Option<CallId>,
        parent: EntryId,
        tag: gimli::DwTag,
        variable: &Variable,
    ) {
        let entry = self.variable(parent, tag, variable);
        if let Some(stays) = tree.map.stays.get(&(variable.id, call))
            && variable.home == Home::Slot
        {
            let list = self.locations.add(tree.function, stays);
            self.set_reference(entry, gimli::DW_AT_location, list);
        } else if let Some(Cell { offset, align, .. }) = tree.map.cell(variable.id, call) {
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

//! The symbol table of C, as a tree of scopes.

use quad_base::limits::with_stack;
use quad_base::{IdVec, Listing, Loc, RowKind, Session, Symbol};
use quad_c_frontend::Unit;
use quad_c_frontend::constant::Constant;
use quad_c_frontend::types::{Completeness, Record, RecordKind};
use quad_c_frontend::unit::{DeclId, DeclKind, Linkage, ScopeId, ScopeKind, State};
use quad_driver::Pipeline;
use rustc_hash::FxHashMap;

use super::frame;
use crate::View;

pub fn symbols(view: &View, pipeline: &mut Pipeline) -> Option<Listing> {
    let (unit, session) = (pipeline.syntax()?.0, &pipeline.session);
    let is_own = |loc: Loc| loc != Loc::NONE && view.shows(loc, session);
    let mut contents: IdVec<ScopeId, Contents> =
        unit.scopes.ids().map(|_| Contents::default()).collect();
    for (id, decl) in unit
        .decls
        .iter()
        .filter(|(_, decl)| decl.name != Symbol::EMPTY && is_own(decl.loc))
    {
        contents[decl.scope].decls.push(id);
    }
    for record in unit
        .types
        .records
        .as_slice()
        .iter()
        .filter(|record| record.completeness == Completeness::Complete && is_own(record.loc))
    {
        contents[record.scope].records.push(record);
    }
    // Inner scopes come later. One with nothing of its own hands its children to its parent.
    for (id, scope) in unit
        .scopes
        .iter()
        .rev()
        .filter(|(_, scope)| is_own(scope.start) && scope.kind != ScopeKind::Prototype)
    {
        let is_empty = contents[id].decls.is_empty() && contents[id].records.is_empty();
        let children = if scope.kind == ScopeKind::Statement && is_empty {
            std::mem::take(&mut contents[id].children)
        } else {
            vec![id]
        };
        contents[scope.parent?].children.extend(children);
    }
    let places = frame::places(view, &mut pipeline.again()).unwrap_or_default();
    let mut table = Table {
        places,
        unit: &unit,
        session,
        contents: &contents,
        listing: Listing::default(),
    };
    table.scope(0, ScopeId::FILE);
    Some(table.listing)
}

#[derive(Default)]
struct Contents<'a> {
    decls: Vec<DeclId>,
    records: Vec<&'a Record>,
    /// Last first.
    children: Vec<ScopeId>,
}

struct Table<'a> {
    unit: &'a Unit,
    session: &'a Session,
    contents: &'a IdVec<ScopeId, Contents<'a>>,
    places: FxHashMap<Loc, String>,
    listing: Listing,
}

impl Table<'_> {
    fn text(&self, name: Symbol) -> String {
        self.session.names.text(name).into()
    }

    fn line(&self, loc: Loc) -> String {
        self.session
            .sources
            .file_and_line(loc)
            .map_or(String::new(), |(_, line)| format!("line {line}"))
    }

    fn scope(&mut self, level: u32, id: ScopeId) {
        let (scope, contents) = (&self.unit.scopes[id], &self.contents[id]);
        let owner = scope.owner.map_or(String::new(), |owner| {
            self.text(self.unit.decls[owner].name)
        });
        let title = match scope.kind {
            ScopeKind::File => "file scope".into(),
            ScopeKind::Function => format!("scope of the function {owner}"),
            _ => format!("block in {owner}, {}", self.line(scope.start)),
        };
        if level == 1 {
            self.listing.set_function(Some(&owner));
        }
        let heading = self
            .listing
            .push(level, format!("{title} (level {level})"), scope.start);
        heading
            .mark(RowKind::Heading)
            .field("level", level)
            .field("owner", owner);
        let rows = contents.decls.iter().map(|&id| {
            let decl = &self.unit.decls[id];
            let (ty, place) = (
                self.unit.type_name(decl.ty, &self.session.names),
                self.places.get(&decl.loc).cloned(),
            );
            (
                [
                    self.text(decl.name),
                    ty,
                    self.storage(id),
                    place.unwrap_or_default(),
                    self.line(decl.loc),
                ],
                decl.loc.into(),
            )
        });
        self.listing.push_table(
            level + 1,
            ["name", "type", "storage", "place", ""],
            &rows.collect::<Vec<_>>(),
        );
        contents
            .records
            .iter()
            .for_each(|record| self.record(level + 1, record));
        contents
            .children
            .iter()
            .rev()
            .for_each(|&child| with_stack(|| self.scope(level + 1, child)));
    }

    fn storage(&self, id: DeclId) -> String {
        let decl = &self.unit.decls[id];
        let kind = match decl.kind {
            DeclKind::Local { .. } => "automatic variable",
            DeclKind::Parameter { .. } => "parameter",
            DeclKind::Static {
                is_thread_local: true,
            } => "thread-local variable",
            DeclKind::Static { .. } => "static variable",
            DeclKind::Function => "function",
            DeclKind::NestedFunction { .. } => "nested function",
            DeclKind::Typedef => "typedef",
            DeclKind::Enumerator
                if let Some(Constant::Number(value)) = self.unit.constants.get(&id) =>
            {
                return format!("enumerator = {value}");
            }
            DeclKind::Enumerator => "enumerator",
        };
        match decl.linkage {
            Linkage::None => kind.into(),
            _ if decl.state < State::Tentative => format!("{kind}, defined elsewhere"),
            Linkage::Internal => format!("{kind}, internal"),
            Linkage::External => format!("{kind}, external"),
        }
    }

    fn record(&mut self, depth: u32, record: &Record) {
        let (kind, tag) = (
            if record.kind == RecordKind::Union {
                "union"
            } else {
                "struct"
            },
            record.tag.map_or("(unnamed)".into(), |tag| self.text(tag)),
        );
        self.listing
            .push(
                depth,
                format!(
                    "{kind} {tag}: {} bytes, aligned to {}",
                    record.size, record.align
                ),
                record.loc,
            )
            .mark(RowKind::Heading);
        let rows = self.unit.types.members[record.members]
            .iter()
            .filter(|member| !member.is_padding())
            .map(|member| {
                let bits = member.bit_field.map(|field| {
                    format!(
                        ", bits {} to {}",
                        field.shift,
                        u32::from(field.shift) + u32::from(field.width) - 1
                    )
                });
                let (name, ty) = (
                    member
                        .name
                        .map_or("(unnamed)".into(), |name| self.text(name)),
                    self.unit.type_name(member.ty, &self.session.names),
                );
                (
                    [
                        name,
                        ty,
                        format!("offset {}{}", member.offset, bits.unwrap_or_default()),
                    ],
                    member.loc.into(),
                )
            });
        self.listing.push_table(
            depth + 1,
            ["name", "type", "place"],
            &rows.collect::<Vec<_>>(),
        );
    }
}

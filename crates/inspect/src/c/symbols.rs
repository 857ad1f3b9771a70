//! The symbol table of C, as a tree of scopes.

use quad_base::limits::with_stack;
use quad_base::{IdVec, Listing, Loc, RowKind, Session, Symbol};
use quad_c_frontend::Unit;
use quad_c_frontend::constant::Constant;
use quad_c_frontend::types::{Completeness, Record, RecordKind};
use quad_c_frontend::unit::{DeclId, DeclKind, Linkage, ScopeId, ScopeKind, State};
use quad_driver::{Compilation, Error};
use rustc_hash::FxHashMap;

use super::frame;
use crate::View;

pub fn symbols(view: &View, compilation: &Compilation) -> Result<Listing, Error> {
    let unit = &compilation.syntax().valid().ok_or(Error::Reported)?.unit;
    let session = &compilation.syntax().session;
    let is_own = |loc: Loc| loc != Loc::NONE && view.shows(loc, session);
    let mut table = Table {
        // The table is worth seeing even if the back end refuses the program.
        places: frame::places(view, compilation).unwrap_or_default(),
        unit,
        session,
        contents: &contents_of_scopes(unit, is_own),
        listing: Listing::default(),
    };
    table.scope(0, ScopeId::FILE);
    Ok(table.listing)
}

fn contents_of_scopes(unit: &Unit, is_own: impl Fn(Loc) -> bool) -> IdVec<ScopeId, Contents<'_>> {
    let mut contents: IdVec<ScopeId, Contents> =
        unit.scopes.ids().map(|_| Contents::default()).collect();
    for (id, decl) in unit.decls.iter() {
        if decl.name != Symbol::EMPTY && is_own(decl.loc) {
            contents[decl.scope].decls.push(id);
        }
    }
    for record in unit.types.records.as_slice() {
        if record.completeness == Completeness::Complete && is_own(record.loc) {
            contents[record.scope].records.push(record);
        }
    }
    // Inner scopes come later. One with nothing of its own hands its children to its parent.
    for (id, scope) in unit.scopes.iter().rev() {
        let Some(parent) = scope.parent else { continue };
        if !is_own(scope.start) || scope.kind == ScopeKind::Prototype {
            continue;
        }
        let is_empty = contents[id].decls.is_empty() && contents[id].records.is_empty();
        if scope.kind == ScopeKind::Statement && is_empty {
            let children = std::mem::take(&mut contents[id].children);
            contents[parent].children.extend(children);
        } else {
            contents[parent].children.push(id);
        }
    }
    contents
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
        let scope = &self.unit.scopes[id];
        let contents = &self.contents[id];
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
        let mut rows = Vec::new();
        for &id in &contents.decls {
            let decl = &self.unit.decls[id];
            let cells = [
                self.text(decl.name),
                self.unit.type_name(decl.ty, &self.session.names),
                self.storage(id),
                self.places.get(&decl.loc).cloned().unwrap_or_default(),
                self.line(decl.loc),
            ];
            rows.push((cells, decl.loc.into()));
        }
        let fields = ["name", "type", "storage", "place", ""];
        self.listing.push_table(level + 1, fields, &rows);
        for record in &contents.records {
            self.record(level + 1, record);
        }
        for &child in contents.children.iter().rev() {
            with_stack(|| self.scope(level + 1, child));
        }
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

    fn name_if_any(&self, name: Option<Symbol>) -> String {
        name.map_or("(unnamed)".into(), |name| self.text(name))
    }

    fn record(&mut self, depth: u32, record: &Record) {
        let kind = if record.kind == RecordKind::Union {
            "union"
        } else {
            "struct"
        };
        let tag = self.name_if_any(record.tag);
        let Record { size, align, .. } = record;
        let heading = format!("{kind} {tag}: {size} bytes, aligned to {align}");
        self.listing
            .push(depth, heading, record.loc)
            .mark(RowKind::Heading);

        let mut rows = Vec::new();
        for member in &self.unit.types.members[record.members] {
            if member.is_padding() {
                continue;
            }
            let mut place = format!("offset {}", member.offset);
            if let Some(field) = member.bit_field {
                let first = u32::from(field.shift);
                let last = first + u32::from(field.width) - 1;
                place += &format!(", bits {first} to {last}");
            }
            let ty = self.unit.type_name(member.ty, &self.session.names);
            rows.push((
                [self.name_if_any(member.name), ty, place],
                member.loc.into(),
            ));
        }
        self.listing
            .push_table(depth + 1, ["name", "type", "place"], &rows);
    }
}

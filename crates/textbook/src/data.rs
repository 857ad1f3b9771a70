//! Global variables and strings. The front end has already worked out their bytes.

use quad_base::Loc;
use quad_c_frontend::constant::Base;
use quad_c_frontend::unit::{DeclId, DeclKind, State, StringId};

use crate::{Done, Generator};

impl Generator<'_> {
    pub(crate) fn string_label(&mut self, string: StringId) -> String {
        if !self.strings.contains(&string) {
            self.strings.push(string);
        }
        format!(".L.string.{}", string.index())
    }

    fn bytes(&mut self, bytes: &[u8]) {
        for row in bytes.chunks(16) {
            self.emit(format!(
                ".byte {}",
                Vec::from_iter(row.iter().map(u8::to_string)).join(", ")
            ));
        }
    }

    fn variable(&mut self, id: DeclId) -> Done {
        self.loc = self.unit.decls[id].loc;
        self.emit(format!(".balign {}", self.unit.align_of(id)));
        self.define(id)?;
        let mut size = self.unit.types.size(self.unit.decls[id].ty);
        let mut done = 0;
        if let Some(data) = self.unit.data.get(&id) {
            size = size.max(data.extent);
            let mut bytes = data.bytes.clone();
            for (&offset, address) in &data.relocations {
                bytes.resize(bytes.len().max(offset as usize + 8), 0);
                self.bytes(&bytes[done..offset as usize]);
                let target = match address.target {
                    Base::Decl(decl) => self.symbol(decl),
                    Base::String(string) => self.string_label(string),
                    Base::Label(_) => return self.refuse("computed goto"),
                };
                self.emit(format!(".quad {target}{:+}", address.addend));
                done = offset as usize + 8;
            }
            self.bytes(&bytes[done..]);
            done = bytes.len();
        }
        if size > done as u64 {
            self.emit(format!(".zero {}", size - done as u64));
        }
        Ok(())
    }

    pub(crate) fn data(&mut self) -> Done {
        self.loc = Loc::NONE;
        self.listing.set_function(None);
        self.listing.separate();
        self.emit(".data");
        for (id, decl) in self.unit.decls.iter() {
            let is_defined = matches!(decl.kind, DeclKind::Static { .. })
                && matches!(decl.state, State::Tentative | State::Defined);
            if is_defined && !(decl.scope.index() == 0 && self.session.sources.is_system(decl.loc))
            {
                self.variable(id)?;
            }
        }
        self.loc = Loc::NONE;
        for string in self.strings.clone() {
            self.emit(".balign 4");
            self.place(&format!(".L.string.{}", string.index()));
            self.bytes(&self.unit.strings[string]);
        }
        // Without this, the linker would make the stack executable.
        self.emit(".section .note.GNU-stack, \"\", @progbits");
        Ok(())
    }
}

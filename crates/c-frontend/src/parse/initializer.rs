//! Initialisers.

use quad_c_preprocess::{Punct, Standard};

use super::{Parsed, Parser};
use crate::ast::InitializerId;
use crate::check::initializer::{Repeat, Walker};
use crate::unit::DeclId;

impl Parser<'_> {
    pub(super) fn initializer_of(&mut self, decl: DeclId) -> Parsed<InitializerId> {
        let loc = self.token.loc;
        self.check.require_initializable(decl);
        let variable = &self.check.unit.decls[decl];
        let mut walker = Walker::of_variable(decl, variable);
        self.initializer(&mut walker, false)?;
        let (ty, initializer) = self.check.finish_initializer(walker, loc);
        Ok(self.check.initialize(decl, ty, initializer))
    }

    /// initializer: assignment-expression | `{` initializer-list? `}`
    fn initializer(&mut self, walker: &mut Walker, is_designated: bool) -> Parsed<()> {
        if !self.at(Punct::LeftBrace) {
            let value = self.assignment_expression()?;
            self.check.initialize_next(walker, value, is_designated);
            return Ok(());
        }
        let loc = self.advance().loc;
        self.check.open_brace(walker, loc);
        if self.at(Punct::RightBrace) {
            self.check
                .needs_standard(Standard::C23, loc, "empty initializers");
        }
        if self.nested(|this| this.initializer_list(walker)).is_err() {
            self.skip_braces();
        }
        self.check.close_brace(walker);
        Ok(())
    }

    /// initializer-list: designation? initializer (`,` designation? initializer)* `,`?
    fn initializer_list(&mut self, walker: &mut Walker) -> Parsed<()> {
        while !self.eat(Punct::RightBrace) {
            let loc = self.token.loc;
            if self.at(Punct::Dot)
                || self.at(Punct::LeftBracket)
                || self.at_identifier() && self.peek().is(Punct::Colon)
            {
                let repeats = self.designation(walker)?;
                self.initializer(walker, true)?;
                repeats
                    .into_iter()
                    .rev()
                    .for_each(|repeat| self.check.repeat_stores(walker, repeat, loc));
            } else {
                self.initializer(walker, false)?;
            }
            if !self.eat(Punct::Comma) && !self.at(Punct::RightBrace) {
                return self.expected("',' or '}'");
            }
        }
        Ok(())
    }

    /// designation: (`.` identifier | `[` constant-range `]`)+ `=` | identifier `:`
    fn designation(&mut self, walker: &mut Walker) -> Parsed<Vec<Repeat>> {
        let (mut repeats, mut is_first, loc) = (Vec::new(), true, self.token.loc);
        self.check.needs_standard(Standard::C99, loc, "designators");
        if let Some(name) = self.eat_identifier() {
            self.check
                .extension(loc, "ISO C forbids designating a member with ':'");
            self.check.designate_member(walker, name, true);
            return self.expect(Punct::Colon).map(|()| repeats);
        }
        loop {
            if self.eat(Punct::Dot) {
                let name = self.identifier()?;
                self.check.designate_member(walker, name, is_first);
            } else if self.eat(Punct::LeftBracket) {
                let loc = self.token.loc;
                let range = self.constant_range("a designator")?.unwrap_or_default();
                self.expect(Punct::RightBracket)?;
                repeats.extend(self.check.designate_elements(walker, range, is_first, loc));
            } else if self.previous.is(Punct::RightBracket) && !self.at(Punct::Equal) {
                self.check
                    .extension(loc, "ISO C forbids a designator without '='");
                return Ok(repeats);
            } else {
                return self.expect(Punct::Equal).map(|()| repeats);
            }
            is_first = false;
        }
    }
}

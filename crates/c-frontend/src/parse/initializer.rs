//! Initialisers.

use quad_c_preprocess::{Punct, Standard};

use super::{Parsed, Parser};
use crate::ast::InitializerId;
use crate::check::initializer::{Repeat, Walker};
use crate::check::{initializer, object};
use crate::lint::List;
use crate::unit::DeclId;

impl Parser<'_> {
    pub(super) fn initializer_of(&mut self, decl: DeclId) -> Parsed<InitializerId> {
        let loc = self.token.loc;
        object::require_initializable(&mut self.check, decl);
        let variable = &self.check.unit.decls[decl];
        let mut walker = Walker::of_variable(decl, variable);
        self.initializer(&mut walker, false, &mut List::new(loc))?;
        let (ty, initializer) = initializer::finish(&mut self.check, walker, loc);
        Ok(object::initialize(&mut self.check, decl, ty, initializer))
    }

    /// initializer: assignment-expression | `{` initializer-list? `}`
    ///
    /// It is an item of the list `outer`.
    fn initializer(
        &mut self,
        walker: &mut Walker,
        is_designated: bool,
        outer: &mut List,
    ) -> Parsed<()> {
        outer.count += 1;
        outer.has_designator |= is_designated;
        if !self.at(Punct::LeftBrace) {
            let value = self.assignment_expression()?;
            initializer::initialize_next(&mut self.check, walker, value, is_designated);
            if self.check.is_thorough() {
                self.full_expression(value);
                outer.first_value.get_or_insert(value);
                outer.lacks_braces |= walker.is_without_braces();
            }
            return Ok(());
        }
        let loc = self.advance().loc;
        initializer::open_brace(&mut self.check, walker, loc);
        if self.at(Punct::RightBrace) {
            self.check
                .needs_standard(Standard::C23, loc, "empty initializers");
        }
        let mut list = List::new(loc);
        list.is_under_designator = outer.is_under_designator || outer.has_designator;
        if self
            .nested(|this| this.initializer_list(walker, &mut list))
            .is_err()
        {
            self.skip_braces();
        } else if self.check.is_thorough() {
            // As in gcc, a designator on the way to a list says that the rest is left out on purpose.
            if !list.is_under_designator {
                list.missing = walker.next_member(&self.check.unit.types);
            }
            outer.first_value = outer.first_value.or(list.first_value);
            self.check.lint().initializer_list(&list, self.previous.loc);
        }
        initializer::close_brace(&mut self.check, walker);
        Ok(())
    }

    /// initializer-list: designation? initializer (`,` designation? initializer)* `,`?
    fn initializer_list(&mut self, walker: &mut Walker, list: &mut List) -> Parsed<()> {
        while !self.eat(Punct::RightBrace) {
            let loc = self.token.loc;
            if self.at(Punct::Dot)
                || self.at(Punct::LeftBracket)
                || self.at_identifier() && self.peek().is(Punct::Colon)
            {
                let repeats = self.designation(walker)?;
                self.initializer(walker, true, list)?;
                for repeat in repeats.into_iter().rev() {
                    initializer::repeat_stores(&mut self.check, walker, repeat, loc);
                }
            } else {
                if self.check.is_thorough() && walker.wants_designators(&self.check.unit.types) {
                    list.unwanted_position.get_or_insert(loc);
                }
                self.initializer(walker, false, list)?;
            }
            if !self.eat(Punct::Comma) && !self.at(Punct::RightBrace) {
                return self.expected("',' or '}'");
            }
        }
        Ok(())
    }

    /// designation: (`.` identifier | `[` constant-range `]`)+ `=` | identifier `:`
    fn designation(&mut self, walker: &mut Walker) -> Parsed<Vec<Repeat>> {
        let mut repeats = Vec::new();
        let mut is_first = true;
        let loc = self.token.loc;
        self.check.needs_standard(Standard::C99, loc, "designators");
        if let Some(name) = self.eat_identifier() {
            self.check
                .extension(loc, "ISO C forbids designating a member with ':'");
            initializer::designate_member(&mut self.check, walker, name, true);
            self.expect(Punct::Colon)?;
            return Ok(repeats);
        }
        loop {
            if self.eat(Punct::Dot) {
                let name = self.identifier()?;
                initializer::designate_member(&mut self.check, walker, name, is_first);
            } else if self.eat(Punct::LeftBracket) {
                let loc = self.token.loc;
                let range = self.constant_range("a designator")?.unwrap_or_default();
                self.expect(Punct::RightBracket)?;
                repeats.extend(initializer::designate_elements(
                    &mut self.check,
                    walker,
                    range,
                    is_first,
                    loc,
                ));
            } else if self.previous.is(Punct::RightBracket) && !self.at(Punct::Equal) {
                self.check
                    .extension(loc, "ISO C forbids a designator without '='");
                return Ok(repeats);
            } else {
                self.expect(Punct::Equal)?;
                return Ok(repeats);
            }
            is_first = false;
        }
    }
}

//! GNU asm statements.

use quad_c_preprocess::Punct;

use super::keyword::Keyword;
use super::{Parsed, Parser};
use crate::ast::{Asm, AsmOperand, StmtId};
use crate::check::{label, statement};
use crate::types::Qualifiers;

impl Parser<'_> {
    /// asm-statement: `asm` (`volatile` | `inline` | `goto`)* `(` asm-body `)` `;`
    pub(super) fn asm_statement(&mut self) -> Parsed<StmtId> {
        let loc = self.advance().loc;
        let mut is_volatile = false;
        while let Some(keyword @ (Keyword::Qualifier(_) | Keyword::Inline | Keyword::Goto)) =
            self.keyword
        {
            is_volatile |= matches!(
                keyword,
                Keyword::Qualifier(Qualifiers::VOLATILE) | Keyword::Goto
            );
            self.advance();
        }
        let mut asm = self.parenthesized(Self::asm_body)?;
        self.expect(Punct::Semicolon)?;
        asm.is_volatile = is_volatile || asm.outputs.is_empty();
        Ok(statement::asm_statement(&mut self.check, asm, loc))
    }

    /// asm-body: string-literal (`:` outputs (`:` inputs (`:` clobbers (`:` labels)?)?)?)?
    fn asm_body(&mut self) -> Parsed<Asm> {
        let mut asm = Asm {
            template: self.string_text()?,
            ..Asm::default()
        };
        asm.is_basic = self.at(Punct::RightParen);
        let mut section = 0;
        while !self.at(Punct::RightParen) {
            if self.eat(Punct::ColonColon) {
                section += 2;
            } else {
                self.expect(Punct::Colon)?;
                section += 1;
            }
            let is_empty =
                self.at(Punct::Colon) || self.at(Punct::ColonColon) || self.at(Punct::RightParen);
            if is_empty {
                continue;
            }
            match section {
                1 => asm.outputs = self.comma_separated(Self::asm_operand)?,
                2 => asm.inputs = self.comma_separated(Self::asm_operand)?,
                3 => asm.clobbers = self.comma_separated(Self::string_text)?,
                4 => {
                    asm.labels = self.comma_separated(|this| {
                        let name = this.identifier()?;
                        Ok(label::own_label(&mut this.check, name))
                    })?
                }
                _ => return self.expected("')'"),
            }
        }
        Ok(asm)
    }

    /// asm-operand: (`[` identifier `]`)? string-literal `(` expression `)`
    fn asm_operand(&mut self) -> Parsed<AsmOperand> {
        let mut name = None;
        if self.eat(Punct::LeftBracket) {
            name = Some(self.identifier()?.symbol);
            self.expect(Punct::RightBracket)?;
        }
        Ok(AsmOperand {
            name,
            constraint: self.string_text()?,
            expr: self.parenthesized(Self::expression)?,
        })
    }
}

//! The pragmas that change what declarations mean, or which warnings are given.

use quad_base::{Loc, Symbol, Warning, WarningLevel, WarningPolicy};
use quad_c_preprocess::{Punct, Token, TokenKind, literal};
use quad_ir::Visibility;
use rustc_hash::FxHashMap;

use super::{Checker, Name};
use crate::attribute::table::{self, TargetOption};
use crate::attribute::{Attribute, Tuning};
use crate::unit::{DeclId, DeclKind, Linkage};

#[derive(Default)]
pub(crate) struct Pragmas {
    /// The largest alignment that a member can have.
    pub pack: Option<u32>,
    /// Each saved value, with its label.
    saved_packs: Vec<(Option<String>, Option<u32>)>,
    saved_warnings: Vec<WarningPolicy>,
    visibilities: Vec<Visibility>,
    /// Each name that is to be weak, and what it is an alias of.
    weak: Vec<(Name, Option<Symbol>)>,
    renamed: FxHashMap<Symbol, Symbol>,
    options: FunctionOptions,
    saved_options: Vec<FunctionOptions>,
    accesses_float_environment: bool,
}

/// What `#pragma GCC optimize` and `#pragma GCC target` have asked for.
#[derive(Clone, Copy, Default)]
struct FunctionOptions {
    tuning: Tuning,
    has_wide_vectors: bool,
}

/// The strings and numbers of such a pragma, with commas between them. The parentheses are optional.
fn listed_options(words: &[&str]) -> Option<String> {
    let mut list = String::new();
    for &word in words {
        match word {
            "(" | ")" | ";" => {}
            _ if word == "," || word.starts_with(|first: char| first.is_ascii_digit()) => {
                list += word
            }
            _ => list += word.strip_prefix('"')?.strip_suffix('"')?,
        }
    }
    Some(list)
}

impl Checker<'_> {
    pub fn pragma(&mut self, tokens: &[Token], loc: Loc) {
        let words: Vec<String> = tokens.iter().map(|token| self.text(token.symbol)).collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let name = |index: usize| Name {
            symbol: tokens[index].symbol,
            loc: tokens[index].loc,
        };
        let is_understood = match words[..] {
            // As in gcc, what follows a whole pragma, such as a semicolon, does not undo it.
            ["pack", "(", ..] if let Some(end) = words.iter().position(|&word| word == ")") => {
                self.pack(&tokens[2..end]).is_some()
            }
            ["weak", _, ref rest @ ..] if rest != ["="] => {
                let target = matches!(rest, ["=", ..]).then(|| tokens[3].symbol);
                self.pragmas.weak.push((name(1), target));
                self.linked
                    .get(tokens[1].symbol)
                    .copied()
                    .flatten()
                    .inspect(|&id| self.unit.decls[id].attributes.add(Attribute::Weak));
                true
            }
            ["redefine_extname", _, _, ..] => {
                self.pragmas
                    .renamed
                    .insert(tokens[1].symbol, tokens[2].symbol);
                self.linked
                    .get(tokens[1].symbol)
                    .copied()
                    .flatten()
                    .inspect(|&id| self.apply_pragmas(id));
                true
            }
            ["GCC", "visibility", "push", "(", word, ..] => Visibility::named(word)
                .map(|named| self.pragmas.visibilities.push(named))
                .is_some(),
            ["GCC", "visibility", "pop", ..] => self.pragmas.visibilities.pop().is_some(),
            ["GCC", "diagnostic", ref rest @ ..] => self.diagnostic_pragma(rest).is_some(),
            ["GCC", "optimize", ref rest @ ..] => self.optimize_pragma(rest, loc).is_some(),
            ["GCC", "target", ref rest @ ..] => self.target_pragma(rest, loc).is_some(),
            ["GCC", "push_options", ..] => {
                self.pragmas.saved_options.push(self.pragmas.options);
                true
            }
            ["GCC", "pop_options", ..] if let Some(saved) = self.pragmas.saved_options.pop() => {
                self.pragmas.options = saved;
                true
            }
            ["GCC", "reset_options", ..] => {
                self.pragmas.options = FunctionOptions::default();
                true
            }
            [
                "STDC",
                "FENV_ACCESS",
                state @ ("ON" | "OFF" | "DEFAULT"),
                ..,
            ] => {
                self.float_environment_pragma(state == "ON");
                true
            }
            _ => false,
        };
        if !is_understood {
            self.session.warn(
                Warning::Pragmas,
                loc,
                "this pragma is malformed, and is ignored",
            );
        }
    }

    /// Nothing, a limit, `push` with perhaps a label and a limit, or `pop` with perhaps a label.
    fn pack(&mut self, tokens: &[Token]) -> Option<()> {
        let mut words = Vec::new();
        let mut limits = Vec::new();
        for &token in tokens {
            match token.kind {
                TokenKind::Identifier => words.push(self.text(token.symbol)),
                TokenKind::Number
                    if !literal::is_floating(self.session.names.bytes(token.symbol)) =>
                {
                    limits.push(literal::integer(token, self.session).value)
                }
                _ if token.is(Punct::Comma) => {}
                _ => return None,
            }
        }
        let limit = match limits[..] {
            [] => None,
            [limit @ (0 | 1 | 2 | 4 | 8 | 16)] => Some(limit as u32),
            _ => return None,
        };
        let pragmas = &mut self.pragmas;
        let label = words.get(1).cloned();
        match words.first().map(String::as_str) {
            None => pragmas.pack = None,
            Some("push") => pragmas.saved_packs.push((label, pragmas.pack)),
            Some("pop") if limit.is_none() => {
                let saved = &mut pragmas.saved_packs;
                // With a label that is not there, gcc pops one.
                if label.is_some()
                    && let Some(index) = saved.iter().rposition(|entry| entry.0 == label)
                {
                    saved.truncate(index + 1);
                }
                pragmas.pack = saved.pop()?.1;
            }
            Some(_) => return None,
        }
        pragmas.pack = limit.or(pragmas.pack).filter(|&limit| limit != 0);
        Some(())
    }

    fn optimize_pragma(&mut self, words: &[&str], loc: Loc) -> Option<()> {
        if !self.functions.is_empty() {
            self.error(
                loc,
                "'#pragma GCC optimize' is not allowed inside a function",
            );
        } else if let Err(message) = self.pragmas.options.tuning.apply(&listed_options(words)?) {
            self.error(loc, message);
        }
        Some(())
    }

    fn target_pragma(&mut self, words: &[&str], loc: Loc) -> Option<()> {
        for option in listed_options(words)?.split(',') {
            match table::target_option(option.trim()) {
                TargetOption::Harmless => {}
                TargetOption::WideVectors => self.pragmas.options.has_wide_vectors = true,
                TargetOption::Unsupported => {
                    self.error(loc, format!("the target '{option}' is not supported"));
                }
            }
        }
        Some(())
    }

    /// In a block it lasts to the block's end (C17 7.6.1). Turning it on for the whole function is only more careful.
    fn float_environment_pragma(&mut self, is_on: bool) {
        let Some(function) = self.functions.last() else {
            self.pragmas.accesses_float_environment = is_on;
            return;
        };
        if is_on {
            self.unit.decls[function.decl]
                .attributes
                .add(Attribute::FloatEnvironment);
        }
    }

    fn diagnostic_pragma(&mut self, words: &[&str]) -> Option<()> {
        let (warnings, saved) = (&mut self.session.warnings, &mut self.pragmas.saved_warnings);
        let level = match words {
            ["push", ..] => {
                saved.push(warnings.clone());
                return Some(());
            }
            ["pop", ..] => {
                *warnings = saved.pop().unwrap_or_else(|| warnings.clone());
                return Some(());
            }
            ["ignored", _, ..] => WarningLevel::Ignored,
            ["warning", _, ..] => WarningLevel::Warning,
            ["error", _, ..] => WarningLevel::Error,
            _ => return None,
        };
        warnings.set_level(words[1].trim_matches('"').strip_prefix("-W")?, level);
        Some(())
    }

    /// Applies the pragmas in force to a declaration with linkage.
    pub(super) fn apply_pragmas(&mut self, id: DeclId) {
        let decl = &mut self.unit.decls[id];
        if decl.kind == DeclKind::Function {
            let options = self.pragmas.options;
            if options.tuning != Tuning::default() {
                decl.attributes
                    .add(Attribute::OptimizePragma(options.tuning));
            }
            if options.has_wide_vectors {
                decl.attributes.add(Attribute::WideVectors);
            }
            if self.pragmas.accesses_float_environment {
                decl.attributes.add(Attribute::FloatEnvironment);
            }
        }
        if decl.linkage == Linkage::External {
            self.pragmas
                .visibilities
                .last()
                .inspect(|&&visibility| decl.attributes.add(Attribute::Visibility(visibility)));
            self.pragmas
                .renamed
                .get(&decl.name)
                .inspect(|&&symbol| decl.attributes.add(Attribute::AsmName(symbol)));
        }
    }

    pub(super) fn finish_pragmas(&mut self) {
        for (name, target) in std::mem::take(&mut self.pragmas.weak) {
            let find = |symbol| self.linked.get(symbol).copied().flatten();
            let Some(model) = find(name.symbol).or_else(|| find(target?)) else {
                continue;
            };
            let id = find(name.symbol).unwrap_or_else(|| {
                self.add_decl(name, self.unit.decls[model].kind, self.unit.decls[model].ty)
            });
            let decl = &mut self.unit.decls[id];
            decl.linkage = if id == model {
                decl.linkage
            } else {
                Linkage::External
            };
            [Some(Attribute::Weak), target.map(Attribute::Alias)]
                .into_iter()
                .flatten()
                .for_each(|attribute| decl.attributes.add(attribute));
            self.apply_alias(id);
        }
    }
}

//! The pragmas that change what declarations mean, or which warnings are given.

use quad_base::{FlagStatus, Loc, Session, Symbol, Warning, WarningLevel, WarningPolicy};
use quad_c_preprocess::{Punct, Token, TokenKind, literal};
use quad_ir::Advice;
use quad_ir::Visibility;
use quad_target::{Features, Target};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Name;
use super::scope::Scopes;
use crate::attribute::{Attribute, Tuning};
use crate::unit::{Decl, DeclId, DeclKind, Linkage};
use crate::{Unit, processor};

/// Where a pragma stands, and what it can reach.
pub(super) struct Site<'a> {
    pub unit: &'a mut Unit,
    pub session: &'a mut Session,
    pub scopes: &'a Scopes,
    pub function: Option<DeclId>,
    pub obeys_simd: bool,
    pub loc: Loc,
}

#[derive(Default)]
pub(crate) struct Pragmas {
    /// The largest alignment that a member can have.
    pub pack: Option<u32>,
    pub is_big_endian: bool,
    pub is_microsoft_layout: Option<bool>,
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
    /// For the loop that comes next.
    pub advice: Option<Advice>,
    /// How many OpenMP pragmas so far have asked that some statements run in the order of their loop's turns.
    pub ordered_regions: u32,
    /// The variables that are thread-local without saying so.
    pub thread_private: FxHashSet<DeclId>,
    /// The variables of which the OpenMP constructs around this place have made copies.
    pub private_globals: Vec<DeclId>,
}

/// What `#pragma GCC optimize` and `#pragma GCC target` have asked for.
#[derive(Clone, Copy, Default)]
struct FunctionOptions {
    tuning: Tuning,
    features: Option<Features>,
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

/// The count of `#pragma GCC unroll`, given as its `words` and as their `tokens`.
fn unrolling(words: &[&str], tokens: &[Token], site: &Site) -> Option<u16> {
    let mut product: u16 = 1;
    for (&word, token) in words.iter().zip(tokens) {
        let factor = match word {
            "(" | ")" | "*" => continue,
            _ if let Ok(number) = word.trim_end_matches(['u', 'U', 'l', 'L']).parse() => number,
            _ => {
                let id = site.scopes.lookup(token.symbol)?;
                let is_constant = site.unit.decls[id].kind == DeclKind::Enumerator;
                is_constant
                    .then(|| site.unit.enumerator_value(id))?
                    .try_into()
                    .ok()?
            }
        };
        product = product.checked_mul(factor)?;
    }
    Some(product)
}

/// What `#pragma omp simd` promises. The loop still does what it would do without the pragma, so a clause that only permits
/// more needs no action.
fn simd_advice(clauses: &[&str]) -> Advice {
    let mut advice = Advice {
        is_independent: true,
        vectorizes: Some(true),
        ignores_cost: true,
        ..Advice::default()
    };
    for start in 0..clauses.len() {
        match clauses[start..] {
            ["reduction", ..] => advice.may_reorder = true,
            ["safelen", "(", length, ")", ..] if let Ok(length) = length.parse() => {
                advice.most_lanes = Some(length)
            }
            // These make the promise one that is not known here. Each lane would have its own copy of a private array.
            ["safelen" | "if" | "private" | "lastprivate", ..] => advice.is_independent = false,
            _ => {}
        }
    }
    advice
}

impl Pragmas {
    /// The command line's target, as the pragmas have changed it.
    pub fn target(&self, mut target: Target) -> Target {
        target.features = self.options.features.unwrap_or(target.features);
        target
    }

    pub(super) fn read(&mut self, tokens: &[Token], mut site: Site) {
        if self.obey(tokens, &mut site).is_none() {
            let message = "this pragma is malformed, and is ignored";
            site.session.warn(Warning::Pragmas, site.loc, message);
        }
    }

    /// Like the functions below, gives nothing if the pragma is malformed.
    fn obey(&mut self, tokens: &[Token], site: &mut Site) -> Option<()> {
        let text = |token: &Token| site.session.names.text(token.symbol).into_owned();
        let words: Vec<String> = tokens.iter().map(text).collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        // As in gcc, what follows a whole pragma, such as a semicolon, does not undo it.
        match words[..] {
            ["pack", "(", ..] => {
                let end = words.iter().position(|&word| word == ")")?;
                self.set_pack(&tokens[2..end], site.session)?;
            }
            [
                "scalar_storage_order",
                order @ ("big" | "little" | "default"),
                ..,
            ] => self.is_big_endian = order == "big",
            ["ms_struct", state @ ("on" | "off"), ..] => {
                self.is_microsoft_layout = Some(state == "on")
            }
            ["ms_struct", "reset", ..] => self.is_microsoft_layout = None,
            // weak name, or weak name = target
            ["weak", _, ref rest @ ..] => {
                let name = Name::new(tokens[1].symbol, tokens[1].loc);
                let target = match rest {
                    ["=", ..] => Some(tokens.get(3)?.symbol),
                    _ => None,
                };
                self.weak.push((name, target));
                if let Some(id) = site.scopes.lookup_linked(name.symbol) {
                    site.unit.decls[id].attributes.add(Attribute::Weak);
                }
            }
            ["redefine_extname", _, _, ..] => {
                self.renamed.insert(tokens[1].symbol, tokens[2].symbol);
                if let Some(id) = site.scopes.lookup_linked(tokens[1].symbol) {
                    self.apply(&mut site.unit.decls[id]);
                }
            }
            ["GCC", "visibility", "push", "(", word, ..] => {
                self.visibilities.push(Visibility::named(word)?)
            }
            ["GCC", "visibility", "pop", ..] => {
                self.visibilities.pop()?;
            }
            ["GCC", "diagnostic", ref rest @ ..] => {
                let status = self.set_warnings(rest, site.session.warnings_from(site.loc))?;
                if status == FlagStatus::Unknown {
                    site.session.warn(
                        Warning::Pragmas,
                        site.loc,
                        "this pragma names a warning that does not exist",
                    );
                }
            }
            ["GCC", "optimize", ..] if site.function.is_some() => {
                let message = "'#pragma GCC optimize' is not allowed inside a function";
                site.session.error(site.loc, message);
            }
            ["GCC", "optimize", ref rest @ ..] => {
                if let Err(message) = self.options.tuning.apply(&listed_options(rest)?) {
                    site.session.error(site.loc, message);
                }
            }
            ["GCC", "target", ref rest @ ..] => {
                let options = listed_options(rest)?;
                let target = self.target(site.unit.types.target());
                let features =
                    processor::read_target_options(&options, target, site.session, site.loc);
                self.options.features = Some(features);
            }
            ["GCC", "ivdep", ..] => self.advice.get_or_insert_default().is_independent = true,
            ["GCC", "novector", ..] => self.advice.get_or_insert_default().vectorizes = Some(false),
            ["GCC", "unroll", ref count @ ..] => {
                // The count only tunes, so one of another form is left to the optimiser.
                self.advice.get_or_insert_default().unrolling =
                    unrolling(count, &tokens[2..], site);
            }
            ["omp", "ordered" | "scan" | "atomic", ..] => self.ordered_regions += 1,
            ["omp", "declare", ..] => {}
            ["omp", ref clauses @ ..] if site.obeys_simd => {
                self.advice = Some(simd_advice(clauses))
            }
            ["omp", ..] => {}
            ["GCC", "push_options", ..] => self.saved_options.push(self.options),
            ["GCC", "pop_options", ..] => self.options = self.saved_options.pop()?,
            ["GCC", "reset_options", ..] => self.options = FunctionOptions::default(),
            ["STDC", "FP_CONTRACT", "OFF", ..] => self.forbid_fusing(site),
            ["STDC", "FP_CONTRACT", "ON" | "DEFAULT", ..] if site.function.is_none() => {
                self.options.tuning.may_fuse = None
            }
            ["STDC", "FP_CONTRACT", "ON" | "DEFAULT", ..] => {}
            ["STDC", "FENV_ACCESS", "ON", ..] => self.set_float_environment(true, site),
            ["STDC", "FENV_ACCESS", "OFF" | "DEFAULT", ..] => {
                self.set_float_environment(false, site)
            }
            _ => return None,
        }
        Some(())
    }

    /// Nothing, a limit, `push` with perhaps a label and a limit, or `pop` with perhaps a label.
    fn set_pack(&mut self, tokens: &[Token], session: &mut Session) -> Option<()> {
        let mut words = Vec::new();
        let mut limits = Vec::new();
        for &token in tokens {
            match token.kind {
                TokenKind::Identifier => words.push(session.names.text(token.symbol).into_owned()),
                TokenKind::Number if !literal::is_floating(session.names.bytes(token.symbol)) => {
                    limits.push(literal::integer(token, session).value)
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
        let label = words.get(1).cloned();
        let saved = &mut self.saved_packs;
        match words.first().map(String::as_str) {
            None => self.pack = None,
            Some("push") => saved.push((label, self.pack)),
            Some("pop") if limit.is_none() => {
                // With a label that is not there, gcc pops one.
                if label.is_some()
                    && let Some(index) = saved.iter().rposition(|entry| entry.0 == label)
                {
                    saved.truncate(index + 1);
                }
                self.pack = saved.pop()?.1;
            }
            Some(_) => return None,
        }
        match limit {
            Some(0) => self.pack = None,
            Some(_) => self.pack = limit,
            None => {}
        }
        Some(())
    }

    /// In a block it lasts to the block's end (C17 7.6.1). Turning it on for the whole function is only more careful.
    fn set_float_environment(&mut self, is_on: bool, site: &mut Site) {
        match site.function {
            None => self.accesses_float_environment = is_on,
            Some(id) if is_on => site.unit.decls[id]
                .attributes
                .add(Attribute::FloatEnvironment),
            Some(_) => {}
        }
    }

    /// In a block, it goes for the whole function.
    fn forbid_fusing(&mut self, site: &mut Site) {
        let Some(id) = site.function else {
            self.options.tuning.may_fuse = Some(false);
            return;
        };
        let tuning = Tuning {
            may_fuse: Some(false),
            ..Tuning::default()
        };
        site.unit.decls[id]
            .attributes
            .add(Attribute::Optimize(tuning));
    }

    fn set_warnings(&mut self, words: &[&str], warnings: &mut WarningPolicy) -> Option<FlagStatus> {
        let level = match words {
            ["push", ..] => {
                self.saved_warnings.push(warnings.clone());
                return Some(FlagStatus::Obeyed);
            }
            ["pop", ..] => {
                if let Some(saved) = self.saved_warnings.pop() {
                    *warnings = saved;
                }
                return Some(FlagStatus::Obeyed);
            }
            ["ignored", _, ..] => WarningLevel::Ignored,
            ["warning", _, ..] => WarningLevel::Warning,
            ["error", _, ..] => WarningLevel::Error,
            _ => return None,
        };
        Some(warnings.set_level(words[1].trim_matches('"').strip_prefix("-W")?, level))
    }

    /// Applies the pragmas in force to a declaration with linkage.
    pub(super) fn apply(&self, decl: &mut Decl) {
        let attributes = &mut decl.attributes;
        if decl.kind == DeclKind::Function {
            if self.options.tuning != Tuning::default() {
                attributes.add(Attribute::OptimizePragma(self.options.tuning));
            }
            if let Some(features) = self.options.features
                && attributes.target().is_none()
            {
                attributes.add(Attribute::Target(features));
            }
            if self.accesses_float_environment {
                attributes.add(Attribute::FloatEnvironment);
            }
        }
        if decl.linkage == Linkage::External {
            if let Some(&visibility) = self.visibilities.last() {
                attributes.add(Attribute::Visibility(visibility));
            }
            if let Some(&symbol) = self.renamed.get(&decl.name) {
                attributes.add(Attribute::AsmName(symbol));
            }
        }
    }

    /// `#pragma weak` may come before the declarations that it is about, so it is settled at the end of the file.
    pub(super) fn finish(&self, unit: &mut Unit, scopes: &Scopes) {
        for &(name, target) in &self.weak {
            let id = if let Some(id) = scopes.lookup_linked(name.symbol) {
                id
            } else if let Some(model) = target.and_then(|target| scopes.lookup_linked(target)) {
                let Decl { kind, ty, .. } = unit.decls[model];
                unit.decls.push(Decl {
                    linkage: Linkage::External,
                    ..Decl::new(name.symbol, kind, ty, name.loc, scopes.current())
                })
            } else {
                continue;
            };
            let decl = &mut unit.decls[id];
            decl.attributes.add(Attribute::Weak);
            if let Some(target) = target {
                decl.attributes.add(Attribute::Alias(target));
            }
            decl.define_if_alias();
        }
    }
}

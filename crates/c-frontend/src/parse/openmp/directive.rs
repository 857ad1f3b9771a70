//! Reads a directive's name and clauses. Their expressions stay tokens, and are parsed where a template puts them.

use quad_base::{Loc, Symbol};
use quad_c_preprocess::{Punct, Token, TokenKind};

use super::meaning::Tokens;
use super::pieces;
use super::table::{Construct, DIRECTIVES, SIMD_ALONE};
use crate::check::atomic_statement::Form;
use crate::check::region::{self, DefaultSharing};
use crate::check::{Checker, Name};
use crate::unit::DeclId;

pub struct Directive {
    pub construct: Construct,
    /// It starts with `parallel`.
    pub is_parallel: bool,
    pub is_simd: bool,
    /// What is in parentheses after its name.
    pub operand: Tokens,
    pub clauses: Clauses,
}

impl Directive {
    pub fn needs_whole_team(&self) -> bool {
        use Construct::*;
        !self.is_parallel
            && matches!(
                self.construct,
                For | Sections | Single | Call("GOMP_barrier")
            )
    }

    /// The variables of which the statement sees a copy.
    pub fn private_names(&self) -> impl Iterator<Item = Symbol> {
        let variables = self.clauses.variables.iter();
        variables
            .filter(|variable| {
                matches!(
                    variable.sharing,
                    Sharing::Private { .. } | Sharing::Reduction(_)
                )
            })
            .map(|variable| variable.name)
    }

    /// The first section needs no directive.
    pub fn section() -> Directive {
        Directive {
            construct: Construct::Section,
            is_parallel: false,
            is_simd: false,
            operand: Vec::new(),
            clauses: Clauses::default(),
        }
    }
}

#[derive(Default)]
pub struct Clauses {
    /// Every variable that some clause names.
    pub variables: Vec<Variable>,
    pub default: DefaultSharing,
    pub condition: Option<Tokens>,
    pub threads: Option<Tokens>,
    /// libgomp's number for `proc_bind`.
    pub binding: u32,
    pub schedule: Option<&'static str>,
    pub chunk: Option<Tokens>,
    pub collapse: Option<Tokens>,
    pub is_ordered: bool,
    pub is_nowait: bool,
    pub linear: Vec<Symbol>,
    pub safe_length: Option<Tokens>,
    pub is_final: Option<Tokens>,
    pub priority: Option<Tokens>,
    /// The objects that a task writes, and those that it only reads.
    pub outputs: Vec<Tokens>,
    pub inputs: Vec<Tokens>,
    pub atomic_form: Form,
}

pub struct Variable {
    pub name: Symbol,
    pub decl: DeclId,
    pub sharing: Sharing,
}

pub enum Sharing {
    Shared,
    Private { is_first: bool, is_last: bool },
    Reduction(Reduction),
    CopyIn,
    CopyPrivate,
}

pub struct Reduction {
    /// `<` stands for `min`, and `>` for `max`.
    pub operator: Punct,
    /// The two halves of `[first:length]`. Either may be empty.
    pub section: Option<(Tokens, Tokens)>,
}

/// `words` follow `omp`. Gives nothing after an error.
pub fn read(check: &mut Checker, words: &[Token], loc: Loc) -> Option<Directive> {
    let texts = Vec::from_iter(words.iter().map(|word| check.text(word.symbol)));
    let fits = |name: &str| {
        let mut texts = texts.iter();
        name.split(' ')
            .all(|word| texts.next().is_some_and(|text| text == word))
    };
    let Some(&(name, mut construct, mut allowed)) = DIRECTIVES.iter().find(|row| fits(row.0))
    else {
        let name = texts.first().map_or("", String::as_str);
        check.error(
            loc,
            format!("the OpenMP directive '{name}' is not supported"),
        );
        return None;
    };
    let mut rest = &words[name.split(' ').count()..];
    // Of a combined directive, `-fopenmp-simd` alone keeps only the part for vectors.
    let has_threads = check.options.has_openmp;
    if !has_threads {
        (construct, allowed) = (Construct::Simd, SIMD_ALONE);
    }
    let mut operand: &[Token] = &[];
    if matches!(name, "critical" | "flush" | "threadprivate")
        && let Some(parts) = pieces::bracketed(rest, Punct::LeftParen)
    {
        (operand, rest) = parts;
    }

    let takes_name = matches!(
        operand,
        [] | [Token {
            kind: TokenKind::Identifier,
            ..
        }]
    );
    if construct == Construct::Critical && !takes_name {
        check.error(loc, "a critical section is named by an identifier");
        return None;
    }

    let errors = check.session.error_count();
    let mut clauses = Clauses::default();
    while let [word, after @ ..] = rest {
        let mut argument;
        (argument, rest) = match pieces::bracketed(after, Punct::LeftParen) {
            Some((inside, rest)) => (Some(inside), rest),
            None => (None, after),
        };
        if word.is(Punct::Comma) && argument.is_none() {
            continue;
        }
        let clause = check.text(word.symbol);
        let span = word.span(&check.session.names);
        if !allowed.join(" ").split(' ').any(|known| known == clause) {
            if !has_threads && name != "simd" {
                continue;
            }
            check.error(span, format!("'{clause}' is not supported on 'omp {name}'"));
            return None;
        }
        // One thread does a scan in order, as it does any other reduction.
        if let (Construct::Simd, Some([modifier, comma, list @ ..])) = (construct, argument)
            && comma.is(Punct::Comma)
            && clause == "reduction"
            && check.text(modifier.symbol) == "inscan"
        {
            argument = Some(list);
        }
        if clauses.add(check, &clause, argument).is_none() {
            check.error(span, format!("this form of '{clause}' is not supported"));
            return None;
        }
    }
    if check.session.error_count() > errors {
        return None;
    }
    Some(Directive {
        construct,
        is_parallel: has_threads && name.starts_with("parallel"),
        is_simd: name.ends_with("simd"),
        operand: operand.to_vec(),
        clauses,
    })
}

/// The variable that `token` names.
pub fn variable(check: &mut Checker, token: Token) -> Option<DeclId> {
    let name = Name::new(token.symbol, token.loc);
    match check.scopes.lookup(name.symbol) {
        Some(decl) if check.unit.decls[decl].is_variable() => {
            // An earlier error has been reported for one without a type.
            (!check.unit.decls[decl].ty.is_error()).then_some(decl)
        }
        _ => {
            let message = format!("'{}' is not a variable", check.text(name.symbol));
            check.error(check.span(name), message);
            None
        }
    }
}

fn one_word(check: &Checker, tokens: &[Token]) -> Option<String> {
    match tokens {
        [word] => Some(check.text(word.symbol)),
        _ => None,
    }
}

impl Clauses {
    pub fn is_private(&self, name: Symbol) -> bool {
        let mut variables = self.variables.iter();
        variables.any(|variable| {
            variable.name == name && matches!(variable.sharing, Sharing::Private { .. })
        })
    }

    /// Like the functions below, gives nothing if the clause has a form that Quad does not know.
    fn add(&mut self, check: &mut Checker, clause: &str, argument: Option<&[Token]>) -> Option<()> {
        let Some(argument) = argument else {
            return self.add_word(clause);
        };
        argument.first()?;
        let expression = Some(argument.to_vec());
        let private = |is_first, is_last| move || Sharing::Private { is_first, is_last };
        match clause {
            "if" => {
                let named = pieces::around_colon(argument);
                match named
                    .and_then(|(construct, _)| one_word(check, construct))
                    .as_deref()
                {
                    None => self.condition = expression,
                    Some("parallel" | "task" | "simd") => self.condition = Some(named?.1.to_vec()),
                    Some(_) => return None,
                }
            }
            "num_threads" => self.threads = expression,
            "collapse" => self.collapse = expression,
            "safelen" => self.safe_length = expression,
            "final" => self.is_final = expression,
            "priority" => self.priority = expression,
            // These only tune.
            "simdlen" | "aligned" | "nontemporal" | "order" | "hint" => {}
            "proc_bind" => {
                self.binding = match one_word(check, argument)?.as_str() {
                    "master" | "primary" => 2,
                    "close" => 3,
                    "spread" => 4,
                    _ => return None,
                }
            }
            "default" => {
                self.default = match one_word(check, argument)?.as_str() {
                    "shared" => DefaultSharing::Shared,
                    "none" => DefaultSharing::Forbidden,
                    _ => return None,
                }
            }
            "schedule" => self.set_schedule(check, argument)?,
            "depend" => self.add_dependences(check, argument)?,
            "reduction" => self.add_reductions(check, argument)?,
            "linear" => self.add_linear(check, argument)?,
            "shared" => self.add_variables(check, argument, || Sharing::Shared)?,
            "copyin" => self.add_variables(check, argument, || Sharing::CopyIn)?,
            "copyprivate" => self.add_variables(check, argument, || Sharing::CopyPrivate)?,
            "private" => self.add_variables(check, argument, private(false, false))?,
            "firstprivate" => self.add_variables(check, argument, private(true, false))?,
            "lastprivate" => self.add_variables(check, argument, private(false, true))?,
            _ => return None,
        }
        Some(())
    }

    fn add_word(&mut self, clause: &str) -> Option<()> {
        match clause {
            "nowait" => self.is_nowait = true,
            "ordered" => self.is_ordered = true,
            "read" => self.atomic_form = Form::Read,
            "write" => self.atomic_form = Form::Write,
            "update" => self.atomic_form = Form::Update,
            "capture" => self.atomic_form = Form::Capture,
            // These only permit. Every atomic operation has the strongest order.
            "untied" | "mergeable" | "threads" => {}
            "seq_cst" | "acq_rel" | "acquire" | "release" | "relaxed" => {}
            _ => return None,
        }
        Some(())
    }

    fn set_schedule(&mut self, check: &Checker, mut argument: &[Token]) -> Option<()> {
        // Each thread gets its ranges in order, which suits every modifier.
        if let Some((modifiers, rest)) = pieces::around_colon(argument) {
            for modifier in pieces::split(modifiers, Punct::Comma) {
                let modifier = one_word(check, modifier)?;
                if !matches!(modifier.as_str(), "monotonic" | "nonmonotonic" | "simd") {
                    return None;
                }
            }
            argument = rest;
        }
        let parts = pieces::split(argument, Punct::Comma);
        self.schedule = Some(match (one_word(check, parts[0])?.as_str(), parts.len()) {
            ("static", 1 | 2) | ("auto", 1) => "static",
            ("dynamic", 1 | 2) => "dynamic",
            ("guided", 1 | 2) => "guided",
            ("runtime", 1) => "runtime",
            _ => return None,
        });
        self.chunk = parts.get(1).map(|chunk| chunk.to_vec());
        Some(())
    }

    fn add_dependences(&mut self, check: &mut Checker, argument: &[Token]) -> Option<()> {
        let (kind, items) = pieces::around_colon(argument)?;
        let list = match one_word(check, kind)?.as_str() {
            "in" => &mut self.inputs,
            "out" | "inout" => &mut self.outputs,
            _ => return None,
        };
        let zero = Token {
            kind: TokenKind::Number,
            symbol: check.session.names.intern("0"),
            ..kind[0]
        };
        for item in pieces::split(items, Punct::Comma) {
            list.push(first_element(item, zero));
        }
        Some(())
    }

    fn add_reductions(&mut self, check: &mut Checker, argument: &[Token]) -> Option<()> {
        use Punct::*;
        let ([name], items) = pieces::around_colon(argument)? else {
            return None;
        };
        let operator = match name.kind {
            TokenKind::Punct(Minus) => Plus,
            TokenKind::Punct(punct @ (Plus | Star | Amp | Pipe | Caret | AmpAmp | PipePipe)) => {
                punct
            }
            _ if check.text(name.symbol) == "min" => Less,
            _ if check.text(name.symbol) == "max" => Greater,
            _ => return None,
        };
        for item in pieces::split(items, Comma) {
            let (&token, rest) = item.split_first()?;
            let mut section = None;
            if !rest.is_empty() {
                let (inside, []) = pieces::bracketed(rest, LeftBracket)? else {
                    return None;
                };
                let (first, length) = pieces::around_colon(inside)?;
                section = Some((first.to_vec(), length.to_vec()));
            }
            let types = &check.unit.types;
            let ty = check
                .scopes
                .lookup(token.symbol)
                .map(|id| check.unit.decls[id].ty);
            let has_length = section
                .as_ref()
                .is_some_and(|section| !section.1.is_empty());
            if let Some(ty) = ty {
                let element = match types.pointee(ty) {
                    Some(row) if has_length => types.innermost_element(row),
                    _ if section.is_some() && !types.is_array(ty) => return None,
                    _ => types.innermost_element(ty),
                };
                if !types.is_arithmetic(element) || types.decimal(element).is_some() {
                    return None;
                }
            }
            self.add_variable(
                check,
                token,
                Sharing::Reduction(Reduction { operator, section }),
            );
        }
        Some(())
    }

    /// The loop's body steps these itself.
    fn add_linear(&mut self, check: &mut Checker, argument: &[Token]) -> Option<()> {
        let list = pieces::around_colon(argument).map_or(argument, |parts| parts.0);
        self.linear.extend(list.iter().map(|token| token.symbol));
        self.add_variables(check, list, || Sharing::Private {
            is_first: true,
            is_last: true,
        })
    }

    fn add_variables(
        &mut self,
        check: &mut Checker,
        list: &[Token],
        sharing: impl Fn() -> Sharing,
    ) -> Option<()> {
        for item in pieces::split(list, Punct::Comma) {
            let &[token] = item else {
                return None;
            };
            self.add_variable(check, token, sharing());
        }
        Some(())
    }

    fn add_variable(&mut self, check: &mut Checker, token: Token, sharing: Sharing) {
        let Some(decl) = variable(check, token) else {
            return;
        };
        let name = token.symbol;
        let span = token.span(&check.session.names);
        if !matches!(
            sharing,
            Sharing::Private {
                is_first: false,
                is_last: false
            }
        ) {
            region::check_use(check, decl, token.loc);
        }
        region::allow_address(check, decl);
        if matches!(sharing, Sharing::CopyIn) && !check.unit.decls[decl].is_thread_local() {
            check.error(span, "'copyin' needs a variable that is 'threadprivate'");
        }
        let Some(earlier) = self
            .variables
            .iter_mut()
            .find(|earlier| earlier.name == name)
        else {
            return self.variables.push(Variable {
                name,
                decl,
                sharing,
            });
        };
        match (&earlier.sharing, sharing) {
            (
                &Sharing::Private {
                    is_first: was_first,
                    is_last: was_last,
                },
                Sharing::Private { is_first, is_last },
            ) if was_first != was_last && was_first == is_last && was_last == is_first => {
                earlier.sharing = Sharing::Private {
                    is_first: true,
                    is_last: true,
                }
            }
            _ => {
                check.error(
                    span,
                    format!("'{}' is in more than one clause", check.text(name)),
                );
            }
        }
    }
}

/// Turns each `[first:length]` into `[first]`.
fn first_element(mut item: &[Token], zero: Token) -> Tokens {
    let mut element = Vec::new();
    while let [token, after @ ..] = item {
        element.push(*token);
        let Some((inside, rest)) = pieces::bracketed(item, Punct::LeftBracket) else {
            item = after;
            continue;
        };
        match pieces::around_colon(inside) {
            Some(([], _)) => element.push(zero),
            Some((first, _)) => element.extend(first),
            None => element.extend(inside),
        }
        element.push(after[inside.len()]);
        item = rest;
    }
    element
}

//! Gives symbols their values, and turns instructions into words.
//!
//! A label may be used before it is defined, so this is a two-pass assembler. The first pass counts words and notes where
//! each label falls. The second encodes, and gives each symbol that is still unknown the next free word from 16 up.
//!
//! ```text
//! (LOOP)
//! @count       becomes       0000000000010000
//! @LOOP                      0000000000000000
//! ```

use quad_base::{Diagnostic, Session, Span, Symbol};
use rustc_hash::FxHashMap;

use super::rom::Region;
use super::{Assembly, Instruction, Rom};
use crate::memory::{ARG, KEYBOARD, LCL, MAX_CONSTANT, ROM_WORDS, SCREEN, SP, STATICS, THAT, THIS};
use crate::wording::{largest, quoted};

const NAMED_ADDRESSES: [(&str, u16); 7] = [
    ("SP", SP),
    ("LCL", LCL),
    ("ARG", ARG),
    ("THIS", THIS),
    ("THAT", THAT),
    ("SCREEN", SCREEN),
    ("KBD", KEYBOARD),
];

fn predefined(name: &str) -> Option<u16> {
    if let Some(digits) = name.strip_prefix('R') {
        return (0..STATICS).find(|number| number.to_string() == digits);
    }
    let &(_, address) = NAMED_ADDRESSES.iter().find(|(known, _)| *known == name)?;
    Some(address)
}

pub(crate) fn is_predefined(name: &str) -> bool {
    predefined(name).is_some()
}

/// Returns `None` after reporting errors.
pub fn assemble(session: &mut Session, assembly: &Assembly) -> Option<Rom> {
    let mut symbols = Symbols {
        values: FxHashMap::default(),
        next_variable: STATICS.into(),
    };
    let (labels, size) = symbols.define_labels(session, assembly);
    let regions = regions(session, &labels, size);
    if size > ROM_WORDS {
        session.report(too_big(assembly, &regions, size));
        return None;
    }
    let mut rom = Rom {
        words: Vec::new(),
        spans: Vec::new(),
        regions,
    };
    for line in &assembly.lines {
        rom.words.push(match line.instruction {
            Instruction::Label(_) => continue,
            Instruction::Number(number) => number,
            Instruction::Symbol(name) => symbols.value(session, name, line.span),
            Instruction::Compute(compute) => compute.0,
        });
        rom.spans.push(line.span);
    }
    (!session.has_errors()).then_some(rom)
}

struct Symbols {
    /// With the place where each was defined.
    values: FxHashMap<Symbol, (usize, Span)>,
    next_variable: usize,
}

impl Symbols {
    /// Returns the labels in order, and the program's size.
    fn define_labels(
        &mut self,
        session: &mut Session,
        assembly: &Assembly,
    ) -> (Vec<(Symbol, usize)>, usize) {
        let mut labels = Vec::new();
        let mut address = 0;
        for line in &assembly.lines {
            let Instruction::Label(name) = line.instruction else {
                address += 1;
                continue;
            };
            labels.push((name, address));
            let text = session.names.text(name);
            if let Some((_, first)) = self.values.insert(name, (address, line.span)) {
                let message = format!(
                    "label {} is defined twice; the last one counts",
                    quoted(&text)
                );
                session.report(
                    Diagnostic::warning(line.span, message)
                        .with_note(first, "it is also defined here"),
                );
            } else if is_predefined(&text) {
                session.report(Diagnostic::warning(
                    line.span,
                    format!("label '{text}' hides the predefined symbol"),
                ));
            }
        }
        (labels, address)
    }

    fn value(&mut self, session: &mut Session, name: Symbol, span: Span) -> u16 {
        let (value, _) = *self.values.entry(name).or_insert_with(|| {
            if let Some(address) = predefined(&session.names.text(name)) {
                return (address.into(), span);
            }
            let address = self.next_variable;
            self.next_variable += 1;
            check_variable(session, name, address, span);
            (address, span)
        });
        if value > MAX_CONSTANT.into() {
            session.error(
                span,
                format!(
                    "{} lies past the last address",
                    quoted(&session.names.text(name))
                ),
            );
        }
        value as u16
    }
}

/// Any unknown symbol becomes a variable, which hides several mistakes.
fn check_variable(session: &mut Session, name: Symbol, address: usize, span: Span) {
    let text = session.names.text(name).into_owned();
    let name = quoted(&text);
    let is_static = text
        .rsplit_once('.')
        .is_some_and(|(file, _)| file.contains(char::is_alphabetic) || file.len() > 2);
    if text.starts_with(|first: char| first.is_ascii_digit() || "+-".contains(first)) && !is_static
    {
        session.error(
            span,
            format!("{name} is neither a decimal number nor a label, and cannot name a variable"),
        );
    } else if text
        .contains(|character: char| !character.is_alphanumeric() && !"_.$:".contains(character))
        && !is_static
    {
        session.report(Diagnostic::warning(
            span,
            format!("{name} is taken as the name of a variable"),
        ));
    } else if address == usize::from(SCREEN) {
        session.error(
            span,
            format!("too many variables: {name} would lie in the screen"),
        );
    }
}

/// Splits the ROM into named parts. In translated code these are functions, whose labels look like `Class.name`,
/// and shared routines, like `$name`. In other code every label starts a part.
fn regions(session: &Session, labels: &[(Symbol, usize)], size: usize) -> Vec<Region> {
    let starts_function = |name: &str| match name.strip_prefix('$') {
        Some(routine) => !routine.contains('$'),
        None => name.contains('.') && !name.contains('$') && !name.starts_with("LOOP_"),
    };
    let named = || {
        labels
            .iter()
            .map(|&(name, address)| (session.names.text(name), address))
    };
    let has_functions = named().any(|(name, _)| starts_function(&name));
    let mut regions = vec![Region {
        name: "(start)".into(),
        addresses: 0..size,
    }];
    for (name, address) in named().filter(|(name, _)| !has_functions || starts_function(name)) {
        regions
            .last_mut()
            .expect("the list starts with one region")
            .addresses
            .end = address;
        regions.push(Region {
            name: name.into_owned(),
            addresses: address..size,
        });
    }
    regions.retain(|region| !region.addresses.is_empty());
    regions
}

fn too_big(assembly: &Assembly, regions: &[Region], size: usize) -> Diagnostic {
    let mut words = assembly
        .lines
        .iter()
        .filter(|line| line.instruction.is_word());
    // In translated code, the line that happens to cross the limit says nothing about the cause.
    let is_translated = assembly.lines.iter().any(|line| !line.commands.is_empty());
    let span = match words.nth(ROM_WORDS) {
        Some(line) if !is_translated => line.span,
        _ => Span::default(),
    };
    let sizes = || {
        regions
            .iter()
            .map(|region| (&*region.name, region.addresses.len()))
    };
    let mut error = Diagnostic::error(
        span,
        format!("the program takes {size} words, but the ROM holds {ROM_WORDS}"),
    )
    .with_note(
        Span::default(),
        format!("the largest parts are {}", largest(sizes())),
    );
    let mut classes = FxHashMap::default();
    for (class, size) in sizes().filter_map(|(name, size)| Some((name.split_once('.')?.0, size))) {
        *classes.entry(class).or_default() += size;
    }
    if !classes.is_empty() {
        error = error.with_note(
            Span::default(),
            format!("the largest classes are {}", largest(classes)),
        );
    }
    error
}

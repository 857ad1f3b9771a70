//! A function's text at one moment, in which each instruction, block and slot has the name that it had before.

use std::collections::VecDeque;

use quad_base::{Interner, Loc};
use quad_ir::{BlockId, Function, Module, Value, text};
use rustc_hash::{FxHashMap, FxHashSet};

/// How a function came from its earlier version.
#[derive(Clone, Copy, PartialEq)]
pub enum Kinship {
    /// A pass has edited it, so what survives has the same ids.
    Edit,
    /// It was copied, and its ids say nothing.
    Copy,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Id {
    Value(Value),
    Block(BlockId),
    None,
}

/// Something that has a line or a name: an instruction, a parameter, a block, a slot, or the function's first or last line.
#[derive(Clone)]
struct Thing {
    id: Id,
    /// Without ids, things that have the same place and the same description are taken for the same.
    likeness: (Loc, String),
    /// As the printer has it, and later the name that lasts. It may be empty.
    name: String,
    /// Its position among the printer's lines. A parameter has none.
    line: Option<usize>,
    identity: u32,
}

pub struct Line {
    pub identity: u32,
    pub text: String,
    pub loc: Loc,
}

#[derive(Default)]
pub struct Version {
    pub lines: Vec<Line>,
    things: Vec<Thing>,
    /// How many identities have ever been given out.
    identities: u32,
    /// The same for the numbers of values, and of blocks and slots.
    numbers: FxHashMap<char, u32>,
    instructions: Vec<Value>,
    /// With the function's garbage, which a copy leaves behind.
    size: usize,
}

impl Version {
    pub fn new(
        function: &Function,
        module: &Module,
        names: &Interner,
        earlier: &Version,
        kinship: Kinship,
    ) -> Version {
        let printed = text::function_lines(function, module, names);
        let mut version = Version {
            lines: Vec::new(),
            things: things(function, &printed, names),
            identities: earlier.identities,
            numbers: earlier.numbers.clone(),
            instructions: function.all_insts().collect(),
            size: function.insts.len(),
        };
        let ancestors = ancestors(&version.things, &earlier.things, kinship);
        let lasting_names = version.inherit(&ancestors);
        for thing in &version.things {
            if let Some(position) = thing.line {
                version.lines.push(Line {
                    identity: thing.identity,
                    text: renamed(&printed[position].text, &lasting_names),
                    loc: printed[position].loc,
                });
            }
        }
        version
    }

    /// Whether `function` is still the one that this was made from, and not a copy.
    pub fn is_of(&self, function: &Function) -> bool {
        self.size == function.insts.len()
            && function.all_insts().eq(self.instructions.iter().copied())
    }

    /// Gives each thing its ancestor's identity and name, or new ones. Tells what each printed name becomes.
    fn inherit(&mut self, ancestors: &[Option<&Thing>]) -> FxHashMap<String, String> {
        let mut taken =
            FxHashSet::from_iter(ancestors.iter().flatten().map(|old| old.name.clone()));
        let mut lasting_names = FxHashMap::default();
        for (thing, ancestor) in self.things.iter_mut().zip(ancestors) {
            thing.identity = ancestor.map_or(self.identities, |old| old.identity);
            self.identities += 1;
            let Some(sigil) = thing.name.chars().next() else {
                continue;
            };
            let name = match ancestor {
                Some(old) if !old.name.is_empty() => old.name.clone(),
                _ if sigil == '$' && taken.insert(thing.name.clone()) => thing.name.clone(),
                _ => {
                    let number = self.numbers.entry(sigil).or_default();
                    *number += 1;
                    match sigil {
                        '$' => format!("{}.{number}", thing.name),
                        _ => format!("{sigil}{}", *number - 1),
                    }
                }
            };
            lasting_names.insert(std::mem::replace(&mut thing.name, name.clone()), name);
        }
        lasting_names
    }
}

/// In the order of the text.
fn things(function: &Function, printed: &[text::Line], names: &Interner) -> Vec<Thing> {
    let mut things = Vec::new();
    let mut add = |id, loc, description: &str, name: String, line| {
        let likeness = (loc, description.into());
        things.push(Thing {
            id,
            likeness,
            name,
            line,
            identity: 0,
        });
    };
    let word = |line: usize, position| {
        printed[line]
            .text
            .split_whitespace()
            .nth(position)
            .unwrap_or_default()
    };
    let mut line = 0;
    add(Id::None, Loc::NONE, "first", String::new(), Some(line));
    for slot in function.slots.as_slice() {
        line += 1;
        let description = format!("slot {} {}", names.text(slot.name), slot.size);
        add(
            Id::None,
            slot.loc,
            &description,
            word(line, 1).into(),
            Some(line),
        );
    }
    for _ in &function.labels {
        line += 1;
        add(
            Id::None,
            Loc::NONE,
            word(line, 1),
            String::new(),
            Some(line),
        );
    }
    let mut values = 0..;
    let mut next_value = || format!("%{}", values.next().unwrap_or(0));
    for (position, &block) in function.layout.iter().enumerate() {
        line += 1;
        // A block is known by where it ends.
        let end = function.insts[function.terminator(block)].loc;
        add(
            Id::Block(block),
            end,
            "block",
            format!("b{position}"),
            Some(line),
        );
        for &param in function.params_of(block) {
            add(
                Id::Value(param),
                end,
                function.ty(param).name(),
                next_value(),
                None,
            );
        }
        for &value in function.insts_of(block) {
            line += 1;
            let code = printed[line].text.trim_start();
            let (name, operation) = match code.split_once(" = ") {
                Some((_, operation)) if code.starts_with('%') => (next_value(), operation),
                _ => (String::new(), code),
            };
            let mnemonic = operation.split(' ').next().unwrap_or_default();
            add(
                Id::Value(value),
                printed[line].loc,
                mnemonic,
                name,
                Some(line),
            );
        }
    }
    add(Id::None, Loc::NONE, "last", String::new(), Some(line + 1));
    things
}

/// For each new thing, the old one that it is: by its id if ids last, and otherwise the first one left that is like it.
fn ancestors<'a>(new: &[Thing], old: &'a [Thing], kinship: Kinship) -> Vec<Option<&'a Thing>> {
    let has_id = |thing: &Thing| kinship == Kinship::Edit && thing.id != Id::None;
    let mut by_id = FxHashMap::default();
    for thing in old.iter().filter(|thing| has_id(thing)) {
        by_id.insert((thing.id, thing.line.is_some()), thing);
    }
    let mut ancestors = Vec::from_iter(
        new.iter()
            .map(|thing| by_id.remove(&(thing.id, thing.line.is_some()))),
    );

    let mut by_likeness: FxHashMap<_, VecDeque<&Thing>> = FxHashMap::default();
    for thing in old {
        if !has_id(thing) || by_id.contains_key(&(thing.id, thing.line.is_some())) {
            by_likeness
                .entry(&thing.likeness)
                .or_default()
                .push_back(thing);
        }
    }
    for (thing, ancestor) in new.iter().zip(&mut ancestors) {
        if ancestor.is_none() {
            *ancestor = by_likeness
                .get_mut(&thing.likeness)
                .and_then(VecDeque::pop_front);
        }
    }
    ancestors
}

/// `text` with other names for its values, blocks and slots. What is in quotes stays as it is.
fn renamed(text: &str, names: &FxHashMap<String, String>) -> String {
    let is_in_name = |letter: char| letter.is_alphanumeric() || "%$@_.".contains(letter);
    let mut result = String::new();
    let mut rest = text;
    let mut is_quoted = false;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '\\' => rest.chars().take(2).map(char::len_utf8).sum(),
            _ if is_in_name(first) => rest
                .find(|letter| !is_in_name(letter))
                .unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (word, after) = rest.split_at(length);
        is_quoted ^= first == '"';
        match names.get(word) {
            Some(name) if !is_quoted => result += name,
            _ => result += word,
        }
        rest = after;
    }
    result
}

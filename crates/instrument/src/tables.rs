//! Writes the constant tables in which a checked file describes itself. [`quad_runtime::interface`] has their layouts.

use quad_base::{IdVec, Loc, Positions, Session, Symbol, os_text};
use quad_fault::Checks;
use quad_fault::words::Class;
use quad_ir::{
    Binding, Data, Definition, Encoding, Function, Global, GlobalId, GlobalRef, Linkage, Module,
    RecordKind, SlotId, SourceType, SourceTypeId, Typed,
};
use quad_runtime::interface::{self, Form, ORIGIN_MASK, Storage, Task, VARIABLE_ORIGIN};
use rustc_hash::FxHashMap;

use crate::Options;

/// A place in the tables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Offset(u32);

pub type SiteRef = Offset;

impl Offset {
    pub fn bytes(self) -> i32 {
        self.0 as i32
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct VariableRef {
    pub at: Offset,
    pub origin: u32,
    pub is_named: bool,
    pub is_constant: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Word {
    Number(u32),
    Link(Option<Offset>),
}

use Word::{Link, Number};

/// Where some code is.
#[derive(Clone, Copy)]
pub struct Position {
    pub loc: Loc,
    pub function: Option<Offset>,
    pub inlined_at: Option<SiteRef>,
    pub checks: Checks,
}

/// What a site asks of the runtime.
#[derive(Clone, Copy)]
pub struct Request {
    pub task: Task,
    pub flags: u8,
    pub a: u32,
    pub b: u32,
    pub detail: Option<Offset>,
}

impl From<Task> for Request {
    fn from(task: Task) -> Request {
        Request {
            task,
            flags: 0,
            a: 0,
            b: 0,
            detail: None,
        }
    }
}

/// The size of [`interface::Contents`], which comes first.
const HEAD_SIZE: usize = size_of::<interface::Contents>();

pub struct Tables<'a> {
    pub global: GlobalRef,
    pub session: &'a Session,
    options: &'a Options,
    positions: Positions<'a>,
    bytes: Vec<u8>,
    records: FxHashMap<Vec<Word>, Offset>,
    texts: FxHashMap<Vec<u8>, Offset>,
    files: FxHashMap<&'a str, Offset>,
    shapes: IdVec<SourceTypeId, Option<Offset>>,
    functions: IdVec<GlobalId, Option<Offset>>,
    variables: Vec<Word>,
}

/// Adds a global that stays out of the symbol table.
pub fn add_private(module: &mut Module, kind: &str, definition: Definition) -> GlobalRef {
    let name = format!(".L.{kind}.{}", module.globals.len());
    let global = Global {
        align: 8,
        ..Global::new(name, Linkage::Internal, definition)
    };
    GlobalRef {
        id: module.globals.push(global),
        binding: Binding::Local,
    }
}

/// As the source writes it: a static local or a nested function has a suffix that makes its symbol unique.
fn source_name(global: &Global) -> &str {
    global.name.split('.').next().unwrap_or_default()
}

fn halves(checks: Checks) -> [Word; 2] {
    [Number(checks.0 as u32), Number((checks.0 >> 32) as u32)]
}

impl<'a> Tables<'a> {
    pub fn new(module: &mut Module, options: &'a Options, session: &'a Session) -> Self {
        Tables {
            global: add_private(module, "checks", Definition::Data(Data::default())),
            session,
            options,
            positions: Positions::new(&session.sources),
            bytes: vec![0; HEAD_SIZE],
            records: FxHashMap::default(),
            texts: FxHashMap::default(),
            files: FxHashMap::default(),
            shapes: IdVec::new(),
            functions: IdVec::new(),
            variables: Vec::new(),
        }
    }

    fn write_at(&mut self, start: usize, words: &[Word]) {
        for (index, word) in words.iter().enumerate() {
            let at = start + 4 * index;
            let bits = match *word {
                Number(number) => number,
                Link(Some(target)) => target.0.wrapping_sub(at as u32),
                Link(None) => 0,
            };
            self.bytes[at..at + 4].copy_from_slice(&bits.to_le_bytes());
        }
    }

    fn add(&mut self, words: &[Word]) -> Offset {
        let start = self.bytes.len();
        self.bytes.resize(start + 4 * words.len(), 0);
        self.write_at(start, words);
        Offset(start as u32)
    }

    /// Equal records share their room.
    fn intern(&mut self, words: &[Word]) -> Offset {
        if let Some(&at) = self.records.get(words) {
            return at;
        }
        let at = self.add(words);
        self.records.insert(words.to_vec(), at);
        at
    }

    /// Each item is `width` words.
    fn list(&mut self, words: &[Word], width: usize) -> Offset {
        let start = self.add(&[Number((words.len() / width) as u32)]);
        self.add(words);
        start
    }

    pub fn text(&mut self, text: impl AsRef<[u8]>) -> Offset {
        let text = text.as_ref();
        if let Some(&at) = self.texts.get(text) {
            return at;
        }
        let at = self.add(&[Number(text.len() as u32)]);
        self.bytes.extend(text);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.texts.insert(text.to_vec(), at);
        at
    }

    fn text_link(&mut self, text: impl AsRef<[u8]>) -> Word {
        Link(Some(self.text(text)))
    }

    fn file(&mut self, name: &'a str, loc: Loc) -> Offset {
        if let Some(&at) = self.files.get(name) {
            return at;
        }
        let sources = &self.session.sources;
        let loc = sources.use_site(loc);
        // A snippet or standard input has a name in angle brackets.
        let source = sources
            .file_and_offset(loc)
            .filter(|_| name == "<snippet>" || name == "<stdin>");
        let words = [
            self.text_link(os_text::to_bytes(name)),
            self.text_link(os_text::to_bytes(&self.options.folder)),
            Link(source.map(|(file, _)| self.text(&sources.file(file).text[..]))),
            Number(sources.is_system(loc).into()),
            Number(interface::hash(name.as_bytes())),
        ];
        let at = self.add(&words);
        self.files.insert(name, at);
        at
    }

    pub fn site(&mut self, position: Position, request: Request) -> SiteRef {
        let (file, line, column) = match self.positions.of(position.loc) {
            Some(found) => (
                Some(self.file(found.file, position.loc)),
                found.line,
                found.column,
            ),
            None => (None, 0, 0),
        };
        let [checks_low, checks_high] = halves(position.checks);
        let [recovers_low, recovers_high] = halves(self.options.recovers);
        let context = self.intern(&[
            Link(file),
            Link(position.function),
            Link(position.inlined_at),
            checks_low,
            checks_high,
            recovers_low,
            recovers_high,
        ]);
        self.add(&[
            Number(line),
            Number(
                column.min(0xffff) | (request.task as u32) << 16 | u32::from(request.flags) << 24,
            ),
            Link(Some(context)),
            Number(request.a),
            Number(request.b),
            Link(request.detail),
        ])
    }

    /// The same site, as seen from a function that its own has been inlined into at `call`.
    pub fn inlined(&mut self, site: SiteRef, call: SiteRef) -> SiteRef {
        let number = |at: u32| {
            u32::from_le_bytes(
                self.bytes[at as usize..][..4]
                    .try_into()
                    .expect("four bytes"),
            )
        };
        let link = |at: u32| (number(at) != 0).then(|| Offset(at.wrapping_add(number(at))));
        let line_and_column = [Number(number(site.0)), Number(number(site.0 + 4))];
        let old = link(site.0 + 8).expect("a site has a context").0;
        let mut context = [
            Link(link(old)),
            Link(link(old + 4)),
            Link(Some(call)),
            Number(0),
            Number(0),
            Number(0),
            Number(0),
        ];
        for index in 3..7 {
            context[index as usize] = Number(number(old + 4 * index));
        }
        if let Some(inner_call) = link(old + 8) {
            context[2] = Link(Some(self.inlined(inner_call, call)));
        }
        let context = Link(Some(self.intern(&context)));
        self.intern(&[
            line_and_column[0],
            line_and_column[1],
            context,
            Number(0),
            Number(0),
            Link(None),
        ])
    }

    /// The record of a function. It says that there is no frame until [`describe_frame`](Self::describe_frame) is called.
    pub fn function(&mut self, id: GlobalId, module: &Module) -> Offset {
        if let Some(at) = *self.functions.grow_to(id) {
            return at;
        }
        let name = self.text_link(source_name(&module.globals[id]));
        let at = self.add(&[name, Link(None), Number(0)]);
        *self.functions[id].insert(at)
    }

    pub fn describe_frame(&mut self, function: &Function, parameters: &[SlotId], module: &Module) {
        let mut words = Vec::new();
        for &slot in parameters {
            let slot = &function.slots[slot];
            words.push(self.text_link(self.session.names.bytes(slot.name)));
            words.push(Link(self.shape(slot.source_type, module)));
        }
        let list = self.list(&words, 2);
        let record = self.function(function.global, module);
        self.write_at(record.0 as usize + 4, &[Link(Some(list)), Number(1)]);
    }

    /// `classes` has the result first. Gives the hash too.
    pub fn signature(
        &mut self,
        classes: &[Class],
        fixed: Option<u32>,
        callee: Option<&Global>,
    ) -> (Offset, u32) {
        let hashed = fixed.map_or(classes.len(), |fixed| classes.len().min(1 + fixed as usize));
        let hash = interface::signature_hash(&classes[..hashed]);
        let bytes: Vec<u8> = classes.iter().map(|&class| class as u8).collect();
        let words = [
            Number(hash),
            self.text_link(bytes),
            Number(fixed.unwrap_or(u32::MAX)),
            Link(callee.map(|global| self.text(source_name(global)))),
        ];
        (self.intern(&words), hash)
    }

    pub fn member(&mut self, name: Symbol, padding: Option<u8>) -> Offset {
        let name = self.text_link(self.session.names.bytes(name));
        self.intern(&[name, Number(padding.map_or(u32::MAX, u32::from))])
    }

    fn shape(&mut self, id: Option<SourceTypeId>, module: &Module) -> Option<Offset> {
        let ty = Typed::new(&module.source_types, id)?;
        if let Some(at) = *self.shapes.grow_to(id?) {
            return Some(at);
        }
        let mut element = None;
        let mut parts = None;
        let form = match ty.kind() {
            SourceType::Base {
                encoding: Encoding::Signed,
                ..
            } => Form::Signed,
            SourceType::Base {
                encoding: Encoding::SignedChar,
                ..
            } => Form::Character,
            SourceType::Base {
                encoding: Encoding::Float,
                ..
            } => Form::Float,
            SourceType::Base {
                encoding: Encoding::Complex | Encoding::Decimal,
                ..
            } => Form::Other,
            SourceType::Base { .. } => Form::Unsigned,
            &SourceType::Pointer(target) => match ty.at(target).kind() {
                SourceType::Base { name, .. } if name == "char" => Form::String,
                _ => Form::Pointer,
            },
            &SourceType::Array { element: inner, .. } => {
                element = quad_base::limits::with_stack(|| self.shape(Some(inner), module));
                Form::Array
            }
            SourceType::Record {
                kind: RecordKind::Struct,
                members,
                ..
            } => {
                let mut words = Vec::new();
                for member in members {
                    let whole = member.bit_width.is_none().then_some(member.ty);
                    words.push(Number((member.bit_offset / 8) as u32));
                    words.push(self.text_link(member.name.as_deref().unwrap_or_default()));
                    words.push(Link(quad_base::limits::with_stack(|| {
                        self.shape(whole, module)
                    })));
                }
                parts = Some(self.list(&words, 3));
                Form::Struct
            }
            _ => Form::Other,
        };
        let size = ty.size().unwrap_or(0).min(u32::MAX.into()) as u32;
        let at = self.intern(&[
            Number(form as u32),
            Number(size),
            Link(element),
            Link(parts),
        ]);
        *self.shapes.grow_to(id?) = Some(at);
        Some(at)
    }

    pub fn variable(&mut self, description: Description, module: &Module) -> VariableRef {
        let Description {
            name,
            loc,
            size,
            source_type,
            storage,
        } = description;
        let declaration = match Typed::new(&module.source_types, source_type) {
            Some(ty) if !name.is_empty() => ty.declare(name),
            _ => name.to_owned(),
        };
        let place = Position {
            loc,
            function: None,
            inlined_at: None,
            checks: Checks::NONE,
        };
        let site = (loc != Loc::NONE).then(|| self.site(place, Task::Place.into()));
        // It must differ from that of any variable in any other file.
        let mut identifier = format!("{name} {size} {} ", self.variables.len());
        identifier += self
            .session
            .sources
            .files()
            .last()
            .map_or("", |(_, file)| &file.name);
        identifier += &self.positions.text(loc);
        let origin = interface::hash(identifier.as_bytes()) & ORIGIN_MASK | VARIABLE_ORIGIN;
        let words = [
            Number(origin),
            Number(size),
            self.text_link(name),
            self.text_link(declaration),
            Link(site),
            Link(if name.is_empty() {
                None
            } else {
                self.shape(source_type, module)
            }),
            Number(storage as u32),
        ];
        let at = self.add(&words);
        self.variables.push(Link(Some(at)));
        VariableRef {
            at,
            origin,
            is_named: !name.is_empty(),
            is_constant: matches!(
                storage,
                Storage::ConstantLocal | Storage::ConstantStatic | Storage::StringLiteral
            ),
        }
    }

    pub fn global_variable(
        &mut self,
        global: &Global,
        data: &Data,
        module: &Module,
    ) -> VariableRef {
        let storage = match data.is_read_only {
            false => Storage::Static,
            true if global.name.starts_with(".L.string") => Storage::StringLiteral,
            true => Storage::ConstantStatic,
        };
        let description = Description {
            name: source_name(global),
            loc: global.loc,
            size: data.size as u32,
            source_type: global.source_type,
            storage,
        };
        self.variable(description, module)
    }

    /// `globals` are those whose addresses the unit lists.
    pub fn finish(mut self, globals: &[VariableRef]) -> Data {
        let variables = std::mem::take(&mut self.variables);
        let variables = self.list(&variables, 1);
        let globals: Vec<Word> = globals
            .iter()
            .map(|variable| Link(Some(variable.at)))
            .collect();
        let globals = self.list(&globals, 1);
        let [low, high] = halves(self.options.checks);
        let size = self.bytes.len();
        self.write_at(
            0,
            &[
                Number(size as u32),
                Link(Some(variables)),
                Link(Some(globals)),
                low,
                high,
            ],
        );
        Data {
            size: size as u64,
            bytes: self.bytes,
            relocations: Vec::new(),
            is_read_only: true,
        }
    }
}

pub struct Description<'a> {
    pub name: &'a str,
    pub loc: Loc,
    pub size: u32,
    pub source_type: Option<SourceTypeId>,
    pub storage: Storage,
}

//! Bytecode as text.

use quad_base::{Listing, Loc, Quoter, RowKind, Session, Symbol as Name, counted};
use quad_ir::{Definition, Type, eval};

use super::{
    Address, Argument, Base, Body, Call, Callee, Cell, Extent, Inst, Operand, Special, Step, Stop,
    frame,
};
use crate::image::{FunctionId, Image, Symbol};

/// The most bytes of a variable's contents that a listing shows.
const BYTES_SHOWN: usize = 48;

/// The data segment and then the text segment, in parts that each come with the session for their locations.
pub fn listing<'a>(
    image: &'a Image,
    shows: &dyn Fn(Loc, &Session) -> bool,
) -> Vec<(Listing, &'a Session)> {
    let Some(first) = image.units.as_slice().first() else {
        return Vec::new();
    };
    let mut parts = vec![(data_segment(image), &first.session)];
    for (function, routine) in image.functions.iter() {
        let session = &image.unit_of(function).session;
        if shows(routine.ir.loc, session) {
            parts.push((Printer::new(image, function).listing(session), session));
        }
    }
    parts
}

fn data_segment(image: &Image) -> Listing {
    let mut listing = Listing::default();
    listing
        .push(
            0,
            format!("data segment, {}", counted(image.data_size, "byte")),
            Loc::NONE,
        )
        .mark(RowKind::Heading);
    for variable in image.variables.as_slice() {
        let global = image.global_of(variable);
        let Definition::Data(data) = &global.definition else {
            continue;
        };
        let mut text = format!(
            "{:>6}  {}, {}",
            variable.offset,
            global.name,
            counted(variable.size, "byte")
        );
        text += if variable.is_thread_local {
            ", one for each thread"
        } else {
            ""
        };
        text += if variable.is_read_only {
            ", read-only"
        } else {
            ""
        };
        if data.bytes.iter().any(|&byte| byte != 0) {
            let more = if data.bytes.len() > BYTES_SHOWN {
                "..."
            } else {
                ""
            };
            text += &format!(
                " = \"{}\"{more}",
                data.bytes[..data.bytes.len().min(BYTES_SHOWN)].escape_ascii()
            );
        }
        for relocation in data.relocations.iter().take(BYTES_SHOWN / 8) {
            let target = &image.units[variable.unit].module.globals[relocation.target].name;
            text += &format!(", at {}: &{target}", relocation.offset);
        }
        listing.push(1, text, Loc::NONE);
    }
    listing.separate();
    listing
        .push(0, "text segment", Loc::NONE)
        .mark(RowKind::Heading);
    listing
}

pub struct Printer<'a> {
    image: &'a Image,
    function: FunctionId,
    body: &'a Body,
}

impl<'a> Printer<'a> {
    pub fn new(image: &'a Image, function: FunctionId) -> Self {
        Printer {
            image,
            function,
            body: image.body(function),
        }
    }

    fn listing(&self, session: &Session) -> Listing {
        let (mut listing, name, mut quoter) = (
            Listing::default(),
            self.image.function_name(self.function),
            Quoter::default(),
        );
        listing.set_function(Some(name));
        listing.comment(0, "", Loc::NONE);
        listing
            .push(0, format!("{name}:"), self.body.locs[0])
            .mark(RowKind::Heading);
        for local in self
            .body
            .locals
            .as_slice()
            .iter()
            .filter(|local| local.name != Name::EMPTY)
        {
            let (name, size) = (self.name(local.name), counted(local.size, "byte"));
            listing.comment(
                1,
                format!("# {name} is at bp{:+}, {size}", local.offset),
                local.loc,
            );
        }
        for (index, (inst, &loc)) in self.body.insts.iter().zip(&self.body.locs).enumerate() {
            quoter.quote(loc, 1, &mut listing, session);
            listing.push(1, format!("{index:>4}  {}", self.inst(inst)), loc);
        }
        listing
    }

    pub fn inst(&self, inst: &Inst) -> String {
        let compute = |name: &str, ty: Type, to: &Cell, operands: &[Operand]| {
            let operands: Vec<_> = operands
                .iter()
                .map(|&operand| self.operand(operand))
                .collect();
            format!(
                "{} = {name}.{} {}",
                self.place(to.offset),
                ty.name(),
                operands.join(", ")
            )
        };
        match inst {
            Inst::Enter => format!("enter {}", self.body.frame_size),
            Inst::Leave { .. } => "leave".into(),
            Inst::Call(call) => self.call(call),
            Inst::Jump(target) => format!("jump {target}"),
            Inst::Branch {
                op,
                left,
                right,
                when,
                target,
            } => {
                let (word, ty) = (if *when { "if" } else { "unless" }, left.ty().name());
                format!(
                    "jump {target} {word} {}.{ty} {}, {}",
                    op.name(),
                    self.operand(*left),
                    self.operand(*right)
                )
            }
            Inst::Switch {
                value,
                cases,
                default,
            } => {
                let range = |low, high| {
                    if low == high {
                        format!("{low}")
                    } else {
                        format!("{low} to {high}")
                    }
                };
                let cases: String = cases
                    .iter()
                    .map(|case| format!("{}: {}, ", range(case.low, case.high), case.target))
                    .collect();
                format!("switch {}, {cases}default: {default}", self.operand(*value))
            }
            Inst::Stop(Stop::Trap) => "trap".into(),
            Inst::Stop(Stop::AsmGoto) => "asm.goto".into(),
            Inst::Stop(Stop::Unreachable | Stop::NoSuchLabel) => "unreachable".into(),
            Inst::Move { to, from } => compute("move", to.ty, to, &[*from]),
            Inst::Wide { to, low, high } => {
                let bits = u128::from(*high) << 64 | u128::from(*low);
                format!(
                    "{} = move.{} {}",
                    self.place(to.offset),
                    to.ty.name(),
                    constant(to.ty, bits)
                )
            }
            Inst::Undefine(extent) => format!("undefine {}", self.extent(*extent)),
            Inst::End(local) => format!("end {}", self.place(self.body.locals[*local].offset)),
            Inst::Unary { op, to, operand } => compute(op.name(), to.ty, to, &[*operand]),
            Inst::Binary {
                op,
                no_overflow,
                to,
                left,
                right,
            } => {
                compute(op.name(), to.ty, to, &[*left, *right])
                    + if *no_overflow { " checked" } else { "" }
            }
            Inst::Lanes {
                op,
                lane,
                to,
                left,
                right,
            } => compute(
                &format!("{}.{}", op.name(), lane.name()),
                to.ty,
                to,
                &[*left, *right],
            ),
            Inst::Compare {
                op,
                to,
                left,
                right,
            } => compute(op.name(), left.ty(), to, &[*left, *right]),
            Inst::Overflows {
                op,
                to,
                left,
                right,
            } => compute(
                &format!("overflows.{}", op.name()),
                left.ty(),
                to,
                &[*left, *right],
            ),
            Inst::Convert { op, to, operand } => compute(
                &format!("{}.{}", op.name(), operand.ty().name()),
                to.ty,
                to,
                &[*operand],
            ),
            Inst::Select {
                to,
                condition,
                if_true,
                if_false,
            } => compute("select", to.ty, to, &[*condition, *if_true, *if_false]),
            Inst::Distance { to, left, right } => compute("distance", to.ty, to, &[*left, *right]),
            Inst::Locate { to, address } => format!(
                "{} = locate {}",
                self.place(to.offset),
                self.address(address)
            ),
            Inst::Load { to, address, .. } => {
                format!(
                    "{} = load.{} {}",
                    self.place(to.offset),
                    to.ty.name(),
                    self.address(address)
                )
            }
            Inst::Store { address, from, .. } => {
                format!(
                    "store.{} {}, {}",
                    from.ty().name(),
                    self.address(address),
                    self.operand(*from)
                )
            }
            Inst::Copy { to, from, size } => {
                format!("copy {}, {}, {size}", self.address(to), self.address(from))
            }
            Inst::Fill {
                address,
                byte,
                size,
            } => format!("fill {}, {byte}, {size}", self.address(address)),
            Inst::NextArgument { to, list, .. } => {
                format!("{} = va.arg {}", self.extent(*to), self.operand(*list))
            }
            Inst::Special { op, to, operands } => {
                let operands: Vec<_> = operands
                    .iter()
                    .map(|&operand| self.operand(operand))
                    .collect();
                let result = if to.ty == Type::Void {
                    String::new()
                } else {
                    format!("{} = ", self.place(to.offset))
                };
                format!("{result}{} {}", special_name(*op), operands.join(", "))
                    .trim_end()
                    .into()
            }
            Inst::Asm { asm, .. } => format!(
                "asm {:?}",
                self.image.functions[self.function].ir.asms[*asm].template
            ),
        }
    }

    fn call(&self, call: &Call) -> String {
        let callee = match call.callee {
            Callee::Symbol(symbol) => self.symbol(symbol),
            Callee::Pointer(pointer) => format!("*{}", self.operand(pointer)),
        };
        let arguments = call.arguments.iter().map(|argument| match *argument {
            Argument::Scalar(operand) => self.operand(operand),
            Argument::Aggregate(extent) => self.extent(extent),
        });
        let result = call
            .result
            .map(|result| format!("{} = ", self.place(result.offset)))
            .unwrap_or_default();
        format!(
            "{result}call {callee}({})",
            arguments.collect::<Vec<_>>().join(", ")
        )
    }

    fn name(&self, name: Name) -> String {
        self.image
            .unit_of(self.function)
            .session
            .names
            .text(name)
            .into()
    }

    /// The best name for the bytes at this distance from BP.
    fn place(&self, offset: i32) -> String {
        let is_around = |start: i32, size: u32| {
            (start..start.saturating_add_unsigned(size.max(1))).contains(&offset)
        };
        let local = self
            .body
            .locals
            .as_slice()
            .iter()
            .find(|local| local.name != Name::EMPTY && is_around(local.offset, local.size));
        match (
            local,
            self.body
                .temporaries
                .iter()
                .position(|&temporary| temporary == offset),
        ) {
            (Some(local), _) if local.offset == offset => self.name(local.name),
            (Some(local), _) => format!("{}.{}", self.name(local.name), offset - local.offset),
            (_, Some(index)) => format!("%{index}"),
            _ if offset == frame::RESULT => "%result".into(),
            _ => format!("bp{offset:+}"),
        }
    }

    fn extent(&self, extent: Extent) -> String {
        format!("{}:{}", self.place(extent.offset), extent.size)
    }

    fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Cell(cell) => self.place(cell.offset),
            Operand::Constant(ty, bits) => constant(ty, eval::truncate(ty, bits as u128)),
        }
    }

    fn symbol(&self, symbol: Symbol) -> String {
        match symbol {
            Symbol::Function(function) => self.image.function_name(function).into(),
            Symbol::Variable(variable) => self
                .image
                .global_of(&self.image.variables[variable])
                .name
                .clone(),
            Symbol::Import(import) => self.image.imports[import].name.clone(),
            Symbol::Absolute(number) => number.to_string(),
            Symbol::Boundary(offset) => format!("data+{offset}"),
        }
    }

    fn address(&self, address: &Address) -> String {
        let base = match address.base {
            Base::Pointer(pointer) => self.operand(pointer),
            Base::Local(local) => format!("&{}", self.place(self.body.locals[local].offset)),
            Base::Frame(offset) => format!("&{}", self.place(offset)),
            Base::Symbol(symbol) => format!("&{}", self.symbol(symbol)),
        };
        let steps = address.steps.iter().map(|step| match *step {
            Step::Add(bytes) => format!(
                " {} {}",
                if bytes < 0 { '-' } else { '+' },
                bytes.unsigned_abs()
            ),
            Step::Index(index, scale) => format!(" + {} * {scale}", self.place(index.offset)),
            Step::Member(size, _) => format!(" within {size}"),
        });
        format!("[{base}{}]", steps.collect::<String>())
    }
}

fn constant(ty: Type, bits: u128) -> String {
    if ty.is_float() {
        eval::format_float(ty, bits)
    } else {
        eval::sign_extend(ty, bits).to_string()
    }
}

fn special_name(op: Special) -> &'static str {
    match op {
        Special::Alloca { .. } => "alloca",
        Special::StackSave => "stack.save",
        Special::StackRestore => "stack.restore",
        Special::FrameAddress(_) => "frame_address",
        Special::ReturnAddress(_) => "return_address",
        Special::Trampoline => "trampoline",
        Special::SaveContext => "context.save",
        Special::RestoreContext => "context.restore",
    }
}

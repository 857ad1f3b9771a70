//! The data and text segments, as a listing.

use quad_base::{Listing, Loc, Quoter, RowKind, Session, counted};

use super::{Cell, Home, Operand, Operation, Pc, ZERO};
use crate::image::{FunctionId, Image};
use crate::memory::{DATA, TEXT};

/// The parts each come from one file. `shows` chooses functions by where they are defined.
pub fn listing<'a>(
    image: &'a Image,
    shows: &dyn Fn(Loc, &Session) -> bool,
) -> Vec<(Listing, &'a Session)> {
    let mut parts = vec![(data_segment(image), image.session(crate::Place::NONE))];
    for (id, function) in image.functions.iter() {
        let unit = &image.units[function.unit];
        if !unit.is_library && shows(function.loc, &unit.session) {
            parts.push((text_of(image, id, &unit.session), &unit.session));
        }
    }
    parts
}

/// It ends with the heading of the text.
fn data_segment(image: &Image) -> Listing {
    let mut listing = Listing::default();
    listing
        .push(0, format!("data segment, from {DATA:#x}"), Loc::NONE)
        .mark(RowKind::Heading);
    for variable in image.variables.as_slice() {
        if !image.units[variable.unit].is_library {
            let size = counted(variable.size, "byte");
            let access = if variable.is_read_only {
                ", read-only"
            } else {
                ""
            };
            let name = &image.global_of(variable).name;
            listing.push(
                1,
                format!("{:#x}  {name}: {size}{access}", variable.address),
                Loc::NONE,
            );
        }
    }
    listing.separate();
    listing
        .push(0, format!("text segment, from {TEXT:#x}"), Loc::NONE)
        .mark(RowKind::Heading);
    listing
}

fn text_of(image: &Image, id: FunctionId, session: &Session) -> Listing {
    let function = &image.functions[id];
    let body = &function.body;
    let mut listing = Listing::default();
    listing.set_function(Some(&function.name));
    listing
        .push(0, format!("{}:", function.name), function.loc)
        .mark(RowKind::Heading);
    listing.comment(
        1,
        format!("# the frame takes {} bytes", body.frame_size),
        function.loc,
    );
    for local in &image.locals[body.locals] {
        let name = session.names.text(local.name);
        let depth = match local.home {
            Home::Cell(cell) => body.frame_size - 16 - 8 * u32::from(cell),
            Home::Frame(depth) => depth,
        };
        if !name.is_empty() {
            listing.comment(
                1,
                format!("# {name} is at bp-{depth}, {}", counted(local.size, "byte")),
                local.loc,
            );
        }
    }
    let mut quoter = Quoter::default();
    for pc in body.entry..body.end {
        let loc = image.meanings[pc as usize].loc;
        quoter.quote(loc, 1, &mut listing, session);
        listing.push(
            1,
            format!("{:4}  {}", pc - body.entry, describe(image, pc)),
            loc,
        );
    }
    listing
}

struct Printer<'a> {
    image: &'a Image,
    function: FunctionId,
}

impl Printer<'_> {
    fn cell(&self, cell: Cell) -> String {
        match self.image.local_in(self.function, cell) {
            _ if cell == ZERO => "0".into(),
            Some(local) => self.image.name_of(local).into(),
            None => format!("%{cell}"),
        }
    }

    fn operand(&self, Operand { cell, constant }: Operand) -> String {
        match (cell, constant) {
            (ZERO, _) => constant.to_string(),
            (_, 0) => self.cell(cell),
            _ => format!("{}{constant:+}", self.cell(cell)),
        }
    }

    fn call(&self, site: u32, to: Cell, callee: &str) -> String {
        let site = &self.image.sites[site as usize];
        let arguments = Vec::from_iter(
            site.arguments
                .iter()
                .map(|&argument| self.operand(argument)),
        );
        let result = if site.uses_result {
            format!("{} = ", self.cell(to))
        } else {
            String::new()
        };
        format!("{result}call {callee}({})", arguments.join(", "))
    }
}

/// One instruction as text.
pub fn describe(image: &Image, pc: Pc) -> String {
    use Operation::*;
    let inst = image.code[pc as usize];
    let meaning = image.meanings[pc as usize];
    let printer = Printer {
        image,
        function: image.function_at(pc),
    };
    let entry = image.functions[printer.function].body.entry;
    let ty = meaning.ty.name();
    let to = printer.cell(inst.to);
    let left = printer.cell(inst.left);
    let right = printer.operand(Operand {
        cell: inst.right,
        constant: inst.constant,
    });
    let base = printer.operand(Operand {
        cell: inst.left,
        constant: inst.constant,
    });
    let address = match inst.right {
        ZERO => format!("[{base}]"),
        index => format!("[{base} + {}*{}]", printer.cell(index), inst.extra as i32),
    };
    let extra = inst.extra;
    match meaning.operation {
        Line => format!("line {}", inst.constant),
        Constant => format!(
            "{to} = {}",
            i64::from(extra) << 32 | i64::from(inst.constant as u32)
        ),
        Address { .. } => {
            let variable = &image.variables.as_slice()[inst.constant as usize - 1];
            format!("{to} = address {}", image.global_of(variable).name)
        }
        Move => format!("{to} = {base}"),
        Undefine => format!("{to} = undefined"),
        Unary(op) => format!("{to} = {}.{ty} {left}", op.name()),
        Binary { op, is_checked, .. } => {
            format!(
                "{to} = {}.{ty} {left}, {right}{}",
                op.name(),
                if is_checked { " checked" } else { "" }
            )
        }
        Vector(op, lane) => format!("{to} = {}.{ty}.{} {left}, {right}", op.name(), lane.name()),
        Compare(op) => format!("{to} = {}.{ty} {left}, {right}", op.name()),
        Overflows(op) => format!("{to} = overflows.{}.{ty} {left}, {right}", op.name()),
        Convert(op, result) => format!("{to} = {}.{} {left}", op.name(), result.name()),
        Select => format!(
            "{to} = select {}, {left}, {right}",
            printer.cell(extra as Cell)
        ),
        Taint => format!("taint {to}, {left}"),
        Locate => format!("{to} = locate {address}"),
        Distance => format!("{to} = distance {left}, {right}"),
        Bound => format!(
            "{to} = bound {base}, {}",
            image.bounds[extra as usize].member.size
        ),
        Unbound => format!("{to} = unbound {left}"),
        Seal => format!("{to} = seal {left}"),
        Load { is_unsigned, .. } => format!(
            "{to} = load.{ty} {address}{}",
            if is_unsigned { " unsigned" } else { "" }
        ),
        Store { .. } => format!("store.{ty} {address}, {to}"),
        Copy => format!("copy [{base}], [{to}], {extra}"),
        Fill(byte) => format!("fill [{base}], {byte}, {extra}"),
        Probe => format!("probe [{base}], {extra}"),
        Begin(local) => format!("{to} = begin {}", image.name_of(&image.locals[local]))
            .trim_end()
            .into(),
        End(local) => format!("end {}", image.name_of(&image.locals[local]))
            .trim_end()
            .into(),
        Alloca => format!("{to} = alloca {left}"),
        StackSave => format!("{to} = sp"),
        StackRestore => format!("sp = {left}"),
        FrameAddress => format!("{to} = bp"),
        Call(callee) => printer.call(extra, inst.to, &image.functions[callee].name),
        CallIndirect => printer.call(extra, inst.to, &format!("*{left}")),
        System(call) => printer.call(extra, inst.to, call.name()),
        VaStart => format!("va_start {left}"),
        VaArg => format!("{to} = va_arg.{ty} {left}"),
        Trampoline => format!("trampoline {to}, {left}, {right}"),
        SaveContext => format!("{to} = setjmp {left}"),
        RestoreContext => format!("longjmp {left}, {right}"),
        Require => format!("defined {left}"),
        Violation(check) => format!("fault {} if {left}", check.kind().name()),
        Jump => format!("jump {}", extra - entry),
        Branch { op, is_negated, .. } => {
            let word = if is_negated { "unless" } else { "if" };
            format!(
                "jump {} {word} {}.{ty} {left}, {right}",
                extra - entry,
                op.name()
            )
        }
        Switch => {
            let switch = &image.switches[extra as usize];
            let mut text = format!("switch {left}");
            for &(low, high, target) in &switch.cases {
                let last = if low == high {
                    String::new()
                } else {
                    format!("...{high}")
                };
                text += &format!(", {low}{last}: {}", target - entry);
            }
            format!("{text}, default: {}", switch.default - entry)
        }
        IndirectJump => format!("jump *{left}"),
        Return if inst.constant > 0 => format!("leave {left}"),
        Return | ReturnNothing => "leave".into(),
        Unreachable => "unreachable".into(),
        Trap => "trap".into(),
        Refuse(_) => "unsupported".into(),
    }
}

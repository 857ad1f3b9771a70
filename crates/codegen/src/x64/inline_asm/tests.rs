//! Our assembler for asm statements, against the system's.

use quad_base::{IdRange, Loc};
use quad_ir::InlineAsm;

use super::table::{Pattern, ROWS};
use super::*;
use crate::Stage;
use crate::machine::asm::template::Fragment;
use crate::machine::buffer::Buffer;
use crate::machine::emit::emit;
use crate::machine::register::RegSet;
use crate::x64::inst::Inst;
use crate::x64::testing::*;
use crate::x64::{Code, Located, Printer, X64, register};

const FUNCTION: GlobalId = GlobalId::new(0);

fn code_with(fragments: Vec<Fragment>, arguments: &[Argument]) -> Code {
    let mut code = Code::default();
    let bindings = code.bindings.add(&[], RegSet::EMPTY);
    let targets = IdRange::EMPTY;
    let asm = code.asms.push(Statement {
        fragments,
        arguments: arguments.to_vec(),
        is_intel: false,
        bindings,
        targets,
    });
    code.insts.push(Located {
        inst: Inst::Asm {
            asm,
            bindings,
            targets,
        },
        loc: Loc::NONE,
    });
    code
}

fn assembled(text: &str) -> Option<Vec<u8>> {
    let code = code_with(vec![Fragment::Text(text.into())], &[]);
    emit::<X64>(&code, FUNCTION, &mut [], &mut Buffer::default()).map(|code| code.bytes)
}

/// Text for an operand that fits `pattern`.
fn example(
    pattern: Pattern,
    size: Size,
    (general, vector, address, number): (Reg, Reg, Address, i32),
) -> String {
    let memory = Printer {
        code: &Code::default(),
        function: FUNCTION,
        names: None,
        stage: Stage::Final,
    }
    .address(address)
    .to_string();
    let register = |size| format!("%{}", register::name(general, size));
    match pattern {
        Pattern::Memory => memory,
        Pattern::RegOrMemory(_) | Pattern::VectorOrMemory if number % 2 == 0 => memory,
        Pattern::Indirect => format!(
            "*{}",
            if number % 2 == 0 {
                memory
            } else {
                register(size)
            }
        ),
        Pattern::RegOrMemory(own) => register(own.unwrap_or(size)),
        Pattern::Reg | Pattern::OtherReg | Pattern::RegInOpcode => register(size),
        Pattern::Vector | Pattern::VectorOrMemory | Pattern::OtherVector => {
            format!("%{}", register::name(vector, size))
        }
        Pattern::X87Top => "%st".into(),
        Pattern::X87InOpcode => format!("%st({})", 1 + general.position() % 7),
        Pattern::Accumulator => format!("%{}", register::name(Reg::general(0), size)),
        Pattern::Named(name) => format!("%{name}"),
        Pattern::Immediate(Some(Size::Quad)) => format!("${}", i64::from(number) << 31 | 1 << 40),
        Pattern::Immediate(None) if size >= Size::Long => format!("${number}"),
        Pattern::Immediate(_) => format!("${}", 8 + number as u8 % 200),
        Pattern::SignedByte => format!("${}", number as i8),
        Pattern::One => "$1".into(),
    }
}

#[test]
fn every_row_means_what_the_system_assembler_takes_it_to() {
    let mut parts = samples((general(), vector(), address(), number()), 997)
        .into_iter()
        .cycle();
    let mut mnemonics = Vec::from_iter(ROWS.iter());
    mnemonics.sort_by_key(|&(mnemonic, _)| mnemonic);
    let mut cases = Vec::new();
    for (mnemonic, row) in mnemonics
        .into_iter()
        .flat_map(|(mnemonic, rows)| rows.iter().map(move |row| (mnemonic, row)))
    {
        let sizes = Size::ALL.into_iter().filter(|size| {
            row.sizes.to_lowercase().contains(size.suffix()) || row.sizes.is_empty()
        });
        for size in sizes.flat_map(|size| [size; 3]) {
            let operands = Vec::from_iter(
                row.patterns
                    .iter()
                    .map(|&pattern| example(pattern, size, parts.next().unwrap())),
            );
            let takes_no_suffix = ["adcx", "adox", "rdrand", "rdseed"].contains(&&**mnemonic);
            let is_suffixed =
                row.sizes.len() > 1 && !takes_no_suffix || ["mov", "movsl"].contains(&&**mnemonic);
            let suffix = if is_suffixed {
                size.suffix().to_string()
            } else {
                String::new()
            };
            let text = format!("{mnemonic}{suffix} {}", operands.join(", "));
            // The system's assembler has a shorter exchange with the accumulator, whose operands
            // read the other way.
            if mnemonic != "xchg" || operands.iter().any(|operand| operand.contains('(')) {
                cases.push((
                    text.clone(),
                    assembled(&text).unwrap_or_else(|| panic!("cannot assemble '{text}'")),
                ));
            }
        }
    }
    assert_same_meaning(&cases);
}

#[test]
fn labels_prefixes_and_directives_match_the_system_assembler() {
    let text = "1: lock; incl %fs:4+2*3(%rdi) # a comment; not a statement
        jne 1b; jmp 1f /* forwards */
        .byte 0x0f, 0b110001; movb %ah, (%rbx); rep stosq
        1: .p2align 3,,1
        leaq 1b+1(%rip), %rax; movl $-(1<<4)|3, %eax; call 2f; 2: .long ~0x6f6f6f6f";
    assert_eq!(assembled(text), Some(system_assembler(text)));
}

#[test]
fn anything_in_doubt_is_left_to_the_system_assembler() {
    let texts = [
        "inc (%rax)",
        "call elsewhere",
        "named: nop",
        "jmp 1f",
        "movb %ah, %sil",
        "addb $256, %al",
        "movl %ax, %ebx",
    ];
    for text in texts.into_iter().chain([
        "vpxor %ymm0, %ymm0, %ymm0",
        ".section .data",
        "lea (%rax,%rsp), %rax",
        "/* open",
    ]) {
        assert_eq!(assembled(text), None, "{text}");
    }
}

#[test]
fn templates_take_modifiers_and_dialects() {
    let arguments = [
        Argument::Register(Choice::Fixed(Reg::general(3)), Size::Long),
        Argument::Integer(5),
    ];
    let parse = |text| {
        template::parse(
            &InlineAsm::volatile(text, Vec::new(), &[]),
            &arguments,
            0,
            false,
        )
    };
    let fragments = parse("mov%z0 {%1, %0|%0, %1} %b0 %h0 %w0 %q0 %a0 %c1 %n1 %%rax %{%}").unwrap();
    let code = code_with(fragments, &arguments);
    let printer = Printer {
        code: &code,
        function: FUNCTION,
        names: None,
        stage: Stage::Final,
    };
    assert_eq!(
        expand(&printer, code.asms.ids().next().unwrap()),
        "movl $5, %ebx %bl %bh %bx %rbx (%rbx) 5 -5 %rax {}"
    );
    assert_eq!(
        parse("%2"),
        Err("invalid operand '%2' in an asm template".into())
    );
}

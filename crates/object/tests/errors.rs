//! What no real processor's table leads to.

use object::elf;
use quad_base::IdVec;
use quad_object::{Architecture, Module, Options, Product, Reach, RelocationKind, write};
use quad_target::System;

static NOTHING: RelocationKind = RelocationKind {
    reach: Reach::Address,
    elf_type: elf::R_X86_64_NONE,
    elf_name: "",
    macho: None,
};

static AVR: Architecture = Architecture {
    id: object::Architecture::Avr,
    code_filler: 0,
    unwind_at_entry: |_| unreachable!("there is no code"),
    address: &NOTHING,
    distance: &NOTHING,
    section_offset: &NOTHING,
    thread_block_offset: None,
};

#[test]
fn a_format_that_lacks_the_processor_is_an_error() {
    let options = Options {
        system: System::Darwin,
        function_sections: false,
        data_sections: false,
        is_position_independent: true,
        has_large_data: false,
        keeps_constants_near: false,
        has_unwind_tables: true,
        needs_executable_stack: false,
        property: None,
    };
    let module = Module {
        architecture: &AVR,
        options,
        source_name: "empty.c",
        symbols: IdVec::new(),
        functions: Vec::new(),
        constructors: Vec::new(),
        destructors: Vec::new(),
        asm: &[],
        dwarf: None,
    };
    let Err(error) = write(module, Product::Object) else {
        panic!("it is written")
    };
    assert!(
        error.message.starts_with("cannot write the object file: "),
        "{}",
        error.message
    );
}

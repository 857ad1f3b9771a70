//! Takes whatever a reader accepted on through the stages below it.

use quad_base::{FileId, Session, Style};
use quad_hack::asm::{self, Rom};
use quad_hack::emulator::{Cpu, Machine, Setting, Vm};
use quad_hack::input;
use quad_hack::run::{End, KeyScript, Keyboard, Options, Run};
use quad_hack::translate::{Effort, listing, translate};
use quad_hack::vm::Program;

const MOST_STEPS: u64 = 20_000;

/// Hands `read` a session with this one file, and then renders the diagnostics.
pub fn with_file(name: &str, text: &[u8], read: impl FnOnce(&mut Session, FileId) -> Option<()>) {
    let mut session = Session::default();
    session.warnings.all = true;
    let file = input::add(&mut session, name.into(), text.to_vec()).unwrap();
    read(&mut session, file);
    session.render_diagnostics(Style::Plain);
}

pub fn run(session: &Session, machine: impl Machine + 'static, keys: KeyScript) {
    let options = Options {
        max_steps: Some(MOST_STEPS),
        ..Options::default()
    };
    if let End::Fault(fault) = Run::new(
        session,
        Box::new(machine),
        Keyboard::new(keys, None),
        options,
    )
    .to_end()
    {
        fault.render(session, Style::Plain);
    }
}

pub fn run_rom(session: &Session, rom: Rom) {
    run(
        session,
        Cpu::new(rom, Setting::Program),
        KeyScript::default(),
    );
}

/// Runs VM code, and translates it. The text of its assembly must give the same machine code again.
pub fn run_and_translate(session: &mut Session, program: &Program) -> Option<()> {
    let vm = Vm::new(session, program.clone(), Setting::Program)?;
    run(session, vm, KeyScript::default());
    for effort in [Effort::Optimized, Effort::Plain] {
        let assembly = translate(session, program, effort)?;
        let rom = asm::assemble(session, &assembly)?;
        let text = listing(session, &assembly, Some(program), None).to_string();
        let file = input::add(session, "Program.asm".into(), text.into_bytes())?;
        assert_eq!(
            asm::load(session, file)
                .expect("the assembly is valid")
                .words,
            rom.words
        );
        run_rom(session, rom);
    }
    Some(())
}

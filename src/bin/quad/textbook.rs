//! `quad build --textbook`. The system's assembler takes the text from there.

use quad_driver::{
    Compilation, Error, Goal, Input, Interrupts, Language, Options, Source, protect_inputs,
    temporary_folder,
};
use quad_inspect::{Stage, View};
use quadcc::terminal;

use crate::outcome::Status;

fn assembly(source: &Source, options: &Options) -> Result<String, Error> {
    let compilation = Compilation::open(source, options)?;
    let shown = quad_inspect::c::stage(Stage::Asm, &View::default(), &compilation);
    terminal::complain(&shown.render_diagnostics(terminal::style(options)));
    shown
        .value
        .map(|listing| listing.to_string())
        .map_err(|_| Error::Reported)
}

pub fn build(options: &Options, interrupts: &Interrupts) -> Result<Status, Error> {
    if options.goal == Goal::Ir {
        return Err(Error::new("'--textbook' makes no IR"));
    }
    if options.goal != Goal::Linked && options.output.is_some() && options.sources().count() > 1 {
        return Err(Error::new(
            "'-o' names one file, but there would be several",
        ));
    }
    let temporary = temporary_folder()?;
    let mut rest = options.clone();
    for (number, input) in rest.inputs.iter_mut().enumerate() {
        let Input::Source(source) = input else {
            continue;
        };
        if let Some(output) = &options.output {
            protect_inputs(output, source.file())?;
        }
        if source.language.is_assembly() {
            continue;
        }
        let text = assembly(source, options)?;
        let name =
            std::path::Path::new(source.path.file_name().unwrap_or_default()).with_extension("s");
        let mut path = options.output.clone().unwrap_or(name.clone());
        if options.goal != Goal::Assembly {
            // Two sources may have the same name.
            let folder = temporary.path().join(number.to_string());
            std::fs::create_dir(&folder).map_err(|error| Error::io("write in", &folder, &error))?;
            path = folder.join(name);
        }
        interrupts.write(&path, text.as_bytes())?;
        *source = Source {
            path,
            language: Language::Assembly,
        };
    }
    if options.goal != Goal::Assembly {
        terminal::build(&rest, interrupts)?;
    }
    Ok(Status::SUCCESS)
}

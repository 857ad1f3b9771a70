//! `quad show` and `quad explain`, for C.

use quad_driver::{Compilation, Error, Interrupts, Options, Source, protect_inputs};
use quad_inspect::Rows;
use quad_inspect::page::Page;
use quadcc::terminal;

use crate::cli::{Explain, Show};
use crate::outcome::Status;

fn c_sources(options: &Options) -> Result<Vec<&Source>, Error> {
    let sources: Vec<_> = options
        .sources()
        .filter(|source| !source.language.is_assembly())
        .collect();
    if sources.is_empty() {
        Err(Error::new("there is no C source to show"))
    } else {
        Ok(sources)
    }
}

pub fn show(arguments: &Show, options: &Options) -> Result<Status, Error> {
    let sources = c_sources(options)?;
    let view = arguments.view();
    let stage = arguments.stage.into();
    let mut rows = Rows::default();
    let mut has_errors = false;
    let mut has_rows = false;
    for source in &sources {
        let compilation = Compilation::open(source, options)?;
        let shown = quad_inspect::c::stage(stage, &view, &compilation);
        if let Ok(listing) = &shown.value
            && !listing.rows.is_empty()
        {
            has_rows = true;
            if arguments.json {
                rows.add(listing, shown.session);
            } else if sources.len() > 1 {
                terminal::print(&format!("# {}\n{listing}", source.path.display()))?;
            } else {
                terminal::print(&listing.to_string())?;
            }
        }
        terminal::complain(&shown.render_diagnostics(terminal::style(options)));
        has_errors |= shown.has_errors();
    }
    if has_errors {
        return Ok(Status::ERRORS);
    }
    if let Some(name) = &view.function
        && !has_rows
    {
        let help = "one that is inlined everywhere, or never used, has no code; one from a header needs '--headers'";
        return Err(Error::new(format!("there is no function '{name}' to show")).with_help(help));
    }
    if arguments.json {
        terminal::print(&rows.to_json(stage))?;
    }
    Ok(Status::SUCCESS)
}

pub fn explain(
    arguments: &Explain,
    options: &Options,
    interrupts: &Interrupts,
) -> Result<Status, Error> {
    let output = arguments.output_path();
    let mut page = Page::default();
    for source in c_sources(options)? {
        let compilation = Compilation::open(source, options)?;
        let shown = page.add_c(&compilation);
        terminal::complain(&shown.render_diagnostics(terminal::style(options)));
        if shown.has_errors() {
            return Ok(Status::ERRORS);
        }
        let headers = &compilation.lowered().dependencies;
        let inputs = headers.iter().map(|header| &*header.path);
        protect_inputs(&output, inputs.chain(source.file()))?;
    }
    if arguments.run && !crate::vm::record(&mut page, arguments, options)? {
        return Ok(Status::ERRORS);
    }
    interrupts
        .write(&output, page.into_html().as_bytes())
        .map(|()| Status::SUCCESS)
}

//! `quad show` and `quad explain`, for C.

use quad_driver::{Error, Interrupts, Options, Pipeline, Source, protect_inputs};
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

/// Tells whether there were errors.
fn print_diagnostics(pipeline: &Pipeline) -> bool {
    terminal::complain(
        &pipeline
            .session
            .render_diagnostics(terminal::style(pipeline.options)),
    );
    pipeline.session.has_errors()
}

pub fn show(arguments: &Show, options: &Options) -> Result<Status, Error> {
    let (sources, view, stage) = (
        c_sources(options)?,
        arguments.view(),
        arguments.stage.into(),
    );
    let (mut rows, mut has_errors, mut has_rows) = (Rows::default(), false, false);
    for source in &sources {
        let mut pipeline = Pipeline::open(source, options)?;
        let listing = quad_inspect::c::stage(stage, &view, &mut pipeline).unwrap_or_default();
        has_rows |= !listing.rows.is_empty();
        if arguments.json {
            rows.add(&listing, &pipeline.session);
        } else if sources.len() > 1 && !listing.rows.is_empty() {
            terminal::print(&format!("# {}\n{listing}", source.path.display()))?;
        } else {
            terminal::print(&listing.to_string())?;
        }
        has_errors |= print_diagnostics(&pipeline);
    }
    match &view.function {
        _ if has_errors => Ok(Status::ERRORS),
        Some(name) if !has_rows => {
            let error = Error::new(format!("there is no function '{name}' to show"));
            Err(error.with_help(
                "one that is inlined everywhere, or never used, has no code; one from a header needs '--headers'",
            ))
        }
        _ if arguments.json => terminal::print(&rows.to_json(stage)).map(|()| Status::SUCCESS),
        _ => Ok(Status::SUCCESS),
    }
}

pub fn explain(
    arguments: &Explain,
    options: &Options,
    interrupts: &Interrupts,
) -> Result<Status, Error> {
    let (mut page, output) = (Page::default(), arguments.output_path());
    for source in c_sources(options)? {
        let mut pipeline = Pipeline::open(source, options)?;
        page.add_c(&mut pipeline);
        if print_diagnostics(&pipeline) {
            return Ok(Status::ERRORS);
        }
        protect_inputs(
            &output,
            pipeline
                .dependencies
                .iter()
                .map(|header| &*header.path)
                .chain([&*source.path]),
        )?;
    }
    if arguments.run && !crate::vm::record(&mut page, arguments, &options.for_checking())? {
        return Ok(Status::ERRORS);
    }
    interrupts
        .write(&output, page.to_html().as_bytes())
        .map(|()| Status::SUCCESS)
}

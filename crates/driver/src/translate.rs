//! Makes of each source file what the goal needs, in memory. Several files are worked on at once.

use std::fs::File;
use std::io::Write;
use std::sync::Mutex;

use quad_base::{Style, parallel};
use quad_c_preprocess::Dependency;
use quad_codegen::{Output, Product};

use crate::compilation::SideFile;
use crate::{Compilation, Error, Goal, Language, Options, Outcome, Source, dependencies};

pub enum Made {
    Nothing,
    /// What the goal asks for; for linking, an object.
    Final(Vec<u8>),
    /// Text from which the system's assembler must make the object.
    ForAssembler(Vec<u8>),
}

pub struct Translation {
    /// Missing if there were errors.
    pub made: Option<Made>,
    pub diagnostics: String,
    pub dependencies: Vec<Dependency>,
    pub side_files: Vec<SideFile>,
}

/// Hears how many files are done, and how many there are.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// The translations of `sources`, in their order.
pub fn translate_all(
    sources: &[&Source],
    options: &Options,
    style: Style,
    progress: Progress,
) -> Vec<Translation> {
    if let [source] = sources {
        return vec![translate(source, options, style, || options.thread_count())];
    }
    let threads = options.thread_count();
    // The last files to start share their functions with the threads that have run out of files.
    let threads_for = |position: usize| {
        if position + threads >= sources.len() {
            threads
        } else {
            1
        }
    };
    let jobs = Vec::from_iter(sources.iter().enumerate());
    let done = Mutex::new(0);
    parallel::map(jobs, threads, |(position, source)| {
        let translation = translate(source, options, style, || threads_for(position));
        if let Ok(mut done) = done.lock() {
            *done += 1;
            progress(*done, sources.len());
        }
        translation
    })
}

fn translate(
    source: &Source,
    options: &Options,
    style: Style,
    threads: impl Fn() -> usize,
) -> Translation {
    let compilation = match Compilation::open(source, options) {
        Ok(compilation) => compilation,
        Err(error) => {
            return Translation {
                made: None,
                diagnostics: error.render(style),
                dependencies: Vec::new(),
                side_files: Vec::new(),
            };
        }
    };
    let name = compilation.name().to_owned();
    let saves_stages = options.extras.stages.is_some() && options.goal >= Goal::Assembly;
    let mut side_files = Vec::new();
    if saves_stages && source.language == Language::C {
        side_files.extend(compilation.preprocessed().value.map(|text| ("i", text)));
    }
    let mut outcome = make(compilation, source.language, threads);
    if let Some(Made::ForAssembler(text)) = &outcome.value
        && saves_stages
        && source.language != Language::Assembly
    {
        side_files.push(("s", text.clone()));
    }
    side_files.append(&mut outcome.side_files);

    let mut diagnostics = String::new();
    if options.extras.lists_headers {
        diagnostics = dependencies::tree(&outcome.dependencies);
    }
    diagnostics += &outcome.session.render_diagnostics(style);
    let remarks = render_remarks(&outcome);
    match &options.remarks_file {
        None => diagnostics += &remarks,
        Some(path) => {
            let file = File::options().create(true).append(true).open(path);
            if let Err(error) = file.and_then(|mut file| file.write_all(remarks.as_bytes())) {
                diagnostics += &Error::new(format!("cannot write '{}': {error}", path.display()))
                    .render(style);
                outcome.value = None;
            }
        }
    }
    if options.reports_time {
        diagnostics += &outcome.timings.report(&name);
    }
    Translation {
        made: outcome.value,
        diagnostics,
        dependencies: outcome.dependencies,
        side_files,
    }
}

/// One line each, which starts as gcc's do.
fn render_remarks(outcome: &Outcome<Made>) -> String {
    let mut text = String::new();
    for remark in &outcome.remarks {
        if let Some(position) = outcome.session.sources.position(remark.loc) {
            let kind = if remark.is_success {
                "optimized"
            } else {
                "missed"
            };
            text += &format!("{position}: {kind}: {}\n", remark.text);
        }
    }
    text
}

fn make(
    compilation: Compilation,
    language: Language,
    threads: impl Fn() -> usize,
) -> Outcome<Made> {
    use Goal::{Assembly, Checked, Dependencies, Ir, Linked, Object, Preprocessed};
    let options = compilation.options();
    match (language, options.goal) {
        (Language::Assembly, Object | Linked) => compilation.into_text().map(Made::ForAssembler),
        (Language::Assembly, _) | (Language::Ir, Dependencies | Preprocessed) => {
            compilation.into_text().map(|_| Made::Nothing)
        }
        (_, Dependencies) | (Language::AssemblyWithCpp, Checked | Ir) => {
            compilation.into_preprocessed().map(|_| Made::Nothing)
        }
        (_, Preprocessed) | (Language::AssemblyWithCpp, Assembly) => {
            compilation.into_preprocessed().map(Made::Final)
        }
        (Language::AssemblyWithCpp, _) => compilation.into_preprocessed().map(Made::ForAssembler),
        (_, Checked) | (Language::Header, Object | Linked) => {
            compilation.into_checked().map(|()| Made::Nothing)
        }
        (_, Ir) => compilation.into_ir().and_then(|program, session| {
            let text = quad_ir::text::print(&program, &session.names);
            Some(Made::Final(text.into()))
        }),
        (_, goal @ (Assembly | Object | Linked)) => {
            let is_text = goal == Assembly || options.needs_assembler();
            let product = if is_text {
                Product::Assembly
            } else {
                Product::Object
            };
            let code = compilation.into_code(product, threads);
            code.map(|output| match output {
                Output::Object(bytes) => Made::Final(bytes),
                Output::Assembly(text) if goal == Assembly => Made::Final(text.into()),
                Output::Assembly(text) => Made::ForAssembler(text.into()),
            })
        }
    }
}

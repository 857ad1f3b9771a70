//! Makes of each source file what the goal needs, in memory. Several files are worked on at once.

use std::sync::Mutex;

use quad_base::{Style, parallel};
use quad_c_preprocess::Dependency;
use quad_codegen::{Output, Product};

use crate::{Goal, Language, Options, Pipeline, Source};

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
    match Pipeline::open(source, options) {
        Ok(mut pipeline) => {
            let made = make(&mut pipeline, source.language, options.goal, threads);
            Translation {
                made,
                diagnostics: pipeline.session.render_diagnostics(style) + &pipeline.time_report(),
                dependencies: pipeline.dependencies,
            }
        }
        Err(error) => Translation {
            made: None,
            diagnostics: error.render(style),
            dependencies: Vec::new(),
        },
    }
}

fn make(
    pipeline: &mut Pipeline,
    language: Language,
    goal: Goal,
    threads: impl Fn() -> usize,
) -> Option<Made> {
    use Goal::{Assembly, Checked, Dependencies, Ir, Linked, Object, Preprocessed};
    Some(match (language, goal) {
        (Language::Assembly, Object | Linked) => Made::ForAssembler(pipeline.text().to_vec()),
        (Language::Assembly, _) | (Language::Ir, Dependencies | Preprocessed) => Made::Nothing,
        (_, Dependencies) | (Language::AssemblyWithCpp, Checked | Ir) => {
            pipeline.preprocess().map(|_| Made::Nothing)?
        }
        (_, Preprocessed) | (Language::AssemblyWithCpp, Assembly) => {
            Made::Final(pipeline.preprocess()?)
        }
        (Language::AssemblyWithCpp, _) => Made::ForAssembler(pipeline.preprocess()?),
        (_, Checked) | (Language::Header, Object | Linked) => {
            pipeline.check().map(|()| Made::Nothing)?
        }
        (_, Ir) => {
            Made::Final(quad_ir::text::print(&pipeline.ir()?, &pipeline.session.names).into())
        }
        (_, Assembly | Object | Linked) => {
            let is_text = goal == Assembly || pipeline.options.argument_for_assembler().is_some();
            let product = if is_text {
                Product::Assembly
            } else {
                Product::Object
            };
            match pipeline.code(product, threads)? {
                Output::Object(bytes) => Made::Final(bytes),
                Output::Assembly(text) if goal == Assembly => Made::Final(text.into()),
                Output::Assembly(text) => Made::ForAssembler(text.into()),
            }
        }
    })
}

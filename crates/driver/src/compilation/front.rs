//! The stages that read the text: the preprocessor, the parser and lowering.

use std::panic::{AssertUnwindSafe, catch_unwind};

use quad_base::{FileOrigin, Loc, Session, limits};
use quad_c_frontend::Parser;
use quad_c_preprocess::{Dependency, Preprocessor, Token, TokenKind, TokenSource};
use quad_ir::{Function, Module, Program};

use super::{Input, Outcome, Syntax, internal_error};
use crate::Language;
use crate::timing::Timings;

/// Runs `stage` in a new session, and turns a panic in it into an error.
pub fn read<T>(
    input: &Input,
    stage: impl FnOnce(&mut Session, &mut Vec<Dependency>) -> Option<T>,
) -> Outcome<T> {
    let mut session = Session::default();
    session.files = input.options.files.clone();
    session.warnings = input.options.warnings.clone();
    let mut dependencies = Vec::new();
    let work = || limits::with_stack(|| stage(&mut session, &mut dependencies));
    let finished = catch_unwind(AssertUnwindSafe(work));
    if finished.is_err() {
        let diagnostic = match session.current_function {
            Some((name, loc)) => internal_error(loc, &session.names.text(name)),
            None => internal_error(Loc::NONE, &input.name),
        };
        session.fatal(diagnostic);
    }
    Outcome {
        value: finished.unwrap_or(None),
        session,
        dependencies,
        timings: Timings::default(),
        remarks: Vec::new(),
        side_files: Vec::new(),
    }
}

fn preprocessor(input: &Input, session: &mut Session) -> Preprocessor {
    let language = match input.language {
        Language::PreprocessedC => quad_c_preprocess::Language::PreprocessedC,
        Language::Assembly | Language::AssemblyWithCpp => quad_c_preprocess::Language::Assembly,
        _ => quad_c_preprocess::Language::C,
    };
    let options = quad_c_preprocess::Options {
        target: input.options.codegen.target,
        language,
        features: quad_c_frontend::features(input.options.codegen.target),
        is_snippet: input.language == Language::Snippet,
        ..input.options.preprocessor.clone()
    };
    Preprocessor::new(&input.name, input.text.clone(), &options, session)
}

fn parser_options(input: &Input) -> quad_c_frontend::Options {
    quad_c_frontend::Options {
        is_snippet: input.language == Language::Snippet,
        is_header: input.language == Language::Header,
        ..input.options.frontend()
    }
}

pub fn preprocessed(input: &Input) -> Outcome<Vec<u8>> {
    read(input, |session, dependencies| {
        let mut preprocessor = preprocessor(input, session);
        let text = preprocessor.print(input.options.printing, session);
        dependencies.extend_from_slice(preprocessor.dependencies());
        if session.has_errors() {
            return None;
        }
        Some(text)
    })
}

pub fn tokens(input: &Input) -> Outcome<Vec<Token>> {
    read(input, |session, dependencies| {
        let mut preprocessor = preprocessor(input, session);
        let mut tokens = Vec::new();
        let is_end = |token: &mut Token| token.kind == TokenKind::End;
        while tokens.pop_if(is_end).is_none() {
            preprocessor.next_batch(session, &mut tokens);
        }
        for &token in &tokens {
            if token.kind == TokenKind::Other {
                quad_c_preprocess::report_stray(session, token);
            }
        }
        dependencies.extend_from_slice(preprocessor.dependencies());
        Some(tokens)
    })
}

pub fn syntax(input: &Input) -> Outcome<Syntax> {
    read(input, |session, dependencies| {
        if input.language == Language::Ir {
            session.error(Loc::NONE, "IR text has no syntax tree and no symbol table");
            return None;
        }
        let options = quad_c_frontend::Options {
            keeps_initializers: true,
            ..parser_options(input)
        };
        let source = TokenSource::new(preprocessor(input, session), &|| 1);
        let mut parser = Parser::new(source, session, options);
        let mut bodies = Vec::new();
        while let Some(body) = parser.next_definition() {
            bodies.push(body);
        }
        let (unit, _, preprocessor) = parser.finish();
        dependencies.extend_from_slice(preprocessor.dependencies());
        Some(Syntax { unit, bodies })
    })
}

pub fn lowered(input: &Input, threads: usize) -> Outcome<Program> {
    let timings = Timings::new(input.options.reports_time);
    let mut functions = Vec::new();
    let outcome = timings.stage("front end", || {
        stream(input, || threads, &mut |function| functions.push(function))
    });
    Outcome { timings, ..outcome }.map(|module| Program { module, functions })
}

/// Hands over each function as soon as it is IR, and returns the rest of the program.
pub fn stream(
    input: &Input,
    threads: impl Fn() -> usize,
    consume: &mut dyn FnMut(Function),
) -> Outcome<Module> {
    read(input, |session, dependencies| {
        if input.language == Language::Ir {
            let origin = FileOrigin::default();
            let file = session
                .sources
                .add_file(input.name.clone(), input.text.clone(), origin)?;
            let program = quad_ir::text::parse(file, session)?;
            for function in program.functions {
                consume(function);
            }
            return Some(program.module);
        }
        // Reading ahead is more work in all, so it pays only on a processor that would be idle.
        let idle = || threads() / input.options.make_jobs.max(1);
        let source = TokenSource::new(preprocessor(input, session), &idle);
        let parser = Parser::new(source, session, parser_options(input));
        let mut lowered = quad_c_lower::lower(parser, input.options.lowering(), consume);
        lowered.preprocessor.write_history(session);
        dependencies.extend_from_slice(lowered.preprocessor.dependencies());
        Some(lowered.module)
    })
}

#[cfg(test)]
mod tests {
    use quad_base::Style;

    use super::*;
    use crate::{Compilation, Options};

    #[test]
    fn a_panic_is_reported_as_our_bug_in_the_current_function() {
        let options = Options::default();
        let compilation = Compilation::from_bytes("a.c", Vec::new(), &options).unwrap();
        let outcome: Outcome<()> = read(&compilation.input, |session, _| {
            session.current_function = Some((session.names.intern("main"), Loc::NONE));
            panic!("a bug")
        });
        let report = outcome.session.render_diagnostics(Style::Plain);
        assert!(outcome.value.is_none() && outcome.session.has_errors());
        assert!(report.starts_with(
            "error: internal error while compiling 'main'\nhelp: this is a bug in Quad"
        ));
    }
}

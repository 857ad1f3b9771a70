//! Jack, down to machine code.
#![no_main]

use quad_fuzz::hack::{run_and_translate, with_file};
use quad_jack::{Dialect, Project, view, xml};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    with_file("Main.jack", text, |session, file| {
        let dialect = Dialect {
            extensions: true,
            precedence: text.len() % 2 == 0,
        };
        let project = Project::compile_files(session, &[file], &[], true, dialect);
        let syntax = &project.units[0].syntax;
        view::tokens(session, syntax);
        view::ast(session, syntax.class.as_ref()?);
        if !syntax.has_errors {
            xml::parse_tree(syntax, &session.names);
        }
        let program = project.link(session)?;
        run_and_translate(session, &program)
    });
});

//! Carries out a whole command line: translates, then writes each product or links them all.

mod linking;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use quad_base::{Diagnostic, Loc, Session, Style, os_text};
use quad_c_preprocess::{Dependency, precompiled};
use quad_target::System;

use crate::output::Naming;
use crate::tool::{self, Finished};
use crate::toolchain::Toolchain;
use crate::translate::{Made, Progress, Translation, translate_all};
use crate::{
    Error, Goal, Input, Interrupts, Language, Options, Source, Verbosity, dependencies,
    protect_inputs, query,
};

pub struct Build<'a> {
    pub options: &'a Options,
    pub interrupts: &'a Interrupts,
    /// Takes what would go to standard output.
    pub out: &'a mut dyn Write,
    /// Takes diagnostics.
    pub log: &'a mut dyn Write,
    pub style: Style,
    pub progress: Progress<'a>,
}

impl Build<'_> {
    pub fn run(&mut self) -> Result<(), Error> {
        let options = self.options;
        if let Some(query) = options.queries.first() {
            return self.write(
                Path::new("-"),
                &os_text::to_bytes(&(query::answer(query, options, self.interrupts) + "\n")),
            );
        }
        let sources: Vec<&Source> = options.sources().collect();
        if options.verbosity > Verbosity::Quiet {
            self.say(&query::banner(options));
            if options.inputs.is_empty() {
                return Ok(());
            } else if !sources.is_empty() {
                self.say(&query::search_list(options, self.interrupts));
            }
        }
        self.check_files(&sources)?;
        if options.verbosity == Verbosity::DryRun {
            return self.show_commands(&sources);
        }

        if let Some(file) = &options.extras.commands_file {
            crate::compile_commands::record(file, &sources, options, self.interrupts)?;
        }
        let translations = translate_all(&sources, options, self.style, self.progress);
        let mut objects = Vec::new();
        let mut has_errors = false;
        let is_only_headers = options.inputs.len() == sources.len()
            && sources
                .iter()
                .all(|source| source.language == Language::Header);
        for (source, translation) in sources.iter().zip(translations) {
            let Translation {
                made,
                diagnostics,
                dependencies,
                side_files,
            } = translation;
            self.say(&diagnostics);
            for (extension, bytes) in side_files {
                let path = options.side_path(&source.path, extension);
                protect_inputs(&path, self.input_files())?;
                self.interrupts.write(&path, &bytes)?;
            }
            let Some(made) = made else {
                has_errors = true;
                continue;
            };
            let product = self.product_path(source);
            protect_headers(&product, &dependencies)?;
            self.write_dependencies(source, &dependencies)?;
            let is_precompiled = match options.goal {
                Goal::Object => source.language == Language::Header,
                Goal::Linked => is_only_headers,
                _ => false,
            };
            match made {
                _ if is_precompiled => self.write_precompiled(source, &product)?,
                _ if options.goal == Goal::Linked => objects.push(made),
                Made::Nothing => {}
                Made::Final(bytes) if options.goal == Goal::Object && product != Path::new("-") => {
                    self.interrupts.write_object(&product, &bytes)?
                }
                Made::Final(bytes) => self.write(&product, &bytes)?,
                Made::ForAssembler(text) => self.assemble_product(source, &text, &product)?,
            }
        }
        if has_errors {
            return Err(Error::Reported);
        }
        if options.goal != Goal::Linked || is_only_headers {
            return Ok(());
        }
        self.link(objects)
    }

    fn say(&mut self, text: &str) {
        let _ = self.log.write_all(&os_text::to_bytes(text));
    }

    /// Refuses, before any work is done, a command that cannot succeed or would do harm.
    fn check_files(&mut self, sources: &[&Source]) -> Result<(), Error> {
        let options = self.options;
        let is_used = |input: &Input| {
            options.goal == Goal::Linked || !matches!(input, Input::LinkerArgument(_))
        };
        if !options.inputs.iter().any(is_used) {
            return Err(Error::new("no input files"));
        }
        for notice in options.notices.iter().filter(|_| !options.warnings.silent) {
            self.say(
                &Diagnostic::warning(Loc::NONE, notice).render(&Session::default(), self.style),
            );
        }
        if options.output.is_some()
            && sources.len() > 1
            && !matches!(options.goal, Goal::Linked | Goal::Checked)
        {
            return Err(Error::new(
                "'-o' cannot name one output for several source files, unless they are linked",
            ));
        }
        let needs_tool =
            |source: &&Source| options.goal == Goal::Object && source.language.is_assembly();
        if options.codegen.target.system == System::Darwin
            && (options.goal == Goal::Linked || sources.iter().any(needs_tool))
        {
            let error = Error::new("Quad runs no linker or assembler for Darwin");
            return Err(error.with_help(
                "make objects from C with '-c', and link them with the system's own tools",
            ));
        }
        for input in &options.inputs {
            let Input::Linkable(path) = input else {
                continue;
            };
            if path
                .metadata()
                .map_err(|error| Error::io("read", path, &error))?
                .is_dir()
            {
                return Err(Error::new(format!(
                    "cannot read '{}': it is a folder",
                    path.display()
                )));
            }
            if options.goal != Goal::Linked && !options.warnings.silent {
                let warning = Diagnostic::warning(
                    Loc::NONE,
                    format!("'{}' is unused, because nothing is linked", path.display()),
                );
                self.say(&warning.render(&Session::default(), self.style));
            }
        }
        let products = sources.iter().map(|source| self.product_path(source));
        let mut outputs: Vec<_> = products
            .chain(options.output.clone())
            .chain(options.dependencies.file.clone())
            .collect();
        outputs.dedup();
        for output in &outputs {
            protect_inputs(output, self.input_files())?;
        }
        Ok(())
    }

    fn input_files(&self) -> impl Iterator<Item = &Path> {
        self.options.inputs.iter().filter_map(|input| match input {
            Input::Source(source) => source.file(),
            Input::Linkable(path) => Some(&**path),
            Input::LinkerArgument(_) => None,
        })
    }

    /// Where the goal's product goes, for a source file.
    fn product_path(&self, source: &Source) -> PathBuf {
        self.options
            .output
            .clone()
            .unwrap_or_else(|| match self.options.goal {
                Goal::Dependencies | Goal::Preprocessed | Goal::Checked => "-".into(),
                Goal::Ir => named_after(source, "ir"),
                Goal::Assembly => named_after(source, "s"),
                Goal::Object | Goal::Linked if source.language == Language::Header => {
                    precompiled::path_for(&source.path)
                }
                Goal::Object => named_after(source, "o"),
                Goal::Linked => "a.out".into(),
            })
    }

    fn write(&mut self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        if path != Path::new("-") {
            return self.interrupts.write(path, bytes);
        }
        self.out
            .write_all(bytes)
            .and_then(|()| self.out.flush())
            .map_err(|error| Error::io("write", Path::new("<stdout>"), &error))
    }

    fn write_precompiled(&mut self, header: &Source, product: &Path) -> Result<(), Error> {
        // Probes only want the header checked.
        if product == Path::new("/dev/null") {
            return Ok(());
        }
        let refusal = |reason: &str| {
            let name = header.path.display();
            Error::new(format!("cannot precompile '{name}': {reason}"))
                .with_help("to check it, use '-fsyntax-only'")
        };
        let preprocessor = &self.options.preprocessor;
        if !preprocessor.macro_files.is_empty() {
            return Err(refusal("'-imacros' is not supported here"));
        }
        if header.path == Path::new("/dev/stdin") || !header.path.is_file() {
            return Err(refusal("it is not a file that can be read again"));
        }
        let mut paths = Vec::new();
        for name in &preprocessor.forced_includes {
            paths.push(PathBuf::from(os_text::to_os(name)));
        }
        paths.push(header.path.clone());
        // The others were found on the search path.
        for path in paths.iter_mut().filter(|path| path.exists()) {
            *path = std::path::absolute(&path).map_err(|error| Error::io("read", path, &error))?;
        }
        match precompiled::text_for(&paths) {
            Some(text) => self.write(product, &text),
            None => Err(refusal("a path has a quotation mark or a line break")),
        }
    }

    fn write_dependencies(&mut self, source: &Source, headers: &[Dependency]) -> Result<(), Error> {
        let Options {
            goal,
            output,
            dependencies: options,
            ..
        } = self.options;
        if !(options.is_side_effect || *goal == Goal::Dependencies)
            || source.language == Language::Assembly
        {
            return Ok(());
        }
        let target = match output {
            Some(output) if *goal > Goal::Preprocessed => output.clone(),
            _ => named_after(source, "o"),
        };
        let file = match (&options.file, output) {
            (Some(file), _) => file.clone(),
            _ if !options.is_side_effect => self.product_path(source),
            (None, Some(output)) => output.with_extension("d"),
            (None, None) => named_after(source, "d"),
        };
        protect_headers(&file, headers)?;
        let rule = dependencies::rule(&source.path, headers, &target, options);
        self.write(&file, &os_text::to_bytes(&rule))
    }

    fn run_tool(&mut self, command: Command) -> Result<Finished, Error> {
        if self.options.verbosity > Verbosity::Quiet {
            self.say(&tool::describe(&command));
        }
        tool::run(command, self.out)
    }

    fn assemble_product(
        &mut self,
        source: &Source,
        text: &[u8],
        product: &Path,
    ) -> Result<(), Error> {
        let naming = match self.options.argument_for_assembler() {
            Some(_) => Naming::Real,
            None => Naming::Staged,
        };
        let interrupts = self.interrupts;
        interrupts.have_written(product, naming, |object| {
            interrupts.with_scratch(|scratch| self.assemble(source, text, object, scratch))
        })
    }

    fn assemble(
        &mut self,
        source: &Source,
        text: &[u8],
        object: &Path,
        scratch: &Path,
    ) -> Result<(), Error> {
        let input = scratch.join("input.s");
        let source_name = os_text::from_os(&source.path);
        let is_written_by_user = source.language.is_assembly();
        let mut copy = Vec::new();
        if is_written_by_user && self.options.debug.is_on {
            // With this, the assembler's line table names the source and not its copy.
            copy.extend(b"# 1 ");
            copy.extend(quad_c_preprocess::quote(&source_name));
            copy.push(b'\n');
        }
        copy.extend(text);
        fs::write(&input, copy).map_err(|error| Error::io("write", &input, &error))?;
        let command = tool::assembler_command(&input, source.language, object, self.options);
        let finished = self.run_tool(command)?;
        let name = if is_written_by_user {
            source_name
        } else {
            format!("{source_name} (as assembly)")
        };
        self.say(&finished.complaint.replace(&os_text::from_os(&input), &name));
        if !finished.is_success {
            let source = source.path.display();
            return Err(Error::new(format!("the assembler failed on '{source}'")));
        }
        Ok(())
    }

    /// `-###`. Compiling takes no other program, so only assembling and linking have commands.
    fn show_commands(&mut self, sources: &[&Source]) -> Result<(), Error> {
        let options = self.options;
        for source in sources {
            if options.goal >= Goal::Object && source.language.is_assembly() {
                let object = named_after(source, "o");
                let command =
                    tool::assembler_command(&source.path, source.language, &object, options);
                self.say(&tool::describe(&command));
            }
        }
        if options.goal == Goal::Linked {
            self.show_link_command(&Toolchain::find(options))?;
        }
        Ok(())
    }
}

/// [`protect_inputs`], without asking the disk about each header again.
fn protect_headers(output: &Path, headers: &[Dependency]) -> Result<(), Error> {
    let Ok(old) = output.metadata() else {
        return Ok(());
    };
    let suspects = headers
        .iter()
        .filter(|header| header.size.is_none_or(|size| size == old.len()));
    protect_inputs(output, suspects.map(|header| &header.path))
}

/// The source's name with another extension, in the current folder.
fn named_after(source: &Source, extension: &str) -> PathBuf {
    Path::new(source.path.file_name().unwrap_or_default()).with_extension(extension)
}

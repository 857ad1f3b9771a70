//! The last step of a build: Quad's own linker if it takes the job, or else the system's.

use std::fs;
use std::path::Path;

use quad_base::os_text;
use quad_link::Declined;

use super::{Build, named_after};
use crate::output::Naming;
use crate::runtime::Runtime;
use crate::toolchain::Toolchain;
use crate::translate::Made;
use crate::{Error, Verbosity, link, protect_inputs, runtime, tool};

impl<'a> Build<'a> {
    /// `objects` has an entry for each source file.
    pub(super) fn link(&mut self, objects: Vec<Made>) -> Result<(), Error> {
        let options = self.options;
        let is_verbose = options.verbosity > Verbosity::Quiet;
        let toolchain = Toolchain::find(options);
        let runtime = runtime::of(options)?;
        match link::own::link(&objects, &runtime, &toolchain, options)? {
            Ok(linked) => {
                // Build systems learn the default libraries from this command.
                if is_verbose {
                    self.say("Quad's own linker does the work of this command:\n");
                    self.show_link_command(&toolchain)?;
                }
                for warning in linked.warnings {
                    let object = os_text::from_os(warning.object);
                    self.say(&format!("{object}: warning: {}\n", warning.text));
                }
                self.interrupts
                    .write_program(self.program_path(), &linked.bytes)
            }
            Err(Declined(reason)) => {
                let message = format!("Quad's own linker does not take {reason}");
                if options.link.flavour.as_deref() == Some(link::own::FLAVOUR) {
                    return Err(Error::new(message).with_help("leave out '-fuse-ld=quad'"));
                }
                if is_verbose {
                    self.say(&format!("{message}.\n"));
                }
                self.interrupts
                    .with_scratch(|scratch| self.run_linker(objects, runtime, &toolchain, scratch))
            }
        }
    }

    fn program_path(&self) -> &'a Path {
        self.options.output.as_deref().unwrap_or("a.out".as_ref())
    }

    fn run_linker(
        &mut self,
        objects: Vec<Made>,
        runtime: Runtime,
        toolchain: &Toolchain,
        scratch: &Path,
    ) -> Result<(), Error> {
        let mut objects = objects.into_iter();
        // Each temporary file, with the name by which the user knows it.
        let mut origins = Vec::new();
        let mut inputs = link::inputs(self.options, |source| {
            let path = match self.options.extras.stages {
                Some(_) => self.options.side_path(&source.path, "o"),
                None => scratch.join(format!("{}.o", origins.len())),
            };
            protect_inputs(&path, self.input_files())?;
            match objects.next() {
                Some(Made::Final(bytes)) => {
                    fs::write(&path, bytes).map_err(|error| Error::io("write", &path, &error))?
                }
                Some(Made::ForAssembler(text)) => self.assemble(source, &text, &path, scratch)?,
                Some(Made::Nothing) | None => return Ok(None),
            }
            origins.push((os_text::from_os(&path), os_text::from_os(&source.path)));
            Ok(Some(path))
        })?;
        inputs.extend(runtime.arguments);
        for (name, bytes) in runtime.objects {
            let path = scratch.join(name);
            fs::write(&path, bytes).map_err(|error| Error::io("write", &path, &error))?;
            inputs.push(path.into());
        }
        let output = self.program_path();
        let naming = if link::has_users_options(self.options) {
            Naming::Real
        } else {
            Naming::Staged
        };
        self.interrupts.have_written(output, naming, |staged| {
            let finished =
                self.run_tool(link::command(&inputs, staged, toolchain, self.options)?)?;
            origins.push((os_text::from_os(staged), os_text::from_os(output)));
            let mut complaint = finished.complaint.clone();
            for (temporary, name) in &origins {
                complaint = complaint.replace(temporary, name);
            }
            self.say(&complaint);
            if finished.is_success {
                return Ok(());
            }
            let error = Error::new("linking failed");
            match link::hint(&finished.complaint, &inputs) {
                Some(hint) => Err(error.with_help(hint)),
                None => Err(error),
            }
        })
    }

    pub(super) fn show_link_command(&mut self, toolchain: &Toolchain) -> Result<(), Error> {
        let inputs = link::inputs(self.options, |source| Ok(Some(named_after(source, "o"))))?;
        let command = link::command(&inputs, self.program_path(), toolchain, self.options)?;
        self.say(&tool::describe(&command));
        Ok(())
    }
}

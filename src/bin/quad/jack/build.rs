//! `quad build`

use std::path::{Path, PathBuf};

use quad_base::{Diagnostic, FileId, Span};
use quad_driver::Error;
use quad_hack::input;
use quad_hack::translate::{Effort, listing};
use quad_jack::{Sources, Syntax, xml};

use super::{Done, Input, Job, misuse};
use crate::cli::{Build, Product};
use crate::outcome::Status;

pub(super) fn build(job: &mut Job, arguments: &Build) -> Done {
    let files = &arguments.sources.files;
    let output = arguments.output.as_deref();
    let input = job.input(files)?;
    let has_jack = matches!(&input, Input::Program(sources) if !sources.jack.is_empty());
    let product = arguments
        .emit
        .or(output.and_then(product_named_by))
        .unwrap_or(match input {
            Input::Program(_) if has_jack => Product::Vm,
            Input::Program(_) => Product::Asm,
            Input::Assembly(_) => Product::Hack,
            Input::Binary(_) => {
                return misuse(
                    "a .hack file is built already; 'quad show hack' prints its instructions",
                );
            }
        });
    match (product, &input) {
        (Product::Exe | Product::Obj | Product::Ir, _) => {
            return misuse("for Jack, --emit takes xml, vm, asm or hack");
        }
        (Product::Xml, Input::Program(sources)) if has_jack => xml_files(job, sources, output)?,
        (Product::Vm, Input::Program(sources)) if has_jack => vm_files(job, sources, output)?,
        (Product::Xml | Product::Vm, _) => {
            return misuse("--emit xml and --emit vm need Jack source");
        }
        (Product::Asm | Product::Hack, _) => hack_file(job, &input, product, files, output)?,
    }
    Ok(Status::SUCCESS)
}

/// `-o Pong.hack` says what to build.
fn product_named_by(output: &Path) -> Option<Product> {
    match &*input::extension(output) {
        "asm" => Some(Product::Asm),
        "hack" => Some(Product::Hack),
        _ => None,
    }
}

fn xml_files(job: &mut Job, sources: &Sources, folder: Option<&Path>) -> Done<()> {
    job.session.warnings.apply_flag("no-parentheses");
    for path in &sources.jack {
        let Ok(file) = job.read(path) else { continue };
        let syntax = Syntax::parse(&mut job.session, file, job.dialect);
        if syntax.has_errors {
            continue;
        }
        let tokens = xml::tokens(&syntax, &job.session.names);
        write_for_class(job, file, "T.xml", folder, tokens)?;
        let tree = xml::parse_tree(&syntax, &job.session.names);
        write_for_class(job, file, ".xml", folder, tree)?;
    }
    Ok(())
}

/// As with the course's compiler, a class's errors do not hold back the others.
fn vm_files(job: &mut Job, sources: &Sources, folder: Option<&Path>) -> Done<()> {
    for unit in job.compile(sources).units {
        if let Some(module) = unit.module {
            write_for_class(
                job,
                unit.syntax.file,
                ".vm",
                folder,
                module.text(&job.session.names),
            )?;
        }
    }
    Ok(())
}

/// Writes into `folder`, or beside the class's `source`.
fn write_for_class(
    job: &mut Job,
    source: FileId,
    ending: &str,
    folder: Option<&Path>,
    text: String,
) -> Done<()> {
    let name = input::stem(&job.session, source) + ending;
    let path = match folder {
        Some(device)
            if device
                .metadata()
                .is_ok_and(|file| !file.is_dir() && !file.is_file()) =>
        {
            device.into()
        }
        Some(folder) => {
            let made = std::fs::create_dir_all(folder);
            made.map_err(|error| job.unwritable(Error::io("make the folder", folder, &error)))?;
            folder.join(name)
        }
        None => Path::new(&job.session.sources.file(source).name).with_file_name(name),
    };
    job.write(&path, text)
}

fn hack_file(
    job: &mut Job,
    input: &Input,
    product: Product,
    files: &[PathBuf],
    output: Option<&Path>,
) -> Done<()> {
    let code = job
        .hack_code(input)
        .inspect_err(|_| suggest_optimizing(job, input))?;
    let (extension, text) = match product {
        Product::Hack => ("hack", code.rom.text()),
        _ => (
            "asm",
            listing(&job.session, &code.assembly, code.program.as_ref(), None).to_string(),
        ),
    };
    job.write(
        &output.map_or_else(|| default_output(files, extension), PathBuf::from),
        text,
    )
}

fn suggest_optimizing(job: &mut Job, input: &Input) {
    let is_too_big = |diagnostic: &Diagnostic| {
        diagnostic.span == Span::default() && diagnostic.message.contains("ROM")
    };
    if job.effort == Effort::Plain
        && matches!(input, Input::Program(_))
        && job.session.diagnostics().iter().any(is_too_big)
    {
        job.print_diagnostics();
        quadcc::terminal::complain("help: -O makes a program less than half as large\n");
    }
}

/// The course's convention: `Pong/` gives `Pong/Pong.asm`, and `Add.vm` gives `Add.asm`.
fn default_output(files: &[PathBuf], extension: &str) -> PathBuf {
    let folder = match files {
        [file] if !file.is_dir() => return file.with_extension(extension),
        [folder, ..] if folder.is_dir() => folder,
        _ => files[0].parent().unwrap_or(Path::new("")),
    };
    let whole_path = Path::new(".")
        .join(folder)
        .canonicalize()
        .unwrap_or_default();
    folder
        .join(whole_path.file_name().unwrap_or("Program".as_ref()))
        .with_added_extension(extension)
}

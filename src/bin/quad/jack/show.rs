//! `quad show`

use quad_hack::Listing;
use quad_hack::translate::listing;
use quad_jack::symbols::Symbols;
use quad_jack::{Sources, Syntax, view};

use super::{Done, Input, Job, Reported, misuse};
use crate::cli::{Show, Stage};
use crate::outcome::Status;

pub(super) fn show(job: &mut Job, arguments: &Show) -> Done {
    let input = job.input(&arguments.sources.files)?;
    let listings = match (arguments.stage, &input) {
        (Stage::Ir | Stage::Frame, _) => return misuse("Jack's stages are tokens, ast, symbols, vm, asm and hack"),
        (stage @ (Stage::Asm | Stage::Hack), _) => {
            let code = job.hack_code(&input)?;
            let rom = (stage == Stage::Hack).then_some(&code.rom);
            vec![listing(&job.session, &code.assembly, code.program.as_ref(), rom)]
        }
        (Stage::Vm, Input::Program(sources)) => {
            let project = job.compile(sources);
            project.modules().map(|module| view::vm(&job.session, module)).collect()
        }
        (stage, Input::Program(sources)) if !sources.jack.is_empty() => syntax_listings(job, stage, sources)?,
        _ => return misuse("this stage comes before the files that were given"),
    };
    job.print_diagnostics();
    job.print(&listings.iter().map(Listing::to_string).collect::<Vec<_>>().join("\n"))?;
    Ok(Status::SUCCESS)
}

/// These need no checks, so they can be seen for code that does not compile.
fn syntax_listings(job: &mut Job, stage: Stage, sources: &Sources) -> Done<Vec<Listing>> {
    let listing = |path: &std::path::PathBuf| {
        let file = job.read(path)?;
        let syntax = Syntax::parse(&mut job.session, file, job.dialect);
        if stage == Stage::Tokens {
            let mut listing = Listing::default();
            if sources.jack.len() > 1 {
                listing.push(0, format!("// {}", path.display()), Default::default());
            }
            listing.rows.extend(view::tokens(&job.session, &syntax).rows);
            return Ok(listing);
        }
        let class = syntax.class.as_ref().ok_or(Reported)?;
        let symbols = Symbols::of(class, &mut job.session.names);
        Ok(if stage == Stage::Ast {
            view::ast(&job.session, class)
        } else {
            view::symbols(&job.session.names, class, &symbols)
        })
    };
    sources.jack.iter().map(listing).collect()
}

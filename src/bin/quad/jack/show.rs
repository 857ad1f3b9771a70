//! `quad show` and `quad explain`

use quad_base::Listing;
use quad_inspect::page::Page;
use quad_inspect::{Rows, jack};
use quad_jack::Sources;

use super::{Done, Input, Job, Reported, chips, misuse};
use crate::cli::{Explain, Show, Stage};
use crate::outcome::Status;

fn read(job: &mut Job, sources: &Sources) -> Done<jack::Input> {
    jack::Input::read(&mut job.session, sources, job.dialect, job.effort).ok_or(Reported)
}

pub(super) fn show(job: &mut Job, arguments: &Show) -> Done {
    let listing = if arguments.stage == Stage::Chip {
        chips::listing(job, arguments)?
    } else {
        listing(job, arguments)?
    };
    job.print_diagnostics();
    if arguments.json {
        let mut rows = Rows::default();
        rows.add(&listing, &job.session);
        job.print(&rows.to_json(arguments.stage.into()))?;
    } else {
        job.print(&listing.to_string())?;
    }
    Ok(Status::SUCCESS)
}

fn listing(job: &mut Job, arguments: &Show) -> Done<Listing> {
    let input = job.input(&arguments.sources.files)?;
    let view = arguments.view();
    let has_jack = matches!(&input, Input::Program(sources) if !sources.jack.is_empty());
    let is_given = match arguments.stage {
        Stage::Vm | Stage::Asm | Stage::Hack if view.is_before_allocation => {
            return misuse("'--before' is for C");
        }
        Stage::Tokens | Stage::Ast | Stage::Symbols => has_jack,
        Stage::Vm => matches!(input, Input::Program(_)),
        Stage::Asm | Stage::Hack => true,
        _ => return misuse("Jack's stages are tokens, ast, symbols, vm, asm and hack"),
    };
    if !is_given {
        return misuse("this stage comes before the files that were given");
    }
    let listing = if let Input::Program(sources) = &input {
        let input = read(job, sources)?;
        jack::stage(arguments.stage.into(), &view, &input, &mut job.session).ok_or(Reported)?
    } else {
        let code = job.hack_code(&input)?;
        let rom = (arguments.stage == Stage::Hack).then_some(&code.rom);
        jack::hack_code(&view, &code.assembly, None, rom, &job.session)
    };
    if let Some(name) = view.function
        && listing.rows.is_empty()
        && !job.session.has_errors()
    {
        return job.fail(format!("there is no subroutine '{name}' to show"));
    }
    Ok(listing)
}

pub(super) fn explain(job: &mut Job, arguments: &Explain) -> Done {
    let Input::Program(sources) = job.input(&arguments.sources.files)? else {
        return misuse("'quad explain' needs Jack source or VM code");
    };
    if arguments.run {
        return misuse("'--run' is for C");
    }
    let input = read(job, &sources)?;
    let mut page = Page::default();
    page.add_jack(&input, &mut job.session).ok_or(Reported)?;
    job.write(&arguments.output_path(), page.into_html())
        .map(|()| Status::SUCCESS)
}

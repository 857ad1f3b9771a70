//! Puts a fault into words, with the user's line and the call stack.

use quad_base::{Diagnostic, Session, Span, counted};

use super::heap::{HeapCheck, HeapFault, HeapWatch, Site};
use crate::emulator::Fault;
use crate::service::HEAP_FULL;
use crate::vm::{Origin, Program};
use crate::wording::quoted;

const MOST_CALLERS: usize = 10;
const MOST_HEAP_SITES: usize = 3;

/// "Main.jack:12"
pub fn file_and_line(session: &Session, span: Span) -> String {
    session
        .sources
        .file_and_line(span.start)
        .map(|(file, line)| format!("{file}:{line}"))
        .unwrap_or_default()
}

/// `stack` holds the current line, then those of the calls that led to it.
pub fn fault(
    session: &Session,
    program: &Program,
    heap: &HeapWatch,
    fault: Fault,
    stack: &[usize],
) -> Diagnostic {
    let report = Report { session, program };
    let message = match (fault, stack.first()) {
        (Fault::MissingFunction, Some(&line))
            if let Some(name) = program.lines[line].command.callee() =>
        {
            let name = quoted(&session.names.text(name));
            format!("{} {name}", fault.message())
        }
        (Fault::Heap(fault), Some(&line)) => report.describe_misuse(heap, fault, line),
        _ => fault.message(),
    };
    // Sys.error is only the messenger, and Quad's Sys.init is below every program.
    let mut stack = if matches!(fault, Fault::Reported(_)) && stack.len() > 1 {
        &stack[1..]
    } else {
        stack
    };
    if let [inner @ .., _, last] = stack
        && report.origin(*last) == Origin::Os
    {
        stack = &stack[..=inner.len()];
    }
    let first_of = |origin| stack.iter().position(|&line| report.origin(line) == origin);
    let blamed = first_of(Origin::Jack)
        .or(first_of(Origin::Text))
        .unwrap_or(0);
    let span = stack
        .get(blamed)
        .map_or(Span::default(), |&line| report.span(line));
    let error = report.call_stack(Diagnostic::error(span, message), stack, blamed);
    match fault {
        Fault::Reported(HEAP_FULL) => report.heap_usage(error, heap),
        Fault::Heap(fault) => report.history(error, heap, fault),
        Fault::NullObject => {
            error.with_help("a method was called on a variable that was never given an object")
        }
        Fault::StackOverflow if stack.len() > MOST_CALLERS => {
            error.with_help("does the recursion ever end?")
        }
        _ => error,
    }
}

struct Report<'a> {
    session: &'a Session,
    program: &'a Program,
}

impl Report<'_> {
    fn origin(&self, line: usize) -> Origin {
        self.program.function_at(line).origin
    }

    fn span(&self, line: usize) -> Span {
        self.program.lines[line].span
    }

    fn function(&self, line: usize) -> String {
        self.session
            .names
            .text(self.program.function_at(line).name)
            .into_owned()
    }

    fn call_stack(&self, mut error: Diagnostic, stack: &[usize], blamed: usize) -> Diagnostic {
        let runs: Vec<_> = stack.chunk_by(|left, right| left == right).collect();
        let mut depth = 0;
        for (index, run) in runs.iter().enumerate() {
            let line = run[0];
            let relation = if index == 0 { "in" } else { "called from" };
            let times = if run.len() > 1 {
                format!(", {} times", run.len())
            } else {
                String::new()
            };
            let words = format!("{relation} {}{times}", self.function(line));
            error = match self.origin(line) {
                _ if index == MOST_CALLERS && index + 1 < runs.len() => error.with_note(
                    Span::default(),
                    format!("... {} in all", counted(stack.len(), "call")),
                ),
                _ if index > MOST_CALLERS && index + 1 < runs.len() => error,
                Origin::Os => error.with_note(Span::default(), format!("{words} (the OS)")),
                _ if depth > blamed => error.with_note(self.span(line), words),
                _ => error.with_note(
                    Span::default(),
                    format!("{words} ({})", file_and_line(self.session, self.span(line))),
                ),
            };
            depth += run.len();
        }
        error
    }

    /// `line` is where it happened.
    fn describe_misuse(&self, heap: &HeapWatch, fault: HeapFault, line: usize) -> String {
        let HeapFault { offset, .. } = fault;
        let size = heap.block(fault.tag).size;
        // A second `dispose` often trips over the object's fields before it gets to free it.
        let is_disposing = fault.is_field && self.function(line).ends_with(".dispose");
        match (fault.check, fault.is_field) {
            (HeapCheck::DoubleFree, _) => "second dispose: this block was freed already".into(),
            (HeapCheck::UseAfterFree, true) if is_disposing => {
                "use after dispose, or a second dispose: this object was freed already".into()
            }
            (HeapCheck::UseAfterFree, true) => {
                "use after dispose: a field of an object that was freed".into()
            }
            (HeapCheck::UseAfterFree, false) => {
                format!("use after dispose: element {offset} of an array that was freed")
            }
            (HeapCheck::OutOfBounds, true) => format!(
                "out of bounds: field {offset} is outside an object of {}",
                counted(size, "word")
            ),
            (HeapCheck::OutOfBounds, false) => format!(
                "out of bounds: index {offset} is outside an array of {}",
                counted(size, "element")
            ),
        }
    }

    fn history(&self, mut error: Diagnostic, heap: &HeapWatch, fault: HeapFault) -> Diagnostic {
        let block = heap.block(fault.tag);
        for (site, event) in [(block.allocated_at, "allocated"), (block.freed_at, "freed")] {
            if let Some(site) = site {
                let note = format!("it was {event} here{}", self.agent(site));
                error = error.with_note(self.span(site.line), note);
            }
        }
        error.with_help(format!(
            "'--allow {}' lets the program go on, as the course's emulator would",
            fault.check.name()
        ))
    }

    /// " by Ball.new (Ball.jack:12)", or nothing.
    fn agent(&self, site: Site) -> String {
        let Some(line) = site.inner else {
            return String::new();
        };
        let position = file_and_line(self.session, self.span(line));
        format!(" by {} ({position})", self.function(line))
    }

    fn heap_usage(&self, mut error: Diagnostic, heap: &HeapWatch) -> Diagnostic {
        let wanted = counted(heap.requested_size(), "word");
        error = error.with_note(
            Span::default(),
            format!("there is no room for a block of {wanted}"),
        );
        let sites = heap.usage();
        for (site, usage) in sites.iter().take(MOST_HEAP_SITES) {
            let words = counted(usage.words, "word");
            let blocks = counted(usage.blocks, "block");
            let maker = self.agent(*site);
            error = error.with_note(
                self.span(site.line),
                format!("allocated here{maker} and not freed: {words} in {blocks}"),
            );
        }
        if sites.is_empty() {
            return error;
        }
        error.with_help("Jack frees nothing by itself, and a string literal makes a new string each time it is reached")
    }
}

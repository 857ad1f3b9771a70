//! The C preprocessor: from bytes to fully expanded tokens.
//!
//! `lex` cuts one file into tokens, `directive` obeys the lines that start with `#`, and `macros` replaces macros.
//! The last two call each other, as the language requires, so both are written as methods of [`Preprocessor`].
//!
//! This crate is internal to Quad and has no stable interface.

mod ahead;
mod directive;
mod history;
mod lex;
pub mod literal;
mod macros;
mod options;
pub mod precompiled;
mod predefined;
mod print;
mod search;
mod stray;
mod suspect_text;
mod token;

use std::borrow::Cow;
use std::path::Path;

pub use ahead::TokenSource;
pub use directive::Dependency;
use directive::{Reading, Words};
use lex::{Lexer, Syntax};
use macros::{Expansions, Macros};
pub use options::{Dialect, Features, Language, MacroFlag, Options, SearchPath, Standard};
use print::Event;
pub use print::{MacroListing, PrintOptions, quote};
use quad_base::{Diagnostic, FileId, FileOrigin, Loc, Session, Text, os_text};

use search::Headers;
pub use search::{COPIES_FOLDER, OWN_FOLDER, OWN_HEADERS};
pub use stray::report_stray;
pub use token::{Punct, Token, TokenFlags, TokenKind};

/// Tokens in a batch: enough to make the call cheap, and few enough to stay in the fastest cache.
const BATCH: usize = 512;

pub struct Preprocessor {
    options: Options,
    syntax: Syntax,
    words: Words,
    macros: Macros,
    expansions: Expansions,
    headers: Headers,

    lexer: Lexer,
    reading: Reading,
    /// The files that wait for the current one to end.
    suspended: Vec<(Lexer, Reading)>,
    main_file: Option<FileId>,
    has_included: bool,
    is_stopped: bool,
    is_reading_operand: bool,
    /// Each comment between the tokens of a file is an event.
    keeps_comments: bool,

    /// The features that `#pragma GCC target` has left, and those that `push_options` has saved.
    features: quad_target::Features,
    saved_features: Vec<quad_target::Features>,
    /// `__COUNTER__`
    counter: u32,
    dependencies: Vec<Dependency>,
    /// Recorded only while printing, or for the history.
    events: Option<Vec<Event>>,
}

/// The tokens of a system header that is inside the program, and has no directives. Gives nothing if no locations are left.
pub fn lex_own_text(
    name: String,
    bytes: &'static [u8],
    session: &mut Session,
) -> Option<Vec<Token>> {
    let text = Text::new(Cow::Borrowed(bytes));
    let origin = FileOrigin {
        included_at: None,
        is_system: true,
    };
    let file = session.sources.add_file(name, text.clone(), origin)?;
    let syntax = Syntax::new(&Options::default(), &mut session.names);
    let mut lexer = Lexer::new(text, session.sources.file(file).start, syntax);
    let tokens = std::iter::repeat_with(|| lexer.next(&mut session.names));
    Some(
        tokens
            .take_while(|token| token.kind != TokenKind::End)
            .collect(),
    )
}

impl Preprocessor {
    /// Starts on the file called `name`, whose bytes are `text`.
    pub fn new(name: &str, text: Text, options: &Options, session: &mut Session) -> Self {
        let syntax = Syntax::new(options, &mut session.names);
        let mut this = Self {
            options: options.clone(),
            syntax,
            words: Words::new(&mut session.names),
            macros: Macros::new(syntax, options, &mut session.names),
            expansions: Expansions::default(),
            headers: Headers::new(
                &options.search_path,
                options.target.processor,
                session.files.clone(),
            ),
            lexer: Lexer::new(Text::default(), Loc::NONE, syntax),
            reading: Reading::default(),
            suspended: Vec::new(),
            main_file: None,
            has_included: false,
            is_stopped: false,
            is_reading_operand: false,
            keeps_comments: false,
            features: options.target.features,
            saved_features: Vec::new(),
            counter: 0,
            dependencies: Vec::new(),
            events: None,
        };
        let header = this
            .headers
            .add(Path::new(&os_text::to_os(name)), text.clone());
        let reading = Reading {
            header: Some(header),
            ..Reading::default()
        };
        this.main_file = this.enter_file(name.into(), text, reading, None, session);
        this.suspended.clear();
        // Files wait on a stack, so the last to be entered is read first.
        if options.keeps_history {
            this.events = Some(Vec::new());
        }
        if options.language != Language::PreprocessedC {
            this.read_command_line(options, session);
        }
        this
    }

    /// Puts the predefined macros and the flags before the main file.
    fn read_command_line(&mut self, options: &Options, session: &mut Session) {
        const NAME: &str = "<command-line>";
        let mut macros = predefined::command_line(options);
        let mut inclusions = predefined::inclusions(&options.forced_includes);
        if options.is_snippet {
            inclusions += "#include <snippet.h>\n";
        }
        if options.macro_files.is_empty() {
            self.read_first(NAME, macros + &inclusions, false, session);
            self.read_first("<built-in>", predefined::built_in(options), true, session);
            return;
        }
        // `-imacros` keeps only the macros. So these files are read to their end at once, with the main file set aside.
        self.read_first(NAME, inclusions, false, session);
        macros += &predefined::inclusions(&options.macro_files);
        self.read_first(NAME, macros, false, session);
        let later = self.suspended.pop();
        let mut waiting = std::mem::take(&mut self.suspended);
        self.read_first("<built-in>", predefined::built_in(options), true, session);
        while self.next(session).kind != TokenKind::End {}
        if let Some((lexer, reading)) = later
            && !self.is_stopped
        {
            self.lexer = lexer;
            self.reading = reading;
            self.suspended.append(&mut waiting);
        }
    }

    fn read_first(&mut self, name: &str, text: String, is_system: bool, session: &mut Session) {
        let text = Text::new(Cow::Owned(os_text::to_bytes(&text).into_owned()));
        let reading = Reading {
            is_system,
            ..Reading::default()
        };
        self.enter_file(name.into(), text, reading, None, session);
    }

    /// Appends some fully expanded tokens: at least one, and `End` once the input is used up.
    pub fn next_batch(&mut self, session: &mut Session, batch: &mut Vec<Token>) {
        if session.has_too_many_errors() {
            self.abandon_input();
        }
        let full = batch.len() + BATCH;
        while batch.len() < full {
            let token = if self.expansions.is_idle() {
                // Most tokens go straight from the lexer to the batch.
                let macros = &self.macros;
                let is_ordinary = |token: Token| match token.kind {
                    TokenKind::Punct(Punct::Hash) | TokenKind::End => false,
                    TokenKind::Identifier => macros.find(token.symbol).is_none(),
                    _ => true,
                };
                let Some(token) =
                    self.lexer
                        .read_while(&mut session.names, batch, full, is_ordinary)
                else {
                    return;
                };
                let token = token.by_fields();
                self.expansions.work = 0;
                if self.obey(token, session) {
                    continue;
                }
                token
            } else {
                self.pass_plain_tokens(batch, full - batch.len() - 1);
                let Some(token) = self.next_waiting() else {
                    continue;
                };
                token.by_fields()
            };
            let Some(token) = self.expand(token, session) else {
                continue;
            };
            batch.push(token);
            // A pragma may change which warnings the lines after it get, once the parser has seen it.
            if matches!(token.kind, TokenKind::End | TokenKind::PragmaEnd) {
                return;
            }
        }
    }

    /// The files included or embedded so far, in order.
    pub fn dependencies(&self) -> &[Dependency] {
        &self.dependencies
    }

    fn record(&mut self, event: Event) {
        if let Some(events) = &mut self.events {
            events.push(event);
        }
    }

    /// Records the comments before the file's next token. Those in directives and in macros' arguments are lost.
    #[cold]
    fn record_comments(&mut self) {
        if self.lexer.in_directive()
            || self.expansions.is_collecting
            || self.reading.header.is_none()
        {
            return;
        }
        for (text, loc) in self.lexer.comments_ahead() {
            self.record(Event::Comment(text, loc));
        }
    }

    /// Reports an error that reading cannot recover from.
    #[cold]
    fn stop(&mut self, diagnostic: Diagnostic, session: &mut Session) {
        session.fatal(diagnostic);
        self.abandon_input();
    }

    /// Makes every later read give `End`.
    fn abandon_input(&mut self) {
        self.is_stopped = true;
        self.lexer = Lexer::new(Text::default(), self.lexer.loc(), self.syntax);
        self.reading = Reading::default();
        self.suspended.clear();
        self.expansions.abandon();
    }
}

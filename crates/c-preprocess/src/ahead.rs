//! Preprocesses on a second thread, ahead of the parser.
//!
//! Finding and reading headers and expanding macros are a third of the front end's work, and need nothing from the parser.
//! So once a file has proved to be large, the preprocessor moves to a [branch](quad_base::Branch) of the session, on a
//! thread of its own. It sends each batch of tokens with the names, locations and diagnostics that it made on the way, and
//! they enter the parser's session just when they would have without the thread. The output is thus the same either way.
//!
//! ```text
//! preprocessor   1 2 │ 3 4 5 6 7 8 9 … pragma       │ 20 21 22 …
//! parser          1 2│      3 4 5 6 7 8 9 … pragma 19│      20 21 22 …
//! ```
//!
//! One thing does flow backwards: `#pragma GCC diagnostic`, which the parser obeys, changes the preprocessor's warnings.
//! The thread therefore ends at such a pragma. The two take turns for a while, and then another thread starts.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};

use quad_base::{Branch, Loc, News, Session, Trunk};

use crate::{Preprocessor, Token, TokenKind};

/// Batches that are made in turn with the parser, at the start and after a pragma, before a thread is worth starting.
/// The usual headers make fewer. Most of their cost is the preprocessor's, so there is little to overlap.
const TURNS: usize = 100;
/// Batches that are made just before a thread starts.
const HEAD_START: usize = 16;
/// Batches that are sent together, since waking a thread takes as long as making one.
const PARCEL: usize = 8;
/// Parcels that may wait.
const BACKLOG: usize = 16;

/// Where the parser gets its tokens.
pub struct TokenSource<'a> {
    /// The preprocessor, until it moves to `apart`.
    together: Option<Box<Preprocessor>>,
    apart: Option<Apart>,
    /// How many threads may be used, which is asked only for a large file.
    threads: &'a dyn Fn() -> usize,
    turns: usize,
}

impl<'a> TokenSource<'a> {
    pub fn new(preprocessor: Preprocessor, threads: &'a dyn Fn() -> usize) -> Self {
        Self {
            together: Some(Box::new(preprocessor)),
            apart: None,
            threads,
            turns: 0,
        }
    }

    /// As [`Preprocessor::next_batch`].
    pub fn next_batch(&mut self, session: &mut Session, batch: &mut Vec<Token>) {
        self.turns += 1;
        // The history holds symbols, which would be the branch's. For OpenMP, the parser makes locations too.
        let may_move = |preprocessor: &mut Box<Preprocessor>| {
            let options = &preprocessor.options;
            self.turns == TURNS + 1
                && !options.keeps_history
                && !options.has_openmp
                && !options.has_openmp_simd
                && (self.threads)() > 1
        };
        if let Some(preprocessor) = self.together.take_if(may_move) {
            self.apart = Some(Apart::new(preprocessor, session));
        }
        if let Some(preprocessor) = &mut self.together {
            preprocessor.next_batch(session, batch);
        } else if let Some(apart) = &mut self.apart {
            apart.next_batch(session, batch);
        }
    }

    /// The preprocessor, which knows which files were read.
    pub fn finish(self) -> Preprocessor {
        let preprocessor = self.together.or_else(|| self.apart?.finish());
        *preprocessor.expect("it is in one place or the other, and its thread has ended")
    }
}

/// One batch, in the branch's symbols.
struct Delivery {
    tokens: Vec<Token>,
    news: News,
    /// Whether the preprocessor must not run ahead of this batch, which ends the input or may change the warnings.
    is_barrier: bool,
}

/// A preprocessor with a session of its own.
struct Reader {
    preprocessor: Box<Preprocessor>,
    branch: Branch,
}

impl Reader {
    fn next(&mut self) -> Delivery {
        let session = &mut self.branch.session;
        let mut tokens = Vec::with_capacity(crate::BATCH);
        self.preprocessor.next_batch(session, &mut tokens);
        let is_barrier = match tokens.last().map(|token| token.kind) {
            Some(TokenKind::End) => true,
            Some(TokenKind::PragmaEnd) => may_change_warnings(&tokens, session),
            _ => false,
        };
        Delivery {
            tokens,
            news: self.branch.news(),
            is_barrier,
        }
    }

    /// Sends batches up to a barrier, or until the parser wants no more.
    fn run(&mut self, sender: &SyncSender<Vec<Delivery>>) {
        let mut is_over = false;
        while !is_over {
            let mut parcel = Vec::with_capacity(PARCEL);
            while parcel.len() < PARCEL && !is_over {
                let delivery = self.next();
                is_over = delivery.is_barrier;
                parcel.push(delivery);
            }
            is_over |= sender.send(parcel).is_err();
        }
    }
}

/// `tokens` end with a pragma, which may have started in the batch before.
fn may_change_warnings(tokens: &[Token], session: &Session) -> bool {
    for token in tokens.iter().rev() {
        if token.kind == TokenKind::Pragma {
            return false;
        }
        if session.names.bytes(token.symbol) == b"diagnostic" {
            break;
        }
    }
    true
}

struct Running {
    receiver: Receiver<Vec<Delivery>>,
    thread: JoinHandle<()>,
}

/// The parser's side of a [`Reader`].
struct Apart {
    /// A running thread holds the lock all the while.
    reader: Arc<Mutex<Reader>>,
    running: Option<Running>,
    arrived: VecDeque<Delivery>,
    trunk: Trunk,
    /// Batches since the last barrier.
    turns: usize,
    last_loc: Loc,
}

impl Apart {
    #[inline(never)]
    fn new(preprocessor: Box<Preprocessor>, session: &Session) -> Self {
        let (trunk, branch) = session.branch();
        let last_loc = preprocessor.lexer.loc();
        let reader = Reader {
            preprocessor,
            branch,
        };
        Self {
            reader: Arc::new(Mutex::new(reader)),
            running: None,
            arrived: VecDeque::new(),
            trunk,
            turns: TURNS,
            last_loc,
        }
    }

    fn next_batch(&mut self, session: &mut Session, batch: &mut Vec<Token>) {
        if session.has_too_many_errors() {
            return batch.push(Token::marker(TokenKind::End, self.last_loc));
        }
        let delivery = self.next_delivery(session);
        self.turns += 1;
        if delivery.is_barrier {
            self.turns = 0;
            self.stop();
        }
        self.trunk.learn(delivery.news, session);
        batch.extend(delivery.tokens.iter().map(|&token| Token {
            symbol: self.trunk.symbol(token.symbol),
            ..token
        }));
        self.last_loc = batch.last().map_or(self.last_loc, |token| token.loc);
    }

    fn next_delivery(&mut self, session: &Session) -> Delivery {
        if self.running.is_none() {
            lock(&self.reader).branch.session.warnings = session.warnings.clone();
            if self.turns == TURNS {
                self.start();
            }
        }
        if let Some(running) = &self.running
            && self.arrived.is_empty()
        {
            self.arrived
                .extend(running.receiver.recv().unwrap_or_default());
        }
        match self.arrived.pop_front() {
            Some(delivery) => delivery,
            None => lock(&self.reader).next(),
        }
    }

    /// If no thread can be had, the two go on taking turns.
    fn start(&mut self) {
        // The parser has these to read while the thread starts. If they reach a barrier, it is not needed.
        for _ in 0..HEAD_START {
            let delivery = lock(&self.reader).next();
            let is_barrier = delivery.is_barrier;
            self.arrived.push_back(delivery);
            if is_barrier {
                return;
            }
        }
        let (sender, receiver) = sync_channel(BACKLOG);
        let reader = self.reader.clone();
        if let Ok(thread) = thread::Builder::new().spawn(move || lock(&reader).run(&sender)) {
            self.running = Some(Running { receiver, thread });
        }
    }

    fn stop(&mut self) {
        if let Some(Running { receiver, thread }) = self.running.take() {
            drop(receiver);
            // A panic there has poisoned the lock, and so becomes one here.
            let _ = thread.join();
        }
    }

    fn finish(mut self) -> Option<Box<Preprocessor>> {
        self.stop();
        let reader = Arc::into_inner(self.reader)?.into_inner().ok()?;
        Some(reader.preprocessor)
    }
}

fn lock(reader: &Mutex<Reader>) -> MutexGuard<'_, Reader> {
    reader.lock().expect("the preprocessor has not panicked")
}

//! How a command ends: exit statuses, and the message for a failure that has no place in the source.

use std::process::ExitCode;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Status(pub u8);

impl Status {
    /// Errors in the input, or a failed script.
    pub const ERRORS: Status = Status(1);
    pub const USAGE: Status = Status(2);
}

#[derive(Debug)]
pub struct Failure {
    status: Status,
    message: String,
}

impl Failure {
    pub fn input(message: impl Into<String>) -> Self {
        Self { status: Status::ERRORS, message: message.into() }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self { status: Status::USAGE, message: message.into() }
    }
}

pub type Outcome = Result<Status, Failure>;

/// Prints the failure, if there is one.
pub fn exit_code(outcome: Outcome) -> ExitCode {
    let status = outcome.unwrap_or_else(|failure| {
        eprintln!("error: {}", failure.message);
        failure.status
    });
    ExitCode::from(status.0)
}

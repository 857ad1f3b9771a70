//! How a command ends: exit statuses, and the message for a failure that has no place in the source.

use std::process::ExitCode;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Status(pub u8);

impl Status {
    pub const SUCCESS: Status = Status(0);
    /// Errors in the input, or a failed script.
    pub const ERRORS: Status = Status(1);
    pub const USAGE: Status = Status(2);
    /// A fault in the running program.
    pub const FAULT: Status = Status(70);
    pub const STEP_LIMIT: Status = Status(124);
}

#[derive(Debug)]
pub struct Failure {
    status: Status,
    message: String,
}

impl Failure {
    pub fn input(message: impl Into<String>) -> Self {
        Self {
            status: Status::ERRORS,
            message: message.into(),
        }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self {
            status: Status::USAGE,
            message: message.into(),
        }
    }
}

pub type Outcome = Result<Status, Failure>;

/// Prints the failure, if there is one.
pub fn exit_code(outcome: Outcome) -> ExitCode {
    let status = outcome.unwrap_or_else(|failure| {
        quadcc::terminal::complain(&format!("error: {}\n", failure.message));
        failure.status
    });
    ExitCode::from(status.0)
}

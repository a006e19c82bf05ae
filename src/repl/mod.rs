//! `tenet repl`: questions, time travel and what-ifs, from a keyboard or from a script.

mod beliefs;
mod breakpoints;
mod command;
mod compare;
mod completion;
mod describe;
mod edits;
mod input;
mod narrator;
mod questions;
mod reload;
mod session;
mod snapshots;
mod timeline;

use std::ops::ControlFlow;

use tenet::{Error, ErrorKind, Time};

use crate::cli::flags::SimulationFlags;
use crate::cli::interrupt;
use crate::output::terminal;
use command::Command;
use input::Input;
use session::Session;

/// Opens the model and obeys commands until the input ends. A script fails if one of its commands did.
pub fn run(flags: SimulationFlags, at: Option<Time>, agent: Option<&str>) -> Result<(), Error> {
    let mut run = flags.open()?;
    if at.is_some_and(|at| Some(at) < run.saved_at) {
        crate::cli::drive::rewind(&mut run)?;
    }
    let focus = agent.map(|name| run.agent(name)).transpose()?;
    let mut repl = Repl { session: Session::new(flags, run), input: Input::new()?, has_failed: false };
    repl.session.focus = focus;
    repl.attempt(|session| session.begin(at))?;
    while let Some(line) = repl.input.next(&repl.session)? {
        if repl.obey(line)?.is_break() {
            break;
        }
    }
    if repl.has_failed && repl.input.is_script() { Err(ErrorKind::Failed.into()) } else { Ok(()) }
}

struct Repl {
    session: Session,
    input: Input,
    has_failed: bool,
}

impl Repl {
    fn obey(&mut self, line: Result<String, Error>) -> Result<ControlFlow<()>, Error> {
        let command = line.as_deref().map_err(Error::clone).and_then(Command::parse);
        if !matches!(command, Ok(Command::Reload | Command::Quit)) && self.session.edits.take() {
            self.attempt(Session::reload)?;
        }
        Ok(self.attempt(|session| session.obey(command?))?.unwrap_or(ControlFlow::Continue(())))
    }

    /// Reports an error and goes on, unless nothing reads the output any more.
    fn attempt<T>(
        &mut self,
        work: impl FnOnce(&mut Session) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        interrupt::catch();
        let outcome = work(&mut self.session);
        // A Ctrl-C that is left noted would make the next one end the program.
        interrupt::catch();
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.kind == ErrorKind::Closed => Err(error),
            Err(mut error) => {
                error
                    .diagnostics
                    .last_mut()
                    .into_iter()
                    .for_each(|last| last.notes.extend(self.input.place()));
                terminal::report(&error);
                self.has_failed = true;
                Ok(None)
            }
        }
    }
}

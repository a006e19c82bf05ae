//! Where commands come from: a line editor at a terminal, or else a script on standard input.

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::{env, fs};

use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use tenet::Error;
use tenet::files::cause;

use super::completion::Vocabulary;
use super::session::Session;
use crate::output::terminal;

const LONGEST_LINE: usize = 1 << 20;
const HISTORY_LINES: usize = 1000;

pub enum Input {
    /// With the file that keeps the history.
    Keyboard(Box<Editor<Vocabulary, FileHistory>>, Option<PathBuf>),
    /// With the number of lines read.
    Script(u64),
}

/// A line, or why that one line cannot be read.
type Line = Result<String, Error>;

impl Input {
    pub fn new() -> Result<Input, Error> {
        if !io::stdin().is_terminal() {
            return Ok(Input::Script(0));
        }
        let config = Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_LINES);
        let mut editor =
            config.and_then(|config| Editor::with_config(config.build())).map_err(no_terminal)?;
        let history = history_file();
        // There is none at first.
        _ = history.as_ref().map(|path| editor.load_history(path));
        terminal::remark("Type a condition to ask it, `help` for the commands, or Ctrl-D to leave.");
        Ok(Input::Keyboard(Box::new(editor), history))
    }

    pub fn is_script(&self) -> bool {
        matches!(self, Input::Script(_))
    }

    /// Where in a script the last line was.
    pub fn place(&self) -> Option<String> {
        match *self {
            Input::Script(line) if line > 0 => Some(format!("the command is on line {line} of the input")),
            _ => None,
        }
    }

    /// `None` at the end.
    pub fn next(&mut self, session: &Session) -> Result<Option<Line>, Error> {
        match self {
            Input::Keyboard(editor, history) => Ok(read_typed(editor, history, session)?.map(Ok)),
            Input::Script(lines) => {
                *lines += 1;
                read_scripted(*lines)
            }
        }
    }
}

fn read_typed(
    editor: &mut Editor<Vocabulary, FileHistory>,
    history: &mut Option<PathBuf>,
    session: &Session,
) -> Result<Option<String>, Error> {
    editor.set_helper(Some(Vocabulary::of(session.run())));
    let line = match editor.readline(&session.prompt()) {
        Ok(line) => line,
        Err(ReadlineError::Interrupted) => String::new(),
        Err(ReadlineError::Eof) => return Ok(None),
        Err(error) => return Err(no_terminal(error)),
    };
    if editor.add_history_entry(&line).map_err(no_terminal)?
        && let Some(path) = history
        && let Err(error) = editor.append_history(path)
    {
        terminal::note(&format!("the history cannot be kept in `{}`: {error}", path.display()));
        *history = None;
    }
    Ok(Some(line))
}

fn read_scripted(number: u64) -> Result<Option<Line>, Error> {
    let mut bytes = Vec::new();
    let read = io::stdin().lock().take(LONGEST_LINE as u64 + 1).read_until(b'\n', &mut bytes);
    match read.map_err(|error| Error::failed(format!("cannot read the input: {}", cause(&error))))? {
        0 => Ok(None),
        length if length > LONGEST_LINE => {
            Err(Error::invalid(format!("line {number} of the input is longer than 1 MiB, the limit")))
        }
        _ => Ok(Some(
            String::from_utf8(bytes)
                .map(|line| line.trim_start_matches('\u{feff}').into())
                .map_err(|_| Error::invalid("the command is not UTF-8 text")),
        )),
    }
}

fn history_file() -> Option<PathBuf> {
    if let Some(chosen) = env::var_os("TENET_HISTORY") {
        return (!chosen.is_empty()).then(|| chosen.into());
    }
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("tenet");
    fs::create_dir_all(&folder).ok()?;
    Some(folder.join("history"))
}

fn no_terminal(error: ReadlineError) -> Error {
    Error::failed(format!("cannot read from the terminal: {error}"))
}

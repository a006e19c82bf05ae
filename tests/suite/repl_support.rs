//! Talking to `tenet repl`, one command at a time.

use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::process::{Child, Command, Stdio};

/// What the expression that follows each command prints.
const END: &str = "-- end of the answer --";

/// It does not outlive its test.
pub struct Repl {
    pub child: Child,
    /// Both stdout and stderr.
    output: BufReader<PipeReader>,
}

impl Repl {
    pub fn start(mut command: Command) -> Repl {
        let (reader, writer) = io::pipe().unwrap();
        command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        Repl { child: command.spawn().unwrap(), output: BufReader::new(reader) }
    }

    pub fn send(&mut self, line: &str) {
        write!(self.child.stdin.as_ref().unwrap(), "{line}\nas observer \"{END}\"\n").unwrap();
    }

    /// `None` at the end of an answer.
    pub fn line(&mut self) -> Option<String> {
        let mut line = String::new();
        assert!(self.output.read_line(&mut line).unwrap() > 0, "the program has ended");
        (line.trim_end() != END).then_some(line)
    }

    pub fn answer(&mut self) -> String {
        std::iter::from_fn(|| self.line()).collect()
    }

    pub fn ask(&mut self, line: &str) -> String {
        self.send(line);
        self.answer()
    }

    /// Gives each command that follows a prompt, and expects the lines under it. What stands before the first
    /// is what has been printed so far. An answer that ends with `...` may go on.
    #[track_caller]
    pub fn follow(&mut self, transcript: &str) {
        let lines: Vec<&str> = [""].into_iter().chain(transcript.trim_start_matches('\n').lines()).collect();
        for exchange in lines.chunk_by(|_, next| command_in(next).is_none()) {
            let (command, shown) = (command_in(exchange[0]).unwrap_or(""), exchange[1..].join("\n"));
            let answer = self.ask(command);
            match shown.strip_suffix("...") {
                Some(start) => assert!(answer.starts_with(start.trim_end()), "`{command}` gave:\n{answer}"),
                None => assert_eq!(answer.trim_end(), shown.trim_end(), "`{command}` gave:\n{answer}"),
            }
        }
    }
}

/// What follows a prompt, such as `> ` or `3s what-if radar> `.
fn command_in(line: &str) -> Option<&str> {
    let (prompt, command) = line.split_once("> ")?;
    (!prompt.contains(':') && !prompt.starts_with(' ') && !prompt.ends_with(' ')).then_some(command)
}

impl Drop for Repl {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

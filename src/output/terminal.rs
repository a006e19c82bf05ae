//! Standard output and standard error. Unlike `println!`, nothing here panics when one of them is closed.

use std::io::{self, BufWriter, Write};

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use tenet::Error;
use tenet::lang::{Diagnostic, Sources};

use super::progress;

pub const BUFFER_BYTES: usize = 64 << 10;

/// Buffered standard output. Flush it before writing to standard error, and at the end.
pub type Stdout = BufWriter<AboveProgress>;

pub fn stdout() -> Stdout {
    BufWriter::with_capacity(BUFFER_BYTES, AboveProgress)
}

/// Standard output, which takes the progress bar out of the way.
pub struct AboveProgress;

impl Write for AboveProgress {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        progress::hidden_during(|| io::stdout().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// Fails if standard output is a pipe whose reader has gone, so that a run that prints nothing notices too.
pub fn require_reader() -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        let stdout = io::stdout();
        let mut polled = [PollFd::new(&stdout, PollFlags::OUT)];
        if poll(&mut polled, Some(&Timespec::default())).is_ok()
            && polled[0].revents().contains(PollFlags::ERR)
        {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
    }
    Ok(())
}

/// Whether a stream is a terminal that takes colour, and the user has not set `NO_COLOR`.
pub fn has_colour(stream: &impl RawStream) -> bool {
    AutoStream::choice(stream) != ColorChoice::Never
}

/// The style of headings on a stream.
pub fn heading_style(stream: &impl RawStream) -> Style {
    if has_colour(stream) { Style::new().bold() } else { Style::new() }
}

/// Writes a line on standard error. If that fails there is nowhere left to say so.
pub fn remark(text: &str) {
    _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

pub fn note(text: &str) {
    let style = heading_style(&io::stderr());
    remark(&format!("{style}note{style:#}: {text}"));
}

/// Prints errors and warnings with their excerpts.
pub fn diagnose(sources: &Sources, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        let gap = if diagnostic.span.is_some() { "\n" } else { "" };
        remark(&(diagnostic.render(sources, has_colour(&io::stderr())) + gap));
    }
}

pub fn report(error: &Error) {
    diagnose(&error.sources, &error.diagnostics);
}

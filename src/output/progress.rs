//! The progress bar, shown on standard error if that is a terminal and a run takes a while.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use tenet::{Simulation, Time};

const PATIENCE: Duration = Duration::from_millis(500);

/// The bar that is on the screen.
static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Dropping it clears the bar.
pub struct Progress {
    until: Option<Time>,
    started: Instant,
    is_wanted: bool,
}

impl Progress {
    pub fn new(until: Option<Time>) -> Progress {
        let is_wanted = io::stderr().is_terminal() && !tracing::enabled!(tracing::Level::DEBUG);
        Progress { until, started: Instant::now(), is_wanted }
    }

    pub fn show(&mut self, simulation: &Simulation) {
        if !self.is_wanted || self.started.elapsed() < PATIENCE {
            return;
        }
        let Ok(mut shown) = SHOWN.lock() else { return };
        let (bar, now) = (shown.get_or_insert_with(|| self.new_bar()), simulation.now());
        let end = self.until.map(|until| format!(" of {until}")).unwrap_or_default();
        bar.update(|state| state.set_pos(now.0.unsigned_abs()));
        bar.set_message(format!("{now:.3}{end}, {} events", HumanCount(simulation.summary().events)));
    }

    fn new_bar(&self) -> ProgressBar {
        let (bar, template) = match self.until {
            Some(until) => (ProgressBar::new(until.0.unsigned_abs()), "{bar:24} {percent:>3}% {wide_msg}"),
            None => (ProgressBar::new_spinner(), "{spinner} {wide_msg}"),
        };
        bar.with_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        )
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = SHOWN.lock().ok().and_then(|mut shown| shown.take()) {
            bar.finish_and_clear();
        }
    }
}

/// Keeps the bar off the screen while something else is printed.
pub fn hidden_during<T>(print: impl FnOnce() -> T) -> T {
    match SHOWN.lock().ok().and_then(|shown| shown.clone()) {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

//! Going back in `tenet repl`, after a million events of the `minds` model. The time is the slowest answer's.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::measure::Timed;
use crate::tenet::Tenet;
use crate::workload::{Answer, Comparison, Contender, Outcome, Target, Workload};

pub static WORKLOAD: Workload = Workload {
    name: "back",
    unit: "events",
    answer: "backs",
    peer_input: None,
    contenders: &[Contender::timed("Tenet, the slowest `back`", time_backs)],
    judge,
};

/// Each command, and how often it is given. Together they go nearly all the way.
const BACKS: [(&str, usize); 4] = [("back", 100), ("back 1000", 20), ("back 10s", 20), ("back 250000", 3)];

fn time_backs(tenet: &Tenet) -> Result<Timed> {
    let mut child = tenet.repl("minds").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut stdin, stdout) =
        child.stdin.take().zip(child.stdout.take()).context("the process has no pipes")?;
    let mut answers = BufReader::new(stdout).lines();
    let mut ask = move |command: &str| -> Result<String> {
        stdin.write_all(format!("{command}\n").as_bytes())?;
        Ok(answers.next().with_context(|| format!("no answer to `{command}`"))??)
    };
    let mut position = ask("run 1010s")?;
    let events = events_in(&ask("status")?)?;
    let (mut seconds, mut backs) = (0.0_f64, 0.0);
    for command in BACKS.into_iter().flat_map(|(command, times)| std::iter::repeat_n(command, times)) {
        let start = Instant::now();
        let before = std::mem::replace(&mut position, ask(command)?);
        (seconds, backs) = (seconds.max(start.elapsed().as_secs_f64()), backs + 1.0);
        ensure!(position != before, "`{command}` stayed {position}");
    }
    // This closes the input, which ends the program.
    drop(ask);
    let usage = child.wait4()?;
    ensure!(usage.status.success(), "the REPL ended with {}", usage.status);
    Ok(Timed {
        answer: Answer { work: events, value: backs },
        seconds,
        peak_bytes: usage.rusage.maxrss as f64,
    })
}

/// Reads `at 3s: 12 events, …`.
fn events_in(status: &str) -> Result<f64> {
    status
        .split(' ')
        .nth(2)
        .and_then(|count| count.parse().ok())
        .with_context(|| format!("no count in {status}"))
}

fn judge(outcomes: &[Outcome]) -> Result<Vec<Comparison>> {
    let [tenet] = <&[_; 1]>::try_from(outcomes)?;
    ensure!(tenet.answer.work >= 1e6, "the run had only {} events", tenet.answer.work);
    let measure = "milliseconds for the slowest `back`".into();
    Ok(vec![Comparison { measure, value: tenet.seconds * 1e3, target: Some(Target::Under(100.0)) }])
}

//! Runs processes, and measures their time and memory.

use std::io::{Write, read_to_string};
use std::num::NonZeroUsize;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::tenet::Tenet;
use crate::workload::{Answer, Contender, Outcome, Program, Workload};

/// The median outcome of each contender. They take turns, so that a slow spell of the machine hits them all.
pub fn in_turns(workload: &Workload, tenet: &Tenet, repeats: NonZeroUsize) -> Result<Vec<Outcome>> {
    let peer_input = match workload.peer_input {
        Some(condition) => finish(tenet.query(workload.name, condition), "")?.stdout,
        None => String::new(),
    };
    let mut runs = vec![Vec::new(); workload.contenders.len()];
    for repeat in 1..=repeats.get() {
        for (contender, runs) in workload.contenders.iter().zip(&mut runs) {
            let outcome = run_once(workload, contender, tenet, &peer_input).context(contender.name)?;
            eprintln!("{} {repeat}/{repeats}: {:.3} s", workload.path_of(contender), outcome.seconds);
            runs.push(outcome);
        }
    }
    runs.iter().map(|runs| summarise(runs)).collect()
}

fn run_once(workload: &Workload, contender: &Contender, tenet: &Tenet, peer_input: &str) -> Result<Outcome> {
    let (answer, run) = match contender.program {
        Program::Tenet { settings, read } => {
            let run = finish(tenet.run(workload.name, settings), "")?;
            (read(&serde_json::from_str(&run.stdout)?)?, run)
        }
        Program::Peer(_) => {
            let mut command = Command::new(env::current_exe()?);
            command.arg("--peer").arg(workload.path_of(contender));
            let run = finish(command, peer_input)?;
            (serde_json::from_str(&run.stdout)?, run)
        }
        Program::Timed(run) => {
            let Timed { answer, seconds, peak_bytes } = run(tenet)?;
            return Ok(Outcome { name: contender.name, answer, seconds, peak_bytes });
        }
    };
    Ok(Outcome { name: contender.name, answer, seconds: run.seconds, peak_bytes: run.peak_bytes })
}

fn summarise(runs: &[Outcome]) -> Result<Outcome> {
    let first = runs[0];
    ensure!(
        runs.iter().all(|run| run.answer == first.answer),
        "{} changed its answer between runs",
        first.name
    );
    let median_of = |figure: fn(&Outcome) -> f64| median(runs.iter().map(figure).collect());
    Ok(Outcome {
        seconds: median_of(|run| run.seconds),
        peak_bytes: median_of(|run| run.peak_bytes),
        ..first
    })
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// What a contender that times itself found.
pub struct Timed {
    pub answer: Answer,
    pub seconds: f64,
    pub peak_bytes: f64,
}

pub struct Finished {
    pub stdout: String,
    seconds: f64,
    /// Resident. On Linux it is never below that of this process, a few megabytes.
    pub peak_bytes: f64,
}

/// Runs a command to a successful end.
pub fn finish(mut command: Command, input: &str) -> Result<Finished> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let start = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut stdin, stdout), stderr) = pipes.context("the process has no pipes")?;
    // Each pipe has a thread, so that a full one cannot stall the others.
    let (stdout, stderr) = thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        let stderr = scope.spawn(|| read_to_string(stderr));
        (read_to_string(stdout), stderr.join().expect("reading does not panic"))
    });
    let usage = child.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(usage.status.success(), "{command:?} ended with {}\n{}", usage.status, stderr?);
    Ok(Finished { stdout: stdout?, seconds, peak_bytes: usage.rusage.maxrss as f64 })
}

//! Measures Tenet beside its peers, and prints a Markdown table.
//!
//! Every run is a process of its own on one thread, timed from start to exit, so Tenet's time includes
//! compiling the model. Only `back` and `snapshot` time a part of their process.
//! The contenders of a workload take turns, and each figure is a median.

mod measure;
mod table;
mod tenet;
mod workload;
mod workloads;

use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use tenet::Tenet;
use workload::{Program, Workload};
use workloads::WORKLOADS;

/// Measures Tenet beside its peers. Fails if a run fails or answers disagree, but not for a missed target.
#[derive(Parser)]
struct Options {
    /// Run only the workloads whose name contains this
    filter: Option<String>,
    /// How many times to run each program
    #[arg(long, default_value = "5")]
    repeats: NonZeroUsize,
    /// Run one peer in this process and print its answer
    #[arg(long, value_name = "WORKLOAD/PEER", conflicts_with = "filter")]
    peer: Option<String>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    match options.peer {
        Some(name) => run_peer(&name),
        None => compare(&options.filter.unwrap_or_default(), options.repeats),
    }
}

fn run_peer(name: &str) -> Result<()> {
    let mut contenders =
        WORKLOADS.iter().flat_map(|workload| workload.contenders.iter().map(move |c| (workload, c)));
    let run = contenders.find_map(|(workload, contender)| match contender.program {
        Program::Peer(run) if workload.path_of(contender) == name => Some(run),
        _ => None,
    });
    let answer = run.with_context(|| format!("there is no peer named {name}"))?()?;
    println!("{}", serde_json::to_string(&answer)?);
    Ok(())
}

fn compare(filter: &str, repeats: NonZeroUsize) -> Result<()> {
    let chosen: Vec<&Workload> =
        WORKLOADS.into_iter().filter(|workload| workload.name.contains(filter)).collect();
    let names = WORKLOADS.map(|workload| workload.name).join(", ");
    ensure!(!chosen.is_empty(), "no workload matches `{filter}`; there are {names}");
    let tenet = Tenet::build()?;

    let (mut results, mut failed) = (Vec::new(), Vec::new());
    for workload in chosen {
        match measure::in_turns(workload, &tenet, repeats).and_then(|outcomes| workload.judged(outcomes)) {
            Ok(result) => results.push(result),
            Err(error) => {
                eprintln!("{}: {error:#}", workload.name);
                failed.push(workload.name);
            }
        }
    }
    println!(
        "{}\n{}\nOne thread; medians of {repeats}.",
        table::measurements(&results),
        table::targets(&results)
    );
    ensure!(failed.is_empty(), "no valid result for {}", failed.join(", "));
    Ok(())
}

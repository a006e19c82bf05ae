//! Times the snapshot of an agent that holds 100,000 facts. The benchmark in `bench/` runs this.

use std::hint::black_box;
use std::time::Instant;

use tenet::{Error, Setup};

const SNAPSHOTS: u32 = 1_000_000;

fn main() -> Result<(), Error> {
    let model = concat!(env!("CARGO_MANIFEST_DIR"), "/bench/models/snapshot.tenet");
    let mut run = tenet::open(model, &Setup::default())?;
    run.advance(None)?;
    let scholar = run.agent("scholar")?;
    let facts = run.ask("knows(X, Y)", Some(scholar))?.rows.len();

    let started = Instant::now();
    for _ in 0..SNAPSHOTS {
        black_box(black_box(&run.simulation).snapshot_of(scholar).expect("the agent lives"));
    }
    let seconds = started.elapsed().as_secs_f64();
    println!("{}", serde_json::json!({ "snapshots": SNAPSHOTS, "facts": facts, "seconds": seconds }));
    Ok(())
}

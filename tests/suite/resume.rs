//! Saving and resuming between any two rounds changes nothing, and no image can upset the engine.

use std::fs;
use std::path::Path;

use tenet::checkpoint::{Checkpoint, encode};
use tenet::kernel::{Bound, Halt, Image};
use tenet::{Run, Setup, Simulation, Time};

use crate::cases::ROOT;

const SINK: &str = "tests/fixtures/checkpoint/sink.tenet";

/// For the models that have no end of their own.
const END: Time = Time(20_000_000_000);

/// A xorshift stream.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0 % bound
    }
}

fn open(model: &str, seed: u64) -> Option<Run> {
    let setup = Setup { seed: Some(seed), warmup: Some(Time(500_000_000)), trace: true, ..Setup::default() };
    tenet::open(Path::new(ROOT).join(model).to_str().unwrap(), &setup).ok()
}

/// Runs one round, and adds its records. `None` if the run fails.
fn round(simulation: &mut Simulation, records: &mut Vec<String>) -> Option<Halt> {
    let until = simulation.blueprint().until().map_or(END, |until| until.min(END));
    let bound = Bound { until: Some(until), inputs: 1, instants: u64::MAX };
    simulation.run(bound, &mut |record| records.push(format!("{record:?}"))).ok()
}

/// All that a run shows, with `between` called before each round. `None` if it fails or goes on for long.
fn history(mut simulation: Simulation, mut between: impl FnMut(&mut Simulation)) -> Option<Vec<String>> {
    let mut lines = Vec::new();
    for _ in 0..3000 {
        between(&mut simulation);
        if round(&mut simulation, &mut lines)? != Halt::Paused {
            between(&mut simulation);
            lines.extend([
                format!("{:?} {:?} {}", simulation.summary(), simulation.now(), simulation.digest()),
                format!("{:?} {:?}", simulation.reports(), simulation.measures()),
            ]);
            return Some(lines);
        }
    }
    None
}

fn restored(simulation: &Simulation) -> Simulation {
    let image = simulation.image().unwrap();
    let restored = Simulation::restore(simulation.blueprint(), &image, simulation.settings()).unwrap();
    assert_eq!(restored.image().unwrap(), image);
    assert_eq!(restored.digest(), simulation.digest(), "at {:?}", simulation.tag());
    restored
}

/// Resumes before one round in `spacing`. Says whether the model could be tried.
fn resuming_changes_nothing(model: &str, seed: u64, spacing: u64) -> bool {
    let Some(run) = open(model, seed) else { return false };
    let Some(unbroken) = history(run.simulation.clone(), |_| {}) else { return false };
    let mut dice = Dice(seed);
    let broken = history(run.simulation, |simulation| {
        if dice.below(spacing) == 0 {
            *simulation = restored(simulation);
        }
    });
    let broken = broken.unwrap_or_else(|| panic!("{model} fails when it is resumed, with seed {seed}"));
    for (line, (broken, unbroken)) in broken.iter().zip(&unbroken).enumerate() {
        assert_eq!(broken, unbroken, "{model}, seed {seed}, record {line}");
    }
    assert_eq!(broken.len(), unbroken.len(), "{model}, seed {seed}");
    true
}

#[test]
fn every_kind_of_state_survives_at_any_round() {
    for (seed, spacing) in [(1, 1), (2, 2), (3, 7), (4, 40)] {
        assert!(resuming_changes_nothing(SINK, seed, spacing));
    }
}

#[test]
fn every_case_survives_at_any_round() {
    let folders = fs::read_dir(Path::new(ROOT).join("tests/cases")).unwrap();
    let files = folders.filter_map(|folder| fs::read_dir(folder.unwrap().path()).ok()).flatten();
    let mut tried = 0;
    for model in files.map(|file| file.unwrap().path().display().to_string()) {
        // That one takes a million rounds to fail.
        if model.ends_with(".tenet") && !model.contains("livelock") && resuming_changes_nothing(&model, 1, 1)
        {
            tried += usize::from(resuming_changes_nothing(&model, 2, 5));
        }
    }
    assert!(tried >= 14, "only {tried} models were tried");
}

/// The run after its `rounds`th round.
fn sink_after(rounds: usize) -> Run {
    let mut run = open(SINK, 1).unwrap();
    (0..rounds).for_each(|_| assert_eq!(round(&mut run.simulation, &mut Vec::new()), Some(Halt::Paused)));
    run
}

#[test]
fn an_agent_can_be_saved_with_news_on_its_way() {
    let mut simulation = sink_after(0).simulation;
    let mut behind = 0;
    for _ in 0..150 {
        let image = restored(&simulation).image().unwrap();
        behind += image.agents.iter().flat_map(|agent| agent.behind.iter().flatten()).count();
        round(&mut simulation, &mut Vec::new());
    }
    assert!(behind > 0, "no agent was saved with news on its way");
}

#[test]
fn a_changed_image_is_refused_or_runs() {
    let (run, mut dice) = (sink_after(140), Dice(7));
    let mut image = run.simulation.image().unwrap();
    // Most of the bytes would be this tally's.
    image.series.retain(|series| image.names[series.metric.0 as usize] != "noise");
    let (bytes, mut outcomes) = (postcard::to_allocvec(&image).unwrap(), [0; 3]);
    for _ in 0..1500 {
        let mut bytes = bytes.clone();
        let place = dice.below(bytes.len() as u64) as usize;
        bytes[place] =
            [dice.below(8), dice.below(256), u64::from(bytes[place] ^ 1)][dice.below(3) as usize] as u8;
        let restored = postcard::from_bytes::<Image>(&bytes)
            .map(|image| Simulation::restore(run.simulation.blueprint(), &image, run.simulation.settings()));
        outcomes[match restored {
            Err(_) => 0,
            Ok(Err(_)) => 1,
            Ok(Ok(mut simulation)) => {
                _ = simulation.run(Bound { until: None, inputs: 40, instants: u64::MAX }, &mut drop);
                _ = (simulation.digest(), simulation.reports(), simulation.image());
                2
            }
        }] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

#[test]
fn a_checkpoint_never_reaches_for_the_disk() {
    let Checkpoint { recipe, image } = Checkpoint::decode(&sink_after(5).checkpoint().unwrap()).unwrap();
    for lose in 0..4 {
        let mut recipe = recipe.clone();
        match lose {
            0 => recipe.sources.clear(),
            1 => recipe.imports.truncate(1),
            2 => recipe.data.clear(),
            _ => recipe.loads.clear(),
        }
        let damaged = Checkpoint::decode(&encode(&recipe, &image)).unwrap();
        let error = tenet::resume(damaged, &Setup::default()).err().unwrap().to_string();
        assert!(error.contains("the checkpoint is damaged: it lacks"), "{error}");
    }
}

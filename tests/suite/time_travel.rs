//! Asking, tracing, going back and trying out changes never change a run.

use std::path::Path;

use proptest::prelude::{Just, Strategy, prop_oneof};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::cases::models_in;
use crate::repl_support::Repl;
use crate::support::{Folder, Outcome, tenet};

/// Long enough for snapshots to be taken on the way, with draws, rules, expiry and births.
const BUSY: &str = r#"
event Hop(n: int);
fact heard(n: int);
agent Spark { on start { after exponential(1s) { die; } } }
agent Node {
  loud() :- count(heard(_)) > 3.
  on start { send Hop(0) to self; }
  on Hop(N) { believe heard(N % 9) for 150ms; send Hop(N + 1) to node[randint(0, 8)] after exponential(40ms); }
  when loud() { if chance(0.1) { let spark = spawn Spark {}; log "{spark}"; } }
}
spawn node[8] = Node {};
"#;

#[test]
fn no_wandering_changes_a_run() {
    let (mut runner, mut checked) = (TestRunner::deterministic(), 0);
    let busy = Folder::with_model(BUSY);
    for model in models_in(Path::new("tests/cases")).into_iter().chain([busy.path("m.tenet")]) {
        let run =
            |flags: &[&str]| Outcome::of(tenet().arg("run").arg(&model).args(["--until", "10s"]).args(flags));
        let plain = run(&[]);
        if plain.status != Some(0) {
            continue;
        }
        let results = run(&["--json"]).json();
        let end = (results["time"].as_f64().unwrap() * 1e9).round() as u64;
        for _ in 0..2 {
            let moves = proptest::collection::vec(any_move(end), 30).new_tree(&mut runner).unwrap().current();
            let (logs, status) = wander(&model, &moves, end);
            let context = format!("{}: {moves:?}", model.display());
            assert!(status.contains(results["digest"].as_str().unwrap()), "{status} {context}");
            assert_eq!(logs, logs_in(&plain.stdout, end), "{context}");
        }
        checked += 1;
    }
    assert!(checked >= 12, "only {checked} models ran");
}

fn any_move(end: u64) -> impl Strategy<Value = String> {
    prop_oneof![
        (1..5).prop_map(|count| format!("step {count}")),
        (1..5).prop_map(|count| format!("back {count}")),
        (0..=end / 4).prop_map(|time| format!("run {time}ns")),
        (0..=end / 4).prop_map(|time| format!("back {time}ns")),
        (0..=end).prop_map(|time| format!("goto {time}ns")),
        Just("reports".into()),
        Just("beliefs".into()),
        Just("agent world".into()),
        Just("break now > 1s".into()),
        Just(WHAT_IF.into()),
    ]
}

/// It draws from the world's stream, and `compare` asks every agent about every predicate.
const WHAT_IF: &str = "let x = uniform(0.0, 1.0)\nstep 3\ncompare\nreturn";

/// Makes the moves and goes to the end. Gives the logs of the original, and its last status.
fn wander(model: &Path, moves: &[String], end: u64) -> (Vec<String>, String) {
    let mut command = tenet();
    command.arg("repl").arg(model);
    let (mut repl, mut printed) = (Repl::start(command), String::new());
    printed += &repl.ask("");
    for line in moves.iter().chain([&format!("goto {end}ns")]) {
        if line != WHAT_IF {
            printed += &repl.ask(line);
        } else if repl.ask("now > 0s") == "true\n" {
            repl.ask(line);
        }
    }
    (logs_in(&printed, end), repl.ask("status"))
}

/// The lines such as `1.5s radar: text`, up to a time.
fn logs_in(printed: &str, end: u64) -> Vec<String> {
    let is_log = |line: &&str| {
        let time = line.split_once(' ').and_then(|(time, _)| tenet::parse_time(time).ok());
        line.contains(": ") && time.is_some_and(|time| time.0 as u64 <= end)
    };
    printed.lines().filter(is_log).map(String::from).collect()
}

//! What a run holds and does follows the job, not the length of the run or the number of bystanders.

use tenet_kernel::{Blueprint, Bound, Data, Halt, Limits, Settings, Simulation, Time};
use tenet_lang::{MemoryFiles, Options};

const SECOND: i64 = 1_000_000_000;

fn simulation(text: &str) -> Simulation {
    let mut files = MemoryFiles::new().with("model.tenet", text);
    let compiled = tenet_lang::compile("model.tenet", &mut files, &Options::default());
    let model = compiled.model.unwrap_or_else(|| panic!("{:?}", compiled.diagnostics));
    let blueprint = Blueprint::new(model.program().clone(), &Data::default(), Limits::default()).unwrap();
    Simulation::new(&blueprint, &Settings::default()).unwrap()
}

fn until(seconds: i64) -> Bound {
    Bound::until(Some(Time(seconds * SECOND)))
}

#[test]
fn cancelled_timers_and_the_dead_do_not_pile_up() {
    let mut run = simulation(
        "event Poke();
         agent Mayfly { on start { after 1000d { } after 1s { die; } } }
         agent Waiter {
           every 1s { send Poke() to self; spawn Mayfly {}; }
           initial behavior Wait { state Long for 1000d { on Poke() { goto Long; } } }
         }
         spawn waiter = Waiter {};",
    );
    for seconds in (1..=20).map(|part| part * 1000) {
        run.run(until(seconds), &mut drop).unwrap();
        assert!(run.size() < 1100, "{} agents and messages at {seconds}s", run.size());
    }
    assert!(run.summary().events >= 40_000);
}

/// One of 300 agents changes ten times. Waking the rest would take thousands of inputs.
fn assert_wakes_few(standing: &str, world: &str) {
    let mut run = simulation(&format!(
        "fact mark(who: agent, n: int);
         relation pairs(a: A, b: A);
         agent A {{
           const number: int;
           var x: float;
           var fired = 0;
           on start {{ if number == 0 {{ for i in 1..=10 {{ after i * 1s {{ x += 10.0; assert mark(a[i], i); }} }} }} }}
           when {standing} {{ fired += 1; }}
         }}
         spawn a[300] = A {{ number: index, x: float(index) * 10.0 }};
         world {{ {world} }}
         report fired = sum(B.fired where B is A);"
    ));
    run.run(until(0), &mut drop).unwrap();
    assert_eq!(run.run(Bound { inputs: 150, ..until(10) }, &mut drop).unwrap(), Halt::Reached, "{standing}");
    let fired: i64 = run.reports().remove(0).1.unwrap().to_string().parse().unwrap();
    assert!(fired >= 10, "{standing} fired {fired} times");
}

#[test]
fn a_change_in_the_world_wakes_only_those_whom_it_concerns() {
    assert_wakes_few("world mark(self, _)", "");
    assert_wakes_few("world (B is A, B != self, near(vec(x, 0.0), vec(B.x, 0.0), 1.0))", "");
    assert_wakes_few("world (B is A, B != self, B.x == x)", "");
    assert_wakes_few("pairs(self, _)", "pairs(P, Q) :- P is A, Q is A, P != Q, P.x == Q.x.");
}

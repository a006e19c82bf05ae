//! Whatever never ends is stopped with an error at its line. The limits here are small, to keep this quick.

use tenet_kernel::{Blueprint, Bound, Data, Limits, Settings, Simulation};
use tenet_lang::{MemoryFiles, Options};

const SMALL: Limits = Limits {
    call_depth: 100,
    turns: 100_000,
    sequence_size: 1_000,
    facts: 10_000,
    derivation_rounds: 1_000,
    settling_passes: 1_000,
    rounds: 500,
    agents: 1_000,
    pending_events: 10_000,
    records: 10_000,
};

/// Runs an agent with these members, which stand on line 2, and gives the error if there is one.
fn error_of(members: &str) -> Option<String> {
    let text = format!("event Ping(); fact p(n: int); agent A {{\n{members}\n}} spawn a = A {{}};");
    let mut files = MemoryFiles::new().with("model.tenet", &text);
    let compiled = tenet_lang::compile("model.tenet", &mut files, &Options::default());
    let model = compiled.model.unwrap_or_else(|| panic!("{members}: {:?}", compiled.diagnostics));
    let blueprint = Blueprint::new(model.program().clone(), &Data::default(), SMALL).unwrap();
    let outcome = Simulation::new(&blueprint, &Settings::default())
        .and_then(|mut simulation| simulation.run(Bound::until(None), &mut drop));
    outcome.err().map(|failure| failure.diagnostic.render(&compiled.sources, false))
}

#[track_caller]
fn assert_stopped(members: &str, cause: &str) {
    let error = error_of(members).unwrap_or_else(|| panic!("nothing stopped {members}"));
    for part in ["at 0s", "model.tenet:2:", cause] {
        assert!(error.contains(part), "there is no {part:?} in:\n{error}");
    }
}

#[test]
fn endless_code_is_stopped() {
    assert_stopped("on start { while true { } }", "never seems to end");
    assert_stopped("fn f() { f(); } on start { f(); }", "100");
    assert_stopped("var xs = [0]; on start { while true { push(xs, 0); } }", "1000");
}

#[test]
fn an_endless_derivation_is_stopped() {
    assert_stopped("p(0). p(N + 1) :- p(N). when p(-1) { }", "never stop deriving");
}

#[test]
fn an_endless_settling_is_stopped() {
    for members in [
        "p(0). when p(N) { believe p(N + 1); }",
        "list L while not active(self, L) { }",
        "initial behavior B { state S { enter { goto S; } } }",
        "initial behavior B { state S { enter { finish; } } } on finish B { start B; }",
    ] {
        assert_stopped(members, "never settles");
    }
}

#[test]
fn an_endless_instant_is_stopped() {
    for members in [
        "every 0s { }",
        "initial behavior B { state S for 0s { done { goto S; } } }",
        "when world p(1) { retract p(1); } when not world p(1) { assert p(1); }",
        "fn f() { after 0s post { after 0s pre { f(); } } } on start { f(); }",
        "on start { spawn A {}; die; }",
    ] {
        assert_stopped(members, "never ends");
    }
}

#[test]
fn endless_growth_is_stopped() {
    assert_stopped("on start { spawn A {}; spawn A {}; }", "limit");
    assert_stopped(
        "on start { send Ping() to self; } on Ping() { for _ in 0..2 { send Ping() to self; } }",
        "limit",
    );
}

#[test]
fn heavy_turns_of_a_while_count_as_several() {
    let repeat = |body: &str| {
        format!(
            "behavior B {{ }} on Ping() {{ }} \
             on start {{ for i in 0..100 {{ believe p(i); }} let n = 0; while n < 5000 {{ n += 1; {body} }} }}"
        )
    };
    assert_eq!(error_of(&repeat("if n == 1 { log \"once\"; start B; }")), None);
    for body in ["log \"again\";", "start B;", "send Ping() to self;", "if p(X), X * X < 0 { }"] {
        assert_stopped(&repeat(body), "never seems to end");
    }
}

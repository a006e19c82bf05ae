//! The errors and warnings about a model as a whole, and what the analysis fills in.

mod snapshot;

use snapshot::{beside, rendered, snapshot};
use tenet_lang::ir::{AgentType, Effects, PredicateId, Program};
use tenet_lang::{Compiled, MemoryFiles, Model, Options, compile};

fn compiled(text: &str) -> Compiled {
    compile("model.tenet", &mut MemoryFiles::new().with("model.tenet", text), &Options::default())
}

fn report(texts: &[&str]) -> String {
    let one = |text: &&str| {
        let compiled = compiled(text);
        assert!(!compiled.diagnostics.is_empty(), "nothing is said about: {text}");
        beside(text, &rendered(&compiled.sources, &compiled.diagnostics))
    };
    texts.iter().map(one).collect()
}

/// A model that has neither errors nor warnings.
fn clean(text: &str) -> Model {
    let compiled = compiled(text);
    assert!(compiled.diagnostics.is_empty(), "{}", rendered(&compiled.sources, &compiled.diagnostics));
    compiled.model.unwrap()
}

fn agent<'a>(program: &'a Program, name: &str) -> &'a AgentType {
    program.agent_types.iter().find(|agent| &*agent.name == name).unwrap()
}

fn names(program: &Program, predicates: &[PredicateId]) -> String {
    let mut names: Vec<&str> = predicates.iter().map(|&id| &*program.predicates[id].name).collect();
    names.sort_unstable();
    names.join(" ")
}

#[test]
fn recursion_without_an_order() {
    snapshot!(report(&[
        "item(1).\nwins(X) :- item(X), not loses(X).\nloses(X) :- beaten(X).\nbeaten(X) :- wins(X).",
        "size(1).\nsize(N) :- N = count(size(_)).",
        "item(1).\nodd(X) :- item(X), (odd(X) ? 1 : 2) > X.",
        "fact a(x: int);\nb(X) :- a(X).\nagent A { a(1) :- not b(1). }\nagent B extends A { }",
    ]));
}

#[test]
fn strata_follow_their_dependencies() {
    let model = clean(
        "lonely(A) :- edge(A, _), not reach(_, A).
        reach(A, C) :- step(A, B), edge(B, C).
        step(A, B) :- edge(A, B) or reach(A, B).
        edge(1, 2).
        agent A { lonely(9) :- not world lonely(9). }",
    );
    let program = model.program();
    let strata = agent(program, "A").strata.iter();
    let strata: Vec<_> = strata
        .map(|stratum| (names(program, &stratum.predicates), stratum.rules.len(), stratum.recursive))
        .collect();
    assert_eq!(strata, [("reach step".to_owned(), 2, true), ("lonely".to_owned(), 2, false)]);
}

const ROADS: &str = "fact road(a: int, b: int, km: float);\nfact dist(place: int, min km: float);\n";

#[test]
fn best_values_used_the_wrong_way() {
    let rules = [
        "dist(B, K - D) :- dist(A, D), road(A, B, K).",
        "dist(B, D + K) :- dist(A, D), road(A, B, K), D > 5.0.",
        "dist(B, K) :- dist(A, 0.0), road(A, B, K).",
        "dist(round(D), 1.0) :- dist(_, D).",
        "via(B, D * -2.0) :- dist(A, D), road(A, B, _).\ndist(B, D) :- via(B, D).",
        "fn flip(x: float) -> float { return 1.0 / x; }\ndist(B, flip(D)) :- dist(A, D), road(A, B, _).",
    ];
    let texts = rules.map(|rule| format!("{ROADS}{rule}"));
    snapshot!(report(&texts.each_ref().map(String::as_str)));
}

#[test]
fn best_values_used_the_right_way() {
    clean(&format!(
        "{ROADS}
        fn cost(so_far: float, km: float) -> float {{ let toll = 2.0 * km; return so_far + toll; }}
        dist(B, D + K) :- dist(A, D), road(A, B, K), D + K < 100.0, not D > 50.0.
        dist(B, cost(D, K)) :- dist(A, D), road(A, B, K) or road(B, A, K).
        via(B, E) :- dist(A, D), road(A, B, K), E = max(D, K).
        dist(B, D) :- via(B, D).
        far(B) :- dist(B, D), D > 5.0.
        fact route(key place: int, min km: float, via: int);
        route(B, D + K, A) :- route(A, D, _), road(A, B, K).
        fact odds(place: int, max p: float);
        odds(B, P * Q) :- odds(A, P), road(A, B, Q), P >= 0.1."
    ));
}

#[test]
fn standing_conditions_only_compute() {
    snapshot!(report(&[
        "agent A { when chance(0.5) { } }",
        "agent A {
  var calls = 0;
  fn count_up() -> int { calls += 1; return calls; }
  fn next() -> int { return count_up(); }
  list Busy while next() > 3 { }
}",
        "fact p(x: int);\nfn any_p() -> bool { return p(_); }\nq(1) :- any_p().",
        "agent A { fn age() -> time { return now; } }\nworld { old(X) :- X is A, X.age() > 1s. }",
    ]));
}

#[test]
fn observers_constants_and_calls_on_others_only_compute() {
    snapshot!(report(&[
        "fn noisy() -> int { log \"hi\"; return 1; }\nreport r = noisy();",
        "fn roll() -> int { return randint(1, 7); }\nconst c = roll();",
        "const c = uniform(0.0, 1.0);",
        "p(randint(1, 7)).",
        "event Alarm() importance randint(0, 9);",
        "agent A { var xs: [int]; fn take() -> int { return pop(xs); } }\nspawn a = A {};\nworld { on start { log \"{a.take()}\"; } }",
    ]));
}

#[test]
fn a_query_only_computes() {
    let model = clean("fn roll() -> int { return randint(1, 7); } fn two() -> int { return 2; }");
    assert!(model.query("X = two()", None).is_ok());
    let (sources, errors) = model.query("X = roll()", None).unwrap_err();
    snapshot!(rendered(&sources, &errors));
}

#[test]
fn effects_pass_through_calls() {
    let model = clean(
        "fact p(x: int);
        agent A {
          var unread = 0;
          var level = 1;
          fn local() -> int { let xs = [1]; push(xs, 2); xs[0] = 3; return len(xs); }
          fn inner(n: int) -> int { return n > 0 ? outer(n - 1) : level; }
          fn outer(n: int) -> int { return p(n) and now > 1s ? inner(n) : 0; }
          fn later() { after 1s { unread = randint(0, 2); } }
        }",
    );
    let of =
        |name: &str| &model.program().routines.iter().find(|routine| &*routine.name == name).unwrap().effects;
    assert_eq!(*of("local"), Effects::default());
    assert_eq!(
        *of("inner"),
        Effects { reads_facts: true, reads_clock: true, reads_attributes: vec![1], ..Effects::default() }
    );
    assert_eq!(*of("later"), Effects { acts: true, ..Effects::default() });
}

#[test]
fn a_type_uses_only_what_it_reads() {
    let model = clean(
        "fact road(a: int, b: int); fact rain(); fact seen(x: int); fact other(x: int);
        reach(B) :- road(1, B).
        unread(X) :- other(X).
        report r = count(unread(_));
        agent Idle { var x = 0; var y = 0; }
        agent Quiet extends Idle { }
        agent Scout { when reach(B) { believe seen(B); spawn Quiet {}; } }
        world { high(A) :- A is Idle, A.y > 3. on start { assert rain(); } }",
    );
    let program = model.program();
    let usage = |name| &agent(program, name).usage;
    assert_eq!(names(program, &usage("Scout").reads), "reach road");
    assert_eq!(names(program, &usage("Scout").writes), "seen");
    assert_eq!(names(program, &usage("Idle").reads), "");
    assert_eq!(names(program, &program.agent_types[tenet_lang::ir::WORLD].usage.writes), "rain");
    assert_eq!((&usage("Idle").seen, &usage("Quiet").seen), (&vec![1], &vec![1]));
    assert_eq!((usage("Idle").spawned, usage("Quiet").spawned), (false, true));
}

#[test]
fn constants_that_cannot_be_worked_out() {
    snapshot!(report(&[
        "const a: int = b + 1;\nconst b: int = twice();\nfn twice() -> int { return 2 * a; }",
        "agent A { }\nspawn first = A {};\nconst leader = first;\nspawn rest[leader == none ? 1 : 2] = A {};",
    ]));
}

#[test]
fn constants_come_after_what_they_read() {
    let model = clean(
        "agent A { } spawn a = A {};
        const leader = a; const total = twice(); fn twice() -> int { return 2 * n; } param n = 3;",
    );
    let program = model.program();
    let order = program
        .global_order
        .iter()
        .map(|&id| (&*program.globals[id].name, program.globals[id].needs_instances));
    assert_eq!(order.collect::<Vec<_>>(), [("n", false), ("total", false), ("leader", true)]);
}

#[test]
fn states_that_nothing_reaches() {
    snapshot!(report(&[
        "agent A {\n  initial behavior B {\n    state Wait { }\n    state Go for 1s { }\n  }\n}",
        "agent A {\n  initial behavior B {\n    state Loop for 1s { done { if chance(0.5) { goto Loop; } else { finish; } } }\n    state Rest for 1s { }\n  }\n}",
        "agent A { behavior B { state One for 1s { } state Two for 1s { } } }",
    ]));
}

#[test]
fn events_that_nothing_handles() {
    snapshot!(report(&[
        "event Ping();\nagent A { }\nagent B { on Ping() { } }\nspawn a = A {};\nworld { on start { send Ping() to a; } }",
        "event Ping(); event Pong();\nagent A { on Ping() { send Pong() to sender; } }",
    ]));
}

#[test]
fn lists_that_miss_their_purpose() {
    snapshot!(report(&[
        "agent A {\n  list Idle { }\n  aspect Never { use Idle; }\n}",
        "fact threat(t: int);\nagent A {\n  list Track while threat(_) {\n    when no longer threat(T) { log \"{T}\"; }\n  }\n}",
        "agent A {\n  var fuel = 3;\n  list Fly { when no longer fuel > 0 { } }\n  aspect Airborne while fuel > 0 { use Fly; }\n}",
    ]));
}

#[test]
fn what_any_type_or_path_uses_gets_no_warning() {
    clean(
        "event Ping(); fact threat(t: int);
        agent Base {
          const peer: Base;
          on start { send Ping() to self; send Ping() to peer; }
          behavior B {
            on start B { goto Third; }
            state First for 1s { done { if chance(0.5) { goto First; } } }
            state Second { }
            state Third { when threat(_) { goto Fourth; } }
            state Fourth runs Helper { }
            state Fifth { }
            state Sixth { }
          }
          behavior Helper { state Work for 1s { } }
          list Common { }
          list Commanded extends Common { }
          list Track while threat(1) { when no longer threat(2) { } }
        }
        agent Derived extends Base { on Ping() { start B; start B at Sixth; activate Commanded; } }",
    );
}

#[test]
fn long_chains_are_analysed_without_recursion() {
    const LENGTH: usize = 5_000;
    let chain = |link: fn(usize) -> String| (0..LENGTH).map(link).collect::<String>();
    let rules = chain(|i| format!("p{}(X) :- p{i}(X).\n", i + 1));
    let calls = chain(|i| format!("fn f{i}() -> int {{ return f{}(); }}\n", i + 1));
    let text = format!(
        "p0(1).\n{rules}{calls}fn f{LENGTH}() -> int {{ return randint(0, 2); }}\np0(f0()) :- not p{LENGTH}(2)."
    );
    let compiled = compiled(&text);
    snapshot!(rendered(&compiled.sources, &compiled.diagnostics));
}

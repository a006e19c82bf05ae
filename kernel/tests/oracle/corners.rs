//! Corners that generated cases reach too seldom for a quick run to rely on.

use tenet_kernel::Value;

use crate::engine::Engine;
use crate::model::SECOND;

fn answer(text: &str, query: &str) -> Vec<Vec<Value>> {
    let mut engine = Engine::new(text, true).unwrap();
    while engine.simulation.now().0 < SECOND {
        engine.run_instant(SECOND).unwrap();
    }
    let question = engine.prepare(query).unwrap();
    engine.ask(&question).unwrap()
}

#[test]
fn an_or_waits_for_a_variable_that_only_one_side_names() {
    let text = "p(3). p(4). q(1, 4). r(2). s(1).
        t(X, Y) :- s(X), p(Y), q(X, Y) or r(X).";
    assert_eq!(answer(text, "t(X, Y)"), [[Value::Int(1), Value::Int(4)]]);
}

#[test]
fn rules_of_a_predicate_that_is_only_written_see_relations() {
    let text = "relation owns(owner: A, thing: int);
        agent A { has(T) :- owns(_, T). on start { forget has(0); assert owns(self, 7) after 1s; } }
        spawn a = A {};";
    assert_eq!(answer(text, "a believes has(T)"), [[Value::Int(7)]]);
}

#[test]
fn events_from_outside_are_checked_and_keep_their_order() {
    let text = "event Say(n: int) importance n / 10;
        agent A { on Say(N) { log \"{N} from {sender}\"; } }
        spawn a = A {};";
    let mut engine = Engine::new(text, false).unwrap();
    engine.run_instant(0).unwrap();
    for (event, arguments, at, cause) in [
        ("Shout", &[][..], SECOND, "no event `Shout`"),
        ("Say", &[], SECOND, "0 values were given for the 1"),
        ("Say", &[Value::Bool(true)], SECOND, "`Say`: "),
        ("Say", &[Value::Int(1)], 0, "not in the future"),
    ] {
        let error = engine.send(event, arguments, "a", at).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    [2, 1, 10, 3].into_iter().for_each(|n| engine.send("Say", &[Value::Int(n)], "a", SECOND).unwrap());
    let logs: Vec<_> = engine.run_instant(SECOND).unwrap().into_iter().map(|log| log.text).collect();
    assert_eq!(logs, ["10 from none", "2 from none", "1 from none", "3 from none"]);
}

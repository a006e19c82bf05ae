//! `tenet why`.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{Folder, call};

const ROADS: &str = "tests/fixtures/questions/roads.tenet";
const AIR: &str = "tests/fixtures/questions/air.tenet";
const FALSE_BELIEF: &str = "tests/cases/worlds/false_belief.tenet";

/// What each question to a model prints.
fn transcript(model: &str, questions: &[&str]) -> String {
    let answer =
        |question| format!("$ {question}\n{}", call(&format!("why {model} {question}")).exits(0).stdout);
    questions.iter().map(answer).collect::<Vec<_>>().join("\n")
}

#[test]
fn facts_are_proved_down_to_what_is_stored() {
    assert_snapshot!(transcript(
        ROADS,
        &[
            "'road(1, 2, _)'",
            "'reach(2, 2)'",
            "'dist(3, D)'",
            "'open(2)'",
            "'linked(5, 4)'",
            "'round_trip(2, 3)'"
        ]
    ));
}

#[test]
fn aggregates_show_their_value_and_some_contributors() {
    assert_snapshot!(transcript(ROADS, &["'exits(1, _)'", "'exits(1, 5)'", "'longest(Km)'", "'pairs(N)'"]));
}

#[test]
fn any_condition_may_be_the_question() {
    assert_snapshot!(transcript(
        ROADS,
        &["'road(_, _, _)'", "'dist(P, D), D > 4.0'", "'dist(P, D), D > 5.0'", "'not closed(2)'"]
    ));
}

#[test]
fn a_missing_fact_blames_the_first_literal_that_fails() {
    assert_snapshot!(transcript(
        ROADS,
        &[
            "'reach(1, 5)'",
            "'open(3)'",
            "'remote(_)'",
            "'linked(1, 5)'",
            "'road(1, 7, _)'",
            "'road(A, A, _)'"
        ]
    ));
}

#[test]
fn a_missing_fact_names_what_holds_instead() {
    assert_snapshot!(transcript(ROADS, &["'dist(3, 9.0)'", "'dist(2, 1.0)'", r#"'name(1, "Inn")'"#]));
}

#[test]
fn a_proof_goes_from_beliefs_into_the_world() {
    assert_snapshot!(transcript(
        AIR,
        &[
            "'threat(jet)' --agent radar --at 2s",
            "'threat(jet)' --agent radar",
            "'A believes warning(T)'",
            "'hq believes warning(jet)'",
            "'world visible(self, hq, _)' --agent radar",
            "'commands(hq, radar)' --agent jet",
        ]
    ));
}

#[test]
fn false_beliefs_are_marked() {
    let question = r#"'within("marble", "room")' --at 3s"#;
    assert_snapshot!(transcript(
        FALSE_BELIEF,
        &[&format!("{question} --agent sally"), r#"'inside("marble", P)' --at 3s"#]
    ));
}

#[test]
fn lists_and_aspects_say_why_and_since_when() {
    assert_snapshot!(transcript(
        AIR,
        &[
            "'active(radar, Basics)'",
            "'active(radar, Search)'",
            "'active(radar, Track)' --at 2s",
            "'active(radar, Track)' --at 0s",
            "'active(self, Manual)' --agent radar",
            "'active(radar, Manual)' --at 1s",
            "'active(radar, Alert)'",
            "'active(jet, Alert)'",
        ]
    ));
}

#[test]
fn behaviors_say_what_started_them_or_what_keeps_them_idle() {
    assert_snapshot!(transcript(
        AIR,
        &[
            "'running(radar, Rotate)'",
            "'running(A, Follow(T))' --at 2s",
            "'running(radar, Follow(hq))' --at 2s",
            "'running(radar, Blink)' --at 5s",
            "'running(_, Fire)'",
            "'running(radar, Follow)' --at 0s",
            "'in_state(radar, Follow.Hold)' --at 2s",
            "'in_state(radar, Follow.Hold)' --at 5s",
        ]
    ));
}

#[test]
fn json_lists_steps_that_refer_to_each_other() {
    let outcome = call(&format!("why {AIR} 'fresh(jet)' --agent radar --at 2s --format json")).exits(0);
    assert_eq!((&outcome.json()["holds"], &outcome.json()["roots"]), (&json!(true), &json!([0])));
    assert_snapshot!(outcome.stdout);
    assert_eq!(call(&format!("why {ROADS} 'open(3)' --format json")).exits(0).json()["holds"], false);
}

#[test]
fn a_switch_does_not_lean_on_itself() {
    let model = "fact go();
        agent A {
          busy() :- active(self, Work).
          list Work while go() or busy() { }
          on start { believe go() for 1s; }
        }
        spawn a = A {};";
    let proof = Folder::with_model(model).call("why m.tenet 'active(a, Work)' --at 2s").exits(0).stdout;
    assert!(proof.contains("since 0s: switched on by its condition") && !proof.contains("see ["), "{proof}");
}

#[test]
fn a_best_value_that_beat_its_own_source_says_so() {
    let model = "fact low(min v: int); low(5). low(max(V - 1, 0)) :- low(V).";
    let proof = Folder::with_model(model).call("why m.tenet 'low(_)'").exits(0).stdout;
    assert!(proof.ends_with("low(0)   derived from a value that it has since beaten\n"), "{proof}");
}

#[test]
fn a_long_chain_takes_short_lines_and_one_step_for_each_link() {
    let folder = Folder::with_model("n(0). n(X + 1) :- n(X), X < 100000.");
    let proof = folder.call("why m.tenet 'n(100000)'").exits(0).stdout;
    assert_eq!(proof.lines().filter(|line| line.contains("by the rule")).count(), 100_000);
    assert!(proof.lines().all(|line| line.chars().count() < 120) && proof.contains("given at m.tenet:1"));
}

#[test]
fn a_proof_in_a_closure_takes_the_shortest_way_and_shares_what_repeats() {
    let model = "edge(X, (X + 1) % 200) :- X in 0..200. edge(3, 197).
        path(A, B) :- edge(A, B).
        path(A, C) :- path(A, B), edge(B, C).
        level(0). level(N) :- N in 1..=40, level(N - 1), level(N - 1).";
    let steps = |question: &str, name: &str| {
        let proof = Folder::with_model(model)
            .call(&format!("why m.tenet '{question}' --format json"))
            .exits(0)
            .json();
        let claims = proof["steps"].as_array().unwrap().iter().map(|step| step["claim"].as_str().unwrap());
        claims.filter(|claim| claim.starts_with(name)).count()
    };
    assert_eq!(steps("path(0, 199)", "path"), 6);
    assert_eq!(steps("level(40)", "level"), 41);
    assert!(Folder::with_model(model).call("why m.tenet 'level(40)'").exits(0).stdout.lines().count() < 200);
}

#[test]
fn a_wrong_question_is_refused() {
    call(&format!("why {ROADS} 'raod(1, 2, _)'")).exits(2).prints("").says("raod");
    call(&format!("why {AIR} 'threat(jet)' --agent sonar")).exits(2).says("there is no agent `sonar`");
    call(&format!("why {ROADS} 'closed(P), 1 / (P - 3) > 0'")).exits(1).says("zero");
}

#[test]
fn a_loaded_fact_names_its_file() {
    let folder = Folder::with_model(r#"fact road(a: int, b: int); load road from "roads.csv"; road(7, 8)."#);
    let proof = folder.with("roads.csv", "a,b\n1,2\n").call("why m.tenet 'road(_, _)'").exits(0).stdout;
    assert!(
        proof.contains("road(1, 2)   loaded from roads.csv")
            && proof.contains("road(7, 8)   given at m.tenet:1"),
        "{proof}"
    );
}

#[test]
fn a_negation_that_the_world_contradicts_is_marked() {
    let model = "
        fact wall(a: int, b: int); fact plan(a: int);
        world { wall(1, 2). wall(1, 9). wall(2, 3). }
        agent A { const limit = 5; on start { believe plan(7); } }
        spawn a = A {};";
    let folder = Folder::with_model(model);
    for (denied, truth) in [
        ("wall(1, _)", Some("wall(1, 2)")),
        ("wall(limit - 3, 3)", Some("wall(2, 3)")),
        ("(wall(1, B), B > limit)", Some("wall(1, 9)")),
        ("(wall(1, B), wall(B, _))", Some("wall(1, 2), wall(2, 3)")),
        ("wall(3, _)", None),
        ("wall(B, B)", None),
        ("plan(1)", None),
    ] {
        let proof =
            folder.call(&format!("why m.tenet 'not {denied}' --agent a --format json")).exits(0).json();
        let root = &proof["steps"][proof["roots"][0].as_u64().unwrap() as usize];
        assert_eq!((root["wrong"] == true, root["truth"].as_str()), (truth.is_some(), truth), "{denied}");
    }
}

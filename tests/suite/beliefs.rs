//! `tenet beliefs`.

use insta::assert_snapshot;
use serde_json::json;

use crate::repl_support::Repl;
use crate::support::{Folder, call};

const FALSE_BELIEF: &str = "tests/cases/worlds/false_belief.tenet";

const SCOUTS: &str = r#"
fact at(key thing: text, place: int);
fact plan(step: int);
relation leads(boss: agent, unit: agent);
leads(chief, scout).
at("flag", 1).

agent Chief { on start { tell at("ball", 7) to scout after 1s for 3s; } }
agent Scout {
  sees(P) :- world at("flag", P).
  recent(T) :- at(T, _) @ (At, _), At > 0s, now < At + 500ms.
  on start {
    believe plan(1);
    after 2s { forget plan(1); believe plan(2); believe plan(3); forget plan(3); believe at("flag", 4); }
    after 6s { die; }
  }
}
world { on start { after 3s { assert at("flag", 2); } } }
spawn chief = Chief {};
spawn scout = Scout {};
"#;

/// 2,000 agents share 50,000 roads and what follows from them. One has a road wrong, and then the world closes one.
const MAP: &str = "
fact road(from: int, to: int);
road(X, X + 1) :- X in 1..50000.
road(0, 1).
two(A, C) :- road(A, B), road(B, C).
agent Walker { on start { if self == walker[3] { believe road(-1, 0); } } }
spawn walker[2000] = Walker {};
world { on start { after 1s { retract road(0, 1); } } }
";

fn scouts(flags: &str) -> String {
    Folder::with_model(SCOUTS).call(&format!("beliefs m.tenet {flags}")).exits(0).stdout
}

#[test]
fn beliefs_stand_beside_the_truth() {
    assert_snapshot!(scouts("--at 2.25s"));
}

#[test]
fn wrong_lists_only_what_the_world_contradicts() {
    assert_snapshot!(call(&format!("beliefs {FALSE_BELIEF} --wrong --at 3s")).exits(0).stdout);
    let corrected = call(&format!("beliefs {FALSE_BELIEF} --wrong")).exits(0).says("no false beliefs at 5s");
    assert!(!corrected.stdout.contains("sally"));
}

#[test]
fn csv_and_json_have_the_same_columns() {
    let csv = "agent,belief,truth,instead,source,since,age,expires\n\
        scout,\"at(\"\"ball\"\", 7)\",false,,chief,1s,2s,4s\n\
        scout,\"at(\"\"flag\"\", 4)\",false,\"at(\"\"flag\"\", 2)\",scout,2s,1s,\n";
    assert_eq!(scouts("--at 3s --wrong --agent scout --format csv"), csv);
    let rows: serde_json::Value =
        serde_json::from_str(&scouts("--at 3s --wrong --agent scout --format json")).unwrap();
    let first = json!({
        "agent": "scout", "belief": "at(\"ball\", 7)", "truth": false, "instead": null,
        "source": "chief", "since": 1, "age": 2, "expires": 4,
    });
    assert_eq!((&rows[0], rows.as_array().unwrap().len()), (&first, 2));
}

#[test]
fn history_tells_when_and_how_each_belief_came_and_went() {
    assert_snapshot!(scouts("--history"));
}

#[test]
fn history_may_stop_early_and_follow_one_agent() {
    let csv = "agent,belief,source,gained,lost,how\n\
        chief,\"at(\"\"flag\"\", 1)\",(given),0s,,\n\
        chief,\"leads(chief, scout)\",(relation),0s,,\n";
    assert_eq!(scouts("--history --at 5s --agent chief --format csv"), csv);
}

#[test]
fn a_large_common_map_is_left_out_unless_it_is_changed_or_false() {
    let folder = Folder::with_model(MAP);
    let changed = folder.call("beliefs m.tenet --at 0s --format csv").exits(0).says("100000000 of `road`");
    let rows =
        ["walker[3],\"road(-1, 0)\",false,,walker[3],0s,0s,", "walker[3],\"two(-1, 1)\",false,,(derived),,,"];
    assert_eq!(changed.stdout.lines().skip(1).collect::<Vec<_>>(), rows);
    assert_eq!(
        folder.call("beliefs m.tenet --wrong --format csv").exits(0).stdout.lines().count(),
        1 + 2 * 2000 + 2
    );
    assert_eq!(folder.call("beliefs m.tenet --history --format csv").exits(0).stdout.lines().count(), 1 + 2);
}

#[test]
fn all_lists_common_knowledge_too() {
    let folder = Folder::with_model("n(X) :- X in 0..300. agent A { } spawn a = A {};");
    folder.call("beliefs m.tenet --format json").exits(0).prints("[]\n").says("300 of `n`; --all lists them");
    assert_eq!(folder.call("beliefs m.tenet --all").exits(0).stdout.lines().count(), 1 + 300);
}

#[test]
fn a_wrong_call_is_refused() {
    let folder = Folder::with_model(SCOUTS);
    folder.call("beliefs m.tenet --agent scout").exits(2).says("`scout` is not alive at 6s");
    folder.call("beliefs m.tenet --wrong --history").exits(2).says("cannot be used with");
}

/// The agent and the belief of each row.
fn false_beliefs(model: &str) -> Vec<String> {
    let csv = Folder::with_model(model).call("beliefs m.tenet --wrong --format csv").exits(0).stdout;
    csv.lines().skip(1).map(|line| line.split(",false").next().unwrap().to_owned()).collect()
}

#[test]
fn wrong_lists_causes_before_what_follows_from_them() {
    let model = "
        fact wet(place: int);
        world { wet(0). }
        slow(P) :- wet(P).
        avoid(P) :- slow(P).
        agent A { const place: int; on start { believe wet(place); } }
        spawn a = A { place: 1 };
        spawn b = A { place: 2 };";
    let expected = ["a,wet(1)", "b,wet(2)", "a,slow(1)", "b,slow(2)", "a,avoid(1)", "b,avoid(2)"];
    assert_eq!(false_beliefs(model), expected);
}

#[test]
fn what_rests_on_an_agents_own_notions_is_not_false() {
    let model = "
        fact link(a: int, b: int); fact wet(place: int); fact unused(place: int); fact fire(place: int);
        reach(0).
        reach(B) :- reach(A), link(A, B).
        far(P) :- reach(P), P > 0.
        slow(P) :- wet(P), not unused(P).
        fire(P) :- link(_, P).
        world { wet(0). fire(0). }
        agent A { on start { believe link(0, 1); believe wet(2); } }
        spawn a = A {};";
    assert_eq!(false_beliefs(model), ["a,wet(2)", "a,slow(2)", "a,fire(1)"]);
    let proof = Folder::with_model(model).call("why m.tenet 'far(1)' --agent a").exits(0).stdout;
    assert!(proof.contains("a believes far(1)") && !proof.contains("FALSE"), "{proof}");
}

#[test]
fn a_what_if_can_give_the_world_a_say() {
    let model = "fact door(key n: int, open: bool); agent A { door(1, true). } spawn a = A {};";
    let folder = Folder::with_model(model);
    let mut repl = Repl::start(folder.command("repl m.tenet"));
    assert!(repl.ask("beliefs --wrong").contains("no false beliefs"));
    repl.ask("assert door(1, false)");
    let wrong = repl.ask("beliefs --wrong");
    assert!(wrong.contains("door(1, true)  false  door(1, false)"), "{wrong}");
}

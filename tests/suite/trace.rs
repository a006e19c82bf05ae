//! `tenet run --trace`.

use serde_json::{Value, json};

use crate::support::Folder;

const GUARD: &str = r#"event Noise(level: int);
fact heard(level: int);
agent Guard {
  on Noise(L) { believe heard(L) for 2s; }
  list Alert while heard(_) { initial behavior Look { state Turn for 1s { done { log "all clear"; } } } }
}
agent Cat { on start { send Noise(3) to guard after 1500000001ns; } }
spawn guard = Guard {};
spawn cat = Cat {};
"#;

fn lines(folder: &Folder) -> Vec<Value> {
    folder.read("t.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Whether `line` has every field of `pattern`.
fn matches(line: &Value, pattern: &Value) -> bool {
    pattern.as_object().unwrap().iter().all(|(key, value)| line[key] == *value)
}

#[test]
fn a_trace_tells_the_run_in_order_between_a_header_and_an_end() {
    let folder = Folder::with_model(GUARD);
    folder.call("run m.tenet --trace t.jsonl --seed 5").exits(0);
    let lines = lines(&folder);
    let header =
        json!({"kind": "header", "format": "tenet-trace", "version": 1, "model": "m.tenet", "seed": 5});
    assert!(matches(&lines[0], &header), "{}", lines[0]);
    let story = [
        json!({"kind": "input", "input": "start", "agent": "guard", "ns": 0, "phase": "sim", "round": 0}),
        json!({"input": "event", "event": "Noise", "args": [3], "from": "cat", "time": 1.500000001, "ns": 1500000001}),
        json!({"kind": "belief", "predicate": "heard", "args": [3], "held": true, "until": 3.500000001}),
        json!({"kind": "switch", "list": "Alert", "active": true, "cause": "condition"}),
        json!({"kind": "behavior", "behavior": "Look", "change": "start"}),
        json!({"kind": "state", "state": "Turn", "change": "enter"}),
        json!({"kind": "input", "input": "timer", "source": "m.tenet:5:61"}),
        json!({"kind": "log", "text": "all clear"}),
        json!({"kind": "belief", "held": false, "phase": "pre", "time": 3.500000001}),
        json!({"kind": "switch", "list": "Alert", "active": false}),
        json!({"kind": "end", "reason": "quiet", "time": 3.500000001}),
    ];
    let mut rest = lines.iter();
    for step in story {
        assert!(
            rest.any(|line| matches(line, &step)),
            "no {step} in its place in:\n{}",
            folder.read("t.jsonl")
        );
    }
    assert_eq!(rest.next(), None);
}

#[test]
fn tracing_changes_no_result() {
    let folder = Folder::with_model(GUARD);
    for call in ["run m.tenet", "run m.tenet --json"] {
        assert_eq!(folder.call(&format!("{call} --trace t.jsonl")), folder.call(call).exits(0));
    }
}

#[test]
fn the_trace_of_a_failing_run_ends_with_the_error() {
    let folder =
        Folder::with_model("agent A { every 1s { log \"last\"; fail \"broken\"; } } spawn a = A {};");
    folder.call("run m.tenet --trace t.jsonl").exits(1);
    let [.., log, end] = &lines(&folder)[..] else { panic!("too few lines") };
    assert_eq!((&log["text"], &end["reason"]), (&json!("last"), &json!("error")));
    assert!(end["error"].as_str().unwrap().contains("broken"), "{end}");
}

#[test]
fn an_unwritable_path_is_reported_before_the_run() {
    let folder = Folder::with_model(GUARD).with("out/keep", "");
    folder.call("run m.tenet --trace gone/t.jsonl").exits(2).prints("").says("cannot write `gone/t.jsonl`");
    folder.call("run m.tenet --trace out").exits(2).prints("").says("cannot write `out`");
}

#[test]
fn a_trace_overwrites_no_input() {
    let folder = Folder::with_model("import \"rules.txt\"; fact p(n: int); load p from \"p.csv\";")
        .with("rules.txt", "q(1).")
        .with("p.csv", "n\n1\n")
        .with("other.tenet", "r(1).");
    std::fs::hard_link(folder.path("m.tenet"), folder.path("link")).unwrap();
    for file in ["m.tenet", "./rules.txt", "p.csv", "link", "other.tenet"] {
        let before = folder.read(file);
        folder.call(&format!("run m.tenet --trace {file}")).exits(2).says("would overwrite");
        assert_eq!(folder.read(file), before);
    }
}

#[test]
fn a_wrong_model_leaves_an_earlier_trace_alone() {
    let folder = Folder::with_model("agent {").with("t.jsonl", "earlier");
    folder.call("run m.tenet --trace t.jsonl").exits(2);
    assert_eq!(folder.read("t.jsonl"), "earlier");
}

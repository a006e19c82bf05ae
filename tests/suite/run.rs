//! `tenet run`.

use serde_json::json;

use crate::support::{Folder, call};

const CLOCK: &str = r#"
param gap = 1s;
tally lap: time;
tally size(odd: bool): int;
gauge level: int;
agent Clock {
  var n = 0;
  every gap { n += 1; log "tick {n}"; record lap = now; record size(n % 2 == 1) = n; record level = n; }
}
spawn clock = Clock {};
report ticks = clock.n;
until 3s;
"#;

#[test]
fn logs_and_reports_go_to_stdout_and_statistics_to_stderr() {
    let outcome = Folder::with_model(CLOCK).call("run m.tenet").exits(0);
    let outcome = outcome.prints("1s clock: tick 1\n2s clock: tick 2\n3s clock: tick 3\nticks = 3\n");
    let row = |name| {
        let line = outcome.stderr.lines().find(|line| line.starts_with(name)).unwrap();
        line.split_whitespace().collect::<Vec<_>>()
    };
    assert_eq!(row("tally")[..5], ["tally", "count", "mean", "deviation", "min"]);
    assert_eq!(row("lap")[..5], ["lap", "3", "2s", "1s", "1s"]);
    assert_eq!(row("size(true)")[..3], ["size(true)", "2", "2.0"]);
    assert_eq!(row("level"), ["level", "3", "1.0", "0", "3"]);
    outcome.says("reached the end time, 3s: 3 events, 1 agent alive");
}

#[test]
fn json_is_one_object_with_the_five_fields() {
    let outcome = Folder::with_model(CLOCK).call("run m.tenet --json --until 2500ms").exits(0);
    let (results, stderr) = (outcome.json(), &outcome.stderr);
    let fields: Vec<_> = results.as_object().unwrap().keys().collect();
    assert_eq!(fields, ["digest", "events", "metrics", "reports", "time"]);
    assert_eq!((&results["time"], &results["events"]), (&json!(2.5), &json!(2)));
    assert_eq!(results["reports"], json!({"ticks": 2}));
    assert_eq!(results["digest"].as_str().unwrap().len(), 16);
    let metrics = &results["metrics"];
    assert_eq!((&metrics["lap"]["count"], &metrics["lap"]["mean"]), (&json!(2), &json!(1.5)));
    assert_eq!((&metrics["size(false)"]["max"], &metrics["level"]["value"]), (&json!(2), &json!(2)));
    assert_eq!(stderr, "");
}

#[test]
fn json_holds_every_kind_of_value_and_exact_times() {
    let folder = Folder::with_model(
        r#"enum Side { red } struct Entry { term: int, note: text }
        agent A { var peer: agent = none; } spawn a = A {};
        report side = red; report entry = Entry(1, "a\"b"); report at = vec(1.0, 2.0); report all = [true];
        report who = a; report peer = a.peer; report long = 100000d + 1ns;"#,
    );
    let outcome = folder.call("run m.tenet --json").exits(0);
    let reports = concat!(
        r#""reports":{"side":"red","entry":{"term":1,"note":"a\"b"},"at":[1.0,2.0,0.0],"all":[true],"#,
        r#""who":"a","peer":null,"long":8640000000.000000001}"#
    );
    assert!(outcome.stdout.contains(reports), "{}", outcome.stdout);
}

#[test]
fn the_seed_and_the_params_fix_the_digest() {
    let folder = Folder::with_model(
        "param top = 1.0; agent A { var x = uniform(0.0, top); } spawn a = A {}; report x = a.x;",
    );
    let digest =
        |flags| folder.call(&format!("run m.tenet --json {flags}")).exits(0).json()["digest"].clone();
    assert_eq!(digest(""), digest("--seed 1 --check-undo"));
    assert_ne!(digest(""), digest("--seed 2"));
    assert_ne!(digest(""), digest("--set top=2.0"));
}

#[test]
fn set_changes_a_param_and_refuses_a_wrong_one() {
    let folder = Folder::with_model(CLOCK);
    folder.call("run m.tenet --set gap=2s").exits(0).prints("2s clock: tick 1\nticks = 1\n");
    folder.call("run m.tenet --set gpa=2s").exits(2).says("did you mean `gap`?");
    folder.call("run m.tenet --set gap=true").exits(2).says("--set gap");
    folder.call("run m.tenet --set gap").exits(2).says("`n=5`");
}

#[test]
fn warmup_discards_what_came_before() {
    let results = Folder::with_model(CLOCK).call("run m.tenet --json --warmup 1500ms").exits(0).json();
    assert_eq!(
        (&results["metrics"]["lap"]["count"], &results["metrics"]["lap"]["mean"]),
        (&json!(2), &json!(2.5))
    );
}

#[test]
fn a_wrong_time_gets_its_fix() {
    let folder = Folder::with_model(CLOCK);
    let fixes = [
        ("30", "`30s`"),
        ("30 s", "`30s`"),
        ("5m", "`5min`"),
        ("-1s", "negative"),
        ("soon", "such as `30s`"),
    ];
    for (time, fix) in fixes {
        folder.call(&format!("run m.tenet --until '{time}'")).exits(2).prints("").says("--until").says(fix);
    }
}

#[test]
fn the_summary_says_why_it_stopped_and_what_was_dropped() {
    let folder = Folder::with_model(
        "param halt = false; event Ping();
        agent Deaf {} agent Mortal { on start { die; } on Ping() {} }
        agent Caller { on start {
          send Ping() to deaf; send Ping() to deaf after 1s; send Ping() to mortal after 1s;
          after 500ms { if halt { stop; } }
        } }
        spawn deaf = Deaf {}; spawn mortal = Mortal {}; spawn caller = Caller {};",
    );
    let outcome = folder.call("run m.tenet").exits(0).says("nothing was left to happen after 1s");
    outcome.says("dropped 2 Ping sent to Deaf").says("dropped 1 message sent to dead agents");
    folder.call("run m.tenet --set halt=true").exits(0).says("the model said `stop` at 0.5s");
}

#[test]
fn an_error_follows_the_logs_before_it() {
    let folder = Folder::with_model(
        "agent A {\n  var n = 2;\n  every 1s { n -= 1; log \"{n}\"; log \"{7 / n}\"; }\n}\nspawn a = A {};\nreport n = a.n;",
    );
    let both = std::fs::File::create(folder.path("both")).unwrap();
    let status =
        folder.command("run m.tenet").stdout(both.try_clone().unwrap()).stderr(both).status().unwrap();
    assert_eq!(status.code(), Some(1));
    let printed = folder.read("both");
    assert!(printed.starts_with("1s a: 1\n1s a: 7\n2s a: 0\nerror: at 2s, in a: "), "{printed}");
    assert!(printed.contains("m.tenet:3:") && printed.contains("every 1s { n -= 1;"), "{printed}");
    folder.call("run m.tenet --json").exits(1).prints("").says("at 2s, in a");
}

#[test]
fn a_failing_report_loses_no_other() {
    let folder = Folder::with_model("param zero = 0;\nreport bad = 1 / zero;\nreport good = 2;");
    folder.call("run m.tenet").exits(1).prints("good = 2\n").says("m.tenet:2:");
    assert_eq!(folder.call("run m.tenet --json").exits(1).json()["reports"], json!({"bad": null, "good": 2}));
}

#[test]
fn endless_recursion_is_an_error_and_not_a_crash() {
    let folder =
        Folder::with_model("fn down(n: int) -> int { return 1 + down(n + 1); }\nreport depth = down(0);");
    folder.call("run m.tenet").exits(1).says("m.tenet:1:");
}

#[test]
fn verbose_shows_the_engine_on_stderr_only() {
    let folder = Folder::with_model(CLOCK);
    let quiet = folder.call("run m.tenet");
    assert!(!quiet.stderr.contains("tenet_kernel"));
    folder.call("run m.tenet -v").exits(0).prints(&quiet.stdout).says("tenet_kernel");
}

#[test]
fn a_single_server_queue_waits_as_theory_says() {
    let results = call("run bench/models/mm1.tenet --json").exits(0).json();
    let wait = results["metrics"]["wait"]["mean"].as_f64().unwrap();
    assert!((wait - 9.0).abs() < 0.5, "the mean wait is {wait}s");
    assert_eq!(results["reports"]["served"], 2_000_000);
}

//! `tenet query`.

use serde_json::json;

use crate::support::Folder;

const SCOUTS: &str = r#"
fact seen(place: int);
agent Scout {
  const place: int;
  every 1s { believe seen(place + floor(seconds(now))) for 1500ms; }
}
agent Flare { on start { believe seen(0); after 1s { die; } } }
world { secret(42). on start { after 1s { let flare = spawn Flare {}; } } }
spawn scout[2] = Scout { place: 10 * index };
spawn chief = Scout { place: 100 };
until 3s;
"#;

const TOWNS: &str = r#"town("東京", 37.5). town("Zürich", -0.25). town("a,\"b\"\nc", 1000.0)."#;

#[test]
fn a_table_is_aligned_by_display_width() {
    let table = ["Name           N", "Zürich     -0.25", r#"a,"b"\nc  1000.0"#, "東京        37.5"];
    let outcome = Folder::with_model(TOWNS).call("query m.tenet 'town(Name, N)'").exits(0);
    outcome.prints(&(table.join("\n") + "\n"));
}

#[test]
fn csv_and_json_quote_what_they_must() {
    let folder = Folder::with_model(TOWNS);
    let csv = "Name,N\nZürich,-0.25\n\"a,\"\"b\"\"\nc\",1000.0\n東京,37.5\n";
    folder.call("query m.tenet 'town(Name, N)' --format csv").exits(0).prints(csv);
    let rows = folder.call("query m.tenet 'town(Name, N), N > 0' --format json").exits(0).json();
    assert_eq!(rows, json!([{"Name": "a,\"b\"\nc", "N": 1000.0}, {"Name": "東京", "N": 37.5}]));
}

#[test]
fn in_csv_a_text_is_never_a_formula_and_a_negative_number_stays_one() {
    let folder = Folder::with_model(
        r#"p(" =1", -1). p("+1", -2). p("-1", -3). p("=A1", -4). p("@a", -5). p("a=b", -6)."#,
    );
    let csv = "T,N\n' =1,-1\n'+1,-2\n'-1,-3\n'=A1,-4\n'@a,-5\na=b,-6\n";
    folder.call("query m.tenet 'p(T, N)' --format csv").exits(0).prints(csv);
    assert_eq!(folder.call("query m.tenet 'p(T, -4)' --format json").json(), json!([{"T": "=A1"}]));
}

#[test]
fn no_solutions_and_no_variables_in_each_format() {
    let folder = Folder::with_model("p(1).");
    for (format, empty) in [("table", "X\n"), ("csv", "X\n"), ("json", "[]\n")] {
        let query =
            |condition| folder.call(&format!("query m.tenet '{condition}' --format {format}")).exits(0);
        query("p(X), X > 1").prints(empty);
        query("p(1)").prints("true\n");
        query("p(2)").prints("false\n");
    }
}

#[test]
fn a_long_answer_is_whole_in_each_format() {
    let folder = Folder::with_model("");
    let query = |format| folder.call(&format!("query m.tenet 'X in 0..25000' --format {format}")).exits(0);
    for format in ["table", "csv"] {
        assert!(
            query(format)
                .stdout
                .lines()
                .skip(1)
                .map(|line| line.trim().parse::<i32>().unwrap())
                .eq(0..25_000)
        );
    }
    assert_eq!(query("json").json().as_array().unwrap().len(), 25_000);
}

#[test]
fn the_default_time_is_the_end_of_the_run() {
    let folder =
        Folder::with_model("agent A { on start { after 7s { stop; } after 2s {} } } spawn a = A {};")
            .with("end.tenet", "until 5s;");
    let now = |flags| folder.call(&format!("query m.tenet 'T = now' --format csv {flags}")).exits(0);
    now("").prints("T\n7s\n");
    now("--with end.tenet").prints("T\n5s\n");
    now("--with end.tenet --at 6s").prints("T\n6s\n");
    now("--at 9s").prints("T\n7s\n").says("the model said `stop` at 7s");
}

#[test]
fn an_agent_answers_from_its_own_beliefs() {
    let folder = Folder::with_model(SCOUTS);
    let query = |rest| folder.call(&format!("query m.tenet --format csv {rest}")).exits(0);
    query("'seen(P)' --agent 'scout[1]' --at 1s").prints("P\n11\n");
    query("'seen(P)' --agent world/Flare#0 --at 1s").prints("P\n0\n");
    query("'secret(S)' --agent world").prints("S\n42\n");
    query("'seen(P)' --at 1s").prints("P\n");
}

#[test]
fn an_unknown_or_dead_agent_is_explained() {
    let folder = Folder::with_model(SCOUTS);
    let query = |rest| folder.call(&format!("query m.tenet 'seen(P)' {rest}")).exits(2).prints("");
    query("--agent cheif").says("there is no agent `cheif`").says("did you mean `chief`?");
    query("--agent nobody").says("scout[0], scout[1], chief, world");
    query("--agent scout").says("`scout[0]` to `scout[1]`");
    query("--agent 'scout[2]'").says("`scout[0]` to `scout[1]`");
    query("--agent world/Flare#0").says("`world/Flare#0` is not alive at 3s");
    query("--agent world/Flare#7 --watch").says("is not alive");
}

#[test]
fn a_wrong_query_exits_with_2_before_the_run_and_a_failing_one_with_1() {
    let folder = Folder::with_model("place(0). agent A { every 1s { fail \"too late\"; } } spawn a = A {};");
    folder.call("query m.tenet 'plaec(X)'").exits(2).prints("").says("did you mean `place`?");
    folder.call("query m.tenet 'place(X)'").exits(1).prints("").says("too late");
    folder
        .call("query m.tenet 'place(X), Y = 1 / X' --at 0s")
        .exits(1)
        .prints("")
        .says("place(X), Y = 1 / X");
}

#[test]
fn helper_rules_come_through_with() {
    let folder = Folder::with_model(SCOUTS).with("far.tenet", "far(P) :- seen(P), P > 50.");
    let outcome = folder.call("query m.tenet 'A believes far(P)' --with far.tenet --at 1s --format csv");
    outcome.exits(0).prints("A,P\nchief,101\n");
}

#[test]
fn watch_prints_solutions_as_they_come_and_go() {
    let folder = Folder::with_model(SCOUTS);
    let watch = |rest| folder.call(&format!("query m.tenet --watch {rest}")).exits(0);
    watch("'seen(P)' --agent chief --format csv")
        .prints("time,change,P\n1s,+,101\n2s,+,102\n2.5s,-,101\n3s,+,103\n");
    watch("'N = count(chief believes seen(_))' --at 1s")
        .prints("time  change  N\n  0s  +       0\n  1s  -       0\n  1s  +       1\n");
    let changes = watch("'chief believes seen(101)' --format json").json();
    assert_eq!(changes, json!([{"time": 1, "change": "+"}, {"time": 2.5, "change": "-"}]));
    watch("'seen(P)' --agent world/Flare#0 --format csv").prints("time,change,P\n1s,+,0\n2s,-,0\n");
    watch("'seen(7)' --format json").prints("[]\n");
}

#[test]
fn a_watch_that_fails_keeps_what_it_saw() {
    let folder = Folder::with_model("p(1). agent A { every 1s { fail \"too late\"; } } spawn a = A {};");
    let outcome = folder.call("query m.tenet 'p(X)' --watch --format json").exits(1).says("too late");
    assert_eq!(outcome.json(), json!([{"time": 0, "change": "+", "X": 1}]));
}

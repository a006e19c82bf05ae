//! Text that does not parse. Each snapshot holds the sources beside their messages.

mod snapshot;

use snapshot::{beside, rendered, snapshot};
use tenet_lang::syntax::{self, limits};
use tenet_lang::{Diagnostic, Sources};

fn render(text: &str, errors: &[Diagnostic]) -> String {
    assert!(!errors.is_empty(), "this should not parse: {text}");
    let mut sources = Sources::new();
    sources.add("model.tenet", text);
    rendered(&sources, errors)
}

fn report_with(texts: &[&str], parse: impl Fn(&str) -> Vec<Diagnostic>) -> String {
    texts.iter().map(|text| beside(text, &render(text, &parse(text)))).collect()
}

fn errors(text: &str) -> Vec<Diagnostic> {
    syntax::parse_file(0, text).1
}

fn report(texts: &[&str]) -> String {
    report_with(texts, errors)
}

/// Each text as the body of a function.
fn report_statements(texts: &[&str]) -> String {
    let files: Vec<String> = texts.iter().map(|text| format!("fn f() {{ {text} }}")).collect();
    report(&files.iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn all_errors_in_one_pass() {
    snapshot!(report(&["\
event Echo(range float);
agent Radar {
  var bearing = 0.0
  threat(T) :- track(T, R), R < .
  on Echo(R) if R > {
    bearing = (bearing + 6.0;
    if bearing 3 { start; } else { stop; }
  }
  behaviour Rotate { state Turn for 1s { } }
  list Search while { on start { goto turn; } }
}
spawn radar = Radar {};"]));
}

#[test]
fn missing_ends() {
    snapshot!(report(&[
        "param n = 3\nparam m = 4",
        "edge(1, 2)\nedge(2, 3);",
        "reach(A) :- edge(A, B)\nreach(B) :- edge(B, _); edge(_, B).",
        "fact edge(a: int, b: int).\nedge(1, 2).",
        "agent A {\n  on start {\n    believe p(1).\n    x = 1\n    after 1s { die }\n  }\n}",
        "spawn a = A {}\nspawn b = B {};",
        "p(1).p(2).",
        "a(X) :- b(X).c(X) :- d(X).",
    ]));
}

#[test]
fn unpaired_brackets_and_quotes() {
    snapshot!(report(&[
        "agent A {\n  on start {\n    if x { die; }\n\n  on Ping() {\n    die;\n  }\n}",
        "agent A { }\n}",
        "p(1, 2.\nq(3].",
        "fn f() { log \"hello; }",
        "p(1). /* to do",
    ]));
}

#[test]
fn habits_from_prolog_and_souffle() {
    snapshot!(report(&[
        "% family\nparent('ann', 'bo'). % another",
        "# comment\np(1).",
        "a(X) :- b(X), \\+ c(X), !d(X), X \\= 3, X =< 9.",
        "a(Y) :- b(X), Y is X + 1.",
        ".decl edge(a: number, b: number)",
        "?- edge(1, X).",
        "alarm :- smoke().",
        "a(X) <- b(X).",
    ]));
}

#[test]
fn habits_from_other_languages() {
    snapshot!(report_statements(&[
        "if a && b || c { }",
        "x++;",
        "x == 1;",
        "x + 1",
        "let y = x ** 2;",
        "if 0 < x < 9 { }",
        "if x not in xs { }",
        "if a { } elif b { } else { }",
        "let e = Entry { term: 1 };",
        "let xs: list<int> = [];",
        "print \"hi\";",
        "log \"at\", x;",
        "for (i = 0; i < 3; i += 1) { }",
    ]));
}

#[test]
fn literals() {
    snapshot!(report(&[
        "until 30 s;",
        "until 5sec;",
        "until 2 minutes;",
        "const a = 0x1F;",
        "const a = 9223372036854775808;",
        "const a = 1e999;",
        "const a = 200000d;",
        "const a = 0.1ns;",
        "const a = 1.;",
        "const a = .5;",
        "p(“café”, ‘b’).",
        "load p from \"C:\\data\\p.csv\";",
        "const a = 5 € 3;",
    ]));
}

#[test]
fn interpolation() {
    snapshot!(report_statements(&[
        r#"log "é\t{x +} and {y z}";"#,
        r#"log "at {x";"#,
        r#"log "at {}";"#,
        r#"log "{x:5} {y:.2f}";"#,
        r#"fail "{p(\"a\", 1 s)}";"#,
    ]));
}

#[test]
fn names() {
    snapshot!(report(&[
        "fact loan(for: text);",
        "agent A { var while = 1; on start { for = 2; let X = 1; } }",
        "or(1, 2).",
        "agent radar { }",
        "enum Side { Red, blue }",
        "Parent(1, 2).",
        "agnet Radar { var x = 1; }",
        "function f() { return; }",
        "fact p(kye a: int);",
    ]));
}

#[test]
fn misplaced_and_misshapen() {
    snapshot!(report(&[
        "agent A { fact p(a: int); let x = 1; log \"hi\"; }",
        "on start { die; }",
        "fn f() { var x = 1; }",
        "fn f() { send Ping() after 1s to b; }",
        "agent A { on { } state S 1s { } initial initial behavior B { } }",
        "agent A { x: int; }",
        "event Ping(a: );",
        "agent",
    ]));
}

#[test]
fn queries_and_settings() {
    let query = report_with(&["", "p(X", "p(X) q(X)", "p(X) by", "p(X);"], |text| {
        syntax::parse_condition(0, text).unwrap_err()
    });
    let setting = report_with(&["3 4", "1 +"], |text| syntax::parse_expression(0, text).unwrap_err());
    snapshot!(query + &setting);
}

#[test]
fn a_byte_order_mark_and_crlf_change_no_message() {
    let clean = "param a = ;\nparam b = 1\nparam c = \"x;\n";
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    assert_eq!(render(&saved, &errors(&saved)), render(clean, &errors(clean)));
}

#[test]
fn text_past_a_limit_is_refused_in_a_few_lines() {
    let texts = [
        format!("const a = {}1{};", "(".repeat(200_000), ")".repeat(200_000)),
        format!("fn f() {{ {} }}", "if a { ".repeat(1_000)),
        format!("const a = 1{};", " + 1".repeat(500_000)),
        format!("const a = {}true;", "not ".repeat(100_000)),
        format!("const a = {}1{};", "(".repeat(200), format!("{})", " + 1".repeat(100)).repeat(200)),
        format!("p() :- q(){}.", ", q()".repeat(limits::MAX_LITERALS)),
    ];
    let messages: String = texts.iter().map(|text| render(text, &errors(text))).collect();
    snapshot!(messages);
}

#[test]
fn only_the_first_errors_are_kept() {
    for line in ["param = 1;\n", "$\n", "const a = 1 s;\n"] {
        let found = errors(&line.repeat(10_000));
        assert_eq!(found.len(), limits::MAX_ERRORS);
        assert!(found[limits::MAX_ERRORS - 1].notes.concat().contains("only the first"));
    }
}

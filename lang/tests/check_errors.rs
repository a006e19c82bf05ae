//! Models that parse but are wrong or doubtful. Each snapshot holds the sources beside their messages.

mod snapshot;

use snapshot::{beside, rendered, snapshot};
use tenet_lang::{MemoryFiles, Options, compile};

fn report_with(text: &str, options: &Options) -> String {
    let compiled = compile("model.tenet", &mut MemoryFiles::new().with("model.tenet", text), options);
    assert!(!compiled.diagnostics.is_empty(), "something should be said of: {text}");
    beside(text, &rendered(&compiled.sources, &compiled.diagnostics))
}

fn report(texts: &[&str]) -> String {
    texts.iter().map(|text| report_with(text, &Options::default())).collect()
}

#[test]
fn unknown_names() {
    snapshot!(report(&[r#"event Echo(range: flaot, name: string);
tally wait: time;
edge(1, 2). alarm().
agent Radar {
  var bearing = 0.0;
  on Ecko(R) { baering = R; }
  on start { if egde(1, X), X > 1 { start Swep; } }
  on start { if alarm { record wiat = 1s; activate Serch; believe fresh(1); } }
  behavior Sweep { state Turn { done { goto Trun; } } }
  list Search { fn step() { } }
  on enter Sweep.Tunr { step(); }
}
spawn radar = Rader {};
spawn other = Radar { bearign: 1.0 };
report turned = other.baring + radar.bearing;"#]));
}

#[test]
fn habits_from_prolog_and_souffle() {
    snapshot!(report(&[
        "parent(tom, \"bob\").\nchild(C) :- parent(_, C).",
        "fact likes(who: symbol);\nname(Tom).",
        "event Ping(n: int);\nagent A { on Ping(amount) { after 30 { } } every 1.5 { if now > 10 { } } }",
        "p(1).\nq(X) :- X == 1.\nagent A { on start { p(2); } }",
    ]));
}

#[test]
fn types() {
    snapshot!(report(&[
        r#"struct Entry { term: int }
event Note(what: text);
agent B { }
agent A {
  var n = 0;
  var other: B = self;
  fn half(x: int) -> int { if x > 0 { return x / 2.0; } }
  on start {
    n += 0.5;
    let xs = [];
    let ys = [1, "two"];
    log "{n + true} {Entry(1).trem} {half(1, 2)} {n[0]} {sqrt(1s)} {min(n)}";
    send Note("at " + n) to 3;
    if n { return 1; }
    for x in 0.0..1.0 { log "{x}"; }
  }
}"#,
        "age(\"ann\", 3).\nage(\"bo\", \"old\").\nage(\"cy\").\nold(P) :- age(P, N), N > \"3\".",
        "enum Side { red }\nenum Light { red }\nconst which = red;",
    ]));
}

#[test]
fn types_that_cannot_be_inferred() {
    snapshot!(report(&[
        "const a = b + 1;\nconst b = a;\nconst c = a;",
        "p(X) :- p(X).\nq(X) :- p(X).",
        "p([1]).\nagent A { var x; var xs = []; }",
        "agent A { var x = nothing; }\nextend A { override var x = 1; }",
    ]));
}

#[test]
fn declarations() {
    snapshot!(report(&[
        "const n = 1;\nparam n = 2;\nconst now = 1s;\nparam size: int;\nuntil 1s;\nuntil 2s;",
        "struct Node { next: [Node] }\nfact p(min a: int, max b: int, c: [int]);\nrelation r(a: int);\ntally t: text;",
        "p(1).\nload p from \"p.csv\";\nfn p() { }\nworld { var x: int; }",
        "agent A { const a: int; const b: time; }\nspawn one = A {};\nspawn two = A { a: 1, a: 2, b: 1s };",
        "agent A { var a = b; var b = 1; }",
        "agent A { var a = twice(); var b = 1; fn twice() -> int { return 2 * b; } }",
        "import \"absent.tenet\";\nspawn a = FromThere {};",
    ]));
}

#[test]
fn a_struct_is_refused_before_it_grows_without_bound() {
    let doubling: String = (0..20).map(|n| format!("struct S{n} {{ a: S{0}, b: S{0} }}\n", n + 1)).collect();
    let text = doubling + "struct S20 { x: int }\nfact p(s: S0);";
    let compiled = compile("m", &mut MemoryFiles::new().with("m", text), &Options::default());
    let titles: Vec<_> = compiled.diagnostics.iter().map(|error| error.title.as_str()).collect();
    assert_eq!(titles, ["the struct `S9` holds more than 1024 values"]);
}

#[test]
fn variables() {
    snapshot!(report(&[
        "p(1).
head(X, Y) :- p(X).
tested(X) :- X > 1, Y = X + 1, p(Y + 1).
negated(X) :- not p(X).
sided(X) :- p(X) or p(Y).
circle(X) :- X = Y + 1, Y = X - 1.
smooth(X) :- X in 0.0..1.0.
blank(_) :- p(1).",
        "agent A { peer(B) :- B is A. on start { if peer(P) { P = self; } log \"{P}\"; } }",
    ]));
}

#[test]
fn inheritance() {
    snapshot!(report(&[
        "agent A { var x = 1; fn f() { } fn g(n: int) { } on start { y = 1; } }
agent B extends A {
  fn f() { super.h(); }
  override fn g(n: text) { }
  override var x: float = 2.0;
  override behavior Idle { }
}
agent C extends B { }",
        "agent A extends B { }\nagent B extends A { }",
        "agent A { list L { behavior Go { } } on start { start Go; } }\nagent B extends A { override list L { } }",
    ]));
}

#[test]
fn behaviors_and_lists() {
    snapshot!(report(&[
        "agent A {
  const limit = 1;
  behavior Go(n: int) { state S { enter { n = 2; limit = 3; } exit { goto S; } } state Log; }
  list Own { behavior Go { } initial behavior Run(n: int) { } }
  list Auto priority limit while limit > 0 { activate when limit > 1; }
  list Heir extends Own { behavior Run(n: int) { } }
  on start { start Go; activate Auto; finish; break; log \"{elapsed}\"; }
}",
        "agent A { list L { var x = 1; on start { x = 2; } } private fn f() { } enter { } }",
        "agent A { list L extends L { } aspect S { use S; } }",
    ]));
}

#[test]
fn shared_states_that_no_behavior_places() {
    snapshot!(report(&[
        "agent A { var n = 0; state Log for 3 { enter { n = \"many\"; } } }",
        "agent A { state Retry for 1s { done { if elapsed > 0s { goto Aim; } log \"{tries}\"; finish; } } }",
        "agent A { state Log { } state Spare { } }\nagent B extends A { initial behavior Go { state Log; } }",
    ]));
}

#[test]
fn a_when_cannot_bind_a_sequence() {
    snapshot!(report(&[
        "agent A { var jobs: [int]; when J = jobs { log \"{J}\"; } }",
        "struct Plan { steps: [int] }\nagent A { var plans: [Plan]; when no longer P in plans { log \"{P}\"; } }",
    ]));
}

#[test]
fn sight() {
    snapshot!(report(&["relation sees(a: A, b: A);
fact p(n: int);
tally wait: time;
agent A {
  var x = 0;
  sees(self, self).
  late() :- now - 5s > 1s.
  on start {
    log \"{other.x} {sender.x} {wait.mean} {level}\";
    if other believes p(1), running(other, B) { world.level = 1; }
    ask world { level = x; }
  }
  behavior B { }
}
world { var level = 0; }
spawn other = A {};
mine(self) :- world p(_).
const known = p(1);
report longest = wait.value;"]));
}

#[test]
fn what_is_not_supported_yet() {
    snapshot!(report(&[
        "event E();
agent A { }
agent B { part a = A {}; forward E; on start { assert contains(self, a); inject shuffle(); expect true; } }"
    ]));
}

#[test]
fn a_syntax_error_hides_only_what_may_follow_from_it() {
    snapshot!(report(&["const a = 1 +;\nconst b = a;\nconst c: int = \"three\";"]));
}

#[test]
fn warnings() {
    snapshot!(report(&[
        "edge(1, 2).\nreach(Start, Goal) :- edge(Start, Goal), edge(Gaol, _Other).\nsource(A) :- edge(A, B).",
        "event Echo(range: float);\nagent Radar { var range = 1.0; on Echo(Range) { log \"{Range}\"; } }",
    ]));
}

#[test]
fn settings() {
    let with = |name: &str, value: &str| {
        let options = Options { set: vec![(name.into(), value.into())], with: Vec::new() };
        report_with("param nodes = 3; param delay = 1s; const side = 2;", &options)
    };
    let settings = [("ndoes", "4"), ("speed", "4"), ("side", "4"), ("delay", "30"), ("nodes", "4 +")];
    snapshot!(settings.map(|(name, value)| with(name, value)).concat());
}

#[test]
fn queries() {
    let text = "fact reach(a: int, b: int); agent Radar { var bearing = 0; }";
    let model = compile("m", &mut MemoryFiles::new().with("m", text), &Options::default()).model.unwrap();
    let refusal = |query: &str| {
        let (sources, errors) = model.query(query, None).unwrap_err();
        beside(query, &rendered(&sources, &errors))
    };
    let queries =
        ["raech(1, X), X > 1", "reach(X)", "X = bearing", "X = self", "X = randint(0, 9)", "active(A)"];
    snapshot!(queries.map(refusal).concat());
}

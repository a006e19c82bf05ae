//! Models that compile, and the program that they give.

use tenet_lang::ir::{ExprKind, Literal, LiteralKind, Local, Node, Program, Source, StmtKind, Term};
use tenet_lang::{Compiled, MemoryFiles, Model, Options, compile};

fn compiled(text: &str) -> Compiled {
    compile("model.tenet", &mut MemoryFiles::new().with("model.tenet", text), &Options::default())
}

fn sound(compiled: Compiled) -> Model {
    let told: Vec<_> = compiled.diagnostics.iter().map(|one| one.render(&compiled.sources, false)).collect();
    compiled.model.unwrap_or_else(|| panic!("{}", told.join("\n")))
}

fn model(text: &str) -> Model {
    sound(compiled(text))
}

fn columns(program: &Program, name: &str) -> Vec<String> {
    let predicate = program.predicates.iter().find(|predicate| *predicate.name == *name).unwrap();
    predicate.columns.iter().map(|column| program.type_name(&column.ty)).collect()
}

/// The literals in brief, with `h` for a hidden variable.
fn outline(program: &Program, locals: &[Local], literals: &[Literal]) -> String {
    let name = |local: usize| if locals[local].name.is_empty() { "h" } else { &locals[local].name };
    let brief = |literal: &Literal| match &literal.kind {
        LiteralKind::Atom(atom) => {
            let term = |term: &Term| if let Term::Local(local) = term { name(*local) } else { "_" };
            let source = match atom.source {
                Source::Own => String::new(),
                Source::World => "world ".into(),
                Source::BeliefsOf(agent) => format!("{} believes ", name(agent)),
            };
            let terms: Vec<_> = atom.terms.iter().map(term).collect();
            format!("{source}{}({})", program.predicates[atom.predicate].name, terms.join(" "))
        }
        LiteralKind::Equal(local, _) => format!("{} =", name(*local)),
        LiteralKind::InRange { local, .. } | LiteralKind::InSeq(local, _) => format!("{} in", name(*local)),
        LiteralKind::Test(_) => "test".into(),
        LiteralKind::Or(branches) => {
            let branches: Vec<_> = branches.iter().map(|branch| outline(program, locals, branch)).collect();
            format!("({})", branches.join(" or "))
        }
    };
    literals.iter().map(brief).collect::<Vec<_>>().join(", ")
}

/// A query's variables with their types, and then its literals.
fn asked(model: &Model, text: &str, asked: Option<usize>) -> String {
    let query = model
        .query(text, asked)
        .unwrap_or_else(|(sources, errors)| panic!("{}", errors[0].render(&sources, false)));
    let (program, condition) = (model.program(), &query.search.condition);
    let named = condition.named.iter().map(|&local| &query.locals[local]);
    let named: Vec<_> =
        named.map(|local| format!("{}:{}", local.name, program.type_name(&local.ty))).collect();
    format!("{} | {}", named.join(" "), outline(program, &query.locals, &condition.literals))
}

#[test]
fn inferred_types_do_not_depend_on_order() {
    let mut lines = vec![
        "agent Animal { known(self). var reach = far; }",
        "agent Hare extends Animal { near_by(X) :- whole(X), X < reach. }",
        "agent Fox extends Animal { } agent Tree { } spawn hare = Hare {}; spawn fox = Fox {};",
        "spawn oak = Tree {}; const far = half * 2; param half = 1.5;",
        "whole(1). mixed(1). mixed(2.5). both(X) :- mixed(X), whole(X).",
        "either(X) :- whole(X) or mixed(X). total(sum(X where either(X))) :- whole(_).",
        "beast(hare). beast(none). beast(fox).",
        "thing(X) :- beast(X). thing(oak). nobody(none).",
        "even(X) :- odd(X), whole(X). odd(X) :- even(X), whole(X).",
    ];
    let expected = [
        ("known", "Animal"),
        ("near_by", "int"),
        ("mixed", "float"),
        ("both", "int"),
        ("either", "float"),
        ("total", "float"),
        ("beast", "Animal"),
        ("thing", "agent"),
        ("nobody", "agent"),
        ("odd", "int"),
    ];
    for _ in 0..lines.len() {
        lines.rotate_left(1);
        for _ in 0..2 {
            lines.reverse();
            let model = model(&lines.join("\n"));
            for (predicate, ty) in expected {
                assert_eq!(columns(model.program(), predicate), [ty], "{predicate} in {lines:#?}");
            }
        }
    }
}

#[test]
fn conditions_come_in_a_safe_order() {
    let model = model(
        "fact p(a: int, b: int); fact f(x: float); fact seen(who: agent); enum Side { red } enum Light { red }
         fact light(l: Light);
         agent Radar { var range = 1.0; initial behavior Work { state On { } } }
         agent Ship { behavior Work(load: text) { } } spawn ship = Ship {};",
    );
    let cases = [
        ("X > 1, not p(Y, X), p(X, Y)", "X:int Y:int | p(X Y), test, test"),
        ("p(X - 1, Y), p(Y - 1, X)", "X:int Y:int | p(h Y), h =, p(h X), h ="),
        ("Y = X, X = 2", "Y:int X:int | X =, Y ="),
        ("X = Y, p(X, _) and X == 3", "X:int Y:int | p(X _), Y =, X ="),
        ("f(X), p(X, _)", "X:int | f(h), p(X _), h ="),
        ("f(X) or p(X, _)", "X:float | (f(X) or p(h _), X =)"),
        ("X in 0..9, X = 2.5", "X:float | X =, test"),
        ("p(X, Y) or f(X), Y in [1, 2]", "X:float Y:int | Y in, (p(h Y), X = or f(X))"),
        ("not p(X, _), not f(X), N = count(p(X, X))", "N:int | test, test, N ="),
        ("seen(R), R.range > 1, R is Radar", "R:Radar | seen(R), test, test, Radar(R)"),
        ("A believes seen(T), not seen(T)", "A:agent T:agent | agent(A), A believes seen(T), test"),
        ("_ believes f(X)", "X:float | agent(h), h believes f(X)"),
        ("running(A, Work)", "A:agent | (Work(A _) or Work(A _ _))"),
        ("running(ship, Work(L))", "L:text | h =, Work(h _ L)"),
        ("light(L), L != red, light(Light.red)", "L:Light | light(L), test, h =, light(h)"),
    ];
    for (query, expected) in cases {
        assert_eq!(asked(&model, query, None), expected, "{query}");
    }
    let of_radar = "world (R.range > range, R is Radar), seen(R)";
    assert_eq!(asked(&model, of_radar, Some(1)), "R:Radar | world Radar(R), test, seen(R)");
}

#[test]
fn a_stamp_reads_only_the_best_fact() {
    let model = model("fact bid(job: int, min cost: int); fact seen(job: int);");
    let cases = [
        ("bid(J, C) @ (At, _)", "J:int C:int At:time | bid(J C), bid(J C)"),
        ("bid(J, _) @ (_, From)", "J:int From:agent | bid(J h), bid(J h)"),
        ("seen(_) @ (At, _)", "At:time | seen(_)"),
    ];
    for (query, expected) in cases {
        assert_eq!(asked(&model, query, None), expected, "{query}");
    }
}

#[test]
fn is_narrows_what_is_bound_already() {
    model(
        "event Echo(target: agent); fact seen(who: agent); fact height(h: float);
         agent Jet { var up = 1.0; on start { ask world { assert height(sender.up); } } }
         agent Radar {
           var friend: agent = none;
           on Echo(T) { if world (H = T.up, T is Jet) { log \"{H}\"; } }
           on Echo(T) if T is Jet { if world (friend is Jet, friend.up > T.up) { log \"below\"; } }
           high(T) :- seen(T), (T is Jet, world (T.up > 1)) or T is Radar.
         }",
    );
}

#[test]
fn a_model_may_reuse_built_in_names() {
    let model = model("count(3). near(1, 2). active(1). agent A { startup list L { } }");
    let query = "count(X), N = count(near(_, _)), active(N), active(B, L)";
    assert_eq!(asked(&model, query, None), "X:int N:int B:agent | count(X), N =, active(N), L(B)");
}

#[test]
fn candidates_come_best_first() {
    let model = model(
        "agent A {
           fn f() -> int { return 0; }
           on start { log \"{f()}\"; }
           startup list Low priority -1 { override fn f() -> int { return 1; } }
           startup list High priority 1 { override fn f() -> int { return super.f(); } }
           startup list Plain { override fn f() -> int { return 3; } }
           startup list Heir extends Plain { }
         }",
    );
    let (program, mut found) = (model.program(), Vec::new());
    let agent = &program.agent_types[1];
    Node::Routine(&program.routines[agent.handlers[0].routine]).walk(&mut |node| {
        if let Node::Expr(expr) = node
            && let ExprKind::Call(candidates, _) = &expr.kind
        {
            found.extend(candidates.iter().map(|&(list, _)| &*agent.lists[list].name));
        }
    });
    assert_eq!(found, ["High", "Heir", "Plain", "A"]);
}

#[test]
fn inherited_code_keeps_the_names_that_it_was_written_with() {
    let model = model(
        "const speed = 1; agent A { on start { log \"{speed}\"; } } agent B extends A { var speed = 2.0; }",
    );
    let (program, mut kinds) = (model.program(), Vec::new());
    Node::Routine(&program.routines[program.agent_types[2].handlers[0].routine]).walk(&mut |node| {
        if let Node::Expr(expr) = node {
            kinds.push(&expr.kind);
        }
    });
    assert!(matches!(kinds[..], [ExprKind::Global(0)]), "{kinds:?}");
}

#[test]
fn a_later_block_copies_the_members_and_the_locals_that_it_uses() {
    let model = model(
        "agent A { behavior B(n: int) { var m = 1; state S { enter {
           let unused = 1; let used = 2; after 1s { ask world { log \"{used} {m}\"; } }
         } } } }",
    );
    let taken = |name: &str| {
        let routine = model.program().routines.iter().find(|routine| *routine.name == *name).unwrap();
        (
            routine.members,
            routine.parameters.iter().map(|&local| &*routine.locals[local].name).collect::<Vec<_>>(),
        )
    };
    assert_eq!(taken("after"), (2, vec!["n", "m", "used"]));
    assert_eq!(taken("ask world"), (0, vec!["used", "m"]));
}

#[test]
fn imports_are_read_once_and_in_place() {
    let mut files = MemoryFiles::new()
        .with("main.tenet", "spawn a = A {}; import \"lib/b.tenet\"; spawn c = A {}; import \"lib/b.tenet\";")
        .with("lib/b.tenet", "import \"../main.tenet\"; agent A { } spawn b = A {};")
        .with("more.tenet", "spawn d = A {};");
    let options = Options { with: vec!["more.tenet".into()], ..Options::default() };
    let model = sound(compile("main.tenet", &mut files, &options));
    assert_eq!(model.program().groups.iter().map(|group| &*group.name).collect::<String>(), "abcd");
}

#[test]
fn a_setting_takes_the_type_of_its_param() {
    let mut files = MemoryFiles::new().with("m", "param rate = 0.5; param title = \"x\"; param n: int;");
    let set = [("rate", "1"), ("rate", "2"), ("title", "north, by 2"), ("n", "3")];
    let options =
        Options { set: set.map(|(name, value)| (name.into(), value.into())).into(), with: Vec::new() };
    let model = sound(compile("m", &mut files, &options));
    let program = model.program();
    let values = program.globals.iter().map(|global| match &program.routines[global.value].body[0].kind {
        StmtKind::Return(Some(value)) => format!("{:?}", value.kind),
        other => panic!("{other:?}"),
    });
    assert_eq!(values.collect::<Vec<_>>(), ["Float(2.0)", "Text(\"north, by 2\")", "Word(3)"]);
}

#[test]
fn text_at_the_limits_is_checked() {
    let nested = |open: &str, core: &str, close: &str, n: usize| open.repeat(n) + core + &close.repeat(n);
    let chain = (0..5_000).map(|n| format!("p{n}(X) :- p{}(X).\n", n + 1)).collect::<String>();
    for text in [
        format!("const n = 1{};", " + 1".repeat(1_990)),
        format!("const b = {}true;", "not ".repeat(1_990)),
        format!("const b = true{};", " and true".repeat(990)),
        format!("p(1). report n = {};", nested("count(p(_), 0 < ", "1", ")", 200)),
        format!("world {{ on start {{ let x = 1; {} }} }}", nested("after 1s { ", "log \"{x}\";", " }", 240)),
        format!("{chain} p5000(1)."),
    ] {
        model(&text);
    }
    let deep_or = format!("p(1). q(X) :- {}.", nested("(p(X), p(X) or ", "p(X)", ")", 100));
    assert_eq!(compiled(&deep_or).diagnostics.len(), 1);
}

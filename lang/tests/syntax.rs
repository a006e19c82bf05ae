//! Text that parses, and the tree that it gives.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tenet_lang::ast::{Expr, ExprKind, ItemKind, Piece, StatementKind};
use tenet_lang::{Sources, syntax};

/// Every construct, with a space between any two tokens that may have one.
const EVERYTHING: &str = r#"
import "std/resource" ; param n : int = 3 ; const c = [ 0.0 ; n ] ; enum Side { red , blue , }
struct Entry { term : int , values : [ text ] } event Alarm ( level : int ) importance level ;
fact route ( key to : int , min km : float , ) ; relation commands ( boss : agent , unit : Radar ) ;
load route from "roads.csv" ; edge ( 1 , -2 ) . reach ( A , B ) :- edge ( A , B ) , not A = B .
tally wait ( class : int ) : time ; gauge queue : int ; report mean = wait ( 1 ).mean ; until 1.5min ;
fn half ( x : float ) -> float { return x / 2 ; }
agent Radar extends Sensor {
  var bearing = 0.0 ; const range : float ; part dish = Dish { size : 2 } ; forward Alarm ; defer Alarm ;
  seen ( T ) :- world visible ( self , T ) , heard ( T ) @ ( At , _ ) , now < At + 5s .
  state Log for 0s { enter { log "{bearing:.2} {{" ; } }
  private initial behavior Sweep ( step : float ) requires range > 0 {
    state Turn for 1s runs Spin ( step ) { done { goto Turn ; } exit { } } state Log ;
    on Alarm ( L ) if L > 2 { finish ; }
  }
  startup list Search extends Common priority -1 { activate when p ( _ ) ; deactivate when q ( ) ; }
  aspect Central while commands ( self , _ ) { use Search , Track ; }
  on exit Sweep.* { } on enter Sweep.Turn { } on finish Sweep ( S ) { } on activate Search { }
  when no longer p ( X ) by X { } every 1s post { }
  on start {
    let m = spawn Missile { target : none } ; xs [ 0 ].term += a ? 1 : 2 ;
    for i in 0 ..= 3 { break ; } while p ( X ) by X , -X { continue ; }
    if world ( A is Radar , A.range > 1 ) { stop ; } else if a or b and not c { die ; } else { fail "no" ; }
    send Alarm ( 1 ) to M where p ( M ) after 1s ; after 0s pre { record wait ( 1 ) = 2s ; }
    believe p ( 1 ) for 1s ; forget p ( _ ) ; tell p ( 1 ) to hq after 1s for 2s ; untell p ( _ ) to hq ;
    assert p ( 1 ) after 1s ; retract p ( _ ) ; ask world { total = sum ( X where p ( X ) ) ; }
    start Sweep ( 1.0 ) at Log ; cancel Sweep ; suspend Sweep ( 1.0 ) ; resume Sweep ; activate Search ;
  }
}
extend Radar { override fn f ( ) { } } world { p ( 1 ) . }
spawn unit [ n ] = Radar { range : index } ; spawn people = Person from "people.csv" ;
test "holds" given n in 1 .. 8 , loss in 0.0 .. 0.5 {
  inject drop ( _ , loss ) where receiver == hq for 10s ; never A believes p ( X ) , not p ( X ) ;
  whenever p ( X ) then q ( X ) within 5s ; run ( 1s ) ; eventually p ( 1 ) within 1s ; expect a ; always b ;
}
"#;

fn items(text: &str) -> Vec<ItemKind> {
    let (file, errors) = syntax::parse_file(0, text);
    assert_eq!(errors, [], "in {}", &text[..text.floor_char_boundary(500)]);
    file.items.into_iter().map(|item| item.kind).collect()
}

fn statements(text: &str) -> Vec<StatementKind> {
    let block = syntax::parse_block(0, text).unwrap_or_else(|errors| panic!("{errors:?}"));
    block.statements.into_iter().map(|statement| statement.kind).collect()
}

fn value(text: &str) -> ExprKind {
    syntax::parse_expression(0, text).unwrap().kind
}

/// The expression with each operation in parentheses.
fn grouped(text: &str, expr: &Expr) -> String {
    let of = |expr| grouped(text, expr);
    match &expr.kind {
        ExprKind::Binary { op, left, right } => format!("({} {op:?} {})", of(left), of(right)),
        ExprKind::Not(operand) => format!("(not {})", of(operand)),
        ExprKind::Negate(operand) => format!("(-{})", of(operand)),
        ExprKind::Range { start, end, .. } => format!("({}..{})", of(start), of(end)),
        ExprKind::Believes { agent, belief } => format!("({} believes {})", of(agent), of(belief)),
        ExprKind::Conditional { test, then, otherwise } => {
            format!("({} ? {} : {})", of(test), of(then), of(otherwise))
        }
        _ => text[expr.span.range()].to_owned(),
    }
}

#[test]
fn every_construct_parses() {
    assert_eq!(items(EVERYTHING).len(), 22);
    assert_eq!(items(&format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n"))).len(), 22);
    assert_eq!(
        items(&EVERYTHING.replace("{bearing:.2} {{", "").replace(' ', "\n").replace("\n.\n", ".\n")).len(),
        22
    );
}

#[test]
fn operators_bind_as_the_reference_says() {
    for (text, expected) in [
        ("a - b - c * -d.x", "((a Subtract b) Subtract (c Multiply (-d.x)))"),
        ("a -1", "(a Subtract 1)"),
        ("X in 0..n + 1", "(X In (0..(n Add 1)))"),
        ("not A believes p(X) or b and c", "((not (A believes p(X))) Or (b And c))"),
        ("a or b ? c : d ? e : f", "((a Or b) ? c : (d ? e : f))"),
    ] {
        assert_eq!(grouped(text, &syntax::parse_expression(0, text).unwrap()), expected);
    }
}

#[test]
fn literals_are_exact() {
    assert_eq!(value("-9223372036854775808"), ExprKind::Int(i64::MIN));
    assert_eq!(value("1_000"), ExprKind::Int(1000));
    assert_eq!(value("2.5e-3"), ExprKind::Float(0.0025));
    assert!(matches!(value("-0.0"), ExprKind::Float(zero) if zero.to_bits() == 0));
    assert_eq!(value("9223372036.854775807s"), ExprKind::Time(i64::MAX));
    assert_eq!(value("-1.5min"), ExprKind::Time(-90_000_000_000));
    assert_eq!(value("0.6666666666666666666666666666s"), ExprKind::Time(666_666_667));
    assert_eq!(value("1e-3s"), ExprKind::Time(1_000_000));
    assert_eq!(value(r#""{é}\t\"\\""#), ExprKind::Text("{é}\t\"\\".to_owned()));
    assert_eq!(value("größe"), ExprKind::Name("größe".to_owned()));
}

#[test]
fn keywords_that_are_not_reserved_serve_as_names() {
    let words = "in is believes where by to after at from pre post runs requires extends priority importance given \
        then within import param const enum struct event fact relation load agent extend tally gauge report until \
        test var part forward defer on when every behavior state list aspect use activate deactivate enter done \
        exit override private initial startup break continue send log fail record stop die believe forget tell \
        untell assert retract ask start cancel suspend resume goto finish inject always never expect eventually \
        whenever run key min max count level no longer";
    let model = "fact w(key w: int); w(1). w(X) :- w(X), w > 1. enum E { w } spawn w = A { w: w };
        agent A { var w = 1; w(2). fn w(w: int) { w = w; w += -w; w[0] = w.w; w.w = 1; w(w); let w = [w; w];
            send E(w) to w where w after w; for w in w..w { } after w post { } if w(X) by w { } } }";
    for word in words.split_whitespace() {
        let text = model.replace("where", "WHERE").replace("spawn", "SPAWN").replace('w', word);
        assert_eq!(items(&text.replace("WHERE", "where").replace("SPAWN", "spawn")).len(), 6);
    }
}

#[test]
fn world_is_a_name_or_a_way_of_seeing() {
    assert!(matches!(value("world at(A, P)"), ExprKind::World(seen) if seen.literals.len() == 1));
    assert!(matches!(value("world (a, b)"), ExprKind::World(seen) if seen.literals.len() == 2));
    assert!(matches!(value("world.rain"), ExprKind::Field { .. }));
    let sent = statements("send E() to world after (1s);");
    assert!(matches!(&sent[0], StatementKind::Send { delivery, .. } if delivery.delay.is_some()));
}

#[test]
fn interpolated_values_keep_their_places() {
    let text = r#"log "é\n{{{x + 1}}} {p(\"}\"):.3}";"#;
    let StatementKind::Log(template) = &statements(text)[0] else { panic!("not a log") };
    let pieces = template.pieces.iter().map(|piece| match piece {
        Piece::Text(plain) => (plain.as_str(), None),
        Piece::Value { value, precision } => (&text[value.span.range()], *precision),
    });
    assert_eq!(
        pieces.collect::<Vec<_>>(),
        [("é\n{", None), ("x + 1", None), ("} ", None), (r#"p(\"}\")"#, Some(3))]
    );
}

#[test]
fn a_query_may_have_an_order_and_a_final_dot() {
    let query = syntax::parse_condition(0, "state(X), run(X, Y) by Y, X.").unwrap();
    assert_eq!((query.condition.literals.len(), query.by.len()), (2, 2));
}

#[test]
fn long_flat_text_has_no_limit() {
    const LENGTH: usize = 20_000;
    assert_eq!(items(&"edge(1, 2).\n".repeat(LENGTH)).len(), LENGTH);
    assert_eq!(statements(&"x += 1;".repeat(LENGTH)).len(), LENGTH);
    assert!(
        matches!(value(&format!("[{}]", "f(1) + 2,".repeat(LENGTH))), ExprKind::Sequence(all) if all.len() == LENGTH)
    );
    let chain = statements(&format!("{} {{ }}", "if x == 1 { } else ".repeat(LENGTH)));
    assert!(matches!(&chain[0], StatementKind::If { branches, .. } if branches.len() == LENGTH));
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_text_gets_errors_that_point_into_it(
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<prop::sample::Index>(), 0..4_usize), 1..6),
    ) {
        const STRAYS: [&str; 10] = ["\"", "“", "é", "\\", "/*", "%", "\n", "{", ".x", "1e"];
        let mut words: Vec<&str> = EVERYTHING.split(' ').collect();
        for (place, other, edit) in edits {
            let place = place.index(words.len());
            match edit {
                0 => drop(words.remove(place)),
                1 => words.insert(place, *other.get(&words)),
                2 => words.insert(place, *other.get(&STRAYS)),
                _ => words.truncate(place + 1 + other.index(10_000)),
            }
            words.push("");
        }
        let text = words.join(" ");
        let mut sources = Sources::new();
        sources.add("model.tenet", text.as_str());
        for error in syntax::parse_file(0, &text).1 {
            prop_assert!(text.get(error.span.unwrap().range()).is_some());
            prop_assert!(error.render(&sources, false).contains("model.tenet:"));
        }
    }
}

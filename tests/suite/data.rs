//! Data files: `load` and `spawn … from`.

use crate::support::{Folder, Outcome};

/// The rows of `p`, which has these columns and is loaded from `d.csv`, as a model would write them.
fn load(columns: &str, file: impl AsRef<[u8]>) -> Outcome {
    let variables: Vec<String> = (0..columns.split(',').count()).map(|index| format!("X{index}")).collect();
    let (atom, shown) = (variables.join(", "), variables.join("}|{"));
    let model = format!(
        "enum Side {{ red, dark_blue }} struct Stop {{ name: text, at: vec }} agent T {{}} spawn t[2] = T {{}};
         fact p({columns}); load p from \"d.csv\";
         world {{ on start {{ for p({atom}) {{ log \"{{{shown}}}\"; }} }} }}"
    );
    let outcome = Folder::with_model(&model).with("d.csv", file).call("run m.tenet");
    Outcome { stdout: outcome.stdout.replace("0s world: ", ""), ..outcome }
}

const ROAD: &str = "town: text, max_km: float";

#[test]
fn a_table_is_the_same_however_it_was_saved() {
    let files = [
        "town,max_km\n\"Port, North\",1234.5\nZürich,4\n",
        "\u{feff}town,max_km\r\n\"Port, North\",1234.5\r\nZürich,4",
        "town,max_km\r\"Port, North\",1234.5\rZürich,4\r",
        "Max KM\tTOWN\n1,234.5\tPort, North\n4\tZürich\n",
        "town;max-km\nPort, North;1234,5\nZürich;4,0\n",
        "sep=;\ntown;max_km\nPort, North;1.234,50\nZürich;4\n",
        "town|max_km\nPort, North|1 234,5\nZürich|+4\n",
        "Roads, by town\n\"a\nnote\"\n,,\nid,town,,max_km,\n\n1,\"Port, North\",x,1.2345E+03,\n,,,,\n2,Zürich,,4,\n \n",
        " town , \"max_km\" \n  \"Port, North\" , \"1234,5\"\n Zürich\u{a0}, 4 \n",
        "town,max_km\n\"Port, North\",1234.5\ntown,max_km\nZürich,4\n",
    ];
    for file in files {
        load(ROAD, file).exits(0).prints("Port, North|1234.5\nZürich|4.0\n");
    }
    load(ROAD, "town,max_km\n").exits(0).prints("");
    load(ROAD, "town,max_km\r\n\"a \"\"b\"\"\r\nc\",1\r\n6\" pipe,2\r\n")
        .prints("6\" pipe|2.0\na \"b\"\nc|1.0\n");
}

#[test]
fn a_lone_column_keeps_its_commas() {
    load("km: float", "km\n2,5\n3\n").exits(0).prints("2.5\n3.0\n");
    load("town: text", "Towns\ntown\nPort, North\n\"a;b\"\n").exits(0).prints("Port, North\na;b\n");
}

#[test]
fn every_type_has_its_forms() {
    let forms = [
        ("int", "3|3.0|+3|3,00|0.3e1|003", "3"),
        ("int", "-1,234,567|−1 234 567|-1'234'567|-12,34,567.00", "-1234567"),
        ("int", "9007199254740993.0", "9007199254740993"),
        ("float", "0.5|.5|0,500|5e-1", "0.5"),
        ("time", "90s|1.5min|1,5 Minutes|90000 ms|0:01:30|0:01:30.000", "90s"),
        ("time", "0|0.0|0h", "0s"),
        ("bool", "true|TRUE|Yes|1", "true"),
        ("bool", "false|FALSE|n|0", "false"),
        ("Side", "dark_blue|Dark Blue|DARK-BLUE", "dark_blue"),
        ("T", "t[1]", "t[1]"),
        ("agent", "none|", "none"),
        ("vec", "vec(1.5, -2)|(1.5,-2,0)|[1,5; -2]|1.5 -2|1,5 -2|1.5, -2", "vec(1.5, -2.0)"),
        ("Stop", "Stop(\"a, b\", vec(1, 2))|(a, b; (1, 2))", "Stop(a, b, vec(1.0, 2.0))"),
    ];
    for (ty, cells, value) in forms {
        let rows: String = cells.split('|').map(|cell| format!("0\t{cell}\n")).collect();
        load(&format!("n: int, v: {ty}"), format!("n\tv\n{rows}")).exits(0).prints(&format!("0|{value}\n"));
    }
}

#[test]
fn fields_may_have_columns_of_their_own() {
    load("pos: vec", "Pos Y,pos_x\n2,1\n").exits(0).prints("vec(1.0, 2.0)\n");
    load("pos: vec", "pos.x,pos.y,pos.z\n1,2,3\n4,5,\n").prints("vec(1.0, 2.0, 3.0)\nvec(4.0, 5.0)\n");
    load("s: Stop", "s.name,s.at.x,s.at.y\na,1,2\n").exits(0).prints("Stop(a, vec(1.0, 2.0))\n");
    load("pos: vec", "pos.x,pos.z\n1,2\n").exits(2).says("`pos.x` has a column, but `pos.y` has none");
    load("pos: vec", "pos,pos.x\n1,2\n").exits(2).says("both `pos` and `pos.x` have columns");
    load("pos: vec", "x,y\n1,2\n").exits(2).says("one for each of `pos.x`, `pos.y`");
}

#[test]
fn a_doubtful_number_follows_the_rest_of_its_file() {
    let numbers = [
        ("town,max_km\na,1.234\n", "a|1.234\n"),
        ("town;max_km\na;1,234\n", "a|1.234\n"),
        ("town;max_km\na;1.234\nb;2,5\n", "a|1234.0\nb|2.5\n"),
        ("town;max_km\na;1.234\nb;2.5\n", "a|1.234\nb|2.5\n"),
        ("town\tmax_km\na\t1,234\nb\t2.5\n", "a|1234.0\nb|2.5\n"),
        ("town\tmax_km\na\t1,234\nb\t2,5\n", "a|1.234\nb|2.5\n"),
        ("town\tmax_km\na\t1.234\nb\t1.002,5\n", "a|1234.0\nb|1002.5\n"),
    ];
    for (file, rows) in numbers {
        load(ROAD, file).exits(0).prints(rows);
    }
    for file in ["town;max_km\na;1.234\n", "town\tmax_km\na\t1,234\n", "town,max_km\na,1.234\nb,\"2,5\"\n"] {
        load(ROAD, file).exits(2).says("line 2, column `max_km`").says("it may be 1234 or 1.234; write it");
    }
    load("a: int, n: int", "a,n\n1,\"1,234\"\n").exits(0).prints("1|1234\n");
    load("a: int, n: int", "a,n\n1,\"2,000\"\n").exits(2).says("is ambiguous");
}

#[test]
fn a_bad_cell_says_why() {
    let cells = [
        ("int", "2.5", "not a whole number"),
        ("int", "9223372036854775808", "too large"),
        ("int", "12 34", "not a number"),
        ("float", "", "the cell is empty"),
        ("float", "NaN", "not a number"),
        ("float", "1.2.3", "not a number"),
        ("float", "1e999", "out of range"),
        ("float", "50%", "is a percentage"),
        ("time", "30", "needs a unit"),
        ("time", "1:30", "not a time"),
        ("time", "400000d", "out of range"),
        ("bool", "2", "write `true` or `false`"),
        ("Side", "green", "which has `red`, `dark_blue`"),
        ("T", "t[2]", "`t[2]` is not"),
        ("vec", "(1)", "write `vec(x, y, z)`"),
    ];
    for (ty, cell, cause) in cells {
        let outcome = load(&format!("n: int, v: {ty}"), format!("n\tv\n0\t{cell}\n"));
        outcome.exits(2).prints("").says("d.csv, line 2, column `v`: ").says(cause);
    }
}

#[test]
fn bad_cells_are_listed_by_their_lines_up_to_a_limit() {
    let file = format!("Title\r\n\r\nTown,Max km\r\n\"a\r\nb\",x\r\n\r\nc,1\r\n{}", "d,y\r\n".repeat(30));
    let outcome = load(ROAD, file).exits(2).prints("").says("d.csv, line 4, column `Max km`: `x`");
    outcome.says("line 8, column `Max km`: `y`").says("line 16,").says("and 21 more");
}

#[test]
fn a_misshapen_table_is_refused() {
    let files: [(&[u8], &str); 9] = [
        (b"town,maxkms\na,1\n", "if `maxkms` is meant, rename it to `max_km`"),
        (b"town,max_km (approx)\na,1\n", "if `max_km (approx)` is meant"),
        (b"a,1\nb,2\n", "there is no column `town` or `max_km`"),
        (b"town,max_km,Town\na,1,b\n", "columns 1 and 3 are both called `town`"),
        (b"town,max_km\na,2,5\n", "line 2: the row has 3 cells and the header 2"),
        (b"max_km,town\n1,a\n2\n", "line 3, column `town`: the row ends before"),
        (b"max_km,town\n1,a\n2,\"b\n3,c\n", "line 3: a cell opens with a quote"),
        (b"town,max_km\nZ\xfcrich,1\n", "not UTF-8 text, from line 2"),
        (b"\n", "d.csv is empty"),
    ];
    for (file, cause) in files {
        load(ROAD, file).exits(2).prints("").says(cause);
    }
    let folder = Folder::with_model("fact p(a: int); load p from \"d.csv\"; load p from \"e.xlsx\";");
    folder.call("check m.tenet").exits(2).says("there is no file `d.csv`").says("save the sheet as CSV");
}

#[test]
fn a_total_gets_a_warning() {
    load(ROAD, "town,max_km\na,1\nTotal,1\n").exits(0).says("line 3: the last row looks like a total");
}

const PEOPLE: &str = r#"
agent Person {
  const age: int;
  const number: int;
  const friend: agent = none;
  var speed = 1.5;
  var stops: [text];
  on start { log "{age} {number} {friend} {speed} {stops}"; }
}
spawn people = Person from "data/people.csv" { number: index };
"#;

fn spawn(file: &str) -> Outcome {
    Folder::with_model(PEOPLE).with("data/people.csv", file).call("run m.tenet")
}

#[test]
fn each_row_spawns_an_agent_and_a_blank_takes_the_default() {
    spawn("Age;Speed;Friend;Stops;Name\n30;2,5;people[1];[a, b];Ann\n41;;;;Bo\n")
        .exits(0)
        .prints("0s people[0]: 30 0 people[1] 2.5 [a, b]\n0s people[1]: 41 1 none 1.5 []\n");
}

#[test]
fn an_attribute_without_a_default_needs_a_column() {
    spawn("speed\n2\n").exits(2).says("there is no column `age`").says("give the attribute a default");
    spawn("age,speed\n,2\n").exits(2).says("line 2, column `age`: the cell is empty");
    spawn("age,sped\n3,2\n").exits(0).says("nothing reads the column `sped`").says("set `speed`");
}

#[test]
fn a_model_may_end_its_lines_with_returns_alone() {
    let folder = Folder::with_model("// Numbers.\rp(1).\r\np(2).\r");
    folder.call("query m.tenet 'p(X)' --format csv").exits(0).prints("X\n1\n2\n");
}

//! Values as JSON.

use std::io::{self, Write};

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;
use tenet::{Time, Value};

/// A value: times as [`Seconds`], names as strings, `none` as null, structs as objects, the rest as arrays.
pub struct Json<'a>(pub &'a Value);

/// A time as a number of seconds, with every digit.
pub struct Seconds(pub Time);

/// Names and values, in the order given.
pub struct Object<I>(pub I);

/// Values, in the order given.
pub struct Array<'a>(pub &'a [Value]);

pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Int(number) => number.serialize(out),
            Value::Float(number) => number.serialize(out),
            Value::Time(time) => Seconds(*time).serialize(out),
            Value::Bool(truth) => truth.serialize(out),
            Value::Text(text) | Value::Member(text) => out.serialize_str(text),
            Value::Agent(name) => name.serialize(out),
            Value::Vec(parts) => parts.serialize(out),
            Value::Struct(_, fields) => {
                out.collect_map(fields.iter().map(|(name, value)| (&**name, Json(value))))
            }
            Value::Seq(values) => Array(values).serialize(out),
        }
    }
}

impl Serialize for Seconds {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let printed = self.0.to_string();
        let digits: &RawValue =
            serde_json::from_str(printed.trim_end_matches('s')).map_err(S::Error::custom)?;
        digits.serialize(out)
    }
}

impl<K: Serialize, V: Serialize, I: Iterator<Item = (K, V)> + Clone> Serialize for Object<I> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.clone())
    }
}

impl Serialize for Array<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.iter().map(Json))
    }
}

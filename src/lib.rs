//! Tenet is a modelling language, Datalog reasoner and discrete-event simulator for agents.
//!
//! [`open`] reads and checks a model, and gives a [`Run`] of it that has not started. Take the run to a time, and
//! ask what is true or what an agent believes:
//!
//! ```
//! use tenet::{Setup, Value, parse_time};
//!
//! let mut run = tenet::open("tests/cases/core/radar.tenet", &Setup::default())?;
//!
//! let logs = run.advance(Some(parse_time("3s")?))?;
//! assert_eq!(logs.last().unwrap(), "2.5s radar: tracking");
//!
//! let radar = run.agent("radar")?;
//! let answer = run.ask("track(Target, Range)", Some(radar))?;
//! assert_eq!(answer.rows, [[Value::Agent(Some("jet".into())), Value::Float(15.0)]]);
//! # Ok::<(), tenet::Error>(())
//! ```
//!
//! [`Run::simulation`] is the kernel's [`Simulation`], which can pause, be cloned as a snapshot, and hand over each
//! [`Record`] as it is committed. The [`lang`] and [`kernel`] crates do no I/O: all of it is in this one.

pub mod checkpoint;
pub mod data;
mod error;
pub mod explain;
pub mod files;
mod open;
pub mod recipe;
mod run;
mod time;

pub use error::{Error, ErrorKind};
pub use open::{Setup, open, resume};
pub use run::{LogLine, Run};
pub use tenet_kernel as kernel;
pub use tenet_kernel::{AgentId, Answer, Record, Simulation, Time, Value};
pub use tenet_lang as lang;
pub use time::parse_time;

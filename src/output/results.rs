//! What a run prints at its end.

use std::io::{self, Write};

use serde::Serialize;
use tenet::kernel::{Failure, Measure, Summary};
use tenet::lang::ir::{MetricKind, Name};
use tenet::{Error, ErrorKind, Run, Simulation, Time, Value};

use super::json::{self, Json, Object, Seconds};
use super::table::{Cell, Table};
use super::{counted, terminal};

/// How many significant digits a table of statistics shows.
const DIGITS: i32 = 5;

pub struct Results {
    reports: Vec<(Name, Result<Value, Failure>)>,
    measures: Vec<Measure>,
}

#[derive(Serialize)]
struct JsonResults<R, M> {
    time: Seconds,
    events: u64,
    digest: String,
    reports: R,
    metrics: M,
}

impl Results {
    pub fn of(run: &mut Run) -> Results {
        Results { reports: run.simulation.reports(), measures: run.simulation.measures() }
    }

    /// The errors of the reports that have no value.
    pub fn outcome(self, run: &Run) -> Result<(), Error> {
        let errors = self.reports.into_iter().filter_map(|(_, value)| Some(*value.err()?.diagnostic));
        let error = Error::new(ErrorKind::Failed, run.sources(), errors);
        if error.diagnostics.is_empty() { Ok(()) } else { Err(error) }
    }

    pub fn write_reports(&self, out: &mut impl Write) -> io::Result<()> {
        let mut values = self.reports.iter().filter_map(|(name, value)| Some((name, value.as_ref().ok()?)));
        values.try_for_each(|(name, value)| writeln!(out, "{name} = {value}"))
    }

    pub fn write_json(&self, simulation: &Simulation, out: &mut impl Write) -> io::Result<()> {
        let reports = self.reports.iter().map(|(name, value)| (&**name, value.as_ref().ok().map(Json)));
        let metrics = self.measures.iter().map(|measure| {
            let statistics = measure.statistics.iter().map(|(name, value)| (name, value.as_ref().map(Json)));
            (series_name(measure), Object(statistics))
        });
        let results = JsonResults {
            time: Seconds(simulation.now()),
            events: simulation.summary().events,
            digest: format!("{:016x}", simulation.digest()),
            reports: Object(reports),
            metrics: Object(metrics),
        };
        json::write_line(out, &results)
    }

    /// Prints tallies, gauges and the summary on standard error. `reason` says why the run ended.
    pub fn print_statistics(&self, simulation: &Simulation, reason: &str) {
        let mut out = io::BufWriter::new(io::stderr());
        let mut tables = [(MetricKind::Tally, "tally"), (MetricKind::Gauge, "gauge")]
            .into_iter()
            .filter_map(|(kind, title)| self.table(kind, title));
        // If standard error is closed there is nowhere left to say so.
        _ = tables
            .try_for_each(|mut table| writeln!(out).and_then(|()| table.write(&mut out)))
            .and_then(|()| write_summary(&simulation.summary(), reason, &mut out));
    }

    fn table(&self, kind: MetricKind, title: &str) -> Option<Table> {
        let mut measures = self.measures.iter().filter(|measure| measure.kind == kind).peekable();
        let names = measures.peek()?.statistics.iter().map(|&(name, _)| name);
        let header: Vec<&str> = [title].into_iter().chain(names).collect();
        let mut table = Table::new(&header, terminal::heading_style(&io::stderr()));
        for measure in measures {
            let numbers =
                measure.statistics.iter().map(|(_, value)| value.as_ref().map_or("-".into(), rounded));
            table.push([Cell::text(series_name(measure))].into_iter().chain(numbers.map(Cell::number)));
        }
        Some(table)
    }
}

fn write_summary(summary: &Summary, reason: &str, out: &mut impl Write) -> io::Result<()> {
    let (events, agents) = (counted(summary.events, "event"), counted(summary.agents as u64, "agent"));
    writeln!(out, "\n{reason}: {events}, {agents} alive")?;
    for (event, agent_type, count) in &summary.dropped {
        writeln!(out, "dropped {count} {event} sent to {agent_type}: no live handler")?;
    }
    if summary.sent_to_dead > 0 {
        writeln!(out, "dropped {} sent to dead agents", counted(summary.sent_to_dead, "message"))?;
    }
    out.flush()
}

/// As an observer writes it: `wait`, or `wait(1)`.
fn series_name(Measure { metric, .. }: &Measure) -> String {
    if metric.arguments.is_empty() { metric.name.to_string() } else { metric.to_string() }
}

/// Keeps the whole part, and as many decimals as make up [`DIGITS`].
fn rounded(value: &Value) -> String {
    let round = |number: f64| {
        let whole_digits = number.abs().log10().floor().clamp(-300.0, 300.0) as i32 + 1;
        format!("{number:.*}", (DIGITS - whole_digits).max(0) as usize).parse().unwrap_or(number)
    };
    match *value {
        Value::Float(number) => Value::Float(round(number)).to_string(),
        Value::Time(time) if time.seconds().abs() >= 1e5 => format!("{time:.0}"),
        Value::Time(time) => Time((round(time.seconds()) * 1e9).round() as i64).to_string(),
        _ => value.to_string(),
    }
}

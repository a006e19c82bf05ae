//! The workloads. To add one, write its model in `models/` and its file here, and list it below.

mod back;
mod closure;
mod flock;
mod idle;
mod minds;
mod mm1;
mod phold;
mod snapshot;

use crate::workload::Workload;

pub static WORKLOADS: [&Workload; 8] = [
    &phold::WORKLOAD,
    &mm1::WORKLOAD,
    &minds::WORKLOAD,
    &closure::WORKLOAD,
    &flock::WORKLOAD,
    &idle::WORKLOAD,
    &back::WORKLOAD,
    &snapshot::WORKLOAD,
];

/// The seed of the peers' random streams.
const SEED: u64 = 1;

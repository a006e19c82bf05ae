//! Tenet's discrete-event kernel.

//! Tenet.

//! Ctrl-C. Until [`catch`] is called it ends the program at once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::SIGINT;
use signal_hook::flag;
use tenet::ErrorKind;

static PRESSED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// Forgets any earlier Ctrl-C. From now on the first is only noted, and the second ends the program.
pub fn catch() {
    let pressed = PRESSED.get_or_init(|| {
        let (pressed, status) = (Arc::new(AtomicBool::new(false)), ErrorKind::Interrupted.exit_status());
        // In this order, so that the first signal finds the flag unset.
        let caught = flag::register_conditional_shutdown(SIGINT, status.into(), pressed.clone())
            .and_then(|_| flag::register(SIGINT, pressed.clone()));
        if let Err(error) = caught {
            tracing::warn!(%error, "cannot catch Ctrl-C");
        }
        pressed
    });
    pressed.store(false, Ordering::Relaxed);
}

pub fn is_pressed() -> bool {
    PRESSED.get().is_some_and(|pressed| pressed.load(Ordering::Relaxed))
}

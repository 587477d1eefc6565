use serde::{Deserialize, Serialize};

use crate::{config::Session, core::Time, interrupt};

/// How a session came to its end.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ending {
    /// The session's time that was covered.
    pub reached: Time,
    pub interrupted: bool,
    pub lost_messages: u64,
    /// Why the session could not go on.
    pub error: Option<String>,
    /// What was judged, if not the session's target.
    #[serde(skip)]
    pub subject: Option<String>,
    /// Why what was seen can show a fault, and not that there is none.
    #[serde(skip)]
    pub doubt: Option<String>,
}

impl Ending {
    /// Whether all that happened until then was seen.
    pub fn is_sound(&self) -> bool {
        self.error.is_none() && self.lost_messages == 0
    }

    pub fn of_live(
        session: &Session,
        reached: Time,
        lost_messages: u64,
        result: anyhow::Result<()>,
    ) -> Self {
        let interrupted = interrupt::requested() && reached < session.duration;
        // Ctrl-C reaches other processes too, and their leaving is then no error.
        let error = result.err().filter(|_| !interrupted).map(|error| format!("{error:#}"));
        Self {
            reached: reached.min(session.duration),
            interrupted,
            lost_messages,
            error,
            ..Self::default()
        }
    }
}

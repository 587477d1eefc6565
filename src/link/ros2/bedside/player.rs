//! The tester's part in a session, apart from any transport and any clock.

use anyhow::Result;
use serde_json::Value;

use crate::{
    core::{Observation, Time},
    link::wire::{codec::UNKNOWN_VITAL, schema::Schema},
};

/// Observations, in the order in which they were made.
pub type Seen = Vec<(Time, Observation)>;

/// A topic of the hub.
#[derive(Clone)]
pub struct Wanted {
    /// As the spec names it, after its bed's namespace.
    pub topic: String,
    /// With none, it is the hub's.
    pub r#type: Option<String>,
    pub bed: usize,
    /// Whether the hub must have it, and shares it with nobody but the tester.
    pub needed: bool,
}

/// It knows inputs and outputs by their positions among its own.
pub trait Player {
    fn inputs(&self) -> Vec<Wanted>;

    fn outputs(&self) -> Vec<Wanted>;

    /// Takes the types that they turned out to have, and fails if a field does not fit.
    fn bind(&mut self, inputs: &[&Schema], outputs: &[&Schema]) -> Result<()>;

    /// Fails if a part of the tester has.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// When it next acts.
    fn due(&self) -> Time;

    /// Does what is due next, as if at `now`, and returns the messages to publish.
    fn act(&mut self, now: Time, seen: &mut Seen) -> Vec<(usize, Value)>;

    /// The patient's value, for a sensor of the BSN's own that asks by this key.
    fn read(&mut self, _now: Time, _key: &str, _seen: &mut Seen) -> f64 {
        UNKNOWN_VITAL
    }

    /// The same before the session, when nobody takes note.
    fn rehearse(&self, _key: &str) -> f64 {
        UNKNOWN_VITAL
    }

    /// Whether a message says all that an earlier one on its topic did.
    fn outdates(&self, output: usize, message: &Value, earlier: &Value) -> bool;

    fn hear(&mut self, now: Time, output: usize, message: &Value, seen: &mut Seen) -> Result<()>;

    /// Messages were lost from `since` on. Returns whether the judge can allow for that.
    fn miss(&mut self, since: Time, output: usize, seen: &mut Seen) -> bool;
}

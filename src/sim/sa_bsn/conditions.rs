//! Where a test can reach into the simulator: its conditions, and the stages of its loop.

use strum::{Display, VariantArray};

use crate::core::{Component, RuntimeModel, Step};

/// `()` does nothing, and compiles to nothing.
pub trait Probes {
    /// Whether it looks at conditions.
    const ON: bool = false;

    /// Sees a condition. Returns the outcome, so that it can stand in an `if`.
    #[inline(always)]
    fn probe(&mut self, _: Component, _: Condition, outcome: bool) -> bool {
        outcome
    }

    /// Returns whether it has run a stage, in place of the simulated loop.
    #[inline(always)]
    fn take_over(&mut self, _: Step, _: &mut RuntimeModel) -> bool {
        false
    }
}

impl Probes for () {}

#[derive(Clone, Copy, Debug, PartialEq, Display, VariantArray)]
pub enum Condition {
    #[strum(to_string = "the battery switches")]
    Switches,
    #[strum(to_string = "it is on")]
    On,
    #[strum(to_string = "the patient answers")]
    Answered,
    #[strum(to_string = "the value has noise")]
    Noisy,
    #[strum(to_string = "the value is in high-below")]
    InHighBelow,
    #[strum(to_string = "the value is in medium-below")]
    InMediumBelow,
    #[strum(to_string = "the value is in low")]
    InLow,
    #[strum(to_string = "the value is in medium-above")]
    InMediumAbove,
    #[strum(to_string = "the value is in high-above")]
    InHighAbove,
    #[strum(to_string = "the risk is off the scale")]
    OffScale,
    #[strum(to_string = "noise changed the band")]
    OtherBand,
    #[strum(to_string = "the hub's inbox is full")]
    InboxFull,
    #[strum(to_string = "the hub's queue overflows")]
    Overflows,
    #[strum(to_string = "the hub has a fresh reading")]
    Fresh,
    #[strum(to_string = "its risk is the smallest")]
    Smallest,
    #[strum(to_string = "its risk is the largest")]
    Largest,
    #[strum(to_string = "it has heard a sensor")]
    HeardAny,
    #[strum(to_string = "the status is above very-low")]
    AboveVeryLow,
    #[strum(to_string = "the status is above low")]
    AboveLow,
    #[strum(to_string = "the status is above moderate")]
    AboveModerate,
    #[strum(to_string = "the status is above critical")]
    AboveCritical,
    #[strum(to_string = "the status is off the scale")]
    AboveVeryCritical,
}

impl Condition {
    /// For each state.
    pub const IN_RANGE: [Self; 5] = [
        Self::InHighBelow,
        Self::InMediumBelow,
        Self::InLow,
        Self::InMediumAbove,
        Self::InHighAbove,
    ];
    /// For each level.
    pub const ABOVE_LEVEL: [Self; 5] = [
        Self::AboveVeryLow,
        Self::AboveLow,
        Self::AboveModerate,
        Self::AboveCritical,
        Self::AboveVeryCritical,
    ];
}

use strum::{Display, EnumString, VariantArray};

/// A version of the SA-BSN.
#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Variant {
    /// The version that the AdapTA paper tested.
    Paper,
    /// The SA-BSN as published.
    Upstream,
    /// What a correct BSN would do.
    Fixed,
}

/// The behaviours in which the variants differ. docs/sa-bsn.md explains the numbers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Defects {
    /// D3: the hub fuses the oldest of its queued risks, and publishes the newest.
    pub queued_inputs: bool,
    /// D3: the hub's log, too, shows the newest risks.
    pub log_shows_newest: bool,
    /// D4: the values in the hub's log come from queues of their own, which fall behind.
    pub lagging_values: bool,
    /// D5: a sensor switches off and on with no event, and reports each cycle between as failed.
    pub silent_switching: bool,
    /// D6: the accuracy check looks risks up in the ranges of values.
    pub misread_accuracy: bool,
    /// D7, D12: some risks run backwards, and the ranges leave gaps.
    pub skewed_risk: bool,
    /// D8: the fusion dilutes high risks and halves the pressures.
    pub diluting_fusion: bool,
    /// D10: targets start at 0, and the dead band is a single point.
    pub restless_enactor: bool,
    /// D11: sensors start at 1 Hz, and every component says that it does.
    pub ignored_rates: bool,
    /// D13: a reading of an unknown type crashes the hub.
    pub crashes_on_unknown_type: bool,
    /// D16: the loop can slow the hub without limit.
    pub no_rate_floor: bool,
    /// D17: a sensor that was off once is never planned for again.
    pub lasting_exclusion: bool,
    /// D19: a failed call to the patient reads as 0.
    pub failure_reads_zero: bool,
    /// A sensor's first reading is sent before anyone has subscribed.
    pub first_reading_lost: bool,
}

impl Variant {
    pub fn defects(self) -> Defects {
        let real = self != Self::Fixed;
        Defects {
            queued_inputs: real,
            log_shows_newest: self == Self::Upstream,
            lagging_values: self == Self::Paper,
            silent_switching: real,
            misread_accuracy: real,
            skewed_risk: real,
            diluting_fusion: real,
            restless_enactor: real,
            ignored_rates: real,
            crashes_on_unknown_type: real,
            no_rate_floor: real,
            lasting_exclusion: real,
            failure_reads_zero: real,
            first_reading_lost: real,
        }
    }
}

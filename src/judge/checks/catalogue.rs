use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// What can be wrong with a BSN, from the most dangerous to the patient to the least.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Check {
    MissedAlarm,
    Stall,
    Wrong,
    Overdue,
    Changed,
    Retimed,
    Pace,
    Intermittent,
    Hidden,
    Underrated,
    Extreme,
    Invented,
    Stale,
    Malformed,
    Risk,
    Direction,
    Order,
    Dilution,
    Value,
    Unannounced,
    Silence,
    Gap,
    Level,
    OldInput,
    Late,
    Lost,
    Bias,
    Accuracy,
    FalseAlarm,
    Overrated,
    Consistency,
    Pairing,
    Unasked,
    Drift,
    Cost,
    RateLimit,
    Misread,
    Miscalculated,
    Undetected,
    Excluded,
    NoSolution,
    BadPlan,
    LostPlan,
    WrongStep,
    Idle,
    Unapplied,
    StartRate,
    Needless,
    Restless,
    Invariant,
    Recovery,
    Oscillation,
    Ensemble,
    OneWay,
    Tester,
}

/// A check or a requirement, as settings name it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Concern(pub String);

impl Concern {
    pub fn check(&self) -> Option<Check> {
        Check::VARIANTS.iter().copied().find(|&check| self.is_check(check))
    }

    pub fn is_check(&self, check: Check) -> bool {
        crate::text::same(&self.0, check.into())
    }
}

impl std::fmt::Display for Concern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Stage {
    Sensor,
    Transport,
    Hub,
    /// From the patient to the hub's answer.
    System,
    Monitor,
    Analyse,
    Plan,
    Execute,
    /// The BSN's adaptation loop as a whole.
    Loop,
    /// The tester's own.
    Tester,
}

/// What a session must have shown for a check to mean anything.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Cases,
    Outcomes,
    States,
    Readings,
    /// The BSN's own sensors sent readings.
    Sensors,
    /// And the tester gave them their values.
    Answers,
    Inputs,
    ReadingsAndInputs,
    InputValues,
    MalformedInput,
    LoopMessages,
    Models,
    OneWayTests,
    Prediction,
    EarlierVersion,
}

impl Check {
    /// The stage, the need, and what is wrong, with `{}` for the sensors.
    pub fn describe(self) -> (Stage, Need, &'static str) {
        use {Check::*, Need::*, Stage::*};
        match self {
            Wrong => (Hub, Outcomes, "An answer is not the one that is required"),
            Overdue => (Hub, Outcomes, "An answer comes after its deadline"),
            Changed => (Hub, EarlierVersion, "An answer is not that of the earlier version"),
            Retimed => (
                Hub,
                EarlierVersion,
                "An answer comes at another time than that of the earlier version",
            ),
            Pace => (
                Hub,
                EarlierVersion,
                "An output is sent at another pace than by the earlier version",
            ),
            Intermittent => (
                Hub,
                EarlierVersion,
                "The hub differed from the earlier version, and did not when that was played again",
            ),
            Unasked => (Hub, Outcomes, "An output is sent when it must not be"),
            MissedAlarm => (System, Readings, "No alarm is raised for a patient who is critical"),
            Stall => (Hub, Readings, "The hub stopped answering while its sensors sent"),
            Hidden => (Hub, Cases, "The hub hides a high risk of {} when the rest is not high"),
            Underrated => (Hub, Cases, "The hub rates the patient too low"),
            Extreme => (Sensor, Sensors, "A value of {} beyond the sensor's ranges gets no risk"),
            Invented => (Sensor, Answers, "A reading of {} is sent that the patient never gave"),
            Stale => (Hub, Cases, "The hub goes on fusing {} while that sensor is off"),
            Malformed => (Hub, MalformedInput, "The hub does not reject a malformed reading of {}"),
            Risk => (Sensor, Sensors, "The risk of {} does not fit the range that its value is in"),
            Direction => (Sensor, Sensors, "The risk of {} falls as the value gets worse"),
            Order => (Hub, Outcomes, "A sicker patient gets a lower status"),
            Dilution => (Hub, Outcomes, "With every risk high, the status is below them all"),
            Value => (Sensor, Answers, "A reading of {} is far from the patient's value"),
            Unannounced => {
                (Sensor, Sensors, "The sensor of {} runs flat and comes back with no event")
            }
            Silence => (
                Sensor,
                Sensors,
                "Readings of {} stop with no event, or never come, or never come back",
            ),
            Gap => (Sensor, Sensors, "A value of {} between two ranges gets no risk"),
            Level => (Hub, Outcomes, "The hub's level does not fit its status"),
            OldInput => (
                Transport,
                ReadingsAndInputs,
                "The hub uses an input of {} that is no recent reading",
            ),
            Late => (Transport, Answers, "A reading of {} carries a value from long before"),
            Lost => (Transport, Answers, "A value of {} that the sensor took is never sent"),
            Bias => (Sensor, Answers, "The readings of {} err to one side"),
            Accuracy => (
                Sensor,
                Answers,
                "A reading of {} is sent in another risk band than the patient's value",
            ),
            FalseAlarm => {
                (System, Readings, "An alarm is raised for a patient who is not critical")
            }
            Overrated => (Hub, Cases, "The hub rates the patient too high"),
            Consistency => {
                (Hub, Inputs, "The hub's message shows other inputs than those behind its status")
            }
            Pairing => {
                (Hub, InputValues, "The hub pairs a value of {} with the risk of another reading")
            }
            Drift => {
                (System, Prediction, "The BSN rates patients otherwise than its trusted version")
            }
            Cost => (
                System,
                Prediction,
                "The BSN costs more, or keeps another pace, than its trusted version",
            ),
            RateLimit => (Execute, LoopMessages, "The loop sets a rate outside the corridor"),
            Misread => (Monitor, Models, "The loop's model does not show what its components do"),
            Miscalculated => (Analyse, Models, "The loop gets the system's reliability wrong"),
            Undetected => (Analyse, LoopMessages, "The loop does not replan outside the corridor"),
            Excluded => {
                (Analyse, Models, "The loop plans for other components than those that are on")
            }
            NoSolution => (Plan, Models, "The loop finds no plan, though a valid one exists"),
            BadPlan => (Plan, LoopMessages, "The loop makes a plan that is not valid"),
            LostPlan => {
                (Execute, Models, "A component does not get the target that was planned for it")
            }
            WrongStep => (
                Execute,
                LoopMessages,
                "The loop changes a rate the wrong way, or by the wrong amount",
            ),
            Idle => {
                (Execute, LoopMessages, "The loop does nothing for a component below its target")
            }
            Unapplied => {
                (Execute, LoopMessages, "A component does not run at the rate that it was given")
            }
            StartRate => (
                Monitor,
                LoopMessages,
                "A component does not start at its configured rate, or reports another",
            ),
            Needless => {
                (Analyse, LoopMessages, "The loop replans inside the corridor, or too soon")
            }
            Restless => (
                Execute,
                LoopMessages,
                "The loop changes the rate of a component that is on target",
            ),
            Invariant => (Loop, LoopMessages, "A property that must always hold is broken"),
            Recovery => (Loop, LoopMessages, "A property is not restored in time"),
            Oscillation => (Loop, LoopMessages, "The loop oscillates"),
            Ensemble => (Loop, LoopMessages, "A property does not hold on average"),
            OneWay => (Loop, OneWayTests, "A stage gives another model than its test expects"),
            Check::Tester => {
                (Stage::Tester, LoopMessages, "The tester's own loop does not follow the session")
            }
        }
    }

    /// Whether it is about an adaptation loop, and so only in sessions that watch one.
    pub fn is_of_loop(self) -> bool {
        matches!(self.describe().1, Need::LoopMessages | Need::Models | Need::OneWayTests)
    }

    /// Whether it is only a way in which a spec's requirement can be broken.
    pub fn is_of_any_spec(self) -> bool {
        matches!(self, Self::Wrong | Self::Overdue | Self::Unasked)
    }

    /// Whether it holds a BSN against an earlier version.
    pub fn is_of_versions(self) -> bool {
        self.describe().1 == Need::EarlierVersion
    }

    /// An answer is known to be late only once it has come, and is wrong until then.
    pub fn counted_as(self) -> Self {
        if self == Self::Overdue { Self::Wrong } else { self }
    }

    pub fn is_learned(self) -> bool {
        self.describe().1 == Need::Prediction
    }

    /// Which of a loop's three duties it is about.
    pub fn responsibility(self) -> Option<&'static str> {
        match self.describe().0 {
            _ if matches!(self, Self::StartRate) => Some("R-Distribution"),
            _ if matches!(self, Self::Excluded) => Some("R-Solution"),
            Stage::Monitor | Stage::Analyse => Some("R-Detect"),
            Stage::Plan => Some("R-Solution"),
            Stage::Execute => Some("R-Distribution"),
            _ => None,
        }
    }

    /// Whether it is a cause of failed cases, and so counts towards the pass rate.
    pub fn explains_cases(self) -> bool {
        self.describe().1 == Need::Cases
    }
}

impl Need {
    pub fn lack(self) -> &'static str {
        match self {
            Self::Cases => "no case was judged",
            Self::Outcomes => "the hub gave no status",
            Self::States => "the patient's true state is not known",
            Self::Readings => "no reading was seen",
            Self::Sensors => "no reading of the BSN's own sensors was seen",
            Self::Answers => "the BSN's sensors did not read the tester's patient",
            Self::Inputs => "the hub does not show its inputs",
            Self::ReadingsAndInputs => "it takes both readings and the hub's inputs",
            Self::InputValues => "the hub does not show the values that it fused",
            Self::LoopMessages => "no message of the BSN's adaptation loop was seen",
            Self::Prediction => {
                "the learned oracle cannot tell: the inputs are unlike those of its training"
            }
            Self::EarlierVersion => "no earlier session was named",
            Self::Models => "the loop does not show its models",
            Self::OneWayTests => "one-way tests need a simulated loop, or a program",
            Self::MalformedInput => "no malformed reading was sent; see the scenario `malformed`",
        }
    }
}

//! Holds what went wrong in a session against the scenes that are known to go wrong.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::{
    config::{Attach, Entry, Known, Session, When},
    core::{SensorSet, Time},
    judge::checks::{
        Cause, Census, Check, Concern, Evidence, Extent, News, Place, Scene, Sighting,
    },
    stimulus::patient::Kind,
    text::counted,
};

/// Where chance has a part, a figure is clearly greater from this many times the known one.
const CLEARLY: f64 = 1.5;
/// The worst of fewer occurrences says little about the worst of others.
const MANY: u64 = 10;
/// Chance alone may spare a session fewer occurrences than this.
const FEW: u64 = 5;

/// How much a session has in common with the one in which the known scenes were counted.
#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    /// The BSN is simulated, and has the same luck.
    Whole,
    /// The hub is sent the same values, and may answer at slightly other times.
    Readings,
    None,
}

/// A known scene that went right.
#[derive(Clone, Debug, Serialize)]
pub struct Gone {
    pub of: Concern,
    pub scene: String,
    #[serde(skip)]
    pub known: Known,
}

/// What is new in a place, and the words that say what was known.
type Novelty = (News, String);

/// What the known BSN is sure to repeat in a place.
#[derive(Clone, Copy)]
struct Certainty {
    of_count: bool,
    of_answer: bool,
    is_of_values: bool,
}

pub struct Review<'a> {
    session: &'a Session,
    census: &'a Census,
    likeness: Likeness,
    /// Whether it means something that a known scene went right.
    can_miss: bool,
}

impl<'a> Review<'a> {
    pub fn new(session: &'a Session, census: &'a Census) -> Self {
        let counted = session.accept_counted_in.as_ref();
        // What a tester only listens to is another stimulus each time.
        let counted = counted
            .filter(|it| session.attach() != Attach::Listen && it.stimulus == session.stimulus());
        let can_miss = counted.is_some_and(|it| it.seed == session.seed || !session.is_erratic());
        let likeness = match counted {
            Some(it) if it.answers.is_some() && session.has_luck() && it.seed == session.seed => {
                Likeness::Whole
            }
            _ if session.attach() != Attach::Sensors => Likeness::None,
            Some(it) if it.seed == session.seed || session.patient.kind == Kind::Script => {
                Likeness::Readings
            }
            _ => Likeness::None,
        };
        let mut review = Self { session, census, likeness, can_miss };
        // A repair changes the luck of all that follows it.
        if likeness == Likeness::Whole && review.is_repaired() {
            review.likeness = Likeness::None;
        }
        review
    }

    fn is_repaired(&self) -> bool {
        let mut known = self.session.accept.iter().filter(|(it, _)| self.is_tested(it));
        known.any(|(concern, entries)| {
            entries.iter().filter_map(|it| it.scenes()?.times).sum::<u64>() >= FEW
                && self.seen(concern).next().is_none()
        })
    }

    fn is_tested(&self, concern: &Concern) -> bool {
        match &self.session.finding {
            Some(only) => only == concern,
            None => concern.check().is_none_or(|it| self.session.is_checking(it)),
        }
    }

    fn seen(&self, concern: &Concern) -> impl Iterator<Item = &Place> {
        let places = self.census.sightings.keys();
        places.filter(move |it| super::names(concern, cause_of(it), self.session))
    }

    /// The evidence of what is new in a cause's scenes. None if none of those is known.
    pub fn what_is_new(&self, cause: Cause) -> Option<BTreeMap<Cause, Evidence>> {
        let is_its = |place: &Place| {
            (place.check, place.requirement) == (cause.check.counted_as(), cause.requirement)
        };
        let way = Known { check: cause.requirement.map(|_| cause.check), ..Known::default() };
        let entries = super::entries(cause, self.session).flatten().map(Entry::to_known);
        let entries = entries.filter(|it| it.check.is_none() || way.covers(it)).collect_vec();
        let has_scenes =
            super::entries(cause, self.session).flatten().any(|it| it.scenes().is_some());
        // How often a patient has a value that is wrong alone is chance, and that value is judged alone.
        let is_implied = |(place, seen): &(&Place, &Sighting)| {
            place.scene == Scene::Beside && (seen.extent.times == 0 || !self.repeats(place))
        };
        let places = self.census.sightings.iter().filter(|(place, _)| is_its(place));
        let (implied, places): (Vec<_>, Vec<_>) = places.partition(is_implied);
        if entries.is_empty() || !has_scenes || places.is_empty() && implied.is_empty() {
            // With other patients, one output that is known to be wrong may take another with it.
            let follows = self.likeness == Likeness::None && cause.check == Check::Wrong;
            return (follows && places.is_empty() && !implied.is_empty()).then(BTreeMap::new);
        }
        let (mut new, mut by_chance) = (Vec::new(), Vec::new());
        for (place, seen) in places {
            let here = Known::of(place, self.session);
            let known = entries.iter().filter(|it| it.covers(&here)).collect_vec();
            let excesses =
                known.iter().map(|it| self.excess(it, self.certainty(it, place), seen.extent));
            let is_kin = |it: &Known| it.times.is_some() && it.answer == here.answer;
            match excesses.collect::<Option<Vec<_>>>().map(|it| it.into_iter().next()) {
                None if known.iter().any(|it| it.times.is_none()) => {}
                _ if self.is_chance(place) && entries.iter().any(is_kin) => {
                    by_chance.push((place, seen))
                }
                None => {}
                Some(excess) => {
                    new.push((place, seen, excess.unwrap_or((News::Scene, String::new()))))
                }
            }
        }
        new.extend(self.excess_of_all(&by_chance, &entries));
        new.sort_by_key(|(place, ..)| match place.scene {
            Scene::Alone(it) => (Scene::Normal, it.value().to_string().len()),
            other => (other, 0),
        });
        Some(evidence_of(&new))
    }

    /// Whether the known BSN would do in this place just what it did before.
    fn repeats(&self, place: &Place) -> bool {
        self.likeness == Likeness::Whole
            || self.likeness == Likeness::Readings && place.scene.is_settled()
    }

    /// Whether it would at least give the same answer there.
    fn answers_alike(&self, place: &Place) -> bool {
        self.repeats(place) || place.scene.is_exact() && self.session.attach() == Attach::Sensors
    }

    /// Whether the patient or the noise decides how often the place comes up.
    fn is_chance(&self, place: &Place) -> bool {
        !self.answers_alike(place) && place.scene != Scene::Any
    }

    fn certainty(&self, known: &Known, place: &Place) -> Certainty {
        let is_steady = !known.is_intermittent();
        Certainty {
            of_count: is_steady && self.repeats(place),
            of_answer: is_steady && self.answers_alike(place),
            is_of_values: place.scene != Scene::Any,
        }
    }

    /// Places that chance picks are held against all known ones together, by their worst.
    fn excess_of_all(
        &self,
        places: &[(&'a Place, &'a Sighting)],
        entries: &[Known],
    ) -> Option<(&'a Place, &'a Sighting, Novelty)> {
        let (place, worst) =
            places.iter().max_by(|a, b| a.1.extent.off_by.total_cmp(&b.1.extent.off_by))?;
        let by_chance = entries.iter().filter(|it| !self.would_repeat(it));
        let known = Known {
            times: Some(by_chance.flat_map(Known::each).filter_map(|it| it.times).sum()),
            off_by: entries.iter().filter_map(|it| it.off_by).reduce(f64::max),
            ..Known::default()
        };
        let seen =
            Extent { times: places.iter().map(|it| it.1.extent.times).sum(), ..worst.extent };
        Some((place, worst, self.excess(&known, self.certainty(&known, place), seen)?))
    }

    fn excess(&self, known: &Known, certainty: Certainty, seen: Extent) -> Option<Novelty> {
        let spec = &self.session.spec;
        let is_worse = |&most: &f64| match known.times {
            Some(times) if !certainty.of_answer => times >= MANY && seen.off_by > CLEARLY * most,
            _ => seen.off_by > most,
        };
        // How long an answer stays wrong depends on the scenes around it, and on the hub's timer.
        let is_longer = |&most: &Time| match self.likeness {
            Likeness::Whole if certainty.of_count => seen.lasts > most,
            _ if certainty.of_answer && !spec.is_sa_bsn() => seen.lasts > most + spec.period(),
            _ => !certainty.is_of_values && seen.lasts > most + most / 2 + spec.period(),
        };
        let is_more = |&times: &u64| match certainty.of_count {
            true => seen.times > times,
            false => self.is_clearly_more(seen.times, times),
        };
        let worse = known.off_by.filter(is_worse).map(|most| {
            let now = rounded(seen.off_by);
            (News::Answer, format!("; that is off by {now}, where {most} is known"))
        });
        let longer = known.lasts.filter(is_longer).map(|most| {
            let now = match seen.lasts {
                Time::NEVER => "was never put right".into(),
                lasts => format!("lasted {:.1} s", lasts.secs()),
            };
            (News::Length, format!("; that {now}, where {} s is known", most.secs()))
        });
        let more = known.times.filter(is_more).map(|times| {
            let now = counted(seen.times, "time");
            (News::Rate, format!("; such a scene went wrong {now}, where {times} is known"))
        });
        worse.or(longer).or(more)
    }

    /// By three standard deviations of a count, and by the rule of three where none is expected.
    fn is_clearly_more(&self, times: u64, known: u64) -> bool {
        let then = self.session.accept_counted_in.as_ref().map(|it| it.duration.secs());
        // A shorter session may still hold the whole probe.
        let longer = then.map_or(1.0, |it| (self.census.reached.secs() / it.max(1.0)).max(1.0));
        let expected = known as f64 * longer;
        times as f64 > CLEARLY * expected + 3.0 * expected.sqrt() + 3.0
    }

    /// The known scenes that this session would have shown if they still went wrong.
    pub fn gone(&self) -> Vec<Gone> {
        let mut gone = Vec::new();
        if !self.can_miss {
            return gone;
        }
        for (concern, entries) in self.session.accept.iter().filter(|it| self.is_tested(it.0)) {
            let seen = self.seen(concern).map(|it| Known::of(it, self.session)).collect_vec();
            for known in entries.iter().filter_map(Entry::scenes).flat_map(Known::each) {
                let is_sure = known.times.is_some_and(|times| {
                    self.would_repeat(&known)
                        || known.when != Some(When::Beside) && (times >= FEW || seen.is_empty())
                });
                if is_sure && !known.is_intermittent() && !seen.iter().any(|it| known.covers(it)) {
                    gone.push(Gone { of: concern.clone(), scene: known.to_string(), known });
                }
            }
        }
        gone
    }

    fn would_repeat(&self, known: &Known) -> bool {
        let is_settled =
            known.values.is_some() || known.when.is_some_and(|it| it != When::Changing);
        self.likeness == Likeness::Whole || self.likeness == Likeness::Readings && is_settled
    }
}

/// For each cause to blame, with its first place as the example.
fn evidence_of(novelties: &[(&Place, &Sighting, Novelty)]) -> BTreeMap<Cause, Evidence> {
    let mut all = BTreeMap::<Cause, Evidence>::new();
    for (place, seen, (news, remark)) in novelties {
        let example = &seen.example;
        let evidence = all.entry(example.cause).or_insert_with(|| Evidence {
            news: Some(*news),
            witnesses: Vec::from_iter(
                (place.scene.is_exact() && *news != News::Rate).then(|| example.witness.clone()),
            ),
            ..Evidence::at(example.witness.time, example.sentence.clone() + remark)
        });
        (evidence.count, evidence.episodes) =
            (evidence.count + seen.extent.times, evidence.episodes + seen.extent.times);
        let vital = example.cause.vital.or(place.vital);
        evidence.sensors = evidence.sensors | vital.map(SensorSet::only).unwrap_or_default();
    }
    all
}

pub fn cause_of(place: &Place) -> Cause {
    Cause { check: place.check, requirement: place.requirement, vital: None }
}

/// Upwards, to four digits, past the noise of a 32-bit field.
pub fn rounded(figure: f64) -> f64 {
    let nearest = |it: f64| format!("{it:.3e}").parse().unwrap_or(it);
    let step = 10f64.powf(figure.log10().floor() - 3.0);
    if nearest(figure) >= figure { nearest(figure) } else { nearest(figure + step) }
}

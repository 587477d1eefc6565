//! Specs: their language, the one rule of judging, and all that derives from them.

mod language;
mod mistakes;
mod properties;
mod rule;
mod sessions;

use adapta::{
    config::{Layers, Session},
    core::{Answer, Channel, Input, Observation, Observer, Time},
    judge::Judge,
    run::{self, finding::findings},
};
use serde_json::Value;

pub fn session(spec: &str, settings: &str) -> Session {
    let spec: Value = adapta::text::yaml(spec).unwrap();
    Layers::default().spec(spec).unwrap().yaml(settings).unwrap().session().clone()
}

/// Judges a story such as `0 a=5; 1.5 out=true; 9 end`: seconds, each with readings and answers.
/// `a=?` loses sight of a vital or an output.
pub fn hear(session: &Session, story: &str) -> Judge {
    let (spec, mut judge, mut now) = (&session.spec, run::judge(session, Time::ZERO), Time::ZERO);
    for moment in story.split(';') {
        let mut words = moment.split_whitespace();
        now = words.next().unwrap().parse().unwrap();
        for (name, value) in words.filter_map(|word| word.split_once('=')) {
            let observation =
                match (spec.vitals.get_index_of(name), spec.outputs.get_index_of(name)) {
                    (Some(vital), _) if value == "?" => Observation::Unseen(Channel::Vital(vital)),
                    (Some(sensor), _) => {
                        Observation::Reading { sensor, input: Input::of(value.parse().unwrap()) }
                    }
                    (_, Some(output)) if value == "?" => {
                        Observation::Unseen(Channel::Output(output))
                    }
                    (_, output) => {
                        let answer =
                            value.parse().map(Answer::Number).or(value.parse().map(Answer::Truth));
                        let answer = answer.unwrap_or(Answer::Name(value.into()));
                        Observation::Output { output: output.unwrap(), answer }
                    }
                };
            judge.observe(now, &observation);
        }
    }
    judge.close(now, &mut None);
    judge
}

/// The sentence of each finding.
pub fn told(session: &Session, story: &str) -> Vec<String> {
    findings(session, &hear(session, story)).into_iter().map(|it| it.message).collect()
}

/// A spec with the vitals `a` and `b`, the output `out`, and the one requirement `R`.
pub fn simple(vital: &str, requirement: &str) -> Session {
    let vital = format!("{{range: [0, 100], {vital}}}");
    let names = if requirement.contains("high") { "values: [low, medium, high]" } else { "" };
    let spec = format!(
        "{{vitals: {{a: {vital}, b: {vital}}}, outputs: {{out: {{{names}}}}}, parameters: {{limit: 60}},
          requirements: {{R: {{output: out, {requirement}}}}}}}"
    );
    session(&spec, "")
}

/// The first story meets the requirement, which it does put to the test, and the second breaks it.
#[track_caller]
pub fn parts(session: &Session, [right, wrong]: [&str; 2]) {
    assert_eq!(told(session, right), [""; 0], "{right}");
    assert!(hear(session, right).requirements.unwrap().exercise(0).cases > 0, "{right}");
    assert_eq!(told(session, wrong).len(), 1, "{wrong}: {:?}", told(session, wrong));
}

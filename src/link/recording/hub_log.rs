//! Reads what the SA-BSN's hub prints, in upstream's form and in the paper's.

use std::{io::BufRead, ops::ControlFlow, rc::Rc};

use anyhow::{Context, Result, bail, ensure};
use memchr::memchr_iter;

use super::{About, Listener, log_line};
use crate::{
    config::Session,
    core::{Component, Input, InputSource, Observation, Outcome, Time},
    sim::sa_bsn::fusion::SLOTS,
    spec::sa_bsn::{Label, Level},
    text,
};

const MAX_LINE: usize = 1 << 20;
const ALL_SLOTS: u8 = (1 << SLOTS.len()) - 1;
const UNPRINTED: Input = Input { value: f64::NAN, risk: 0.0, battery: f64::NAN };

pub fn play(
    mut input: impl BufRead,
    session: &Session,
    about: &mut About,
    listener: impl Listener,
) -> Result<()> {
    let mut log = Log::new(session, about, listener);
    let (mut number, mut carried) = (0u64, Vec::new());
    let read = loop {
        let buffer = match input.fill_buf() {
            Ok(buffer) if !buffer.is_empty() => buffer,
            end => break end.map(drop),
        };
        let mut start = 0;
        for end in memchr_iter(b'\n', buffer) {
            number += 1;
            let line = if carried.is_empty() {
                &buffer[start..end]
            } else {
                carried.extend(&buffer[start..end]);
                &carried
            };
            if log.line(line).with_context(|| format!("line {number}"))?.is_break() {
                return Ok(());
            }
            carried.clear();
            start = end + 1;
        }
        carried.extend(&buffer[start..]);
        ensure!(carried.len() <= MAX_LINE, "line {}: longer than the limit of 1 MiB", number + 1);
        let length = buffer.len();
        input.consume(length);
    };
    // A line with no end may be cut anywhere, and only a whole level can be told from a cut one.
    if carried.trim_ascii_end().ends_with(b"RISK") {
        _ = log.line(&carried);
    }
    _ = log.emit();
    log.about.cut_off = log.risks != 0;
    Ok(read?)
}

struct Log<'a, L> {
    about: &'a mut About,
    listener: L,
    /// The sensor in each of the hub's slots.
    sensors: [Option<usize>; SLOTS.len()],
    inputs: [Input; SLOTS.len()],
    /// The label that the block printed for each slot, if it did.
    labels: [Option<Option<Label>>; SLOTS.len()],
    /// A bit for each slot whose risk the block printed.
    risks: u8,
    status: f64,
    outcome: Rc<Outcome>,
    /// The outcome waits for the next line, which in the paper's form has its time.
    complete: bool,
    origin: Option<Time>,
    now: Time,
}

impl<'a, L: Listener> Log<'a, L> {
    fn new(session: &Session, about: &'a mut About, listener: L) -> Self {
        let inputs = vec![UNPRINTED; session.vitals.len()];
        let source = InputSource::HubLog;
        Self {
            about,
            listener,
            sensors: SLOTS.map(|name| session.vitals.get_index_of(name)),
            inputs: [UNPRINTED; _],
            labels: [None; _],
            risks: 0,
            status: f64::NAN,
            outcome: Rc::new(Outcome {
                status: f64::NAN,
                level: None,
                shown: inputs.clone(),
                fused: inputs,
                source,
            }),
            complete: false,
            origin: None,
            now: Time::ZERO,
        }
    }

    #[inline]
    fn line(&mut self, line: &[u8]) -> Result<ControlFlow<()>> {
        let (prefix, line) = log_line::undress(line);
        if let Some(millis) = line.strip_prefix(b"MilliSeconds Since Epoch:") {
            self.set_time(Time::from_millis(1) * number(millis)? as u64);
        }
        if self.complete && self.emit().is_break() {
            return Ok(ControlFlow::Break(()));
        }
        match line {
            [b'|', b' ', rest @ ..] => {
                let Some((name, value)) = split(rest) else { return Ok(ControlFlow::Continue(())) };
                let slot = match name {
                    b"THERM_RISK" => 0,
                    b"ECG_RISK" => 1,
                    b"OXIM_RISK" => 2,
                    b"ABPS_RISK" => 3,
                    b"ABPD_RISK" => 4,
                    b"GLC_RISK" => 5,
                    b"PATIENT_STATE" => {
                        return self.end_block(value, prefix).map(ControlFlow::Continue);
                    }
                    _ => return Ok(ControlFlow::Continue(())),
                };
                self.inputs[slot].risk = number(value)?;
                self.risks |= 1 << slot;
            }
            [b'$', ..] => self.about.windowed = true,
            [b'T' | b'E' | b'O' | b'A' | b'G' | b'P', ..] => match split(line) {
                Some((b"Patient_Status", status)) => self.status = number(status)?,
                Some((name, value)) => self.sensor_line(name, value)?,
                None => return Ok(self.event(line)),
            },
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    #[inline]
    fn sensor_line(&mut self, name: &[u8], value: &[u8]) -> Result<()> {
        let Some(slot) = slot_of(name) else { return Ok(()) };
        match value {
            b"low risk" => self.labels[slot] = Some(Some(Label::Low)),
            b"moderate risk" => self.labels[slot] = Some(Some(Label::Medium)),
            b"high risk" => self.labels[slot] = Some(Some(Label::High)),
            b"unknown" => self.labels[slot] = Some(None),
            _ => self.inputs[slot].value = number(value)?,
        }
        Ok(())
    }

    /// Such as `Ecg deactivate!!!!`, in S1.
    fn event(&mut self, line: &[u8]) -> ControlFlow<()> {
        let mut words = line.split(|&byte| byte == b' ' || byte == b'!');
        let sensor = words.next().and_then(slot_of).and_then(|slot| self.sensors[slot]);
        match (sensor, words.next()) {
            (Some(sensor), Some(word @ (b"activate" | b"deactivate"))) => {
                let (component, on) = (Component::Sensor(sensor), word == b"activate");
                (self.listener)(self.now, &Observation::Switch { component, on, rate: 0.0 })
            }
            _ => ControlFlow::Continue(()),
        }
    }

    fn end_block(&mut self, level: &[u8], prefix: &[u8]) -> Result<()> {
        let outcome = Rc::make_mut(&mut self.outcome);
        outcome.level = match level {
            b"VERY LOW RISK" => Some(Level::VeryLow),
            b"LOW RISK" => Some(Level::Low),
            b"MODERATE RISK" => Some(Level::Moderate),
            b"CRITICAL RISK" => Some(Level::Critical),
            b"VERY CRITICAL RISK" => Some(Level::VeryCritical),
            b"" => None,
            _ => bail!("`{}` is not a risk level", text::decode(level)),
        };
        outcome.status = std::mem::replace(&mut self.status, f64::NAN);
        for ((sensor, input), label) in
            self.sensors.iter().zip(&mut self.inputs).zip(&mut self.labels)
        {
            let mut input = std::mem::replace(input, UNPRINTED);
            input.risk = label.take().map_or(input.risk, |label| unround(input.risk, label));
            if let Some(sensor) = *sensor {
                (outcome.shown[sensor], outcome.fused[sensor]) = (input, input);
            }
        }
        self.complete = std::mem::take(&mut self.risks) == ALL_SLOTS;
        self.about.broken_blocks += u64::from(!self.complete);
        log_line::time(prefix).into_iter().for_each(|time| self.set_time(time));
        Ok(())
    }

    fn set_time(&mut self, printed: Time) {
        self.now = self.now.max(printed - *self.origin.get_or_insert(printed));
    }

    fn emit(&mut self) -> ControlFlow<()> {
        if std::mem::take(&mut self.complete) {
            (self.listener)(self.now, &Observation::Outcome(self.outcome.clone()))?;
        }
        ControlFlow::Continue(())
    }
}

#[inline]
fn split(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let colon = line.iter().position(|&byte| byte == b':')?;
    Some((&line[..colon], line[colon + 1..].trim_ascii_start()))
}

#[inline]
fn slot_of(name: &[u8]) -> Option<usize> {
    Some(match name {
        b"Trm" | b"Term" => 0,
        b"Ecg" => 1,
        b"Oxi" => 2,
        b"Abps" => 3,
        b"Abpd" => 4,
        b"Glc" => 5,
        _ => return None,
    })
}

#[inline]
fn number(text: &[u8]) -> Result<f64> {
    fast_float2::parse(text.trim_ascii())
        .ok()
        .with_context(|| format!("`{}` is not a number", text::decode(text)))
}

/// A risk printed with six digits can land just across an edge from the label printed with it.
fn unround(risk: f64, label: Option<Label>) -> f64 {
    [risk, risk.next_up(), risk.next_down()]
        .into_iter()
        .find(|&it| Label::of(it) == label)
        .unwrap_or(match label {
            Some(Label::Low) => 10.0,
            Some(Label::Medium) => 43.0,
            Some(Label::High) => 83.0,
            None => 0.0,
        })
}

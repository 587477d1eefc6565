use super::{Fault, Time};

/// The faults that one component has at the moment.
#[derive(Clone, Default)]
pub struct ActiveFaults(Vec<Fault>);

impl ActiveFaults {
    pub fn set(&mut self, fault: Fault, active: bool) {
        if active {
            self.0.push(fault);
        } else if let Some(position) = self.0.iter().position(|&it| it == fault) {
            self.0.remove(position);
        }
    }

    #[inline]
    pub fn any(&self) -> bool {
        !self.0.is_empty()
    }

    #[inline]
    pub fn has(&self, fault: Fault) -> bool {
        self.0.contains(&fault)
    }

    pub fn iter(&self) -> impl Iterator<Item = Fault> {
        self.0.iter().copied()
    }

    /// How long a cycle lasts that would have lasted `period`.
    pub fn slowed(&self, period: Time) -> Time {
        self.iter().fold(period, |period, fault| match fault {
            Fault::Slow(times) => Time::from_secs_f64(period.secs() * times),
            _ => period,
        })
    }

    pub fn delay(&self) -> Time {
        self.iter().fold(Time::ZERO, |sum, fault| match fault {
            Fault::Delay(delay) => sum + delay,
            _ => sum,
        })
    }
}

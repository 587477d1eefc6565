//! CSV files, written row by row.

use std::fs::File;

use anyhow::Result;

use crate::{
    config::Session,
    core::Answer,
    judge::{Case, learned::Judged, requirements::Answered},
    run::Folder,
    spec::sa_bsn::Level,
    text::as_text,
};

pub struct Table {
    name: &'static str,
    writer: csv::Writer<File>,
    row: csv::ByteRecord,
    /// The latest of each column, as bits and as digits, since most rows repeat it.
    numbers: Vec<(Option<u64>, String)>,
    speller: zmij::Buffer,
    /// The first error. Later rows are dropped, and `flush` reports it.
    result: csv::Result<()>,
}

impl Table {
    pub fn cases(folder: &Folder, session: &Session) -> Result<Self> {
        let vitals = session.vitals.keys().map(String::as_str);
        let bed = (session.beds() > 1).then_some("bed");
        let columns = ["time", "profile", "strategy"].into_iter().chain(bed).chain(vitals);
        if !session.spec.is_sa_bsn() {
            return Self::new(
                folder,
                "cases.csv",
                columns.chain(["requirement", "output", "expected", "actual", "verdict"]),
            );
        }
        Self::new(folder, "cases.csv", columns.chain(["status", "expected", "actual", "verdict"]))
    }

    pub fn adaptations(folder: &Folder) -> Result<Self> {
        Self::new(folder, "adaptations.csv", ["time", "trigger", "object", "change"])
    }

    pub fn windows(folder: &Folder) -> Result<Self> {
        Self::new(
            folder,
            "windows.csv",
            ["end", "measure", "predicted", "measured", "band", "verdict"],
        )
    }

    pub fn add_window(&mut self, window: &Judged) {
        for (measure, point) in &window.measures {
            self.number(window.end);
            self.text(&measure.to_string());
            [point.predicted, point.measured, point.band, point.verdict.unwrap_or(f64::NAN)]
                .into_iter()
                .for_each(|it| self.number(it));
            self.end_row();
        }
    }

    pub fn new<'a>(
        folder: &Folder,
        name: &'static str,
        header: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self> {
        let writer =
            csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(folder.create(name)?);
        let (row, numbers, speller) = Default::default();
        let mut table = Self { name, writer, row, numbers, speller, result: Ok(()) };
        table.add(header);
        Ok(table)
    }

    pub fn add_case(&mut self, case: &Case, profile: &str, sensors: usize) {
        let situation = &case.situation;
        self.number(case.time.secs());
        self.text(profile);
        self.text(if case.periodic { "periodic" } else { "on-demand" });
        for sensor in 0..sensors {
            self.text(situation.labels.get(sensor).map_or("", Into::into));
        }
        self.number(case.status);
        self.text(situation.expected.into());
        self.text(Level::name(situation.actual));
        self.text(if situation.passed { "pass" } else { "fail" });
        self.end_row();
    }

    pub fn add_answer(&mut self, case: &Answered, profile: &str, session: &Session) {
        let spec = &session.spec;
        self.number(case.time.secs());
        self.text(profile);
        self.text(if case.periodic { "periodic" } else { "on-demand" });
        session
            .link
            .namespace
            .get(case.bed)
            .filter(|_| session.beds() > 1)
            .into_iter()
            .for_each(|bed| self.text(bed));
        case.values.iter().for_each(|&value| self.number(value));
        let at = spec.requirements[case.requirement].outputs[0];
        self.text(&spec.requirements.keys()[case.requirement]);
        self.text(&spec.outputs.keys()[at]);
        match case.required {
            [least, most] if least != most => {
                self.text(&spec.outputs[at].describe_range(case.required))
            }
            [only, _] => match spec.outputs[at].name(only) {
                Some(name) => self.text(name),
                None => self.answer(Some(&spec.outputs[at].answer(only))),
            },
        }
        self.answer(case.answer.as_ref());
        self.text(if case.passed { "pass" } else { "fail" });
        self.end_row();
    }

    fn answer(&mut self, answer: Option<&Answer>) {
        match answer {
            Some(Answer::Number(number)) => self.number(*number),
            Some(Answer::Truth(truth)) => self.text(if *truth { "true" } else { "false" }),
            Some(Answer::Name(name)) => self.text(name),
            None => self.text(""),
        }
    }

    pub fn add(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        cells.into_iter().for_each(|cell| self.text(cell.as_ref()));
        self.end_row();
    }

    pub fn flush(&mut self, folder: &Folder) -> Result<()> {
        let result = std::mem::replace(&mut self.result, Ok(()));
        folder.writing(self.name, result.and_then(|()| Ok(self.writer.flush()?)))
    }

    fn number(&mut self, number: f64) {
        let column = self.row.len();
        self.numbers.resize_with(self.numbers.len().max(column + 1), Default::default);
        let (bits, digits) = &mut self.numbers[column];
        if bits.replace(number.to_bits()) != Some(number.to_bits()) {
            digits.clear();
            digits.push_str(if number.is_nan() { "" } else { self.speller.format(number) });
        }
        self.row.push_field(digits.as_bytes());
    }

    fn text(&mut self, text: &str) {
        self.row.push_field(as_text(text).as_bytes());
    }

    fn end_row(&mut self) {
        if self.result.is_ok() {
            self.result = self.writer.write_byte_record(&self.row);
        }
        self.row.clear();
    }
}

use std::{path::PathBuf, rc::Rc};

use anyhow::{Result, ensure};

use super::progress;
use crate::{
    config::Layers,
    exit::Exit,
    records::{self, Counts, Model, Records, Rules, Sink},
    report,
    run::OutFile,
    stimulus::patient::{self, Scores},
};

/// One stay in this many is held out for scoring.
const HELD_OUT: usize = 5;

/// Learn Markov patients from ICU records
#[derive(clap::Args)]
#[command(after_help = "Example:\n  adapta learn set-a.tar.gz set-b/ --out model.json")]
pub struct Learn {
    /// Tables (CSV, Parquet or .xlsx), or records in the PhysioNet 2012 form: files, folders or
    /// archives
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Where to write the model; its report goes beside it, as .html
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// A YAML file with other vitals, ranges or profiles
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Which columns of an export hold what: a YAML file, or bidmc, clif, eicu, meds, mimic-iii,
    /// mimic-iv, omop or physionet-2019
    #[arg(long)]
    mapping: Option<String>,
    /// Whose data this is, to keep in the model
    #[arg(long, value_name = "TEXT")]
    credit: Option<String>,
    /// Also score each kind of patient, on a fifth of the stays with a model of the rest
    #[arg(long)]
    score: bool,
}

impl Learn {
    pub fn execute(self) -> Result<Exit> {
        let layers =
            self.mapping.iter().try_fold(Layers::default(), |layers, name| layers.mapping(name))?;
        let layers = self.config.iter().try_fold(layers, |layers, file| layers.file(file))?;
        let (rules, page) = (layers.session().field_rules(), self.out.with_extension("html"));
        ensure!(
            page != self.out,
            "a model is JSON, and its report takes the name {}",
            page.display()
        );
        let model_file = OutFile::claim(&self.out, Model::MARK, "a model")?;
        let page_file = OutFile::claim(&page, report::GENERATOR, "a report")?;

        let records = Records::find(&self.data)?;
        let (mut model, omissions) =
            records::learn(&records, rules, &progress::bar("Learning", records.bytes()))?;
        model.credit = self.credit;
        let scores = self.score.then(|| score(&records, rules)).transpose()?;
        page_file.write(&report::model_page(&model, &rules.all_vitals(), scores.as_ref())?)?;
        model_file.write(&model.to_json()?)?;
        crate::console::print(report::describe_learning(
            &model,
            &omissions,
            scores.as_ref(),
            rules,
        ));
        crate::say!(
            "\nThe model is in {}, and its report in {}",
            self.out.display(),
            page.display()
        );
        Ok(Exit::Success)
    }
}

fn score(records: &Records, rules: Rules) -> Result<Scores> {
    let (mut training, mut unseen) = (Counts::new(rules.vitals, rules.profiles), Vec::new());
    for (number, stay) in records::stays(records, rules)?.into_iter().enumerate() {
        if number % HELD_OUT == 0 { unseen.push(Rc::new(stay)) } else { training.add(&stay) }
    }
    patient::score(&training.model(), &unseen, rules.vitals, rules.profiles)
}

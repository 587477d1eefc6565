use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::progress;
use crate::{
    exit::Exit,
    field::{self, Records},
    report,
    session::Layers,
    text,
};

/// Learn Markov patients from ICU records
#[derive(clap::Args)]
#[command(after_help = "Example:\n  adapta learn set-a.tar.gz set-b/ --out model.json")]
pub struct Learn {
    /// Records in the PhysioNet 2012 form: files, folders, or .tar.gz, .tar and .zip archives
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Where to write the model
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// A YAML file with other vitals, ranges or profiles
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Whose data this is, to keep in the model
    #[arg(long, value_name = "TEXT")]
    credit: Option<String>,
}

impl Learn {
    pub fn execute(self) -> Result<Exit> {
        let layers =
            self.config.iter().try_fold(Layers::default(), |layers, file| layers.file(file))?;
        let session = layers.session();
        let records = Records::find(&self.data)?;
        // A slip such as `--out *.txt` must not cost a record.
        let replaceable = |old: String| old.is_empty() || old.trim_start().starts_with('{');
        ensure!(
            !self.out.exists() || text::read(&self.out).is_ok_and(replaceable),
            "{} exists and is not a model; name another file",
            self.out.display()
        );
        let bar = progress::bar("Learning", records.bytes());
        let mut learned =
            field::learn(&records, &session.vitals, &session.profiles, session.body, &bar)?;
        drop(bar);
        learned.model.credit = self.credit;
        report::write_whole(&self.out, &learned.model.to_json()?)
            .with_context(|| format!("cannot write {}", self.out.display()))?;
        anstream::print!("{}", report::describe_learning(&learned, &session.vitals));
        anstream::println!("\nThe model is in {}", self.out.display());
        Ok(Exit::Success)
    }
}

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::{
    config::Layers,
    exit::Exit,
    records::{
        Model,
        launch::{self, Dialect},
    },
    run::OutFile,
    text,
};

/// Exchange chains with the SA-BSN's patient.launch
#[derive(clap::Subcommand)]
pub enum Exchange {
    /// Make a model of a patient.launch, with its chains for every profile
    #[command(after_help = "Example:\n  adapta model import patient.launch --out model.json")]
    Import {
        launch: PathBuf,
        #[command(flatten)]
        common: Common,
    },
    /// Write one profile of a model as a patient.launch
    #[command(
        after_help = "Example:\n  adapta model export --profile elderly --for upstream --out patient.launch"
    )]
    Export {
        /// [default: the built-in model]
        model: Option<PathBuf>,
        #[arg(long, default_value = "adult", value_name = "NAME")]
        profile: String,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
pub struct Common {
    /// The version of the SA-BSN, which decides what the weights mean
    #[arg(long = "for", value_name = "VERSION", default_value = "paper")]
    dialect: Dialect,
    /// A YAML file with other vitals, ranges or profiles
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Exchange {
    pub fn execute(self) -> Result<Exit> {
        let (Self::Import { common, .. } | Self::Export { common, .. }) = &self;
        let layers =
            common.config.iter().try_fold(Layers::default(), |layers, file| layers.file(file))?;
        let (vitals, dialect) = (&layers.session().vitals, common.dialect);
        match &self {
            Self::Import { launch, .. } => {
                let profiles: Vec<_> = layers.session().profiles.keys().cloned().collect();
                let model = launch::import(&text::read(launch)?, dialect, vitals, &profiles)
                    .with_context(|| launch.display().to_string())?;
                OutFile::claim(&common.out, Model::MARK, "a model")?.write(&model.to_json()?)?;
            }
            Self::Export { model, profile, .. } => {
                let xml = launch::export(
                    Model::load(model.as_deref())?.profile(profile)?,
                    dialect,
                    vitals,
                )?;
                OutFile::claim(&common.out, "vitalSigns", "a patient's launch file")?
                    .write(&xml)?;
            }
        }
        crate::say!("{}", common.out.display());
        Ok(Exit::Success)
    }
}

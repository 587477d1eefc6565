use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use crate::{
    config::{Layers, Link},
    core::Time,
    exit::Exit,
    link::{
        draft::{self, Topic},
        recording,
    },
    spec::{Additions, Source},
    text,
};

/// Write a first spec from a running ROS 2 graph, or from a bag
#[derive(clap::Args)]
#[command(after_help = "Example:\n  adapta init --namespace /bed3 --out ward.yaml")]
pub struct Init {
    /// A bag's folder or file [default: the running graph]
    #[arg(conflicts_with_all = ["start", "wait", "allow_remote"])]
    bag: Option<PathBuf>,
    /// Where the hub's topics lie; the spec names them relative to it
    #[arg(long, value_name = "NAME", default_value = "/")]
    namespace: String,
    /// A shell command that starts the hub; all that it starts is stopped afterwards
    #[arg(long, value_name = "COMMAND")]
    start: Option<String>,
    /// How long to wait for the hub to appear [default: 30s]
    #[arg(long, value_name = "TIME")]
    wait: Option<Time>,
    /// Look for the hub on other machines too
    #[arg(long)]
    allow_remote: bool,
    #[arg(long, value_name = "FILE", default_value = "spec.yaml")]
    out: PathBuf,
}

impl Init {
    pub fn execute(self) -> Result<Exit> {
        // Its user is meant to edit it.
        ensure!(!self.out.exists(), "{} exists; name another file with --out", self.out.display());
        let mut link = Layers::default().session().link.clone();
        (link.wait, link.allow_remote) = (self.wait.unwrap_or(link.wait), self.allow_remote);
        let (topics, source) = match &self.bag {
            Some(bag) => (topics_of_bag(bag)?, bag.display().to_string()),
            None => (self.topics_of_graph(&link)?, "a running graph".into()),
        };
        let spec = draft::spec(topics, &self.namespace, &source)?;
        let checked = Source::of(&text::yaml(&spec)?)?.check(&Additions::default());
        let checked = checked.context("these topics make no spec")?;
        File::create_new(&self.out)
            .and_then(|mut file| file.write_all(spec.as_bytes()))
            .with_context(|| self.out.display().to_string())?;
        crate::say!(
            "Wrote {} with {} and {}. Edit its requirement, and then:\n  \
             adapta run --spec {0} --suite quick --target ros2 --namespace {}",
            self.out.display(),
            text::counted(checked.vitals.len() as u64, "vital"),
            text::counted(checked.outputs.len() as u64, "output"),
            self.namespace,
        );
        Ok(Exit::Success)
    }

    #[cfg(feature = "ros2")]
    fn topics_of_graph(&self, link: &Link) -> Result<Vec<Topic>> {
        use crate::link::{
            process::Started,
            ros2::{Isolation, Role, survey},
        };
        // Only a hub that is started here needs a domain of its own.
        let roles = self.start.as_ref().map_or(&[][..], |_| &[Role::Oracle]);
        // SAFETY: no thread has been started.
        let _isolation = unsafe { Isolation::enter(roles, link, self.start.is_some()) }?;
        crate::interrupt::catch()?;
        let log = tempfile::NamedTempFile::new()?;
        let about = [("ADAPTA_SCENARIO", "init".as_ref()), ("ADAPTA_CONFIG", "".as_ref())];
        let start = |command: &String| Started::spawn(command, about, log.reopen()?);
        let mut bsn = self.start.as_ref().map(start).transpose()?.unwrap_or_default();
        survey::topics(link.wait, &mut bsn).inspect_err(|_| {
            text::read(log.path())
                .iter()
                .flat_map(|it| it.lines())
                .for_each(|it| tracing::warn!("{it}"));
        })
    }

    #[cfg(not(feature = "ros2"))]
    fn topics_of_graph(&self, _: &Link) -> Result<Vec<Topic>> {
        anyhow::bail!("this adapta was built without ROS 2; `colcon build` builds it with")
    }
}

fn topics_of_bag(bag: &Path) -> Result<Vec<Topic>> {
    let own = ["/clock", "/rosout", "/parameter_events", "/events/write_split"];
    let topics = recording::topics(bag)?.into_iter().filter(|it| !own.contains(&it.name.as_str()));
    Ok(topics
        .map(|it| Topic { schema: it.schema(), name: it.name, is_input: None, is_latched: false })
        .collect())
}

use anyhow::Result;

use crate::run::{
    Folder,
    finding::{AcceptFile, FOLDER, Finding, Reproducer},
};

/// A reproducer for each, and the file that accepts them, if there is anything to say in it.
pub fn write_findings(
    folder: &Folder,
    found: &[(Finding, Reproducer)],
    accept: Option<AcceptFile>,
) -> Result<()> {
    folder.writing(FOLDER, std::fs::create_dir(folder.path.join(FOLDER)))?;
    for (finding, reproducer) in found {
        folder.write(&finding.replay, &reproducer.to_yaml(&finding.message)?)?;
    }
    accept.map_or(Ok(()), |it| folder.write(AcceptFile::NAME, &it.to_yaml()?))
}

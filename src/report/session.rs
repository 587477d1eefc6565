use anyhow::Result;

use super::{junit, page, terminal};
use crate::{exit::Exit, run::Results};

/// Completes the folder of a session, and tells the user.
pub fn write_session(results: &Results) -> Result<Exit> {
    let Results { folder, summary, .. } = results;
    folder.write("report.html", &page::session_page(results)?)?;
    folder.write("junit.xml", &junit::of_session(summary)?)?;
    folder.write_summary(summary)?;
    crate::console::print(terminal::describe_session(summary, &folder.path));
    Ok(results.exit)
}

//! The report of one session.

mod cases;
mod charts;
mod evidence;

use anyhow::Result;
use serde_json::json;

use super::{Grid, junit, learned, page, terminal};
use crate::{exit::Exit, run::Results};

pub(super) use self::evidence::{provenance, requirements};

/// Completes the folder of a session, and tells the user.
pub fn write_session(results: &Results) -> Result<Exit> {
    let Results { folder, summary, session, .. } = results;
    folder.write("report.html", &session_page(results)?)?;
    folder.write("junit.xml", &junit::of_session(summary, session)?)?;
    folder.write_summary(summary)?;
    crate::console::print(terminal::describe_session(summary, session, &folder.path));
    Ok(results.exit)
}

fn session_page(results: &Results) -> Result<String> {
    let Results { summary, session, tally, notes, .. } = results;
    let adaptations = notes.adaptations.iter().map(|(time, cells)| {
        [page::clock(time.secs())].into_iter().chain(cells.iter().cloned()).collect()
    });
    let context = json!({
        "summary": summary,
        "findings": Vec::from_iter(summary.findings.iter().filter(|it| it.is_shown())),
        "facts": terminal::describe_facts(summary, session),
        "rule": evidence::rule(session),
        "tested": evidence::tested(results),
        "edges": evidence::edges(results),
        "provenance": provenance(session),
        "spec": serde_saphyr::to_string(&session.spec.document)?,
        "is_sa_bsn": session.spec.is_sa_bsn(),
        "beds": session.link.namespace,
        "about": charts::about(results),
        // Too large to pass through the template engine as values. In a script only `<` can harm.
        "timeline": results.timeline_json.replace('<', "\\u003c"),
        "plots": learned::plots(&notes.windows, summary.learned.as_ref()),
        "confusion": cases::confusion(tally),
        "situations": cases::failing_situations(session, tally),
        "adaptations": Grid::new("", ["Time", "Trigger", "Object", "Change"], adaptations),
        "adaptation_count": tally.adaptations.iter().sum::<u64>(),
    });
    page::render("session.html", context)
}

//! The reports: single HTML files that load nothing.

use anyhow::Result;
use minijinja::{Environment, UndefinedBehavior, Value, value::Serde};

use crate::text;

/// How each page says that adapta wrote it.
pub const GENERATOR: &str = r#"<meta name="generator" content="adapta">"#;

/// The one way in which a page writes a moment of a session, as timeline.js does too.
pub fn clock(seconds: f64) -> String {
    let seconds = seconds as u64;
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Templates whose names end in `.html` escape every value.
pub fn render(template: &str, context: serde_json::Value) -> Result<String> {
    let mut templates = Environment::new();
    for (name, source) in [
        ("base.html", include_str!("base.html")),
        ("grid.html", include_str!("grid.html")),
        ("session.html", include_str!("session.html")),
        ("study.html", include_str!("study.html")),
        ("comparison.html", include_str!("comparison.html")),
        ("overview.html", include_str!("overview.html")),
        ("plots.html", include_str!("plots.html")),
        ("findings.html", include_str!("findings.html")),
        ("fault_tree.html", include_str!("fault_tree.html")),
        ("model.html", include_str!("model.html")),
    ] {
        templates.add_template(name, source)?;
    }
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    templates.add_filter("thousands", text::count);
    templates.add_filter("counted", text::counted);
    templates.add_filter("clock", clock);
    templates.add_filter("fixed", |number: f64, decimals: usize| format!("{number:.decimals$}"));
    for (name, source) in [
        ("generator", GENERATOR),
        ("style", include_str!("style.css")),
        ("script", include_str!("timeline.js")),
    ] {
        templates.add_global(name, Value::from_safe_string(source.into()));
    }
    Ok(templates.get_template(template)?.render(Serde(&context))?)
}

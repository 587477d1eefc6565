use std::fmt;

use anstyle::Style;
use serde::Serialize;

pub const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const COLUMNS: usize = 100;

/// A table of text, for the terminal and for pages.
#[derive(Serialize)]
pub struct Grid {
    title: String,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    /// For each column, whether it is aligned to the right.
    figures: Vec<bool>,
    /// What the figures count, and what the words mean.
    note: String,
}

impl Grid {
    pub fn new<'a>(
        title: &str,
        header: impl IntoIterator<Item = &'a str>,
        rows: impl Iterator<Item = Vec<String>>,
    ) -> Self {
        let (header, rows): (Vec<_>, Vec<_>) =
            (header.into_iter().map(Into::into).collect(), rows.collect());
        let is_figure = |cell: &String| {
            cell != "-" && cell.starts_with(|it: char| it.is_ascii_digit() || "+-<".contains(it))
        };
        let figures =
            (0..header.len()).map(|at| at > 0 && rows.iter().any(|row| is_figure(&row[at])));
        Self { title: title.into(), figures: figures.collect(), header, rows, note: String::new() }
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = || [&self.header].into_iter().chain(&self.rows);
        let width =
            |column: usize| lines().map(|line| line[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..self.header.len()).map(width).collect();
        writeln!(f, "{BOLD}{}{BOLD:#}\n", self.title)?;
        for line in lines() {
            let cells =
                line.iter().zip(&widths).zip(&self.figures).map(|((cell, &width), &right)| {
                    if right { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
                });
            writeln!(f, "  {}", cells.collect::<Vec<_>>().join("   ").trim_end())?;
        }
        if !self.note.is_empty() {
            writeln!(f, "\n{FAINT}{}{FAINT:#}", wrapped(&self.note))?;
        }
        Ok(())
    }
}

/// Indented lines that fit a terminal.
pub fn wrapped(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < COLUMNS) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(format!("  {word}")),
        }
    }
    lines.join("\n")
}

//! Risk and fusion against vectors that the real SA-BSN's library computed.

use std::path::Path;

use adapta::sim::sa_bsn::{fusion, risk::RealRisk};

use crate::fixture::{provided, session, source};

fn same_bits(ours: f64, theirs: f64) -> bool {
    ours.to_bits() == theirs.to_bits() || ours.is_nan() && theirs.is_nan()
}

/// Returns how many rows of risks and of statuses matched.
fn check(folder: &Path) -> (usize, usize) {
    let vitals = session("full", "").vitals;
    let mut risks = csv::Reader::from_path(folder.join("risk.csv")).unwrap();
    let risks = risks.deserialize().map(Result::unwrap).inspect(|row: &(String, f64, f64)| {
        let vital = vitals.values().find(|it| it.wire.key == row.0).unwrap();
        let ours = RealRisk::new(&vital.ranges).of(row.1);
        assert!(same_bits(ours, row.2), "{row:?} gave {ours}");
    });
    let mut statuses = csv::Reader::from_path(folder.join("fuse.csv")).unwrap();
    let statuses = statuses.deserialize().map(Result::unwrap).inspect(|row: &([f64; 6], f64)| {
        assert!(same_bits(fusion::real(row.0), row.1), "{row:?} gave {}", fusion::real(row.0));
    });
    (risks.count(), statuses.count())
}

#[test]
fn an_excerpt_of_the_vectors_matches_bit_for_bit() {
    assert_eq!(check(&source("tests/data")), (203, 166));
}

#[test]
fn every_vector_matches_bit_for_bit() {
    let Some(folder) = provided("ADAPTA_DATA", "sa-bsn") else { return };
    assert_eq!(check(&folder), (2400, 5000));
}

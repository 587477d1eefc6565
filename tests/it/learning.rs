//! `adapta learn`.

use std::{fs, io::Write};

use adapta::records::Model;
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use crate::fixture::{Desk, provided};

/// A made-up stay: an adult with a BMI of 25, whose heart goes low, low, medium-above, high-above.
const STAY: &str = "Time,Parameter,Value
00:00,RecordID,771177
00:00,Age,59
00:00,Height,1.8
00:00,Height,200
00:00,ICUType,3
00:00,Weight,100
02:00,HR,97.5
00:30,HR,85
01:00,HR,97
01:30,HR,0
02:10,,4
27:00,HR,1.2e+02
";

fn learn(stay: impl AsRef<[u8]>) -> Value {
    let desk = Desk::new();
    desk.write("records/stay.txt", stay);
    desk.adapta("learn records --out model.json").exits(0);
    desk.json("model.json")
}

fn archive(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::best()));
    for &(name, contents) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(contents.len() as u64);
        archive.append_data(&mut header, name, contents).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

#[test]
fn a_stay_counts_in_each_of_its_profiles_and_leaves_no_trace_of_itself() {
    let model = learn(STAY);
    let counts = json!([
        [0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0],
        [0, 0, 1, 1, 0],
        [0, 0, 0, 0, 1],
        [0, 0, 0, 0, 0]
    ]);
    for (name, profile) in model["profiles"].as_object().unwrap() {
        let member = ["adult", "medical-icu", "overweight"].contains(&name.as_str());
        assert_eq!(profile["patients"], u64::from(member), "{name}");
        assert_eq!(profile["chains"]["heart-rate"]["counts"] == counts, member, "{name}");
    }
    assert_eq!(model["profiles"]["youth"]["chains"]["heart-rate"]["borrowed"]["low"], counts[2]);
    assert!(!model.to_string().contains("771177"));
}

#[test]
fn a_record_as_people_save_it_gives_the_same_model() {
    let utf16 = "\u{feff}".encode_utf16().chain(STAY.encode_utf16()).flat_map(u16::to_le_bytes);
    let quoted = STAY.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\"")));
    let variants = [
        STAY.replace(',', ";").replace('.', ",").into(),
        STAY.replace(',', "\t").replace('\n', "\r\n").into(),
        STAY.to_uppercase().replace(',', " , ").into(),
        format!("\u{feff}Ward 3, export\n\n{}", STAY.replace('\n', "\n,,\n\n")).into(),
        STAY.replace("02:00", "2:00:00").trim_end().into(),
        quoted.collect::<String>().into(),
        utf16.collect::<Vec<u8>>(),
    ];
    let clean = learn(STAY);
    for variant in variants {
        assert_eq!(learn(&variant), clean, "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn archives_are_read_and_what_is_left_out_is_named() {
    let desk = Desk::new();
    desk.write("a.tar.gz", archive(&[("a/1.txt", STAY.as_bytes()), ("a/README", b"notes")]));
    let mut zip = zip::ZipWriter::new(fs::File::create(desk.path("b.zip")).unwrap());
    zip.start_file("1.txt", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(STAY.as_bytes()).unwrap();
    zip.finish().unwrap();
    desk.adapta("learn a.tar.gz b.zip --out model.json")
        .exits(0)
        .says("1  stays that were given a second time")
        .says("1  values of heart-rate outside 1 to 300")
        .says("1  rows with no parameter name")
        .says("a/README")
        .says("no value of oxygen, temperature");
    assert_eq!(desk.json("model.json"), learn(STAY));
}

#[test]
fn bad_records_are_refused_by_file_place_and_cause() {
    let whole = archive(&[("1.txt", STAY.as_bytes())]);
    let fahrenheit = format!("{STAY}{}", "03:00,Temp,98.6\n".repeat(20));
    let cases: [(_, Vec<u8>, _); 7] = [
        ("r.txt", STAY.replace("97.5", "fast").into(), "r.txt: line 8: `fast` is not a number"),
        ("r.txt", STAY.replace("27:00", "noon").into(), "r.txt: line 13: `noon` is not a time"),
        ("r.txt", STAY.replace("97.5", "97,5").into(), "r.txt: line 8: more cells"),
        ("r.txt", fahrenheit.into(), "values of temperature are implausible"),
        ("r.txt", "notes".into(), "r.txt lacks the header"),
        ("r.tar.gz", whole[..whole.len() - 6].into(), "r.tar.gz: the archive is damaged"),
        ("r.tar.gz", archive(&[("bomb", &vec![0; 40 << 20])]), "r.tar.gz: unpacks to more than"),
    ];
    for (name, contents, message) in cases {
        let desk = Desk::new();
        desk.write(name, contents);
        desk.adapta(&format!("learn {name} --out model.json")).exits(2).says(message);
        assert!(!desk.path("model.json").exists());
    }
}

#[test]
fn a_record_is_never_overwritten_by_the_model() {
    let desk = Desk::new();
    desk.write("stay.txt", STAY);
    desk.adapta("learn stay.txt --out stay.txt").exits(2).says("is not a model");
    assert_eq!(desk.read("stay.txt"), STAY);
}

#[test]
fn the_built_in_model_has_the_independently_counted_figures() {
    let model = Model::load(None).unwrap();
    let patients: Vec<_> =
        model.profiles.values().map(|profile| profile.patients.unwrap()).collect();
    assert_eq!(
        patients,
        [536, 3757, 7706, 1769, 2530, 4293, 3408, 172, 1916, 2134, 1135, 476, 409]
    );
    let heart = [
        [64490, 14279, 1170, 285, 154],
        [14484, 111123, 19366, 1760, 458],
        [1075, 19983, 83704, 13996, 928],
        [288, 1786, 14429, 49922, 5594],
        [124, 423, 952, 5961, 16899],
    ];
    assert_eq!(model.profiles["elderly"].chains["heart-rate"].counts, heart);
    assert!(model.credit.unwrap().contains("PhysioNet"));
}

#[test]
fn the_built_in_model_is_what_the_records_give() {
    let Some(records) = provided("ADAPTA_DATA", "physionet-2012") else { return };
    let desk = Desk::new();
    std::os::unix::fs::symlink(records, desk.path("records")).unwrap();
    desk.adapta("learn records --out model.json")
        .exits(0)
        .says("2,403  rows with no parameter name");
    let built_in = Model { credit: None, ..Model::load(None).unwrap() };
    assert!(Model::parse(&desk.read("model.json")).unwrap() == built_in);
}

#[test]
fn respiration_is_learned_where_the_records_have_it_and_changes_nothing_else() {
    let desk = Desk::new();
    desk.write("six.txt", STAY);
    desk.write("seven.txt", format!("{STAY}\n01:00,RespRate,16\n02:00,RespRate,26\n"));
    let [six, seven] = ["six", "seven"].map(|name| {
        desk.adapta(&format!("learn {name}.txt --out {name}.json")).exits(0);
        Model::parse(&desk.read(&format!("{name}.json"))).unwrap()
    });
    assert!(seven.without(&[&"respiration".into()]) == six);
    let moved = |it: &adapta::records::ProfileModel| it.chains["respiration"].counts[2][4] == 1;
    assert!(seven.profiles.values().any(moved));
}

//! Other people's data: CSV exports, settings as people spell them, and the SA-BSN's launch file.

mod tables;

use adapta::{records::Model, spec::sa_bsn::State};
use serde_json::{Value, json};

use crate::fixture::Desk;

/// Made up. In `a` the temperature goes low, medium-above, low; in `b` the heart low, high-above.
const WIDE: &str = "stay,time,age,height,weight,heart-rate,temperature,glucose,sex
a,2024-04-13 09:00,45,180,81,,37,90.08,F
b,2024-04-14 23:30,70,,,90,,,M
a,2024-04-13 13:05,,,,,37.5,,
a,2024-04-13 10:00,,,,,38.5,,
b,2024-04-15 00:30,,,,120,,,
";

fn learn(files: &[(&str, &str)], mapping: &str) -> Result<Value, String> {
    let desk = Desk::new();
    files.iter().for_each(|(name, table)| desk.write(&format!("data/{name}"), table));
    desk.write("mapping.yaml", mapping);
    let mapping = if mapping == "mimic-iv" { mapping } else { "mapping.yaml" };
    let ended = desk.adapta(&format!("learn data --mapping {mapping} --out model.json"));
    if ended.code == Some(0) { Ok(desk.json("model.json")) } else { Err(ended.exits(2).output) }
}

fn wide(table: &str, mapping: &str) -> Result<Value, String> {
    learn(&[("t.csv", table)], mapping)
}

#[test]
fn a_wide_table_in_any_order_gives_its_stays_moves() {
    let model = wide(WIDE, "profiles: {women: {where: {Sex: [f]}}}").unwrap();
    let count = |profile: &str, vital: &str, from: usize, to: usize| {
        model["profiles"][profile]["chains"][vital]["counts"][from][to].clone()
    };
    assert_eq!(
        [
            count("adult", "temperature", 2, 3),
            count("adult", "temperature", 3, 2),
            count("adult", "temperature", 2, 2)
        ],
        [1, 1, 0]
    );
    assert_eq!([count("elderly", "heart-rate", 2, 4), count("women", "heart-rate", 2, 4)], [1, 0]);
    assert_eq!(
        ["overweight", "women", "youth"].map(|it| model["profiles"][it]["patients"].clone()),
        [1, 1, 0]
    );
}

#[test]
fn a_table_as_people_save_it_gives_the_same_model() {
    let clean = wide(WIDE, "").unwrap();
    let dated = |date: fn(&str) -> String| {
        (13..=15).fold(WIDE.to_owned(), |it, day| {
            it.replace(&format!("2024-04-{day}"), &date(&day.to_string()))
        })
    };
    let quoted: String =
        WIDE.lines().map(|line| format!("\"{}\"\r\n", line.replace(',', "\",\""))).collect();
    let american = WIDE
        .replace("height,weight", "Height (in),Weight [lbs]")
        .replace("180,81", "70.8,178.6")
        .replace("temperature,glucose", "Temp (°F),Glucose (mmol/L)");
    let american =
        american.replace("37,90.08", "98.6,5").replace("37.5", "99.5").replace("38.5", "101.3");
    for variant in [
        WIDE.replace(',', ";").replace('.', ","),
        format!(
            "\u{feff}Ward 3, stay by stay\n\n{}",
            WIDE.to_uppercase().replace('\n', "\n,,\n\n")
        ),
        WIDE.replace(',', "\t").replace("heart-rate", "Heart Rate").replace("\t\t", "\tN/A\t"),
        quoted,
        dated(|day| format!("{day}.04.2024")),
        dated(|day| format!("4/{day}/24")),
        dated(|day| format!("{day} Apr 2024")).replace("13:05", "1:05 PM"),
        format!("{WIDE}{}", WIDE.lines().last().unwrap()),
        american,
        WIDE.replace("\nb,", "\n2,").replacen("\n2,", "\n2.0,", 1),
        format!("```csv\n{WIDE}```\n"),
    ] {
        assert_eq!(wide(&variant, "").as_ref(), Ok(&clean), "{variant}");
    }
}

#[test]
fn what_is_ambiguous_or_in_the_wrong_unit_is_refused_by_its_cause() {
    let dates = "stay,time,HR\na,01/02/2024,60\na,02/01/2024,90\n";
    for (table, mapping, message) in [
        (dates, "", "set `export.dates`"),
        (
            "stay,time,Temp\na,1,98.6\n",
            "",
            "1 of 1 values of `Temp` are implausible: are they in °C?",
        ),
        ("stay,time,glucose\na,1,5.5\na,2,6\n", "", "are they in mg/dL?"),
        ("stay,time,HR,weight\na,1,60,180\n", "", "are they in kg?"),
        ("stay,time,HR (furlongs)\na,1,60\n", "", "cannot convert heart-rate from `furlongs`"),
        ("stay,time,HR\na,1,60\na,noon,61\n", "", "t.csv: line 3: `noon` is not a time"),
        ("stay,time,HR\na,1,<40\n", "", "line 2: HR: `<40` is not a number"),
        ("stay,time,HR,hr\na,1,60,70\n", "", "two columns are called"),
        ("stay,when,HR\na,1,60\n", "", "has no `time`"),
        ("stay,time,pulse\na,1,60\n", "", "t.csv has the columns stay, time, pulse"),
        (WIDE, "export: {sources: {pulse: [{from: x}]}}", "`pulse` is not one of"),
    ] {
        let error = wide(table, mapping).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    assert_ne!(
        wide(dates, "export: {dates: day-first}").unwrap(),
        wide(dates, "export: {dates: month-first}").unwrap()
    );
}

#[test]
fn the_tables_of_mimic_iv_are_joined() {
    let events = "subject_id,hadm_id,stay_id,caregiver_id,charttime,storetime,itemid,value,valuenum,valueuom,warning
1,10,100,7,2180-07-23 15:00:00,2180-07-23 15:10:00,223762,38.5,38.5,°C,0
1,10,100,7,2180-07-23 14:00:00,2180-07-23 14:10:00,223761,98.6,98.6,°F,0
1,10,100,7,2180-07-23 14:00:00,2180-07-23 14:10:00,220048,\"SR (Sinus Rhythm), regular\",,,0
1,10,100,7,2180-07-23 12:00:00,2180-07-23 14:10:00,226707,60,60,Inch,0
1,10,100,7,2180-07-23 12:00:00,2180-07-23 14:10:00,226531,220,220,,0
";
    let stays = "subject_id,hadm_id,stay_id,first_careunit,last_careunit,intime,outtime,los
1,10,100,Coronary Care Unit (CCU),Medical Intensive Care Unit (MICU),2180-07-23 12:00:00,2180-07-24 12:00:00,1.0\n";
    let patients = "subject_id,gender,anchor_age,anchor_year,anchor_year_group,dod\n1,F,52,2180,2014 - 2016,\n2,M,20,2180,2014 - 2016,\n";
    let model = learn(
        &[("chartevents.csv", events), ("icustays.csv", stays), ("patients.csv", patients)],
        "mimic-iv",
    )
    .unwrap();
    let profiles =
        model["profiles"].as_object().unwrap().iter().filter(|(_, it)| it["patients"] == 1);
    assert_eq!(
        profiles.map(|(name, _)| name).collect::<Vec<_>>(),
        ["adult", "coronary-care", "obesity-3"]
    );
    assert_eq!(
        model["profiles"]["adult"]["chains"]["temperature"]["counts"][2],
        json!([0, 0, 0, 1, 0])
    );
}

#[test]
fn settings_and_models_mean_the_same_however_they_are_spelled() {
    let desk = Desk::new();
    desk.write("clean.yaml", "{duration: 90, seed: 7, profile: [elderly], bsn: {drain: 0.65, events: true}, faults: [{fault: call-fails, sensor: heart-rate, from: 30}], rules: [{when: {at: 1.5}, do: [test-always]}]}");
    desk.write(
        "model.json",
        Model::load(None)
            .unwrap()
            .to_json()
            .unwrap()
            .replace("heart-rate", "Heart Rate")
            .replace("\"counts\"", "\"Counts\""),
    );
    desk.write("typed.yaml", "\u{feff}# Night\r\n\r\nDuration: 0:01:30\r\nSEED: \"7\"\r\nModel: model.json\r\nProfile: Elderly\r\nBSN:\r\n  Drain: 0,65\r\n  Events: \"TRUE\"\r\nFaults:\r\n- {Fault: Call_Fails, Sensor: Heart Rate, From: 30 S}\r\nRules:\r\n- When: {At: \"1,5\"}\r\n  Do: Test Always\r\n");
    for name in ["clean", "typed"] {
        desk.adapta(&format!("run --config {name}.yaml --out {name}")).exits(1);
    }
    assert!(desk.read("clean/cases.csv") == desk.read("typed/cases.csv"));
}

#[test]
fn chains_survive_the_way_through_a_launch_file() {
    let (desk, built_in) = (Desk::new(), Model::load(None).unwrap());
    for (dialect, rounding) in [("paper", 1e-5), ("upstream", 0.01)] {
        desk.adapta(&format!("model export --profile elderly --for {dialect} --out p.launch"))
            .exits(0);
        desk.adapta(&format!("model import p.launch --for {dialect} --out m.json")).exits(0);
        let model = Model::parse(&desk.read("m.json")).unwrap();
        for ((name, chain), from) in built_in.profiles["elderly"]
            .chains
            .iter()
            .filter(|(name, _)| *name != "respiration")
            .flat_map(|it| State::ALL.map(|from| (it, from)))
        {
            let (own, back) = (chain.row(from), model.profiles["adult"].chains[name].row(from));
            assert!(own.iter().zip(back).all(|(a, b)| (a - b).abs() <= rounding), "{name} {from}");
        }
        desk.adapta("run --model m.json --duration 2m --target sim:fixed").exits(0);
    }

    // The published version does not add its weights up, and lists oxygen's ranges as rising ones.
    let launch = desk.read("p.launch");
    let line = |name: &str| launch.lines().find(|it| it.contains(name)).unwrap();
    assert!(line("oxigenation_HighRisk1").contains("\"0,55\""));
    desk.write(
        "p.launch",
        launch.replace(
            line("heart_rate_State2"),
            "<param name='heart_rate_State2' value='1,17,60,20,2'/>",
        ),
    );
    desk.adapta("model import p.launch --for upstream --out m.json").exits(0);
    let row = Model::parse(&desk.read("m.json")).unwrap().profiles["adult"].chains["heart-rate"]
        .row(State::Low);
    assert_eq!(row.map(|it| (100.0 * it).round()), [1.0, 16.0, 83.0, 0.0, 0.0]);
    // As in the AdapTA authors' file.
    desk.write("p.launch", launch.replace("glucose_MidRisk0", "glcuose_MidRisk0"));
    desk.adapta("model import p.launch --out m.json").exits(0);
    desk.write("p.launch", launch.replace("85,97", "60,100"));
    desk.adapta("model import p.launch --out m.json")
        .exits(2)
        .says("heart_rate_LowRisk is not 85,97");
}

#[test]
fn stays_that_fit_no_profile_get_advice_that_works() {
    let desk = Desk::new();
    desk.write("ward.csv", "stay,time,HR\nA,0,80\nA,1,120\nA,2,80\n");
    desk.adapta("learn ward.csv --out m.json").exits(0).says("`profiles: {all: {}}`");
    desk.adapta("run --model m.json").exits(2).says("no patient of any profile");
    desk.write("all.yaml", "profiles: {all: {}}");
    desk.adapta("learn ward.csv --config all.yaml --out m.json").exits(0);
    desk.adapta("run --model m.json --config all.yaml --profile all --target sim:fixed").exits(0);
}

#[test]
fn text_in_yaml_stays_text_and_settings_still_take_every_spelling() {
    let words = ["Y", "no", "on", "True", "01", "1.10", "1e3", "0x10", "+7", "1_000"];
    let yaml =
        format!("{{words: &all [{}], again: *all, 01: [true, 1.5, 7, ~]}}", words.join(", "));
    let document: Value = adapta::text::yaml(&yaml).unwrap();
    assert_eq!(document, json!({ "words": words, "again": words, "01": [true, 1.5, 7, null] }));

    let settings = "{seed: 0x10, duration: 1.50, baseline: On, min_pass_rate: 99.50, \
                    bsn: {events: yes, instant_recharge: N, hub_rate: 1_0, drain: .5}}";
    let layers = adapta::config::Layers::default().yaml(settings).unwrap();
    let (session, bsn) = (layers.session(), &layers.session().bsn);
    assert_eq!((session.seed.0, session.duration.secs(), session.min_pass_rate), (16, 1.5, 99.5));
    assert_eq!((session.baseline, bsn.events, bsn.instant_recharge), (true, true, false));
    assert_eq!((bsn.hub_rate, bsn.drain), (10.0, 0.5));
}

//! Hospital exports in the forms of the field, and the ways in which they were once misread.

use std::{fmt::Write as _, fs, io::Write, process::Command};

use adapta::records::{MAPPINGS, Model};
use itertools::Itertools;

use crate::fixture::{Desk, source};

/// A heart rate that rises through all five states.
const RISING: &str = "0>1 1>2 2>3 3>4";
const PULSES: [u32; 5] = [60, 78, 90, 105, 130];

struct Learned {
    model: Model,
    output: String,
}

impl Learned {
    /// Each move of a vital in a profile, as often as it was made.
    fn moves(&self, profile: &str, vital: &str) -> String {
        let counts = self.model.profiles[profile].chains[vital].counts;
        let cells = (0..5).cartesian_product(0..5);
        cells.flat_map(|(a, b)| (0..counts[a][b]).map(move |_| format!("{a}>{b}"))).join(" ")
    }

    fn pulse(&self) -> String {
        self.moves("adult", "heart-rate")
    }

    /// The profiles that have stays.
    fn stays(&self) -> String {
        let profiles = self.model.playable();
        profiles.map(|it| format!("{} {it}", self.model.profiles[it].patients.unwrap())).join(", ")
    }

    #[track_caller]
    fn says(&self, text: &str) -> &Self {
        assert!(self.output.contains(text), "{}", self.output);
        self
    }
}

fn run(desk: &Desk, arguments: &str) -> Result<Learned, String> {
    let ended = desk.adapta(&format!("learn {arguments} --out model.json"));
    if ended.code != Some(0) {
        return Err(ended.exits(2).output);
    }
    Ok(Learned { model: Model::parse(&desk.read("model.json")).unwrap(), output: ended.output })
}

/// Files of tests/data/tables.
#[track_caller]
fn stored(arguments: &str) -> Learned {
    let desk = Desk::new();
    for entry in fs::read_dir(source("tests/data/tables")).unwrap().map(Result::unwrap) {
        std::os::unix::fs::symlink(entry.path(), desk.path("").join(entry.file_name())).unwrap();
    }
    run(&desk, arguments).unwrap()
}

/// `mapping` is a built-in one or YAML.
fn learn(files: &[(&str, &str)], mapping: &str) -> Result<Learned, String> {
    let desk = Desk::new();
    files.iter().for_each(|(name, table)| desk.write(&format!("data/{name}"), table));
    desk.write("mapping.yaml", mapping);
    let is_built_in = MAPPINGS.iter().any(|it| it.0 == mapping);
    run(&desk, &format!("data --mapping {}", if is_built_in { mapping } else { "mapping.yaml" }))
}

fn table(text: &str, mapping: &str) -> Result<Learned, String> {
    learn(&[("t.csv", text)], mapping)
}

#[track_caller]
fn refused(learned: Result<Learned, String>, message: &str) {
    let error = learned.map(|it| it.output).unwrap_err();
    assert!(error.contains(message), "{error}");
}

/// An adult's rising pulse at these times, with the rows in this order.
fn timed(columns: &str, times: [&str; 5], order: [usize; 5]) -> String {
    let rows = order.map(|at| format!("A,45,{},{}\n", times[at], PULSES[at]));
    format!("stay,age,{columns},HR\n{}", rows.concat())
}

#[test]
fn values_of_one_time_keep_their_order_and_none_is_dropped_unseen() {
    assert_eq!(stored("ties-sorted-by-value/ward.csv").pulse(), "1>0 2>1 3>2 4>3");
    assert_eq!(stored("ties-sorted-by-value/repeats.csv").pulse(), "2>4 2>4 4>2 4>2");
    let thrice = |row: &str| format!("stay,age,time,HR,note\n{}", row.repeat(3));
    assert_eq!(table(&thrice("A,45,2031-03-02,90\n"), "").unwrap().pulse(), "2>2 2>2");

    let exact = thrice("A,45,2031-03-02 08:15,90\n") + "A,45,2031-03-02 08:15,90,standing\n";
    let learned = table(&exact, "").unwrap();
    learned.says("2  values that were repeated").says("t.csv: line 4: heart-rate");
    assert_eq!(learned.pulse(), "2>2");

    let overlap = "stay,age,time,HR\nA,45,2031-03-02,130\nA,45,2031-03-02,90\n";
    let later = format!("{overlap}A,45,2031-03-03,60\n");
    let learned = learn(&[("a.csv", overlap), ("b.csv", &later)], "").unwrap();
    assert_eq!(learned.says("b.csv: line 2: heart-rate").pulse(), "2>0 4>2");
}

#[test]
fn a_date_beside_the_time_is_used_however_both_are_spelled() {
    assert_eq!(stored("date-column-ignored").pulse(), RISING);
    assert_eq!(stored("one-bad-time/sas.csv").pulse(), "0>1");
    for (columns, times, mapping) in [
        (
            "Time,Date",
            [
                "8:00 AM,3/12/31",
                "8:00 PM,3/12/31",
                "7:00 AM,3/13/31",
                "1:00 PM,3/13/31",
                "6:00 AM,4/1/31",
            ],
            "",
        ),
        (
            "Date,Time",
            ["20310228,0800", "20310228,2000", "20310301,30", "20310301,700", "20310302,0600"],
            "",
        ),
        ("Day,Time", ["1,08:00", "1,20:00", "2,07:00", "2,19:00", "10,06:00"], ""),
        ("Date,Time", ["13MAR31,8", "13MAR31,20", "14MAR31,7", "14MAR31,19", "01OCT31,6"], ""),
        (
            "Date,Time",
            [
                "2031-03-02,99",
                "2031-03-02,100",
                "2031-03-02,159",
                "2031-03-02,160",
                "2031-03-02,200",
            ],
            "",
        ),
        ("Day,Time", ["Mon,1", "Mon,2", "Mon,3", "Mon,4", "Mon,5"], ""),
        (
            "Obs Date,Obs Time",
            [
                "1 Mar 2031,23:00",
                "2 Mar 2031,01:00",
                "2 Mar 2031,02:00",
                "3 Mar 2031,00:00",
                "3 Mar 2031,00:01",
            ],
            "export: {time: Obs Time}",
        ),
        ("Time [min]", ["-90", "-5", "0", "5", "100"], ""),
    ] {
        let text = timed(columns, times, [3, 0, 4, 2, 1]);
        assert_eq!(table(&text, mapping).unwrap().pulse(), RISING, "{text}");
    }
}

#[test]
fn clock_times_that_may_cross_midnight_are_refused_until_the_mapping_decides() {
    let night = ["22:00", "23:00", "00:00", "01:00", "02:00"];
    for times in [
        night,
        ["2200", "2300", "0000", "0100", "0200"],
        ["8:00 AM", "8:00 PM", "9:00 AM", "9:00 PM", "10:00 PM"],
    ] {
        let text = timed("time", times, [0, 1, 2, 3, 4]);
        refused(table(&text, ""), "the clock goes back, which is ambiguous");
        assert_eq!(table(&text, "export: {time: []}").unwrap().pulse(), RISING);
    }
    let mut hours = ["01:00", "02:00", "03:00", "04:00", "23:00"];
    assert_eq!(table(&timed("time", hours, [0, 1, 2, 3, 4]), "").unwrap().pulse(), RISING);
    let shuffled = timed("time", hours, [4, 1, 0, 3, 2]);
    assert_eq!(table(&shuffled, "export: {elapsed: true}").unwrap().pulse(), RISING);
    hours[4] = "27:45";
    assert_eq!(table(&timed("time", hours, [4, 1, 0, 3, 2]), "").unwrap().pulse(), RISING);
}

#[test]
fn a_file_with_no_column_for_the_stay_is_one_stay_unless_it_seems_to_hold_many() {
    let learned = stored("one-file-per-stay/stays --mapping one-file-per-stay/map.yaml");
    assert_eq!(
        [learned.stays(), learned.pulse(), learned.moves("adult", "oxygen")],
        ["2 adult", "1>0 2>3 3>2", "2>2 2>2"]
    );

    let (first, second) = ("time,HR\n1,60\n2,78\n", "HR,time\n90,1\n105,2\n");
    let files = [
        ("ages.csv", "stay,age\np1,45\n"),
        ("labs/p1.csv", "time,glucose\n1,90\n2,100\n"),
        ("vitals/P1.csv", first),
        ("vitals-copy/P1.csv", first),
        ("ward-2/p1.csv", second),
    ];
    let learned = learn(&files, "").unwrap();
    learned.says("1  stays that were given a second time");
    assert_eq!(
        (learned.model.stays, learned.pulse(), learned.moves("adult", "glucose")),
        (2, "0>1".into(), "2>3".into())
    );

    let many = "PatientID,time,HR,age\n7,1,60,45\n8,2,90,45\n";
    refused(table(many, ""), "t.csv: line 3: `PatientID` changes, and it lacks a column `stay`");
    refused(table("who,time,HR\na,1,60\na,2,60\nb,1,90\n", ""), "the time goes back, and it lacks");
    assert_eq!(table(many, "export: {stay: null}").unwrap().pulse(), "0>2");
}

#[test]
fn parquet_and_workbooks_give_the_model_of_the_same_rows_as_text() {
    for file in ["ward.parquet", "ward.xlsx"] {
        let learned = stored(&format!("parquet-and-xlsx/{file}"));
        assert_eq!([learned.stays(), learned.pulse()], ["1 adult", "2>3 3>2"]);
    }
    let text = stored("typed/ward.csv --mapping typed/map.yaml");
    assert_eq!([text.stays(), text.pulse()], ["1 adult, 1 diabetic", RISING]);
    for file in ["ward.parquet", "spark.parquet", "ward.xlsx"] {
        assert!(
            stored(&format!("typed/{file} --mapping typed/map.yaml")).model == text.model,
            "{file}"
        );
    }
    stored("typed/ward.xlsx --mapping typed/map.yaml")
        .says("ward.xlsx: Vitals: line 9: Temp: `#DIV/0!`");
}

#[test]
fn a_table_may_be_packed_in_any_way_and_more_than_once() {
    let desk = Desk::new();
    let text = timed("time", ["1", "2", "3", "4", "5"], [0, 1, 2, 3, 4]).into_bytes();
    let zipped = |name: &str, contents: &[u8]| {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(contents).unwrap();
        zip.finish().unwrap().into_inner()
    };
    let mut bzip = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip.write_all(&text).unwrap();
    let (mut tar, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    let inner = zipped("t.csv.zst", &zstd::encode_all(&text[..], 1).unwrap());
    header.set_size(inner.len() as u64);
    tar.append_data(&mut header, "inner.zip", &inner[..]).unwrap();
    let typed =
        |name: &str| zipped(name, &fs::read(source("tests/data/tables/typed").join(name)).unwrap());
    desk.write("map.yaml", fs::read(source("tests/data/tables/typed/map.yaml")).unwrap());
    for (name, contents, mapping) in [
        ("t.CSV.bz2", bzip.finish().unwrap(), ""),
        ("t.tar.xz", liblzma::encode_all(&tar.into_inner().unwrap()[..], 1).unwrap(), ""),
        ("parquet.zip", typed("ward.parquet"), " --mapping map.yaml"),
        ("workbook.zip", typed("ward.xlsx"), " --mapping map.yaml"),
    ] {
        desk.write(name, contents);
        assert_eq!(run(&desk, &format!("{name}{mapping}")).unwrap().pulse(), RISING, "{name}");
    }
    desk.write("deep.zip", (0..9).fold(text, |inner, _| zipped("a.zip", &inner)));
    refused(run(&desk, "deep.zip"), "packed more than 6 times over");
    desk.write(
        "bomb.zip",
        zipped(
            "a.csv.zst",
            &zstd::encode_all(
                format!("stay,time,HR\n{}", " ".repeat(999) + "\n").repeat(20_000).as_bytes(),
                1,
            )
            .unwrap(),
        ),
    );
    refused(run(&desk, "bomb.zip"), "unpacks to more than 200 times");

    let learned = stored("mimic-iv-made-up.zip --mapping mimic-iv");
    assert!(
        learned
            .stays()
            .contains("3 coronary-care, 3 cardiac-surgery, 6 medical-icu, 12 surgical-icu")
    );
}

#[test]
fn a_damaged_parquet_file_or_workbook_is_refused_and_never_crashes() {
    let desk = Desk::new();
    for name in ["ward.parquet", "ward.xlsx"] {
        let whole = fs::read(source("tests/data/tables/parquet-and-xlsx").join(name)).unwrap();
        desk.write(name, &whole[..whole.len() / 2]);
        refused(run(&desk, name), &format!("{name}: not a"));
        for at in (0..whole.len()).step_by(whole.len() / 20) {
            let mut damaged = whole.clone();
            damaged[at] ^= 0x55;
            desk.write(name, damaged);
            let ended = desk.adapta(&format!("learn {name} --out model.json"));
            assert!(matches!(ended.code, Some(0 | 2)), "{name}, byte {at}: {}", ended.output);
        }
    }
}

#[test]
fn an_age_may_be_hidden_or_come_from_a_birth() {
    assert_eq!(stored("age-over-89").stays(), "1 adult, 1 elderly");
    assert_eq!(stored("birth-date --mapping birth-date/map.yaml").stays(), "1 adult");
    let aged = |age: &str| table(&format!("stay,age,time,HR\n1,{age},2031-03-02 08:00,88\n"), "");
    for (age, profile) in [
        ("90+", "elderly"),
        ("≥ 60", "elderly"),
        (">59", "elderly"),
        ("45 years", "adult"),
        ("240 months", "youth"),
        ("1971-03-02", "elderly"),
        ("1971-03-03", "adult"),
        ("1731-03-02 00:00:00", "elderly"),
        ("15JAN52", "elderly"),
        ("2010", "youth"),
    ] {
        assert_eq!(aged(age).unwrap().stays(), format!("1 {profile}"), "{age}");
    }
    refused(aged("01/12/1971"), "set `export.dates`");
    aged("2040-01-01").unwrap().says("1  stays from the age profiles");
}

#[test]
fn pressures_may_share_a_cell_and_units_may_be_ucum_s() {
    let learned = stored("pressure-with-slash --mapping pressure-with-slash/map.yaml");
    assert_eq!(["systolic", "diastolic"].map(|it| learned.moves("adult", it)), ["2>3 3>4"; 2]);
    let long = "stay,age,time,parameter,value,unit
A,45,0,BP,118 / 76 (90),mm[Hg]
A,45,1,BP,134/85 mmHg,
A,45,2,BP,151,mm[Hg]
A,45,0,Temp,37,Cel
A,45,1,Temp,101.3,[degF]
A,45,2,Temp,95 °F,\\N
A,45,0,HR,90,{beats}/min
A,45,1,HR,105,/min
A,45,0,respiration,16,{breaths}/min
A,45,1,respiration,22,breaths/min
A,45,0,height,70.8,[in_i]
A,45,0,weight,178.6,[lb_av]
";
    let mapping = "export: {sources: {systolic: {from: BP}, diastolic: {from: BP}}}";
    let learned = table(long, mapping).unwrap();
    let vitals = ["systolic", "diastolic", "temperature", "heart-rate", "respiration"];
    assert_eq!(
        vitals.map(|it| learned.moves("overweight", it)),
        ["2>3 3>4", "2>3", "2>3 3>1", "2>3", "2>3"]
    );
    let wide = "stay,age,time,Temp [[degF]],systolic (mm[Hg])\nA,45,0,98.6,110\nA,45,1,101.3,130\n";
    let learned = table(wide, "").unwrap();
    assert_eq!(["temperature", "systolic"].map(|it| learned.moves("adult", it)), ["2>3"; 2]);
}

#[test]
fn a_few_odd_cells_are_listed_and_a_column_of_them_is_an_error() {
    let learned = stored("text-in-a-value");
    learned.says("line 3: glucose: `<20` is not").says("line 5: glucose: `\\N` is not");
    assert_eq!(learned.moves("adult", "glucose"), "2>4 3>2");
    let learned = stored("one-bad-time/vitals.csv");
    assert_eq!(learned.says("line 14: `2031-03-02T0` is not").pulse().split(' ').count(), 18);
    assert_eq!(stored("empty-stay-cell/export").pulse(), "2>3");
    assert_eq!(
        stored("empty-stay-cell/vitals.csv").says("line 4: `stay` is empty").pulse(),
        "2>3 3>2"
    );

    let long = "stay,time,parameter,value\nA,0,age,45\nA,0,HR,90\nA,1,HR,105\n";
    let odd = |times| table(&format!("{long}{}", "A,1,glucose,HI\n".repeat(times)), "");
    assert_eq!(odd(1).unwrap().says("line 5: glucose: `HI`").pulse(), "2>3");
    refused(odd(3), "line 5: glucose: `HI`");

    let good =
        "stay,age,time,HR,Temp\nA,45,2031-03-02 08:00,90,\\N\nA,45,2031-03-02 09:00,105,\\N\n";
    for (row, message) in [
        ("NULL,45,2031-03-02 10:00,60", "line 4: `stay` is empty"),
        ("A,45,,60", "line 4: a value has no `time`"),
        ("A,45,10:00,60", "line 4: its time has no date"),
        ("A,45,2031-03-02 10:00,refused", "line 4: HR: `refused` is not a number"),
    ] {
        assert_eq!(table(&format!("{good}{row}\n"), "").unwrap().says(message).pulse(), "2>3");
        refused(table(&format!("{good}{}", format!("{row}\n").repeat(3)), ""), "3 of 5");
    }
    refused(
        table(&format!("{good}A,45,\"10:00,60\nA,45,11:00,60\n"), ""),
        "line 4: a quote is never closed",
    );
}

#[test]
fn stays_with_no_vital_and_profiles_with_no_stay_are_named() {
    assert_eq!(
        stored("stays-without-vitals").says("2  stays with no plausible value").model.stays,
        1
    );
    assert_eq!(stored("yes-no --mapping yes-no/yes-no.yaml").stays(), "6 adult, 3 diabetic");
    let text = fs::read_to_string(source("tests/data/tables/yes-no/yes-no.csv")).unwrap();
    let profiles = "profiles: {a: {where: {Ward: [01]}}, b: {where: {Ward: [1.10]}}, \
                    c: {where: {Ward: [1]}}, d: {where: {Sex: F}}}";
    let learned = table(&text, profiles).unwrap();
    learned
        .says("obesity-3, c, d.")
        .says("`Ward` has values such as 01, 1.10")
        .says("No table has a value of `Sex`");
    assert_eq!(learned.stays(), "6 adult, 3 a, 3 b");
}

/// Made-up rows under the real headers. In each, the oxygen falls and the respiration rises.
#[test]
fn each_built_in_mapping_reads_its_schema() {
    let events = |row: &dyn Fn(&str, &str, u32) -> String, [oxygen, breath]: [&str; 2]| {
        let values =
            [(breath, "10", 22), (oxygen, "09", 97), (oxygen, "10", 60), (breath, "09", 16)];
        values
            .map(|(name, hour, value)| row(name, &format!("2150-03-02 {hour}:00:00"), value) + "\n")
            .concat()
    };
    let mimic = |names| events(&|name, time, value| format!("1,100,{name},{time},{value}"), names);
    let iii = format!(
        "SUBJECT_ID,ICUSTAY_ID,ITEMID,CHARTTIME,VALUENUM\n1,,211,2150-03-02 08:00:00,90\n{}",
        mimic(["646", "618"])
    );
    let iv =
        format!("subject_id,stay_id,itemid,charttime,valuenum\n{}", mimic(["220277", "220210"]));
    let omop = "person_id,measurement_concept_id,measurement_date,measurement_datetime,value_as_number,visit_occurrence_id\n".to_owned()
        + &events(&|name, time, value| format!("1,{name},2150-03-02,{time},{value},7"), ["40762499", "3024171"]);
    let clif = "hospitalization_id,recorded_dttm,vital_category,vital_value\n".to_owned()
        + &events(
            &|name, time, value| format!("7,{time}+00:00,{name},{value}"),
            ["spo2", "respiratory_rate"],
        );
    let meds =
        "subject_id,time,code,numeric_value\n1,,GENDER//F,\n1,2100-01-01 00:00:00,MEDS_BIRTH,\n"
            .to_owned()
            + &events(
                &|name, time, value| format!("1,{time},{name},{value}"),
                ["LOINC/59408-5", "LAB//220210//insp/min"],
            );
    let cases: [(_, &[(_, &str)], _); MAPPINGS.len()] = [
        (
            "bidmc",
            &[
                (
                    "bidmc_01_Numerics.csv",
                    "Time [s], HR, PULSE, RESP, SpO2\n0,94,93,16,97\n1,94,93,22,60\n",
                ),
                (
                    "bidmc_01_Signals.csv",
                    "Time [s], RESP, PLETH, V, AVR, II\n0,0.35,0.43,0.5,0.3,0\n",
                ),
            ],
            "1 adult",
        ),
        (
            "clif",
            &[("vitals.csv", &clif), ("stays.csv", "hospitalization_id,age_at_admission\n7,50\n")],
            "1 adult",
        ),
        (
            "eicu",
            &[
                (
                    "vitalPeriodic.csv",
                    "patientunitstayid,observationoffset,sao2,heartrate,respiration\n7,5,60,,22\n7,-5,97,,16\n",
                ),
                (
                    "apacheApsVar.csv",
                    "patientunitstayid,heartrate,temperature,glucose\n7,140,36,-1\n",
                ),
                (
                    "patient.csv",
                    "patientunitstayid,age,admissionheight,admissionweight,unittype\n7,50,180,81,MICU\n8,> 89,,,SICU\n",
                ),
            ],
            "1 adult, 1 medical-icu, 1 overweight",
        ),
        ("meds", &[("0.csv", &meds)], "1 adult"),
        (
            "mimic-iii",
            &[
                ("CHARTEVENTS.csv", &iii),
                ("ICUSTAYS.csv", "SUBJECT_ID,ICUSTAY_ID,FIRST_CAREUNIT\n1,100,CSRU\n"),
                ("PATIENTS.csv", "SUBJECT_ID,GENDER,DOB\n1,F,2100-01-01 00:00:00\n"),
            ],
            "1 adult, 1 cardiac-surgery",
        ),
        (
            "mimic-iv",
            &[
                ("chartevents.csv", &iv),
                (
                    "icustays.csv",
                    "subject_id,stay_id,first_careunit\n1,100,Neuro Surgical Intensive Care Unit (Neuro SICU)\n",
                ),
                ("patients.csv", "subject_id,anchor_age\n1,50\n"),
            ],
            "1 adult, 1 surgical-icu",
        ),
        (
            "omop",
            &[
                ("MEASUREMENT.csv", &omop),
                ("PERSON.csv", "person_id,year_of_birth,birth_datetime\n1,2100,\n"),
            ],
            "1 adult",
        ),
        (
            "physionet-2019",
            &[(
                "p000001.psv",
                "HR|O2Sat|Resp|SaO2|Age|Unit1|Unit2|ICULOS\nNaN|97|16|50|50.1|1|0|1\nNaN|60|22|NaN|50.1|1|0|2\n",
            )],
            "1 adult, 1 medical-icu",
        ),
    ];
    for (mapping, files, stays) in cases {
        let learned = learn(files, mapping).unwrap();
        let moves = ["oxygen", "respiration"].map(|it| learned.moves("adult", it));
        assert_eq!([&learned.stays(), &moves[0], &moves[1]], [stays, "2>1", "2>3"], "{mapping}");
    }
    refused(run(&Desk::new(), "x --mapping mimic"), "neither a file nor one of bidmc, clif");
}

/// More values than stay in memory, with half of them in one stay that is too long to sort at once.
#[test]
fn a_large_table_in_no_order_is_counted_exactly_under_a_cap_on_memory() {
    const ROWS: u64 = 1_200_000;
    let (desk, mut text) = (Desk::new(), String::from("stay,time,age,HR,note\n"));
    for row in (0..ROWS).map(|it| it * 7919 % ROWS) {
        let (stay, note) = (
            row.saturating_sub(ROWS / 2 - 100) / 100,
            if row % 999 == 0 { "\"a,\nb\"" } else { "" },
        );
        writeln!(text, "{stay},{row},45,{},{note}", PULSES[row as usize % 5]).unwrap();
    }
    let line = text.lines().count() + 1;
    desk.write("t.csv", text + "1,1,45,fast\n");
    let script = "ulimit -d 300000; exec \"$0\" learn t.csv --out model.json";
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_adapta")]);
    desk.start(&mut command).wait().exits(0).says(&format!("line {line}: HR: `fast`"));
    let (model, stays) = (Model::parse(&desk.read("model.json")).unwrap(), ROWS / 200 + 1);
    let mut counts = [[0; 5]; 5];
    (0..5).for_each(|from| counts[from][(from + 1) % 5] = ROWS / 5);
    counts[4][0] -= stays;
    assert_eq!((model.stays, model.profiles["adult"].chains["heart-rate"].counts), (stays, counts));
    desk.start(command.env("TMPDIR", "nowhere"))
        .wait()
        .exits(2)
        .says("TMPDIR names another folder");
}

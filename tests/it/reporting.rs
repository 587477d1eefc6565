//! The pages, in a real browser, and `junit.xml`.

use serde_json::{Value, json};

use crate::{
    browser::{Browser, END, ENTER, Medium, RIGHT},
    fixture::{Desk, source},
};

/// Runs a built-in spec against a hub that follows it with one thing changed.
fn run_changed(desk: &Desk, spec: &str, [right, wrong]: [&str; 2], options: &str) {
    let written = std::fs::read_to_string(source(&format!("config/specs/{spec}.yaml"))).unwrap();
    assert!(written.contains(right));
    desk.write("hub.yaml", written.replace(right, wrong));
    desk.write("changed.yaml", "bsn: {spec: hub.yaml}");
    desk.adapta(&format!("run --spec {spec} --config changed.yaml {options} --out out")).exits(1);
}

const PULSE_EDGE: [&str; 2] = ["51-90: 0, 91-110", "51-89: 0, 90-110"];

fn clock(seconds: &Value) -> String {
    let seconds = seconds.as_f64().unwrap() as u64;
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// The text of each cell of a table's row that begins with these words.
fn row(browser: &Browser, table: &str, start: &str) -> Vec<String> {
    let rows = format!("[...document.querySelectorAll('{table} tr')]");
    let cells = format!("[...{rows}.find(it => it.innerText.startsWith({start:?})).cells]");
    serde_json::from_value(browser.evaluate(&format!("{cells}.map(it => it.innerText)"))).unwrap()
}

#[test]
fn a_passed_report_says_what_was_tested_and_how_to_repeat_it() {
    let desk = Desk::new();
    let Some(browser) = Browser::new(&desk) else { return };
    desk.adapta("run --spec news2 --suite quick --seed 7 --out out")
        .exits(0)
        .says("Met         A1, A2");
    browser.open(&desk.path("out/report.html"));
    assert_eq!(browser.text("h2"), "Requirements");
    let first = &desk.json("out/summary.json")["requirements"][0];
    let cells = row(&browser, "#requirements", "A1");
    assert_eq!(cells[0], format!("A1 {}", first["text"].as_str().unwrap()));
    assert_eq!((&*cells[1], cells[2].replace(',', "")), ("✓ met", first["cases"].to_string()));
    assert_eq!(cells[3], format!("{:.2} s", first["margin_seconds"].as_f64().unwrap()));
    assert!(browser.text("#rule").contains("deadline (2s)"));
    assert_eq!(row(&browser, "#edges", "pulse")[4..], ["5 of 5", ""]);
    let (provenance, summary) = (browser.text("#provenance"), desk.json("out/summary.json"));
    for (key, fact) in [
        ("version", env!("CARGO_PKG_VERSION")),
        ("command", "adapta run --spec news2 --suite quick --seed 7 --out out"),
    ] {
        assert!(provenance.contains(fact), "{provenance}");
        assert_eq!(summary[key], fact);
    }
    let page = browser.text("main");
    assert!(
        ["very-low", "Risk:", "situation", "level"].iter().all(|it| !page.contains(it)),
        "{page}"
    );
}

#[test]
fn a_passed_report_says_what_was_not_tested() {
    let desk = Desk::new();
    let Some(browser) = Browser::new(&desk) else { return };
    desk.write("calm.csv", "pulse,spo2\n75,98\n120,89\n120,90\n");
    desk.adapta("run --spec limit-alarm --suite calm.csv --out out")
        .exits(0)
        .says("Unexercised B1");
    browser.open(&desk.path("out/report.html"));
    assert_eq!(row(&browser, "#requirements", "B1")[1], "? not exercised");
    let pulse = row(&browser, "#edges", "pulse");
    assert_eq!((&*pulse[1], &*pulse[4]), ("75 to 120 bpm", "0 of 2"));
    assert_eq!(pulse[5], "at 40 (never crossed); at 130 (never crossed)");
    assert_eq!(row(&browser, "#edges", "spo2")[4], "1 of 1");
    let xml = desk.read("out/junit.xml");
    assert!(
        xml.split("<testcase").any(|it| it.contains("\"B1: ") && it.contains("<skipped")),
        "{xml}"
    );

    desk.write(
        "faults.yaml",
        "faults: [{fault: drained, sensor: oxygen, from: 5, until: 9}, {fault: dead, from: 1h}]",
    );
    desk.adapta(
        "run --target sim:fixed --duration 2m --profile youth --config faults.yaml --out sa",
    )
    .exits(0);
    browser.open(&desk.path("sa/report.html"));
    let tested = browser.text("#tested");
    for fact in [
        "injected\noxygen (drained)\n",
        "played\nyouth\n",
        "missed-alarm",
        "malformed: no malformed reading",
    ] {
        assert!(tested.contains(fact), "{tested}");
    }
}

#[test]
fn a_failure_beside_the_requirements_has_its_row_among_them() {
    let desk = Desk::new();
    let Some(browser) = Browser::new(&desk) else { return };
    desk.adapta("run --scenario loop --duration 10m --no-shrink --out out").exits(1);
    browser.open(&desk.path("out/report.html"));
    assert_eq!(row(&browser, "#requirements", "restless")[1], "✕ broken");
}

#[test]
fn a_finding_leads_to_its_moment_however_long_the_session() {
    for options in ["--suite quick", "--duration 5h --no-cases"] {
        let desk = Desk::new();
        let Some(browser) = Browser::new(&desk) else { return };
        run_changed(&desk, "news2", PULSE_EDGE, options);
        let finding = &desk.json("out/summary.json")["findings"][0];
        let example = finding["example"].as_str().unwrap();
        let score = |after: &str| {
            example.split(after).nth(1).unwrap().split([',', ' ']).next().unwrap().to_owned()
        };
        browser.open(&desk.path("out/report.html"));
        assert_eq!(row(&browser, "#requirements", "A1")[1], "✕ broken");
        let moment = clock(&finding["first_seconds"]);
        assert_eq!(browser.text("#show-0"), format!("First at {moment}"));
        // The scene has the light band of the required answer.
        let pixels = "(it => it.getContext('2d').getImageData(0, 0, it.width, it.height).data)(document.getElementById('scene-0'))";
        assert_eq!(
            browser.evaluate(&format!("new Uint32Array({pixels}.buffer).includes(0xffe1ca9e)")),
            true
        );

        browser.tab_to("#show-0");
        browser.press(ENTER);
        let readout = browser.text("#readout");
        let answers = format!("score {} (required: {})", score("the score "), score(", and "));
        assert!(readout.starts_with(&moment) && readout.contains(&answers), "{readout}\n{example}");
        assert!(readout.contains("pulse 90 bpm") && !readout.contains("; 0 of"), "{readout}");
        browser.assert_no_errors();
    }
}

#[test]
fn a_missed_alarm_shows_in_its_own_bed_with_the_answer_that_stood() {
    let desk = Desk::new();
    let Some(browser) = Browser::new(&desk) else { return };
    run_changed(&desk, "limit-alarm", ["spo2 < 90, 10s", "spo2 < 90, 30s"], "--namespace /a,/b");
    browser.open(&desk.path("out/report.html"));
    browser.click("#show-0");
    let readout = browser.text("#readout");
    // The step may hold the moment at which the required answer changed.
    let readout = readout.replace("false to true", "true");
    assert!(readout.contains("alarm false (required: true)"), "{readout}");
    let bed = browser.evaluate("document.getElementById('bed').value");
    assert!(browser.text(".finding h3").contains(&format!("in {}, ", bed.as_str().unwrap())));
}

#[test]
fn the_timeline_tells_a_true_value_from_the_one_sent_and_holds_both() {
    let desk = Desk::new();
    let Some(browser) = Browser::new(&desk) else { return };
    let patient = "patient: {kind: script, script: [{hold: 1m, values: {oxygen: 80}}]}";
    let sensors =
        "vitals: {oxygen: {noise: null}}, faults: [{fault: {biased: 0.1}, sensor: oxygen}]";
    desk.write("biased.yaml", format!("{{{patient}, {sensors}}}"));
    desk.adapta("run --target sim:fixed --duration 20 --config biased.yaml --out out").exits(0);
    browser.open(&desk.path("out/report.html"));
    browser.tab_to("#timeline");
    // Eight steps lie between two readings.
    for step in 1..=8 {
        browser.press(RIGHT);
        let readout = browser.text("#readout");
        assert!(readout.contains("oxygen 88 % (true: 80 %)"), "{readout}");
        assert_eq!(
            browser.evaluate("+document.activeElement.ariaValueNow"),
            10.0 + 0.125 * f64::from(step)
        );
    }
    browser.press(&format!("+{END}"));
    assert!(browser.text("#span").starts_with("0:00:10 to 0:00:20"));
}

#[test]
fn next_failure_visits_every_failure_and_begins_again() {
    let desk = Desk::new();
    let Some(browser) = Browser::new(&desk) else { return };
    desk.write("edges.csv", "pulse,hold\n75,200s\n90,8s\n75,8s\n90,8s\n75,8s\n90,8s\n");
    run_changed(&desk, "news2", PULSE_EDGE, "--suite edges.csv");
    browser.open(&desk.path("out/report.html"));
    let mut moments = Vec::new();
    while moments.len() < 2 || moments.first() != moments.last() {
        browser.evaluate("document.getElementById('failure').click()");
        assert!(!browser.text("#readout").contains("; 0 of") && moments.len() < 10);
        moments.push(
            browser.evaluate("+document.getElementById('timeline').ariaValueNow").as_f64().unwrap(),
        );
    }
    assert!(moments.len() == 4 && moments[..3].is_sorted() && moments[2] > 232.0, "{moments:?}");
}

#[test]
fn every_page_fits_a_phone_and_a_sheet_of_paper() {
    let desk = Desk::new();
    let Some(browser) = Browser::new(&desk) else { return };
    run_changed(&desk, "news2", PULSE_EDGE, "--suite quick");
    desk.write(
        "stay.txt",
        "Time,Parameter,Value\n0:00,Age,40\n1:00,HR,90\n2:00,HR,130\n3:00,HR,90\n",
    );
    desk.adapta("learn stay.txt --out model.json").exits(0);
    desk.adapta("run --scenario s1 --duration 10m --no-checks --out session").exits(1);
    desk.adapta("loop test --seeds 1 --duration 10 --out loop").exits(1);
    desk.adapta("experiment --runs 5 --duration 20 --out study").exits(0);
    desk.adapta("compare session sim:fixed --out comparison").exits(0);
    let reports =
        ["session", "loop", "study", "comparison", "out"].map(|it| format!("{it}/report.html"));
    for medium in [Medium::Paper, Medium::Phone] {
        for page in ["model.html"].into_iter().chain(reports.iter().map(String::as_str)) {
            browser.assert_fits(&desk.path(page), medium);
        }
    }

    browser.touch("#show-0", 0);
    assert!(browser.text("#readout").contains("pulse 90 bpm"));
    let (scene, moment) = (browser.text("#span"), browser.text("#readout"));
    browser.touch("#timeline", 0);
    assert!(
        browser.text("#readout") != moment && browser.text("#readout").contains("Sent: resp_rate")
    );
    browser.touch("#timeline", 60);
    assert_ne!(browser.text("#span"), scene);

    browser.open(&desk.path("study/report.html"));
    browser.tab_to(".wide[aria-label^=Baseline]");
    browser.press(RIGHT);
    crate::fixture::wait_until("the table scrolls", || {
        browser.evaluate("document.activeElement.scrollLeft") != 0
    });

    browser.open(&desk.path("model.html"));
    assert_eq!(row(&browser, ".grid", "heart-rate")[1..4], ["bpm", "10s", "0 to 70"]);
}

#[test]
fn a_comparison_lists_only_stretches_whose_figures_differ() {
    let desk = Desk::new();
    let Some(browser) = Browser::new(&desk) else { return };
    run_changed(&desk, "news2", ["51-90: 0", "51-90: 1"], "--duration 5m");
    desk.adapta("run --spec news2 --duration 5m --out right").exits(0);
    desk.adapta("compare right right --out same").exits(0).says("No settled answer");
    desk.adapta("compare right out --out answers").exits(0).says("The answers part first");
    desk.adapta(
        "compare sim:paper sim:fixed --scenario s1 --no-checks --duration 10m --out levels",
    )
    .exits(0);
    for folder in ["answers", "levels"] {
        browser.open(&desk.path(&format!("{folder}/report.html")));
        let rows = "[...document.querySelectorAll('[aria-label*=stretches] tbody tr')]";
        let differs =
            "it => new Set([1, 2].map(at => it.cells[at].innerText.split(' (')[0])).size == 2";
        assert_eq!(
            browser.evaluate(&format!("[...new Set({rows}.map({differs}))]")),
            json!([true])
        );
    }
    desk.adapta("compare right levels/a").exits(2).says("no output in common");
}

#[test]
fn a_sessions_page_leads_with_the_verdict_and_zooms() {
    let desk = Desk::new();
    let Some(browser) = Browser::new(&desk) else { return };
    desk.adapta("run --scenario s1 --no-checks --out out").exits(1);
    browser.open(&desk.path("out/report.html"));
    assert_eq!(browser.text("main > :first-child h1"), "✕ Failed");
    let cells = "[...document.querySelectorAll('#confusion td')].map(it => +it.innerText.replace(/\\D/g, ''))";
    assert_eq!(
        browser.evaluate(&format!("{cells}.reduce((a, b) => a + b)")),
        desk.json("out/summary.json")["cases"]
    );

    let picture = || browser.evaluate("document.getElementById('timeline').toDataURL()");
    let whole = picture();
    browser.click("#zoom-in");
    assert!(browser.text("#span").starts_with("0:15:00 to 0:45:00"));
    assert_ne!(picture(), whole);
    browser.drag("#timeline", 100);
    assert!(browser.text("#span").starts_with("0:26:"), "{}", browser.text("#span"));
    browser.click("#failure");
    assert!(
        !browser.text("#readout").contains("; 0 of")
            && browser.text("#readout").contains("cases failed")
    );
    browser.click("#reset");
    assert!(browser.text("#span").starts_with("0:00:00 to 1:00:00"));
    browser.assert_no_errors();
}

#[test]
fn a_thousand_hours_fit_a_small_page_with_every_case() {
    let desk = Desk::new();
    let Some(browser) = Browser::new(&desk) else { return };
    desk.write("slow.yaml", "bsn: {hub_rate: 0.1, sensor_rate: 0.1}");
    desk.adapta("run --target sim:fixed --attach sensors --config slow.yaml --duration 1000h --no-cases --no-checks --out out").exits(0).says("1000h");
    assert!(desk.read("out/report.html").len() < 2 << 20);
    browser.open(&desk.path("out/report.html"));
    assert!(browser.text("#span").starts_with("0:00:00 to 1000:00:00"));
    let cases = "JSON.parse(document.getElementById('bins').text).bins.reduce((sum, it) => sum + it.n[0] + it.n[1], 0)";
    assert_eq!(browser.evaluate(cases), desk.json("out/summary.json")["cases"]);
}

#[test]
fn users_names_stay_text_in_pages_and_xml() {
    const NAME: &str = "</script><b>&'";
    let desk = Desk::new();
    let Some(browser) = Browser::new(&desk) else { return };
    desk.write("stay.txt", "Time,Parameter,Value\n1:00,HR,90\n2:00,HR,130\n3:00,HR,90\n");
    let vital = "{ranges: {low: [0, 100], high-above: [100, 200]}, step: 1s, record: {column: HR, plausible: [1, 300]}}";
    desk.write("mine.yaml", format!("{{name: &it \"{NAME}\", profile: [*it], profiles: {{*it : {{}}}}, vitals: {{*it : {vital}}}}}"));
    desk.adapta("learn stay.txt --config mine.yaml --out model.json").exits(0);
    desk.adapta(
        "run --config mine.yaml --model model.json --target sim:fixed --duration 60 --out out",
    )
    .exits(0);
    for page in ["model.html", "out/report.html"] {
        browser.open(&desk.path(page));
        assert!(browser.text("main").contains(NAME), "{page}");
        assert_eq!(browser.count("b"), 0);
    }
    let xml = json!(desk.read("out/junit.xml"));
    let suite = format!(
        "new DOMParser().parseFromString({xml}, 'text/xml').querySelector('testsuite').getAttribute('name')"
    );
    assert_eq!(browser.evaluate(&suite), format!("{NAME} on sim:fixed"));
}

#[test]
fn a_studys_page_plots_each_run_beside_the_papers() {
    let desk = Desk::new();
    let Some(browser) = Browser::new(&desk) else { return };
    desk.adapta("experiment --runs 2 --duration 5m --out out").exits(0);
    browser.open(&desk.path("out/report.html"));
    assert_eq!((browser.count("#runs circle"), browser.count("#runs path")), (12, 30));
    assert!(browser.text("main").contains("0.01219"));
    // Two runs can show nothing, and their intervals stay within what a pass rate can be.
    assert!(browser.text("h1").starts_with("The study does not show"));
    assert!(browser.text("header").contains("which with 2 runs may be chance"));
    for scenario in desk.json("out/summary.json")["scenarios"].as_object().unwrap().values() {
        let ends = ["baseline", "adaptive"].map(|arm| scenario[arm]["ci"].as_array().unwrap());
        assert!(ends.into_iter().flatten().all(|it| (0.0..=100.0).contains(&it.as_f64().unwrap())));
    }
    desk.adapta("experiment --runs 4 --duration 10m")
        .exits(0)
        .says("Adapting finds more failures of sim:paper in 3 of 3 scenarios");
}

#[test]
fn junit_agrees_with_the_exit_code() {
    for (options, exit) in [
        ("--target sim:fixed", 0),
        ("--min-pass-rate 10 --no-checks", 0),
        ("--no-checks", 1),
        ("--spec news2", 0),
        ("--scenario s3 --duration 1", 3),
    ] {
        let desk = Desk::new();
        desk.adapta(&format!("run {options} --out out")).exits(exit);
        let xml = desk.read("out/junit.xml");
        assert_eq!(
            (xml.contains("<failure"), xml.contains("<error")),
            (exit == 1, exit == 3),
            "{xml}"
        );
        // GitLab shows the body of a failure, and not its message.
        let failures = xml.split("<failure").chain(xml.split("<error").skip(1)).skip(1);
        let body =
            |it: &str| it.split_once("\">").unwrap().1.split('<').next().unwrap().trim().len();
        assert!(failures.into_iter().all(|it| body(it) > 10), "{xml}");
    }
}

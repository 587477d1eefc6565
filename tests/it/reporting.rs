//! The pages, in a real browser, and `junit.xml`.

use crate::{browser::Browser, fixture::Desk};

#[test]
fn a_sessions_page_leads_with_the_verdict_and_zooms() {
    let desk = Desk::new();
    let Some(browser) = Browser::new(&desk) else { return };
    desk.adapta("run --scenario s1 --out out").exits(1);
    browser.open(&desk.path("out/report.html"));
    assert_eq!(browser.text("main > :first-child h1"), "✕ Failed");
    let cells = "[...document.querySelectorAll('#confusion td')].map(it => +it.innerText.replace(/\\D/g, ''))";
    assert_eq!(
        browser.evaluate(&format!("{cells}.reduce((a, b) => a + b)")),
        desk.json("out/summary.json")["cases"]
    );

    let picture = || browser.evaluate("document.querySelector('canvas').toDataURL()");
    let whole = picture();
    browser.click("#zoom-in");
    assert!(browser.text("#span").starts_with("0:15:00 to 0:45:00"));
    assert_ne!(picture(), whole);
    browser.drag("#timeline", 100);
    assert!(browser.text("#span").starts_with("0:27:"), "{}", browser.text("#span"));
    browser.click("#failure");
    assert!(
        !browser.text("#readout").contains("; 0 of")
            && browser.text("#readout").contains("cases failed")
    );
    browser.click("#reset");
    assert_eq!(picture(), whole);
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
    let xml = serde_json::json!(desk.read("out/junit.xml"));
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
}

#[test]
fn junit_agrees_with_the_exit_code() {
    for (options, exit) in [
        ("--target sim:fixed", 0),
        ("--min-pass-rate 10", 0),
        ("", 1),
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
    }
}

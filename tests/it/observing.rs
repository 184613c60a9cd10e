//! Logs and metrics.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn metrics_count_requests_downloads_reloads_and_diagnostics() {
    let tree = Tree::sample();
    let server = tree.write("skills/empty/SKILL.md", "").serve("--metrics-listen 127.0.0.1:0");
    tree.write("skills/kit/scripts/run.sh", "edited");
    eventually(|| server.metrics().contains("skillwell_reloads_total 1"));
    for path in [
        &server.url("kit"),
        "kit.tar.gz",
        "kit/scripts/run.sh",
        "/.well-known/skills/solo/SKILL.md",
        "made-up/SKILL.md",
    ] {
        server.get(path);
    }
    let metrics = server.metrics();
    for line in [
        "requests_total{status=\"200\"} 5\n",
        "requests_total{status=\"404\"} 1\n",
        "downloads_total{skill=\"kit\"} 2\n",
        "downloads_total{skill=\"solo\"} 1\n",
        "diagnostics{severity=\"error\"} 1",
        "skills 2",
        "skills_withheld 1",
        "last_good_scan_age_seconds ",
    ] {
        assert!(metrics.contains(&format!("\nskillwell_{line}")), "{line} in {metrics}");
    }
    assert!(!metrics.contains("made-up"));
}

#[test]
fn the_access_log_is_optional_and_can_be_json() {
    let tree = Tree::sample();
    let (quiet, server) = (tree.serve(""), tree.serve("--access-log --log-format json"));
    for server in [&quiet, &server] {
        server.status_of("GET /healthz?token=x HTTP/1.1\r\nHost: a\r\nUser-Agent: \"a\u{9b}");
    }
    let line: Value = serde_json::from_str(&server.log()).unwrap();
    assert_eq!(
        json!([line["path"], line["status"], line["agent"]]),
        json!(["/healthz", 200, "\"a\\u{9b}"])
    );
    assert_eq!(quiet.log(), "");
}

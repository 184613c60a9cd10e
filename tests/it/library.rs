//! The endpoint, mounted in another axum application.

use axum::{Router, routing::get};
use skillwell::Publisher;

use crate::support::*;

#[test]
fn it_nests_beside_other_routes_and_follows_edits() {
    let tree = Tree::sample();
    let skills = Publisher::new([tree.path("skills")]).router().unwrap();
    let app = Fake::serving(Router::new().route("/", get(async || "home")).nest("/docs", skills));
    let verify = format!("verify {}/docs --against skills --strict", app.origin);
    tree.run(&verify).expect(0, "Verified 2 of 2");
    tree.skill("skills/added");
    eventually(|| tree.run(&verify).status == 0);
}

#[test]
fn a_bad_setting_or_root_is_an_error_that_names_it() {
    let error = |publisher: Publisher| publisher.router::<()>().unwrap_err().to_string();
    assert!(error(Publisher::new(["no/such/folder"])).contains("no/such/folder"));
    assert!(error(Publisher::new(["skills"]).base_url("example.com")).contains("example.com"));
}

//! Version 0.1.0, and the index of one skill.

use serde_json::json;

use crate::support::*;

#[test]
fn the_old_index_lists_the_files_that_its_clients_can_fetch() {
    let tree = Tree::sample();
    tree.write("skills/kit/v1..v2.md", "x").write("skills/kit/100%.md", "x");
    let server = tree.serve("");
    let index = server.get("/.well-known/skills/index.json").json();
    assert!(index.get("$schema").is_none());
    assert_eq!(
        index["skills"][0]["files"],
        json!(["SKILL.md", "assets/opis usługi.png", "scripts/run.sh"])
    );
    assert_eq!(
        server.get("/.well-known/skills/kit/scripts/run.sh").body,
        tree.read("skills/kit/scripts/run.sh")
    );
    assert_eq!(server.get("kit/100%25.md").status, 200);
    assert_eq!(tree.check("").codes(), ["client-limit"; 2]);
}

#[test]
fn a_version_changes_with_its_own_skill_alone() {
    let tree = Tree::sample();
    let skills = || tree.serve("").get("/.well-known/skills/index.json").json()["skills"].clone();
    let before = skills();
    tree.write("skills/kit/scripts/run.sh", "changed");
    let after = skills();
    assert_ne!(before[0]["version"].as_str().unwrap(), after[0]["version"].as_str().unwrap());
    assert_eq!(before[1], after[1]);
}

#[test]
fn each_skill_has_an_index_of_its_own() {
    let server = Tree::sample().serve("");
    let mut expected = server.entries().remove(0);
    expected["url"] = format!("../../../{}", server.url("kit")).into();
    assert_eq!(server.get(&format!("kit{P}/index.json")).json()["skills"], json!([expected]));
}

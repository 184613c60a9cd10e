//! The index, and the bytes of its artifacts.

use std::io::{Cursor, Read};

use serde_json::json;

use crate::support::*;

fn with_a_long_name() -> Tree {
    let tree = Tree::sample();
    let long = format!("skills/long/{}.sh", "部".repeat(40));
    tree.skill("skills/long").write(&long, "x").chmod(&long, 0o700);
    tree
}

/// If this fails, every client will download every archive again. Say so in the changelog.
#[test]
fn the_index_is_pinned_down_to_the_archive_bytes() {
    let tree = with_a_long_name();
    let prose: String =
        (0..4000).map(|n| format!("Line {} of {}.\n", n * n % 977, n % 13)).collect();
    tree.write("skills/kit/references/long.md", prose);
    let server = tree.serve("");
    let entry = |name: &str, kind, ending, digest: &str| {
        let url = format!("{name}.{}{ending}", &digest[..16]);
        json!({"name": name, "type": kind, "description": DESCRIPTION, "url": url, "digest": format!("sha256:{digest}")})
    };
    let skills = [
        entry(
            "kit",
            "archive",
            ".tar.gz",
            "75cacfcc4e2eb38488876ed5b01f7142097c61ae145da96788565e00520e2835",
        ),
        entry(
            "long",
            "archive",
            ".zip",
            "36c8d9a8643aa1cd05f1fa6c040034ba257c8dc956effbc17f686694e4e8ff26",
        ),
        entry("solo", "skill-md", "/SKILL.md", &digest(tree.read("skills/solo/SKILL.md"))[7..]),
    ];
    let schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
    assert_eq!(server.get("index.json").json(), json!({"$schema": schema, "skills": skills}));
    for entry in skills {
        assert_eq!(digest(server.get(entry["url"].as_str().unwrap()).body), entry["digest"]);
    }
}

#[test]
fn a_tar_holds_plain_ustar_files_with_their_executable_bit() {
    let (tree, deep) = (Tree::sample(), format!("{}note.md", "deep/".repeat(25)));
    tree.write(format!("skills/kit/{deep}"), "x").chmod("skills/kit/SKILL.md", 0o666);
    let archive = tree.serve("").get("kit.tar.gz").body;
    let mut tar = tar::Archive::new(flate2::read::GzDecoder::new(&*archive));
    let mut found = Vec::new();
    for mut entry in tar.entries().unwrap().raw(true).map(Result::unwrap) {
        let (header, mut bytes) = (entry.header().clone(), Vec::new());
        let path = header.path().unwrap().display().to_string();
        entry.read_to_end(&mut bytes).unwrap();
        assert!(header.as_ustar().is_some() && header.entry_type().is_file());
        assert_eq!(bytes, tree.read(&format!("skills/kit/{path}")));
        found.push(format!("{:o} {path}", header.mode().unwrap()));
    }
    assert_eq!(
        found,
        [
            "644 SKILL.md",
            "644 assets/opis usługi.png",
            &format!("644 {deep}"),
            "755 scripts/run.sh"
        ]
    );
}

#[test]
fn a_path_that_ustar_cannot_hold_makes_a_zip() {
    let server = with_a_long_name().serve("");
    let reply = server.get("long.zip");
    assert_eq!(
        (reply.header("content-type"), server.get("long.tar.gz").status),
        ("application/zip", 404)
    );
    let mut zip = zip::ZipArchive::new(Cursor::new(reply.body)).unwrap();
    assert_eq!(
        zip.by_name(&format!("{}.sh", "部".repeat(40))).unwrap().unix_mode(),
        Some(0o100_755)
    );
}

#[test]
fn a_base_url_makes_urls_absolute_and_its_path_optional() {
    let server = Tree::sample().serve("--base-url https://example.com/docs/");
    let url = server.url("kit");
    let path = url.strip_prefix("https://example.com").unwrap();
    assert!(path.starts_with(&format!("/docs{P}/kit.")));
    assert_eq!([server.get(path).status, server.get(&path["/docs".len()..]).status], [200, 200]);
}

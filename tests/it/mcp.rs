//! The Skills extension, on the wire. tests/interop reads it with the official client.

use serde_json::{Value, json};

use crate::support::*;

fn post(server: &Server, method: &str, params: Value, more: &[(&str, &str)]) -> Reply {
    let headers = [
        &[("content-type", "application/json"), ("accept", "application/json, text/event-stream")],
        more,
    ]
    .concat();
    server.send(
        "POST",
        "/mcp",
        &headers,
        &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string(),
    )
}

fn call(server: &Server, method: &str, params: Value) -> Value {
    post(server, method, params, &[]).json()
}

#[test]
fn an_entry_has_the_whole_front_matter_and_every_digest() {
    let tree = Tree::sample();
    let server = tree
        .write("skills/kit/SKILL.md", skill_md_with("kit", "metadata:\n  tags: [1, b]\n", ""))
        .serve("--mcp");
    let skill =
        call(&server, "skills/get", json!({"uri": "skill://kit/SKILL.md"}))["result"]["skill"]
            .clone();
    assert_eq!(
        skill["frontmatter"],
        json!({"name": "kit", "description": DESCRIPTION, "metadata": {"tags": [1, "b"]}})
    );
    let uri = "skill://kit/assets/opis%20us%C5%82ugi.png";
    assert_eq!(
        skill["resources"][1],
        json!({"uri": uri, "digest": digest(b"\x89PNG\0\xff"), "size": 6})
    );
    assert_eq!(
        call(&server, "resources/read", json!({"uri": uri}))["result"]["contents"][0]["blob"],
        "iVBORwD/"
    );
    for (method, uri) in [
        ("skills/get", uri),
        ("skills/get", "skill://none/SKILL.md"),
        ("resources/read", "skill://kit/../solo/SKILL.md"),
    ] {
        assert_eq!(call(&server, method, json!({"uri": uri}))["error"]["code"], -32602, "{uri}");
    }
}

#[test]
fn any_replica_carries_on_from_a_cursor() {
    let tree = Tree::new();
    for (name, files) in [("a", 300), ("b", 300), ("c", 600), ("d", 1)] {
        tree.skill(&format!("skills/{name}"));
        (0..files).for_each(|number| _ = tree.write(format!("skills/{name}/{number}"), ""));
    }
    let first = call(&tree.serve("--mcp"), "skills/list", json!({}))["result"].clone();
    let second = call(&tree.serve("--mcp"), "skills/list", json!({"cursor": first["nextCursor"]}))
        ["result"]
        .clone();
    let names = |page: &Value| {
        page["skills"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["frontmatter"]["name"].clone())
            .collect::<Value>()
    };
    // `c` has more files than a host need accept.
    assert_eq!(
        [names(&first), names(&second), second["nextCursor"].clone()],
        [json!(["a", "b"]), json!(["d"]), Value::Null]
    );
}

#[test]
fn host_origin_and_size_are_checked() {
    let server = Tree::sample().serve(
        "--mcp --base-url https://a.example --mcp-host b.example --cors https://app.example",
    );
    for (header, status) in [
        (("host", "a.example"), 200),
        (("host", "b.example:8080"), 200),
        (("host", "evil.example"), 403),
        (("origin", "https://a.example"), 200),
        (("origin", "https://app.example"), 200),
        (("origin", "https://app.example:8443"), 403),
        (("origin", "https://evil.example"), 403),
    ] {
        assert_eq!(post(&server, "skills/list", json!({}), &[header]).status, status, "{header:?}");
    }
    assert_eq!(post(&server, "skills/get", json!({"uri": "x".repeat(70_000)}), &[]).status, 413);
    assert_eq!(
        post(
            &Tree::sample().serve("--mcp"),
            "skills/list",
            json!({}),
            &[("origin", "https://a.example")]
        )
        .status,
        403
    );
}

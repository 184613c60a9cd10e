//! HTTP semantics.

use std::io::Read;

use crate::support::*;

#[test]
fn each_url_has_its_type_and_its_cache_policy() {
    let server = Tree::sample().serve("--max-age 60");
    const FOR_GOOD: &str = "max-age=31536000, immutable";
    for (path, content_type, policy) in [
        ("index.json", "application/json", "max-age=60"),
        (&server.url("solo"), "text/markdown; charset=utf-8", FOR_GOOD),
        (&server.url("kit"), "application/gzip", FOR_GOOD),
        ("kit.tar.gz", "application/gzip", "max-age=60"),
        ("kit/SKILL.md?query", "text/markdown; charset=utf-8", "max-age=60"),
        ("kit/assets/opis%20us%C5%82ugi.png", "image/png", "max-age=60"),
    ] {
        let (get, head) = (server.get(path), server.send("HEAD", path, &[], ""));
        for reply in [&get, &head] {
            let fields = [
                "content-type",
                "cache-control",
                "content-length",
                "content-security-policy",
                "x-content-type-options",
            ];
            let expected =
                [content_type, policy, &get.body.len().to_string(), "sandbox", "nosniff"];
            assert_eq!(
                (reply.status, fields.map(|name| reply.header(name))),
                (200, expected),
                "{path}"
            );
        }
    }
}

#[test]
fn validators_cross_with_ranges() {
    let server = Tree::sample().serve("");
    let whole = server.get("solo/SKILL.md");
    let (tag, range) = (whole.header("etag"), ("range", "bytes=5-14"));
    let (weak, list) = (format!("W/{tag}"), format!("\"a,b\", {tag}"));
    for (headers, status) in [
        (&[("if-none-match", tag)][..], 304),
        (&[("if-none-match", &weak)], 304),
        (&[("if-none-match", &list)], 304),
        (&[("if-none-match", "*"), range], 304),
        (&[("if-none-match", "\"other\"")], 200),
        (&[("if-modified-since", "Fri, 01 Jan 2100 00:00:00 GMT")], 200),
        (&[("if-match", &list), range], 206),
        (&[("if-match", "*")], 200),
        (&[("if-match", &weak)], 412),
        (&[("if-match", "\"other\""), ("if-none-match", tag)], 412),
        (&[range, ("accept-encoding", "gzip")], 206),
        (&[range, ("if-range", tag)], 206),
        (&[range, ("if-range", &weak)], 200),
        (&[range, ("if-range", "Fri, 01 Jan 2100 00:00:00 GMT")], 200),
        (&[("range", "bytes=0-1,4-5")], 200),
        (&[("range", "bytes=99999-")], 416),
    ] {
        let (reply, length) = (server.get_with("solo/SKILL.md", headers), whole.body.len());
        assert_eq!(reply.status, status, "{headers:?}");
        match status {
            200 => assert_eq!(reply.body, whole.body),
            206 => assert_eq!(
                (&*reply.body, reply.header("content-range")),
                (&whole.body[5..15], &*format!("bytes 5-14/{length}"))
            ),
            304 => assert_eq!(
                ["etag", "cache-control", "vary"].map(|it| reply.header(it)),
                [tag, "max-age=0", "Accept-Encoding"]
            ),
            416 => assert_eq!(reply.header("content-range"), format!("bytes */{length}")),
            _ => assert_eq!(reply.header("cache-control"), "no-store"),
        }
    }
    assert_eq!(server.send("HEAD", "solo/SKILL.md", &[range], "").status, 200);
}

#[test]
fn text_is_compressed_with_its_own_tag_and_archives_never_are() {
    let server = Tree::sample().serve("");
    let plain = server.get("solo/SKILL.md");
    for coding in ["gzip", "br"] {
        let accept = ("accept-encoding", coding);
        let reply = server.get_with("solo/SKILL.md", &[accept]);
        let mut decoded = Vec::new();
        match reply.header("content-encoding") {
            "gzip" => flate2::read::GzDecoder::new(&*reply.body).read_to_end(&mut decoded).unwrap(),
            _ => brotli::Decompressor::new(&*reply.body, 4096).read_to_end(&mut decoded).unwrap(),
        };
        assert_eq!((reply.header("content-encoding"), &decoded), (coding, &plain.body));
        let revalidate =
            |tag| server.get_with("solo/SKILL.md", &[accept, ("if-none-match", tag)]).status;
        assert_eq!(
            [revalidate(reply.header("etag")), revalidate(plain.header("etag"))],
            [304, 200]
        );
        assert_eq!(server.get_with("kit.tar.gz", &[accept]).header("content-encoding"), "");
    }
}

#[test]
fn what_is_not_there_is_404_and_other_methods_are_405() {
    let server = Tree::sample().serve("");
    for path in [
        "none/SKILL.md",
        "kit/none",
        "kit/scripts",
        "solo.tar.gz",
        "kit.0123456789abcdef.tar.gz",
        "/metrics",
        "/mcp",
    ] {
        let reply = server.get(path);
        assert_eq!((reply.status, reply.header("cache-control")), (404, "no-store"), "{path}");
    }
    for path in
        ["kit/../solo/SKILL.md", "kit/%2e%2e/solo/SKILL.md", "%ff", "kit/%00", "/kit/SKILL.md"]
    {
        assert_eq!(
            server.status_of(&format!("GET {P}/{path} HTTP/1.1\r\nHost: a")),
            "404",
            "{path}"
        );
    }
    for (method, status) in [("POST", 405), ("DELETE", 405), ("OPTIONS", 204)] {
        for path in ["index.json", "/healthz"] {
            let reply = server.send(method, path, &[], "");
            assert_eq!((reply.status, reply.header("allow")), (status, "GET, HEAD, OPTIONS"));
        }
    }
    assert_eq!(server.get("/healthz").status, 200);
}

#[test]
fn cors_is_off_until_an_origin_is_named() {
    let tree = Tree::sample();
    for (flags, origin, allowed) in [
        ("", "https://a.example", ""),
        ("--cors *", "https://a.example", "*"),
        (
            "--cors https://A.example:443/ --cors http://b.example",
            "https://a.example",
            "https://a.example",
        ),
        ("--cors https://a.example", "https://b.example", ""),
    ] {
        let server = tree.serve(flags);
        let get = server.get_with("solo/SKILL.md", &[("origin", origin)]);
        let asking = [
            ("origin", origin),
            ("access-control-request-method", "GET"),
            ("access-control-request-headers", "range"),
        ];
        let preflight = server.send("OPTIONS", "index.json", &asking, "");
        assert_eq!(
            [&get, &preflight].map(|reply| reply.header("access-control-allow-origin")),
            [allowed; 2],
            "{flags}"
        );
        assert!(preflight.status < 300);
        let vary = format!("{:?}", get.headers.get_all("vary").iter().collect::<Vec<_>>());
        assert!(
            vary.contains("Accept-Encoding")
                && (vary.contains("origin") || !flags.contains("example")),
            "{vary}"
        );
    }
}

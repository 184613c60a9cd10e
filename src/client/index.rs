//! Fetches an index, and holds it to version 0.2.0.

use foldhash::HashSet;
use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Client, ClientError,
    http::{Accept, Reply},
};
use crate::{
    diagnostic::{Code, Diagnostic},
    model::{
        limits::{DESCRIPTION_UNITS, MIB, Size},
        text,
        wire::{Entry, SCHEMA},
    },
};

/// Parsed JSON takes many times the room of its text.
const MOST_BYTES: u64 = 64 * MIB;

pub struct Index {
    pub reply: Reply,
    /// Those that a client can use.
    pub entries: Vec<Entry<'static>>,
    /// What is wrong with the others.
    pub faults: Vec<Diagnostic>,
}

pub async fn fetch(client: &Client, accept: Accept) -> Result<Index, ClientError> {
    let reply = client.request(Method::GET, &client.index_url, accept).await?;
    if reply.status != StatusCode::OK {
        return Err(reply
            .fault(
                Code::NoIndex,
                format!("the index answers {}", reply.status),
                likely_cause(reply.status),
            )
            .into());
    }
    Ok(parse(reply)?)
}

pub fn likely_cause(status: StatusCode) -> &'static str {
    match status {
        StatusCode::UNAUTHORIZED => "the site wants credentials; pass them with --header",
        StatusCode::FORBIDDEN => {
            "in nginx, a rule such as `location ~ /\\.` or `location ~ \\.md$` takes the request \
             unless the prefix has `^~`"
        }
        StatusCode::NOT_FOUND => {
            "the deploy may have left out hidden folders, `.well-known` among them; in nginx, a \
             rule such as `location ~ /\\.` or `location ~ \\.md$` takes the request unless the \
             prefix has `^~`"
        }
        _ => "the host's logs should say why",
    }
}

fn parse(reply: Reply) -> Result<Index, Diagnostic> {
    let bad = |message: String| {
        reply.fault(
            Code::BadIndex,
            message,
            "an index is a JSON object with `$schema` and a `skills` array",
        )
    };
    let body = reply.decoded()?;
    if body.len() as u64 > MOST_BYTES {
        return Err(bad(format!(
            "the index is {}; the limit is {}",
            Size(body.len() as u64),
            Size(MOST_BYTES)
        )));
    }
    let document: Value = serde_json::from_slice(text::without_bom(&body)).map_err(|error| {
        match reply.is_html() {
            true => reply.html_fallback(),
            false => bad(format!("the index is not JSON: {error}")),
        }
    })?;
    check_schema(&reply, &document)?;
    let listed = document["skills"]
        .as_array()
        .ok_or_else(|| bad("the index has no `skills` array".into()))?;
    let (mut entries, mut faults, mut names) = (Vec::new(), Vec::new(), HashSet::default());
    for (position, value) in listed.iter().enumerate() {
        let entry = read_entry(value).and_then(|entry| match names.insert(entry.name.clone()) {
            true => Ok(entry),
            false => Err("an earlier entry has the same name".into()),
        });
        match entry {
            Ok(entry) => entries.push(entry),
            Err(why) => {
                let name = value["name"].as_str().map_or_else(
                    || (position + 1).to_string(),
                    |name| text::shorten(name, 80).into(),
                );
                let help = "an entry has a `name`, a `type` of `skill-md` or `archive`, a \
                            `description`, a `url` and a `digest`";
                faults.push(
                    reply
                        .fault(Code::BadEntry, format!("clients skip entry `{name}`: {why}"), help)
                        .about(&name),
                );
            }
        }
    }
    Ok(Index { reply, entries, faults })
}

fn check_schema(reply: &Reply, document: &Value) -> Result<(), Diagnostic> {
    let (message, help) = match &document["$schema"] {
        schema if schema == SCHEMA => return Ok(()),
        Value::Null if document["skills"][0]["files"].is_array() => (
            "this is a 0.1.0 index, which has no digests".into(),
            "serve it at /.well-known/skills/index.json, and a 0.2.0 index at \
             /.well-known/agent-skills/index.json"
                .into(),
        ),
        Value::Null => (
            "the index has no `$schema`, so clients take it for 0.1.0".into(),
            format!("set `$schema` to {SCHEMA}"),
        ),
        other => (
            format!("clients refuse the `$schema` {}", text::shorten(&other.to_string(), 200)),
            format!("set it to exactly {SCHEMA}"),
        ),
    };
    Err(reply.fault(Code::WrongSchema, message, help))
}

fn read_entry(value: &Value) -> Result<Entry<'static>, String> {
    if value["digest"].is_null() && !value["sha256"].is_null() {
        return Err(
            "it has `sha256` where it needs `digest`, as `sha256:` and the hex digits".into()
        );
    }
    if let Some(kind) =
        value["type"].as_str().filter(|kind| !matches!(*kind, "skill-md" | "archive"))
    {
        return Err(format!("there is no `type` called `{}`", text::shorten(kind, 80)));
    }
    let entry = Entry::deserialize(value)
        .map_err(|error| text::shorten(&error.to_string(), 200).into_owned())?;
    match entry.description.chars().count() {
        0 => Err("its `description` is empty".into()),
        units if units > DESCRIPTION_UNITS => Err(format!(
            "its `description` has {units} characters; the limit is {DESCRIPTION_UNITS}"
        )),
        _ if entry.url.is_empty() => Err("its `url` is empty".into()),
        _ => Ok(entry),
    }
}

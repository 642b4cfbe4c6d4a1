//! Gitea and MinIO themselves.

use pgtrawl_testkit::{Gitea, Minio, Sandbox};
use serde_json::{Value, json};

use crate::sandbox;

fn night(sandbox: &Sandbox, line: &str) -> [u64; 3] {
    let summary = sandbox.ok(&format!("ingest {line} --out out --json --strict")).json();
    ["added", "changed", "removed"].map(|key| summary[key].as_u64().unwrap())
}

#[test]
#[ignore = "scripts/test-servers installs Gitea"]
fn gitea_shows_an_edited_comment_and_a_deleted_issue_on_any_page() {
    let mut sandbox = sandbox();
    let gitea = Gitea::start();
    let issues = "/repos/lab/tool/issues";
    gitea.call("POST", "/user/repos", &json!({"name": "tool", "private": true}));
    for number in 1..=52 {
        gitea.call("POST", issues, &json!({"title": format!("Case {number}"), "body": "The pump is loud."}));
    }
    let comment = gitea.call("POST", &format!("{issues}/1/comments"), &json!({"body": "Oil it."}));
    let line = format!("issues-{}/lab/tool", gitea.origin);
    sandbox.run(&format!("sequential {line}")).exits(1).tells("if it needs an account");
    sandbox.write("pgtrawl.toml", "[hosts.'127.0.0.1']\nheaders = { Authorization = { env = 'TOKEN' } }");
    sandbox.set("TOKEN", &format!("Bearer {}", gitea.token));
    assert_eq!(night(&sandbox, &line), [52, 0, 0]);

    gitea.call("PATCH", &format!("{issues}/comments/{}", comment["id"]), &json!({"body": "Replace it."}));
    gitea.call("DELETE", &format!("{issues}/30"), &Value::Null);
    assert_eq!(night(&sandbox, &line), [0, 1, 1]);
    assert!(sandbox.documents("out")[&format!("{}/lab/tool/issues/1", gitea.origin)].ends_with(b"Replace it.\n"));
}

#[test]
#[ignore = "scripts/test-servers installs MinIO"]
fn minio_accepts_the_signature_of_any_key_and_a_wrong_secret_changes_nothing() {
    let mut sandbox = sandbox();
    let minio = Minio::start();
    let object = |key: &str, text: &str| (key.to_owned(), text.to_owned());
    let odd = [
        object("guide/a%20b%2Bc%3F%25%C3%BC.txt", "Odd"),
        object("guide/.env", "TOKEN=1"),
        object("guide-old/a.md", "Old"),
    ];
    minio.send("PUT", (0..1001).map(|n| (format!("guide/{n}.md"), format!("Note {n}"))).chain(odd));
    sandbox.set("AWS_ENDPOINT_URL", &minio.origin);
    sandbox.set("AWS_ACCESS_KEY_ID", Minio::KEY_ID);
    sandbox.set("AWS_SECRET_ACCESS_KEY", Minio::SECRET);
    assert_eq!(night(&sandbox, "s3://docs/guide"), [1002, 0, 0]);
    assert_eq!(sandbox.documents("out")["s3://docs/guide/a%20b+c%3F%25%C3%BC.txt"], b"Odd");
    assert!(!sandbox.database().holds(Minio::SECRET));

    minio.send("PUT", [object("guide/1.md", "Changed"), object("guide/2.md", "Note 2")]);
    minio.send("DELETE", [object("guide/3.md", "")]);
    assert_eq!(night(&sandbox, "s3://docs/guide"), [0, 1, 1]);
    sandbox.run("sequential s3://docs/giude").exits(1).tells("no object under 'giude/'");
    sandbox.run("sequential s3://dosc").exits(1).tells("no bucket dosc");
    sandbox.set("AWS_REGION", "eu-west-1");
    sandbox.run("sequential s3://docs").exits(1).tells("region to us-east-1");
    sandbox.set("AWS_REGION", "");
    sandbox.set("AWS_SECRET_ACCESS_KEY", "wrong");
    sandbox.run("ingest s3://docs/guide --out out").tells("check AWS_ACCESS_KEY_ID");
    assert_eq!(sandbox.documents("out").len(), 1001);
}

//! `mecs mcp` as a child process, driven by rmcp's client.

use std::process::Stdio;
use std::time::Duration;

use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};

use crate::{Game, PREDICTED, TOOL, TOUR, assert_has, manual};

struct Client(RunningService<RoleClient, ()>);

impl Client {
    async fn call(&self, tool: &'static str, arguments: Value) -> Result<Value, Value> {
        let request =
            CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let result = self.0.call_tool(request).await.unwrap();
        let value = result.structured_content.unwrap();
        if result.is_error == Some(true) {
            Err(value)
        } else {
            Ok(value)
        }
    }

    async fn refusal(&self, tool: &'static str, arguments: Value) -> String {
        self.call(tool, arguments).await.unwrap_err()["error"].to_string()
    }
}

/// The server starts in another folder, as a host would start it, and ends when its input does.
fn session(game: &Game, folder: &str, script: impl AsyncFnOnce(&Client)) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let session = async {
        let mut command = tokio::process::Command::new(TOOL);
        command.arg("mcp").arg(game.path(folder)).kill_on_drop(true);
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
        let client = Client(().serve(pipes).await.unwrap());
        script(&client).await;
        client.0.cancel().await.unwrap();
        assert!(server.wait().await.unwrap().success());
    };
    runtime.block_on(async {
        tokio::time::timeout(Duration::from_secs(120), session)
            .await
            .unwrap()
    });
}

#[test]
fn the_keys_of_prediction_are_set_and_shown() {
    session(&Game::of(PREDICTED), "", async |client| {
        let set = |values| json!({ "kind": "system", "name": "Hit", "values": values });
        let refused = client.call("set", set(json!({ "predict": true }))).await;
        assert_has(&refused.unwrap_err().to_string(), "has no `each`");
        let values = json!({ "predict": true, "each": "Shooters", "reads": ["Bodies"] });
        client.call("set", set(values)).await.unwrap();
        let shown = client.call("show", json!({ "name": "Hit" })).await;
        assert_eq!(shown.unwrap()["role"], "predicted");
    });
}

#[test]
fn a_games_own_inspector_answers_what_its_file_cannot() {
    let game = Game::tour();
    yard::record(&game.path("a.replay"), 30, false);
    let options = mecs_runtime::save::LoadOptions::<yard::schema::Schema>::new();
    let inspector = mecs_inspector::Inspector::open(game.path("a.replay"), &options);
    let page = inspector.unwrap().serve(0).unwrap();
    let (address, site) = (
        page.address(),
        page.address().rsplitn(3, '/').last().unwrap(),
    );
    session(&game, "", async |client| {
        let health = |key: &str, place: &str| json!({ key: place, "tick": 70, "entity": "1v1", "field": "Health.current" });
        let value = client.call("value_at", health("address", address)).await;
        assert_eq!(value.unwrap()["value"], 70);
        let change = client
            .call(
                "last_change",
                health("address", &format!("{address}#view=map")),
            )
            .await;
        assert_eq!(change.unwrap()["change"]["causes"][0]["system"], "Wound");
        let ticks = json!({ "address": address, "from": 120, "to": 121 });
        let difference = client.call("tick_difference", ticks).await;
        assert_eq!(difference.unwrap()["differences"][0]["field"], "Purse.gold");

        for (arguments, cause) in [
            (health("file", "a.replay"), "the game's own inspector"),
            (json!({ "address": address, "tick": 999 }), "from 0 to 300"),
            (json!({}), "either `file` or `address`"),
            (
                health("address", &format!("{site}/{}/", "0".repeat(32))),
                "status 403",
            ),
            (health("address", &format!("{site}/")), "as it printed it"),
            (
                health("address", &format!("{address}main.js/")),
                "as it printed it",
            ),
            (
                health("address", &address.replace("127.0.0.1", "localhost")),
                "as it printed it",
            ),
        ] {
            assert_has(&client.refusal("value_at", arguments).await, cause);
        }
        let web = json!({ "file": "a.replay", "web": true });
        assert_has(&client.refusal("inspect", web).await, "unknown field");
    });
}

#[test]
fn every_tool_has_a_typed_input_and_answers() {
    let game = Game::tour();
    game.write("old/game.toml", TOUR);
    game.write("a.save", mecs_world_tests::tour::World::new(7).save());
    yard::record(&game.path("a.replay"), 30, false);
    session(&game, "", async |client| {
        let tools = client.0.list_all_tools().await.unwrap();
        let calls = [
            ("check", json!({}), "/errors", json!(0)),
            (
                "list",
                json!({ "kind": "prefab" }),
                "/items/0/name",
                json!("guard"),
            ),
            ("show", json!({ "name": "Slot" }), "/layout/size", json!(4)),
            (
                "why",
                json!({ "system": "Walk", "other": "Watch" }),
                "/first",
                json!("Watch"),
            ),
            ("visibility", json!({}), "", game.json("visibility")),
            (
                "graph",
                json!({ "lang": "dot" }),
                "/text",
                json!(game.ok("graph --lang dot")),
            ),
            ("generate", json!({}), "/text", json!(game.ok("generate"))),
            ("diff", json!({ "old": "old" }), "/changes", json!([])),
            ("inspect", json!({ "file": "a.save" }), "/seed", json!("7")),
            (
                "find_entities",
                json!({ "file": "a.save" }),
                "/count",
                json!(0),
            ),
            ("value_at", json!({ "file": "a.save" }), "/tick", json!(0)),
            (
                "last_change",
                json!({ "file": "a.replay", "entity": "0v1", "field": "Purse" }),
                "/change/host_edit_before",
                json!(120),
            ),
            (
                "tick_messages",
                json!({ "file": "a.replay", "tick": 51 }),
                "/messages/0/name",
                json!("Strike"),
            ),
            (
                "tick_difference",
                json!({ "file": "a.replay", "from": 200 }),
                "/to",
                json!(300),
            ),
            ("json_schema", json!({}), "/type", json!("object")),
            (
                "add",
                json!({ "kind": "struct", "name": "S", "values": { "fields": { "z": "u8", "a": "u8" } } }),
                "/written",
                json!(true),
            ),
            (
                "set",
                json!({ "kind": "system", "name": "Tally", "append": { "reads": ["Crowd"] }, "drop": { "reads": ["Bag"] } }),
                "/written",
                json!(true),
            ),
            (
                "remove",
                json!({ "kind": "struct", "name": "S", "dry_run": true }),
                "/written",
                json!(false),
            ),
            (
                "rename",
                json!({ "kind": "struct", "name": "S", "new_name": "T" }),
                "/summary",
                json!("renamed struct `S` to `T`"),
            ),
        ];
        assert_eq!(tools.len(), calls.len());
        for (tool, (name, arguments, pointer, expected)) in tools.iter().zip(calls) {
            assert_eq!(
                (&*tool.name, &tool.input_schema["type"]),
                (name, &json!("object"))
            );
            for key in arguments.as_object().unwrap().keys() {
                assert!(
                    tool.input_schema["properties"].get(key).is_some(),
                    "{name} {key}"
                );
            }
            assert_eq!(
                client.call(name, arguments).await.unwrap().pointer(pointer),
                Some(&expected)
            );
        }
    });
    let schema = game.read("schema/game.toml");
    assert_has(&schema, "reads = [\"Weapon\", \"Crowd\"]");
    assert_has(
        &schema,
        "[struct.T]\nfields.z = \"u8\"\nfields.a = \"u8\"\n",
    );
}

#[test]
fn every_input_schema_keeps_to_what_all_hosts_accept() {
    fn assert_plain(schema: &Value, place: &str) {
        let known =
            "type description properties required additionalProperties items enum default minimum";
        for key in schema.as_object().unwrap().keys() {
            assert!(known.split(' ').any(|it| it == key), "{place}: {key}");
        }
        let mut choices = schema["enum"].as_array().into_iter().flatten();
        assert!(choices.all(Value::is_string), "{place}");
        match schema["type"].as_str() {
            Some("object") => {
                for (name, property) in schema["properties"].as_object().expect(place) {
                    assert!(property["description"].is_string(), "{place}.{name}");
                    assert_plain(property, &format!("{place}.{name}"));
                }
            }
            Some("array") => assert_plain(&schema["items"], place),
            Some("string" | "integer" | "boolean") => {}
            _ => panic!("{place} has no single type"),
        }
    }
    session(&Game::tour(), "", async |client| {
        for tool in client.0.list_all_tools().await.unwrap() {
            assert_plain(&json!(*tool.input_schema), &tool.name);
        }
        // Some models send a null for what they leave out.
        client.call("list", json!({ "kind": null })).await.unwrap();
    });
}

#[test]
fn the_manual_lists_every_tool_and_its_arguments() {
    session(&Game::tour(), "", async |client| {
        let tools = client.0.list_all_tools().await.unwrap().into_iter();
        let tools = tools.map(|tool| {
            let arguments = tool
                .input_schema
                .get("properties")
                .and_then(Value::as_object);
            let arguments = arguments.into_iter().flat_map(|it| it.keys().cloned());
            (tool.name.into_owned(), arguments.collect())
        });
        assert_eq!(manual::table("| Tool | Arguments |"), tools.collect());
    });
}

#[test]
fn a_refusal_has_its_diagnostics_as_data() {
    let game = Game::tour();
    session(&game, "", async |client| {
        let edit =
            json!({ "kind": "system", "name": "Tally", "values": { "writes": ["Position"] } });
        let diagnostic = &client.call("set", edit).await.unwrap_err()["diagnostics"][0];
        assert_eq!(diagnostic["message"], "`Position` has two writers");
        assert_eq!(diagnostic["labels"].as_array().unwrap().len(), 2);
        assert_has(
            &client.refusal("list", json!({ "kind": "thing" })).await,
            "unknown variant `thing`",
        );
        assert_has(
            &client.refusal("check", json!({ "dir": "." })).await,
            "unknown field `dir`",
        );
        assert!(
            client
                .0
                .call_tool(CallToolRequestParams::new("absent"))
                .await
                .is_err()
        );

        game.write("content/more.toml", "asset.Weapon.axe.damage = -1");
        assert_eq!(client.call("check", json!({})).await.unwrap()["errors"], 1);
    });
    assert_eq!(game.read("schema/game.toml"), TOUR);
}

#[test]
fn paths_go_both_ways_from_the_projects_folder() {
    let game = Game::tour();
    session(&game, "", async |client| {
        let file = std::path::Path::new("schema").join("more.toml");
        let add = json!({ "kind": "component", "name": "A", "file": file });
        assert_eq!(
            client.call("add", add).await.unwrap()["files"],
            json!([file])
        );
        let compared = client.call("diff", json!({ "old": "." })).await;
        assert_eq!(compared.unwrap()["changes"], json!([]));
    });
}

#[test]
fn a_tool_takes_and_refuses_what_its_command_does() {
    let game = Game::tour();
    game.write("a.save", mecs_world_tests::tour::World::new(7).save());
    session(&game, "", async |client| {
        let set = json!({ "kind": "schema", "values": { "tick_rate": 5 } });
        assert_eq!(client.call("set", set).await.unwrap()["written"], true);
        let inspect = json!({ "file": "a.save", "other": "a.save", "with": ["Bag"] });
        assert_has(&client.refusal("inspect", inspect).await, "compared whole");
        let generate = json!({ "types_only": true, "systems": "crate::rules" });
        assert_has(&client.refusal("generate", generate).await, "no systems");
    });
}

#[test]
fn nothing_outside_the_project_is_read_or_written() {
    let game = Game::empty();
    game.write("game/schema/game.toml", TOUR);
    game.write("game/old/game.toml", TOUR);
    game.write("beside/game.toml", "");
    game.write("beside/a.rs", "");
    game.write(
        "beside/a.save",
        mecs_world_tests::tour::World::new(7).save(),
    );
    let before = game.files();
    session(&game, "game", async |client| {
        let system = |key: &str, path: &str| json!({ "kind": "system", "name": "S", key: path });
        for (tool, arguments) in [
            ("inspect", json!({ "file": "../beside/a.save" })),
            ("value_at", json!({ "file": "../beside/a.save" })),
            ("inspect", json!({ "file": game.path("beside/a.save") })),
            ("inspect", json!({ "file": "absent/../../beside/a.save" })),
            ("diff", json!({ "old": "../beside" })),
            ("add", system("append_to", "../beside/a.rs")),
        ] {
            assert_has(
                &client.refusal(tool, arguments).await,
                "outside the project",
            );
        }
        assert_has(
            &client
                .refusal("add", system("file", "../../beside/b.toml"))
                .await,
            "would not be read",
        );
        #[cfg(unix)]
        for (link, tool, arguments) in [
            ("game/link", "inspect", json!({ "file": "link/a.save" })),
            ("game/schema/link", "check", json!({})),
            ("game/schema/link", "diff", json!({ "old": "old" })),
            (
                "game/content",
                "add",
                json!({ "kind": "record", "name": "Weapon.axe" }),
            ),
        ] {
            std::os::unix::fs::symlink(game.path("beside"), game.path(link)).unwrap();
            assert_has(
                &client.refusal(tool, arguments).await,
                "outside the project",
            );
            std::fs::remove_file(game.path(link)).unwrap();
        }
    });
    assert!(game.files() == before);
}

//! Serves the pages that the browser test opens, prints their addresses, and ends with its input.

use mecs_inspector::Inspector;
use mecs_net::{Host, Join};
use mecs_runtime::save::LoadOptions;
use std::error::Error;
use std::time::Duration;
use std::{env, io, thread};
use yard::schema::*;

fn main() -> Result<(), Box<dyn Error>> {
    env::set_current_dir(env::args().nth(1).ok_or("name an empty folder")?)?;
    yard::record("first.replay".as_ref(), 30, false);
    yard::record("second.replay".as_ref(), 31, false);
    yard::world(1_000_000).save_file("crowd.save")?;
    let open = |path: &str| Inspector::open(path, &LoadOptions::<Schema>::new());
    let (host, game) = Host::local(yard::world(3))?;
    let mut client = host.connect(Join::default())?;
    client.wait_until_ready(Duration::from_secs(30))?;

    let mut pages = Vec::new();
    for (name, inspector) in [
        (
            "replay",
            open("first.replay")?.compare_with(open("second.replay")?),
        ),
        ("alone", Inspector::read("first.replay")?),
        ("crowd", Inspector::read("crowd.save")?),
        ("live", Inspector::of_match(game)),
    ] {
        let page = inspector.serve(0)?;
        println!("{name} {}", page.address());
        pages.push(page);
    }
    let input = thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    while !input.is_finished() {
        client.update()?;
        thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

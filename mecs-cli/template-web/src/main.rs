//! The server. Its arguments are the address to listen on, and the origins of the pages that may
//! join. Without those it serves this machine alone.

use std::error::Error;

use mecs_net::link::{UdpLink, WebSocketConfig, WebSocketLink};
use mecs_net::transport::ListenerConfig;
use mecs_net::{Admission, Host};

use my_game::schema::{Content, World};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let address = arguments.next().unwrap_or("127.0.0.1:7777".into());
    let address = address
        .parse()
        .map_err(|_| format!("`{address}` is not an address like 127.0.0.1:7777"))?;
    let pages = WebSocketConfig::for_origins(arguments);

    // Whoever knows the seed can work out every random number, so players must not be able to guess it.
    let mut world = World::new(getrandom::u64()?);
    let content = concat!(env!("CARGO_MANIFEST_DIR"), "/content");
    world.set_content(Content::from_folder(content)?);

    // Native clients join the same match over UDP.
    let link = WebSocketLink::new(UdpLink::bind(address)?, address, pages)?;
    let web = link.web_address();
    let host = Host::start(link, ListenerConfig::new(Admission::Open), 1)?;
    host.add(world)?;
    println!("serving UDP {} and ws://{web}", host.address());
    loop {
        std::thread::park();
    }
}

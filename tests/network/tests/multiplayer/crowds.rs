//! A crowd comes and goes. The server frees its record of it, but only once no client needs that.

use crate::network::{Network, any_send_rate, bad_path};
use crate::seeds::for_seeds;
use fastrand::Rng;
use mecs_net::link::Conditions;
use mecs_net::{Join, Match};
use mecs_network_tests::churn;
use mecs_network_tests::field::{Entity, World};

/// Long enough for the server to free what it may, and shorter than a connection's timeout.
const QUIET_TICKS: u32 = 300;

fn spawn_crowd(network: &mut Network, random: &mut Rng) -> Vec<Entity> {
    let crowd = 0..random.usize(600..1500);
    (crowd.map(|_| churn::spawn_mover(network.world(), random, 0.0))).collect()
}

fn join(network: &mut Network, random: &mut Rng) -> Conditions {
    let (conditions, config) = bad_path(random);
    network.join(conditions.clone(), Join::default().connection(config));
    conditions
}

#[test]
fn a_client_that_missed_its_going_or_came_after_it_ends_equal() {
    for_seeds(12, |seed| {
        let random = &mut Rng::with_seed(seed);
        let game = Match::from(World::new(seed)).send_rate(any_send_rate(seed));
        let network = &mut Network::new(game);
        let crowd = spawn_crowd(network, random);
        network.join_default();
        let conditions = join(network, random);
        network.assert_converges();

        (network.guests[1].link).set_conditions(Conditions::default().loss(1.0));
        let survivor = crowd[random.usize(..crowd.len())];
        for entity in crowd.into_iter().filter(|&it| it != survivor) {
            network.world().despawn(entity);
        }
        network.run(QUIET_TICKS);
        network.guests[1].link.set_conditions(conditions);
        network.assert_converges();

        network.run(QUIET_TICKS);
        join(network, random);
        network.assert_converges();

        spawn_crowd(network, random);
        network.assert_converges();
        assert!(network.guests.iter().all(|guest| guest.error.is_none()));
    });
}

//! `on_despawn`.

use super::*;

fn family(worlds: &mut Worlds<Schema>) -> [Entity; 3] {
    worlds.edit(|world| {
        let [old, new] = [(); 2].map(|()| world.spawn(Thing::default()));
        [old, new, world.spawn(child_of(old))]
    })
}

#[test]
fn a_long_chain_and_a_cycle_despawn_whole() {
    for (is_cycle, by_host) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut worlds = Worlds::new(0);
        let (root, bystander) = worlds.edit(|world| {
            let root = world.spawn(Thing::default());
            let last = (0..if is_cycle { 9 } else { 100_000 })
                .fold(root, |parent, _| world.spawn(child_of(parent)));
            world.insert(
                root,
                Parent::new(if is_cycle { last } else { Entity::NONE }),
            );
            (root, world.spawn(child_of(Entity::NONE)))
        });
        match by_host {
            true => assert!(worlds.edit(|world| world.despawn(root))),
            false => worlds.perform(&[(root, Deed::Die)]),
        }
        assert!(worlds.entities().eq([bystander]));
    }
}

#[test]
fn a_child_that_moves_in_the_tick_that_its_parent_dies_goes_with_the_new_one() {
    let mut worlds = Worlds::new(0);
    let [old, new, child] = family(&mut worlds);
    worlds.tick();
    worlds.perform(&[(old, Deed::Die), (child, Deed::Follow { parent: new })]);
    assert!(worlds.entities().eq([new, child]));
    worlds.reload();
    worlds.perform(&[(new, Deed::Die)]);
    assert_eq!(worlds.entity_count(), 0);
}

#[test]
fn a_child_of_a_parent_that_is_dying_or_dead_does_not_outlive_the_batch() {
    let mut worlds = Worlds::new(0);
    let [old, new, _] = family(&mut worlds);
    worlds.perform(&[(old, Deed::Die), (old, Deed::Bear)]);
    assert!(worlds.entities().eq([new]));
    // The dead parent's slot has a new entity by now.
    let heir = worlds.edit(|world| world.spawn(Thing::default()));
    assert_eq!(heir.slot(), old.slot());
    worlds.perform(&[(old, Deed::Bear)]);
    assert!(worlds.entities().eq([heir, new]));
    // One that the host makes is gone before any system sees it.
    worlds.edit(|world| {
        world.spawn(Thing {
            parent: Some(Parent::new(old)),
            ..burning(1)
        })
    });
    worlds.reload();
    worlds.tick();
    assert!(worlds.entities().eq([heir, new]) && worlds.singleton::<Seen>().added.is_empty());
}

#[test]
fn a_despawn_beats_a_removal_and_a_cleared_field_leaves_the_others() {
    let mut worlds = Worlds::new(0);
    let [friend, other, child] = family(&mut worlds);
    let vassal = worlds.edit(|world| {
        let vassal = world.spawn(());
        world.insert(vassal, Bond::new(friend, child));
        world.insert(other, Bond::new(friend, Entity::NONE));
        world.insert(other, Aim::new(vassal, 3));
        vassal
    });
    worlds.tick();
    worlds.edit(|world| world.despawn(friend));
    assert!(!worlds.is_alive(vassal) && !worlds.has::<Bond>(other));
    assert_eq!(worlds.get(other), Some(&Aim::new(Entity::NONE, 3)));
    worlds.tick();
    assert_eq!(worlds.singleton::<Seen>().bonds_lost, 2);
    worlds.settle();
}

#[test]
fn relations_hold_in_a_world_that_has_freed_its_memory() {
    let mut worlds = Worlds::new(0);
    let [old, new, _] = family(&mut worlds);
    let (crowd, late) = worlds.edit(|world| {
        let crowd = world.spawn(Thing::default());
        world.spawn_batch(vec![child_of(crowd); 20_000]);
        (crowd, world.spawn(child_of(new)))
    });
    worlds.tick();
    worlds.perform(&[(crowd, Deed::Die)]);
    worlds.edit(|world| world.despawn(old));
    assert!(worlds.entities().eq([new, late]));
    worlds.perform(&[(new, Deed::Die)]);
    assert_eq!(worlds.entity_count(), 0);
}

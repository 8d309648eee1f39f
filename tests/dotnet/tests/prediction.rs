//! Held input, prediction and the scene through the C ABI. It needs no .NET.
#![allow(unsafe_code)]
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "every pointer leads to a local"
)]

mod caller;

use archers::schema::*;
use archers::*;
use caller::{Open, fails, request};
use mecs_net::abi::{self, List, Prediction, Request, Status};
use mecs_net::{Admission, Host};
use std::mem::{ManuallyDrop, MaybeUninit};

mod types_only {
    mecs_runtime::include_schema!("archers");
}

const AIM: u32 = 0;
const BOW: u32 = 1;
const FLIGHT: u32 = 2;
const POSITION: u32 = 4;
const SHOVE: u32 = 5;
const SHOT: u32 = 6;
const CONTROLS: u32 = 7;

impl Open {
    fn predicting() -> (Self, Entity) {
        let client = Self::ready(mecs_host, request("1"));
        client.update_until(|_, _| client.prediction().tick > 0.0);
        let hero = client.hero();
        (client, hero)
    }

    fn scene(&self) -> ManuallyDrop<Self> {
        let mut scene = ManuallyDrop::new(Self(0));
        assert_eq!(unsafe { mecs_scene(self.0, &mut scene.0) }, Status::Ok);
        scene
    }

    fn prediction(&self) -> Prediction {
        let mut found = Prediction::default();
        assert_eq!(unsafe { mecs_prediction(self.0, &mut found) }, Status::Ok);
        found
    }

    fn hero(&self) -> Entity {
        let heroes = |world: &Self| world.items::<Entity>(List::Holders, BOW);
        self.update_until(|_, _| !heroes(self).is_empty() && heroes(&self.scene()) == heroes(self));
        heroes(&self.scene())[0]
    }

    fn items<T: Copy>(&self, list: List, number: u32) -> Vec<T> {
        let read = |item: &[u8]| unsafe { item.as_ptr().cast::<T>().read_unaligned() };
        let bytes = self.list(list, number);
        bytes.chunks_exact(size_of::<T>()).map(read).collect()
    }

    fn value<T: Copy>(&self, number: u32, entity: Entity) -> T {
        let mut bytes = vec![0; size_of::<T>()];
        assert_eq!(self.get(number, entity.to_bits(), &mut bytes), Status::Ok);
        unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }
    }

    fn blended<T>(&self, number: u32, entity: Entity) -> T {
        let (mut value, entity) = (MaybeUninit::<T>::uninit(), entity.to_bits());
        let into = value.as_mut_ptr().cast();
        let status = unsafe { mecs_interpolate(self.0, number, entity, into, size_of::<T>()) };
        assert_eq!(status, Status::Ok);
        unsafe { value.assume_init() }
    }

    fn set_input(&self, number: u32, value: &[u8]) -> Status {
        unsafe { mecs_set_input(self.0, number, value.as_ptr(), value.len()) }
    }

    fn hold(&self, walk: f32, is_firing: bool) {
        let controls = Controls::new(walk, is_firing);
        assert_eq!(
            self.set_input(CONTROLS, controls.as_wire_bytes()),
            Status::Ok
        );
    }

    fn east(&self, hero: Entity) -> [f32; 2] {
        [&*self.scene(), self].map(|world| world.value::<Position>(POSITION, hero).east)
    }

    fn server_entity(&self, entity: u64) -> Option<Entity> {
        let mut found = 99;
        let status = unsafe { mecs_server_entity(self.0, entity, &mut found) };
        assert_eq!(
            status,
            if found == 0 {
                Status::Absent
            } else {
                Status::Ok
            }
        );
        (found != 0).then(|| Entity::from_bits(found))
    }

    fn audit(&self) -> String {
        let (mut text, mut length) = (vec![0; 1 << 16], 0);
        let status = unsafe { mecs_audit(self.0, text.as_mut_ptr(), text.len(), &mut length) };
        assert_eq!(status, Status::Ok);
        String::from_utf8(text[..length].to_vec()).unwrap()
    }
}

#[test]
fn the_scene_gets_to_a_place_before_the_replica() {
    let (client, hero) = Open::predicting();
    let state = client.update_until(|_, _| {
        client.hold(1.0, false);
        client.blended::<Position>(POSITION, hero).east > client.east(hero)[1]
    });
    assert!(client.prediction().tick > state.interpolated_tick);
    let [scene, replica] = client.east(hero);
    assert!(scene > replica);
    client.update_until(|_, _| {
        client.hold(1.0, false);
        client.east(hero)[1] >= scene
    });
}

#[test]
fn a_library_without_systems_sends_its_input_and_does_not_predict() {
    let (host, _game) = Host::listen("127.0.0.1:0", Admission::Open, World::new(1)).unwrap();
    let (address, mut client) = (host.address().to_string(), Open(0));
    let status = unsafe { abi::connect::<types_only::Schema>(&request(&address), &mut client.0) };
    assert_eq!(status, Status::Ok);
    // It is dropped, since the client is not yet in a match.
    client.hold(0.0, true);
    let (hero, aim) = (client.hero(), Aim::new(0.5));
    client.update_until(|_, _| {
        client.hold(1.0, false);
        assert_eq!(client.set_input(AIM, aim.as_wire_bytes()), Status::Ok);
        let [scene, replica] = client.east(hero);
        assert!(scene <= replica && client.prediction().tick == 0.0);
        scene > 10.0 && client.scene().value::<Aim>(AIM, hero) == aim
    });
    assert_eq!(client.value::<Bow>(BOW, hero).shots, 0);
    assert_eq!(client.server_entity(hero.to_bits()), Some(hero));
    assert_eq!(client.server_entity(0), None);
}

#[test]
fn a_tap_gives_one_arrow_with_one_handle_and_one_message() {
    // A stall may move the server's shot so far from the predicted one that it is another.
    let is_in_time = (0..20).any(|_| {
        let (client, hero) = Open::predicting();
        client.hold(0.0, true);
        client.hold(0.0, false);
        let (mut shots, mut added, mut unconfirmed) = (Vec::new(), Vec::new(), Vec::new());
        client.update_until(|_, state| {
            shots.extend(client.scene().items::<Shot>(List::Messages, SHOT));
            let arrows = client.scene().items::<Entity>(List::Added, FLIGHT);
            let is_unknown = |it: &&Entity| client.server_entity(it.to_bits()).is_none();
            unconfirmed.extend(arrows.iter().filter(is_unknown).copied());
            added.extend(arrows);
            let flights = client.items::<Flight>(List::Values, FLIGHT);
            (flights.first())
                .is_some_and(|it| state.interpolated_tick > it.start.get() as f64 + 30.0)
        });
        let bow = client.value::<Bow>(BOW, hero);
        assert_eq!(bow.shots, 1);
        let start = client.value::<Flight>(FLIGHT, bow.newest).start;
        if unconfirmed.is_empty() || shots[0].tick != start {
            return false;
        }
        let arrow = unconfirmed[0];
        assert_eq!((shots, added), (vec![Shot::new(arrow, start)], vec![arrow]));
        assert_eq!(
            client.scene().items::<Entity>(List::Holders, FLIGHT),
            [arrow]
        );
        assert_eq!(client.server_entity(arrow.to_bits()), Some(bow.newest));
        let is_alive = |world: &Open| unsafe { mecs_is_alive(world.0, arrow.to_bits()) };
        assert_eq!(
            [&*client.scene(), &client].map(is_alive),
            [Status::Ok, Status::Absent]
        );
        assert_eq!(client.scene().value::<Bow>(BOW, hero).newest, arrow);
        assert_eq!(client.blended::<Bow>(BOW, hero).newest, arrow);
        assert!(client.scene().blended::<Flight>(FLIGHT, arrow).distance > 0.0);
        true
    });
    assert!(is_in_time);
}

#[test]
fn the_audit_names_what_was_corrected() {
    let (client, hero) = Open::predicting();
    assert_eq!(client.audit(), "");
    client.update_until(|_, _| {
        client.send(SHOVE, Shove::new(hero).as_wire_bytes());
        !client.audit().is_empty()
    });
    let (audit, cause) = (
        client.audit(),
        format!("`Position.shoves` of {hero}, from `Walk`"),
    );
    assert!(audit.contains(&cause) && audit.ends_with('\n'), "{audit}");
    assert!(client.prediction().corrections > 0);
}

#[test]
fn a_scenes_handle_only_reads_and_is_closed_with_its_client() {
    let (client, hero) = Open::predicting();
    let scene = client.scene();
    let is_alive = || unsafe { mecs_is_alive(scene.0, hero.to_bits()) };
    fails(
        scene.set_input(AIM, &[0; 4]),
        Status::ClosedHandle,
        "no client",
    );
    assert_eq!(
        [abi::close(scene.0), is_alive()],
        [Status::ClosedHandle, Status::Ok]
    );
    drop(client);
    assert_eq!(is_alive(), Status::ClosedHandle);
}

#[test]
fn wrong_inputs_and_entities_are_errors() {
    let (client, hero) = Open::predicting();
    let invalid = |status, cause| fails(status, Status::InvalidArgument, cause);
    invalid(
        client.set_input(CONTROLS + 1, &[0; 8]),
        "no type has the number 8",
    );
    invalid(client.set_input(CONTROLS, &[]), "takes 8 bytes, not 0");
    invalid(
        client.set_input(POSITION, &[0; 8]),
        "`Position` is not a held input",
    );
    invalid(
        client.set_input(SHOVE, &[0; 12]),
        "`Shove` is not a held input",
    );
    invalid(
        client.set_input(CONTROLS, &[0, 0, 0, 0, 2, 0, 0, 0]),
        "a bool is 0 or 1",
    );
    invalid(client.set_input(AIM, &f32::NAN.to_le_bytes()), "not finite");
    invalid(client.send(CONTROLS, &[0; 8]), "is not a message");
    let status = client.scene().get(CONTROLS, hero.to_bits(), &mut [0; 8]);
    invalid(status, "`Controls` is not a replicated component");
    for stale in [0, u32::MAX.into(), u64::MAX] {
        let mut value = [0; 8];
        assert_eq!(
            client.scene().get(POSITION, stale, &mut value),
            Status::Absent
        );
        let status = unsafe { mecs_interpolate(client.0, POSITION, stale, value.as_mut_ptr(), 8) };
        assert_eq!(
            (status, client.server_entity(stale)),
            (Status::Absent, None)
        );
    }
    let watcher = Open::ready(
        mecs_host,
        Request {
            is_spectator: 1,
            ..request("1")
        },
    );
    fails(
        watcher.set_input(AIM, &[0; 4]),
        Status::CannotSend,
        "spectator",
    );
}

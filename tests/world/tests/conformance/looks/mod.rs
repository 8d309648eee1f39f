//! Large worlds: what wakes a row that looks at others, spawning in batches, and life after a peak.

mod batches;
mod peak;
mod waking;

use fastrand::Rng;
use std::hash::{DefaultHasher, Hash, Hasher};

mecs_runtime::include_schema!("looks");

fn digest<T: Hash>(seen: impl IntoIterator<Item = T>) -> u64 {
    let mut hasher = DefaultHasher::new();
    seen.into_iter().for_each(|item| item.hash(&mut hasher));
    hasher.finish()
}

fn name(number: u32) -> Str<12> {
    format!("number {number}").parse().unwrap()
}

fn voxel(at: Vec2) -> IVec3 {
    at.as_ivec2().extend(at.x as i32 % 7)
}

fn place(random: &mut Rng) -> Vec2 {
    Vec2::new(random.f32(), random.f32()) * 60.0
}

fn thing(seed: u32) -> Thing {
    let mut random = Rng::with_seed(seed.into());
    let (at, number) = (place(&mut random), random.u32(..200));
    Thing {
        spot: Spot::new(at),
        voxel: Voxel::new(voxel(at)),
        badge: Badge::new(number, name(number)),
        note: Note::new(seed.into()),
        flag: Flag,
        parent: (!seed.is_multiple_of(3)).then(|| Parent::new(Entity::new(seed / 2, 1))),
    }
}

mod systems {
    use super::*;

    pub fn look(row: LookRow, cx: &mut LookContext) {
        let Eye {
            target,
            number,
            from,
            to,
            radius,
            ..
        } = *row.eye;
        let bits = |(entity, at): (Entity, Vec2)| (entity, at.to_array().map(f32::to_bits));
        let plane = || cx.index::<Plane>();
        row.saw.digest = match row.eye.way {
            Way::Get => digest(cx.get::<Spot>(target).map(|it| bits((target, it.value)))),
            Way::Alive => cx.is_alive(target).into(),
            Way::Key => digest(cx.index::<ByNumber>().get(number)),
            Way::LongKey => digest(cx.index::<ByName>().get(name(number))),
            Way::Descendants => digest(cx.index::<Children>().descendants(target)),
            Way::Within => digest(plane().within(from, radius).with_points().map(bits)),
            Way::ForEach => {
                let mut seen = Vec::new();
                plane().for_each_within(from, radius, |entity, at| seen.push(bits((entity, at))));
                digest(seen)
            }
            Way::Box => digest(plane().within_box(from.min(to), from.max(to))),
            Way::Cast => digest(
                plane()
                    .cast(from, to, radius)
                    .map(|it| (it.0, it.1.to_bits())),
            ),
            Way::Nearest => digest(plane().nearest(from, f32::INFINITY)),
            Way::Filter => {
                let mut asked = Vec::new();
                plane().nearest_where(from, f32::INFINITY, |entity| {
                    asked.push(entity);
                    entity.slot() % 200 == number
                });
                digest(asked)
            }
            Way::Len => plane().len() as u64,
            Way::Thread => {
                let plane = plane();
                let search = move || digest(plane.within(from, radius));
                std::thread::scope(|scope| scope.spawn(search).join().unwrap())
            }
            Way::Copy => digest(plane().clone().within(from, radius)),
            Way::Space => digest(cx.index::<Space>().within(voxel(from), 2 * radius as i32)),
        };
    }

    pub fn sow(cx: &mut SowContext) {
        for wave in cx.received::<Wave>() {
            let things = (0..wave.count).map(thing);
            let entities = match wave.is_batch {
                true => cx.spawn_batch(things),
                false => things.map(|thing| cx.spawn(thing)).collect(),
            };
            entities
                .into_iter()
                .skip(1)
                .step_by(7)
                .for_each(|it| cx.despawn(it));
        }
    }
}

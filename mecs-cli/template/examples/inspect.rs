//! Shows a save or a replay in the browser. Only this game's own code can play a replay's ticks.

fn main() -> Result<(), mecs_inspector::Error> {
    mecs_inspector::run::<my_game::schema::Schema>(&Vec::from_iter(std::env::args_os().skip(1)))
}

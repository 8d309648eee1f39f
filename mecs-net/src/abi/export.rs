//! The symbols. They are defined in the game's crate, where its schema is known.

/// Exports the [C ABI](crate::abi) for a schema from a `cdylib`, once in a library.
///
/// ```ignore
/// mecs_net::export_client!(schema::Schema);
/// ```
///
/// With `host`, callers can also run a server in their own process. The function takes their
/// settings as text, and returns a `Result` of a `World` or a [`Match`](crate::Match).
///
/// ```ignore
/// mecs_net::export_client!(schema::Schema, host = |seed: &str| seed.parse().map(World::new));
/// ```
///
/// With `lobby` after that, they can find matches through a service. The function makes a
/// [`Lobby`](crate::abi::Lobby) of their settings, as `mecs_platform_client::play::open_lobby` does.
///
/// A client predicts if the schema was built with its systems, and not if it is `types_only`.
///
/// As wasm32 the library is for the npm package, and has no server, lobby or indexes.
///
/// Panics become error values only under the default `panic = "unwind"`.
#[macro_export]
macro_rules! export_client {
    ($schema:ty $(, host = $start:expr)? $(, lobby = $open:expr)? $(,)?) => {
        $crate::export_client!(@all $schema,
            $crate::export_client!(@host $schema $(, $start)?),
            $crate::export_client!(@lobby $schema $(, $open)?)
        );
    };
    (@host $schema:ty) => { |_, _| $crate::abi::no_host() };
    (@host $schema:ty, $start:expr) => {
        |request, handle| {
            let start = $start;
            // SAFETY: the caller keeps the ABI's contract.
            unsafe { $crate::abi::host::<$schema, _, _>(request, handle, start) }
        }
    };
    (@lobby $schema:ty) => { |_, _| $crate::abi::no_lobby() };
    (@lobby $schema:ty, $open:expr) => {
        |request, handle| {
            let open = $open;
            // SAFETY: the caller keeps the ABI's contract.
            unsafe { $crate::abi::lobby_open::<$schema, _>(request, handle, open) }
        }
    };
    // Every library has every symbol, since a caller that is linked statically needs them all.
    (@all $schema:ty, $host:expr, $lobby:expr) => {
        $crate::export_client! { @functions
            mecs_connect(request: *const $crate::abi::Request, handle: *mut u64) = $crate::abi::connect::<$schema>;
            mecs_host(request: *const $crate::abi::Request, handle: *mut u64) = $host;
            mecs_update(handle: u64, state: *mut $crate::abi::State) = $crate::abi::update;
            mecs_keep_alive(handle: u64, state: *mut $crate::abi::State) = $crate::abi::keep_alive;
            mecs_ending(handle: u64, ending: *mut $crate::abi::Ending) = $crate::abi::ending;
            mecs_scene(handle: u64, scene: *mut u64) = $crate::abi::scene;
            mecs_list(handle: u64, list: u32, number: u32, items: *mut u8, capacity: usize, length: *mut usize) = $crate::abi::list;
            #[cfg(not(target_family = "wasm"))]
            mecs_search(handle: u64, search: *const $crate::abi::Search, items: *mut u8, capacity: usize, length: *mut usize) = $crate::abi::search;
            mecs_is_alive(handle: u64, entity: u64) = $crate::abi::is_alive;
            mecs_get(handle: u64, number: u32, key: u64, value: *mut u8, size: usize) = $crate::abi::get;
            mecs_interpolate(handle: u64, number: u32, entity: u64, value: *mut u8, size: usize) = $crate::abi::interpolate;
            mecs_prediction(handle: u64, prediction: *mut $crate::abi::Prediction) = $crate::abi::prediction;
            mecs_server_entity(handle: u64, entity: u64, found: *mut u64) = $crate::abi::server_entity;
            mecs_audit(handle: u64, text: *mut u8, capacity: usize, length: *mut usize) = $crate::abi::audit;
            mecs_set_input(handle: u64, number: u32, value: *const u8, size: usize) = $crate::abi::set_input;
            mecs_send(handle: u64, number: u32, value: *const u8, size: usize, tick: *mut u64) = $crate::abi::send;
            mecs_check_hash(handle: u64, hashes: *mut $crate::abi::Hashes) = $crate::abi::check_hash;
            mecs_set_conditions(handle: u64, conditions: *const $crate::abi::Conditions) = $crate::abi::set_conditions;
            mecs_leave(handle: u64) = $crate::abi::leave;
            mecs_close(handle: u64) = $crate::abi::close;
            #[cfg(not(target_family = "wasm"))]
            mecs_lobby_open(request: *const $crate::abi::Request, handle: *mut u64) = $lobby;
            #[cfg(not(target_family = "wasm"))]
            mecs_lobby_ask(lobby: u64, words: *const u8, length: usize, question: *mut u64) = $crate::abi::lobby_ask;
            #[cfg(not(target_family = "wasm"))]
            mecs_lobby_answer(question: u64, words: *mut u8, capacity: usize, length: *mut usize, client: *mut u64) = $crate::abi::lobby_answer;
            #[cfg(not(target_family = "wasm"))]
            mecs_lobby_close(handle: u64) = $crate::abi::lobby_close;
            mecs_last_error(text: *mut u8, capacity: usize, length: *mut usize) = $crate::abi::last_error;
        }
    };
    (@functions $($(#[cfg $only:tt])? $name:ident($($argument:ident: $type:ty),*) = $function:expr;)*) => {$(
        // Anyone can call this rule, and a symbol such as `malloc` would replace the system's.
        const _: () = ::core::assert!(
            ::core::matches!(::core::stringify!($name).as_bytes(), [b'm', b'e', b'c', b's', b'_', ..]),
            "only the C ABI's own symbols can be exported"
        );
        /// Part of the C ABI.
        ///
        /// # Safety
        /// See `mecs_net::abi`.
        $(#[cfg $only])?
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> $crate::abi::Status {
            let function: unsafe fn($($type),*) -> $crate::abi::Status = $function;
            // SAFETY: the caller keeps the ABI's contract.
            unsafe { function($($argument),*) }
        }
    )*};
}

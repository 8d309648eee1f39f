examples!("inspector");

#[test]
fn a_file_and_a_match_each_get_a_page() {
    let folder = tempfile::tempdir().unwrap();
    let (path, (world, _)) = (folder.path().join("a.save"), crate::with_runner());
    assert!(show_file(&path).is_err());
    world.save_file(&path).unwrap();
    let (_host, game) = mecs_net::Host::local(world).unwrap();
    let pages = [show_file(&path).unwrap(), show_match(game).unwrap()];
    assert_ne!(pages[0].address(), pages[1].address());
}

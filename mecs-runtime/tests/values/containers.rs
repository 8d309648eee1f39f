//! `List`, `Opt` and `Str`: their bytes, and their behaviour against `Vec` and `String`.

use mecs_runtime::bytemuck::bytes_of;
use mecs_runtime::primitives::{List, Opt, Str, StrError};

#[test]
fn headers_are_as_wide_as_the_schema_says() {
    assert_eq!(bytes_of(&Opt::some(7_u8)), [1, 7]);
    assert_eq!(bytes_of(&Opt::some(Opt::some(7_u16))), [1, 0, 1, 0, 7, 0]);
    assert_eq!(
        bytes_of(&Opt::some(7_u64)),
        [1, 0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0]
    );
    assert_eq!(
        bytes_of(&List::<u8, 3>::try_from([5, 6]).unwrap()),
        [2, 0, 0, 0, 5, 6, 0]
    );
    assert_eq!(
        (size_of::<List<u16, 3>>(), align_of::<List<u16, 3>>()),
        (10, 2)
    );
    assert_eq!(size_of::<List<[f64; 2], 3>>(), 56);
    assert_eq!(bytes_of(&Str::<4>::new("é").unwrap()), [0xc3, 0xa9, 0, 0]);
}

#[test]
fn an_emptied_opt_keeps_no_trace() {
    let mut opt = Opt::from(Some(7_u16));
    assert_eq!(opt.replace(8), Some(7));
    *opt.get_or_insert(1) += 1;
    assert_eq!(opt.take(), Some(9));
    assert_eq!(opt.as_mut(), None);
    assert_eq!(bytes_of(&opt), [0; 4]);
    assert_ne!(opt, Opt::some(0));
}

#[test]
fn a_list_acts_as_a_vec_and_keeps_no_trace() {
    for seed in 0..50 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut list, mut model) = (List::<u16, 6>::new(), Vec::new());
        for _ in 0..200 {
            let (item, index) = (rng.u16(1..), rng.usize(..=model.len()));
            match rng.u8(..10) {
                0..3 if list.push(item).is_ok() => model.push(item),
                3..5 if list.insert(index, item).is_ok() => model.insert(index, item),
                0..5 => assert_eq!(model.len(), 6, "seed {seed}"),
                5 => assert_eq!(list.pop(), model.pop(), "seed {seed}"),
                6 if index < model.len() => {
                    assert_eq!(list.remove(index), model.remove(index), "seed {seed}")
                }
                7 if index < model.len() => assert_eq!(
                    list.swap_remove(index),
                    model.swap_remove(index),
                    "seed {seed}"
                ),
                8 => {
                    list.retain(|item| item % 4 != 0);
                    model.retain(|item| item % 4 != 0);
                }
                _ => {
                    list.truncate(index + 1);
                    model.truncate(index + 1);
                }
            }
            let mut expected = vec![model.len() as u8, 0, 0, 0];
            expected.extend(model.iter().flat_map(|item| item.to_le_bytes()));
            expected.resize(16, 0);
            assert_eq!(bytes_of(&list), expected, "seed {seed}");
            assert_eq!(Vec::from_iter(list), model, "seed {seed}");
        }
    }
}

#[test]
fn a_string_acts_as_a_string_and_keeps_no_trace() {
    for seed in 0..50 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut text, mut model) = (Str::<7>::EMPTY, String::new());
        for _ in 0..200 {
            let character = rng.choice(['a', 'é', '€', '🦀']).unwrap();
            match rng.u8(..6) {
                0..3 if text.push(character).is_ok() => model.push(character),
                0..3 => assert!(model.len() + character.len_utf8() > 7, "seed {seed}"),
                3 => assert_eq!(text.pop(), model.pop(), "seed {seed}"),
                4 => {
                    model = character.to_string();
                    text.set(&model).unwrap();
                }
                _ => {
                    let length = rng.usize(..10);
                    text.truncate(length);
                    model.truncate(model.floor_char_boundary(length));
                }
            }
            let mut expected = model.clone().into_bytes();
            expected.resize(7, 0);
            assert_eq!(
                (text.as_str(), bytes_of(&text)),
                (&*model, &*expected),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn what_does_not_fit_changes_nothing_and_says_why() {
    let mut text = Str::<4>::new("ab").unwrap();
    assert_eq!(text.set("x\0"), Err(StrError::Nul));
    let error = text.push_str("cde").unwrap_err();
    assert_eq!(
        error.to_string(),
        "text of 5 bytes does not fit in a `Str<4>`"
    );
    assert_eq!(text, "ab");
    assert_eq!(Str::<4>::truncated("ab€"), "ab");
    assert_eq!(Str::<4>::truncated("a\0b"), Str::new("a").unwrap());

    let mut list = List::<u8, 2>::try_from([1]).unwrap();
    let error = list.extend_from_slice(&[2, 3]).unwrap_err();
    assert_eq!(error.to_string(), "a length of 3 is over the capacity of 2");
    assert_eq!(bytes_of(&list), [1, 0, 0, 0, 1, 0]);
}

use super::*;

fn read(text: &str) -> String {
    match from_yaml(text) {
        Ok(value) => value.repr().unwrap(),
        Err(Fault::Error(error)) => format!("{:?}", error.kind),
        Err(other) => panic!("{other:?}"),
    }
}

#[test]
fn scalars_have_the_types_of_yaml_1_1() {
    assert_eq!(
        read("[yes, Off, y, ~, 0644, 0x1F, 0b11, 1_000, 1:30, 08]"),
        "[True, False, 'y', None, 420, 31, 3, 1000, 90, '08']"
    );
    assert_eq!(
        read("[1.10, 1e3, 1.0e3, 1.0e+3, .5, -.5, 1:30.5, 1.2.3]"),
        "[1.1, '1e3', '1.0e3', 1000.0, 0.5, '-.5', 90.5, '1.2.3']"
    );
    assert_eq!(read("[2024-01-02, 2024-1-2, !!str 5, !!int '7']"), "[datetime.date(2024, 1, 2), '2024-1-2', '5', 7]");
    assert_eq!(read("2024-13-01"), "Other");
}

#[test]
fn own_keys_win_over_merged_ones_and_the_first_merged_mapping_over_the_rest() {
    let merged = read("- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {z: 3, <<: [*a, *b], z: 4}");
    assert!(merged.ends_with("{'y': 1, 'z': 4, 'x': 1}]"), "{merged}");
}

#[test]
fn a_block_scalar_may_end_the_file() {
    assert_eq!(read("a: |\n  text"), "{'a': 'text'}");
}

#[test]
fn doubling_aliases_and_deep_nesting_meet_a_limit() {
    let doubling: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    assert_eq!(read(&format!("a0: &a0 x\n{doubling}")), "Limit");
    let deepening: String = (1..400).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    assert_eq!(read(&format!("a0: &a0 x\n{deepening}")), "Limit");
    assert_eq!(read(&"[".repeat(100_000)), "Limit");
    assert!(matches!(from_json(&"[".repeat(100_000)), Err(Fault::Error(error)) if error.kind == ErrorKind::Limit));
}

#[test]
fn json_is_pythons() {
    let value = from_json(r#"{"b": 1e3, "a": [NaN, 12345678901234567890, "\ud83d\ude00\n"], "b": -0}"#).unwrap();
    assert_eq!(value.repr().unwrap(), "{'b': 0, 'a': [nan, 12345678901234567890, '😀\\n']}");
    for refused in ["[1,]", "{\"a\": 1,}", "01", "1.", "'a'", "\"a\nb\"", "", "[1] 2", "\u{feff}1"] {
        assert!(from_json(refused).is_err(), "{refused}");
    }
}

//! Seeded properties of the key order and the stored encodings.

use std::hash::{BuildHasher, RandomState};

use fastrand::Rng;
use rhaisin_value::codec::{EncodedBatch, encode_batch, encode_key};
use rhaisin_value::{Batch, Column, Key, Projection, Record, Text, Value, compare_keys, key_hash};

const INTS: [i64; 9] = [0, 1, -1, 300, 1 << 53, (1 << 53) + 1, i64::MAX, i64::MAX - 1, i64::MIN];
const FLOATS: [f64; 9] =
    [0.0, -0.0, 1.0, -1.5, (1u64 << 53) as f64, i64::MAX as f64, 1e300, f64::INFINITY, f64::NAN];
const TEXTS: [&str; 7] = ["", "a", "a\0", "a\0b", "ab", "é", "a text too long to be inline"];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn value_of_kind(rng: &mut Rng, kind: u8, depth: u8) -> Value {
    match kind {
        0 => Value::Unit,
        1 => rng.bool().into(),
        2 => pick(rng, &INTS).into(),
        3 => pick(rng, &FLOATS).into(),
        4 => pick(rng, &['a', 'é', '\0']).into(),
        5 => pick(rng, &TEXTS).into(),
        6 => Value::Blob((0..rng.usize(..3)).map(|_| pick(rng, &[0, 1, 255])).collect()),
        7 => (0..rng.usize(..3)).map(|_| value(rng, depth + 1)).collect(),
        8 => {
            let fields = (0..rng.usize(..3)).map(|_| (pick(rng, &TEXTS), value(rng, depth + 1)));
            fields.collect::<Record>().into()
        }
        9 => rng.bool().then(|| rng.i64(-70_000..70_000)).into(),
        10 => rng.bool().then(|| rng.f64()).into(),
        _ => {
            let fields = [("b", 9), ("a", 5), ("c", 10)];
            Record::from_iter(fields.map(|(name, kind)| (name, value_of_kind(rng, kind, 1)))).into()
        }
    }
}

fn value(rng: &mut Rng, depth: u8) -> Value {
    let kind = rng.u8(..if depth < 2 { 9 } else { 7 });
    value_of_kind(rng, kind, depth)
}

/// Mostly of one kind, as real columns are, with a stray value now and then.
fn values(rng: &mut Rng, rows: usize) -> Vec<Value> {
    let (kind, strays) = (rng.u8(..12), rng.bool());
    let one = |_| match strays && rng.u8(..10) == 0 {
        true => value(rng, 0),
        false => value_of_kind(rng, kind, 0),
    };
    (0..rows).map(one).collect()
}

fn spelled(values: impl IntoIterator<Item = Value>) -> Vec<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}

fn key_bytes(key: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_key(key, &mut bytes);
    bytes
}

#[test]
fn keys_order_by_type_and_then_by_value() {
    let rising: [Value; 14] = [
        Value::Unit,
        false.into(),
        f64::NEG_INFINITY.into(),
        i64::MIN.into(),
        0.5.into(),
        ((1u64 << 53) as f64).into(),
        ((1i64 << 53) + 1).into(),
        i64::MAX.into(),
        (i64::MAX as f64).into(),
        f64::NAN.into(),
        "".into(),
        Value::Blob([0].into()),
        Vec::new().into(),
        Record::default().into(),
    ];
    for pair in rising.windows(2) {
        assert!(compare_keys(&pair[0], &pair[1]).is_lt(), "{} < {}", pair[0], pair[1]);
    }
    assert_eq!(Key(1i64.into()), Key(1.0.into()));
}

#[test]
fn encoded_keys_and_hashes_agree_with_the_order() {
    let (mut rng, hasher) = (Rng::with_seed(1), RandomState::new());
    for _ in 0..50_000 {
        let (a, b) = (value(&mut rng, 0), value(&mut rng, 0));
        let order = compare_keys(&a, &b);
        assert_eq!(key_bytes(&a).cmp(&key_bytes(&b)), order, "{a} and {b}");
        if order.is_eq() {
            assert_eq!(hasher.hash_one(Key(a)), hasher.hash_one(Key(b)));
        }
    }
}

/// The expected values come from Python's `xxhash.xxh3_64_intdigest` of the documented bytes.
#[test]
fn the_stable_hash_is_xxh3_of_the_key_encoding() {
    assert_eq!(key_bytes(&"EV".into()), b"\x04EV\x00");
    assert_eq!(key_hash(&"EV".into(), 0), 17224684987724798203);
    assert_eq!(key_bytes(&1i64.into()), b"\x03\xbf\xf0\0\0\0\0\0\0\x80\0");
    assert_eq!(key_hash(&1.0.into(), 7), 2296173210071384400);
}

#[test]
fn columns_keep_their_values_through_concat_and_storage() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..1000 {
        let parts = [rng.usize(..20), rng.usize(..20)].map(|rows| values(&mut rng, rows));
        let expected = spelled(parts.concat());
        let column = Column::concat(&parts.map(Column::from_iter));
        assert_eq!(spelled(column.iter()), expected);

        let bytes = encode_batch(&Batch::numbered(0, column));
        EncodedBatch::verify(&bytes).unwrap();
        let encoded = EncodedBatch::new(&bytes).unwrap();
        assert_eq!(spelled(encoded.decode(Projection::ALL).unwrap().values.iter()), expected);
        let by_key = (0..expected.len()).map(|key| encoded.get(&key.into()).unwrap().unwrap());
        assert_eq!(spelled(by_key), expected);

        let rows: Vec<u32> = (0..expected.len() as u32).filter(|_| rng.bool()).collect();
        let taken = rows.iter().map(|&row| expected[row as usize].clone());
        assert_eq!(spelled(encoded.take(&rows).unwrap().values.iter()), taken.collect::<Vec<_>>());
    }
}

#[test]
fn only_the_wanted_parts_of_a_row_are_decoded() {
    let mut rng = Rng::with_seed(4);
    let wanted = ["d", "b"].map(Text::from);
    let record = |fields: &[(&str, Value)]| {
        let shape = fields.iter().map(|&(name, _)| name).collect();
        Value::from(Record::new(shape, fields.iter().map(|(_, value)| value.clone())))
    };
    for _ in 0..300 {
        let (mut whole, mut parts) = (vec![Value::from("no record")], vec!["no record".into()]);
        for _ in 0..20 {
            let mut fields: Vec<_> =
                ["a", "b", "c", "d", "e"].into_iter().zip(values(&mut rng, 5)).collect();
            fields.retain(|_| rng.bool());
            whole.push(record(&fields));
            let unwanted = fields.iter_mut().filter(|(name, _)| wanted.iter().all(|w| w != name));
            unwanted.for_each(|(_, value)| *value = Value::Unit);
            parts.push(record(&fields));
        }
        let bytes = encode_batch(&Batch::numbered(0, Column::from_values(whole)));
        let batch =
            EncodedBatch::new(&bytes).unwrap().decode(Projection::only(Some(&wanted))).unwrap();
        assert_eq!(spelled(batch.values.iter()), spelled(parts));
        assert!(batch.keys.iter().all(|key| matches!(key, Value::Unit)));
    }
}

#[test]
fn damaged_bytes_fail_their_checksum_and_never_panic() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..3000 {
        let mut bytes =
            encode_batch(&Batch::numbered(0, values(&mut rng, 10).into_iter().collect()));
        let at = rng.usize(..bytes.len());
        if rng.bool() {
            bytes[at] ^= rng.u8(1..);
        } else {
            bytes.truncate(at);
        }
        assert!(EncodedBatch::verify(&bytes).is_err());
        if let Ok(encoded) = EncodedBatch::new(&bytes) {
            let _ = (encoded.decode(Projection::ALL), encoded.get(&Value::Int(9)));
            let _ = (encoded.decode(Projection::only(Some(&["b".into()]))), encoded.take(&[0, 9]));
        }
    }
}

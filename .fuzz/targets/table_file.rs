//! Damage to a table's file. The table gives its true rows or an error, and can be written to or
//! says why not.

#![no_main]

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use rhaisin_fuzz::{CONTEXT, folder};
use rhaisin_store::{Catalog, OpenOptions, Partitions, Table, TableName};
use rhaisin_value::{Result, Value};

const ROWS: usize = 120;

/// Enough small blocks for a tree of two levels, some large ones, and free pages.
static ORIGINAL: LazyLock<(PathBuf, Vec<u8>)> = LazyLock::new(|| {
    let write = || -> Result<_> {
        let table = open(true)?;
        (0..ROWS).try_for_each(|row| table.put(&key(row), &value(row)))?;
        let files = fs::read_dir(folder().join("tables/n/t"))?.flatten().map(|file| file.path());
        let path = files.min().expect("the table has a file");
        Ok((path.clone(), fs::read(path)?))
    };
    write().expect("a table can be written")
});

fuzz_target!(|input: (Option<u32>, Vec<(u8, u16, u8)>)| {
    let ((path, original), (length, changes)) = (&*ORIGINAL, input);
    let mut bytes = original.clone();
    for (page, offset, byte) in changes {
        bytes[(usize::from(page) * 4096 + usize::from(offset % 4096)) % original.len()] = byte;
    }
    bytes.truncate(length.map_or(usize::MAX, |length| length as usize % original.len()));
    fs::write(path, bytes).expect("the file can be written");
    if let Err(error) = check() {
        assert!(error.to_string().contains("table n/t: "), "{error}");
    }
});

fn check() -> Result<()> {
    let table = open(false)?;
    assert_eq!(table.count()?, ROWS);
    for row in (0..ROWS).step_by(7) {
        assert_eq!(table.get(&key(row))?.map(|v| v.to_string()), Some(value(row).to_string()));
    }
    table.put(&key(50), &value(50))?;
    let rows = table.contents()?.rows;
    for (row, (found_key, found)) in rows.rows(0..ROWS)?.into_iter().enumerate() {
        assert_eq!(format!("{found_key} {found}"), format!("{} {}", key(row), value(row)));
    }
    table.put_all(&rows, &|_, _| unreachable!("no block is on a cluster"))
}

fn open(create_if_missing: bool) -> Result<Table> {
    let partitions = Partitions::ONE;
    let options = OpenOptions {
        persistent: true,
        mode: None,
        partitions,
        create_if_missing,
        error_if_exist: false,
    };
    Catalog::new(CONTEXT.clone(), folder(), true).open(&TableName::new("t", "n")?, options)
}

fn key(row: usize) -> Value {
    format!("{row:0400}").into()
}

fn value(row: usize) -> Value {
    "v".repeat(if row.is_multiple_of(30) { 9000 } else { row }).into()
}

//! Given a kind of work and a number of rows, prints the best time and the answer as JSON.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use heed::types::Bytes;
use heed::{CommitOrAbort, Database, EnvOpenOptions, PutFlags};
use rayon::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROUNDS: usize = 9;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [work, rows] = &arguments[..] else { return Err("expected the work and the rows".into()) };
    match (work.as_str(), rows.parse()?) {
        ("loop", rows) => map_rows(rows, integer_loop),
        ("mandelbrot", rows) => map_rows(rows, mandelbrot),
        ("scan", rows) => scan(rows),
        _ => Err(format!("no such work: {work}").into()),
    }
}

fn report<T>(work: impl Fn() -> Result<T>, answer: impl Fn(T) -> i64) -> Result<()> {
    let (mut best, mut last) = (f64::INFINITY, 0);
    for _ in 0..ROUNDS {
        let started = Instant::now();
        let result = work()?;
        best = best.min(started.elapsed().as_secs_f64());
        last = answer(result);
    }
    println!("[{best}, {last}]");
    Ok(())
}

fn map_rows(rows: i64, function: impl Fn(i64) -> Option<i64> + Sync) -> Result<()> {
    let values: Vec<i64> = (0..rows).collect();
    let work = || {
        let results = black_box(&values).par_iter().map(|&value| function(value));
        results.collect::<Option<Vec<_>>>().ok_or("overflow".into())
    };
    report(work, |results| results.iter().sum())
}

fn integer_loop(v: i64) -> Option<i64> {
    (0..100).try_fold(0_i64, |sum, i| sum.checked_add(v.checked_mul(i)? % 7))
}

fn mandelbrot(pixel: i64) -> Option<i64> {
    let (cx, cy) = ((pixel % 1000) as f64 * 0.003 - 2.0, (pixel / 1000) as f64 * 0.003 - 1.5);
    let (mut x, mut y, mut rounds) = (0.0, 0.0, 0_i64);
    while rounds < 200 && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
        rounds = rounds.checked_add(1)?;
    }
    Some(rounds)
}

/// A bare cursor on one thread, over an entry for each row.
fn scan(rows: i64) -> Result<()> {
    let folder = tempfile::tempdir()?;
    #[allow(unsafe_code)]
    // SAFETY: nothing else knows of the folder.
    let env = unsafe { EnvOpenOptions::new().map_size(16 << 30).open(folder.path()) }?;
    let created = env.open_databases_and_commit(env.read_txn()?, |opener, txn| {
        let db = opener.open_database(txn, None)?.ok_or(heed::MdbError::NotFound)?;
        heed::Result::Ok(CommitOrAbort::<_, ()>::Commit(db))
    });
    let db: Database<Bytes, Bytes> = created?.unwrap_commit();
    let mut txn = env.write_txn()?;
    for n in 0..rows {
        db.put_with_flags(&mut txn, PutFlags::APPEND, &n.to_be_bytes(), &n.to_le_bytes())?;
    }
    txn.commit()?;
    let work = || {
        let txn = env.read_txn()?;
        db.iter(&txn)?.try_fold(0, |sum, entry| Ok(sum + i64::from_le_bytes(entry?.1.try_into()?)))
    };
    report(work, |sum| sum)
}

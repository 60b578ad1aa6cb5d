//! A panic ends its cell, and not the session.

mod common;

use common::{on_large_stack, run, session};
use rhaisin_session::Settings;

const PANICS: [&str; 6] = [
    r#"print("panic")"#,
    r#"try { eprint("panic") } catch {}"#,
    r#"fn deep(n) { if n == 0 { print("panic") } else { deep(n - 1) } } deep(30)"#,
    r#"{ let a = 0; captured.map(|item| eprint("panic")) }"#,
    r#"t.map_values(|v| if v == 9000 { eprint("panic") } else { 0 })"#,
    r#"t.map_values(|v| if v == 9000 { print("panic") } else { 0 })"#,
];

#[test]
fn a_panic_is_an_error_and_the_variables_are_kept() {
    on_large_stack(|| {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let session = &mut session(folder.path(), Settings::default());
        run(session, "let a = 1; let captured = [2]; let f = || captured;");
        run(
            session,
            r#"parallelize(0..10000).save_as("t"); let t = table("t", #{in_place_computing: true});"#,
        );
        // Calls that each left a level behind would add up to the limit.
        for code in PANICS.into_iter().chain([PANICS[2]; 40]) {
            let failure = session.execute("cell", code).err().expect(code);
            assert_eq!(failure.name(), "InternalError", "{code}");
            assert_eq!(failure.message(), "internal error: as asked");
            run(session, "assert_eq([a, captured, f.call()], [1, [2], [2]])");
            run(session, "assert_eq(t.reduce(|a, b| a + b), 49995000)");
        }
    });
}

use rhaisin_closure::Host;
use rhaisin_value::{Text, Value};
use unicode_segmentation::UnicodeSegmentation;

use crate::{Function, Group};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::General, "words", |call| {
            call.result(words(&call.get::<String>("text")?))
        })
        .takes(&["text"])
        .summary("The words of a text, in lower case.")
        .details("Words are cut by Unicode's rules, so `don't` and `3.5` are one each.")
        .example(r#"words("Hello, naïve WORLD!")"#, r#"["hello", "naïve", "world"]"#),
    ]
}

pub(crate) fn add_shortcuts(host: &mut Host) {
    host.add_shortcut("words", 1, |text, _| match text {
        Value::Str(text) => Some(words(text)),
        _ => None,
    });
}

fn words(text: &str) -> Value {
    let lower = |word: &str| match word.is_ascii() {
        true => Text::from(word).to_ascii_lowercase().into(),
        false => Value::from(word.to_lowercase()),
    };
    text.unicode_words().map(lower).collect()
}

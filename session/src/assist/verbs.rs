//! The columns that a verb gives, as far as its literal arguments tell them.

use rhai::{Array, FnPtr, ImmutableString, Map};
use rhaisin_stdlib::Handle;

use super::calls::Call;
use super::inferred::{Fields, Inferred};

impl Call<'_> {
    pub(super) fn verb_result(&self) -> Inferred {
        let (subject, given) = (self.argument(0), self.argument(1));
        let (mut columns, mut key) =
            (Fields::clone(&subject.row().fields), subject.grouped_by.to_vec());
        let made = self.closure_result().unwrap_or_default();
        let made_fields = Fields::clone(&made.fields);
        let only = |columns: &Fields, names: &[String]| -> Fields {
            names
                .iter()
                .map(|name| (name.clone(), columns.get(name).cloned().unwrap_or_default()))
                .collect()
        };
        match self.name {
            "derive" => columns.extend(made_fields),
            "window" => columns.extend(made_fields.into_iter().map(|(name, field)| {
                (name, if field.is::<Array>() { field.item() } else { field })
            })),
            "map" if made.is::<Array>() => columns = Fields::clone(&made.row().fields),
            "map" => columns = Fields::clone(&Inferred::array(made).row().fields),
            "select" if !given.is::<FnPtr>() => columns = only(&columns, &given.texts()),
            "drop" if !given.is::<FnPtr>() => {
                columns.retain(|name, _| !given.texts().contains(name))
            }
            "rename" if given.is::<FnPtr>() => columns.clear(),
            "rename" => {
                let renamed = |name: String| given.field(&name).texts().pop().unwrap_or(name);
                columns =
                    columns.into_iter().map(|(name, column)| (renamed(name), column)).collect();
            }
            "cast" => {
                columns.extend(given.fields.iter().map(|(name, to)| (name.clone(), cast(to))))
            }
            "group_by" | "counts" => {
                match given.is::<FnPtr>() {
                    true if made.is::<Map>() => key.extend(made_fields.keys().cloned()),
                    true => key.push("key".to_owned()),
                    false => key.extend(given.texts()),
                }
                columns.extend(made_fields);
                if given.is::<FnPtr>() && !made.is::<Map>() {
                    columns.insert("key".to_owned(), made);
                }
                if self.name == "counts" {
                    columns = if key.is_empty() { columns } else { only(&columns, &key) };
                    columns.insert("count".to_owned(), Inferred::of::<i64>());
                }
            }
            "summarize" | "summarise" | "reduce" | "fold" => {
                columns = only(&columns, &key).into_iter().chain(made_fields).collect();
            }
            "join" => self.join(&mut columns),
            "concat" => columns = Fields::clone(&subject.row().or(given.row()).fields),
            "pivot" => columns = only(&columns, &self.option(1, "index").texts()),
            "unpivot" => {
                let (index, melted) =
                    (self.option(1, "index").texts(), self.option(2, "columns").texts());
                columns.retain(|name, _| {
                    index.contains(name)
                        || index.is_empty() && !melted.is_empty() && !melted.contains(name)
                });
                for (place, name, column) in [
                    (3, "name", Inferred::of::<ImmutableString>()),
                    (4, "value", Inferred::default()),
                ] {
                    columns.insert(
                        self.option(place, name).texts().pop().unwrap_or(name.to_owned()),
                        column,
                    );
                }
            }
            "explode" | "unnest" => {
                let name = given.texts().pop().unwrap_or_default();
                match (columns.shift_remove(&name), self.name) {
                    (Some(arrays), "explode") => drop(columns.insert(name, arrays.item())),
                    (maps, _) => columns
                        .extend(maps.into_iter().flat_map(|maps| Fields::clone(&maps.fields))),
                }
            }
            "filter" | "head" | "tail" | "top" | "bottom" => {}
            // What else groups take is a summary.
            name if !key.is_empty() => {
                match self.option(1 + usize::from(name == "quantile"), "column") {
                    none if none.type_id.is_none() && name != "count" => {
                        let takes_text = ["count_distinct", "max", "min", "mode"].contains(&name);
                        columns.retain(|name, own| {
                            takes_text || key.contains(name) || !own.is::<ImmutableString>()
                        });
                    }
                    named => {
                        let names = Some(named.texts()).filter(|names| {
                            !names.is_empty()
                                && !named.is::<FnPtr>()
                                && !["corr", "cov", "fit_line"].contains(&name)
                        });
                        let summaries = names.unwrap_or(vec![name.to_owned()]).into_iter();
                        columns = only(&columns, &key);
                        columns.extend(summaries.map(|name| (name, Inferred::default())));
                    }
                }
            }
            _ => {}
        }
        let handle = match subject.as_handle() {
            Some(Handle::Graph) if self.name != "run" => Handle::Graph,
            _ if self.name == "group_by" => Handle::Groups,
            _ => Handle::Rows,
        };
        let grouped_by = if self.name == "group_by" { key.into() } else { [].into() };
        Inferred { grouped_by, ..Inferred::handle(handle) }.with_item(Inferred::map(columns))
    }

    fn join(&self, columns: &mut Fields) {
        if self.option(3, "how").texts().iter().any(|how| how == "semi" || how == "anti") {
            return;
        }
        let shared = [self.option(2, "on").texts(), self.option(6, "by").texts()].concat();
        for (name, column) in
            self.argument(1).row().fields.iter().filter(|own| !shared.contains(own.0))
        {
            let ending = if columns.contains_key(name) { "_right" } else { "" };
            columns.insert(format!("{name}{ending}"), column.clone());
        }
    }
}

fn cast(to: &Inferred) -> Inferred {
    match to.texts().first().map(String::as_str) {
        Some("int") => Inferred::of::<i64>(),
        Some("float") => Inferred::of::<f64>(),
        Some("bool") => Inferred::of::<bool>(),
        _ => Inferred::of::<ImmutableString>(),
    }
}

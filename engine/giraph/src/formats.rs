//! Users' formats. The files stay on this side, and so are found, decoded and replaced as any other.

use std::io::{BufRead, Read, Write, sink};

use rhaisin_formats::{Output, Source};
use rhaisin_graph::{Builder, Graph, Selector};
use rhaisin_value::{Column, Error, Result};

use crate::Java;
use crate::columns::{properties, put_graph};
use crate::wire::put_bytes;

/// Each split of a file gets a reader and a thread of its own, as in Hadoop.
const SPLIT_BYTES: u64 = 16 << 20;

impl Java<'_> {
    pub fn read(&self, source: &Source) -> Result<Builder> {
        let send = |out: &mut dyn Write| {
            source.each(self.context, |path, input| {
                self.put_splits(&path.to_string_lossy(), &mut input.text_from(0), out)
            })?;
            Ok(out.write_all(&[0])?)
        };
        let data = |shown: &Column, own| match shown.iter().all(|value| value.is_unit()) {
            true => Vec::new(),
            false => properties("data", shown.clone(), own),
        };
        let (columns, mut all) = (self.ask("read", &send, &mut sink())?, Builder::default());
        for [ids, values, own_values, sources, targets, weights, own_weights] in
            columns.as_chunks().0
        {
            let vertices = (ids.clone(), data(values, own_values));
            all.add(Builder::of_columns(
                vertices,
                ([sources.clone(), targets.clone()], data(weights, own_weights)),
            ));
        }
        Ok(all)
    }

    fn put_splits(&self, path: &str, text: &mut dyn BufRead, out: &mut dyn Write) -> Result<()> {
        let (mut start, mut lines) = (0_u64, 0_u64);
        while !text.fill_buf()?.is_empty() {
            self.context.interrupt().check()?;
            let mut split = Vec::new();
            text.take(SPLIT_BYTES).read_to_end(&mut split)?;
            text.read_until(b'\n', &mut split)?;
            str::from_utf8(&split).map_err(|_| {
                Error::new("the text is not UTF-8").with_help("the option `encoding` names another")
            })?;
            out.write_all(&[1])?;
            put_bytes(out, path)?;
            out.write_all([start, lines].map(u64::to_be_bytes).as_flattened())?;
            put_bytes(out, &split)?;
            start += split.len() as u64;
            lines += memchr::memchr_iter(b'\n', &split).count() as u64;
        }
        Ok(())
    }

    pub fn write(&self, graph: &Graph, file: &mut Output) -> Result<()> {
        let names = [graph.vertex_data_name()?, graph.edge_data_name().unwrap_or_default()];
        if let Some(name) = names[0].clone() {
            let selector = Selector { is_edge: false, label: None, name };
            if graph.select(&selector)?.iter().any(|value| value.is_unit()) {
                self.context.notice(&format!(
                    "Java has no `()`, so where `v.{}` is that, the format gets a new value, such as 0",
                    selector.name
                ));
            }
        }
        self.ask("write", &|out| put_graph(self.context, graph, &names, out), file).map(drop)
    }
}

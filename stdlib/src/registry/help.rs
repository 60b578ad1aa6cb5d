//! Help pages, made from the declarations.

use std::any::TypeId;
use std::fmt::Write;

use super::{Example, Function, Group, Parameter, Registry, stock};

const WIDTH: usize = 80;

impl Registry {
    /// Every function on a line of its own.
    pub fn overview(&self) -> String {
        let mut text = String::new();
        for functions in self.functions.chunk_by(|a, b| a.group == b.group) {
            let _ = writeln!(text, "{}", functions[0].group.title());
            for function in functions {
                let _ = writeln!(text, "  {:<24}{}", function.name, function.summary);
            }
            text.push('\n');
        }
        text + "`help(\"tasks\")` shows four worked pipelines.\n"
            + "`help(\"name\")` shows a function's options and examples. `:help` lists the commands."
    }

    /// All pages as one Markdown document.
    pub fn reference(&self) -> String {
        let mut text =
            "# Reference\n\nThese are the pages that `help(\"name\")` shows.\n".to_owned();
        for functions in self.functions.chunk_by(|a, b| a.group == b.group) {
            let _ = write!(text, "\n## {}\n", functions[0].group.title());
            for function in functions {
                let _ =
                    write!(text, "\n### {}\n\n```text\n{}\n```\n", function.name, function.page());
            }
        }
        text
    }

    pub fn page(&self, name: &str) -> Option<String> {
        let pages: Vec<String> =
            self.find(name).map(Function::page).chain(stock::pages(name, None)).collect();
        (!pages.is_empty()).then(|| pages.join("\n\n"))
    }

    /// The pages that concern a first argument of some type. Verbs concern only one that `has_rows`.
    pub fn page_for(&self, name: &str, first: TypeId, has_rows: bool) -> Option<String> {
        let mut pages = Vec::from_iter(stock::pages(name, Some(first)));
        for function in self.find_for(name, first) {
            if pages.is_empty() || has_rows || function.group != Group::Verbs {
                pages.push(function.page());
            }
        }
        (!pages.is_empty()).then(|| pages.join("\n\n"))
    }
}

impl Group {
    pub fn title(self) -> &'static str {
        match self {
            Self::General => "General",
            Self::Text => "Text",
            Self::Regex => "Regular expressions",
            Self::Times => "Times",
            Self::Numbers => "Numbers",
            Self::Pipelines => "Making a pipeline",
            Self::Steps => "The steps of a pipeline",
            Self::Files => "Files",
            Self::Pictures => "Pictures",
            Self::Picture => "Saving a picture",
            Self::Tables => "Making and finding tables",
            Self::Storage => "Reading and writing a table",
            Self::Computing => "Computing with a table",
            Self::Verbs => "Row verbs",
            Self::Rows => "Reading rows",
            Self::Summaries => "Summaries",
            Self::Series => "Series and vectors",
            Self::Graphs => "Making a graph",
            Self::Graph => "Changing a graph",
            Self::Exploring => "Exploring and measuring a graph",
            Self::Apps => "Graph apps",
            Self::GraphOutput => "Reading and saving a graph",
            Self::ContextApps => "Graph apps that give a context",
            Self::Context => "Reading a context",
            Self::OwnApps => "Your own graph apps",
            Self::Vertex => "The vertex of a vertex app",
            Self::Master => "The master of a vertex app",
        }
    }
}

impl Function {
    pub fn signature(&self) -> String {
        let receiver =
            self.receiver.map_or(String::new(), |handle| format!("{}.", handle.variable()));
        let required = self.required.iter().map(Parameter::spelling).collect::<Vec<_>>().join(", ");
        let optional = match &self.options[..] {
            [] => return format!("{receiver}{}({required})", self.name),
            [only] => only.spelling(),
            _ => "options".to_owned(),
        };
        let comma = if required.is_empty() { "[" } else { " [, " };
        format!("{receiver}{}({required}{comma}{optional}])", self.name)
    }

    pub fn page(&self) -> String {
        let alias = self.alias.map(|alias| format!("Also spelt `{alias}`.")).unwrap_or_default();
        let about = format!("{} {} {alias}", self.summary, self.details);
        let mut page = format!("{}\n\n{}", self.signature(), wrap(&about, ""));
        if self.options.iter().any(|option| !option.is_nameable) {
            page += "\n\nOptions:";
        } else if !self.options.is_empty() {
            page += "\n\nOptions, in this order or by name in a last map:";
        }
        for option in &self.options {
            let default =
                if option.default == "()" { "" } else { &format!(": {}", option.default) };
            let _ = write!(page, "\n  {}{default}\n{}", option.name, wrap(option.help, "      "));
        }
        page.extend(self.examples.iter().map(Example::section));
        page
    }
}

impl Example {
    pub(super) fn section(&self) -> String {
        let result = if self.result == "()" { "" } else { &format!("\n  // {}", self.result) };
        format!("\n\nExample:\n  {}{result}", self.code.replace('\n', "\n  "))
    }
}

impl Parameter {
    fn spelling(&self) -> String {
        self.closure
            .map_or_else(|| self.name.to_owned(), |names| format!("|{}| ..", names.join(", ")))
    }
}

pub(super) fn wrap(text: &str, indent: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    textwrap::fill(
        &text,
        textwrap::Options::new(WIDTH).initial_indent(indent).subsequent_indent(indent),
    )
}

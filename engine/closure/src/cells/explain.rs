//! How the loops and calls in some code would run, told without running it.

use rhai::{AST, Engine};

use super::instrument::Instrumenter;
use super::site::{Kind, Site};
use crate::lower::{Code, Items, OuterVariable, Source, lower_piece};
use crate::native::CellCode;
use crate::syntax::variable_name;
use crate::{Environment, Host, Mode};

impl Host {
    /// Gives a line for each loop, and for each statement that calls a function or calls back.
    pub fn explain_code(&self, engine: &Engine, mut environment: Environment, ast: &AST) -> String {
        environment.0.lib.push(ast.shared_lib().clone());
        let is_long = |name: &str| !environment.overloads(name).is_empty();
        let mut instrumenter = Instrumenter::of_cell(&is_long);
        instrumenter.statements(&mut ast.statements().to_vec());
        let mut sites = instrumenter.sites;
        sites.retain(|site| match (&site.kind, &site.interpreted) {
            (Kind::Loop { .. }, _) => true,
            (Kind::Once { work, .. }, code) => work.is_any() && variable_name(code).is_none(),
        });
        sites.sort_by_key(|site| (site.position.line(), site.position.position()));
        let line = |site: &std::sync::Arc<Site>| {
            let tier = self.tier_of(engine, &environment, site);
            format!("line {}, {}: {tier}", site.position.line().unwrap_or(1), site.name)
        };
        match sites.is_empty() {
            true => "interpreted: it has no loop, and no call that could take long".to_owned(),
            false => Vec::from_iter(sites.iter().map(line)).join("\n"),
        }
    }

    fn tier_of(&self, engine: &Engine, environment: &Environment, site: &Site) -> String {
        let code = match &site.kind {
            _ if self.mode == Mode::Interpreted => {
                return "interpreted: `--interpret` is on".into();
            }
            Kind::Once { .. } => Code::Once,
            Kind::Loop { header: None, .. } => Code::While,
            Kind::Loop { header: Some(header), .. } => header.code(Items::Array),
        };
        let names = site.variables.iter().filter(|name| environment.overloads(name).is_empty());
        let variables = Vec::from_iter(names.map(|name| OuterVariable {
            name: name.clone(),
            is_constant: false,
            is_shared: false,
            captures: Vec::new(),
        }));
        let source =
            Source { code, statements: &site.written, variables: &variables, functions: &[] };
        match lower_piece(self, engine, environment.clone(), source) {
            Err(obstacle) => format!("interpreted: {}", obstacle.describe()),
            Ok(_) if !self.compiler.is_available() => "compiled to portable code".to_owned(),
            Ok(program) => match CellCode::foresee(self, &program) {
                Some(shortfall) => format!("compiled, but {shortfall}"),
                None => "compiled to native code".to_owned(),
            },
        }
    }
}

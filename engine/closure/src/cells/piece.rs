//! A site's code, lowered for the variables and the imports that it has met.

use std::sync::Arc;

use parking_lot::Mutex;
use rhai::EvalContext;

use super::run::Tiers;
use super::site::Site;
use crate::ir::{Expr, Program, Slot};
use crate::lower::{Code, Items, Obstacle, OuterVariable, Source, lower_piece, slots};
use crate::opaque::Function;
use crate::timings::Tier;
use crate::{Environment, Host};

pub(super) struct Piece {
    pub(super) program: Program,
    /// Those of the variables that the code really uses.
    pub(super) variables: Vec<Variable>,
    pub(super) tiers: Mutex<Tiers>,
}

pub(super) struct Variable {
    pub(super) outer: OuterVariable,
    pub(super) slot: Slot,
    pub(super) is_changed: bool,
    /// Whether the code can still fail once it has changed it.
    pub(super) needs_undoing: bool,
}

pub(super) struct Cached {
    key: Key,
    piece: Result<Arc<Piece>, String>,
}

/// All that can differ between two entries within one of the cell's outermost statements.
#[derive(PartialEq)]
struct Key {
    variables: Vec<OuterVariable>,
    items: Option<Items>,
    imports: Vec<usize>,
}

impl Piece {
    /// For variables that hold no functions.
    pub(super) fn find(
        site: &Site,
        host: &Host,
        context: &EvalContext,
        code: Code,
        variables: Vec<OuterVariable>,
    ) -> Result<Arc<Self>, String> {
        let imports = context.global_runtime_state().scan_imports_raw();
        let key = Key {
            variables,
            items: if let Code::For { items, .. } = code { Some(items) } else { None },
            imports: imports.map(|(_, module)| Arc::as_ptr(module).addr()).collect(),
        };
        let address = std::ptr::from_ref(site).addr();
        if let Some(known) = host.cells.pieces.lock().get(&address).filter(|known| known.key == key)
        {
            return known.piece.clone();
        }
        let piece = Self::new(site, host, context, code, &key.variables, &[]);
        host.cells.pieces.lock().insert(address, Cached { key, piece: piece.clone() });
        piece
    }

    pub(super) fn new(
        site: &Site,
        host: &Host,
        context: &EvalContext,
        code: Code,
        variables: &[OuterVariable],
        functions: &[Function],
    ) -> Result<Arc<Self>, String> {
        let _span = site.span(host, Tier::Compiling);
        let environment = Environment(context.global_runtime_state().clone());
        let source = Source { code, statements: &site.written, variables, functions };
        let program =
            lower_piece(host, context.engine(), environment, source).map_err(Obstacle::describe)?;

        let mut body = program.root().body.clone();
        let (used, changed) = (body.used_slots(), body.changed_slots(&program));
        drop_last_change(&mut body);
        let changed_early = body.changed_slots(&program);
        let variable = |(outer, slot): (&OuterVariable, Slot)| {
            let (is_changed, needs_undoing) =
                (changed.contains(&slot), changed_early.contains(&slot));
            used.contains(&slot).then(|| Variable {
                outer: outer.clone(),
                slot,
                is_changed,
                needs_undoing,
            })
        };
        let variables = variables.iter().zip(slots::VARIABLES..).filter_map(variable).collect();
        Ok(Arc::new(Self { program, variables, tiers: Mutex::default() }))
    }
}

/// An assignment or a method that fails has changed nothing, so a last one needs no undoing.
fn drop_last_change(body: &mut Expr) {
    match body {
        Expr::Block(statements) => statements.last_mut().into_iter().for_each(drop_last_change),
        Expr::Assign(_) | Expr::Mutate(_) => {
            *body = Expr::Block(body.operands_mut().into_iter().map(std::mem::take).collect());
        }
        _ => {}
    }
}

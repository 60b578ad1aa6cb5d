//! The option `weight`.

use rhaisin_graph::{Graph, Weight, Weights};
use rhaisin_value::Result;

use crate::Parameter;
use crate::registry::{Call, invalid};

const HELP: &str = "An edge column. `true` is the column `weight`, or else the only numeric one, and `false` is none.";
pub(super) const WEIGHTED: Parameter = Parameter::new("weight", "true", HELP);
pub(super) const UNWEIGHTED: Parameter = Parameter::new("weight", "false", HELP);

pub(super) fn weights<'g>(call: &Call, graph: &'g Graph) -> Result<Option<&'g Weights>> {
    let (context, weight) = (&call.library.context, weight(call, graph)?);
    let weights = graph.weights(context, &weight)?;
    graph.check_finite(context, &weight).map(|()| weights)
}

/// Weights that may be infinite.
pub(super) fn lengths<'g>(call: &Call, graph: &'g Graph) -> Result<Option<&'g Weights>> {
    graph.weights(&call.library.context, &weight(call, graph)?)
}

/// Notes a choice that the script has not made.
pub(super) fn weight(call: &Call, graph: &Graph) -> Result<Weight> {
    let given = call.dynamic("weight");
    match (call.get::<bool>("weight"), call.get::<String>("weight")) {
        (Ok(true), _) => {}
        (Ok(false), _) => return Ok(Weight::None),
        (_, Ok(name)) => return Ok(Weight::Column(name.into())),
        _ => {
            return Err(invalid(call.library, "`weight`", "a column's name, true or false", given));
        }
    }
    let notice = |text: String| call.library.context.notice(&text);
    match graph.usual_weight() {
        Some(name) if name != "weight" && given.is_unit() => notice(format!(
            "`{}` weighs the edges by `{name}`, their only numeric column; `#{{weight: {:?}}}` says so, \
             and `#{{weight: false}}` counts each as 1",
            call.name(),
            name.as_str(),
        )),
        None if let names @ [_, ..] = &graph.possible_weights()[..] => {
            notice(format!(
                "each edge weighs 1; the option `weight` can name {}",
                names.join(" or ")
            ));
        }
        _ => {}
    }
    Ok(Weight::Usual)
}

//! Errors on their way from a worker.

use rhai::{Dynamic, EvalAltResult, Position};
use rhaisin_value::{Cause, Error, Value, check_value};
use serde::{Deserialize, Serialize};

use crate::Host;

/// An error that another process can catch and locate as if it were its own.
#[derive(Serialize, Deserialize)]
pub struct Fault {
    /// The calls and imports that it passed through, the outermost first.
    frames: Vec<(Frame, Spot)>,
    cause: Origin,
    help: Option<String>,
    row: Option<String>,
    /// See [`Error::origin`].
    operator: Option<u64>,
}

#[derive(Serialize, Deserialize)]
enum Frame {
    Call { function: String, source: String },
    Module(String),
}

#[derive(Serialize, Deserialize)]
enum Origin {
    Interrupted,
    Bailout,
    Message(String),
    System(String, String),
    Script(Kind, Spot),
}

/// A line and a column.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Spot(Option<(u16, u16)>);

/// Mirrors those of Rhai's errors that end with a position.
macro_rules! kinds {
    ($($kind:ident($($field:ident: $type:ty),*),)*) => {
        #[derive(Serialize, Deserialize)]
        enum Kind {
            Thrown(Value),
            NoIndex(Value),
            $($kind($($type),*),)*
        }

        impl Kind {
            fn of(mut error: EvalAltResult, host: &Host) -> Self {
                error.clear_position();
                match error {
                    EvalAltResult::ErrorRuntime(value, _) => Self::Thrown(plain(&value, host)),
                    EvalAltResult::ErrorIndexNotFound(index, _) => Self::NoIndex(plain(&index, host)),
                    $(EvalAltResult::$kind($($field,)* _) => Self::$kind($($field),*),)*
                    rare => Self::Thrown(rare.to_string().into()),
                }
            }

            fn at(self, position: Position, host: &Host) -> EvalAltResult {
                let dynamic = |value| host.converter().dynamic(&value);
                match self {
                    Self::Thrown(value) => EvalAltResult::ErrorRuntime(dynamic(value), position),
                    Self::NoIndex(index) => EvalAltResult::ErrorIndexNotFound(dynamic(index), position),
                    $(Self::$kind($($field),*) => EvalAltResult::$kind($($field,)* position),)*
                }
            }
        }
    };
}

kinds! {
    ErrorVariableNotFound(name: String),
    ErrorPropertyNotFound(name: String),
    ErrorFunctionNotFound(signature: String),
    ErrorModuleNotFound(name: String),
    ErrorUnboundThis(),
    ErrorMismatchDataType(expected: String, found: String),
    ErrorMismatchOutputType(expected: String, found: String),
    ErrorIndexingType(signature: String),
    ErrorArrayBounds(length: usize, index: i64),
    ErrorStringBounds(length: usize, index: i64),
    ErrorBitFieldBounds(length: usize, index: i64),
    ErrorFor(),
    ErrorDataRace(name: String),
    ErrorNonPureMethodCallOnConstant(name: String),
    ErrorAssignmentToConstant(name: String),
    ErrorDotExpr(message: String),
    ErrorArithmetic(message: String),
    ErrorStackOverflow(),
    ErrorDataTooLarge(what: String),
}

fn plain(value: &Dynamic, host: &Host) -> Value {
    let plain = host.converter().value(value).ok().filter(|value| check_value(value).is_ok());
    plain.unwrap_or_else(|| value.to_string().into())
}

impl Fault {
    pub fn of(error: Error, host: &Host) -> Self {
        let [help, row] = [error.help(), error.row()].map(|note| note.map(str::to_owned));
        let (operator, mut frames) = (error.origin(), Vec::new());
        let cause = match error.into_cause() {
            Cause::Interrupted => Origin::Interrupted,
            Cause::Bailout => Origin::Bailout,
            full @ Cause::MapFull => Origin::Message(Error::from(full).to_string()),
            Cause::Message(message) => Origin::Message(message),
            Cause::Script(error) => match error.downcast() {
                Ok(error) => unwind(*error, host, &mut frames),
                Err(other) => Origin::Message(other.to_string()),
            },
        };
        Self { frames, cause, help, row, operator }
    }

    pub fn into_error(self, host: &Host) -> Error {
        let enclose = |inner: EvalAltResult, (frame, spot): (Frame, Spot)| match frame {
            Frame::Call { function, source } => {
                EvalAltResult::ErrorInFunctionCall(function, source, inner.into(), spot.into())
            }
            Frame::Module(path) => EvalAltResult::ErrorInModule(path, inner.into(), spot.into()),
        };
        let script = |inner| Cause::Script(Box::new(self.frames.into_iter().rfold(inner, enclose)));
        let error = Error::from(match self.cause {
            Origin::Interrupted => Cause::Interrupted,
            Origin::Bailout => Cause::Bailout,
            Origin::Message(message) => Cause::Message(message),
            Origin::System(what, why) => script(EvalAltResult::ErrorSystem(what, why.into())),
            Origin::Script(kind, spot) => script(kind.at(spot.into(), host)),
        });
        self.row
            .into_iter()
            .fold(self.help.into_iter().fold(error, Error::with_help), Error::on_row)
            .from_origin(self.operator)
    }
}

fn unwind(mut error: EvalAltResult, host: &Host, frames: &mut Vec<(Frame, Spot)>) -> Origin {
    loop {
        let spot = error.position().into();
        let (frame, inner) = match error {
            EvalAltResult::ErrorInFunctionCall(function, source, inner, _) => {
                (Frame::Call { function, source }, inner)
            }
            EvalAltResult::ErrorInModule(path, inner, _) => (Frame::Module(path), inner),
            EvalAltResult::ErrorSystem(what, why) => return Origin::System(what, why.to_string()),
            innermost => return Origin::Script(Kind::of(innermost, host), spot),
        };
        frames.push((frame, spot));
        error = *inner;
    }
}

impl From<Position> for Spot {
    fn from(position: Position) -> Self {
        Self(position.line().map(|line| (line as u16, position.position().unwrap_or(0) as u16)))
    }
}

impl From<Spot> for Position {
    fn from(spot: Spot) -> Self {
        spot.0.map_or(Self::NONE, |(line, column)| Self::new(line, column))
    }
}

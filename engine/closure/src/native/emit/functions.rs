//! Calls of script functions and closures. They are inlined, unless they call themselves.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{
    ExtFuncData, ExternalName, Function, InstBuilder, Type, UserExternalName,
};
use cranelift_codegen::isa::CallConv;

use super::layout::Layout;
use super::operand::{Operand, Word};
use super::parts::Change;
use super::{Emitter, Pass, Returns, signature};
use crate::builtins::has_own_method;
use crate::ir::{Expr, RoutineCall, RoutineId};
use crate::native::kinds::Kinds;
use crate::native::services::Answer;

/// How deeply calls are inlined.
pub(super) const MAX_INLINED: usize = 16;

/// A function returns a tag and bits, and with this tag it gives the row up.
const RESULT: [Type; 2] = [I8, I64];
const FAILED: i64 = 127;

/// A routine that gets a function of its own, for arguments of some kinds.
pub(super) struct Recursion {
    routine: RoutineId,
    parameters: Vec<Kinds>,
    results: Kinds,
}

impl Recursion {
    /// The table, the number of calls that are left, and then the arguments.
    fn types(&self) -> Vec<Type> {
        let mut types = vec![I64; 2];
        self.parameters.iter().for_each(|&kinds| Layout::Word(kinds).add_types(&mut types));
        types
    }
}

impl Pass<'_> {
    pub(super) fn recursive_function(&mut self, index: usize) -> Function {
        let recursion = &self.findings.recursions[index];
        let (routine, kinds, types) =
            (recursion.routine, recursion.parameters.clone(), recursion.types());
        self.function(CallConv::Fast, &types, &RESULT, |e| {
            let parameters = e.parameters.clone();
            let (mut registers, unit) = (&parameters[2..], Operand::unit());
            let arguments =
                kinds.iter().map(|&kinds| e.unpack(&Layout::Word(kinds), &unit, &mut registers));
            let arguments = arguments.collect();
            e.calls_left = parameters[1];
            if let Some(word) =
                e.inline(routine, arguments, false).and_then(|result| e.word(&result))
            {
                let findings = &mut *e.pass.findings;
                let results = &mut findings.recursions[index].results;
                findings.have_grown |= word.kinds - *results != Kinds::NONE;
                *results = *results | word.kinds;
                e.commit();
                let bits = e.convert(word.bits, I64);
                e.cursor.ins().return_(&[word.tag, bits]);
            }
            e.enter(e.bailout);
            let failure = [e.cursor.ins().iconst(I8, FAILED), e.int(0)];
            e.cursor.ins().return_(&failure);
        })
    }
}

impl Emitter<'_, '_> {
    /// With `delivers`, the result is delivered as the kernel's, and `()` is given in its place.
    pub(super) fn routine_call(&mut self, call: &RoutineCall, delivers: bool) -> Option<Operand> {
        let (arguments, routine) =
            (self.values(&call.arguments)?, &self.program.routines[call.routine]);
        let Some((place, name)) = &call.this else {
            return self.call(call.routine, arguments, delivers);
        };

        let steps = self.steps(place)?;
        let this = self.read_place(place, &steps)?;
        let may_override = match &this {
            Operand::Record(shape, _) => shape.contains(name),
            Operand::Array(_) | Operand::List(_) | Operand::Handle => false,
            _ => self.kinds(&this).meets(Kinds::BOXED),
        };
        if may_override {
            let name = name.clone();
            self.serve(std::slice::from_ref(&this), Kinds::BOOL, move |request| {
                (!has_own_method(request.get(0), &name)).then(|| Answer::New(true.into()))
            })?;
        }
        let Some(slot) = routine.this else { return self.call(call.routine, arguments, delivers) };
        if self.inlined.contains(&call.routine) {
            return self.obstacle("a method that calls itself");
        }
        let frame = self.open_frame(call.routine, arguments);
        self.path.slots[frame + slot] = Some(this.clone());
        let result = self.run_frame(call.routine, frame, delivers)?;
        let changed = self.slot(frame + slot);
        self.path.slots.truncate(frame);
        if changed != this {
            self.change_place(place, &steps, Change::Replace(changed))?;
        }
        Some(result)
    }

    pub(super) fn value_call(&mut self, operands: &[Expr]) -> Option<Operand> {
        let operands = self.values(operands)?;
        let [Operand::Function(name, leading), others @ ..] = &operands[..] else {
            return self.obstacle("`call` on a function that may differ from row to row");
        };
        let (program, arity) = (self.program, leading.len() + others.len());
        let mut overloads =
            program.by_name.get(name.as_str()).into_iter().flat_map(|c| &c.routines);
        match overloads.find(|&&id| program.routines[id].parameters.len() == arity) {
            Some(&id) => self.call(id, leading.iter().chain(others).cloned().collect(), false),
            None => self.obstacle(format!("`call` on `{name}`")),
        }
    }

    pub(super) fn call(
        &mut self,
        routine: RoutineId,
        arguments: Vec<Operand>,
        delivers: bool,
    ) -> Option<Operand> {
        if self.program.routines[routine].this.is_some() {
            return self.fail();
        }
        if !self.inlined.contains(&routine) {
            return self.inline(routine, arguments, delivers);
        }
        let result = self.recurse(routine, &arguments)?;
        if delivers { self.deliver(&result) } else { Some(result) }
    }

    fn inline(
        &mut self,
        routine: RoutineId,
        arguments: Vec<Operand>,
        delivers: bool,
    ) -> Option<Operand> {
        let frame = self.open_frame(routine, arguments);
        let result = self.run_frame(routine, frame, delivers)?;
        self.path.slots.truncate(frame);
        Some(result)
    }

    fn open_frame(&mut self, routine: RoutineId, arguments: Vec<Operand>) -> usize {
        let frame = self.path.slots.len();
        self.path.slots.extend(arguments.into_iter().map(Some));
        self.path.slots.resize(frame + self.program.routines[routine].slots, None);
        frame
    }

    fn run_frame(&mut self, routine: RoutineId, frame: usize, delivers: bool) -> Option<Operand> {
        self.check_size()?;
        if self.inlined.len() == MAX_INLINED {
            return self.obstacle(format!("calls more than {MAX_INLINED} deep"));
        }
        let outer = std::mem::replace(&mut self.frame, frame);
        self.inlined.push(routine);
        let result = self.body(&self.program.routines[routine].body, delivers);
        self.inlined.pop();
        self.frame = outer;
        result
    }

    /// The code of a routine or a callback, which a `return` ends.
    pub(super) fn body(&mut self, body: &Expr, delivers: bool) -> Option<Operand> {
        let slots = self.path.slots.len();
        self.returns.push(Returns { edges: Vec::new(), delivers });
        self.return_value(body);
        let mut edges = self.returns.pop()?.edges;
        edges.iter_mut().for_each(|edge| edge.path.slots.truncate(slots));
        self.merge(edges)
    }

    pub(super) fn return_value(&mut self, value: &Expr) -> Option<Operand> {
        let value = match self.returns.last()?.delivers {
            true => self.deliver_each_way(value)?,
            false => self.value(value)?,
        };
        let edge = self.edge(value);
        self.returns.last_mut()?.edges.push(edge);
        None
    }

    fn recurse(&mut self, routine: RoutineId, arguments: &[Operand]) -> Option<Operand> {
        let parameters: Vec<_> = arguments.iter().map(|argument| self.kinds(argument)).collect();
        let recursions = &mut self.pass.findings.recursions;
        let is_same =
            |known: &Recursion| known.routine == routine && known.parameters == parameters;
        let index = recursions.iter().position(is_same).unwrap_or_else(|| {
            recursions.push(Recursion {
                routine,
                parameters: parameters.clone(),
                results: Kinds::NONE,
            });
            recursions.len() - 1
        });
        let (results, types) = (recursions[index].results, recursions[index].types());
        if results == Kinds::NONE {
            return self.fail();
        }

        let calls_left =
            self.cursor.ins().iadd_imm_s(self.calls_left, -(self.inlined.len() as i64));
        let mut registers = vec![self.parameters[0], calls_left];
        for (argument, &kinds) in arguments.iter().zip(&parameters) {
            self.pack(&Layout::Word(kinds), argument, &mut registers)?;
        }
        let is_too_deep = self.compare_ints(IntCC::SignedLessThan, calls_left, 0);
        self.forbid(is_too_deep)?;
        self.poll()?;
        self.commit();

        let function = &mut *self.cursor.func;
        let name =
            function.declare_imported_user_function(UserExternalName::new(0, 1 + index as u32));
        let signature = function.import_signature(signature(CallConv::Fast, &types, &RESULT));
        let callee = ExtFuncData {
            name: ExternalName::User(name),
            signature,
            colocated: true,
            patchable: false,
        };
        let callee = function.import_function(callee);
        let call = self.cursor.ins().call(callee, &registers);
        let returned = self.cursor.func.dfg.inst_results(call);
        let word = Word { kinds: Kinds::ANY, tag: returned[0], bits: returned[1] };
        let has_failed = self.compare_ints(IntCC::Equal, word.tag, FAILED);
        self.forbid(has_failed)?;
        self.commit();
        Some(self.as_kinds(word, results).into())
    }
}

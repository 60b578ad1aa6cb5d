//! Calls of script functions and closures. They are inlined, unless they call themselves.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{
    self, ExtFuncData, ExternalName, Function, InstBuilder, Type, UserExternalName,
};
use cranelift_codegen::isa::CallConv;

use super::changes::Change;
use super::homes::Borrow;
use super::layout::Layout;
use super::operand::{Operand, Word};
use super::parts::Step;
use super::{Emitter, Pass, Returns, signature};
use crate::builtins::has_own_method;
use crate::ir::{Expr, Routine, RoutineCall, RoutineId};
use crate::native::kinds::Kinds;
use crate::native::services::Answer;

/// How deeply calls are inlined.
pub(crate) const MAX_INLINED: usize = 16;

/// A function returns a tag and bits, and with this tag it gives the row up.
const RESULT: [Type; 2] = [I8, I64];
const FAILED: i64 = 127;

/// A routine that gets a function of its own, for arguments of some kinds.
pub(super) struct Recursion {
    routine: RoutineId,
    /// A method's last is its `this`, or the address of that if it changes it.
    parameters: Vec<Kinds>,
    results: Kinds,
}

impl Recursion {
    /// The table, the number of calls that are left, a home for the result, and then the arguments.
    fn types(&self) -> Vec<Type> {
        let mut types = vec![I64; 3];
        self.parameters.iter().for_each(|&kinds| Layout::Word(kinds, None).add_types(&mut types));
        types
    }
}

/// What a routine is called on.
enum Receiver {
    None,
    Value(Operand),
    /// A place in memory, with the bit of the home that it lies within and the kinds of its value.
    At(ir::Value, u64, Kinds),
}

impl Pass<'_> {
    pub(super) fn recursive_function(&mut self, index: usize) -> Function {
        let recursion = &self.findings.recursions[index];
        let (routine, kinds, types) =
            (recursion.routine, recursion.parameters.clone(), recursion.types());
        self.function(CallConv::Fast, &types, &RESULT, |e| {
            let parameters = e.parameters.clone();
            let (mut registers, unit) = (&parameters[3..], Operand::unit());
            let arguments = kinds
                .iter()
                .map(|&kinds| e.unpack(&Layout::Word(kinds, None), &unit, &mut registers));
            let mut arguments: Vec<_> = arguments.collect();
            (e.calls_left, e.is_recursive) = (parameters[1], true);
            let Routine { this, changes_this, .. } = e.program.routines[routine];
            let receiver = match this.and_then(|_| arguments.pop()) {
                Some(Operand::Word(word)) if changes_this => {
                    Receiver::At(word.bits, e.homes.new_bit(), Kinds::ANY)
                }
                this => this.map_or(Receiver::None, Receiver::Value),
            };
            let result = e.inline(routine, arguments, receiver, false);
            result.and_then(|(result, _)| e.return_from(index, &result));
            e.enter(e.bailout);
            e.close_homes();
            let failure = [e.cursor.ins().iconst(I8, FAILED), e.int(0)];
            e.cursor.ins().return_(&failure);
        })
    }
}

impl Emitter<'_, '_> {
    fn return_from(&mut self, recursion: usize, result: &Operand) -> Option<()> {
        let (mut word, home) = (self.word(result)?, self.parameters[2]);
        let findings = &mut *self.pass.findings;
        let results = &mut findings.recursions[recursion].results;
        findings.have_grown |= word.kinds - *results != Kinds::NONE;
        *results = *results | word.kinds;
        if word.kinds.meets(Kinds::BOXED) {
            self.put(home, word)?;
            word = self.word_at(word, home, Borrow::RESULT);
        }
        self.commit();
        self.close_homes();
        let bits = self.convert(word.bits, I64);
        self.cursor.ins().return_(&[word.tag, bits]);
        Some(())
    }

    /// With `delivers`, the result is delivered as the kernel's, and `()` is given in its place.
    pub(super) fn routine_call(&mut self, call: &RoutineCall, delivers: bool) -> Option<Operand> {
        let Some((place, name)) = &call.this else {
            return self
                .values(&call.arguments)
                .and_then(|given| self.call(call.routine, given, delivers));
        };
        let (mut arguments, mut steps) = self.steps(&call.arguments, place)?;
        let (this, routine) =
            (self.read_place(place, &steps)?.kept(), &self.program.routines[call.routine]);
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
        if routine.this.is_none() {
            return self.call(call.routine, arguments, delivers);
        } else if !routine.changes_this {
            return self
                .call_on(call.routine, arguments, Receiver::Value(this), delivers)
                .map(|(r, _)| r);
        }

        let (slot, kinds) = (self.frame + place.slot, self.kinds(&this));
        let is_apart = !self.is_cell()
            && !self.is_recursive
            && !matches!(this, Operand::Word(_) if kinds.meets(Kinds::BOXED));
        let is_fixed =
            |step: &Step| !matches!(step, Step::Index(index) if index.borrow().variables != 0);
        if is_apart && steps.iter().all(is_fixed) && !self.inlined.contains(&call.routine) {
            let (result, changed) =
                self.inline(call.routine, arguments, Receiver::Value(this), delivers)?;
            let store = |e: &mut Self| {
                e.change_place(place, steps, Change::Replace, Vec::from_iter(changed))
            };
            return self.holding(result, store).map(|(result, _)| result);
        }
        let root = self.own_apart(slot, &mut steps, &mut arguments)?;
        let address = steps.iter().try_fold(root, |whole, step| self.reach(whole, step, false))?;
        let receiver = Receiver::At(address, self.home(slot).bit, kinds);
        let (result, changed) = self.call_on(call.routine, arguments, receiver, delivers)?;
        if steps.is_empty() {
            let kinds = changed.map_or(Kinds::ANY, |changed| self.kinds(&changed));
            self.reload(slot, kinds);
        }
        Some(result)
    }

    pub(super) fn value_call(&mut self, operands: &[Expr]) -> Option<Operand> {
        let mut operands = self.values(operands)?;
        let [Operand::Function(callee, leading), others @ ..] = &operands[..] else {
            if !self.is_cell() {
                return self.obstacle("`call` on a function that may differ from row to row");
            }
            operands.insert(0, self.calls_left_here());
            let result = self.serve(&operands, Kinds::ANY, |mut request| {
                let (calls_left, function) = (request.index(0)?, request.get(1));
                let (arguments, machine) = (request.from(2).cloned().collect(), request.machine()?);
                machine.calls_left = calls_left;
                machine.call_value(function, arguments).ok().map(Answer::New)
            });
            return result.map(Operand::from);
        };
        let name = callee.name();
        let (program, arity) = (self.program, leading.len() + others.len());
        let mut overloads = program.by_name.get(name).into_iter().flat_map(|c| &c.routines);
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
        self.call_on(routine, arguments, Receiver::None, delivers).map(|(result, _)| result)
    }

    /// Also gives what has become of `this`, if that is known.
    fn call_on(
        &mut self,
        routine: RoutineId,
        mut arguments: Vec<Operand>,
        receiver: Receiver,
        delivers: bool,
    ) -> Option<(Operand, Option<Operand>)> {
        if !self.inlined.contains(&routine) {
            return self.inline(routine, arguments, receiver, delivers);
        }
        arguments.extend(match receiver {
            Receiver::None => None,
            Receiver::Value(this) => Some(this),
            Receiver::At(address, ..) => Some(self.of_int(address)),
        });
        let result = self.recurse(routine, &arguments)?;
        Some((if delivers { self.deliver(&result)? } else { result }, None))
    }

    fn inline(
        &mut self,
        routine: RoutineId,
        arguments: Vec<Operand>,
        receiver: Receiver,
        delivers: bool,
    ) -> Option<(Operand, Option<Operand>)> {
        let frame = self.open_frame(routine, arguments)?;
        let this = self.program.routines[routine].this.map(|slot| frame + slot);
        match (this, receiver) {
            (Some(slot), Receiver::Value(this)) => self.path.slots[slot] = Some(this),
            (Some(slot), Receiver::At(address, bit, kinds)) => {
                self.declare_outside(slot, address, bit, kinds)
            }
            _ => {}
        }
        let result = self.run_frame(routine, frame, delivers)?;
        let this = this.map(|slot| self.slot(slot));
        self.path.slots.truncate(frame);
        Some((result, this))
    }

    pub(super) fn open_frame(
        &mut self,
        routine: RoutineId,
        arguments: Vec<Operand>,
    ) -> Option<usize> {
        let frame = self.path.slots.len();
        self.homes.of_slots.truncate(frame);
        self.path.slots.resize(frame + self.program.routines[routine].slots, None);
        (frame..)
            .zip(arguments)
            .try_for_each(|(slot, argument)| self.set_variable(slot, argument))?;
        Some(frame)
    }

    /// As an operand, for portable code to go on from.
    pub(super) fn calls_left_here(&mut self) -> Operand {
        let left = self
            .cursor
            .ins()
            .iadd_imm_s(self.calls_left, MAX_INLINED as i64 - self.inlined.len() as i64);
        self.of_int(left)
    }

    pub(super) fn run_frame(
        &mut self,
        routine: RoutineId,
        frame: usize,
        delivers: bool,
    ) -> Option<Operand> {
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
        self.returns.push(Returns { edges: Vec::new(), delivers, declared: self.declared.len() });
        self.scoped(|e| e.return_value(body));
        let mut edges = self.returns.pop()?.edges;
        edges.iter_mut().for_each(|edge| edge.path.slots.truncate(slots));
        self.merge(edges)
    }

    pub(super) fn return_value(&mut self, value: &Expr) -> Option<Operand> {
        let value = match self.returns.last()?.delivers {
            true => self.deliver_each_way(value)?,
            false => self.value(value)?,
        };
        self.forget_since(self.returns.last()?.declared);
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
        let home = if results.meets(Kinds::BOXED) { self.result_home() } else { self.int(0) };
        let mut registers = vec![self.parameters[0], calls_left, home];
        for (argument, &kinds) in arguments.iter().zip(&parameters) {
            let word = self.word(argument)?;
            self.pack(&Layout::Word(kinds, None), &word.into(), &mut registers)?;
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
        let word =
            Word { kinds: Kinds::ANY, tag: returned[0], bits: returned[1], borrow: Borrow::RESULT };
        let has_failed = self.compare_ints(IntCC::Equal, word.tag, FAILED);
        self.forbid(has_failed)?;
        self.commit();
        Some(self.as_kinds(word, results).into())
    }
}

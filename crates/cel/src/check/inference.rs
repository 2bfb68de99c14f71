//! Unification of types, in which `dyn` fits anything.

use crate::Type;
use crate::library::Overload;

/// What has been learned about each [`Type::Unknown`].
#[derive(Default)]
pub(super) struct Inference {
    bindings: Vec<Option<Type>>,
    /// The bindings that the attempt under way has replaced.
    undo: Vec<(usize, Option<Type>)>,
}

pub(super) fn most_general<'a>(first: &'a Type, second: &'a Type) -> &'a Type {
    if is_as_general(first, second) { first } else { second }
}

fn is_as_general(first: &Type, second: &Type) -> bool {
    match (first, second) {
        (Type::Dyn | Type::Unknown(_), _) | (Type::Meta(_), Type::Meta(_)) => true,
        _ => {
            first.name() == second.name()
                && first
                    .parameters()
                    .zip(second.parameters())
                    .all(|(first, second)| is_as_general(first, second))
        }
    }
}

fn mentions(whole: &Type, unknown: usize) -> bool {
    *whole == Type::Unknown(unknown) || whole.parameters().any(|part| mentions(part, unknown))
}

fn shifted(generic: &Type, first: usize) -> Type {
    match generic {
        Type::Unknown(number) => Type::Unknown(first + number),
        _ => generic.map_parameters(|part| shifted(part, first)),
    }
}

impl Inference {
    pub fn fresh(&mut self) -> Type {
        self.bindings.push(None);
        Type::Unknown(self.bindings.len() - 1)
    }

    /// An overload's parameters and result, with fresh unknowns for its type parameters.
    pub fn instantiate(&mut self, overload: &Overload) -> (Vec<Type>, Type) {
        let first = self.bindings.len();
        self.bindings.resize(first + overload.type_parameters, None);
        (
            overload.parameters.iter().map(|generic| shifted(generic, first)).collect(),
            shifted(&overload.result, first),
        )
    }

    /// With what is known put in place of unknowns.
    pub fn resolved(&self, given: &Type) -> Type {
        self.substituted(given, false, &mut { Type::MAX_PARTS })
    }

    /// Resolved, with `dyn` for what is still unknown.
    pub fn settled(&self, given: &Type) -> Type {
        self.substituted(given, true, &mut { Type::MAX_PARTS })
    }

    /// The type as it is, unless it is too large.
    pub fn bounded(&self, given: Type) -> Type {
        let mut room = Type::MAX_PARTS;
        let cut = self.substituted(&given, false, &mut room);
        if room == 0 { cut } else { given }
    }

    fn substituted(&self, given: &Type, is_final: bool, room: &mut usize) -> Type {
        *room = room.saturating_sub(1);
        match given {
            _ if *room == 0 => Type::Dyn,
            Type::Unknown(number) => match &self.bindings[*number] {
                Some(bound) => self.substituted(bound, is_final, room),
                None if is_final => Type::Dyn,
                None => given.clone(),
            },
            _ => given.map_parameters(|part| self.substituted(part, is_final, room)),
        }
    }

    /// Whether all the pairs fit. If not, nothing is learned from those that did.
    pub fn assign<'a>(&mut self, pairs: impl IntoIterator<Item = (&'a Type, &'a Type)>) -> bool {
        self.undo.clear();
        let fits = pairs.into_iter().all(|(first, second)| self.unify(first, second, Type::MAX_PARTS));
        while !fits && let Some((number, earlier)) = self.undo.pop() {
            self.bindings[number] = earlier;
        }
        fits
    }

    fn unify(&mut self, first: &Type, second: &Type, depth: usize) -> bool {
        let Some(depth) = depth.checked_sub(1) else { return true };
        if let Type::Unknown(number) = *second {
            let was_bound = self.bindings[number].is_some();
            let fits = self.bind(number, first, depth);
            if fits || was_bound {
                return fits;
            }
        }
        match (first, second) {
            (Type::Unknown(number), _) => self.bind(*number, second, depth),
            (Type::Dyn | Type::Error, _) | (_, Type::Dyn | Type::Error) | (Type::Meta(_), Type::Meta(_)) => {
                true
            }
            (Type::Null, other) | (other, Type::Null) => matches!(
                other,
                Type::Null
                    | Type::Object(_)
                    | Type::Library(_)
                    | Type::Optional(_)
                    | Type::Duration
                    | Type::Timestamp
            ),
            _ => {
                first.name() == second.name()
                    && first
                        .parameters()
                        .zip(second.parameters())
                        .all(|(first, second)| self.unify(first, second, depth))
            }
        }
    }

    /// An unknown that is already bound widens to the more general of the two types.
    fn bind(&mut self, number: usize, given: &Type, depth: usize) -> bool {
        let earlier = self.bindings[number].clone();
        if *given == Type::Unknown(number) || earlier.as_ref() == Some(given) {
            return true;
        }
        let widened = match &earlier {
            Some(earlier) if !self.unify(given, earlier, depth) => return false,
            Some(earlier) => most_general(given, earlier),
            None => given,
        };
        let unbound = self.bindings[number].take();
        if mentions(&self.resolved(widened), number) {
            self.bindings[number] = unbound;
            return earlier.is_some();
        }
        self.bindings[number] = Some(widened.clone());
        self.undo.push((number, unbound));
        true
    }
}

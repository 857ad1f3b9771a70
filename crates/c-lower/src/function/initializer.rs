//! Initialises objects with automatic storage.

use quad_c_frontend::ast::{ExprId, ExprKind, Initializer, InitializerId, Store};
use quad_c_frontend::constant::Evaluator;
use quad_c_frontend::unit::DeclId;
use quad_ir::{Binding, Data, Definition, GlobalRef, Op, Value};
use rustc_hash::FxHashMap;

use super::Lowering;
use super::place::Place;

/// An object with more stores than this is copied from an image, if they are all constant.
const MOST_STORES: usize = 16;

impl Lowering<'_, '_> {
    pub(super) fn initialize(&mut self, address: Value, id: DeclId, initializer: InitializerId) {
        let (decl, initializer) = (
            &self.unit.decls[id],
            &self.unit.ast.initializers[initializer],
        );
        let (whole, size) = (Place::at(address, decl.ty), self.types.size(decl.ty));
        if let [
            Store {
                value: Some(expr),
                ty,
                bit_field: None,
                ..
            },
        ] = initializer.stores[..]
            && !self.types.is_array(ty)
            && self.types.size(ty) == size
        {
            let node = self.node(expr);
            let value = match node.kind {
                ExprKind::Call { callee, arguments }
                    if self.scalar(ty).is_none()
                        && !decl.usage.is_modified
                        && decl.name != quad_base::Symbol::EMPTY =>
                {
                    self.call(
                        callee,
                        &self.unit.ast.arguments[arguments],
                        node.loc,
                        Some(address),
                    );
                    return;
                }
                _ => self.value(expr),
            };
            self.builder.loc = decl.loc;
            return self.initialize_place(
                Place {
                    is_unaligned: self.unit.align_of(id) < self.types.align(ty),
                    ..Place::at(address, ty)
                },
                value,
            );
        }
        if initializer.stores.len() > MOST_STORES && self.copy_image(whole, initializer) {
            return;
        }
        // The values come first, since one may read an earlier incarnation of a compound literal.
        let values =
            (decl.name == quad_base::Symbol::EMPTY).then(|| self.scalar_values(initializer));
        let mut known = values.unwrap_or_default();
        if !self.covers(initializer, size) {
            self.zero(address, size);
        }
        for store in &initializer.stores {
            if self.is_too_large() {
                return;
            }
            let is_unaligned = store.offset % u64::from(self.types.align(store.ty)) != 0
                || self.unit.align_of(id) < self.types.align(store.ty);
            let place = Place {
                bit_field: store.bit_field,
                is_unaligned,
                ..self.part(whole, store.offset as i64, store.ty)
            };
            let Some(expr) = store.value else {
                let address = self.address(place);
                self.zero(address, self.types.size(store.ty));
                continue;
            };
            if self.types.is_array(store.ty) {
                self.copy_string(place, expr);
                continue;
            }
            let value = known
                .get(&expr)
                .copied()
                .unwrap_or_else(|| self.value(expr));
            if initializer.repeats_values {
                known.insert(expr, value);
            }
            self.initialize_place(place, value);
        }
    }

    /// Evaluates the values of a short initialiser that holds nothing but scalars.
    fn scalar_values(&mut self, initializer: &Initializer) -> FxHashMap<ExprId, Value> {
        let mut values = FxHashMap::default();
        if initializer.stores.len() <= MOST_STORES
            && initializer
                .stores
                .iter()
                .all(|store| self.scalar(store.ty).is_some())
        {
            initializer
                .values()
                .for_each(|expr| _ = values.entry(expr).or_insert_with(|| self.value(expr)));
        }
        values
    }

    /// Whether the stores, in order, fill every byte.
    fn covers(&self, initializer: &Initializer, size: u64) -> bool {
        let next = |end: u64, store: &Store| {
            let is_whole = store.bit_field.is_none() && !self.types.is_array(store.ty);
            (is_whole && store.offset == end).then(|| end + self.types.size(store.ty))
        };
        initializer.stores.iter().try_fold(0, next) == Some(size)
    }

    pub(super) fn zero(&mut self, destination: Value, size: u64) {
        if size > 0 {
            self.builder.effect(Op::Fill {
                destination,
                byte: 0,
                size: size as u32,
            });
        }
    }

    fn copy_string(&mut self, place: Place, string: ExprId) {
        let size = self
            .types
            .size(place.ty)
            .min(self.types.size(self.node(string).ty)) as u32;
        let (source, destination) = (self.place(string).base, self.address(place));
        if size > 0 {
            self.builder.effect(Op::Copy {
                destination,
                source,
                size,
                is_volatile: false,
            });
        }
    }

    /// Tells whether the initialiser was constant.
    fn copy_image(&mut self, whole: Place, initializer: &Initializer) -> bool {
        let size = self.types.size(whole.ty);
        // A sparse object is better cleared and then filled in.
        if size > 32 * initializer.stores.len() as u64 {
            return false;
        }
        let Ok(data) = Evaluator::new(self.unit).static_data(initializer) else {
            return false;
        };
        let data = Data {
            size,
            is_read_only: true,
            ..self
                .context
                .globals
                .data(&data, self.unit, &self.context.session.names)
        };
        let id = self
            .context
            .globals
            .add_private("image", Definition::Data(data));
        self.context.globals.table[id].align = self.types.align(whole.ty).max(8);
        let image = self.builder.global_address(GlobalRef {
            id,
            binding: Binding::Local,
        });
        self.copy(whole.base, image, whole.ty);
        true
    }
}

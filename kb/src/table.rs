//! A relation with its indexes.

use std::sync::OnceLock;

use smallvec::SmallVec;
use triomphe::Arc;

use crate::batch::Batch;
use crate::delta::Delta;
use crate::rows::Rows;
use crate::word::{Row, Word};

/// Below this many rows, an index is built faster than it is derived.
const WORTH_SHARING: usize = 512;

/// The columns that an index sorts by, which include all that tell the table's rows apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order(SmallVec<[u32; 4]>);

impl Order {
    /// `first`, and then the other columns below `width`.
    pub fn leading(first: impl IntoIterator<Item = usize>, width: usize) -> Self {
        let mut columns: SmallVec<[u32; 4]> = first.into_iter().map(|column| column as u32).collect();
        let rest: Vec<u32> = (0..width as u32).filter(|column| !columns.contains(column)).collect();
        columns.extend(rest);
        Order(columns)
    }

    #[inline]
    pub fn columns(&self) -> impl ExactSizeIterator<Item = usize> + '_ {
        self.0.iter().map(|&column| column as usize)
    }

    /// Whether this is the order of the table itself.
    pub fn is_natural(&self) -> bool {
        self.columns().enumerate().all(|(place, column)| place == column)
    }

    #[inline]
    pub fn project(&self, row: &[Word]) -> Row {
        let mut projected = Row::new();
        self.columns().for_each(|column| projected.push(row[column]));
        projected
    }

    /// The inverse of [`Self::project`].
    pub fn restore(&self, projected: &[Word]) -> Row {
        let mut row = Row::from_elem(0, projected.len());
        self.columns().zip(projected).for_each(|(column, word)| row[column] = *word);
        row
    }
}

#[derive(Clone, Debug)]
pub struct Table(Arc<Contents>);

#[derive(Clone, Debug)]
struct Contents {
    rows: Rows,
    indexes: Indexes,
    /// For stored facts that expire: the time, then the fact.
    expiring: Option<Box<Rows>>,
    /// The common table that this one began as.
    origin: Option<Table>,
}

/// A chain that grows through a shared reference, so that all who share a table share each index too.
#[derive(Clone, Debug, Default)]
struct Indexes(OnceLock<Box<Index>>);

#[derive(Clone, Debug)]
struct Index {
    order: Order,
    rows: Rows,
    next: Indexes,
}

impl Indexes {
    #[inline]
    fn update(&mut self, mut change: impl FnMut(&Order, &mut Rows)) {
        let mut link = self;
        while let Some(index) = link.0.get_mut() {
            change(&index.order, &mut index.rows);
            link = &mut index.next;
        }
    }
}

impl Table {
    pub fn new(rows: Rows) -> Self {
        Table(Arc::new(Contents { rows, indexes: Indexes::default(), expiring: None, origin: None }))
    }

    /// Marks a table that many will copy. A copy that has changed then derives each index that it needs
    /// from the one that they share, instead of building its own.
    pub fn make_common(&mut self) {
        if self.0.origin.is_none() && self.rows().len() >= WORTH_SHARING {
            *self = Table(Arc::new(Contents { origin: Some(self.clone()), ..(*self.0).clone() }));
        }
    }

    #[inline]
    pub fn rows(&self) -> &Rows {
        &self.0.rows
    }

    /// The rows with their columns in `order`. An index is built when first asked for, and kept up from then on.
    #[inline]
    pub fn index(&self, order: &Order) -> &Rows {
        let mut link = &self.0.indexes;
        loop {
            let index = link.0.get_or_init(|| self.build_index(order));
            if index.order.0.iter().eq(&order.0) {
                return &index.rows;
            }
            link = &index.next;
        }
    }

    #[cold]
    fn build_index(&self, order: &Order) -> Box<Index> {
        let rows = match &self.0.origin {
            Some(origin) => origin.before(&origin.rows().changes_since(self.rows()), Some(order)),
            None => {
                let mut batch = Batch::new(order.0.len());
                self.rows().iter().for_each(|row| batch.push_from(order.columns().map(|column| row[column])));
                batch.sort();
                Rows::from_sorted(&batch, batch.width())
            }
        };
        Box::new(Index { order: order.clone(), rows, next: Indexes::default() })
    }

    /// The table itself, or its index in `order`.
    #[inline]
    pub fn ordered(&self, order: Option<&Order>) -> &Rows {
        order.map_or(self.rows(), |order| self.index(order))
    }

    /// [`Self::ordered`], as it was before a net `delta`.
    pub fn before(&self, delta: &Delta, order: Option<&Order>) -> Rows {
        let mut rows = self.ordered(order).clone();
        let arrange = |row| order.map_or_else(|| Row::from_slice(row), |order| order.project(row));
        for row in delta.added.iter() {
            rows.remove(&arrange(row));
        }
        for row in delta.removed.iter() {
            rows.insert(&arrange(row));
        }
        rows
    }

    /// Whether both are one snapshot. Tables can be equal without being that.
    pub fn is_shared_with(&self, other: &Table) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Says whether the row is new.
    #[inline]
    pub fn insert(&mut self, row: &[Word]) -> bool {
        self.change(row, true)
    }

    /// Says whether the row was there.
    #[inline]
    pub fn remove(&mut self, row: &[Word]) -> bool {
        self.change(row, false)
    }

    /// Adds or removes a row, and says whether that changed anything.
    #[inline]
    pub fn change(&mut self, row: &[Word], add: bool) -> bool {
        // A change that changes nothing must not end the sharing.
        if !self.0.is_unique() && self.rows().contains(&row[..self.rows().key()]) == add {
            return false;
        }
        let apply = |rows: &mut Rows, row: &[Word]| if add { rows.insert(row) } else { rows.remove(row) };
        let contents = Arc::make_mut(&mut self.0);
        let changed = apply(&mut contents.rows, row);
        if changed {
            contents.indexes.update(|order, rows| _ = apply(rows, &order.project(row)));
        }
        changed
    }

    /// Replaces a row by one with the same key.
    pub(crate) fn overwrite(&mut self, old: &[Word], new: &[Word]) {
        let contents = Arc::make_mut(&mut self.0);
        let key = contents.rows.key();
        contents.rows.overwrite(new);
        contents.indexes.update(|order, rows| {
            if rows.width() > key {
                rows.remove(&order.project(old));
                rows.insert(&order.project(new));
            }
        });
    }

    #[inline]
    pub(crate) fn expiring(&self) -> Option<&Rows> {
        self.0.expiring.as_deref()
    }

    pub(crate) fn expiring_mut(&mut self) -> &mut Rows {
        let contents = Arc::make_mut(&mut self.0);
        contents.expiring.get_or_insert_with(|| Box::new(Rows::new(1 + contents.rows.key())))
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.is_shared_with(other) || self.rows() == other.rows()
    }
}

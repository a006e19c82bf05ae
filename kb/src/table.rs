//! A relation with its indexes.

use std::sync::OnceLock;

use smallvec::SmallVec;
use triomphe::Arc;

use crate::batch::Batch;
use crate::delta::Delta;
use crate::rows::Rows;
use crate::word::{Row, Word, row_from};

/// Below this many rows, an index is built faster than it is derived.
const WORTH_SHARING: usize = 512;

/// The columns that an index sorts by, which include all that tell the table's rows apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    columns: SmallVec<[u32; 4]>,
    /// Tells short orders apart at a glance. It is zero for long ones.
    badge: u64,
}

impl Order {
    /// `first`, and then the other columns below `width`.
    pub fn leading(first: impl IntoIterator<Item = usize>, width: usize) -> Self {
        let mut columns: SmallVec<[u32; 4]> = first.into_iter().map(|column| column as u32).collect();
        let rest: Vec<u32> = (0..width as u32).filter(|column| !columns.contains(column)).collect();
        columns.extend(rest);
        let is_short = columns.len() <= 10 && columns.iter().all(|&column| column < 64);
        let badge = if is_short {
            columns.iter().fold(1, |badge, &column| badge << 6 | u64::from(column))
        } else {
            0
        };
        Order { columns, badge }
    }

    #[inline]
    pub fn columns(&self) -> impl ExactSizeIterator<Item = usize> + '_ {
        self.columns.iter().map(|&column| column as usize)
    }

    /// Whether this is the order of the table itself.
    pub fn is_natural(&self) -> bool {
        self.columns().enumerate().all(|(place, column)| place == column)
    }

    #[inline(always)]
    pub fn project(&self, row: &[Word]) -> Row {
        let columns = &self.columns[..];
        row_from(columns.len(), |place| row[columns[place] as usize])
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
/// The first link lies in the table itself, which spares a miss of the cache.
#[derive(Clone, Debug, Default)]
struct Indexes(OnceLock<Index>);

#[derive(Clone, Debug)]
struct Index {
    order: Order,
    rows: Rows,
    next: OnceLock<Box<Index>>,
}

impl Indexes {
    #[inline(always)]
    fn update(&mut self, mut change: impl FnMut(&Order, &mut Rows)) {
        let mut link = self.0.get_mut();
        while let Some(index) = link {
            change(&index.order, &mut index.rows);
            link = index.next.get_mut().map(Box::as_mut);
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

    #[inline(always)]
    pub fn rows(&self) -> &Rows {
        &self.0.rows
    }

    /// The rows with their columns in `order`. An index is built when first asked for, and kept up from then on.
    #[inline(always)]
    pub fn sorted_by(&self, order: &Order) -> &Rows {
        match self.0.indexes.0.get() {
            Some(first) if first.order.badge == order.badge && order.badge != 0 => &first.rows,
            _ => self.find_index(order),
        }
    }

    fn find_index(&self, order: &Order) -> &Rows {
        let mut index = self.0.indexes.0.get_or_init(|| self.build_index(order));
        while index.order.badge != order.badge || (order.badge == 0 && index.order != *order) {
            index = index.next.get_or_init(|| Box::new(self.build_index(order)));
        }
        &index.rows
    }

    #[cold]
    fn build_index(&self, order: &Order) -> Index {
        let rows = match &self.0.origin {
            Some(origin) => origin.before(&origin.rows().changes_since(self.rows()), Some(order)),
            None => {
                let mut batch = Batch::new(order.columns.len());
                self.rows().iter().for_each(|row| batch.push_from(order.columns().map(|column| row[column])));
                batch.sort();
                Rows::from_sorted(&batch, batch.width())
            }
        };
        Index { order: order.clone(), rows, next: OnceLock::new() }
    }

    /// The table itself, or its index in `order`.
    #[inline(always)]
    pub fn ordered(&self, order: Option<&Order>) -> &Rows {
        match order {
            Some(order) => self.sorted_by(order),
            None => self.rows(),
        }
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

    /// Asks for the rows and the first index, which are about to be searched.
    #[inline]
    pub fn warm(&self) {
        self.0.rows.warm();
        self.0.indexes.0.get().iter().for_each(|index| index.rows.warm());
    }

    /// Says whether the row is new.
    pub fn insert(&mut self, row: &[Word]) -> bool {
        let Some(contents) = self.contents_to_change(row, true) else { return false };
        let is_new = contents.rows.insert(row);
        if is_new {
            contents.indexes.update(|order, rows| _ = rows.insert(&order.project(row)));
        }
        is_new
    }

    /// Says whether the row was there.
    pub fn remove(&mut self, row: &[Word]) -> bool {
        let Some(contents) = self.contents_to_change(row, false) else { return false };
        let was_there = contents.rows.remove(row);
        if was_there {
            contents.indexes.update(|order, rows| _ = rows.remove(&order.project(row)));
        }
        was_there
    }

    /// Adds or removes a row, and says whether that changed anything.
    #[inline(always)]
    pub fn change(&mut self, row: &[Word], add: bool) -> bool {
        if add { self.insert(row) } else { self.remove(row) }
    }

    /// Removes the row that has this key, and gives it.
    #[inline]
    pub(crate) fn take(&mut self, key: &[Word]) -> Option<Row> {
        let contents = self.contents_to_change(key, false)?;
        let row = contents.rows.take(key)?;
        contents.indexes.update(|order, rows| _ = rows.remove(&order.project(&row)));
        Some(row)
    }

    /// `None` spares a shared table a change that would change nothing, and so would end the sharing in vain.
    #[inline(always)]
    fn contents_to_change(&mut self, row: &[Word], add: bool) -> Option<&mut Contents> {
        if !self.0.is_unique() {
            self.unshare_unless(row, add);
        }
        Arc::get_mut(&mut self.0)
    }

    #[cold]
    fn unshare_unless(&mut self, row: &[Word], is_there: bool) {
        if self.rows().contains(&row[..self.rows().key()]) != is_there {
            Arc::make_mut(&mut self.0);
        }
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

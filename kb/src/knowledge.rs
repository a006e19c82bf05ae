//! The tables of one holder.

use triomphe::Arc;

use crate::table::Table;

/// The place of a table in a [`Knowledge`].
pub type Slot = usize;

/// What one agent believes, or what is true. Holders that start from one clone share each table until they
/// change it, and even then share most of a large one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Knowledge(Option<Arc<[Table]>>);

impl Knowledge {
    pub const EMPTY: Knowledge = Knowledge(None);

    #[inline(always)]
    pub fn tables(&self) -> &[Table] {
        self.0.as_deref().unwrap_or(&[])
    }

    #[inline(always)]
    pub fn table(&self, slot: Slot) -> &Table {
        &self.tables()[slot]
    }

    #[inline(always)]
    pub fn table_mut(&mut self, slot: Slot) -> &mut Table {
        if !self.0.as_ref().is_some_and(Arc::is_unique) {
            self.unshare();
        }
        &mut self.0.as_mut().and_then(Arc::get_mut).expect("the tables were just unshared")[slot]
    }

    #[cold]
    fn unshare(&mut self) {
        *self = self.tables().iter().cloned().collect();
    }
}

impl FromIterator<Table> for Knowledge {
    fn from_iter<I: IntoIterator<Item = Table>>(tables: I) -> Self {
        let tables: Vec<Table> = tables.into_iter().collect();
        Knowledge((!tables.is_empty()).then(|| Arc::from(tables)))
    }
}

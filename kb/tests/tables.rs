//! Tables against plain ordered collections.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tenet_kb::{Batch, FOREVER, Knowledge, Order, Pattern, Rows, Stamp, StoredShape, Table, Word};

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn assert_same(table: &Table, model: &BTreeSet<[Word; 2]>, probe: Word) {
    assert!(table.rows().iter().eq(model.iter().map(|row| &row[..])));
    assert_eq!(table.rows().len(), model.len());
    assert_eq!(table.rows().count(&[probe]), model.iter().filter(|row| row[0] == probe).count());
    assert_eq!(table.rows().last(&[probe]), model.iter().rfind(|row| row[0] == probe).map(|row| &row[..]));
    let by_second =
        table.sorted_by(&Order::leading([1], 2)).matching(&[probe]).map(|row| row[1]).collect::<Vec<_>>();
    assert_eq!(by_second, model.iter().filter(|row| row[1] == probe).map(|row| row[0]).collect::<Vec<_>>());
}

proptest! {
    #![proptest_config(seeded(40))]

    /// Spells of growth and of shrinking cross the size at which an array becomes a tree.
    #[test]
    fn a_table_is_a_set_and_a_clone_is_a_snapshot(
        spells in prop::collection::vec((any::<bool>(), -3..3i64, -300..300i64, 1..500i64), 1..25),
    ) {
        let (mut table, mut model) = (Table::new(Rows::new(2)), BTreeSet::new());
        let mut snapshots = Vec::new();
        for (add, first, from, count) in spells {
            for second in from..from + count {
                let row = [first, second];
                prop_assert_eq!(table.change(&row, add), if add { model.insert(row) } else { model.remove(&row) });
            }
            assert_same(&table, &model, first);
            snapshots.push((table.clone(), model.clone(), first));
        }
        for (table, model, probe) in &snapshots {
            assert_same(table, model, *probe);
            assert_same(&Table::new(Rows::from_sorted(&table.rows().to_batch(), 2)), model, *probe);
        }
    }

    #[test]
    fn stored_facts_follow_their_key_and_expire(
        steps in prop::collection::vec((0..4, 0..4i64, 0..4i64, prop::option::of(1..6i64)), 1..80),
    ) {
        let shape = StoredShape::new(2, Some(&[1]));
        let (mut table, mut model, mut logged) = (shape.empty_table(), BTreeMap::new(), BTreeSet::new());
        for (now, (action, value, key, lasts)) in (0..).zip(steps) {
            let mut log = |row: &[Word], added| {
                assert!(if added { logged.insert(row.to_vec()) } else { logged.remove(row) });
            };
            table.expire(now, &mut log);
            model.retain(|_, row: &mut [Word; 5]| row[4] > now);
            if action == 0 {
                table.forget(&Pattern::new(&[0], 2), &[value], &mut log);
                model.retain(|_, row| row[0] != value);
            } else {
                let until = lasts.map_or(FOREVER, |lasts| now + lasts);
                table.store(&shape, &[value, key], Stamp { at: now, from: 7, until }, &mut log);
                model.insert(key, [value, key, now, 7, until]);
            }
            let expected: BTreeSet<Vec<Word>> = model.values().map(|row| row.to_vec()).collect();
            prop_assert!(table.rows().iter().eq(expected.iter().map(Vec::as_slice)));
            prop_assert_eq!(&logged, &expected);
            prop_assert_eq!(table.next_expiry(), model.values().map(|row| row[4]).min().unwrap_or(FOREVER));
        }
    }
}

#[test]
fn copies_of_a_common_table_index_their_own_changes() {
    let mut common = Table::new(Rows::new(2));
    (0..2000).for_each(|word| assert!(common.insert(&[word, word % 1000])));
    common.make_common();
    let mut copy = common.clone();
    assert!(copy.remove(&[7, 7]) && copy.insert(&[-1, 7]));
    let changes = copy.rows().changes_since(common.rows());
    assert_eq!((changes.removed.row(0), changes.added.row(0), changes.len()), (&[7, 7][..], &[-1, 7][..], 2));
    let sevens = |table: &Table| -> Vec<Word> {
        table.sorted_by(&Order::leading([1], 2)).matching(&[7]).map(|row| row[1]).collect()
    };
    assert_eq!((sevens(&copy), sevens(&common)), (vec![-1, 1007], vec![7, 1007]));
}

#[test]
fn a_write_leaves_the_other_tables_shared() {
    let mut batch = Batch::new(1);
    (0..10_000).for_each(|word| batch.push(&[word]));
    let common: Knowledge =
        [Rows::from_sorted(&batch, 1), Rows::new(0)].into_iter().map(Table::new).collect();
    let mut own = common.clone();
    assert!(!own.table_mut(0).insert(&[5]));
    assert!(own.table_mut(1).insert(&[]));
    assert!(own.table(0).is_shared_with(common.table(0)));
    assert_eq!((own.table(1).rows().len(), common.table(1).rows().len()), (1, 0));
}

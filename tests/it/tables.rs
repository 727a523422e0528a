//! Tables that the automatic choice must learn.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::bench::{Bench, number};

/// The test accuracy on rows that are made from ten random numbers in 0..1 each.
fn accuracy(header: &str, rows: usize, row: impl Fn([f64; 10]) -> String) -> f64 {
    let (bench, mut rng) = (Bench::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    let rows: String = (0..rows).map(|_| row([(); 10].map(|()| rng.random())) + "\n").collect();
    bench.write("t.csv", format!("{header}\n{rows}"));
    number(&bench.json("run --train t.csv"), "accuracy")
}

#[test]
fn a_chessboard_among_noise_is_learned() {
    let found = accuracy("a,b,c,d,e,f,label", 2500, |[a, b, c, d, e, f, ..]| {
        format!("{a},{b},{c},{d},{e},{f},{}", ((b * 5.0) as u8 + (e * 4.0) as u8) % 2)
    });
    assert!(found > 0.95, "{found}");
}

#[test]
fn hundreds_of_categories_are_learned_as_words_or_as_codes() {
    for prefix in ["town", "4006381333"] {
        let found = accuracy("size,town,label", 3000, |[size, town, ..]| {
            let town = (town * 250.0) as u32;
            format!("{size},{prefix}{town:03},{}", (town * 7919).count_ones() % 2)
        });
        assert!(found > 0.97, "{prefix}: {found}");
    }
}

#[test]
fn a_weekend_is_learned_from_dates() {
    let found = accuracy("size,day,label", 600, |[size, day, ..]| {
        // The first of July 2024 was a Monday.
        let day = (day * 62.0) as u32;
        format!("{size},{}/{}/2024,{}", day % 31 + 1, 7 + day / 31, day % 7 >= 5)
    });
    assert!(found > 0.97, "{found}");
}

#[test]
fn classes_that_are_added_beyond_the_old_scales_are_told_apart_and_known() {
    let (bench, mut rng) = (Bench::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    for (name, classes) in [("old", 0..2), ("new", 2..4), ("all", 0..4)] {
        let row = |_| {
            let class = rng.random_range(classes.clone());
            let size = f64::from(class) + 0.8 * rng.random::<f64>();
            format!("{size},{},c{class}\n", rng.random::<f64>())
        };
        let rows: String = (0..600).map(row).collect();
        bench.write(&format!("{name}.csv"), format!("size,noise,label\n{rows}"));
    }
    bench.json("run --train old.csv --out old");
    let both = bench.json("run --from old --train new.csv --test all.csv --out both");
    assert!(number(&both, "accuracy") > 0.97, "{both}");
    let answers = crate::surprise::lines(&bench, "predict both all.csv --json");
    let doubted = answers.iter().filter(|it| it["unknown"] == true).count();
    assert!(doubted <= 30, "{doubted} of 600 are unknown");
}

#[test]
fn a_ring_that_is_added_around_the_old_classes_is_told_from_them() {
    let (bench, mut rng) = (Bench::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    for (name, classes, rows) in [("old", 0..2, 800), ("new", 2..3, 400), ("all", 0..3, 1200)] {
        let row = |_| {
            let class = rng.random_range(classes.clone());
            let radius = f64::from(class) + 0.6 + 0.4 * (rng.random::<f64>() + rng.random::<f64>());
            let (y, x) = rng.random_range(0.0..std::f64::consts::TAU).sin_cos();
            format!("{},{},c{class}\n", radius * x, radius * y)
        };
        bench.write(
            &format!("{name}.csv"),
            format!("x,y,label\n{}", (0..rows).map(row).collect::<String>()),
        );
    }
    bench.json("run --train old.csv --out old");
    let both = bench.json("run --from old --train new.csv --test all.csv");
    assert!(number(&both, "accuracy") > 0.97, "{both}");
}

#[test]
fn a_column_that_told_the_old_classes_nothing_tells_new_ones_from_them() {
    let (bench, mut rng) = (Bench::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    for (name, classes) in [("old", 0..3), ("new", 3..6), ("all", 0..6)] {
        let row = |_| {
            let class = rng.random_range(classes.clone());
            let [x, y] = [30 * (class / 3), 6 * (class % 3)].map(f64::from);
            format!("{},{},c{class}\n", x + rng.random::<f64>(), y + rng.random::<f64>())
        };
        let rows: String = (0..600).map(row).collect();
        bench.write(&format!("{name}.csv"), format!("x,y,label\n{rows}"));
    }
    bench.json("run --train old.csv --out old");
    let both = bench.json("run --from old --train new.csv --test all.csv");
    assert!(number(&both, "accuracy") > 0.99, "{both}");
}

#[test]
fn hundreds_of_classes_are_learned_from_a_few_rows_each() {
    // The corners of a cube in ten dimensions, each blurred by less than half an edge.
    let found = accuracy("a,b,c,d,e,f,g,h,i,j,label", 5000, |numbers| {
        let bits = numbers.map(|it| (it * 2.0) as u32);
        let cells = numbers.iter().zip(bits).map(|(it, bit)| format!("{},", it + f64::from(bit)));
        format!("{}c{}", cells.collect::<String>(), bits.iter().fold(0, |all, bit| 2 * all + bit))
    });
    assert!(found > 0.97, "{found}");
}

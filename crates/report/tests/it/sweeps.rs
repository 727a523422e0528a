//! The report of a sweep.

use crate::folder::{Folder, SCRIPT};

#[test]
fn settings_are_ranked_by_their_mean_validation_accuracy() {
    let sweep = Folder::sweep(
        &["order", "seed"],
        "order,seed,validation_accuracy,accuracy,error\n\
         lucky,1,0.99,0.99,\nlucky,2,0.81,0.99,\nsteady,1,0.94,0.5,\nsteady,2,0.96,0.6,\n\
         broken,1,,,<script> ran out of memory\n",
    );
    let page = sweep.report();
    let first =
        "<td class=\"number\">1</td><td>steady</td><td class=\"number\">95.00%<small> ± 1.41";
    assert!(page.contains(first));
    assert!(page.contains("<b>55.00%</b>over 2 seeds"));
    assert!(page.contains("&lt;script&gt; ran out of memory") && !page.contains(SCRIPT));
    assert_eq!(sweep.charts(), ["overview", "validation-accuracy-by-order"]);
    assert_eq!(sweep.dots("validation-accuracy-by-order").len(), 2);
}

#[test]
fn test_accuracy_never_ranks() {
    let page = Folder::sweep(&["a"], "a,accuracy\n10,0.9\n9,0.5\n").report();
    assert!(page.contains("Not ranked") && !page.contains("Best"));
    assert!(page.find("<td>9</td>").unwrap() < page.find("<td>10</td>").unwrap());
}

#[test]
fn thresholds_are_drawn_against_the_connections_they_leave() {
    let sweep = Folder::sweep(
        &["pruning.threshold"],
        "pruning.threshold,accuracy,live_connections,graph_bytes,test_items,test_seconds\n\
         0,0.99,1000,16000,100,0.2\n0.1,0.98,500,8000,100,0.1\n0.5,0.9,250,4000,100,0\n",
    );
    sweep.report();
    let [few, some, all] = sweep.dots("memory-by-connections")[..] else { panic!("three dots") };
    assert!((2.0 * (some.0 - few.0) - (all.0 - some.0)).abs() < 0.3);
    assert!(few.1 > some.1 && some.1 > all.1);
    assert_eq!(sweep.dots("test-speed-by-connections").len(), 2);
    assert!(sweep.texts("overview").contains(&"Test speed".into()));
}

#[test]
fn equal_numbers_of_neurons_stand_above_each_other() {
    let sweep = Folder::sweep(
        &["layers.0.areas", "layers.0.area_size"],
        "layers.0.areas,layers.0.area_size,validation_accuracy\n\
         \"[1,1]\",4,0.5\n\"[2,2]\",4,0.6\n\"[1,1]\",16,0.7\n\"[2,2]\",16,0.8125\n",
    );
    sweep.report();
    let dots = sweep.dots("validation-accuracy-by-neurons");
    assert!(dots[0].0 < dots[1].0 && dots[1].0 == dots[2].0 && dots[2].0 < dots[3].0);
    assert!(sweep.texts("validation-accuracy-by-neurons").contains(&"area_size 16".into()));
    assert!(sweep.texts("heat-map-layers-0-areas-layers-0-area-size").contains(&"81.25".into()));
}

#[test]
fn lists_are_ordered_by_their_numbers() {
    let sweep = Folder::sweep(&["a"], "a,accuracy\n\"[10,10]\",0.9\nall,0.8\n\"[9,9]\",0.7\n");
    sweep.report();
    assert!(sweep.texts("test-accuracy-by-a").join(" ").contains("all [9,9] [10,10]"));
}

#[test]
fn zipped_paths_make_one_line() {
    let sweep = Folder::sweep(&["a", "b"], "a,b,accuracy\n1,30,0.5\n2,20,0.6\n3,10,0.7\n");
    sweep.report();
    assert_eq!(sweep.dots("test-accuracy-by-a").len(), 3);
    assert!(!sweep.texts("test-accuracy-by-a").contains(&"b 30".into()));
}

#[test]
fn a_sweep_with_no_finished_job_still_has_a_page() {
    assert!(Folder::sweep(&["a"], "a,error\n1,no room\n2,no room\n").report().contains("no room"));
    assert!(Folder::sweep(&["a"], "a,error\n").report().contains("<b>0</b>in 0 settings"));
}

#[test]
fn a_large_sweep_stays_small() {
    let rows: String =
        (0..8000).map(|i| format!("{},{},{},0.{i}\n", i % 20, i / 20 % 20, i / 400)).collect();
    let page =
        Folder::sweep(&["a", "b", "c"], &format!("a,b,c,validation_accuracy\n{rows}")).report();
    assert!(page.contains("the first 100 of 8,000 settings") && page.len() < 500_000);
}

#[test]
fn a_varied_path_needs_its_column() {
    let error = Folder::sweep(&["a"], "b,accuracy\n1,0.5\n").error();
    assert!(error.contains("results.csv is damaged: line 1 has no column `a`"), "{error}");
}

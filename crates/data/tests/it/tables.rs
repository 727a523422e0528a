use areanet_data::{Encoding, Row, class_name, class_named};
use proptest::prelude::*;
use serde_json::json;

use crate::files::*;

pub const CLEAN: &str = "length,city,income,kind
1.5,Köln,1200,cat
2.25,New York,34000,dog
-3.5,Köln,,cat
4.75,Oslo,560,=1+1
5.5,New York,7800,cat
";

#[test]
fn ordinary_variants_give_the_clean_result() {
    let lines = |change: &dyn Fn(usize, &str) -> String| -> String {
        CLEAN.lines().enumerate().map(|(index, line)| change(index, line) + "\n").collect()
    };
    let variants = [
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', ";").replace('.', ",").replace("34000", "34.000"),
        CLEAN.replace("34000", "\"$34,000\"").replace(",,", ",N/A,").replace('-', "−"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace('\n', "\n\n,,,\n"),
        CLEAN.replace("length", "LENGTH").replacen("cat", "Cat.", 1).replacen("ö", "O\u{308}", 1),
        CLEAN.replacen("New York", "New\u{a0}York", 1),
        format!("\u{feff}{CLEAN}"),
        format!("sep=|\n{}", CLEAN.replace(',', "|")),
        format!("Pets of 2020\n\n{CLEAN}"),
        format!("Pets,,,\n,,,\n{CLEAN}Total,,43560,\n"),
        CLEAN.replace("4.75", "----,----,----,----\n# checked\n4.75"),
        CLEAN.replace("4.75", "length,city,income,kind\n4.75"),
        CLEAN.split_once('\n').unwrap().1.into(),
        lines(&|_, line| format!("\"{}\"", line.replace(',', "\",\""))),
        lines(&|index, line| {
            if index == 0 { format!(",{line}") } else { format!("{index},{line}") }
        }),
    ];
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = read_bytes(CLEAN).unwrap();
    assert_eq!(clean.classes(), ["=1+1", "cat", "dog"]);
    let folder = Folder::new();
    for variant in
        variants.map(String::into_bytes).into_iter().chain([utf16, gzip(CLEAN.as_bytes())])
    {
        let (path, shown) = (folder.write("variant", &variant), String::from_utf8_lossy(&variant));
        assert_eq!(frames(&read(&path).expect(&shown)), frames(&clean), "{shown}");
        assert_eq!(frames_for(&clean, &path).expect(&shown), frames(&clean), "{shown}");
    }
}

#[test]
fn a_model_finds_its_columns_by_name_with_or_without_labels() {
    let (clean, folder) = (read_bytes(CLEAN).unwrap(), Folder::new());
    let first = frames(&clean);
    let test = |text: &str| frames_for(&clean, &folder.write("test.csv", text));
    for (text, label) in [
        ("Kind,note,INCOME,City,length\ncat,hello,1200,Köln,1.5\n", Some(1)),
        ("kind,income,city,length\nfish,1200,Köln,1.5\n", Some(3)),
        ("income,length,city\n1200,1.5,Köln\n", None),
        ("1.5,Köln,1200\n", None),
    ] {
        let frames = test(text).unwrap();
        assert_eq!((frames.frame(0).values, &frames.labels), (first.frame(0).values, &vec![label]));
    }
    assert_refused(test("length,city\n1.5,Köln\n"), &["test.csv", "lacks", "\"income\""]);
    assert_refused(test("1.5,Köln\n"), &["2 columns", "takes 3"]);
    assert_refused(
        test("length,city,income\n1,a,2\n1,a,much\n"),
        &["line 3", "\"income\"", "much"],
    );
}

#[test]
fn ids_name_the_rows_and_options_choose_the_columns() {
    let folder = Folder::new();
    let path = folder.write("t.csv", "PassengerId,a,b,c\n007,1,0.5,x\n009,2,0.7,y\n");
    let dataset = read(&path).unwrap();
    assert_eq!(
        (dataset.item_name(0), fit(&dataset).headings().join(" ")),
        ("007".into(), "a b".into())
    );
    let chosen = read_with(&path, json!({"label_column": "A", "ignore_columns": [3]})).unwrap();
    assert_eq!(
        (chosen.classes().join(" "), fit(&chosen).headings().join(" ")),
        ("1 2".into(), "c".into())
    );
    assert!(read_with(&path, json!({"label_column": 0})).unwrap().classes().is_empty());
    assert_refused(read_with(&path, json!({"label_column": "z"})), &["no column \"z\"", "\"a\""]);
}

#[test]
fn rows_of_pixels_are_pictures_wherever_the_label_stands() {
    let (digits, pixels, labels) = digits();
    let table = |row: &dyn Fn(String, u8) -> String| -> String {
        let cells =
            |picture: &[u8]| picture.iter().map(u8::to_string).collect::<Vec<_>>().join(",");
        pixels.chunks(784).zip(&labels).map(|(it, &label)| row(cells(it), label) + "\n").collect()
    };
    let label_first = table(&|cells, label| format!("{label},{cells}"));
    let headings: String = (0..784).map(|pixel| format!(",pixel{pixel}")).collect();
    let kaggle = format!("label{headings}\n{label_first}");
    for text in [kaggle, label_first, table(&|cells, label| format!("{cells},{label}.0"))] {
        assert!(frames(&read_bytes(text).unwrap()) == frames(&digits));
    }
    let unlabelled = read_bytes(table(&|cells, _| cells)).unwrap();
    assert!(unlabelled.classes().is_empty() && bytes_of(&frames(&unlabelled)) == pixels);
}

#[test]
fn a_long_table_keeps_its_rows_whole_and_its_lines_counted() {
    let row = |at: usize| {
        let grade = if at < 30_000 { "1" } else { "high" };
        format!("{}.5,{grade},5\" disk,\"one\n\"\"two\"\",\n\",c{}\n", at % 7, at % 3)
    };
    let text: String = ["a,b,c,d,label\n".into()].into_iter().chain((0..40_000).map(row)).collect();
    let dataset = read_bytes(&text).unwrap();
    assert!(dataset.labels().iter().copied().eq((0..40_000).map(|at| Some(at % 3))));
    assert!(fit(&dataset).describe().contains("3 of text"));
    assert_refused(read_bytes(text + "1,2\n"), &["line 120002", "2 cells"]);
}

#[test]
fn what_is_wrong_or_ambiguous_is_refused_with_its_place() {
    let cases: [(Vec<u8>, &[&str]); 7] = [
        (CLEAN.replace("2.25", "inf").into(), &["line 3", "\"length\"", "inf"]),
        (CLEAN.replace("2.25", "1e99").into(), &["line 3", "1e99"]),
        (CLEAN.replace("2.25", "2.25 m").into(), &["line 3", "2.25 m", "text_columns"]),
        (CLEAN.replace("Oslo", "Oslo,Norway").into(), &["line 5", "5 cells"]),
        (CLEAN.replace("dog", "\"dog").into(), &["line 3", "quote"]),
        ("a;label\n1,234;x\n2,500;y\n".into(), &["line 2", "1,234", "`decimal`"]),
        ("a,b,label\n".into(), &["no rows"]),
    ];
    for (content, words) in cases {
        assert_refused(read_bytes(content), words);
    }
}

#[test]
fn an_id_in_camel_case_is_no_feature_wherever_it_stands() {
    let dataset = read_bytes("label,size,PassengerId\na,1.5,70\nb,2.5,31\n").unwrap();
    assert_eq!(fit(&dataset).headings(), ["size"]);
    assert_eq!(dataset.item_name(1), "31");
}

/// A table with a header, and a row for each index.
pub fn table(header: &str, rows: usize, row: impl FnMut(usize) -> String) -> String {
    [header.to_owned()].into_iter().chain((0..rows).map(row)).map(|line| line + "\n").collect()
}

/// A number in `0..range` that looks random.
pub fn scattered(index: usize, range: usize) -> usize {
    xxhash_rust::xxh3::xxh3_64(&index.to_le_bytes()) as usize % range
}

#[test]
fn one_rule_names_a_class() {
    for spelling in ["7", "7.0", " 7.00 ", "+7", "7.000000000000000000e+00"] {
        assert_eq!(class_name(spelling).unwrap(), "7");
        assert_eq!(class_named(&["6".into(), "7".into()], spelling), Some(1));
    }
    for kept in ["007", "12E3", "12345678901234567891", "none", "Na"] {
        assert_eq!(class_name(kept).unwrap(), kept);
    }
    assert_eq!(class_named(&["False".into(), "True".into()], "1"), Some(1));
    assert_eq!(read_bytes("a,label\n1,x\x07\n2,y\n").unwrap().classes(), ["x\x07", "y"]);
    assert_eq!(read_bytes("a,label\n1,01\n2,1\n").unwrap().classes(), ["01", "1"]);
    assert_eq!(["", "NaN", "NA", "#N/A"].map(class_name), [None, None, None, None]);

    let dataset = read_bytes("a,label\n1,7\n2,cat\n3,7.0\n4,NaN\n5,none\n").unwrap();
    assert_eq!(dataset.classes(), ["7", "cat", "none"]);
    assert_eq!(dataset.labels(), [Some(0), Some(1), Some(0), None, Some(2)]);
    assert!(dataset.notes()[0].contains("\"NaN\" is taken for none"));
    assert!(dataset.notes()[1].ends_with("no label: 4"), "{:?}", dataset.notes());
    for codes in
        [["20240101", "20240102"], ["01", "02"], ["12345678901234567891", "12345678901234567892"]]
    {
        let dataset =
            read_bytes(table("a,kind", 8, |at| format!("0.{at},{}", codes[at % 2]))).unwrap();
        assert_eq!(dataset.classes(), codes);
    }
}

#[test]
fn counters_go_by_their_cells_and_are_named() {
    let row = |at: usize| {
        let (size, shuffled, gapped) =
            (scattered(at, 1000), at * 77 % 200, 5 * at + scattered(at, 4));
        format!(
            "{size}.5,{},{},{shuffled},{gapped},n{at},{},{}",
            size % 7,
            900 - 3 * at,
            at % 24,
            at / 100
        )
    };
    let folder = Folder::new();
    let path =
        folder.write("t.csv", table("lipid,index,down,shuffled,gapped,name,hour,label", 200, row));
    let dataset = read(&path).unwrap();
    assert_eq!(fit(&dataset).headings(), ["lipid", "index", "hour"]);
    assert_eq!(dataset.item_name(3), "n3");
    for name in ["down", "shuffled", "gapped", "name"] {
        assert!(dataset.notes().iter().any(|note| note.contains(&format!("{name:?}"))), "{name}");
    }
    let kept = read_with(&path, json!({"keep_columns": ["down"]})).unwrap();
    assert!(fit(&kept).describe().contains("4 numeric"));
}

#[test]
fn serial_numbers_of_any_size_are_told_from_sorted_measurements() {
    let mut incomes: Vec<_> = (0..300).map(|at| scattered(at, 9_000_000)).collect();
    incomes.sort_unstable();
    let row = |at: usize| {
        let (kind, wide) = (scattered(at, 9), 900 * at + scattered(at, 800));
        format!("{kind},{wide},{},{},{}", 10_usize.pow(17) + at, incomes[at], at / 150)
    };
    let dataset = read_bytes(table(",wide,long,income,label", 300, row)).unwrap();
    assert_eq!(fit(&dataset).headings(), ["column 1", "income"]);
}

#[test]
fn a_column_with_the_other_decimal_mark_is_refused() {
    let row = |at: usize| format!("0.{at};1.{at};{},5;{}", scattered(at, 99), at % 2);
    assert_refused(read_bytes(table("a;b;c;label", 60, row)), &["\"c\"", "decimal mark"]);
}

#[test]
fn what_is_left_out_is_named() {
    let text =
        format!("Pets\n\n{}# checked\n,,,\nTotal,,43560,\n", CLEAN.replace("34000", "#DIV/0!"));
    let dataset = read_bytes(text).unwrap();
    assert_eq!(frames(&dataset), frames(&read_bytes(CLEAN.replace("34000", "")).unwrap()));
    assert!(dataset.notes()[0].ends_with("1, 9, 10, 11"), "{:?}", dataset.notes());
    assert!(dataset.notes()[1].contains("\"income\""));
}

#[test]
fn groups_times_and_weights_come_from_columns_that_a_model_does_not_need() {
    let folder = Folder::new();
    let rows = "who,day,w,a,label\nAnn,02/01/1970,1,0.5,x\nBo,13/01/1970,2.5,0.7,y\nann,01/01/1970,0,0.9,y\n";
    let options = json!({"group_column": "who", "time_column": "day", "weight_column": "w"});
    let dataset = read_with(&folder.write("t.csv", rows), options.clone()).unwrap();
    assert_eq!((dataset.groups(), dataset.weights()), (&[0, 1, 0][..], &[1.0, 2.5, 0.0][..]));
    assert_eq!(dataset.times(), [86_400.0, 12.0 * 86_400.0, 0.0]);
    let later = frames_for(&dataset, &folder.write("new.csv", "a,day\n0.5,02/01/1970\n")).unwrap();
    assert_eq!(later.frame(0).values, frames(&dataset).frame(0).values);
    assert_refused(
        read_with(&folder.write("t.csv", rows.replace("2.5", "-1")), options),
        &["\"w\"", "row 2"],
    );
}

#[test]
fn prices_are_refused_and_many_classes_are_not() {
    let with_label = |rows, label: &dyn Fn(usize) -> usize| {
        let row =
            |at| format!("{}.5,{}.25,{}", scattered(at, 300), scattered(at + rows, 99), label(at));
        read_bytes(table("area,age,target", rows, row))
    };
    let noise = |at: usize, range| scattered(at + 99_999, range);
    assert_refused(
        with_label(900, &|at| 700 * scattered(at, 300) + noise(at, 9000)),
        &["\"target\"", "measurements"],
    );
    for spell in [
        (|price, _| format!("{price} kg")) as fn(usize, usize) -> String,
        |price, _| format!("EUR {price}"),
        |price, at| if at % 40 == 0 { "on request".into() } else { price.to_string() },
    ] {
        let row = |at| format!("0.{},{}", scattered(at, 99), spell(noise(at, 90_000), at));
        assert_refused(read_bytes(table("area,target", 400, row)), &["measurements"]);
    }
    let archive = |label: &dyn Fn(usize) -> usize| {
        let labels: Vec<_> = (0..200).flat_map(|at| (label(at) as u64).to_le_bytes()).collect();
        let items = npy("|u1", false, &[200, 2], &[1; 400]);
        read_bytes(npz(&[("x", items), ("y", npy("<u8", false, &[200], &labels))]))
    };
    assert_refused(archive(&|at| noise(at, 90_000)), &["measurements"]);
    assert_eq!(archive(&|at| at).unwrap().classes().len(), 200);
    assert_refused(with_label(5000, &|at| scattered(at, 300) + noise(at, 60)), &["measurements"]);
    assert_eq!(with_label(5000, &|at| scattered(at, 300)).unwrap().classes().len(), 300);
    assert_eq!(
        with_label(5000, &|at| scattered(at, 300) * 7919 % 1000).unwrap().classes().len(),
        300
    );
}

#[test]
fn every_spelling_of_a_date_gives_the_same_frames() {
    let spelled = |spell: fn(usize, usize) -> String| {
        read_bytes(table("when,label", 28, |at| {
            format!("\"{}\",{}", spell(at + 1, at % 11 + 1), at % 2)
        }))
        .unwrap()
    };
    let iso = spelled(|day, hour| format!("2024-03-{day:02}T{:02}:05:00", hour + 12));
    assert!(fit(&iso).describe().contains("1 of dates"));
    for spell in [
        (|day, hour| format!("{day}/3/2024 {}:05", hour + 12)) as fn(usize, usize) -> String,
        |day, hour| format!("3/{day}/24 {hour}:05 PM"),
        |day, hour| format!("{day:02}.03.2024, {}:05", hour + 12),
        |day, hour| format!("March {day}, 2024 {hour}:05:00 pm"),
        |day, hour| format!("{day}-Mar-2024 {}:05", hour + 12),
        |day, hour| format!("2024/03/{day:02} {}:05:00.000+01:00", hour + 12),
        |day, hour| format!("2024-03-{day:02}T{}:05Z", hour + 12),
        |day, hour| format!("2024-03-{day:02}_{}-05-00", hour + 12),
        |day, hour| format!("2024-03-{day:02}-{}-05", hour + 12),
        |day, hour| format!("2024-03-{day:02} {}.05.00", hour + 12),
        |day, hour| format!("202403{day:02}-{}0500", hour + 12),
        |day, hour| format!("202403{day:02}T{}0500Z", hour + 12),
        |day, hour| format!("202403{day:02}{}0500", hour + 12),
        |day, hour| format!("202403{day:02}{}05", hour + 12),
        |day, hour| {
            let weekday = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"][day % 7];
            format!("{weekday} Mar {day:2} {}:05:00 2024", hour + 12)
        },
        |day, hour| (1_709_251_500 + 86_400 * (day - 1) + 3600 * (hour + 12)).to_string(),
    ] {
        assert!(frames(&spelled(spell)) == frames(&iso), "{}", spell(1, 1));
    }

    let folder = Folder::new();
    let path = folder.write("t.csv", "when,label\n01/02/2024,a\n01/03/2024,b\n");
    assert_refused(
        Encoding::fit(&read(&path).unwrap(), &Default::default()),
        &["\"when\"", "01/02/2024", "day_first"],
    );
    let settled = frames(&read_with(&path, json!({"day_first": true})).unwrap());
    assert_eq!(settled, frames(&read_bytes("when,label\n2024-02-01,a\n2024-03-01,b\n").unwrap()));
}

#[test]
fn a_table_saved_on_windows_is_the_same() {
    let text = CLEAN.replace("Oslo", "Gießen").replace("length", "Länge");
    let saved = read_bytes(text.chars().map(|it| it as u8).collect::<Vec<_>>()).unwrap();
    assert_eq!(fit(&saved), fit(&read_bytes(text).unwrap()));

    let pounds = table("price,label", 100, |at| format!("£{}.50,{}", scattered(at, 999), at % 2));
    let saved = read_bytes(pounds.chars().map(|it| it as u8).collect::<Vec<_>>()).unwrap();
    assert_eq!(fit(&saved), fit(&read_bytes(pounds).unwrap()));
}

/// A workbook of these sheets, each with its name and the XML of each row's cells.
fn workbook(sheets: &[(&str, Vec<String>)]) -> Vec<u8> {
    let relation = |id: &str, kind: &str, target: &str| {
        let kind =
            format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!("<Relationship Id=\"{id}\" Type=\"{kind}\" Target=\"{target}\"/>")
    };
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let mut add = |name: &str, tag: &str, inner: &str| {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut zip, format!("<{tag}>{inner}</{tag}>").as_bytes()).unwrap();
    };
    let (mut listed, mut relations) = (String::new(), String::new());
    for (name, rows) in sheets {
        let rows: String = rows.iter().map(|row| format!("<row>{row}</row>")).collect();
        add(
            &format!("xl/worksheets/{name}.xml"),
            "worksheet",
            &format!("<sheetData>{rows}</sheetData>"),
        );
        listed += &format!("<sheet name=\"{name}\" r:id=\"{name}\"/>");
        relations += &relation(name, "worksheet", &format!("worksheets/{name}.xml"));
    }
    add("_rels/.rels", "Relationships", &relation("r1", "officeDocument", "xl/workbook.xml"));
    add("xl/workbook.xml", "workbook", &format!("<sheets>{listed}</sheets>"));
    add("xl/_rels/workbook.xml.rels", "Relationships", &relations);
    add(
        "xl/styles.xml",
        "styleSheet",
        "<cellXfs><xf numFmtId=\"0\"/><xf numFmtId=\"22\"/></cellXfs>",
    );
    zip.finish().unwrap().into_inner()
}

#[test]
fn the_sheet_of_data_is_found_and_a_workbook_may_hold_labels() {
    let sheet = |csv: &str| -> Vec<String> {
        let cell = |text| format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>");
        csv.lines().map(|line| line.split(',').map(cell).collect()).collect()
    };
    let rows = |count| {
        sheet(&table("a,b,label", count, |at| format!("{},1,c{}", scattered(at, 9), at % 2)))
    };
    let about = || ("README", sheet("column,meaning\na,size\nb,age\nlabel,kind"));
    let folder = Folder::new();
    let trained = read_bytes(workbook(&[about(), ("Rows", rows(40))])).unwrap();
    assert_eq!(trained.len(), 40);
    for sheets in [[about(), ("New", rows(1))], [("train", rows(40)), ("test", rows(1))]] {
        let path = folder.write("t.xlsx", workbook(&sheets));
        assert_eq!(frames_for(&trained, &path).unwrap().labels.len(), 1);
    }

    let labels = folder.write("l.xlsx", workbook(&[("S", sheet("id,label\n1,cat\n0,dog"))]));
    let items = folder.write("x.npy", npy("|u1", false, &[2, 1], &[3, 4]));
    assert_eq!(
        class_of_each(&read_with(&items, json!({"labels_file": labels})).unwrap()),
        ["dog", "cat"]
    );
}

#[test]
fn a_workbook_is_read_as_its_csv_is() {
    let text = |text: &str| format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>");
    let number = |number: &str| format!("<c><v>{number}</v></c>");
    let date = |days: &str| format!("<c s=\"1\"><v>{days}</v></c>");
    let rows = [
        [text("size"), text("day"), text("label")],
        [number("1.234"), date("45292"), text("a, b")],
        ["<c t=\"e\"><v>#DIV/0!</v></c>".into(), date("45300.5"), number("7")],
        [number("-2"), date("45310"), number("7")],
    ];
    let workbook = read_bytes(workbook(&[("S", rows.map(|row| row.concat()).into())])).unwrap();
    let csv = "size,day,label\n1.234,2024-01-01,\"a, b\"\n,2024-01-09 12:00,7\n-2,2024-01-19,7\n";
    assert_eq!(fit(&workbook), fit(&read_bytes(csv).unwrap()));
    assert_eq!(workbook.classes(), ["7", "a, b"]);
}

#[test]
fn a_row_is_encoded_alike_whatever_else_its_file_holds() {
    let folder = Folder::new();
    let choices: [&[&str]; 5] = [
        &["1,5", "1,234", "2.500", "17", "", "-9999", "1700000000001,25"],
        &["007", "7", "1,5", "A7", "B7", "x", "", "4006381333931", "12345678901234567891"],
        &["01/02/2024", "02/01/2024 08:00", "25/12/2023", "2024-03-04", "", "never"],
        &["1700000000001", "1700000000002", "99999999999999999999", "3", "NA"],
        &["0", "1", "0,25", "#DIV/0!", ""],
    ];
    let row = |seed: usize| {
        let cells =
            choices.iter().zip(0..).map(|(cells, at)| cells[scattered(5 * seed + at, cells.len())]);
        cells.collect::<Vec<_>>().join(";")
    };
    for header in ["a;b;c;d;e", ""] {
        let training = table(
            &format!("{header}{}", if header.is_empty() { "" } else { ";label" }),
            300,
            |at| format!("{};{}", row(at), at % 2),
        );
        let trained = read_bytes(training).unwrap();
        let encoded = |rows: &[usize]| {
            let text = table(header, rows.len(), |at| row(rows[at]));
            bytes_of(&frames_for(&trained, &folder.write("t.csv", &text)).expect(&text))
        };
        let all = frames(&trained);
        proptest!(seeded(60), |(rows in proptest::collection::vec(0..300_usize, 1..5))| {
            let found = encoded(&rows);
            prop_assert_eq!(found.len(), rows.len() * all.shape.size());
            for (frame, &at) in found.chunks(all.shape.size()).zip(&rows) {
                prop_assert_eq!(Row::Bytes(frame), all.frame(at).values, "{}: {}", header, row(at));
            }
        });
    }
}

#[test]
fn codes_that_differ_in_a_last_zero_or_in_case_stay_apart() {
    let codes = ["3.1", "3.10", "AA", "aa", "V10"];
    let text = table("code,label", 20, |at| format!("{},{}", codes[at % 5], codes[at % 5]));
    let (trained, folder) = (read_bytes(text).unwrap(), Folder::new());
    assert_eq!(trained.classes().len(), 5);
    let all = frames(&trained);
    for (at, code) in codes.into_iter().enumerate() {
        assert!((0..at).all(|other| all.frame(other).values != all.frame(at).values), "{code}");
        let path = folder.write("one.csv", format!("code,label\n{code},{code}\n"));
        let alone = frames_for(&trained, &path).unwrap();
        assert_eq!(
            (alone.frame(0).values, alone.labels[0]),
            (all.frame(at).values, all.labels[at])
        );
    }

    // Where only one spelling occurs, another stands for it.
    let trained = read_bytes("code,label\nM,1.5\n2.5,2.5\nF,2.5\n").unwrap();
    let path = folder.write("t.csv", "code,label\nm,1.50\n2.50,2.50\nf,2.50\n");
    assert_eq!(frames_for(&trained, &path).unwrap(), frames(&trained));
    let mut index = areanet_data::ClassIndex::default();
    let found = ["1.50", "2.5", "2.50"].map(|name| index.find(trained.classes(), name));
    assert_eq!(found, [Some(0), Some(1), None]);
}

#[test]
fn na_is_a_class_among_codes_like_it_or_on_request() {
    assert_eq!(read_bytes("a,label\n1,EU\n2,NA\n3,AS\n").unwrap().classes(), ["AS", "EU", "NA"]);
    let folder = Folder::new();
    let path = folder.write("t.csv", "a,label\n1,yes\n2,NA\n3,no\n");
    assert_eq!(read(&path).unwrap().classes(), ["no", "yes"]);
    assert_eq!(read_with(&path, json!({"text_columns": ["label"]})).unwrap().classes().len(), 3);
}

#[test]
fn counters_may_repeat_or_have_fractions_or_prefixes() {
    let mut ages: Vec<_> = (0..400).map(|at| 18 + scattered(at, 60)).collect();
    ages.sort_unstable();
    let (mut order, mut visitor) = (1000, 0);
    let row = |at: usize| {
        order += usize::from(scattered(at, 2) == 0);
        visitor += scattered(at, 4) / 3 * (1 + scattered(at + 1, 9));
        let counters =
            format!("{},{order},{visitor},{:.3},S{:04}", at / 5, at as f64 / 30.0, at / 2);
        format!("{counters},{},{},shop{},{}", ages[at], at / 40, scattered(at, 50), at / 200)
    };
    let header = "fives,order,visitor_id,seconds,sample,age,dose,shop,label";
    assert_eq!(
        fit(&read_bytes(table(header, 400, row)).unwrap()).headings(),
        ["age", "dose", "shop"]
    );
}

#[test]
fn a_column_that_only_looks_like_the_label_is_passed_over_or_refused() {
    let with_last = |heading: &str, cells: &dyn Fn(usize) -> String| {
        let row = |at| {
            format!("0.{},{},{}", scattered(at, 999), ["no", "yes"][scattered(at, 2)], cells(at))
        };
        read_bytes(table(&format!("a,kind,{heading}"), 90, row))
    };
    let seldom =
        |at: usize| if at.is_multiple_of(9) { ["check", "redo"][at % 2] } else { "" }.to_owned();
    for (heading, dataset) in [
        ("usage", with_last("usage", &|at| ["train", "test"][at % 2].into())),
        ("kfold", with_last("kfold", &|at| (at % 5).to_string())),
        ("Notes", with_last("Notes", &seldom)),
        ("day", with_last("day", &|at| format!("2024-01-0{}", 1 + at % 5))),
        ("b", with_last("b", &|at| format!("1.{}", scattered(at, 777)))),
    ] {
        let dataset = dataset.unwrap();
        assert_eq!(dataset.classes(), ["no", "yes"], "{heading}");
        assert!(dataset.notes().concat().contains(&format!("{heading:?}")), "{heading}");
    }
    assert_refused(with_last("flag", &seldom), &["\"flag\"", "\"kind\"", "label_column"]);
    let price = |at| format!("{}.99", scattered(at, 9999));
    assert_refused(with_last("SalePrice", &price), &["SalePrice", "measurements"]);
    for hot in
        [["1,0,0", "0,1,0", "0,0,1"], ["True,False,False", "False,True,False", "False,False,True"]]
    {
        assert_refused(with_last("cat,dog,ox", &|at| hot[at % 3].into()), &["one-hot", "\"cat\""]);
    }
}

#[test]
fn a_row_of_units_is_left_out() {
    let text = table("a,b,label", 20, |at| {
        format!("0.{},{},{}", scattered(at, 99), scattered(at, 7), at % 2)
    });
    let (plain, folder) = (read_bytes(&text).unwrap(), Folder::new());
    for units in ["mm,kg,", "[s],-,-", "m/s,%,kind"] {
        let path = folder.write("t.csv", text.replacen('\n', &format!("\n{units}\n"), 1));
        let dataset = read(&path).unwrap();
        assert!(dataset.notes()[0].ends_with(": 2"), "{:?}", dataset.notes());
        assert_eq!(frames(&dataset), frames(&plain));
        assert_eq!(frames_for(&plain, &path).unwrap(), frames(&plain));
    }
}
